"""Attributes as they are written, for a model that encodes them itself or is already fitted."""

from typing import Any

import numpy as np
import pandas as pd

from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.adapters.names import as_written
from elise.learners.adapters.sklearn import parts
from elise.learners.adapters.sklearn.encoding import value_numbers
from elise.streams.schema import Schema


class RawColumns:
    """A DataFrame with text for nominal values, and NaN for missing ones."""

    def __init__(self, schema: Schema) -> None:
        self.positions = {name: at for at, name in enumerate(schema.names)}
        self.values: dict[int, Any] = {
            at: np.array([*attribute.values, np.nan], dtype=object)
            for at, attribute in enumerate(schema.attributes)
            if attribute.values is not None
        }
        self.named = True

    def learn(self, codes: Array, classes: Ints, weights: Floats | None) -> Any:
        return self.rows(codes)

    def rows(self, codes: Array) -> Any:
        columns = {name: self._column(codes, at) for name, at in self.positions.items()}
        frame = pd.DataFrame(columns, copy=False)
        return frame if self.named else frame.to_numpy()

    def _column(self, codes: Array, at: int) -> Any:
        if at not in self.values:
            return codes[:, at].astype(float)
        values = self.values[at]
        return values.take(value_numbers(codes[:, at], len(values) - 1))


def columns_of_frozen(model: Any, schema: Schema) -> RawColumns:
    """Return the columns that a model was fitted on: those alone, in its order and its types."""
    columns = RawColumns(schema)
    first_part = parts.first_parts(model)[0]
    takes_categories = parts.library(first_part) in ("lightgbm", "xgboost")
    texts = _known_texts(model, schema)
    for at in columns.values:
        names = schema.attributes[at].values or ()
        if texts.isdisjoint(names) and (values := as_written(names)).dtype != object:
            columns.values[at] = pd.Series([*values.tolist(), np.nan], dtype=object).to_numpy()
        if takes_categories:
            columns.values[at] = pd.Categorical(columns.values[at].tolist())

    known = getattr(model, "feature_names_in_", getattr(model, "feature_names_", ()))
    # LightGBM remembers a name with _ for each space.
    positions = {name.replace(" ", "_"): at for name, at in columns.positions.items()}
    positions |= columns.positions
    if picked := {name: positions[name] for name in known if name in positions}:
        columns.positions = picked  # the model itself objects if one that it needs is absent
    elif not len(known) and not takes_categories:
        columns.named = False
    return columns


def _known_texts(model: Any, schema: Schema) -> set[str]:
    """Return the values that a model's encoders know as text, and would ignore as numbers."""
    numeric = {attribute.name for attribute in schema.attributes if not attribute.nominal}
    texts: set[str] = set()
    for part in parts.fitted_parts(model):
        fitted = vars(part)
        booster = fitted.get("_Booster")
        lists = fitted.get("categories_") or getattr(booster, "pandas_categorical", None) or []
        names = fitted.get("feature_names_in_", ()) if "categories_" in fitted else ()
        for at, values in enumerate(lists):
            own = {value for value in values if isinstance(value, str)}
            if own and at < len(names) and names[at] in numeric:
                raise EliseError(
                    f"The frozen model knows {names[at]!r} as text, but it was read as numbers. "
                    "Add it to stream.nominal."
                )
            texts |= own
    return texts
