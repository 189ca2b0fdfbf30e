"""Comparing the runs of a result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from elise.api.bases import SomeRuns
    from elise.studies.statistics.comparison import Comparison


def compare(
    result: SomeRuns,
    by: str | Sequence[str] = (),
    metric: str | None = None,
    where: Mapping[str, Any] | None = None,
    against: str | None = None,
    alpha: float = 0.05,
) -> Comparison:
    """Rank methods and test their differences. docs/compare.md explains the outcome.

    `by` names the settings that make a method; by default, the learners and strategies.
    `metric` is by default the one that matters, such as cost where costs are set.
    `where` keeps the runs with a value, or one of a list: `{"verification.mean": 500}`.
    `against` names one method with which to compare each of the others.

    >>> import elise
    >>> loans = {"stream": {"synthetic": "loans", "examples": 300}, "repeats": 3}
    >>> sweep = {"learner": ["majority", "tree"], "verification": [0, 50]}
    >>> runs = elise.run(loans, sweep=sweep, set={"episodes.test": 0}, base=":memory:")
    >>> comparison = runs.compare(metric="roc_auc")
    >>> comparison.best
    'tree'
    """
    from elise.studies.statistics.stored import compare_runs

    with result.store as store:
        return compare_runs(store, by, metric, where, result.run_ids, against, alpha)


def drifts(result: SomeRuns, share: float = 0.95) -> pd.DataFrame:
    """Return a row for each drift of each run: the lowest accuracy, the recovery and the losses.

    A run has recovered once it is back at `share` of its accuracy before the first drift.

    >>> result.drifts()[["drift", "at"]].values.tolist()
    [[1.0, 4501.0]]
    """
    from elise.results.drift import drift_measures

    with result.store as store:
        return drift_measures(store, result.run_ids, share)
