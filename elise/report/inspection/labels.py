"""What became of a stored run's examples, and how long their labels took."""

from dataclasses import dataclass

import numpy as np

from elise.base.reading.inspecting import Row
from elise.base.reading.run_row import RunRow
from elise.base.storing.record import FATES
from elise.report.inspection.times import Span, TimeScale
from elise.results.stored_lives import StoredLives

_SHARES = {"least": 0, "p10": 0.1, "median": 0.5, "p90": 0.9, "p99": 0.99, "most": 1}


@dataclass(frozen=True)
class Latency:
    """The wait for the verified label, over the labels of one class that have come."""

    labels: int
    mean: Span
    least: Span
    p10: Span
    median: Span
    p90: Span
    p99: Span
    most: Span


@dataclass(frozen=True)
class Spending:
    offered: int
    spent: int
    share: float | None  # of the offered examples
    budget: float | None


def fates(run: RunRow, lives: StoredLives, whole: bool) -> tuple[dict[str, int], list[Row]]:
    """Count the fates in all, and for each class. Initial examples are left out."""
    if not run.has_examples:
        return {fate: run[fate] for fate in FATES if whole}, []
    by_class = [{"class": name} | counts for name, counts in lives.fates().items()]
    return {fate: sum(row[fate] for row in by_class) for fate in FATES}, by_class  # type: ignore[misc]


def latencies(lives: StoredLives, times: TimeScale) -> dict[str, Latency]:
    return {
        name: Latency(spread.n_labels, *map(times.span, (spread.mean, *spread.quantiles)))
        for name, spread in lives.latency_quantiles(list(_SHARES.values())).items()
    }


def spending(run: RunRow, lives: StoredLives, curve: list[Row], whole: bool) -> Spending:
    if whole or not run.has_examples:
        offered, spent = (curve[-1][name] if curve else 0 for name in ("offered", "spent"))
    else:
        offered = int(np.nansum(lives["offered"]))
        spent = offered if run["strategy"] is None else int(np.nansum(lives["queried"]))
    return Spending(offered, spent, spent / offered if offered else None, run["budget"])
