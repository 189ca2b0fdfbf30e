"""Learners that ignore the attributes. A real learner has to beat them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.learners.capabilities import own_steps
from elise.learners.counts import commonest, fill_shares, note_first_label
from elise.learners.protocol import Context
from elise.learners.steps import Steps, Stretch


class Majority:
    """Predicts the commonest class so far, or of the window. Of equals, the first learned wins."""

    form = "codes"
    uses_sql = False

    def start(self, context: Context) -> None:
        self._tie_order = np.array(context.tie_order, np.int64)
        self._counts = np.zeros(len(context.classes))
        windowed = context.window is not None or context.window_examples is not None
        self.uses_examples = windowed or context.corrections

    def learn(self, batch: Batch) -> None:
        if self.uses_examples:  # labels can leave again, so count afresh
            batch = batch.base.examples()
            if len(batch):
                self._counts[:] = 0
        added = np.bincount(batch.classes, batch.weights, len(self._counts))
        if not self._counts.all():
            new = np.flatnonzero((added > 0) & (self._counts == 0)).tolist()
            for class_ in sorted(new, key=lambda code: (batch.classes == code).argmax()):
                note_first_label(self._counts, self._tie_order, class_)
                self._counts[class_], added[class_] = added[class_], 0
        self._counts += added

    def classify(self, features: Array) -> Ints:
        return np.full(len(features), commonest(self._counts.tolist(), self._tie_order.tolist()))

    def probabilities(self, features: Array) -> Floats:
        shares = np.empty((1, len(self._counts)))
        fill_shares(self._counts.tolist(), shares[0])
        return shares.repeat(len(features), axis=0)

    @own_steps
    def steps(self, stretch: Stretch) -> Steps | None:
        if self.uses_examples:
            return None
        from elise.learners.majority_steps import MajoritySteps

        return MajoritySteps(self._counts, self._tie_order, stretch)


class LatestLabel:
    """Predicts the class of the most recently classified example whose label is back."""

    form = "codes"
    uses_sql = False
    uses_examples = False
    incremental = True

    def __init__(self) -> None:
        self.id, self.class_ = 0, 0

    def learn(self, batch: Batch) -> None:
        self.note(batch.ids.tolist(), batch.classes, range(len(batch)))

    def note(self, ids: Any, classes: Any, labels: Iterable[int]) -> None:
        for label in labels:
            if ids[label] >= self.id:  # a correction has the same id, and comes later
                self.id, self.class_ = ids[label], int(classes[label])

    def classify(self, features: Array) -> Ints:
        return np.full(len(features), self.class_)

    @own_steps
    def steps(self, stretch: Stretch) -> Steps:
        return _LatestLabelSteps(self, stretch)


class _LatestLabelSteps:
    """Plain Python, which is quick enough here and spares a run the start of Numba."""

    def __init__(self, learner: LatestLabel, stretch: Stretch) -> None:
        self._learner, self._predicted = learner, stretch.predicted.data
        self._ids, self._classes = stretch.labels.ids.data, stretch.labels.classes.data
        self._taken = stretch.taken.data

    def learn(self, now: float, first: int, last: int) -> None:
        self._learner.note(self._ids, self._classes, self._taken[first:last])

    def classify(self, start: int, stop: int) -> None:
        for row in range(start, stop):
            self._predicted[row] = self._learner.class_

    def observe(self, start: int, stop: int) -> None:
        """It learns from labels only."""
