"""How often the range of the reading `estimated` holds the truth, over all metrics.

    python -m benchmarks.studies.estimated [simulations] [logs]

Simulations have 12 seeds. Real logs are read from the folder in ELISE_DATA, and each is cut at 8
dates. The widening was chosen with all of these in view.
"""

import sys

import numpy as np
import pandas as pd

import elise
from benchmarks.studies.monitor_logs import LOGS

SEEDS = range(21, 33)
EXPLORING = [{"kind": "trackability", "when": {"predicted": "fraud"}, "keep": 0.2}]
QUICK_FRAUD = {"when": {"class": "fraud"}, "distribution": "exponential", "mean": 2500}
TWO_SIDED = {"distribution": "uniform", "low": 6000, "high": 12000, "cases": [QUICK_FRAUD]}
SLOW = {"distribution": "exponential", "mean": 600}
CASES = {
    "loans": ("loans", {}),
    "provisional-labels": ("provisional-labels", {}),
    "fraud, exploring": ("fraud", {"filters": EXPLORING}),
    "fraud, every label, a late drift": (
        "fraud",
        {"filters": [], "verification": TWO_SIDED, "stream.drift_points": [52001]},
    ),
    "two-drifts, four classes": ("two-drifts", {"until": 8500, "verification": SLOW}),
}
N_DATES = 8


def metrics_of(scenario, changes):
    changes = changes | {"metrics.estimate": True, "record": "summary"}
    metrics = elise.run(scenario, base=":memory:", set=changes).metrics.fillna({"class": ""})
    return metrics.set_index(["metric", "class"])


def held(then, finally_known):
    """Return whether each range that is more than a point holds the true value."""
    ranges = then.query("reading == 'estimated' and high > low")
    truths = finally_known.query("reading == 'true'").value[ranges.index]
    return truths.between(ranges.low, ranges.high)


def simulations():
    for title, (scenario, changes) in CASES.items():
        runs = [metrics_of(scenario, changes | {"seed": seed}) for seed in SEEDS]
        show(title, [held(run, run) for run in runs])


def logs():
    for title, read in LOGS.items():
        log = read()[0]
        end = log.label_times[np.isfinite(log.label_times)].max() + log.horizon
        dates = np.linspace(log.times[0] + log.horizon, log.times[-1], N_DATES + 1)[1:]
        show(title, [held(of_log(log, date, date), of_log(log, date, end)) for date in dates])


def of_log(log, until, as_of):
    """Return the metrics of the rows up to `until`, as they were known at `as_of`."""

    def dated(days):
        return pd.to_datetime(np.where(days <= as_of, days, np.nan), unit="D").round("s")

    log = log.take(slice(log.times.searchsorted(until, side="right")))
    rows = pd.DataFrame({"time": dated(log.times), "p": log.probabilities[:, 1]})
    stream = {"file": rows, "time": "time", "score": "p", "horizon": f"{log.horizon * 24:.0f}h"}
    stream["as_of"] = str(dated(np.array([as_of]))[0])
    rows["came"] = dated(log.label_times)
    if log.silent is None:
        rows["class"] = np.where(rows.came.notna(), np.array(["no", "yes"])[log.classes], None)
        stream |= {"label_time": "came", "class": "class"}
    else:
        stream["positive_time"] = "came"
    return metrics_of({"stream": stream}, {})


def show(title, found):
    found = pd.concat(found)
    print(f"{title}: {found.mean():.0%} of {len(found)}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("simulations", "logs"):
        {"simulations": simulations, "logs": logs}[part]()
