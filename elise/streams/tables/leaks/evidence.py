"""What the leak checks share: what counts as evidence."""

import numpy as np
import pandas as pd

from elise.core.arrays import Array, Floats, Ints, Mask

MANY_VALUES = 10  # an amount or a measurement has at least so many; a flag or a grade has fewer
ODD_ROWS = 2  # so many exceptions are forgiven even among few rows
_CHANCE = 1e-6


def tally(values: Floats) -> tuple[Ints, Ints]:
    """Return a group for each row, and each group's size. NaN is a value too."""
    groups, _ = pd.factorize(values, use_na_sentinel=False)
    return groups, np.bincount(groups)


def by_frequency(values: Floats) -> Floats:
    """Return the different values, the commonest first. NaN is a value too."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")]


def cross(one: Ints | Mask, other: Ints | Mask, shape: tuple[int, int]) -> Ints:
    """Return the number of rows with each pair of codes."""
    return np.bincount(one * shape[1] + other, minlength=shape[0] * shape[1]).reshape(shape)


def beyond_chance(table: Array) -> bool:
    """Return whether the rows and columns of a table of counts surely depend on each other.

    The likelihood ratio must beat a million, times the ways to give each row a column.

    >>> beyond_chance(np.diag([7, 7])), beyond_chance(np.diag([12, 12]))
    (False, True)
    """
    seen = table > 0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))[seen] / table.sum()
    log_ratio = np.sum(table[seen] * np.log(table[seen] / expected))
    return bool(log_ratio > len(table) * np.log(table.shape[1]) - np.log(_CHANCE))
