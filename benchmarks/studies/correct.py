"""`learner.correct` beside the best waiting time: python -m benchmarks.studies.correct [PART]...

The parts are `worlds` and `logs`, which reads the folder in ELISE_DATA. It needs LightGBM. Every
policy trains on an equally long span, the best wait is chosen in hindsight, and the figures are log
losses. The share is that of the gap from the best wait to instant labels which is closed.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression

import elise
from tests.pending.worlds import HORIZON, WINDOW, world

SEEDS = range(11, 11 + int(os.environ.get("SEEDS", 2)))
WORLDS = ("churn", "returns", "fraud")  # the one-sided ones
WAITS = (0.1, 0.25, 0.5, 1)  # in horizons
LEARNERS = {
    "LightGBM": LGBMClassifier(
        n_estimators=60, learning_rate=0.08, num_leaves=8, min_child_samples=40, verbose=-1
    ),
    "logistic": LogisticRegression(max_iter=300),
}
SCORED_FROM, LAST_DAY = 114, 149


def log_losses(stream, learner, span, period, since):
    """Return the log loss of each policy. `span` is the length of time that it trains on."""
    horizon = stream["horizon"]
    policies = {
        "correct": {"learner.correct": True, "learner.window": span},
        "instant": {"instant": True, "learner.window": span},
    }
    for share in WAITS:
        policies[share] = {"learner.window": span + share * horizon}
        if share < 1:
            policies[share]["provisional.after"] = share * horizon
    scenario = {
        "stream": stream,
        "learner": {"name": learner},
        "episodes": {"every": period},
        "metrics": {"score_from": since},
        "record": "summary",
    }
    losses = {}
    for name, changes in policies.items():
        metrics = elise.run(scenario, base=":memory:", set=changes).metrics
        losses[name] = metrics.query("reading == 'true' and metric == 'log_loss'").value.item()
    return pd.Series(losses)


def one_sided(attributes, times, reported_at, horizon):
    """Return the [stream] table of a log."""
    log = attributes.assign(time=times, reported_at=reported_at).sort_values("time", kind="stable")
    return {"file": log, "time": "time", "positive_time": "reported_at", "horizon": horizon}


def of_world(name, change, seed, learner):
    log, _ = world(name, change, seed, daily=300, days=LAST_DAY)
    reported_at = np.where(np.isfinite(log.label_times), log.label_times, np.nan)
    attributes = pd.DataFrame(log.attributes).add_prefix("x")
    stream = one_sided(attributes, log.times, reported_at, HORIZON)
    # Initial rows are history, and spare the episodes that would not be scored.
    stream |= {"as_of": LAST_DAY + HORIZON, "initial": int(np.sum(log.times < SCORED_FROM))}
    return log_losses(stream, learner, HORIZON, WINDOW, SCORED_FROM)


def worlds():
    print(f"{'':18}{'correct':>9}{'best wait':>10}{'instant':>9}{'share':>7}{'excess':>8}")
    for title, learner in LEARNERS.items():
        for change in ("abrupt", "gradual", "still"):
            totals = np.zeros(3)
            for name in WORLDS:
                losses = sum(of_world(name, change, seed, learner) for seed in SEEDS) / len(SEEDS)
                totals += losses["correct"], losses[list(WAITS)].min(), losses["instant"]
            ours, best, instant = totals / len(WORLDS)
            share = "" if change == "still" else f"{(best - ours) / (best - instant):.0%}"
            figures = f"{ours:9.4f}{best:10.4f}{instant:9.4f}{share:>7}{ours / best - 1:8.1%}"
            print(f"{title:9}{change:9}{figures}", flush=True)


def read(name, folder="delayed"):
    path = Path(os.environ["ELISE_DATA"], folder, f"{name}.csv.gz")
    return pd.read_csv(path, skipinitialspace=True)


def days(column):
    return (pd.to_datetime(column, errors="coerce") - pd.Timestamp(0)) / pd.Timedelta(days=1)


def real_logs():
    """Yield each log's name, its [stream] table and its period, in days."""
    rows = read("commits-broadleaf")
    times = rows.timestamp / 86_400
    fixed_at = (times + rows.daystofix.clip(0)).where(rows.containsbug)
    yield "commits", one_sided(np.log1p(rows.loc[:, "ns":"sexp"].abs()), times, fixed_at, 365), 90

    rows = read("building-violations-nyc").assign(time=lambda rows: days(rows.issue_date))
    rows = rows[rows.time > 6_500]  # there are few before 1988
    closed_at = np.maximum(days(rows.disposition_date), rows.time)
    yield "violations", one_sided(rows[["boro", "type"]], rows.time, closed_at, 1096), 365

    rows = read("loans-sba-california")
    attributes = rows[["Term", "NoEmp", "NewExist", "UrbanRural", "GrAppv", "Portion"]]
    lost_at = rows.ChgOffDate.where(rows.Default == 1)
    yield "loans", one_sided(np.log1p(attributes), rows.ApprovalDate, lost_at, 1461), 182

    for name, daily in (("electricity", 48), ("noaa-weather", 30)):  # with made-up delays
        rows, rng = read(name, "streams"), np.random.default_rng(0)
        times = pd.Series(np.arange(len(rows)) / daily)
        reported_at = times + rng.lognormal(np.log(7), 0.8, len(rows)).clip(max=29.9)
        positive = rows["class"] == rows["class"].value_counts().idxmin()
        attributes = rows.drop(columns="class").apply(lambda x: (x - x.mean()) / x.std())
        yield name, one_sided(attributes, times, reported_at.where(positive), 30), 14


def logs():
    print(f"{'':22}{'correct':>9}{'default':>9}{'best wait':>10}{'instant':>9}{'excess':>8}")
    for name, stream, period in real_logs():
        times = stream["file"].time
        since = float(times.median())
        stream["initial"] = int(np.sum(times < since))
        for title, learner in LEARNERS.items():
            losses = log_losses(stream, learner, 2 * stream["horizon"], period, since)
            ours, best = losses["correct"], losses[list(WAITS)].min()
            figures = f"{ours:9.4f}{losses[1]:9.4f}{best:10.4f}{losses['instant']:9.4f}"
            print(f"{name:13}{title:9}{figures}{ours / best - 1:8.1%}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("worlds", "logs"):
        {"worlds": worlds, "logs": logs}[part]()
