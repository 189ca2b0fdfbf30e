"""Names for the kinds of array that are passed around."""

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
