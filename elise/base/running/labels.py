"""Labelled examples on their way to a learner, or kept for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.core.time import later


class Labels(NamedTuple):
    """Deliveries of labels, in columns. An example's id is its row in the stream plus one."""

    ids: Ints
    codes: Array
    classes: Ints  # as delivered, so perhaps provisional or noisy
    weights: Floats
    classified_at: Floats
    arrived_at: Floats
    due_at: Floats  # a learner gets the label after this; later than its arrival if it must mature
    corrects: Mask  # replaces an earlier label of the same example

    @property
    def size(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints) -> Labels:
        return Labels._make([column.take(rows, axis=0) for column in self])

    def where(self, keep: Mask) -> Labels:
        return self if keep.all() else self.take(keep.nonzero()[0])

    def part(self, start: int, stop: int) -> Labels:
        return Labels._make([column[start:stop] for column in self])


def join(parts: Sequence[Labels]) -> Labels:
    if len(parts) == 1:
        return parts[0]
    return Labels._make([np.concatenate(columns) for columns in zip(*parts, strict=True)])


def due_at(classified_at: Any, arrived_at: Any, mature_after: float | None) -> Any:
    """Return the time after which a label may be used. It is mature at exactly that age."""
    if mature_after is None:
        return arrived_at
    return np.maximum(arrived_at, np.nextafter(later(classified_at, mature_after), -np.inf))


def due_order(due_at: Floats, ids: Ints) -> Ints:
    """Return the order in which labels are learned: by due time, then classification order."""
    if (due_at[1:] > due_at[:-1]).all():
        return np.arange(len(ids))
    order = due_at.argsort()  # several times faster than a stable sort, so ties are mended apart
    ordered = due_at[order]
    return np.lexsort((ids, due_at)) if (ordered[1:] == ordered[:-1]).any() else order
