"""A run over time: its episodes, its accuracy, and what each drift did."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from elise.base.reading.inspecting import Row
from elise.base.reading.run_row import RunRow
from elise.core.arrays import Floats, Ints
from elise.report.inspection.times import Moment, Span, TimeScale
from elise.results.recovery import Course, DriftMeasures, floor_of, measure_drifts
from elise.results.stored_lives import ByConcept, StoredLives

_FEWEST_POINTS, _MOST_POINTS = 10, 100
_EXAMPLES_IN_A_POINT = 200


@dataclass(frozen=True)
class Episode:
    """One episode, or several in a row. Then counts are sums, and the rest is the last one's."""

    first: int  # episodes are numbered from 1
    last: int
    at: Moment
    batch_size: int
    by_concept: dict[int, int]
    retained: int
    purged: int
    test_accuracy: float | None


@dataclass(frozen=True)
class CurvePoint:
    """A held-out test, whose two times are the same, or an interval of the stream."""

    since: Moment
    at: Moment
    accuracy: float | None
    observed_accuracy: float | None
    bayes_rate: float | None


@dataclass(frozen=True)
class AfterDrift:
    """Counts run from this drift to the next. docs/compare.md defines the measures of accuracy."""

    drift: int
    at: Moment
    basis: str | None  # "held-out" or "prequential"
    before: float | None
    lowest: float | None
    lowest_at: Moment | None
    recovered: bool | None
    recovery_time: Span | None
    late_labels: int | None  # of examples classified before the drift
    purged: int
    purged_by_concept: dict[int, int]


def episodes(run: RunRow, lives: StoredLives, tests: Floats, limit: int | None) -> list[Episode]:
    stored, times = lives.episodes, TimeScale(run["dated"])
    starts = _starts(len(stored["at"]), limit)
    if not len(starts):
        return []
    lasts = np.append(starts[1:], len(stored["at"])) - 1
    sizes, purged = (np.add.reduceat(stored[name], starts) for name in ("batch_size", "purged"))
    tested = np.full(len(stored["at"]), np.nan)
    tested[stored["at"].searchsorted(tests[0])] = tests[1]
    batches = lives.batches() if _knows_concepts(run, lives) else None
    return [
        Episode(
            first=start + 1,
            last=last + 1,
            at=times.moment(stored["at"][last]),
            batch_size=int(sizes[row]),
            by_concept=_total(batches, slice(start, last + 1)),
            retained=int(stored["retained"][last]),
            purged=int(purged[row]),
            test_accuracy=_known(tested[last]),
        )
        for row, (start, last) in enumerate(zip(starts.tolist(), lasts.tolist(), strict=True))
    ]


def held_out_curve(tests: Floats, times: TimeScale) -> list[CurvePoint]:
    last = tests.shape[1] - 1
    shown = tests[:, last - _starts(last + 1, _MOST_POINTS)[::-1]]
    return [
        CurvePoint(times.moment(at), times.moment(at), accuracy, None, _known(best))
        for at, accuracy, best in shown.T.tolist()
    ]


def prequential_curve(curve: list[Row], times: TimeScale) -> list[CurvePoint]:
    """Neighbouring intervals are joined, so that noise does not look like drift."""

    def share(rows: list[Row], part: str, whole: str) -> float | None:
        right, scored = (sum(row[name] or 0 for row in rows) for name in (part, whole))
        return min(max(right / scored, 0.0), 1.0) if scored else None

    n_points = max(_FEWEST_POINTS, sum(row["examples"] for row in curve) // _EXAMPLES_IN_A_POINT)
    groups = [curve[a:b] for a, b in pairwise([*_starts(len(curve), n_points), len(curve)])]
    return [
        CurvePoint(
            times.moment(rows[0]["since"]),
            times.moment(rows[-1]["at"]),
            share(rows, "correct", "scored"),
            share(rows, "observed_correct", "observed"),
            _known(np.array([row["bayes_rate"] for row in rows], float).mean()),
        )
        for rows in groups
    ]


def drifts(run: RunRow, lives: StoredLives, tests: Floats, curve: list[Row]) -> list[AfterDrift]:
    """Describe the drifts within the stream. `run` must be as of the same time as `lives`."""
    points = [at for at in run.drift_points if at <= run["last_at"]]
    if not points:
        return []
    measured = _measures(run, tests, curve)
    purges = lives.purges() if _knows_concepts(run, lives) else None
    times, found = TimeScale(run["dated"]), []
    for number, (at, end) in enumerate(zip(points, [*points[1:], math.inf], strict=True), 1):
        measures = measured.get(number) or DriftMeasures(number, at, "")
        during = slice(*lives.episodes["at"].searchsorted([at, end]))
        earlier = lives["arrived_at"][: lives["classified_at"].searchsorted(at)]
        late = int(np.count_nonzero((earlier >= at) & (earlier < end)))
        drift = AfterDrift(
            drift=number,
            at=times.moment(at),
            basis=measures.basis or None,
            before=_known(measures.before),
            lowest=_known(measures.lowest),
            lowest_at=times.moment(measures.lowest_at),
            recovered=measures.recovered,
            recovery_time=times.span(measures.recovery_time),
            late_labels=late if run.has_examples else None,
            purged=int(lives.episodes["purged"][during].sum()),
            purged_by_concept=_total(purges, during),
        )
        found.append(drift)
    return found


def _measures(run: RunRow, tests: Floats, curve: list[Row]) -> dict[int, DriftMeasures]:
    points = [
        (row["at"], row["correct"] / row["scored"], row["bayes_rate"], row["scored"])
        for row in curve
        if row["scored"]
    ]
    if not (tests.size or points):
        return {}
    course = Course(*(tests if tests.size else np.array(points, float).T))
    measured = measure_drifts(course, run.drift_points, run["last_at"], floor=floor_of(run))
    return {each.drift: each for each in measured}


def _knows_concepts(run: RunRow, lives: StoredLives) -> bool:
    return run.has_examples and not np.isnan(lives["concept"]).all()


def _total(counted: ByConcept | None, rows: slice) -> dict[int, int]:
    if counted is None:
        return {}
    return dict(zip(counted.concepts, counted.counts[rows].sum(axis=0).tolist(), strict=True))


def _starts(n_rows: int, limit: int | None) -> Ints:
    """Return where each of at most `limit` equal groups of rows starts."""
    return np.arange(0, n_rows, max(1, math.ceil(n_rows / (limit or math.inf))))


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
