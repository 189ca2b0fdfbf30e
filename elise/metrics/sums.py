"""Sums over rows, kept apart for each block of time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask


class Summed(NamedTuple):
    """What one metric is computed from."""

    metric: str
    sums: Floats  # as its formula takes them, with a column for each block
    reason: str  # if it turns out to be undefined
    class_name: str | None = None
    n_rows: int | None = None  # behind it, where that is not all the known rows


class WeightedSum:
    """A weighted sum and its weight in each block, and the rows behind them."""

    def __init__(self, n_blocks: int) -> None:
        self.sums = np.zeros((2, n_blocks))
        self.n_rows = 0

    def add(self, values: Floats, weights: Floats | None, blocks: Ints | None, n_rows: int) -> None:
        n_blocks = self.sums.shape[1]
        counts = np.ones(len(values), bool) if weights is None else weights
        self.sums[0] += in_blocks(values if weights is None else values * weights, blocks, n_blocks)
        self.sums[1] += in_blocks(counts, blocks, n_blocks)
        self.n_rows += n_rows


def in_blocks(values: Array, blocks: Ints | None, n_blocks: int) -> Floats | float:
    """Return the sum of each block's values."""
    if blocks is None:
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum())
    edges = blocks.searchsorted(np.arange(n_blocks + 1))
    filled = edges[1:] > edges[:-1]
    sums = np.zeros(n_blocks)
    sums[filled] = np.add.reduceat(values, edges[:-1][filled], dtype=float)
    return sums


def rows_of_blocks(blocks: Ints) -> Iterator[tuple[int, slice]]:
    """Yield each block that has rows, with those rows."""
    start = 0
    while start < len(blocks):
        stop = int(blocks.searchsorted(blocks[start], side="right"))
        yield int(blocks[start]), slice(start, stop)
        start = stop


def only(keep: Mask, *columns: Array | None) -> tuple:
    """Return some rows of each column."""
    if keep.all():
        return columns
    rows = keep.nonzero()[0]
    return tuple(None if column is None else column.take(rows, axis=0) for column in columns)
