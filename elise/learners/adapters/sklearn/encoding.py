"""Attributes as the numbers that most models need, fitted on the past alone."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from elise.core import limits
from elise.core.arrays import Array, Floats, Ints
from elise.learners.adapters.sklearn.shares import class_shares
from elise.learners.adapters.source_columns import source_column
from elise.streams.schema import Schema

FEW_VALUES = 50  # of one attribute; up to these, each gets a dense column
MOST_DENSE_COLUMNS = 2_000  # of one attribute, where nothing else will do
_REFUSED_IN_NAMES = re.compile(r'[\[\]{}<":,\s]')  # by LightGBM or XGBoost


class Needs(NamedTuple):
    """What a model takes."""

    categories: bool
    most_categories: int | None
    category_numbers: bool  # CatBoost refuses a missing category
    missing: bool
    sparse: bool
    trees: bool  # which would need a split for each 0-or-1 column
    discrete: bool  # it counts values, and would make nothing of a share
    plain_names: bool


class Encoder:
    """Turns codes into a DataFrame with named columns, or into a sparse matrix.

    Values are known by their codes, which follow their first appearance, so no name sets the order
    of columns. With `growing`, every value has its column from the start, and the width is fixed.
    """

    def __init__(self, schema: Schema, needs: Needs, growing: bool) -> None:
        self._attributes, self._needs, self._growing = schema.attributes, needs, growing
        # For each nominal attribute, what each of its values becomes. A missing value is last.
        self._dense: dict[int, Floats] = {}  # [column, value]
        self._sparse: dict[int, Any] = {}  # [value, column]
        self._categories: dict[int, Ints] = {}
        self._names: list[str] = []
        self._sums, self._counts = np.zeros((2, len(schema.attributes)))

    def learn(self, codes: Array, classes: Ints, weights: Floats | None) -> Any:
        """Take in the values and means of training rows, and return the rows encoded."""
        crossed: dict[int, Floats] = {}
        if not self._names:
            for at, attribute in enumerate(self._attributes):
                if attribute.values is None:
                    self._names.append(attribute.name)
                    continue
                n_values = len(attribute.values)
                values = value_numbers(codes[:, at], n_values)
                seen = np.bincount(values, minlength=n_values)[:n_values].nonzero()[0]
                if self._growing:
                    seen = np.arange(n_values)
                if self._as_categories(len(seen)):
                    self._categories[at] = _positions(seen, n_values)
                    self._names.append(attribute.name)
                elif self._as_shares(len(seen)):
                    self._dense[at], crossed[at] = class_shares(values, n_values, classes, weights)
                    self._names += [attribute.name] * len(crossed[at])
                else:
                    self._give_columns(at, seen, n_values)
                    self._names += [f"{attribute.name}={attribute.values[v]}" for v in seen]
            self._names = _distinct(self._names, self._needs.plain_names)
        return self._encoded(codes, crossed, learning=True)

    def rows(self, codes: Array) -> Any:
        return self._encoded(codes, {}, learning=False)

    def _as_categories(self, n_seen: int) -> bool:
        return self._needs.categories and n_seen <= (self._needs.most_categories or n_seen)

    def _as_shares(self, n_seen: int) -> bool:
        needs = self._needs
        if n_seen <= FEW_VALUES or self._growing or needs.discrete:
            return False
        return needs.trees or not needs.sparse

    def _give_columns(self, at: int, seen: Ints, n_values: int) -> None:
        table, positions = _one_hot(len(seen)), _positions(seen, n_values)
        if len(seen) > FEW_VALUES and self._needs.sparse:
            self._sparse[at] = table[positions]
            return
        limits.refuse_above(
            MOST_DENSE_COLUMNS,
            len(seen),
            f"The values of {self._attributes[at].name!r}, each of which needs a column",
            "Choose a model that takes sparse input, or encode the attribute in a pipeline.",
        )
        self._dense[at] = table.toarray().T.take(positions, axis=1)

    def _encoded(self, codes: Array, crossed: dict[int, Floats], learning: bool) -> Any:
        widths = [
            len(self._dense[at]) if at in self._dense else int(at not in self._sparse)
            for at in range(codes.shape[1])
        ]
        columns, start = np.empty((sum(widths), len(codes))), 0
        sparse_parts, categories = [], {}
        for at, attribute in enumerate(self._attributes):
            out = columns[start : start + widths[at]]
            if attribute.values is None:
                out[0] = codes[:, at]
                self._fill(at, out[0], learning)
                if self._needs.category_numbers and attribute.source.is_whole:
                    categories[start] = source_column(attribute, out[0])  # it may be a cat_feature
            elif at in crossed:
                out[:] = crossed[at]
            else:
                values = value_numbers(codes[:, at], len(attribute.values))
                if at in self._dense:
                    self._dense[at].take(values, axis=1, out=out, mode="clip")  # unbuffered
                elif at in self._sparse:
                    sparse_parts.append(self._sparse[at][values])
                else:
                    categories[start] = self._category_column(self._categories[at], values)
            start += widths[at]
        if sparse_parts:
            return sparse.hstack([sparse.csr_matrix(columns.T), *sparse_parts], format="csr")
        if categories:
            named = {name: categories.get(at, columns[at]) for at, name in enumerate(self._names)}
            return pd.DataFrame(named, copy=False)
        return pd.DataFrame(columns.T, columns=self._names, copy=False)

    def _category_column(self, table: Ints, values: Ints) -> Any:
        if self._needs.category_numbers:
            return table.take(values)
        categories = np.arange(max(table.max() + 1, 1))
        return pd.Categorical.from_codes(table.take(values), categories, validate=False)

    def _fill(self, at: int, column: Array, learning: bool) -> None:
        if self._needs.missing:
            if learning and np.isnan(column[0]) and np.isnan(column).all():
                column[:] = 0  # histogram boosting fails on a column that has had no value yet
            return
        missing = np.isnan(column).nonzero()[0]
        if learning:
            column[missing] = 0
            self._sums[at] += column.sum()
            self._counts[at] += len(column) - len(missing)
        column[missing] = self._sums[at] / max(self._counts[at], 1)


def value_numbers(column: Array, n_values: int) -> Ints:
    """Return the codes of a nominal attribute as integers, with `n_values` for a missing value."""
    return np.fmin(column, np.float64(n_values)).astype(np.intp)


def _positions(seen: Ints, n_values: int) -> Ints:
    positions = np.full(n_values + 1, -1)
    positions[seen] = np.arange(len(seen))
    return positions


@lru_cache(maxsize=2 * FEW_VALUES)  # fitting an encoder can take longer than fitting the model
def _one_hot(n_seen: int) -> Any:
    """Return a sparse row for each position among the values seen, then one for the position -1."""
    if not n_seen:
        return sparse.csr_matrix((1, 0))
    encoder = OneHotEncoder(handle_unknown="ignore").set_output(transform="default")
    return encoder.fit(np.arange(n_seen)[:, None]).transform(np.r_[:n_seen, -1][:, None])


def _distinct(names: list[str], plain: bool) -> list[str]:
    distinct: dict[str, None] = {}
    for name in names:
        name = _REFUSED_IN_NAMES.sub("_", name) if plain else name
        while name in distinct:
            name += "_"
        distinct[name] = None
    return list(distinct)
