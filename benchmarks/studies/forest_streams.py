"""The streams and logs on which `forest` is measured, from the folder in ELISE_DATA.

A third were set aside before it was designed, by this rule: of the streams in alphabetical order,
and likewise of the logs, the second of every three. Starting at the first or the third would have
taken flights or electricity, on which an earlier trial had already been shaped.
"""

import os
from pathlib import Path

import pandas as pd

from benchmarks.studies.monitor_logs import read

LATENCIES = {"0": 0, "50": 50, "exp. 2,000": {"distribution": "exponential", "mean": 2000}}


def _file(path, **keys):
    return lambda: {"file": Path(os.environ["ELISE_DATA"], path), **keys}


def _static(name):
    """A set with no order of its own gets the drift of Pham et al."""
    return _file(f"streams/{name}.csv.gz", induced_drift=True, seed=1)


def _log(name, class_, time, ignore="", **keys):
    return _file(
        f"delayed/{name}.csv.gz", **{"class": class_}, time=time, ignore=ignore.split(), **keys
    )


def flights():
    rows = read("flights-nyc-2013").sort_values("scheduled_departure", kind="stable")[:100_000]
    rows = rows.drop(columns=["dep_delay", "arr_delay", "air_time"])
    times = {"time": "scheduled_departure", "label_time": "actual_arrival"}
    return {"file": rows, "class": "status", **times}


def hotel():
    rows = read("hotel-bookings").sample(20_000, random_state=0)
    parts = rows[["arrival_date_year", "arrival_date_month", "arrival_date_day_of_month"]]
    arrivals = pd.to_datetime(parts.astype(str).agg(" ".join, axis=1), format="%Y %B %d")
    rows["booked"] = arrivals - pd.to_timedelta(rows.lead_time, "D")
    later = ["reservation_status", "assigned_room_type", "booking_changes", "country"]
    rows = rows.drop(columns=[*later, "days_in_waiting_list", "required_car_parking_spaces"])
    times = {"time": "booked", "label_time": "reservation_status_date"}
    return {"file": rows, "class": "is_canceled", **times}


STREAMS = {
    "au6": _file("autouniv/au6_250_drift_au6_cd1_500.arff"),
    "au7": _file("autouniv/au7_300_drift_au7_cpd1_800.arff"),
    **{name: _file(f"streams/{name}.csv.gz") for name in ("d0", "d1", "d2")},
    "electricity": _file("streams/electricity.csv.gz"),
    "gas-sensor": _file("drift/gas-sensor.csv.gz", ignore=["batch"]),
    "kin8nm": _static("kin8nm"),
    "luxembourg": _file("streams/luxembourg.csv.gz"),
    "mfeat": _static("mfeat-morphological"),
    "noaa-weather": _file("streams/noaa-weather.csv.gz"),
    "outdoor": _file("drift/outdoor.csv.gz"),
    "phoneme": _static("phoneme"),
    "power-supply": _file("drift/power-supply.arff.gz"),
    "segment": _static("segment"),
    "space_ga": _static("space_ga"),
}
LOGS = {
    "building violations": _log(
        "building-violations-nyc", "category", "issue_date", label_time="disposition_date"
    ),
    "claims": _log(
        "claims-australia-injury", "Legal", "ReportDate", "AggClaim", label_time="FinDate"
    ),
    "commits": _log(
        "commits-broadleaf", "containsbug", "timestamp",
        label_delay="daystofix", delay_unit="d", horizon="90d",
    ),
    "flights": flights,
    "hotel": hotel,
    "incidents": _log(
        "incidents-servicenow", "made_sla", "opened_at", "closed_code",
        label_time="closed_at", id="number",
    ),
    "loans, Lending Club": _log(
        "loans-lending-club", "loan_status", "issue_d",
        "out_prncp out_prncp_inv total_pymnt total_pymnt_inv total_rec_prncp total_rec_int "
        "total_rec_late_fee recoveries collection_recovery_fee last_pymnt_amnt",
        label_time="last_pymnt_d",
    ),
    "loans, SBA": _log(
        "loans-sba-california", "Default", "ApprovalDate", label_time="ChgOffDate", horizon=1461
    ),
    "taxis": _log(
        "taxis-nyc-2019-03", "payment", "pickup", "distance fare tip tolls total",
        label_time="dropoff",
    ),
}  # fmt: skip
ASIDE = {*sorted(STREAMS)[1::3], *sorted(LOGS)[1::3]}


def settings(names):
    """Yield each stream's name, its latency, and a scenario that lacks only a learner."""
    for name in names:
        if name in LOGS:
            yield name, "own", {"stream": LOGS[name](), "seed": 1}
            continue
        for latency, delay in LATENCIES.items():
            scenario = {"stream": STREAMS[name](), "verification": delay, "seed": 1}
            if name == "power-supply":  # its 24 classes make the peers very slow
                scenario["until"] = 6_000
            yield name, latency, scenario
