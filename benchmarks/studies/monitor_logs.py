"""Real logs for the study of monitoring, from the folder in ELISE_DATA. Times are days.

The scores come from gradient boosting on the start of each log, which is then left out. Those of
`LOGS_ASIDE` were not tuned on. Four are other rows or another outcome of files that had a part in
the method's design.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from elise.pending.log import Log
from elise.pending.measures import Decisions

TRAINED_ON = 0.15  # of the rows


def read(name, folder="delayed", **options):
    return pd.read_csv(Path(os.environ["ELISE_DATA"], folder, f"{name}.csv.gz"), **options)


def days(column, **options):
    since = pd.to_datetime(column, utc=True, **options) - pd.Timestamp(0, tz="UTC")
    return since / pd.Timedelta(days=1)


def scored(times, label_times, positive, attributes, horizon, window, silent=None, until=np.inf):
    """Return the log, the decisions and the window. Rows after `until` may never mature."""
    order = np.argsort(times.to_numpy(), kind="stable")
    order = order[times.to_numpy()[order] <= until]
    label_times = np.maximum(label_times.fillna(np.inf), times).to_numpy()[order]
    times, classes = times.to_numpy()[order], positive.to_numpy(int)[order]
    if silent is not None:
        classes &= label_times <= times + horizon
        label_times[classes == 0] = np.inf
    x = pd.get_dummies(attributes.apply(_commonest)).to_numpy(float)[order]
    start = int(TRAINED_ON * len(times))
    train = np.flatnonzero(np.isfinite(label_times[:start]) | (silent is not None))
    model = HistGradientBoostingClassifier(max_iter=40, max_depth=4, random_state=0)
    probabilities = model.fit(x[train], classes[train]).predict_proba(x)
    threshold = np.quantile(probabilities[train, 1], 1 - classes[train].mean())
    log = Log(times, label_times, classes, probabilities, horizon, silent, x, week=7)
    predicted = (probabilities[start:, 1] >= threshold).astype(int)
    return log.take(slice(start, None)), Decisions(predicted), window


def _commonest(column):
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.where(column.isin(column.value_counts().index[:5]))


def flights(first_month=1):
    rows = read("flights-nyc-2013").query(f"month >= {first_month}")
    times, label_times = days(rows.scheduled_departure), days(rows.actual_arrival)
    x = rows[["carrier", "origin", "distance", "hour"]]
    return scored(times, label_times, rows.status == "late", x, 1, 0.25, until=times.min() + 90)


def taxis(positive="payment == 'cash'"):
    rows = read("taxis-nyc-2019-03").dropna(subset="payment")
    x = rows[["passengers", "color", "pickup_borough", "pickup_zone"]]
    return scored(days(rows.pickup), days(rows.dropoff), rows.eval(positive), x, 1 / 12, 0.5)


def incidents(positive="made_sla == 'false'"):
    updates = read("incidents-servicenow", dtype=str).groupby("number")
    first, last = updates.first(), updates.last()
    times, label_times = (days(each, dayfirst=True) for each in (first.opened_at, last.closed_at))
    x = first[["category", "priority", "assignment_group", "location", "knowledge"]]
    until = times.quantile(0.98)  # the log then thins out
    return scored(times, label_times, last.eval(positive), x, 21, 3, until=until)


def hotel(least_lead=0, most_lead=90):
    rows = read("hotel-bookings").query(f"{least_lead} <= lead_time <= {most_lead}")
    parts = rows[["arrival_date_year", "arrival_date_month", "arrival_date_day_of_month"]]
    arrivals = days(parts.astype(str).agg(" ".join, axis=1), format="%Y %B %d")
    numbers = ["lead_time", "stays_in_week_nights", "adults", "adr", "total_of_special_requests"]
    x = rows[[*numbers, "previous_cancellations", "hotel", "market_segment", "deposit_type"]]
    times, label_times = arrivals - rows.lead_time, days(rows.reservation_status_date)
    horizon, until = most_lead + 30, arrivals.max() - most_lead
    return scored(times, label_times, rows.is_canceled == 1, x, horizon, 28, until=until)


def commits():
    rows = read("commits-broadleaf", skipinitialspace=True)
    times, x = rows.timestamp / 86_400, rows.loc[:, "fix":"sexp"]
    label_times = (times + rows.daystofix).where(rows.containsbug)
    return scored(times, label_times, rows.containsbug, x, 365, 90, 0, times.max() - 365)


def violations():
    rows = read("building-violations-nyc")
    times, label_times = (
        days(rows[c], errors="coerce") for c in ("issue_date", "disposition_date")
    )
    x = rows[["boro", "type"]]
    return scored(times, label_times, label_times.notna(), x, 1096, 365, 0, times.max() - 1096)


def injuries():
    rows = read("claims-australia-injury")
    times, label_times = days(rows.ReportDate), days(rows.FinDate)
    x = rows[["InjType1", "InjType2", "InjNb"]].assign(lag=rows.ReportMth - rows.AccMth)
    return scored(
        times, label_times, rows.Legal == "Yes", x, 730, 91, until=label_times.max() - 730
    )


def loans():
    rows = read("loans-sba-california")
    x = rows[["Term", "NoEmp", "NewExist", "UrbanRural", "GrAppv", "Portion"]]
    times, label_times = rows.ApprovalDate.astype(float), rows.ChgOffDate
    return scored(times, label_times, rows.Default == 1, x, 1461, 182, 0, label_times.max() - 1461)


def with_made_up_delays(name, daily, silent):
    """A real stream that has no times of its own."""
    rows, rng = read(name, folder="streams"), np.random.default_rng(0)
    positive = rows["class"] == rows["class"].value_counts().idxmin()
    slow, quick = rng.lognormal(np.log(7), 0.8, len(rows)), rng.exponential(3, len(rows))
    times = pd.Series(np.arange(len(rows)) / daily)
    label_times = times + np.minimum(np.where(positive, slow, quick), 29.9)
    return scored(times, label_times, positive, rows.drop(columns="class"), 30, 7, silent)


LOGS = {each.__name__: each for each in (flights, taxis, incidents, hotel)} | {
    "electricity": partial(with_made_up_delays, "electricity", 48, None),
    "electricity, one-sided": partial(with_made_up_delays, "electricity", 48, 0),
    "weather": partial(with_made_up_delays, "noaa-weather", 30, None),
    "weather, one-sided": partial(with_made_up_delays, "noaa-weather", 30, 0),
}
LOGS |= {each.__name__: each for each in (commits, violations, injuries, loans)}
LOGS_ASIDE = {
    "flights, autumn": partial(flights, first_month=9),
    "taxis, long rides": partial(taxis, "distance > 3"),
    "incidents, reassigned": partial(incidents, "reassignment_count != '0'"),
    "hotel, early bookings": partial(hotel, 91, 180),
    "phoneme, one-sided": partial(with_made_up_delays, "phoneme", 20, 0),
}
