"""The nearest of the latest examples, which know a class from its first few labels."""

import math

import numpy as np

from elise.core.compiled import kernel
from elise.core.parts import Integers, Matrix, Part, Vector
from elise.learners.forest.network import Network

_WINDOW = 512
_VOTERS = 8
_MASS = 0.3  # of the class rates, among the votes
# Squared distances, in variances
_OTHER_VALUE, _MISSING, _FARTHEST = 2.0, 1.0, 16.0


class Neighbours(Part):
    """The nearest example has one vote, the next 2/3, the next 2/4, and so on."""

    network: Network  # for the variances that it keeps
    columns: Matrix  # [attribute, slot], so that distances to many slots are taken at once
    ids: Integers  # 0 in an empty slot
    classes: Integers
    weights: Vector

    # Scratch
    distances: Vector
    voters: Integers

    def __init__(self, network: Network) -> None:
        self.network, self.columns = network, np.zeros((len(network.variances), _WINDOW))
        self.ids, self.classes = np.zeros((2, _WINDOW), np.int64)
        self.weights, self.distances = np.zeros((2, _WINDOW))
        self.voters = np.zeros(_VOTERS + 1, np.int64)

    @kernel
    def put(self, id_: int, x: Vector, class_: int, weight: float, corrects: bool) -> None:
        """Keep an example in place of the one that it corrects, or else of the oldest."""
        ids, slot = self.ids, 0
        for other in range(_WINDOW):
            if corrects and ids[other] == id_:
                slot = other
                break
            if ids[other] < ids[slot]:
                slot = other
        if id_ >= ids[slot]:
            ids[slot], self.classes[slot], self.weights[slot] = id_, class_, weight
            for j in range(len(x)):
                self.columns[j, slot] = x[j]

    @kernel
    def estimate(self, x: Vector, oldest: int, chances: Vector, rates: Vector) -> None:
        """Add each class's votes to `chances`, and its share of the window to `rates`.

        Examples with an id below `oldest` have no say.
        """
        self._measure(x)
        ids, classes, weights = self.ids, self.classes, self.weights
        distances, voters = self.distances, self.voters
        n_voters, limit, in_window = 0, math.inf, _MASS
        for slot in range(_WINDOW):
            if ids[slot] < oldest:
                continue
            rates[classes[slot]] += weights[slot]
            in_window += weights[slot]
            if distances[slot] < limit:
                at = n_voters
                while at > 0 and distances[voters[at - 1]] > distances[slot]:
                    voters[at] = voters[at - 1]
                    at -= 1
                voters[at], n_voters = slot, min(n_voters + 1, _VOTERS)
                limit = distances[voters[n_voters - 1]] if n_voters == _VOTERS else math.inf
        total = _MASS
        for at in range(n_voters):
            vote = weights[voters[at]] * 2 / (at + 2)
            chances[classes[voters[at]]] += vote
            total += vote
        for class_ in range(len(chances)):
            rates[class_] = (rates[class_] + _MASS / len(chances)) / in_window
            chances[class_] = (chances[class_] + _MASS * rates[class_]) / total

    @kernel
    def _measure(self, x: Vector) -> None:
        distances, ids = self.distances, self.ids
        for slot in range(_WINDOW):
            distances[slot] = -1e-15 * ids[slot]  # of equally near examples, the later is nearer
        for j in range(len(x)):
            column, value, variance = self.columns[j], x[j], self.network.variances[j]
            if self.network.nominal[j]:
                for slot in range(_WINDOW):
                    distances[slot] += _OTHER_VALUE * (column[slot] != value)
            elif variance > 0:
                scale = 1 / variance
                for slot in range(_WINDOW):
                    square = (column[slot] - value) * (column[slot] - value) * scale
                    distances[slot] += _MISSING if math.isnan(square) else min(square, _FARTHEST)
