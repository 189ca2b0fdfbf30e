"""How far a history can be counted ahead, where predictions have a say in the labels.

A batch must end before any row that could count a label which the batch itself brings about.
"""

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.time import later
from elise.lifecycle.block import Block
from elise.lifecycle.foresight import paths_of
from elise.lifecycle.plan import Plan
from elise.lifecycle.review import ReviewPolicy


class Dependence:
    """Finds the first row whose history depends on what is not yet decided."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._keys = list({each.column: each.keys for each in plan.stream.history}.values())
        self._blocks: list[Block] = []  # the current one, after any whose reviews are open
        self._first_affected = np.zeros(0, np.int64)  # by a row, or by any later row

    def end_of_batch(self, block: Block, start: int) -> int:
        """Return the row before which a batch must end. Rows of one time stay together."""
        if not self._blocks or self._blocks[-1] is not block:
            self._enter(block)
        stop = int(self._first_affected[start])
        if self._plan.review is not None:
            stop = self._before_open_reviews(self._plan.review, block, start, stop)
        return stop if stop == block.size else int(block.times.searchsorted(block.times[stop]))

    def _enter(self, block: Block) -> None:
        self._blocks = [*(each for each in self._blocks if each.awaits_review.any()), block]
        first_in_time = block.times.searchsorted(_soonest_labels(self._plan, block), side="right")
        own_keys = [keys[block.start : block.start + block.size] for keys in self._keys]
        affected = np.min([_next_of_key(keys, first_in_time) for keys in own_keys], axis=0)
        self._first_affected = np.minimum.accumulate(affected[::-1])[::-1]

    def _before_open_reviews(
        self, review: ReviewPolicy, block: Block, start: int, stop: int
    ) -> int:
        """The batch's cases may overtake those that wait, whose labels are thus in doubt too."""
        waiting = np.concatenate([b.start + b.awaits_review.nonzero()[0] for b in self._blocks])
        if review.days is not None:  # no case is picked before its day is over
            day_end = review.days.after(float(block.times[start]))
            stop = min(stop, int(block.times.searchsorted(day_end)))
            waiting = waiting[self._plan.row_times[waiting] <= later(day_end, -review.days.gap)]
        first = int(block.times.searchsorted(block.times[start], side="right"))
        for keys in self._keys:
            own = keys[block.start + first : block.start + stop]
            if len(in_doubt := (np.isin(own, keys[waiting]) & (own >= 0)).nonzero()[0]):
                stop = first + int(in_doubt[0])
        return stop


def _soonest_labels(plan: Plan, block: Block) -> Floats:
    """Return a time before which no label of each row can come, whatever is predicted.

    Reviews of a day's top cases are left out, since a batch ends with the day.
    """
    feedback, rows = plan.feedback, slice(0, block.size)
    if feedback.predictions is None:
        return block.times
    soonest = np.full(block.size, np.inf)
    for predicted in paths_of(plan)[0]:
        supposed = block.supposing(predicted)
        feedback.filter(supposed, rows)
        feedback.verify(supposed, rows)
        for arrived_at, _, _ in feedback.deliveries(supposed, rows, supposed.verified_at):
            soonest = np.minimum(soonest, arrived_at)
        if plan.review is not None and plan.review.days is None:
            soonest = np.where(plan.review.wants(supposed, rows), block.times, soonest)
    return soonest


def _next_of_key(keys: Ints, from_rows: Ints) -> Ints:
    """Return, for each row, the first with its key from a given row on, or else the length.

    >>> _next_of_key(np.array([7, 3, 7, 7, -1, -1]), np.array([3, 2, 3, 4, 5, 6])).tolist()
    [3, 6, 3, 6, 6, 6]
    """
    n_rows = len(keys)
    first_place = keys.astype(np.int64) * (n_rows + 1)  # rows are sorted by key, then by row
    places = np.append(np.sort(first_place + np.arange(n_rows)), np.iinfo(np.int64).max // 2)
    found = places[places.searchsorted(first_place + from_rows)] - first_place
    return np.where(keys >= 0, np.minimum(found, n_rows), n_rows)
