"""A dry run: how many runs are left, and a guess of their time and disk from a few of them."""

import os
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from elise.base.store import IN_MEMORY, Store
from elise.base.storing.ledger import bytes_used, finished_runs
from elise.base.storing.record import RunRecord
from elise.scenario.planning import build_stream
from elise.studies.identity.fingerprints import Inputs
from elise.studies.identity.held_modules import leave_modules
from elise.studies.sweeping.checking import check
from elise.studies.sweeping.reuse import Reuse
from elise.studies.sweeping.tasks import Task, attempt, tasks_of
from elise.studies.sweeping.variant import Variant

_MOST_RUNS_TRIED = 40
_SECONDS_IN_ALL = 3.0
_SECONDS_FOR_A_RUN = 1.0
# For a run that is too long to try to its end
_BYTES_OF_A_SUMMARY = 8_000
_BYTES_OF_AN_EXAMPLE = 60
_BYTES_OF_A_VALUE = 5


@dataclass(frozen=True)
class StudyEstimate:
    variants: int
    runs: int
    finished: int
    seconds: float  # for the runs that are left, on one worker
    bytes: int
    tried: int  # the runs from which these two were scaled up
    failed: int  # of those tried


class _Enough(BaseException):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def estimate_study(
    variants: Sequence[Variant], base: str | os.PathLike[str], resume: bool
) -> StudyEstimate:
    """Check a study and try a random few of its missing runs. Nothing is written."""
    inputs = Inputs()
    tasks, finished = tasks_of(variants, inputs), {}
    if resume and os.path.exists(base) and os.path.getsize(base):
        with Store(base) as store:
            finished = finished_runs(store, Reuse(tasks, inputs).holds)
    missing = [task for task in tasks if task.fingerprint not in finished]
    check(missing)

    scratch = Store(IN_MEMORY)
    empty, guessed, times, failed = bytes_used(scratch), 0, [], 0
    for number, task in enumerate(
        random.Random(0).sample(missing, min(len(missing), _MOST_RUNS_TRIED))
    ):
        if number == 0:
            _try(task)  # imports, compiling and reading the data are paid only once
            started = time.monotonic()
        elif time.monotonic() - started > _SECONDS_IN_ALL:
            break
        seconds, result = _try(task)
        before = time.perf_counter()
        if isinstance(result, RunRecord):
            result.run |= task.planned.columns | {"fingerprint": task.fingerprint, "inputs": "{}"}
            scratch.add_runs([result])
        guessed += _guessed_bytes(task) if result is None else 0
        failed += not isinstance(result, RunRecord | None)
        times.append(seconds + time.perf_counter() - before)
    leave_modules()

    size = (bytes_used(scratch) - empty + guessed) * len(missing) // max(1, len(times))
    seconds, n_there = fmean(times or [0]) * len(missing), len(tasks) - len(missing)
    return StudyEstimate(len(variants), len(tasks), n_there, seconds, size, len(times), failed)


def _try(task: Task) -> tuple[float, object]:
    """Return a run's time and result. A long run is stopped, and has only a projected time."""
    started = time.perf_counter()

    def watch(done: float, total: int) -> None:
        spent = time.perf_counter() - started
        if spent > _SECONDS_FOR_A_RUN and 0 < done < total / 2:
            raise _Enough(spent * total / done)

    try:
        result = attempt(*task.run, watch)
    except _Enough as enough:
        return enough.seconds, None
    return time.perf_counter() - started, result


def _guessed_bytes(task: Task) -> int:
    scenario = task.planned.scenario
    if scenario.record == "summary":
        return _BYTES_OF_A_SUMMARY
    stream = build_stream(scenario, task.repeat)
    row = _BYTES_OF_AN_EXAMPLE + _BYTES_OF_A_VALUE * len(stream.schema.attributes)
    return _BYTES_OF_A_SUMMARY + stream.n_rows * row
