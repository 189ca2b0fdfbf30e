"""The variance of each attribute over a sliding window, or over any later part of it.

Running sums that subtract what leaves would keep rounding noise from every outlier that has passed
through, and would give a constant attribute a variance. So nothing is subtracted. The window is cut
at an `anchor`: each row before it holds the sums from itself up to the anchor, and one more set
of sums covers the rest. Once the anchor has left the window, the sums are made anew.
"""

import numpy as np

from elise.core.compiled import kernel
from elise.core.parts import Flags, Integers, Matrix, Part, Vector
from elise.learners.columns import with_room
from elise.streams.schema import Schema

_HUGE = 1e150  # a difference whose square could overflow counts as missing
_NOISE = 1e-13  # a variance below this share of the mean square is rounding


class Spread(Part):
    """The examples of the window, labelled or not, in the slots from `start` to `stop`."""

    times: Vector
    codes: Matrix
    start: int
    anchor: int
    stop: int
    # A set of sums is the counts of known values, their sums, then their sums of squares.
    older: Matrix
    newer: Vector
    origin: Vector  # values are summed as differences from these, which lie among them

    nominal: Flags
    any_nominal: bool
    value_offsets: Integers
    value_counts: Integers
    n_known: Integers
    n_equal_pairs: Integers

    def __init__(self, schema: Schema) -> None:
        width = len(schema.attributes)
        self.times, self.codes = np.empty(0), np.empty((0, width))
        self.older, self.newer = np.empty((0, 3 * width)), np.zeros(3 * width)
        self.origin = np.zeros(width)
        self.nominal = np.array([a.nominal for a in schema.attributes], dtype=bool)
        self.any_nominal = bool(self.nominal.any())
        self.value_offsets = np.cumsum([0, *(len(a.values or ()) for a in schema.attributes)])
        self.value_counts = np.zeros(self.value_offsets[-1], dtype=np.int64)
        self.n_known, self.n_equal_pairs = np.zeros((2, width), dtype=np.int64)

    def reserve(self, n_more: int) -> None:
        """Make room for that many calls of `add`."""
        needed = self.stop + n_more + 1
        if needed > len(self.times):
            self.times = with_room(self.times, self.stop, needed)
            self.codes = with_room(self.codes, self.stop, needed)
            self.older = with_room(self.older, self.anchor, needed)

    @kernel
    def add(self, x: Vector, time: float) -> None:
        kept = self.codes[self.stop]
        for j in range(len(x)):
            kept[j] = x[j]
        self.times[self.stop] = time
        self.stop += 1
        self._accumulate(x, self.newer, self.newer)
        if self.any_nominal:
            self._count_values(x, 1)

    @kernel
    def slide(self, horizon: float, most: int) -> None:
        """Keep at most the `most` latest examples, and none from before `horizon`."""
        while self.start < self.stop and (
            self.times[self.start] < horizon or self.stop - self.start > most
        ):
            if self.any_nominal:
                self._count_values(self.codes[self.start], -1)
            self.start += 1
        if self.start > self.anchor:
            self._sum_anew()

    @kernel
    def measure(self, horizon: float, variances: Vector) -> None:
        """Fill in the population variances of the examples from `horizon` on.

        A nominal attribute has half the chance that two values differ, as a numeric one has half
        their mean squared difference. It is always measured over the whole window.
        """
        n_left = self._n_since(horizon)
        width = len(variances)
        if n_left < 2:
            for j in range(width):
                variances[j] = 0.0
            return
        if self.stop - n_left >= self.anchor:
            self._sum_anew()
        older, newer = self.older[self.stop - n_left], self.newer
        for j in range(width):
            share = 1 / max(older[j] + newer[j], 1.0)
            mean = (older[width + j] + newer[width + j]) * share
            mean_square = (older[2 * width + j] + newer[2 * width + j]) * share
            variance = mean_square - mean * mean
            variances[j] = variance if variance > _NOISE * mean_square else 0.0
        if self.any_nominal:
            for j in range(width):
                if self.nominal[j]:
                    n_pairs = self.n_known[j] ** 2
                    variances[j] = (n_pairs - self.n_equal_pairs[j]) / (2 * max(n_pairs, 1))

    @kernel
    def _n_since(self, horizon: float) -> int:
        times = self.times[self.start : self.stop]
        if len(times) == 0 or times[0] >= horizon:
            return len(times)
        last_before, n_open = 0, len(times)
        while n_open > 1:
            half = n_open // 2
            last_before += half * (times[last_before + half] < horizon)
            n_open -= half
        return len(times) - 1 - last_before

    @kernel
    def _sum_anew(self) -> None:
        """Move the window to the first slots, and the anchor to its end."""
        times, codes, older, origin = self.times, self.codes, self.older, self.origin
        n_rows = self.stop - self.start
        for i in range(n_rows):
            times[i] = times[self.start + i]
            old, new = codes[self.start + i], codes[i]
            for j in range(len(origin)):
                new[j] = old[j]
                origin[j] = old[j] if abs(old[j]) < _HUGE else origin[j]
        for j in range(len(self.newer)):
            self.newer[j] = older[n_rows, j] = 0.0
        for i in range(n_rows - 1, -1, -1):
            self._accumulate(codes[i], older[i + 1], older[i])
        self.start, self.anchor, self.stop = 0, n_rows, n_rows

    @kernel
    def _accumulate(self, x: Vector, before: Vector, after: Vector) -> None:
        origin, width = self.origin, len(x)
        for j in range(width):
            difference = x[j] - origin[j]
            known = abs(difference) < _HUGE
            difference = difference if known else 0.0
            after[j] = before[j] + known
            after[width + j] = before[width + j] + difference
            after[2 * width + j] = before[2 * width + j] + difference * difference

    @kernel
    def _count_values(self, x: Vector, change: int) -> None:
        offsets = self.value_offsets
        for j in range(len(x)):
            if 0 <= x[j] < offsets[j + 1] - offsets[j]:
                value = offsets[j] + int(x[j])
                self.n_equal_pairs[j] += 2 * change * self.value_counts[value] + 1
                self.value_counts[value] += change
                self.n_known[j] += change
