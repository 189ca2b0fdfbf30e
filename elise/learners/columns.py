"""A stretch, and a set of labelled rows, as compiled parts read them."""

import numpy as np

from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats, Ints
from elise.core.compiled import helper, kernel
from elise.core.parts import FlagMatrix, Flags, Integers, Matrix, Part, Vector, floats, integers
from elise.learners import counts
from elise.learners.steps import Stretch

commonest, fill_shares = helper(counts.commonest), helper(counts.fill_shares)
note_first_label = helper(counts.note_first_label)

_SLACK = 64  # forgotten rows that may lie idle before the rest are moved up
_NO_ROWS = np.empty((0, 0))


class LabelColumns(Part):
    """`Labels`, of which the rows listed in `taken` may be read."""

    ids: Integers
    codes: Matrix
    classes: Integers
    weights: Vector
    classified_at: Vector
    due_at: Vector
    taken: Integers

    def hold(self, labels: Labels, taken: Array | None = None) -> None:
        """By default all are taken, in classification order, in which `Kept` need move none."""
        self.ids, self.classes = integers(labels.ids), integers(labels.classes)
        self.codes, self.weights = floats(labels.codes), floats(labels.weights)
        self.classified_at, self.due_at = floats(labels.classified_at), floats(labels.due_at)
        self.taken = labels.ids.argsort(kind="stable") if taken is None else taken


class StretchColumns(Part):
    """A `Stretch`. A table that it lacks has no rows here."""

    first_id: int
    times: Vector
    codes: Matrix
    offered: Flags
    eligible: FlagMatrix
    due_at: Matrix
    predicted: Integers
    probabilities: Matrix
    utilities: Vector
    queried: Flags

    def hold(self, stretch: Stretch) -> None:
        self.first_id = stretch.first_id
        self.times, self.codes = floats(stretch.times), floats(stretch.codes)
        self.offered = np.ascontiguousarray(stretch.offered)
        self.eligible = np.ascontiguousarray(stretch.eligible)
        self.due_at = _NO_ROWS if stretch.due_at is None else floats(stretch.due_at)
        self.probabilities = _NO_ROWS if stretch.probabilities is None else stretch.probabilities
        self.predicted = stretch.predicted
        self.utilities, self.queried = stretch.utilities, stretch.queried


def with_room(array: Array, n_used: int, n_needed: int) -> Array:
    """Return a longer array with the same first rows. Memory never written to costs nothing."""
    longer = np.empty((2 * n_needed, *array.shape[1:]), dtype=array.dtype)
    longer[:n_used] = array[:n_used]
    return longer


class Kept(Part):
    """Examples in classification order, in the slots from `start` to `stop`."""

    ids: Integers
    columns: Matrix  # [attribute, slot], so that distances to many slots are taken at once
    classes: Integers
    weights: Vector
    classified_at: Vector
    due_at: Vector
    start: int
    stop: int
    n_changes: int

    def __init__(self, n_attributes: int) -> None:
        self.ids, self.classes = np.empty((2, 0), dtype=np.int64)
        self.weights, self.classified_at, self.due_at = np.empty((3, 0))
        self.columns = np.empty((n_attributes, 0))

    def reserve(self, n_more: int) -> None:
        """Make room for that many calls of `put`."""
        if self.stop + n_more > len(self.ids):
            for name in ("ids", "classes", "weights", "classified_at", "due_at"):
                setattr(self, name, with_room(getattr(self, name), self.stop, self.stop + n_more))
            columns = np.empty((len(self.columns), len(self.ids)))
            columns[:, : self.stop] = self.columns[:, : self.stop]
            self.columns = columns

    def codes(self, slots: Ints) -> Floats:
        return floats(self.columns.take(slots, axis=1).T)

    def labels(self, first: int) -> Labels:
        """Return a copy of the examples from slot `first` on."""
        return self.take(np.arange(first, self.stop))

    def take(self, slots: Ints) -> Labels:
        due_at = self.due_at[slots]
        return Labels(
            self.ids[slots], self.codes(slots), self.classes[slots], self.weights[slots],
            self.classified_at[slots], due_at, due_at, np.zeros(len(slots), dtype=bool),
        )  # fmt: skip

    @kernel
    def put(
        self, id_: int, x: Vector, class_: int, weight: float, classified_at: float, due_at: float
    ) -> None:
        """Keep an example, in place of any earlier one with its id."""
        if self.start > self.stop - self.start + _SLACK:
            self._move(self.start, self.stop, -self.start)
            self.start, self.stop = 0, self.stop - self.start
        slot = self.stop
        while slot > self.start and self.ids[slot - 1] >= id_:
            slot -= 1
        if slot == self.stop or self.ids[slot] != id_:
            self._move(slot, self.stop, 1)
            self.stop += 1
        self.ids[slot], self.classes[slot], self.weights[slot] = id_, class_, weight
        self.classified_at[slot], self.due_at[slot] = classified_at, due_at
        for j in range(len(x)):
            self.columns[j, slot] = x[j]
        self.n_changes += 1

    @kernel
    def put_taken(self, labels: LabelColumns, first: int, last: int) -> None:
        for i in labels.taken[first:last]:
            self.put(
                labels.ids[i], labels.codes[i], labels.classes[i], labels.weights[i],
                labels.classified_at[i], labels.due_at[i],
            )  # fmt: skip

    @kernel
    def slide(self, horizon: float, most: int) -> int:
        """Forget all before `first_kept`, and return how many that were."""
        n_forgotten = self.first_kept(horizon, most) - self.start
        self.start += n_forgotten
        self.n_changes += n_forgotten
        return n_forgotten

    @kernel
    def remove(self, id_: int) -> bool:
        """Forget one example, and return whether it was here."""
        slot = self.start
        while slot < self.stop and self.ids[slot] < id_:
            slot += 1
        if slot == self.stop or self.ids[slot] != id_:
            return False
        self._move(self.start, slot, 1)
        self.start += 1
        self.n_changes += 1
        return True

    @kernel
    def first_kept(self, horizon: float, most: int) -> int:
        """Return the first slot of the `most` latest examples classified at `horizon` or later."""
        slot = max(self.start, self.stop - most)
        while slot < self.stop and self.classified_at[slot] < horizon:
            slot += 1
        return slot

    @kernel
    def _move(self, first: int, last: int, by: int) -> None:
        ids, columns, classes, weights = self.ids, self.columns, self.classes, self.weights
        classified_at, due_at = self.classified_at, self.due_at
        for i in range(last - first):
            old = last - 1 - i if by > 0 else first + i
            new = old + by
            ids[new], classes[new], weights[new] = ids[old], classes[old], weights[old]
            classified_at[new], due_at[new] = classified_at[old], due_at[old]
            for j in range(len(columns)):
                columns[j, new] = columns[j, old]
