"""What latency and drift cost each variant, over its repeats."""

from typing import NamedTuple

import numpy as np

from elise.base.store import Store
from elise.core.arrays import Floats
from elise.report.variant import Variant
from elise.studies.drift import drift_measures, runs_and_twins
from elise.studies.statistics.paired import mean_interval, without_noise

_WITHHOLDING = ("filters", "review", "provisional")


class LatencyCost(NamedTuple):
    """The accuracy lost against twins with instant labels, with its 95% interval."""

    mean: float
    low: float
    high: float
    late: float  # the accuracy of the runs that have a twin
    n_pairs: int
    also_missing: bool  # the twin also got labels that these runs never got


class Recovery(NamedTuple):
    """One drift, over the repeats of a variant."""

    at: float
    lowest: float
    times: Floats  # of the repeats that recovered
    n_judged: int  # the repeats of which it is known whether they did
    watched_for: float  # the least of any repeat
    lost_to_twin: float
    lost_to_bayes: float


def latency_costs(store: Store, variants: list[Variant]) -> dict[Variant, LatencyCost]:
    twins = {run.id: twin for run, twin in runs_and_twins(store, None)[1].items()}
    costs = {}
    for variant in variants:
        pairs = [
            (run.row["accuracy"], twin.row["accuracy"], twin)
            for run in variant.runs
            if (twin := twins.get(run.id)) and twin.flat != run.flat and not variant.instant
            if None not in (run.row["accuracy"], twin.row["accuracy"])
        ]
        if pairs:
            late, instant = np.array([pair[:2] for pair in pairs]).T
            mean, low, high = mean_interval(without_noise(instant - late, scale=instant))
            missing = "instant" in pairs[0][2].settings and variant.has(*_WITHHOLDING)
            costs[variant] = LatencyCost(mean, low, high, late.mean(), len(pairs), missing)
    return costs


def recoveries(store: Store, variants: list[Variant]) -> dict[Variant, list[Recovery]]:
    places = {run_id: place for place, v in enumerate(variants) for run_id in v.ids}
    table = drift_measures(store, list(places))
    found: dict[Variant, list[Recovery]] = {}
    columns = {
        name: table[name].to_numpy(float, na_value=np.nan) for name in table if name != "basis"
    }
    for (place, _), rows in sorted(
        table.groupby([table["run_id"].map(places), "drift"]).indices.items()
    ):
        own = {name: values[rows] for name, values in columns.items()}
        found.setdefault(variants[place], []).append(
            Recovery(
                at=own["at"].mean(),
                lowest=own["lowest"].mean(),
                times=own["recovery_time"][own["recovered"] == 1],
                n_judged=int(np.isfinite(own["recovered"]).sum()),
                watched_for=np.fmin.reduce(own["watched_for"]),
                lost_to_twin=own["lost_to_twin"].mean(),
                lost_to_bayes=own["lost_to_bayes"].mean(),
            )
        )
    return found
