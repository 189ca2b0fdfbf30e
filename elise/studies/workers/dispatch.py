"""Handing runs to workers in batches, and making up for workers that die."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from elise.studies.sweeping.tasks import Failure, Played, Task
from elise.studies.workers.kit import SECONDS_FOR_A_BATCH
from elise.studies.workers.pool import Pool

_SECONDS_BETWEEN_LOOKS = 0.5
_LARGEST_BATCH = 200
_DEATHS_BEFORE_PLAYING_ALONE = 2
KILLER = Failure(
    "The worker died each time that it played this run. The run may need more memory than there "
    "is, or a learner's compiled code may have crashed."
)


class Dispatcher:
    """A run whose worker died is played again: first outside a batch, then with no other going.

    Only a run that dies even then is a failure, so none is blamed for its neighbour.
    """

    def __init__(
        self,
        pool: Pool,
        pack: Callable[[list[Task]], bytes],
        tasks: Sequence[Task],
        wanted: Callable[[Task], bool] = lambda task: True,
    ) -> None:
        self._pool, self._pack, self._wanted = pool, pack, wanted
        self._waiting = sorted(tasks)  # a heap
        self._out: dict[Any, list[Task]] = {}
        self._deaths: Counter[int] = Counter()
        self._batch_size = 1

    def __iter__(self) -> Iterator[list[tuple[Task, Played | None]]]:
        """Yield what has come back, twice a second or more. None is for a run no longer wanted."""
        while self._waiting or self._out:
            back: list[tuple[Task, Played | None]] = [(task, None) for task in self._hand_out()]
            patience = _SECONDS_BETWEEN_LOOKS if self._out else 0
            for future in self._pool.wait(list(self._out), patience):
                back += self._take(self._out.pop(future), self._pool.result(future))
            # Workers go on while the caller writes.
            yield back + [(task, None) for task in self._hand_out()]

    def _hand_out(self) -> list[Task]:
        """Keep the workers busy, and return the runs that turned out not to be wanted."""
        unwanted: list[Task] = []
        n_workers = self._pool.size()
        # A second batch in line hides the wait for the next. A long run must not queue like that.
        while self._waiting and len(self._out) < n_workers * min(2, self._batch_size):
            first = [batch[0] for batch in self._out.values()]
            if first and any(map(self._plays_alone, [self._waiting[0], *first])):
                break
            batch: list[Task] = []
            for task in self._next_batch(n_workers):
                (batch if self._wanted(task) else unwanted).append(task)
            if batch:
                self._out[self._pool.submit(self._pack(batch))] = batch
        return unwanted

    def _next_batch(self, n_workers: int) -> list[Task]:
        size = min(self._batch_size, len(self._waiting) // (2 * n_workers))
        batch = [heapq.heappop(self._waiting)]
        while len(batch) < size and not any(
            task.number in self._deaths for task in (batch[0], self._waiting[0])
        ):
            batch.append(heapq.heappop(self._waiting))
        return batch

    def _take(
        self, batch: list[Task], answer: tuple[list[Played], float] | None
    ) -> list[tuple[Task, Played]]:
        if answer is None and self._plays_alone(batch[0]):
            return [(batch[0], KILLER)]
        results, seconds = answer or ([], 0.0)
        if answer is None:
            self._deaths.update(task.number for task in batch)
        else:
            fitting = int(len(results) * SECONDS_FOR_A_BATCH / max(seconds, 1e-6))
            self._batch_size = max(1, min(fitting, _LARGEST_BATCH))
        for task in batch[len(results) :]:
            heapq.heappush(self._waiting, task)
        return list(zip(batch, results, strict=False))

    def _plays_alone(self, task: Task) -> bool:
        return self._deaths[task.number] >= _DEATHS_BEFORE_PLAYING_ALONE
