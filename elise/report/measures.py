"""Each variant's score, and what latency and drift cost it, over its repeats."""

import math
from typing import NamedTuple

import numpy as np

from elise.base.store import Store
from elise.core.arrays import Floats
from elise.metrics.names import direction
from elise.metrics.ranges import range_of
from elise.report.variant import StoredVariant
from elise.results.drift import drift_measures
from elise.results.runs import StoredRun
from elise.results.twins import Loss, losses, runs_and_twins
from elise.studies.statistics.blocks import block_interval
from elise.studies.statistics.paired import mean_interval, without_noise

_WITHHOLDING = ("filters", "review", "provisional")


class Uncertain(NamedTuple):
    """A figure with its 95% interval, which is NaN where there is none."""

    mean: float
    low: float
    high: float
    over_time: bool  # it comes from blocks of time, as the repeats of a log have the same rows


class LatencyCost(NamedTuple):
    """By how much the twins with instant labels were better."""

    lost: Uncertain
    twins: dict[StoredRun, StoredRun]  # of the repeats that have one
    narrowed: bool  # as in `Loss`
    unlike: bool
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


def score_of(store: Store, variant: StoredVariant, metric: str, values: Floats) -> Uncertain:
    """Return the mean of a metric's `values`, which the variant has in every repeat."""
    if variant.runs[0].has_fixed_rows:
        return Uncertain(*block_interval(store, variant.ids, metric)[:3], over_time=True)
    mean, low, high = mean_interval(values)
    low, high = np.clip([low, high], *range_of(metric)).tolist()
    return Uncertain(mean, low, high, over_time=False)


def latency_costs(
    store: Store, variants: list[StoredVariant], metric: str
) -> dict[StoredVariant, LatencyCost]:
    by_id = {run.id: twin for run, twin in runs_and_twins(store, None)[1].items()}
    runs = [run for variant in variants if not variant.instant for run in variant.runs]
    twins = {run: twin for run in runs if (twin := by_id.get(run.id)) and twin.flat != run.flat}
    lost = losses(store, twins, metric)
    costs = {}
    for variant in variants:
        own = {run: lost[run] for run in variant.runs if run in lost}
        if own := {run: loss for run, loss in own.items() if not math.isnan(loss.value)}:
            pairs = {run: twins[run] for run in own}
            costs[variant] = LatencyCost(
                _mean_loss(store, pairs, list(own.values()), metric),
                pairs,
                any(loss.narrowed for loss in own.values()),
                any(loss.unlike for loss in own.values()),
                any(twin.instant for twin in pairs.values()) and variant.has(*_WITHHOLDING),
            )
    return costs


def _mean_loss(
    store: Store, twins: dict[StoredRun, StoredRun], lost: list[Loss], metric: str
) -> Uncertain:
    values = without_noise(np.array([loss.value for loss in lost]))
    if not next(iter(twins)).has_fixed_rows:
        return Uncertain(*mean_interval(values), over_time=False)
    late, instant = ([run.id for run in runs] for runs in (twins, twins.values()))
    first, second = (late, instant) if direction(metric) < 0 else (instant, late)
    gap = block_interval(store, first, metric, minus=second)
    mean = float(values.mean()) if math.isnan(gap.low) else gap.value
    return Uncertain(mean, gap.low, gap.high, over_time=True)


def recoveries(store: Store, variants: list[StoredVariant]) -> dict[StoredVariant, list[Recovery]]:
    places = {run_id: place for place, v in enumerate(variants) for run_id in v.ids}
    table = drift_measures(store, list(places))
    found: dict[StoredVariant, list[Recovery]] = {}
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
