"""A run's twin with instant labels, and what the run lost against it."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from elise.base.reading.aggregates import curve_columns
from elise.base.reading.study_queries import metric_values
from elise.base.store import Store
from elise.metrics.names import direction
from elise.metrics.tally import Tally
from elise.results import readings
from elise.results.runs import StoredRun, stored_runs, under
from elise.results.stored_lives import StoredLives

_DELAYS = ("verification", "administration")
_OF_A_LOG = ("stream.label_time", "stream.label_delay", "stream.positive_time", "stream.reported")
_ON_LABELS = ("learner.mature_after", "learner.weighted")
_LIFTED_BY_INSTANT = (*_DELAYS, "filters", "review", "provisional", "instant", *_ON_LABELS)


class Loss(NamedTuple):
    """By how much a twin is better than its run. It is NaN if either has no value."""

    value: float
    narrowed: bool = False  # they were scored on different rows, and this is on those of both
    unlike: bool = False  # they were scored on different rows, and the base cannot undo that


def runs_and_twins(
    store: Store, run_ids: Sequence[int] | None
) -> tuple[list[StoredRun], dict[StoredRun, StoredRun]]:
    """A twin is the same run with no delays or, failing that, with `instant = true`."""
    everything = stored_runs(store)
    wanted = None if run_ids is None else set(run_ids)
    runs = [run for run in everything if wanted is None or run.id in wanted]
    twins: dict[StoredRun, StoredRun] = {}
    for is_twin, lifted in ((lambda run: run.instant, _LIFTED_BY_INSTANT), (has_no_delay, _DELAYS)):
        world = _Worlds(lifted)
        found = defaultdict(list)
        for twin in filter(is_twin, everything):
            found[world(twin)].append(twin)
        for run in runs:
            if fitting := [
                twin for twin in found.get(world(run), ()) if run.read_the_same_files(twin)
            ]:
                twins[run] = fitting[-1]
    return runs, twins


def losses(store: Store, twins: dict[StoredRun, StoredRun], metric: str) -> dict[StoredRun, Loss]:
    """Return what each run lost, on the same rows. A twin can answer sooner, and is scored more."""
    ids = [run.id for pair in twins.items() for run in pair]
    rows = metric_values(store, ids, "true", metric)
    values = {row["run_id"]: row["value"] for row in rows if row["value"] is not None}
    sign = direction(metric)
    found = {}
    for run, twin in twins.items():
        gap = values.get(twin.id, math.nan) - values.get(run.id, math.nan)
        if math.isnan(gap) or run.row["scored"] == twin.row["scored"]:
            found[run] = Loss(sign * gap)
        elif math.isnan(shared := _gap_on_shared_rows(store, run, twin, metric)):
            found[run] = Loss(sign * gap, unlike=True)
        else:
            found[run] = Loss(sign * shared, narrowed=True)
    return found


def _gap_on_shared_rows(store: Store, run: StoredRun, twin: StoredRun, metric: str) -> float:
    if metric == "accuracy":  # which the curve gives for summaries too
        own, other = (
            curve_columns(store, [each.id], ("scored", "correct")) for each in (run, twin)
        )
        shared = own["scored"] == other["scored"]
        gained, n_scored = (
            (other["correct"] - own["correct"])[shared].sum(),
            own["scored"][shared].sum(),
        )
        return float(gained / n_scored) if n_scored else math.nan
    if "summary" in (run.row["record"], twin.row["record"]):
        return math.nan
    pair = [StoredLives(store, each.id) for each in (run, twin)]
    values = []
    for lives in pair:
        tally = Tally(lives.run.classes, lives.scoring.positive, extras=lives.scoring.extras)
        evidence = readings.true(lives, math.inf)
        readings.add_to(
            tally, lives, evidence._replace(counted=pair[0].in_cohort & pair[1].in_cohort)
        )
        values += [score.value for score in tally.scores() if score.metric == metric] or [None]
    return float(np.diff(np.array(values, float))[0])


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


def has_no_delay(run: StoredRun) -> bool:
    for key, value in run.settings.items():
        table, _, name = key.partition(".")
        if table == "review" or key in _OF_A_LOG:
            return False
        if table in _DELAYS and name != "round" and value not in (0, "constant", "exponential"):
            return False
    return True
