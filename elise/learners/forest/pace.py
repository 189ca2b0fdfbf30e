"""Whether the labels of some classes come sooner than those of others."""

import math

import numpy as np

from elise.core.compiled import kernel
from elise.core.parts import Part, Vector

_KEPT = 0.999  # for each label
_EXPLAINED = 0.05  # the share of the variance that counts as a difference ...
_LUCK = 3.0  # ... on top of this many times what luck would explain
_ROUNDING = 1e-6


class ClassLags(Part):
    """A running analysis of variance of the logarithm of the lag, by class."""

    counts: Vector
    sums: Vector
    squares: float
    n_classes: int  # that have come back
    differs: bool

    def __init__(self, n_classes: int) -> None:
        self.counts, self.sums = np.zeros((2, n_classes))

    @kernel
    def note(self, class_: int, lag: int) -> None:
        """Take in a label that came `lag` examples after its own, which is at least 1."""
        counts, sums, value = self.counts, self.sums, math.log(lag)
        counts[class_] += 1
        sums[class_] += value
        self.squares = _KEPT * (self.squares + value * value)
        n_labels = total = by_class = 0.0
        self.n_classes = 0
        for other in range(len(counts)):
            counts[other] *= _KEPT
            sums[other] *= _KEPT
            if counts[other] > _ROUNDING:
                n_labels, total = n_labels + counts[other], total + sums[other]
                by_class += sums[other] * sums[other] / counts[other]
                self.n_classes += 1
        overall = total * total / n_labels
        share = _EXPLAINED + _LUCK * self.n_classes / n_labels
        self.differs = by_class - overall > share * (self.squares - overall) + _ROUNDING * n_labels
