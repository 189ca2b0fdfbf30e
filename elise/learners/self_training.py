"""A baseline for extreme latency: follow the classes by believing one's own predictions."""

from typing import Any

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.protocol import Context


class SelfTraining:
    """Predicts the class with the nearest mean, and moves that mean towards each example seen.

    An example moves a mean by the share `rate`, so a class remembers about its last 1 / `rate`
    examples. With `rate = 0` nothing unlabelled counts. It suits compact classes that move
    slowly; once it has confused two classes, only labels can put it right.

    Numeric attributes are scaled by the labels' spread within their classes. A nominal attribute
    counts as one 0-or-1 column for each value. Missing values are left out of the distance.
    """

    form = "codes"
    uses_sql = False
    uses_examples = False
    uses_weights = True

    def __init__(self, rate: float = 0.02) -> None:
        if isinstance(rate, bool) or not isinstance(rate, int | float) or not 0 <= rate <= 1:
            raise EliseError(f"learner.rate is {rate!r}. Give a number from 0 to 1, such as 0.02.")
        self.rate = rate

    def start(self, context: Context) -> None:
        columns = [
            (index, value)
            for index, attribute in enumerate(context.attributes)
            for value in (range(len(attribute.values)) if attribute.values else [-1])
        ]
        self._sources, self._values = np.array(columns, dtype=int).reshape(-1, 2).T
        self._numeric = self._values < 0
        self._all_numeric = bool(self._numeric.all())
        self._means = np.zeros((len(context.classes), len(columns)))
        self._weights = np.zeros_like(self._means)  # of the labels behind each mean
        self._unseen = np.full(len(context.classes), np.inf)  # added to a class's distance
        self._squares, self._counts = np.zeros((2, len(columns)))  # of labels about their means
        self._learned = False
        self._precisions = np.ones(len(columns))

    def learn(self, batch: Batch) -> None:
        points = self._points(batch.features)
        for class_ in np.unique(batch.classes):
            rows = batch.classes == class_
            self._learn_class(class_, points[rows], batch.weights[rows])
        self._rescale()
        self._learned = True

    def classify(self, features: Array) -> Ints:
        return self._nearest(self._points(features))

    def observe(self, features: Array, at: Any) -> None:
        if not self._learned:
            return
        points = self._points(features)
        for point, class_ in zip(points, self._nearest(points).tolist(), strict=True):
            mean = self._means[class_]
            np.add(mean, self.rate * (point - mean), out=mean, where=point == point)

    def _learn_class(self, class_: int, points: Floats, weights: Floats) -> None:
        present = ~np.isnan(points)
        added = weights @ present
        kept = np.minimum(self._weights[class_], 1 / self.rate if self.rate else np.inf)
        total = kept * self._means[class_] + weights @ np.where(present, points, 0)
        self._weights[class_] = kept + added
        np.divide(total, kept + added, out=self._means[class_], where=added > 0)
        self._unseen[class_] = 0
        self._squares += np.nansum((points - self._means[class_]) ** 2, axis=0)
        self._counts += present.sum(axis=0)

    def _rescale(self) -> None:
        # The gap between the classes counts as one more label, for when each has only one.
        means = self._means[self._unseen == 0]
        variances = (self._squares + means.var(axis=0)) / (self._counts + 1)
        varies = variances > 1e-24 * (means**2).max(axis=0)  # by more than rounding
        precisions = np.divide(1, variances, out=np.zeros(len(varies)), where=varies)
        self._precisions = np.where(self._numeric, precisions, 1.0)

    def _nearest(self, points: Floats) -> Ints:
        squares = np.fmax((points[:, None, :] - self._means) ** 2, 0)  # a missing value gives 0
        return (squares @ self._precisions + self._unseen).argmin(axis=1)

    def _points(self, codes: Array) -> Floats:
        if self._all_numeric:
            return codes
        columns = codes[:, self._sources].astype(float)
        return np.where(self._numeric | np.isnan(columns), columns, columns == self._values)
