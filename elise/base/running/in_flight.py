"""The labels that are on their way to the learner."""

import numpy as np

from elise.base.running.labels import Labels, due_order, join
from elise.core.arrays import Ints

_LEAST_ROOM = 4096


class InFlight:
    """A pool of labels. A slot is free once its due time is infinite."""

    def __init__(self, no_labels: Labels) -> None:
        self._pool = no_labels.take(np.arange(0))  # a copy that can be written
        self._end = self._n_pooled = 0
        # Those due before `_lined_up_until` have left the pool, and are taken from `_next` on.
        self._line, self._next, self._lined_up_until = no_labels, 0, -np.inf

    @property
    def size(self) -> int:
        return self._n_pooled + self._line.size - self._next

    def add(self, labels: Labels) -> None:
        n_labels = labels.size
        if (
            self._end + n_labels > self._pool.size
            or self._end > 4 * self._n_pooled + 2 * _LEAST_ROOM
        ):
            self._compact(n_labels)
        slots = slice(self._end, self._end + n_labels)
        for column, values in zip(self._pool, labels, strict=True):
            column[slots] = values
        self._end += n_labels
        self._n_pooled += n_labels

    def line_up(self, until: float) -> None:
        """Sort the labels due before a time at once. No more of them may be added or retracted."""
        self._line, self._next, self._lined_up_until = self.take_due(until), 0, until

    def take_due(self, now: float) -> Labels:
        """Remove and return the labels due strictly before `now`, in the order of learning."""
        first, self._next = self._next, max(self._next, int(self._line.due_at.searchsorted(now)))
        lined_up = self._line.part(first, self._next)
        if now <= self._lined_up_until:
            return lined_up
        due_at = self._pool.due_at[: self._end]
        slots = (due_at < now).nonzero()[0]
        slots = slots[due_order(due_at[slots], self._pool.ids[slots])]
        labels = self._pool.take(slots)
        self._free(slots)
        return join([lined_up, labels]) if lined_up.size else labels

    def retract(self, ids: Ints) -> None:
        """Forget the labels of some examples, whose times have changed."""
        slots = self._used()
        self._free(slots[np.isin(self._pool.ids[slots], ids)])

    def earliest(self) -> float:
        if self._next < self._line.size:
            return float(self._line.due_at[self._next])
        return float(self._pool.due_at[: self._end].min(initial=np.inf))

    def latest(self) -> float:
        lined_up = self._line.due_at[self._next :].max(initial=-np.inf)
        return float(self._pool.due_at[self._used()].max(initial=lined_up))

    def _used(self) -> Ints:
        return (self._pool.due_at[: self._end] < np.inf).nonzero()[0]

    def _free(self, slots: Ints) -> None:
        self._pool.due_at[slots] = np.inf
        self._n_pooled -= len(slots)

    def _compact(self, n_coming: int) -> None:
        used = self._used()
        room = (self._n_pooled + n_coming) * 5 // 4 + _LEAST_ROOM
        for name in Labels._fields:  # one at a time, so that the pool is never held twice
            old = getattr(self._pool, name)
            new = np.empty((room, *old.shape[1:]), old.dtype)
            old.take(used, axis=0, out=new[: self._n_pooled], mode="clip")
            self._pool = self._pool._replace(**{name: new})
        self._end = self._n_pooled
