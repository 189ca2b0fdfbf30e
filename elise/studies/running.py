"""Playing the runs of a study and storing them. Only this process writes the base."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from elise.base.ledger import Ledger
from elise.base.store import Store
from elise.core.errors import EliseError, PluginError
from elise.scenario.playing import Refused
from elise.scenario.scenario import Scenario
from elise.studies.checking import check
from elise.studies.collecting import Collector
from elise.studies.identity.fingerprints import Inputs
from elise.studies.sweep import describe, variants_of
from elise.studies.tasks import Failure, Task, attempt, play_run, tasks_of
from elise.studies.variant import Variant as Variant

Progress = Callable[[float, int], None]  # runs done, with fractions, and runs in all

MOST_JOBS = 1_024
_MOST_ERRORS_SHOWN = 5
_SECONDS_WORTH_WORKERS = 3.0  # about twice what it takes to start them
_SECONDS_TO_SEE_THE_PACE = 0.2


@dataclass(frozen=True)
class Outcome:
    store: Store
    run_ids: list[int]  # in the study's order, with those that were there already
    n_reused: int
    failures: list[dict[str, Any]]  # rows of the table `failures`

    def failures_in_words(self) -> str:
        n_runs = len(self.run_ids) + len(self.failures)
        lines = [f"{len(self.failures):,} of {n_runs:,} runs failed."]
        by_error: dict[str, list[dict[str, Any]]] = {}
        for failure in self.failures:
            by_error.setdefault(failure["error"], []).append(failure)
        for error, (first, *rest) in list(by_error.items())[:_MOST_ERRORS_SHOWN]:
            where = describe(json.loads(first["variant"]) | {"repeat": first["repeat"]})
            lines.append(f"  {where}{f' (and {len(rest):,} more)' * bool(rest)}: {error}")
        lines.append("The table `failures` has each error. Running the sweep again retries them.")
        return "\n".join(lines)


def run_scenario(
    scenario: Scenario,
    typed: dict[str, Any] | None,
    base: Store | str | os.PathLike[str],
    progress: Progress | None = None,
    *,
    jobs: int | None = None,
    **how: Any,
) -> Outcome:
    """Play a scenario with its defaults: a sweep resumes and uses all cores."""
    jobs = 1 if jobs is None and not scenario.sweep else jobs
    variants = variants_of(scenario, typed)
    return run_study(variants, base, progress, jobs=jobs, resume=bool(scenario.sweep), **how)


def run_variants(
    variants: Sequence[Variant], store: Store, progress: Progress | None = None, **how: Any
) -> list[int]:
    """Play every repeat of every variant, as `run_study` does, and return the ids of the runs."""
    return run_study(variants, store, progress, **how).run_ids


def run_study(
    variants: Sequence[Variant],
    base: Store | str | os.PathLike[str],
    progress: Progress | None = None,
    *,
    jobs: int | None = 1,
    cluster: str | None = None,
    resume: bool = False,
    tell: Callable[[str], None] = lambda text: None,
) -> Outcome:
    """Play every repeat of every variant, and add the runs to a base.

    `jobs=1` plays them in this process, and None on all cores. With `resume`, as in a sweep, only
    the missing runs are played, and a failure does not stop the rest. Otherwise it is raised.
    """
    if jobs is not None and not (type(jobs) is int and 1 <= jobs <= MOST_JOBS):
        raise EliseError(f"jobs is {jobs!r}. Give a number of workers from 1 to {MOST_JOBS:,}.")
    if cluster is not None and jobs not in (None, 1):
        raise EliseError("Give jobs or a cluster, not both. A cluster has its own workers.")
    inputs, ledger = Inputs(), Ledger(base)
    try:
        tasks = tasks_of(variants, inputs)
        if resume:
            ledger.catch_up()
        there = {t.number: n for t in tasks if (n := ledger.finished.get(t.fingerprint or ""))}
        missing = [task for task in tasks if task.number not in there]
        if resume:
            _tell_what_is_left(tasks, missing, tell)
        if resume or jobs != 1 or cluster is not None:
            check(missing)
        collector = Collector(ledger, inputs, missing, resume)
        try:
            _Player(collector, inputs, len(missing), progress, resume).play(missing, jobs, cluster)
        finally:  # also on Ctrl-C
            collector.commit()
        run_ids = [run_id for _, run_id in sorted((there | collector.run_ids).items())]
        return Outcome(ledger.store, run_ids, len(there), collector.failures)
    finally:
        if not isinstance(base, Store):
            ledger.close()


def _tell_what_is_left(tasks: list[Task], missing: list[Task], tell: Callable[[str], None]) -> None:
    if not missing:
        tell(f"All {len(tasks):,} runs are already in the base, so there is nothing to play.")
    elif len(missing) < len(tasks):
        there = f"{len(tasks) - len(missing):,} of {len(tasks):,} runs"
        tell(f"Resuming: {there} are already in the base. Playing the other {len(missing):,}.")
    if untold := sum(task.fingerprint is None for task in tasks):
        tell(
            f"{untold:,} of the runs use a Python object whose state cannot be read, such as an "
            "open file. They never count as finished, and are played each time."
        )


class _WorthWorkers(BaseException):
    """Stops a run in the caller, past the handlers of a run's own errors."""


