"""A run's metrics, with each reading beside the others."""

from dataclasses import dataclass, field

import numpy as np

from elise.base.reading import inspecting
from elise.base.reading.aggregates import Lives
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.metrics.tally import FROM_PROBABILITIES, METRICS, Score, Tally
from elise.report.inspection.times import Times


@dataclass(frozen=True)
class Metric:
    """The dicts go by reading: "true", "observed" and "weighted"."""

    metric: str
    class_name: str | None
    values: dict[str, float | None] = field(default_factory=dict)
    coverage: dict[str, float] = field(default_factory=dict)  # the share of examples behind each
    reasons: dict[str, str] = field(default_factory=dict)  # why a value is missing


def stored_metrics(store: Store, run: RunRow) -> list[Metric]:
    names = ("metric", "class", "value", "coverage", "reason")
    rows = inspecting.metrics(store, run.id)
    return _side_by_side([(row["reading"], Score(*map(row.__getitem__, names))) for row in rows])


def observed_metrics(run: RunRow, lives: Lives, now: float) -> list[Metric]:
    """Score the predictions against the labels that could be used by `now`.

    `lives` must be as of that time. Metrics of probabilities and costs are left out.
    """
    classified_at = lives["classified_at"]
    score_from = Times(run["dated"]).parse(run.setting("metrics", "score_from"))
    scored = lives.streamed & (classified_at >= (-np.inf if score_from is None else score_from))
    if not scored.any():
        return []
    usable = run.due_at(classified_at, classified_at, ~lives.streamed) <= now
    classes = np.where(usable, np.nan_to_num(lives["true_code"], nan=-1), -1)
    tally = Tally(run.classes)
    tally.add(classes[scored].astype(int), lives["predicted_code"][scored].astype(int))
    scores = [score for score in tally.scores() if score.metric not in FROM_PROBABILITIES]
    return _side_by_side([("observed", score) for score in scores])


def _side_by_side(scores: list[tuple[str, Score]]) -> list[Metric]:
    metrics: dict[tuple[str, str | None], Metric] = {}
    for reading, score in scores:
        key = score.metric, score.class_name
        metric = metrics.setdefault(key, Metric(*key))
        metric.values[reading], metric.coverage[reading] = score.value, score.coverage
        if score.reason:
            metric.reasons[reading] = score.reason
    order = {name: place for place, name in enumerate(METRICS)}
    return sorted(metrics.values(), key=lambda metric: order.get(metric.metric, len(order)))
