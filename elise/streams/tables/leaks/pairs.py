"""Whether a column puts rows in the same order as their label times or delays do."""

import numpy as np

from elise.core.arrays import Floats, Ints, Mask

_LAGS = (1, 2, 5, 15, 50, 150, 500)
_NEARLY_ALL, _MOST = 0.95, 0.9
_FEWEST, _FEWEST_IN_A_CLASS = 30, 10


class OrderedPairs:
    """Pairs of rows of one class, near and far in time, with the order that a key puts them in.

    Rows are given in time order. With `cohorts`, both rows of a pair are also of one cohort.
    """

    def __init__(self, key: Floats, classes: Ints, cohorts: Floats | None = None) -> None:
        self.by_cohort = cohorts is not None
        if cohorts is None:
            cohorts = np.zeros(len(key))
        order = np.lexsort((cohorts, classes))
        first = np.concatenate([order[:-lag] for lag in _LAGS])
        second = np.concatenate([order[lag:] for lag in _LAGS])
        kept = (classes[first] == classes[second]) & (cohorts[first] == cohorts[second])
        kept &= key[first] != key[second]
        self.first, self.second = first[kept], second[kept]
        self.rises = key[self.second] > key[self.first]
        self.classes = classes[self.first]
        self.n_classes = len(np.unique(classes))

    def followed_by(self, values: Floats) -> bool:
        """Return whether values rise and fall with the key, or all against it.

        A column that only rises with time is right on the pairs in which the key rises, so the
        pairs in which it falls are counted apart.
        """
        steps = values[self.second] - values[self.first]
        differ = np.abs(steps) > 0
        agree = differ & ((steps > 0) == self.rises)
        if np.count_nonzero(agree) < np.count_nonzero(differ) / 2:
            agree = differ & ~agree
        for side in (differ & self.rises, differ & ~self.rises):
            n_pairs = np.count_nonzero(side)
            if n_pairs < _FEWEST or np.count_nonzero(agree & side) / n_pairs < _NEARLY_ALL:
                return False
        return self._in_every_class(agree[differ], self.classes[differ])

    def _in_every_class(self, agree: Mask, classes: Ints) -> bool:
        sizes, hits = np.bincount(classes), np.bincount(classes, agree)
        tested = sizes >= _FEWEST_IN_A_CLASS
        # Small cohorts may hold no pair of a rare class, and then prove nothing about it.
        if self.by_cohort and tested.sum() < min(2, self.n_classes):
            return False
        return bool((hits >= _MOST * sizes)[tested].all())
