"""Learners that ignore the attributes. A real learner has to beat them."""

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.learners.protocol import Context


class Majority:
    """Predicts the commonest class so far, or of the window if there is one."""

    form = "codes"
    uses_sql = False

    def start(self, context: Context) -> None:
        self._tie_order = context.tie_order
        self._classes = np.arange(len(context.classes))[:, None]
        self._counts = np.zeros(len(context.classes))
        windowed = context.window is not None or context.window_examples is not None
        self.uses_examples = windowed or context.corrections

    def learn(self, batch: Batch) -> None:
        if self.uses_examples:  # labels can leave again, so count afresh
            batch = batch.base.examples()
            if len(batch):
                self._counts[:] = 0
        self._counts += np.bincount(batch.classes, batch.weights, len(self._counts))
        counts = self._counts.tolist()  # a list is quicker for a few classes
        self._class = self._classes[max(self._tie_order, key=counts.__getitem__)]
        self._shares = self._counts[None] / sum(counts)

    def classify(self, features: Array) -> Ints:
        return self._class.repeat(len(features))

    def probabilities(self, features: Array) -> Floats:
        return self._shares.repeat(len(features), axis=0)


class LatestLabel:
    """Predicts the class of the most recently classified example whose label is back."""

    form = "codes"
    uses_sql = False
    uses_examples = False
    incremental = True

    def __init__(self) -> None:
        self._id = 0

    def learn(self, batch: Batch) -> None:
        ids = batch.ids.tolist()
        if (latest := max(ids)) >= self._id:
            row = len(ids) - 1 - ids[::-1].index(latest)  # a correction comes last
            self._id, self._class = latest, batch.classes[row : row + 1].copy()

    def classify(self, features: Array) -> Ints:
        return self._class.repeat(len(features))
