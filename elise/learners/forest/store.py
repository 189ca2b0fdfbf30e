"""The labelled examples that the forest keeps."""

import numpy as np

from elise.base.running.labels import Labels
from elise.core.arrays import Ints
from elise.core.compiled import kernel
from elise.core.parts import Flags, Integers, Matrix, Part, Vector

MOST_EXAMPLES = 32_768
_MOST_CELLS = 2**23
NOWHERE = -1


class ExampleStore(Part):
    """The examples classified most recently. Each stays in its slot, and only `order` is sorted.

    A late label lands deep among the others, where `Kept` would move every column to make room.
    """

    capacity: int
    codes: Matrix
    ids: Integers
    classes: Integers
    weights: Vector
    classified_at: Vector
    arrived_at: Vector
    corrects: Flags
    serials: Integers  # 1 for the first label that was put in, and so on
    n_put: int

    order: Integers  # from `start` to `stop`: the slots in use, in classification order
    start: int
    stop: int
    free: Integers  # up to `n_free`
    n_free: int

    def __init__(self, n_attributes: int, most: int | None) -> None:
        room = min(MOST_EXAMPLES, _MOST_CELLS // max(n_attributes, 1))
        self.capacity = min(room, most or room)
        n_slots = self.n_free = self.capacity + 1  # one comes in before one goes out
        self.codes = np.zeros((n_slots, n_attributes))
        self.ids, self.classes, self.serials = np.zeros((3, n_slots), np.int64)
        self.weights, self.classified_at, self.arrived_at = np.zeros((3, n_slots))
        self.corrects = np.zeros(n_slots, bool)
        self.order, self.free = np.zeros(2 * n_slots, np.int64), np.arange(n_slots)[::-1].copy()

    def latest(self, n_examples: int) -> tuple[Labels, Ints]:
        """Return a copy of the latest examples, and their serial numbers."""
        slots = self.order[max(self.start, self.stop - n_examples) : self.stop]
        arrived_at = self.arrived_at[slots]
        labels = Labels(
            self.ids[slots], self.codes[slots], self.classes[slots], self.weights[slots],
            self.classified_at[slots], arrived_at, arrived_at, self.corrects[slots],
        )  # fmt: skip
        return labels, self.serials[slots]

    @kernel
    def position_after(self, id_: int) -> int:
        """Return where in `order` the examples with higher ids begin."""
        low, high = self.start, self.stop
        while low < high:
            middle = (low + high) // 2
            if self.ids[self.order[middle]] <= id_:
                low = middle + 1
            else:
                high = middle
        return low

    @kernel
    def oldest(self) -> int:
        """Return the lowest id. An empty store has one above all."""
        return self.ids[self.order[self.start]] if self.start < self.stop else 2**62

    @kernel
    def find(self, id_: int) -> int:
        """Return an example's slot, or NOWHERE."""
        position = self.position_after(id_) - 1
        if position >= self.start and self.ids[self.order[position]] == id_:
            return self.order[position]
        return NOWHERE

    @kernel
    def add(self, id_: int, x: Vector, classified_at: float) -> int:
        """Return the slot of a new example. Its label is still to be filled in."""
        order = self.order
        if self.stop == len(order):
            for position in range(self.start, self.stop):
                order[position - self.start] = order[position]
            self.start, self.stop = 0, self.stop - self.start
        position = self.position_after(id_)
        for later in range(self.stop, position, -1):
            order[later] = order[later - 1]
        self.stop += 1
        self.n_free -= 1
        slot = order[position] = self.free[self.n_free]
        self.ids[slot], self.classified_at[slot] = id_, classified_at
        for j in range(len(x)):
            self.codes[slot, j] = x[j]
        return slot

    @kernel
    def label(
        self, slot: int, class_: int, weight: float, arrived_at: float, corrects: bool
    ) -> None:
        self.n_put += 1
        self.classes[slot], self.weights[slot], self.serials[slot] = class_, weight, self.n_put
        self.arrived_at[slot], self.corrects[slot] = arrived_at, corrects

    @kernel
    def forget(self, before: float) -> None:
        """Drop the examples classified before a time, and the oldest beyond the capacity."""
        while self.start < self.stop:
            slot = self.order[self.start]
            if self.stop - self.start <= self.capacity and self.classified_at[slot] >= before:
                break
            self.free[self.n_free] = slot
            self.n_free += 1
            self.start += 1
