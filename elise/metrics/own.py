"""A user's own metrics. They are no sums over rows, so the rows are held until they are scored."""

import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.core.errors import PluginError, plugin_failed
from elise.core.plugins import no_exit
from elise.metrics.sums import only


class HeldRows(NamedTuple):
    """Rows of known class, in stream order."""

    classes: Ints
    predicted: Ints
    probabilities: Floats | None
    weights: Floats | None
    blocks: Ints | None

    @classmethod
    def joined(cls, parts: Sequence["HeldRows"], n_classes: int) -> "HeldRows":
        if any(part.probabilities is not None for part in parts):
            parts = [part._with_probabilities(n_classes) for part in parts]
        columns = zip(*parts, strict=True)
        return cls._make(None if each[0] is None else np.concatenate(each) for each in columns)

    def only(self, keep: Mask) -> "HeldRows":
        return HeldRows(*only(keep, *self))

    def folded(self) -> "HeldRows":
        """Return a weighted row for each block, true class and predicted class."""
        table = np.column_stack([self.blocks, self.classes, self.predicted])  # type: ignore[list-item]
        sizes = table.max(axis=0) + 1
        cells, cell_of_row = np.unique(np.ravel_multi_index(table.T, sizes), return_inverse=True)
        blocks, classes, predicted = np.unravel_index(cells, sizes)
        weights = np.bincount(cell_of_row, self.weights).astype(float)
        return HeldRows(classes, predicted, None, weights, blocks)

    def _with_probabilities(self, n_classes: int) -> "HeldRows":
        if self.probabilities is not None:
            return self
        return self._replace(probabilities=np.full((len(self.classes), n_classes), np.nan))


class OwnMetric:
    """A function of the true and the predicted classes, under the name that runs give it.

    >>> metric = OwnMetric("hit_score", lambda true, predicted: (true == predicted).mean())
    >>> metric.value(HeldRows(np.array([0, 1]), np.array([0, 0]), None, None, None), ["a", "b"])
    0.5
    """

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        parameters = inspect.signature(function).parameters
        self._takes_probabilities = "probabilities" in parameters
        self._takes_weights = "sample_weight" in parameters

    def __deepcopy__(self, memo: dict) -> "OwnMetric":
        return self  # a tally is copied, and a user's object need not allow that

    def why_not(self, rows: HeldRows) -> str | None:
        if self._takes_probabilities and rows.probabilities is None:
            return "the learner gave no probabilities"
        if rows.weights is not None and not self._takes_weights:
            return "the function takes no sample_weight"
        return None

    def usable(self, rows: HeldRows) -> HeldRows:
        if not self._takes_probabilities or rows.probabilities is None:
            return rows
        return rows.only(~np.isnan(rows.probabilities[:, 0]))

    def value(self, rows: HeldRows, class_names: Sequence[str]) -> float:
        """Call the function. It gets copies, so that it cannot change the run."""
        if not len(rows.classes):
            return math.nan
        names, keywords = np.array(class_names), dict[str, Array | dict]()
        if self._takes_probabilities and rows.probabilities is not None:
            columns = rows.probabilities.T.copy()
            keywords["probabilities"] = dict(zip(class_names, columns, strict=True))
        if rows.weights is not None:
            keywords["sample_weight"] = rows.weights.copy()
        who = f"The metric {self.name}"
        try:
            with no_exit(who), np.errstate(divide="ignore", invalid="ignore"):
                value = self._function(names[rows.classes], names[rows.predicted], **keywords)
        except ZeroDivisionError:
            return math.nan
        except Exception as error:
            raise plugin_failed(who, error) from error
        if value is None:
            return math.nan
        if np.ndim(value) or not hasattr(value, "__float__"):
            raise PluginError(f"{who} returned {value!r:.60}. It must return one number.")
        return float(value)

    def by_block(self, rows: HeldRows, class_names: Sequence[str], n_blocks: int) -> Floats | None:
        """Return the jackknife's pseudo-value of each block times its rows, and those rows.

        Their ratio over some blocks is the metric on them: exactly if it is a mean over rows, and
        otherwise to first order. So runs can be compared later without the user's code.
        """
        if rows.blocks is None:
            return None
        value = self.value(rows, class_names)
        sizes = np.bincount(rows.blocks, rows.weights, n_blocks)
        without = np.full(n_blocks, value)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be about rows that nobody asked for
            rows = self._fewest(rows, class_names, value)
            for block in sizes.nonzero()[0]:
                others = np.asarray(rows.blocks != block)
                try:
                    without[block] = self.value(rows.only(others), class_names)
                except PluginError:  # as where one block holds all of a class
                    return None
        pulls = (sizes.sum() - sizes) * (value - without)
        pulls -= pulls.sum() * sizes / sizes.sum()
        return np.array([sizes * value + pulls, sizes]) if np.isfinite(pulls).all() else None

    def _fewest(self, rows: HeldRows, class_names: Sequence[str], value: float) -> HeldRows:
        """Fold equal rows into one, unless the function can tell the difference."""
        if self._takes_weights and not self._takes_probabilities:
            folded = rows.folded()
            with suppress(PluginError):
                if math.isclose(self.value(folded, class_names), value):
                    return folded
        return rows
