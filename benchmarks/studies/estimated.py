"""How often the range of the reading `estimated` holds the truth, over all metrics and 12 seeds.

    python -m benchmarks.studies.estimated

The widening was chosen with these scenarios in view.
"""

import pandas as pd

import elise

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


def held(scenario, changes, seed):
    """Return whether each range that is more than a point holds the true value."""
    changes = changes | {"seed": seed, "metrics.estimate": True, "record": "summary"}
    metrics = elise.run(scenario, base=":memory:", set=changes).metrics.fillna({"class": ""})
    metrics = metrics.set_index(["metric", "class"])
    ranges = metrics.query("reading == 'estimated' and high > low")
    return metrics.query("reading == 'true'").value[ranges.index].between(ranges.low, ranges.high)


if __name__ == "__main__":
    for title, case in CASES.items():
        found = pd.concat([held(*case, seed) for seed in SEEDS])
        print(f"{title}: {found.mean():.0%} of {len(found)}", flush=True)
