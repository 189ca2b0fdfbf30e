"""Distances between examples, and the Gaussian kernel counts that follow from them."""

import math

import numpy as np

from elise.core.compiled import inner_kernel, kernel
from elise.core.parts import Integers, Matrix, Part, Vector
from elise.streams.schema import Schema

_LOG2_E = math.log2(math.e)
_FARTHEST = 1e200  # leaves room to scale and add squares without overflow
_LEAST_VARIANCE = 1e-100


class Metric(Part):
    """Squared Euclidean distance. Unequal nominal values are 1 apart.

    A missing value is as far from anything as two values of the window are on average.
    """

    scaled: bool
    farthest: Vector  # the largest squared difference of each attribute
    variances: Vector  # over the window
    scales: Vector  # what each squared difference is multiplied by

    def __init__(self, schema: Schema, scaled: bool) -> None:
        self.scaled = scaled
        self.farthest = np.array([1.0 if a.nominal else _FARTHEST for a in schema.attributes])
        self.variances, self.scales = np.zeros_like(self.farthest), np.ones_like(self.farthest)

    @kernel
    def rescale(self) -> None:
        """Follow a change of `variances`."""
        if self.scaled:
            for j, variance in enumerate(self.variances):
                self.scales[j] = 1 / variance if variance > _LEAST_VARIANCE else 0.0

    @kernel
    def total(self, variances: Vector) -> float:
        total = 0.0
        for j in range(len(variances)):
            total += self.scales[j] * variances[j]
        return total

    @inner_kernel
    def measure(self, x: Vector, columns: Matrix, first: int, last: int, distances: Vector) -> None:
        """Fill in the squared distance from `x` to the examples `columns[:, first:last]`."""
        for i in range(last - first):
            distances[i] = 0.0
        for j in range(len(x)):
            value, scale, farthest = x[j], self.scales[j], self.farthest[j]
            missing, column = 2 * self.variances[j], columns[j, first:last]
            for i in range(len(column)):
                square = (value - column[i]) ** 2
                square = square if square == square else missing
                distances[i] += scale * (square if square < farthest else farthest)

    @inner_kernel
    def nearness(self, distance: float, gamma: float) -> float:
        """Return exp(-gamma * distance). The C library's exp2 is as exact, and a third faster."""
        return np.exp2(-gamma * _LOG2_E * distance)

    @inner_kernel
    def count(
        self, distances: Vector, classes: Integers, weights: Vector, gamma: float, counts: Vector
    ) -> None:
        """Fill in the weighted sum of the nearness of each class's rows."""
        for class_ in range(len(counts)):
            counts[class_] = 0.0
        for i in range(len(classes)):
            counts[np.uint64(classes[i])] += weights[i] * self.nearness(distances[i], gamma)
