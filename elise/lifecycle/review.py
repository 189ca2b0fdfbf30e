"""Reviewers: a second, quicker way to a label, whose latency comes from their load.

With `top`, only the highest scores of each day are checked, as in card fraud (Dal Pozzolo,
Boracchi, Caelen, Alippi and Bontempi 2018).
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, repeat
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import simpy

from elise.core.arrays import Ints
from elise.learners.steps import COLD
from elise.lifecycle.block import Block
from elise.lifecycle.clock import Clock, Process, Turn
from elise.lifecycle.conditions import Condition
from elise.lifecycle.delays import DelayRule
from elise.lifecycle.timetable import Ticks


class _Case(NamedTuple):
    """An example that waits for review. Cases sort by score, highest first, then by age."""

    minus_score: float
    id: int
    classified_at: float
    verified_at: float  # the ordinary way
    service: float
    block: Block
    row: int


@dataclass(frozen=True)
class ReviewPolicy:
    """Which examples are reviewed, by how many people, and in what order."""

    when: Condition
    service: DelayRule
    staff: int | None = None  # None: nobody has to wait
    by_score: bool = False
    score: int | None = None  # the class whose probability is the score
    longest_wait: float = np.inf
    top: int | None = None
    days: Ticks | None = None  # when the top cases are picked
    untrackable: bool = False  # reviewers can also find out what cannot be tracked
    only_path: bool = False  # an example that is not reviewed never gets a label


class Reviewers:
    """A queue, held in a SimPy store, and a process for each member of staff."""

    def __init__(self, clock: Clock, review: ReviewPolicy) -> None:
        self._clock, self._review = clock, review
        self._queue = simpy.PriorityStore(clock)
        self._shortlists: dict[float, list[_Case]] = {}
        self._queued: list[tuple[Block, int, float]] = []
        self._settled: list[tuple[Block, int, float, float]] = []
        self.n_waiting = 0
        self.idle = clock.event()  # fires whenever nothing is left waiting
        for _ in range(review.staff or 0):
            clock.process(self._reviewer())

    def submit(self, block: Block, rows: slice) -> None:
        """Take the cases among newly classified examples. Each is queued at its own time."""
        review = self._review
        wanted = review.when(block, rows) & block.selected[rows] & block.queried[rows]
        wanted &= block.tracked[rows] | review.untrackable
        if review.score is not None and not review.only_path:  # no score, so no ground to check it
            wanted &= block.predicted[rows] != COLD
        services = block.values(review.service, rows)[wanted]
        chosen = wanted.nonzero()[0] + rows.start
        if block.queued_at is None:
            block.queued_at, block.reviewed_at = np.full((2, block.size), np.inf)
        if not len(chosen):
            return
        scores = np.zeros(len(chosen))
        if review.score is not None and block.probabilities is not None:
            scores = block.probabilities[chosen, review.score]
            scores[block.predicted[chosen] == COLD] = 0
        columns = (-scores, block.ids[chosen], block.times[chosen], block.verified_at[chosen])
        listed = [column.tolist() for column in (*columns, services)]
        cases = list(map(_Case, *listed, repeat(block), chosen.tolist()))
        block.awaits_review[chosen] = True
        self.n_waiting += len(cases)
        if review.days is None:
            self._clock.process(self._intake(cases))
        else:
            self._shortlist(cases, review.days)

    def stop(self) -> None:
        """At the end of a run, drop the cases that had already waited too long."""
        for _, _, leaves_at, case in self._queue.items:
            if leaves_at < self._clock.now:
                self._close(case, np.inf)

    def settle(self) -> Iterator[tuple[Block, Ints]]:
        """Write the latest events into their blocks. Yield the rows that are verified sooner."""
        for block, row, queued_at in self._queued:
            block.queued_at[row] = queued_at  # type: ignore[index]
        by_block = defaultdict(list)
        for event in self._settled:
            by_block[event[0]].append(event[1:])
        self._queued, self._settled = [], []
        for block, events in by_block.items():
            rows, began_at, ended_at = map(np.array, zip(*events, strict=True))
            block.awaits_review[rows] = False
            block.reviewed_at[rows] = began_at  # type: ignore[index]
            sooner = (ended_at < block.verified_at[rows]) & (block.examples.classes[rows] >= 0)
            block.verified_at[rows[sooner]] = ended_at[sooner]
            if sooner.any():
                yield block, rows[sooner]

    def _intake(self, cases: list[_Case]) -> Process:
        for time, together in groupby(cases, key=attrgetter("classified_at")):
            yield self._clock.at(time, Turn.QUEUE)
            for case in together:
                self._enqueue(case, time)

    def _shortlist(self, cases: list[_Case], days: Ticks) -> None:
        day_end = -np.inf
        for case in cases:
            if case.classified_at >= day_end:
                day_end = days.after(case.classified_at)
                if day_end not in self._shortlists:
                    self._shortlists[day_end] = []
                    self._clock.process(self._pick_top(day_end))
            self._shortlists[day_end].append(case)

    def _pick_top(self, day_end: float) -> Process:
        yield self._clock.at(day_end, Turn.QUEUE)
        cases = self._shortlists.pop(day_end)
        still_open = [case for case in cases if case.verified_at >= day_end]
        top = {case.id for case in heapq.nsmallest(self._review.top or 0, still_open)}
        for case in cases:
            if case.id in top:
                self._enqueue(case, day_end)
            else:
                self._close(case, np.inf)

    def _enqueue(self, case: _Case, now: float) -> None:
        self._queued.append((case.block, case.row, now))
        if self._review.staff is None:
            self._close(case, now)
        else:
            leaves_at = min(now + self._review.longest_wait, case.verified_at)
            priority = case.minus_score if self._review.by_score else 0
            entry = (priority, case.id, leaves_at, case)
            if self._queue.get_queue:
                self._queue.put(entry)
            else:  # all are busy, so there is nobody to wake with an event
                heapq.heappush(self._queue.items, entry)

    def _reviewer(self) -> Process:
        waiting = self._queue.items
        while True:
            _, _, leaves_at, case = heapq.heappop(waiting) if waiting else (yield self._queue.get())
            now = self._clock.now
            if now > leaves_at:  # it waited too long, or its label came the ordinary way
                self._close(case, np.inf)
            else:
                self._close(case, now)
                yield self._clock.at(now + case.service, Turn.REVIEWER)

    def _close(self, case: _Case, began_at: float) -> None:
        self._settled.append((case.block, case.row, began_at, began_at + case.service))
        self.n_waiting -= 1
        if not self.n_waiting and self.idle.callbacks:
            self.idle, fired = self._clock.event(), self.idle
            fired.succeed()
