"""The compiled `Steps` of the learner `majority`."""

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.compiled import kernel
from elise.core.parts import Integers, Matrix, Part, Vector, floats, integers
from elise.learners.columns import commonest, fill_shares, note_first_label
from elise.learners.steps import Stretch


class MajoritySteps(Part):
    counts: Vector  # the learner's own
    tie_order: Integers  # and so is this
    classes: Integers
    weights: Vector
    taken: Integers
    predicted: Integers
    probabilities: Matrix

    def __init__(self, counts: Floats, tie_order: Ints, stretch: Stretch) -> None:
        self.counts, self.tie_order = counts, tie_order
        self.classes = integers(stretch.labels.classes)
        self.weights = floats(stretch.labels.weights)
        self.taken, self.predicted = stretch.taken, stretch.predicted
        wanted = stretch.probabilities
        self.probabilities = np.empty((0, 0)) if wanted is None else wanted

    @kernel
    def learn(self, now: float, first: int, last: int) -> None:
        for label in self.taken[first:last]:
            if self.counts[self.classes[label]] == 0:
                note_first_label(self.counts, self.tie_order, self.classes[label])
            self.counts[self.classes[label]] += self.weights[label]

    @kernel
    def classify(self, start: int, stop: int) -> None:
        class_ = commonest(self.counts, self.tie_order)
        for row in range(start, stop):
            self.predicted[row] = class_
            if len(self.probabilities):
                fill_shares(self.counts, self.probabilities[row])

    @kernel
    def observe(self, start: int, stop: int) -> None:
        """It learns from labels only."""
