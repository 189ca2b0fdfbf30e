"""The one metric by which the runs of a study are judged, where none is asked for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from elise.base.reading.study_queries import metric_values
from elise.base.store import Store
from elise.learners.builtin import BASELINES
from elise.results.measures import metric_that_matters
from elise.results.runs import StoredRun
from elise.studies.statistics.design import data_set_of


def headline(runs: Sequence[StoredRun]) -> str | None:
    """Return `metrics.headline`, if the runs agree on one."""
    asked = {run.settings.get("metrics.headline") for run in runs}
    if len(asked) > 1 or None in asked:
        return None
    name, colon, class_name = str(asked.pop()).partition(":")
    return name.lower() + colon + class_name


def shared_metric(store: Store, runs: Sequence[StoredRun]) -> str:
    """Return the metric that matters, of those that every variant has.

    Data sets that would differ in it are all judged by accuracy.
    """
    scored = [run for run in runs if run.row["scored"]]
    ids = [run.id for run in scored]
    # Or `latest-label`, which ranks nothing, would take the ROC AUC from every evaluation.
    judged = [run for run in scored if not _is_beside_an_evaluation(run)] or scored

    @cache
    def has_value(metric: str) -> bool:
        rows = metric_values(store, ids, "true", metric)
        found = {row["run_id"] for row in rows if row["value"] is not None}
        return {run.flat for run in judged if run.id in found} == {run.flat for run in judged}

    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    for run in scored:
        own, positives = shares[data_set_of(run)], run.row["positives"]
        if positives is not None:
            own.append(positives / run.row["scored"])
    metrics = {metric_that_matters(has_value, fmean(s) if s else None) for s in shares.values()}
    return metrics.pop() if len(metrics) == 1 else "accuracy"


def _is_beside_an_evaluation(run: StoredRun) -> bool:
    """Tell whether a run is a baseline of `evaluate`, whose variants name the kind of labels."""
    return run.row["learner"] in BASELINES and "labels" in run.labels
