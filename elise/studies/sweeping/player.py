"""Where the runs of a study are played: in the caller, or on workers."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from elise.core.errors import EliseError, PluginError
from elise.scenario.playing import Refused
from elise.studies.sweeping.checking import check, mistake_in, representatives
from elise.studies.sweeping.collecting import Collector
from elise.studies.sweeping.crew import Crew
from elise.studies.sweeping.sweep import in_variant
from elise.studies.sweeping.tasks import Failure, Task, attempt, play_watched

if TYPE_CHECKING:
    from elise.studies.workers.kit import Kit
    from elise.studies.workers.pool import Pool

Progress = Callable[[float, int], None]  # runs done, with fractions, and runs in all

_SECONDS_WORTH_WORKERS = 3.0  # about twice what it takes to start them
_SECONDS_TO_SEE_THE_PACE = 0.2
_SECONDS_OF_A_SLOW_START = 8.0


@dataclass
class Player:
    collector: Collector
    crew: Crew
    tasks: list[Task]
    keep_going: bool  # after a failure
    progress: Progress | None
    tell: Callable[[str], None]
    built_here: bool = False  # the caller has built every run, and so holds the user's code
    _slow_at: float = math.inf

    def play(self) -> None:
        jobs, cluster = self.crew.jobs, self.crew.cluster
        if not self.tasks:
            return
        if cluster is None and jobs is None:
            self._play_as_is_quickest()
        elif cluster is None and jobs == 1:
            self._play_here()
        else:
            self._play_on_workers(jobs or 1, self.built_here)

    def _play_as_is_quickest(self) -> None:
        """Spare a small study the start of workers, but keep a user's code out of the caller."""
        has_own_code = any(task.planned.identity.has_own_code for task in self.tasks)
        tries_here = self.built_here or not has_own_code
        if tries_here and not self.crew.has_workers:
            try:
                self._play_here(_Impatience(len(self.tasks)).watch)
                return
            except _WorthWorkers:
                pass
        from joblib import cpu_count

        from elise.studies.workers.kit import CannotBeSent

        try:
            self._play_on_workers(cpu_count(), checked=tries_here)
        except CannotBeSent:
            self._play_here()

    def _play_here(self, watch: Callable[[float], None] | None = None) -> None:
        def within(done: float, total: int) -> None:
            if watch:
                watch(self.collector.n_done + done / total)
            self._show(done / total)

        if self.keep_going and not self.built_here:
            check(self._left)
        for task in self._left:
            if not self.collector.wanted(task):
                self.collector.add(task, None)
            elif self.keep_going:
                self.collector.add(task, attempt(*task.run, within))
            else:
                self._play_or_raise(task, within)
            self.collector.commit_if_due()
            self._show()

    def _play_or_raise(self, task: Task, within: Progress) -> None:
        try:
            self.collector.add(task, play_watched(*task.run, within))
        except Exception as error:
            if not isinstance(error, Refused):
                self.collector.add(task, Failure.of(error))
            raise

    def _play_on_workers(self, jobs: int, checked: bool) -> None:
        from elise.studies.workers.dispatch import Dispatcher

        self._slow_at = time.monotonic() + _SECONDS_OF_A_SLOW_START
        pool, kit = self.crew.workers(jobs)
        if not checked:
            self._check_on(pool, kit)
        for results in Dispatcher(pool, kit.pack, self._left, self.collector.wanted):
            for task, result in results:
                self.collector.add(task, result)
            failures = [result for _, result in results if isinstance(result, Failure)]
            if failures and not self.keep_going:
                raise PluginError(f"{failures[0].error}\n{failures[0].traceback}".rstrip())
            self._explain_a_slow_start()
            self.collector.commit_if_due()
            self._show()

    def _check_on(self, pool: Pool, kit: Kit) -> None:
        """Workers have to load the learners and the data anyway, and so the caller need not."""
        from elise.studies.workers.dispatch import KILLER, Dispatcher

        # With one more run for each worker, none is left to start up later.
        runs = list({*representatives(self._left), *self._left[: pool.size()]})
        for results in Dispatcher(pool, partial(kit.pack, work=mistake_in), runs):
            for task, mistake in results:
                if isinstance(mistake, Failure) and mistake is not KILLER:
                    check([task])  # which can show where in the user's file it is
                    error = EliseError(f"On a worker: {mistake.error}")
                    raise in_variant(error, task.planned.variant.values)
            self._explain_a_slow_start()

    def _explain_a_slow_start(self) -> None:
        if not self.collector.n_done and time.monotonic() > self._slow_at:
            self._slow_at = math.inf
            self.tell("No run is back yet. Workers may be compiling, which happens only once.")

    @property
    def _left(self) -> list[Task]:
        return self.tasks[self.collector.n_done :]

    def _show(self, within: float = 0.0) -> None:
        if self.progress:
            self.progress(self.collector.n_done + within, len(self.tasks))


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
