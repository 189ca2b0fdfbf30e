"""Attributes as the numbers that most models need, fitted on the past alone."""

from typing import Literal

import numpy as np
import pandas as pd

from elise.core.arrays import Array, Ints
from elise.streams.schema import Schema

ONE_HOT_VALUES = 50  # of one attribute; rarer values share the row of zeros
CATEGORIES = 250  # histogram boosting takes 255; rarer values count as missing

Nominal = Literal["raw", "one-hot", "categories"]


class Encoder:
    """Turns codes into a DataFrame with named columns.

    A nominal value gets a column or a category once `learn` has seen it. With `growing`, columns
    are reserved for values yet to come, so that the width never changes.
    """

    def __init__(self, schema: Schema, nominal: Nominal, impute: bool, growing: bool) -> None:
        self._schema, self._nominal, self._impute, self._growing = schema, nominal, impute, growing
        self._most = ONE_HOT_VALUES if nominal == "one-hot" else CATEGORIES
        attributes = list(enumerate(schema.attributes))
        self._values = {at: a.values for at, a in attributes if a.values is not None}
        self._known = {at: np.empty(0, int) for at in self._values}  # codes, in column order
        self._sums, self._counts = np.zeros((2, len(attributes)))

    def learn(self, codes: Array) -> pd.DataFrame:
        """Take in the values and means of training rows, and return the rows encoded."""
        return self.frame(codes, learning=True)

    def frame(self, codes: Array, learning: bool = False) -> pd.DataFrame:
        if self._nominal == "raw":
            return self._schema.features(codes, "frame")
        slots = {at: self._slots(at, codes[:, at], learning) for at in self._values}
        if self._nominal == "categories":
            return self._with_categories(codes, slots, learning)
        names = [self._column_names(at) for at in range(codes.shape[1])]
        columns = np.empty((sum(map(len, names)), len(codes)))
        start = 0
        for at, width in enumerate(map(len, names)):
            if at in slots:
                each = np.arange(width, dtype=np.int16)[:, None]
                np.equal(each, slots[at], out=columns[start : start + width], casting="unsafe")
            else:
                columns[start] = codes[:, at]
                self._fill(at, columns[start], learning)
            start += width
        return pd.DataFrame(columns.T, columns=[n for part in names for n in part], copy=False)

    def _slots(self, at: int, column: Array, learning: bool) -> Ints:
        """Return each row's place among the known values, or -1."""
        n_values = len(self._values[at])
        codes = np.fmin(column, np.float64(n_values)).astype(np.intp)  # missing comes last
        if learning:
            counts = np.bincount(codes, minlength=n_values + 1)[:-1]
            counts[self._known[at]] = 0
            room = min(self._most - len(self._known[at]), np.count_nonzero(counts))
            commonest = (-counts).argsort(kind="stable")[:room]
            self._known[at] = np.append(self._known[at], np.sort(commonest))
        slots = np.full(n_values + 1, -1, np.int16)
        slots[self._known[at]] = np.arange(len(self._known[at]))
        return slots.take(codes)

    def _fill(self, at: int, column: Array, learning: bool) -> None:
        if not self._impute:
            if learning and np.isnan(column[0]) and np.isnan(column).all():
                column[:] = 0  # histogram boosting fails on a column that has had no value yet
            return
        missing = np.isnan(column).nonzero()[0]
        if learning:
            column[missing] = 0
            self._sums[at] += column.sum()
            self._counts[at] += len(column) - len(missing)
        column[missing] = self._sums[at] / max(self._counts[at], 1)

    def _column_names(self, at: int) -> list[str]:
        name = self._schema.attributes[at].name
        if at not in self._values:
            return [name]
        if self._growing:
            return [f"{name} #{slot + 1}" for slot in range(min(len(self._values[at]), self._most))]
        return [f"{name}={self._values[at][code]}" for code in self._known[at].tolist()]

    def _with_categories(
        self, codes: Array, slots: dict[int, Ints], learning: bool
    ) -> pd.DataFrame:
        columns = {}
        for at, name in enumerate(self._schema.names):
            if at in slots:
                categories = [self._values[at][code] for code in self._known[at].tolist()]
                column = pd.Categorical.from_codes(slots[at], categories or [""], validate=False)
            else:
                column = codes[:, at].astype(float)
                self._fill(at, column, learning)
            columns[name] = column
        return pd.DataFrame(columns, copy=False)
