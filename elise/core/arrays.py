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
    view.flags.writeable = False
    return view


def starts_of_runs(values: Array) -> Ints:
    """Return where each run of equal values starts.

    >>> starts_of_runs(np.array([5, 5, 7, 5])).tolist()
    [0, 2, 3]
    """
    return np.concatenate([[True], values[1:] != values[:-1]]).nonzero()[0]
