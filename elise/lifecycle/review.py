"""Reviewers: a second, quicker way to a label, whose latency comes from their load.

With `top`, only the highest scores of each day are checked, as in card fraud (Dal Pozzolo,
Boracchi, Caelen, Alippi and Bontempi 2018).

The cases are picked when each period ends, among those still without a label, and ties go to the
earlier example. Periods count from the stream's first time or, with date-times, from midnight UTC.
With `staff`, the picked cases queue. A row of a file whose class is not known takes a reviewer's
time, and gives no label.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, nextafter
from typing import Any, NamedTuple

import numpy as np
import simpy

from elise.core.arrays import Ints
from elise.core.time import later
from elise.learners.steps import COLD
from elise.lifecycle.block import Block, Rows
from elise.lifecycle.clock import Clock, Process, Turn
from elise.lifecycle.conditions import Condition
from elise.lifecycle.delays import DelayRule
from elise.lifecycle.timetable import Ticks


class Referral(NamedTuple):
    """An example that waits for review. They sort by score, highest first, then by age."""

    minus_score: float
    id: int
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

    def wants(self, block: Block, rows: Rows) -> Any:
        """Tell which filtered examples are for review."""
        wanted = block.values(self.when, rows) > 0
        wanted = wanted & block.selected[rows] & block.queried[rows]
        return wanted if self.untrackable else wanted & block.tracked[rows]


class Reviewers:
    """A queue, and a SimPy process for each member of staff.

    They have a clock of their own, which is run forward when someone needs their findings. So
    they work between any two examples, and yet never cut a batch short.
    """

    def __init__(self, policy: ReviewPolicy, first_at: float) -> None:
        self.policy, self._clock = policy, Clock(first_at)
        self.work_before = self._clock.run_before
        self._queue: list[tuple[float, int, float, Referral]] = []  # rank, id, when it leaves
        self._idle: list[simpy.Event] = []
        self._shortlists: dict[float, list[Referral]] = {}  # by the end of their day
        self._day_end = -inf
        self._n_waiting = 0
        # A finding is a review that verifies an example sooner: by block, the rows and the times.
        self._findings: dict[Block, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
        self.on_finding: Callable[[Referral, float], None] | None = None
        for _ in range(policy.staff or 0):
            self._clock.process(self._reviewer())
        self.work_before(inf)

    @property
    def next_at(self) -> float:
        """The earliest time of another finding, unless more examples are submitted."""
        return self._clock.peek() if self._n_waiting else inf

    def submit_all(self, block: Block, rows: slice) -> None:
        """Take the cases in a batch, each at its own time."""
        block.values(self.policy.service, rows)
        wanted = rows.start + self.policy.wants(block, rows).nonzero()[0]
        columns = wanted, block.times[wanted], block.verified_at[wanted]
        for row, now, verified_at in zip(*(column.tolist() for column in columns), strict=True):
            self.work_before(now)
            self.submit(block, row, now, verified_at)

    def submit(self, block: Block, row: int, now: float, verified_at: float) -> None:
        """Take an example that the policy wants. `verified_at` is its time without a review."""
        policy, score = self.policy, 0.0
        if policy.score is not None and block.probabilities is not None:
            if block.predicted.item(row) != COLD:
                score = block.probabilities.item(row, policy.score)
            elif not policy.only_path:  # no score, so no ground to check it
                return
        service = float(block.values(policy.service, row))
        case = Referral(-score, block.start + row + 1, verified_at, service, block, row)
        block.awaits_review[row] = True
        self._n_waiting += 1
        if policy.days is None:
            self._enqueue(case, now)
            return
        if now >= self._day_end:
            self._day_end = policy.days.after(now)
            self._shortlists[self._day_end] = []
            self._clock.at(self._day_end, Turn.QUEUE).callbacks.append(self._pick_top)
        self._shortlists[self._day_end].append(case)

    def within_reach(self, now: float, until: float) -> list[tuple[Block, Ints]]:
        """Return at least those waiting examples whose review could begin before `until`.

        A backlog can be far longer. Each reviewer has the time between for whole reviews, and
        can then begin one more.
        """
        span, head = until - now, []
        time_left = 2 * span * (self.policy.staff or 0)
        while self._queue and time_left > 0:
            _, _, leaves_at, case = entry = heapq.heappop(self._queue)
            head.append(entry)
            if leaves_at >= until:
                time_left -= min(case.service, span)
        for entry in head:
            heapq.heappush(self._queue, entry)
        cases = [case for *_, case in head]
        for day_end, shortlist in self._shortlists.items():
            if day_end < until:
                cases += shortlist
        rows = defaultdict(list)
        for case in cases:
            rows[case.block].append(case.row)
        return [(block, np.array(own)) for block, own in rows.items()]

    def settle(self) -> Iterator[tuple[Block, Ints]]:
        """Write the findings so far into their blocks, and yield their rows."""
        while self._findings:
            block, (listed, times) = self._findings.popitem()
            rows = np.array(listed)
            block.verified_at[rows] = times
            yield block, rows

    def finish(self, until: float) -> None:
        """Work to the end of the run, and drop the cases that have waited too long by then."""
        self.work_before(nextafter(until, inf))
        for _, _, leaves_at, case in self._queue:
            if leaves_at < until:
                self._close(case)

    def _pick_top(self, _: simpy.Event) -> None:
        day_end = self._clock.now
        cases = self._shortlists.pop(day_end)
        still_open = [case for case in cases if case.verified_at >= day_end]
        top = {case.id for case in heapq.nsmallest(self.policy.top or 0, still_open)}
        for case in cases:
            if case.id in top:
                self._enqueue(case, day_end)
            else:
                self._close(case)

    def _enqueue(self, case: Referral, now: float) -> None:
        policy = self.policy
        case.block.queued_at[case.row] = now
        if policy.staff is None:
            self._review(case, now)
            return
        leaves_at = case.verified_at
        if policy.longest_wait < inf:
            leaves_at = min(leaves_at, later(now, policy.longest_wait))
        rank = case.minus_score if policy.by_score else 0
        heapq.heappush(self._queue, (rank, case.id, leaves_at, case))
        if self._idle:  # who takes a case once all of this time are in the queue
            self._clock.at(now, Turn.REVIEWER, self._idle.pop())

    def _reviewer(self) -> Process:
        clock, queue = self._clock, self._queue
        while True:
            if not queue:
                self._idle.append(clock.event())
                yield self._idle[-1]
                continue
            _, _, leaves_at, case = heapq.heappop(queue)
            now = clock.now
            if now > leaves_at:  # it waited too long, or its label came the ordinary way
                self._close(case)
            else:
                yield clock.at(self._review(case, now), Turn.REVIEWER)

    def _review(self, case: Referral, now: float) -> float:
        """Begin a review, and return when it ends."""
        block, row = case.block, case.row
        ends_at = self.policy.service.plus(now, case.service)
        block.reviewed_at[row] = now
        if ends_at < case.verified_at and block.examples.classes.item(row) >= 0:
            rows, times = self._findings[block]
            rows.append(row)
            times.append(ends_at)
            if self.on_finding is not None:
                self.on_finding(case, ends_at)
        self._close(case)
        return ends_at

    def _close(self, case: Referral) -> None:
        case.block.awaits_review[case.row] = False
        self._n_waiting -= 1
