"""What each drift cost a run: how low accuracy fell, and how long it took to come back.

docs/compare.md defines each measure.
"""

import json
import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from elise.base import study_queries
from elise.base.store import Store
from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.studies.stored_runs import StoredRun, stored_runs, under

RECOVERED_SHARE = 0.95
_FEWEST_SCORED = 200  # in a window of the prequential curve, so that noise is no dip
_SETTLED_SHARE = 0.25  # the last part of the prequential curve before the first drift

_DELAYS = ("verification", "administration")
_ON_LABELS = ("learner.mature_after", "learner.weighted")
_LIFTED_BY_INSTANT = (*_DELAYS, "filters", "review", "provisional", "instant", *_ON_LABELS)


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


def drift_measures(
    store: Store, run_ids: Sequence[int] | None = None, share: float = RECOVERED_SHARE
) -> pd.DataFrame:
    """Return a row for each drift of each run. Twins are looked for in the whole base."""
    if not 0 < share <= 1:
        raise EliseError(f"The share that counts as recovered is {share}. Give one from 0 to 1.")
    runs, twins = runs_and_twins(store, run_ids)
    runs = [run for run in runs if run.row["drift_points"] != "[]"]
    courses = _courses(store, {*runs, *(twins[run] for run in runs if run in twins)})
    rows = [
        (run.id, *measures)
        for run in runs
        if run.id in courses
        for measures in measure_drifts(
            courses[run.id],
            json.loads(run.row["drift_points"]),
            run.row["last_at"],
            courses.get(twins[run].id) if run in twins else None,
            share,
        )
    ]
    return pd.DataFrame(rows, columns=["run_id", *DriftMeasures._fields])


def accuracy_lost(store: Store, run_ids: Sequence[int] | None = None) -> pd.DataFrame:
    """Return each run's prequential accuracy below its twin's and below the Bayes rate."""
    runs, twins = runs_and_twins(store, run_ids)
    curves = study_queries.curves(store, [run.id for run in runs])
    curves["lost"] = (curves["bayes_rate"] - curves["accuracy"]) * curves["scored"]
    sums = curves.groupby("run_id")[["lost", "scored"]].sum(skipna=False)
    to_bayes = (sums["lost"] / sums["scored"]).to_dict()

    def accuracy(run: StoredRun | None) -> float:
        return math.nan if run is None or run.row["accuracy"] is None else run.row["accuracy"]

    rows = [
        (run.id, accuracy(twins.get(run)) - accuracy(run), to_bayes.get(run.id, math.nan))
        for run in runs
    ]
    return pd.DataFrame(rows, columns=["run_id", "lost_to_twin", "lost_to_bayes"])


def measure_drifts(
    course: Course,
    drift_points: Sequence[float],
    last_at: float,
    twin: Course | None = None,
    share: float = RECOVERED_SHARE,
) -> Iterator[DriftMeasures]:
    """Measure each drift that falls within the stream, whose last example is at `last_at`."""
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
            measures = _with_losses(measures, part, twin, min(ends[number], last_at))
        yield measures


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


def _courses(store: Store, runs: set[StoredRun]) -> dict[int, Course]:
    tested = [run.id for run in runs if run.row["test_accuracy"] is not None]
    untested = [run.id for run in runs if run.row["test_accuracy"] is None]
    courses = {}
    for frame in (study_queries.tests(store, tested), study_queries.curves(store, untested)):
        values = frame.to_numpy()
        ids, starts = np.unique(values[:, 0], return_index=True)
        for run_id, rows in zip(ids, np.split(values[:, 1:], starts)[1:], strict=True):
            courses[int(run_id)] = Course(*rows.T)
    return courses


def runs_and_twins(
    store: Store, run_ids: Sequence[int] | None
) -> tuple[list[StoredRun], dict[StoredRun, StoredRun]]:
    """A twin is the same run with no delays or, failing that, with `instant = true`."""
    everything = stored_runs(store)
    wanted = None if run_ids is None else set(run_ids)
    runs = [run for run in everything if wanted is None or run.id in wanted]
    twins: dict[StoredRun, StoredRun] = {}
    for is_twin, lifted in ((_is_instant, _LIFTED_BY_INSTANT), (has_no_delay, _DELAYS)):
        world = _Worlds(lifted)
        found = {world(run): run for run in everything if is_twin(run)}
        twins |= {run: found[world(run)] for run in runs if world(run) in found}
    return runs, twins


class _Worlds:
    """Gives runs the same key if they differ only in the settings that are `lifted`."""

    def __init__(self, lifted: Sequence[str]) -> None:
        self._lifted = (*lifted, "until")
        self._kept: dict[Hashable, Hashable] = {}

    def __call__(self, run: StoredRun) -> Hashable:
        if run.flat not in self._kept:
            kept = (item for item in run.flat if not under(item[0], self._lifted))
            self._kept[run.flat] = frozenset(kept)
        return self._kept[run.flat], run.draw, run.row["last_at"]


def _is_instant(run: StoredRun) -> bool:
    return "instant" in run.settings


def has_no_delay(run: StoredRun) -> bool:
    for key, value in run.settings.items():
        table, _, name = key.partition(".")
        if table == "review" or key == "stream.label_time":
            return False
        if table in _DELAYS and name != "round" and value not in (0, "constant", "exponential"):
            return False
    return True
