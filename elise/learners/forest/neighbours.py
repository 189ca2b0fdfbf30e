"""The nearest of the latest examples, which know a class from its first few labels."""

import math

import numpy as np

from elise.core.compiled import kernel
from elise.core.parts import Integers, Part, Vector
from elise.learners.forest.network import Network
from elise.learners.forest.store import Store

_WINDOW = 512
_VOTERS = 8
_MASS = 0.3  # of the even votes that all classes start from
# Squared distances, in variances
_OTHER_VALUE, _MISSING, _FARTHEST = 2.0, 1.0, 16.0


class Neighbours(Part):
    """The nearest example has one vote, the next 2/3, the next 2/4, and so on."""

    store: Store
    network: Network  # for the variances that it keeps

    # Scratch
    scales: Vector
    distances: Vector
    classes: Integers

    def __init__(self, store: Store, network: Network) -> None:
        self.store, self.network = store, network
        self.scales = np.zeros(len(network.variances))
        self.distances, self.classes = np.zeros(_VOTERS), np.zeros(_VOTERS, np.int64)

    @kernel
    def estimate(self, x: Vector, chances: Vector, rates: Vector) -> None:
        """Add the votes for each class to `chances`, and its share of the window to `rates`."""
        store, scales, distances, classes = self.store, self.scales, self.distances, self.classes
        codes, nominal, variances = store.codes, self.network.nominal, self.network.variances
        for j in range(len(x)):
            scales[j] = 1 / variances[j] if variances[j] > 0 else 0.0
        n_examples, n_found, limit = min(store.stop - store.start, _WINDOW), 0, math.inf
        for back in range(n_examples):
            slot, distance = store.order[store.stop - 1 - back], 0.0
            for j in range(len(x)):
                gap = codes[slot, j] - x[j]
                square = _OTHER_VALUE * (gap != 0) if nominal[j] else gap * gap * scales[j]
                distance += _MISSING if math.isnan(gap) else min(square, _FARTHEST)
            rates[store.classes[slot]] += 1 / (n_examples + _MASS)
            if distance < limit:
                n_found = min(n_found + 1, _VOTERS)
                at = n_found - 1
                while at > 0 and distances[at - 1] > distance:
                    distances[at], classes[at] = distances[at - 1], classes[at - 1]
                    at -= 1
                distances[at], classes[at] = distance, store.classes[slot]
                limit = distances[-1] if n_found == _VOTERS else math.inf
        total = _MASS
        for at in range(n_found):
            chances[classes[at]] += 2 / (at + 2)
            total += 2 / (at + 2)
        for class_ in range(len(chances)):
            rates[class_] += _MASS / len(chances) / (n_examples + _MASS)
            chances[class_] = (chances[class_] + _MASS * rates[class_]) / total
