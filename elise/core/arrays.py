"""Names for the kinds of array that are passed around, and small helpers for them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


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
