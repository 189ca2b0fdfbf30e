"""The counts behind the metrics that need only the true and the predicted classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.metrics.names import FADED_PREFIX
from elise.metrics.sums import Summed, in_blocks

NO_CLASS = "no row has a known class"
ONE_CLASS = "only one class occurs"


class Counts:
    """Rows of known class, in stream order. `previous` is the class before the first."""

    def __init__(self, names: Sequence[str], previous: int = -1, n_blocks: int = 1) -> None:
        self.previous = previous
        self._names = names
        self._wrong_and_right = np.zeros((2 * len(names), n_blocks))  # for each true class in turn
        self._predicted = np.zeros((len(names), n_blocks))
        self._changes = np.zeros(n_blocks)  # rows whose class differs from the one before

    @property
    def several_occur(self) -> bool:
        return int(self._wrong_and_right.reshape(len(self._names), -1).any(axis=1).sum()) > 1

    def add(
        self, classes: Ints, predicted: Ints, weights: Floats | None, blocks: Ints | None = None
    ) -> None:
        _count_into(self._wrong_and_right, 2 * classes + (classes == predicted), weights, blocks)
        _count_into(self._predicted, predicted, weights, blocks)
        changed = np.empty(len(classes), bool)
        changed[0] = classes[0] != self.previous
        np.not_equal(classes[1:], classes[:-1], out=changed[1:])
        changes = changed if weights is None else weights * changed
        self._changes += in_blocks(changes, blocks, len(self._changes))
        self.previous = int(classes[-1])

    def overall(self) -> Iterator[Summed]:
        wrong, right = self._wrong_and_right[::2], self._wrong_and_right[1::2]
        true, errors = right + wrong, wrong.sum(axis=0)
        by_class, margins = np.vstack([right, true]), np.vstack([errors, true, self._predicted])
        changes = self._changes if self.several_occur else np.zeros_like(errors)
        yield Summed("accuracy", np.array([right.sum(axis=0), true.sum(axis=0)]), NO_CLASS)
        yield Summed("balanced_accuracy", by_class, ONE_CLASS)
        yield Summed("g_mean", by_class, ONE_CLASS)
        yield Summed("kappa", margins, ONE_CLASS + " or is predicted")
        yield Summed("kappa_temporal", np.array([changes - errors, changes]), ONE_CLASS)
        yield Summed("kappa_m", by_class, ONE_CLASS)
        yield Summed("mcc", margins, ONE_CLASS)

    def by_class(self) -> Iterator[Summed]:
        right = self._wrong_and_right[1::2]
        true = right + self._wrong_and_right[::2]
        pairs = [(right, self._predicted), (right, true), (2 * right, true + self._predicted)]
        by_class = np.array(pairs).transpose(2, 0, 1, 3)
        for name, (precision, recall, f1) in zip(self._names, by_class, strict=True):
            yield Summed("precision", precision, "the class is never predicted", name)
            yield Summed("recall", recall, "the class never occurs", name)
            yield Summed("f1", f1, "the class neither occurs nor is predicted", name)


class FadedCounts(Counts):
    """Each row shrinks the weight of all before it by `factor` (Gama et al., 2013)."""

    def __init__(self, names: Sequence[str], factor: float) -> None:
        super().__init__(names)
        self._factor = factor

    def add(
        self, classes: Ints, predicted: Ints, weights: Floats | None, blocks: Ints | None = None
    ) -> None:
        for counts in (self._wrong_and_right, self._predicted, self._changes):
            counts *= self._factor ** len(classes)
        fades = self._factor ** np.arange(len(classes) - 1.0, -1, -1)
        super().add(classes, predicted, fades if weights is None else fades * weights)

    def faded(self) -> Iterator[Summed]:
        for summed in (*self.overall(), *self.by_class()):
            yield summed._replace(metric=FADED_PREFIX + summed.metric)


def _count_into(counts: Floats, codes: Ints, weights: Floats | None, blocks: Ints | None) -> None:
    """Add the rows to `counts`, which is indexed by code and block."""
    cells = codes if blocks is None else codes.astype(np.intp) * counts.shape[1] + blocks
    counts += np.bincount(cells, weights, counts.size).reshape(counts.shape)
