"""The labels that are on their way to the learner."""

import numpy as np

from elise.base.running.labels import Labels, due_order
from elise.core.arrays import Ints

_LEAST_ROOM = 4096


class InFlight:
    """A pool of labels. A slot is free once its due time is infinite."""

    def __init__(self, no_labels: Labels) -> None:
        self._pool = no_labels.take(np.arange(0))  # a copy that can be written
        self._end = 0
        self.size = 0

    def add(self, labels: Labels) -> None:
        n_labels = labels.size
        if self._end + n_labels > self._pool.size or self._end > 4 * self.size + 2 * _LEAST_ROOM:
            self._compact(n_labels)
        slots = slice(self._end, self._end + n_labels)
        for column, values in zip(self._pool, labels, strict=True):
            column[slots] = values
        self._end += n_labels
        self.size += n_labels

    def take_due(self, now: float) -> Labels:
        """Remove and return the labels due strictly before `now`, in the order of learning."""
        due_at = self._pool.due_at[: self._end]
        slots = (due_at < now).nonzero()[0]
        slots = slots[due_order(due_at[slots], self._pool.ids[slots])]
        labels = self._pool.take(slots)
        self._free(slots)
        return labels

    def retract(self, ids: Ints) -> None:
        """Forget the labels of some examples, whose times have changed."""
        slots = self._used()
        self._free(slots[np.isin(self._pool.ids[slots], ids)])

    def earliest(self) -> float:
        return float(self._pool.due_at[: self._end].min()) if self.size else np.inf

    def latest(self) -> float:
        return float(self._pool.due_at[self._used()].max(initial=-np.inf))

    def _used(self) -> Ints:
        return (self._pool.due_at[: self._end] < np.inf).nonzero()[0]

    def _free(self, slots: Ints) -> None:
        self._pool.due_at[slots] = np.inf
        self.size -= len(slots)

    def _compact(self, n_coming: int) -> None:
        used = self._used()
        room = (self.size + n_coming) * 5 // 4 + _LEAST_ROOM
        for name in Labels._fields:  # one at a time, so that the pool is never held twice
            old = getattr(self._pool, name)
            new = np.empty((room, *old.shape[1:]), old.dtype)
            old.take(used, axis=0, out=new[: self.size], mode="clip")
            self._pool = self._pool._replace(**{name: new})
        self._end = self.size
