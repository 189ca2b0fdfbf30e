"""Distances between examples, and the Gaussian kernel counts that follow from them."""

import math

import numpy as np

from elise.core.compiled import Flags, Integers, Matrix, Part, Vector, kernel
from elise.streams.schema import Schema


class Metric(Part):
    """Squared Euclidean distance. Unequal nominal values are 1 apart.

    A missing value is as far from anything as two values of the window are on average.
    """

    nominal: Flags
    scaled: bool
    plain: bool  # no attribute is nominal or scaled
    variances: Vector  # over the window
    scales: Vector  # what each squared difference is multiplied by

    def __init__(self, schema: Schema, scaled: bool) -> None:
        self.nominal = np.array([a.nominal for a in schema.attributes], dtype=bool)
        self.scaled, self.plain = scaled, not (scaled or self.nominal.any())
        self.variances, self.scales = np.zeros(len(self.nominal)), np.ones(len(self.nominal))

    @kernel
    def rescale(self) -> None:
        """Follow a change of `variances`."""
        if self.scaled:
            for j in range(len(self.scales)):
                self.scales[j] = 1 / self.variances[j] if self.variances[j] > 1e-300 else 0.0

    @kernel
    def total(self, variances: Vector) -> float:
        total = 0.0
        for j in range(len(variances)):
            total += self.scales[j] * variances[j]
        return total

    @kernel
    def measure(self, x: Vector, rows: Matrix, distances: Vector) -> None:
        """Fill in the squared distance from `x` to each row."""
        plain = self.plain
        for i in range(len(rows)):
            distance = 0.0
            if plain:
                for j in range(len(x)):
                    distance += (x[j] - rows[i, j]) ** 2
            distances[i] = distance if plain and distance < math.inf else self._between(x, rows[i])

    @kernel
    def _between(self, x: Vector, other: Vector) -> float:
        nominal, variances, scales = self.nominal, self.variances, self.scales
        distance = 0.0
        for j in range(len(x)):
            square = (x[j] - other[j]) ** 2
            square = 1.0 if nominal[j] and square > 0 else square
            distance += scales[j] * (square if square < math.inf else 2 * variances[j])
        return min(distance, 1e300)

    @kernel
    def count(
        self, distances: Vector, classes: Integers, weights: Vector, gamma: float, counts: Vector
    ) -> None:
        """Fill in the weighted sum of exp(-gamma * distance) for each class."""
        for class_ in range(len(counts)):
            counts[class_] = 0.0
        for i in range(len(classes)):
            counts[classes[i]] += weights[i] * math.exp(-gamma * distances[i])