@dataclass
class _Impatience:
    n_tasks: int
    start: tuple[float, float] | None = None  # after the first stretch, which loads the kernels

    def watch(self, done: float) -> None:
        self.start = self.start or (time.monotonic(), done)
        spent, made = time.monotonic() - self.start[0], done - self.start[1]
        long_way = spent * (self.n_tasks - done) > _SECONDS_WORTH_WORKERS * made
        if long_way and spent > _SECONDS_TO_SEE_THE_PACE and done < self.n_tasks - 1:
            raise _WorthWorkers


@dataclass
class _Player:
    collector: Collector
    inputs: Inputs
    n_tasks: int
    progress: Progress | None
    keep_going: bool

    def play(self, tasks: list[Task], jobs: int | None, cluster: str | None) -> None:
        if cluster is None and jobs is None:
            self._play_as_is_quickest(tasks)
        elif cluster is None and jobs == 1:
            self._play_here(tasks)
        elif tasks:
            self._play_on_workers(tasks, jobs or 1, cluster)

    def _play_as_is_quickest(self, tasks: list[Task]) -> None:
        """Spare a small study the start of workers, but keep a user's code out of the caller."""
        if not any(task.point.identity.has_own_code for task in tasks):
            try:
                self._play_here(tasks, _Impatience(self.n_tasks).watch)
                return
            except _WorthWorkers:
                tasks = tasks[self.collector.n_done :]
        from joblib import cpu_count

        from elise.studies.workers.kit import CannotBeSent

        try:
            self._play_on_workers(tasks, cpu_count(), None)
        except CannotBeSent:
            self._play_here(tasks)

    def _play_here(self, tasks: list[Task], watch: Callable[[float], None] | None = None) -> None:
        def within(done: float, total: int) -> None:
            if watch:
                watch(self.collector.n_done + done / total)
            self._show(done / total)

        for task in tasks:
            if not self.collector.wanted(task):
                self.collector.add(task, None)
            elif self.keep_going:
                self.collector.add(task, attempt(task.point.scenario, task.repeat, within))
            else:
                self._play_or_raise(task, within)
            self.collector.commit_if_due()
            self._show()

    def _play_or_raise(self, task: Task, within: Progress) -> None:
        try:
            self.collector.add(task, play_run(task.point.scenario, task.repeat, within))
        except Exception as error:
            if not isinstance(error, Refused):
                self.collector.add(task, Failure.of(error))
            raise

    def _play_on_workers(self, tasks: list[Task], jobs: int, cluster: str | None) -> None:
        from elise.studies.workers.cluster import ClusterPool
        from elise.studies.workers.dispatch import Dispatcher
        from elise.studies.workers.kit import Kit
        from elise.studies.workers.local import LocalPool

        kit = Kit(self.inputs, with_files=cluster is not None)
        pool = (
            LocalPool(kit, min(jobs, len(tasks))) if cluster is None else ClusterPool(kit, cluster)
        )
        with closing(pool):
            for results in Dispatcher(pool, kit, tasks, self.collector.wanted):
                for task, result in results:
                    self.collector.add(task, result)
                failures = [result for _, result in results if isinstance(result, Failure)]
                if failures and not self.keep_going:
                    raise PluginError(f"{failures[0].error}\n{failures[0].traceback}".rstrip())
                self.collector.commit_if_due()
                self._show()

    def _show(self, within: float = 0.0) -> None:
        if self.progress:
            self.progress(self.collector.n_done + within, self.n_tasks)
