"""A log and its settings, read and checked, and ready to be estimated from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.core.time import WEEK
from elise.core.words import listed
from elise.metrics.scoring import Scoring
from elise.pending.estimates import Estimates, estimate_windows
from elise.pending.horizon import common_classes
from elise.pending.log import Log
from elise.pending.measures import METRICS, Decisions
from elise.results.measures import metric_that_matters
from elise.scenario.changes import dotted
from elise.scenario.loading import load_scenario
from elise.scenario.scenario import Scenario
from elise.scenario.sources.data import Data
from elise.streams.stream import UNKNOWN
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.ordering import Rows, chosen
from elise.streams.tables.reading import Reading
from elise.studies.monitoring import columns
from elise.studies.monitoring.window import window_of
from elise.studies.requirements import Measurable, Measure, Requirement

_TABLES = ("stream", "metrics", "seed")  # of a scenario; the others are about runs


@dataclass(frozen=True)
class WatchedLog:
    reading: Reading
    classes: tuple[str, ...]
    log: Log
    decisions: Decisions
    as_of: float
    window: float
    segments: columns.Segments | None
    metric: str  # that the verdict speaks of
    threshold: float | None
    requirements: list[Requirement]
    n_without_amount: int
    seed: int

    @property
    def positive(self) -> str:
        return self.classes[self.decisions.positive]

    def estimate(self) -> Estimates:
        codes = None if self.segments is None else self.segments.codes
        return estimate_windows(
            self.log, self.decisions, self.as_of, self.window, segments=codes, seed=self.seed
        )


def watch(
    table: dict[str, Any],
    scores: dict[str, str],
    changes: dict[str, Any],
    *,
    by: Any = None,
    segment: str | None = None,
    require: Sequence[str] = (),
) -> WatchedLog:
    """Read the log of a [stream] table. `scores` names a column for each class, if it has none."""
    scenario = _scenario(table, changes)
    stream = _read(scenario, scores)
    assert stream.times is not None and stream.label_times is not None
    assert stream.origin.as_of is not None
    metrics, classes = scenario.metrics, stream.schema.classes
    sizes = np.array(list(stream.reading.classes.values()))
    positive = metrics.positive_of(stream)
    if positive is None:
        positive = _rarest_common_class(stream.classes, sizes)
    scoring = metrics.build(classes, stream.dated, positive)

    measurable = Measurable(classes, scoring, METRICS)
    requirements = [Requirement.parse(text, measurable) for text in require]
    measures = [each.measure for each in requirements]
    if metrics.headline is not None:
        measures.append(Measure.named(metrics.headline, measurable))

    probabilities = columns.probabilities(stream, positive, scores)
    predicted = scoring.decide(_likeliest(probabilities, positive), probabilities)
    costs, n_without_amount = columns.costs(stream, scoring, predicted)

    # The class in question goes last and the rest by size, so that their names decide nothing.
    in_question = _class_in_question(measures, classes, positive)
    order = np.lexsort((-sizes, np.arange(len(classes)) == in_question))
    codes = np.append(order.argsort(), UNKNOWN).astype(np.int16)
    rows = _scored_rows(stream, scoring)
    is_silent = stream.classes == stream.silent  # the reader dates silence, but no label came
    log = Log(
        stream.times,
        np.where(is_silent, np.inf, stream.label_times),
        codes[stream.classes],
        probabilities[:, order],
        math.inf if stream.horizon is None else stream.horizon,
        None if stream.silent is None else int(codes[stream.silent]),
        *columns.attributes(stream, scores.values() or [str(stream.reading.score)]),
        week=WEEK if stream.dated else None,
    ).take(rows)
    decisions = Decisions(
        codes[predicted[rows]], len(classes) - 1, None if costs is None else costs[rows][:, order]
    )
    segments = None if segment is None else columns.segments(stream, segment)
    share = sizes[positive] / max(sizes.sum(), 1) if len(classes) == 2 else None
    matters = metric_that_matters(decisions.metrics.__contains__, share)
    return WatchedLog(
        reading=stream.reading,
        classes=tuple(classes[code] for code in order),
        log=log,
        decisions=decisions,
        as_of=stream.origin.as_of,
        window=window_of(log, stream.dated, by),
        segments=segments and segments._replace(codes=segments.codes[rows]),
        metric=matters if metrics.headline is None else measures[-1].metric,
        threshold=metrics.threshold,
        requirements=requirements,
        n_without_amount=n_without_amount,
        seed=scenario.seed,
    )


def _scenario(table: dict[str, Any], changes: dict[str, Any]) -> Scenario:
    for key, _ in dotted(changes):
        if key.partition(".")[0] not in _TABLES:
            raise EliseError(
                f"monitor plays no run, so {key} has no effect. It takes the keys of [stream] and "
                "[metrics], and seed."
            )
    return load_scenario({"name": "monitor", "seed": 1, "stream": table}, changes)


def _read(scenario: Scenario, scores: dict[str, str]) -> FileStream:
    data = scenario.stream
    if not isinstance(data, Data):
        raise EliseError("monitor takes a log. Use `elise run` for other streams.")
    if data.score is None and not scores:
        raise EliseError(
            "monitor needs score, the column with the probabilities that the model gave. To try "
            "a learner on a log without them, use `elise evaluate`."
        )
    if not (data.label_time or data.positive_time or data.label_delay):
        raise EliseError(
            "monitor needs to know when each label came. Give time, and one of label_time, "
            "positive_time and label_delay."
        )
    data = data.model_copy(update={"keep": [*data.keep, *scores.values()]})
    side_columns = [*scenario.metrics.columns(), *scores.values()]
    return data.build(Seeds(scenario.seed), side_columns, live=True)


def _rarest_common_class(classes: Ints, sizes: Ints) -> int:
    """Among several, a very rare class is seldom predicted, so its figures would say nothing."""
    known = classes[classes >= 0]
    if len(sizes) > 2 and len(known) and len(common := common_classes(known)) > 1:
        return int(common[sizes[common].argmin()])
    return int(sizes.argmin())


def _likeliest(probabilities: Floats, positive: int) -> Ints:
    """Return each row's likeliest class. The positive one wins a tie, as a score of 0.5 does."""
    on_top = probabilities[:, positive] == probabilities.max(axis=1)
    return np.where(on_top, positive, probabilities.argmax(axis=1))


def _scored_rows(stream: FileStream, scoring: Scoring) -> Rows:
    """In a one-sided log, an old row of no known class is left out, lest it pass for silent."""
    assert stream.times is not None
    scored = stream.times >= scoring.score_from
    scored[: stream.n_initial] = False
    if stream.silent is not None:
        scored &= (stream.classes != UNKNOWN) | (stream.times > stream.true_until)
    if not scored.any():
        raise EliseError("metrics.score_from is after the last event. Give an earlier time.")
    return chosen(scored)


def _class_in_question(measures: list[Measure], classes: tuple[str, ...], positive: int) -> int:
    """Return the class of precision and recall: the one that they are asked of, if any."""
    names = sorted({each.class_name for each in measures if each.class_name is not None})
    if len(names) > 1:
        raise EliseError(
            f"metric and require name the classes {listed(map(repr, names))}, and monitor "
            "estimates precision and recall for one class at a time. Call it once for each."
        )
    return classes.index(names[0]) if names else positive
