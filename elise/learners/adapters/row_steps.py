"""`Steps` for a library whose classifiers take one example at a time."""

from typing import Any, Protocol

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import plugin_failed
from elise.learners.steps import Stretch


class RowLearner(Protocol):
    learning_call: str  # the library's own methods, for messages
    predicting_call: str

    def rows(self, codes: Array) -> Any:
        """Return examples as the library takes them."""

    def learn_one(self, row: Any, code: int, weight: float) -> None: ...

    def classify_one(self, row: Any, out: Any, at: int) -> int:
        """Return a row's class. Its probabilities go to `out`, which is zero from `at`."""


def learn_rows(learner: RowLearner, batch: Batch) -> None:
    rows, classes = learner.rows(batch.features), batch.classes.tolist()
    for example in zip(rows, classes, batch.weights.tolist(), strict=True):
        learner.learn_one(*example)


def classify_rows(learner: RowLearner, features: Array, n_classes: int) -> tuple[Ints, Floats]:
    chances = np.zeros((len(features), n_classes))
    out, rows = chances.ravel().data, enumerate(learner.rows(features))
    predicted = [learner.classify_one(row, out, at * n_classes) for at, row in rows]
    return np.array(predicted, int), chances


class RowSteps:
    """A stretch with its rows made at once, so that a step touches no array.

    With `reuse`, a learner that changes no row is taught the very rows that it classified.
    """

    def __init__(self, learner: RowLearner, stretch: Stretch, reuse: bool = False) -> None:
        labels = stretch.labels
        self._learner = learner
        self._rows = learner.rows(stretch.codes)
        self._labelled_rows = self._reused(stretch) if reuse else learner.rows(labels.codes)
        self._classes, self._weights = labels.classes.data, labels.weights.data
        self._taken, self._predicted = stretch.taken.data, stretch.predicted.data
        self._chances, self._width = None, 0
        if stretch.probabilities is not None:
            stretch.probabilities[:] = 0
            self._chances = stretch.probabilities.reshape(-1).data  # whole rows, so a view
            self._width = stretch.probabilities.shape[1]

    def learn(self, now: float, first: int, last: int) -> None:
        try:
            for label in self._taken[first:last]:
                row = self._labelled_rows[label]
                self._learner.learn_one(row, self._classes[label], self._weights[label])
        except Exception as error:
            raise plugin_failed(self._learner.learning_call, error) from error

    def classify(self, start: int, stop: int) -> None:
        classify_one = self._learner.classify_one
        try:
            for at in range(start, stop):
                self._predicted[at] = classify_one(self._rows[at], self._chances, at * self._width)
        except Exception as error:
            raise plugin_failed(self._learner.predicting_call, error) from error

    def observe(self, start: int, stop: int) -> None:
        """These classifiers learn from labels only."""

    def _reused(self, stretch: Stretch) -> list[Any]:
        """Return the row of each label. Only those of earlier stretches have to be made."""
        places = stretch.labels.ids - stretch.first_id
        is_earlier = places < 0
        rows = self._rows + self._learner.rows(stretch.labels.codes[is_earlier])
        places[is_earlier] = range(len(self._rows), len(rows))
        return [rows[place] for place in places.tolist()]
