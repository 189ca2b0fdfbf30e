"""A run's metrics, with each reading beside the others."""

from dataclasses import dataclass, field

from elise.base.reading import inspecting
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.metrics.names import METRICS
from elise.metrics.tally import Score, Tally
from elise.results.readings import add_to, observed
from elise.results.stored_lives import StoredLives


@dataclass(frozen=True)
class MetricReadings:
    """The dicts go by reading: "true", "observed", "weighted" and "estimated"."""

    metric: str
    class_name: str | None
    values: dict[str, float | None] = field(default_factory=dict)
    coverage: dict[str, float] = field(default_factory=dict)  # the share of examples behind each
    reasons: dict[str, str] = field(default_factory=dict)  # why a value is missing


def stored_metrics(store: Store, run: RunRow) -> list[MetricReadings]:
    names = ("metric", "class", "value", "coverage", "reason")
    rows = inspecting.metrics(store, run.id)
    return _side_by_side([(row["reading"], Score(*map(row.__getitem__, names))) for row in rows])


def observed_metrics(lives: StoredLives, now: float) -> list[MetricReadings]:
    """Score the predictions against the labels that could be used by `now`."""
    if not lives.scored.any():
        return []
    tally = Tally(lives.run.classes, lives.scoring.positive, extras=lives.scoring.extras)
    add_to(tally, lives, observed(lives, now))
    return _side_by_side([("observed", score) for score in tally.scores()])


def _side_by_side(scores: list[tuple[str, Score]]) -> list[MetricReadings]:
    metrics: dict[tuple[str, str | None], MetricReadings] = {}
    for reading, score in scores:
        key = score.metric, score.class_name
        metric = metrics.setdefault(key, MetricReadings(*key))
        metric.values[reading], metric.coverage[reading] = score.value, score.coverage
        if score.reason:
            metric.reasons[reading] = score.reason
    order = {name: place for place, name in enumerate(METRICS)}
    return sorted(metrics.values(), key=lambda metric: order.get(metric.metric, len(order)))
