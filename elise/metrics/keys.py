"""A weighted set of integer keys, in bounded memory."""

import numpy as np

from elise.core.arrays import Array, Floats, Mask, starts_of_runs

_ONE = np.uint64(1)


class Keys:
    """The weight of each distinct key. A key is a score, with a side in its last bit.

    Bare integers sort several times faster than rows do. Past `size` scores, the fewest of their
    last bits are dropped that bring them back within it. That number depends on the set of scores
    alone, and not on how they were cut into batches.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._n_dropped_bits = 0
        self._keys: Array = np.empty(0, np.uint64)
        self._weights: Floats = np.empty(0)
        # Keys that wait to be merged in
        self._plain: list[Array] = []  # of weight 1
        self._weighted: list[tuple[Array, Floats]] = []
        self._counted: list[tuple[Array, Floats]] = []  # distinct and in order
        self._n_waiting = 0

    def add(self, keys: Array, weights: Floats | None) -> None:
        if weights is not None:
            self._weighted.append((keys, weights.copy()))
        elif self._n_dropped_bits and (counted := _count(keys, self._n_dropped_bits)):
            self._counted.append(counted)
            keys = counted[0]
        else:
            self._plain.append(keys)
        self._n_waiting += len(keys)
        if self._n_waiting > 2 * self._size:
            self._merge()

    def in_order(self) -> tuple[Array, Floats]:
        """Return the distinct keys, the lowest first, and their weights."""
        self._merge()
        return self._keys, self._weights

    def _merge(self) -> None:
        parts = [(self._keys, self._weights)] if len(self._keys) else []
        parts += self._counted
        if self._plain:
            keys = self._coarse(np.concatenate(self._plain))
            keys.sort()
            starts = starts_of_runs(keys)
            parts.append((keys[starts], _run_lengths(starts, len(keys))))
        if self._weighted:
            keys, weights = _joined(self._weighted)
            parts.append(_summed(self._coarse(keys), weights, nearly_sorted=False))
        self._plain, self._weighted, self._counted, self._n_waiting = [], [], [], 0
        if parts:
            merged = parts[0] if len(parts) == 1 else _summed(*_joined(parts))
            self._keys, self._weights = merged
        if len(self._keys) > self._size:
            self._drop_bits()

    def _drop_bits(self) -> None:
        """Neighbours stay apart while a bit that differs is kept, and `size` - 1 pairs may."""
        differences = self._keys[1:] ^ self._keys[:-1]
        differences.partition(-self._size)
        n_bits = int(differences[-self._size]).bit_length() - 1
        if n_bits > self._n_dropped_bits:
            self._n_dropped_bits = n_bits
            self._keys, self._weights = _summed(self._coarse(self._keys), self._weights)

    def _coarse(self, keys: Array) -> Array:
        keys &= ~np.uint64((2 << self._n_dropped_bits) - 2)
        return keys


def _count(keys: Array, n_dropped_bits: int) -> tuple[Array, Floats] | None:
    """Count keys that are close together, which is quicker than sorting. Or else return None."""
    shift = np.uint64(n_dropped_bits + 1)
    lowest, highest = keys.min() >> shift, keys.max() >> shift
    if highest - lowest > len(keys):
        return None
    cells = keys >> shift
    cells -= lowest
    cells += cells
    cells |= keys & _ONE
    counts = np.bincount(cells.view(np.int64))
    filled = (counts > 0).nonzero()[0].view(np.uint64)
    distinct = ((filled >> _ONE) + lowest) << shift | (filled & _ONE)
    return distinct, counts.take(filled.view(np.int64)).astype(float)


def _joined(parts: list[tuple[Array, Floats]]) -> tuple[Array, Floats]:
    keys, weights = zip(*parts, strict=True)
    return np.concatenate(keys), np.concatenate(weights)


def _summed(keys: Array, weights: Floats, nearly_sorted: bool = True) -> tuple[Array, Floats]:
    """Return the distinct keys in order, and the total weight of each."""
    order = keys.argsort(kind="stable" if nearly_sorted else "quicksort")
    keys = keys.take(order)
    first = firsts(keys)
    totals: Array = np.bincount(first.astype(np.intp).cumsum(), weights.take(order))
    return keys.compress(first), totals[1:]


def firsts(keys: Array) -> Mask:
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return first


def _run_lengths(starts: Array, n_rows: int) -> Floats:
    lengths = np.empty(len(starts))
    lengths[:-1] = starts[1:] - starts[:-1]
    lengths[-1] = n_rows - starts[-1]
    return lengths
