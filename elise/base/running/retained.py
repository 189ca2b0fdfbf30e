"""The examples that a learner can still train on: learned, unpurged and inside the window."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elise.base.running.labels import Labels, join
from elise.core.arrays import Floats, Ints, Mask
from elise.core.time import later


@dataclass(frozen=True)
class LearnerWindow:
    """A limit on age, or on the number of examples. Both go by classification time."""

    span: float | None = None
    examples: int | None = None

    def start(self, now: Any) -> Any:
        """Return the earliest classification time that is inside the window at a time."""
        return now - np.inf if self.span is None else later(now, -self.span)

    def holds(self, classified_at: Floats, now: float | Floats) -> Mask:
        """Tell which labels are young enough. One exactly as old as the span still is."""
        return classified_at >= self.start(now)


class Retained:
    """Labels in the order in which they were learned. They are only joined when read."""

    def __init__(self, no_labels: Labels, window: LearnerWindow, only_count: bool) -> None:
        self._parts = [no_labels]
        self._window = window
        self._bounded = window != LearnerWindow()
        self._only_count = only_count and not self._bounded
        self._size = 0

    def add(self, labels: Labels, now: float) -> None:
        self._size += labels.size - int(np.count_nonzero(labels.corrects))
        if not self._only_count:
            self._parts.append(labels)
            if self._bounded:
                self.current(now)

    def current(self, now: float) -> Labels:
        labels = join(self._parts)
        if any(part.corrects.any() for part in self._parts[1:]):
            labels = _apply_corrections(labels, n_settled=self._parts[0].size)
        if self._window.span is not None:
            labels = labels.where(self._window.holds(labels.classified_at, now))
        if (most := self._window.examples) is not None and labels.size > most:
            labels = labels.where(labels.ids >= np.partition(labels.ids, -most)[-most])
        self._parts, self._size = [labels], labels.size
        return labels

    def size(self, now: float) -> int:
        return self.current(now).size if self._bounded else self._size

    def sizes_after(self, labels: Labels, n_learned: Ints, at: Floats) -> Ints:
        """Return the size after each of several episodes, which are about to add `labels`."""
        fresh = ~labels.corrects
        sizes = self._size + np.cumsum(fresh)[n_learned - 1]
        if self._window.span is not None:
            times = np.concatenate([self._parts[0].classified_at, labels.classified_at[fresh]])
            sizes -= np.searchsorted(np.sort(times), self._window.start(at))
        return sizes if self._window.examples is None else sizes.clip(max=self._window.examples)

    def purge(self, ids: Ints, now: float) -> Ints:
        """Remove examples, and return the ids of those that were there."""
        labels = self.current(now)
        purged = np.isin(labels.ids, ids)
        self._parts = [labels.where(~purged)]
        self._size = self._parts[0].size
        return labels.ids[purged]


def _apply_corrections(labels: Labels, n_settled: int) -> Labels:
    """Let each correction replace the label before it. If that was purged, so is it."""
    correction = labels.corrects.copy()
    correction[:n_settled] = False
    replaced = ~correction & np.isin(labels.ids, labels.ids[correction])
    orphaned = correction & ~np.isin(labels.ids, labels.ids[replaced])
    latest_first = correction.nonzero()[0][::-1]
    outdated = correction.copy()
    outdated[latest_first[np.unique(labels.ids[latest_first], return_index=True)[1]]] = False
    return labels.where(~(replaced | orphaned | outdated))
