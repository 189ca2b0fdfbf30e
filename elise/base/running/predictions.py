"""What each example of a run was first classified as."""

import numpy as np

from elise.core.arrays import Ints


class FirstPredictions:
    """A byte or two for each example. Those of the current block are read where they are made."""

    def __init__(self, n_classes: int) -> None:
        self._earlier = np.empty(0, np.min_scalar_type(-n_classes))
        self._n_earlier = 0
        self._current: Ints = np.empty(0, np.int64)

    def follow(self, predicted: Ints) -> None:
        """Move on to the next examples, whose predictions will be written into this array."""
        stop = self._n_earlier + len(self._current)
        if stop > len(self._earlier):
            self._earlier.resize(stop + stop // 4, refcheck=False)
        self._earlier[self._n_earlier : stop] = self._current
        self._n_earlier, self._current = stop, predicted

    def of(self, ids: Ints) -> Ints:
        rows = ids - (1 + self._n_earlier)
        if not self._n_earlier:
            return self._current[rows]
        earlier = self._earlier.take(ids - 1, mode="clip")
        return np.where(rows < 0, earlier, self._current.take(rows, mode="clip"))
