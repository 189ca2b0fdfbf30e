"""Names for the kinds of array that are passed around, and small helpers for them."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

ROWS_IN_A_PIECE = 2**16


def read_only(array: Array) -> Array:
    """Return a view that a plug-in cannot write through."""
    view = array.view()
    view.setflags(write=False)
    return view


def pick(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`np.where` that is also quick on single values, so that one rule can serve both.

    >>> pick(np.array([True, False]), 1, 2).tolist(), pick(False, 1, 2)
    ([1, 2], 2)
    """
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def in_pieces(function: Callable[..., Array], *columns: Array) -> Array:
    """Apply a function that goes row by row to some rows at a time, so that it needs little memory.

    >>> int(in_pieces(np.add, np.arange(100_000), np.arange(100_000))[-1])
    199998
    """
    n_rows = len(columns[0])
    first = function(*(column[:ROWS_IN_A_PIECE] for column in columns))
    if n_rows <= ROWS_IN_A_PIECE:
        return first
    whole = np.empty_like(first, shape=(n_rows, *first.shape[1:]))
    whole[:ROWS_IN_A_PIECE] = first
    for start in range(ROWS_IN_A_PIECE, n_rows, ROWS_IN_A_PIECE):
        piece = slice(start, start + ROWS_IN_A_PIECE)
        whole[piece] = function(*(column[piece] for column in columns))
    return whole


def thinned(rows: Array, most: int) -> Array:
    """Return evenly spaced rows, no more than `most`.

    >>> thinned(np.arange(10), 4).tolist()
    [0, 3, 6, 9]
    """
    return rows[:: 1 + len(rows) // most]


def count_below(values: Floats, limits: Floats) -> Ints:
    """Return how many values lie below each limit. Both are sorted, so they can be merged.

    >>> count_below(np.array([1.0, 2, 2, 5]), np.array([2.0, 3, 9])).tolist()
    [1, 3, 4]
    """
    order = np.concatenate([limits, values]).argsort(kind="stable")
    return (order < len(limits)).nonzero()[0] - np.arange(len(limits))


def starts_of_runs(values: Array) -> Ints:
    """Return where each run of equal values starts.

    >>> starts_of_runs(np.array([5, 5, 7, 5])).tolist()
    [0, 2, 3]
    """
    return np.concatenate([[True], values[1:] != values[:-1]]).nonzero()[0]
