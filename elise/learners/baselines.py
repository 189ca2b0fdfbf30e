"""Learners that ignore the attributes. A real learner has to beat them."""

import numpy as np

from elise.base.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.learners.protocol import Context


class Majority:
    """Predicts the commonest class so far, or of the window if there is one."""

    form = "codes"
    uses_sql = False

    def start(self, context: Context) -> None:
        self._tie_order = np.array(context.tie_order)
        self._counts = np.zeros(len(context.classes))
        windowed = context.window is not None or context.window_examples is not None
        self.uses_examples = windowed or context.corrections

    def learn(self, batch: Batch) -> None:
        if self.uses_examples:  # labels can leave again, so count afresh
            batch = batch.base.examples()
            if len(batch):
                self._counts[:] = 0
        self._counts += np.bincount(batch.classes, batch.weights, len(self._counts))
        self._class = self._tie_order[self._counts[self._tie_order].argmax()]
        self._shares = self._counts[None] / self._counts.sum()

    def classify(self, features: Array) -> Ints:
        return np.full(len(features), self._class)

    def probabilities(self, features: Array) -> Floats:
        return self._shares.repeat(len(features), axis=0)


class LatestLabel:
    """Predicts the class of the most recently classified example whose label is back."""

    form = "codes"
    uses_sql = False
    uses_examples = False
    incremental = True

    def __init__(self) -> None:
        self._id = self._class = 0

    def learn(self, batch: Batch) -> None:
        ids = batch.ids
        latest = len(ids) - 1 - ids[::-1].argmax()  # a correction follows its provisional label
        if ids[latest] >= self._id:
            self._id, self._class = ids[latest], batch.classes[latest]

    def classify(self, features: Array) -> Ints:
        return np.full(len(features), self._class)
