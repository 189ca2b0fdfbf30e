"""How low accuracy fell after a drift, and how long it took to come back.

docs/compare.md defines the main measures.

They are read off the held-out tests if there are any, and otherwise off the prequential curve, so
times are only as fine as the episodes or the curve's 100 points. `recovery_time` is 0 if accuracy
never fell below the level, and NaN if it did not come back within `watched_for`. The losses are
means while examples still come.

The twin is a run with the same seed, repeat, settings and file contents, but no delay. Failing
that, it is the one with `instant = true`, which also lifts filters and queues.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from elise.base.reading.run_row import RunRow
from elise.core.arrays import Floats
from elise.results.measures import is_rare

RECOVERED_SHARE = 0.95
_FEWEST_SCORED = 200  # in a window of the prequential curve, so that noise is no dip
_SETTLED_SHARE = 0.25  # the last part of the prequential curve before the first drift


class Course(NamedTuple):
    """Accuracy over time."""

    at: Floats
    accuracy: Floats
    bayes_rate: Floats  # NaN where it is not known
    scored: Floats | None = None  # for a prequential curve, whose intervals end at `at`


class DriftMeasures(NamedTuple):
    """One drift of one run. A measure that the run cannot give is NaN."""

    drift: int  # counted from 1
    at: float
    basis: str  # "held-out" or "prequential"
    before: float = math.nan  # the accuracy before the first drift
    lowest: float = math.nan
    lowest_at: float = math.nan
    recovered: bool | None = None
    recovery_time: float = math.nan
    watched_for: float = math.nan  # until the last point before the next drift or the end
    lost_to_twin: float = math.nan
    lost_to_bayes: float = math.nan


def measure_drifts(
    course: Course,
    drift_points: Sequence[float],
    last_at: float,
    twin: Course | None = None,
    share: float = RECOVERED_SHARE,
    floor: float = 0.0,
) -> Iterator[DriftMeasures]:
    """Measure each drift that falls within the stream, whose last example is at `last_at`.

    Recovery is not judged if the `floor` would count as one.
    """
    held_out = course.scored is None
    # A test at the drift point sees the new concept; an interval that ends there saw the old.
    starts = course.at.searchsorted([*drift_points, math.inf], "left" if held_out else "right")
    before, bayes_before = _settled(_part(course, slice(starts[0])))
    ends = [*drift_points[1:], math.inf]
    for number, (start, stop) in enumerate(pairwise(starts)):
        at, part = drift_points[number], _part(course, slice(start, stop))
        if at > last_at:
            return
        measures = DriftMeasures(number + 1, at, "held-out" if held_out else "prequential", before)
        if len(part.at):
            smooth = _smoothed(part)
            harder = np.fmin(smooth.bayes_rate / bayes_before, 1)
            measures = _with_recovery(measures, smooth, share * before * harder)
            if floor >= share * before:
                measures = measures._replace(recovered=None, recovery_time=math.nan)
            measures = _with_losses(measures, part, twin, min(ends[number], last_at))
        yield measures


def floor_of(run: Mapping[str, Any] | RunRow) -> float:
    """Return the accuracy of never naming a rare class, or 0 if neither of two classes is rare."""
    positives, n_scored = run["positives"], run["scored"]
    if positives is None or not n_scored or len(json.loads(run["classes"])) != 2:
        return 0.0
    commonest = max(positives, n_scored - positives) / n_scored
    return commonest if is_rare(positives / n_scored) else 0.0


def _with_recovery(measures: DriftMeasures, part: Course, targets: Floats) -> DriftMeasures:
    low = int(part.accuracy.argmin())
    measures = measures._replace(
        lowest=part.accuracy[low], lowest_at=part.at[low], watched_for=part.at[-1] - measures.at
    )
    if math.isnan(measures.before):
        return measures
    back = low + np.flatnonzero((part.accuracy >= targets)[low:])
    if not len(back):
        return measures._replace(recovered=False)
    time = 0.0 if back[0] == low else part.at[back[0]] - measures.at
    return measures._replace(recovered=True, recovery_time=time)


def _with_losses(
    measures: DriftMeasures, part: Course, twin: Course | None, end: float
) -> DriftMeasures:
    # A tested classifier is in force until the next episode, and matters while examples come.
    weights = np.diff(part.at.clip(max=end), append=end) if part.scored is None else part.scored
    if not weights.any():
        return measures
    to_twin = math.nan
    if twin is not None:
        rows = (twin.at.searchsorted(part.at, "right") - 1).clip(0)
        to_twin = np.average(twin.accuracy[rows] - part.accuracy, weights=weights)
    to_bayes = np.average(part.bayes_rate - part.accuracy, weights=weights)
    return measures._replace(lost_to_twin=float(to_twin), lost_to_bayes=float(to_bayes))


def _settled(part: Course) -> tuple[float, float]:
    """Return the accuracy and the Bayes rate at the end of a stretch without drift."""
    if not len(part.at):
        return math.nan, math.nan
    if part.scored is None:
        return part.accuracy[-1], part.bayes_rate[-1]
    count = max(math.ceil(_SETTLED_SHARE * len(part.at)), _window(part.scored))
    accuracy = np.average(part.accuracy[-count:], weights=part.scored[-count:])
    return float(accuracy), part.bayes_rate[-1]


def _smoothed(part: Course) -> Course:
    if part.scored is None:
        return part
    window = np.ones(_window(part.scored))
    scored = np.convolve(part.scored, window, "valid")
    accuracy = np.convolve(part.accuracy * part.scored, window, "valid") / scored
    return Course(part.at[len(window) - 1 :], accuracy, part.bayes_rate[len(window) - 1 :], scored)


def _window(scored: Floats) -> int:
    return min(math.ceil(_FEWEST_SCORED / scored.mean()), len(scored))


def _part(course: Course, rows: slice) -> Course:
    scored = None if course.scored is None else course.scored[rows]
    return Course(course.at[rows], course.accuracy[rows], course.bayes_rate[rows], scored)
