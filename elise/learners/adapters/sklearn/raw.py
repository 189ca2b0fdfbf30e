"""Attributes as their source holds them, for a model that encodes them itself or is fitted."""

from dataclasses import replace
from typing import Any

import pandas as pd

from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.adapters.sklearn import parts
from elise.learners.adapters.source_columns import source_column, with_text_values
from elise.streams.schema import Attribute, Schema, SourceType, as_written


class RawColumns:
    """A DataFrame of the columns at some positions, by name."""

    def __init__(self, schema: Schema, positions: dict[str, int] | None = None) -> None:
        self._attributes = with_text_values(schema).attributes
        self._positions = positions or {name: at for at, name in enumerate(schema.names)}
        self.named = True

    def learn(self, codes: Array, classes: Ints, weights: Floats | None) -> Any:
        return self.rows(codes)

    def rows(self, codes: Array) -> Any:
        columns = {
            name: source_column(self._attributes[at], codes[:, at])
            for name, at in self._positions.items()
        }
        frame = pd.DataFrame(columns, copy=False)
        return frame if self.named else frame.to_numpy()


def columns_of_frozen(model: Any, schema: Schema) -> RawColumns:
    """Return the columns that a model was fitted on: those alone, in its order and its types."""
    names = getattr(model, "feature_names_in_", getattr(model, "feature_names_", ()))
    # LightGBM remembers a name with _ for each space.
    positions = {name.replace(" ", "_"): at for at, name in enumerate(schema.names)}
    positions |= {name: at for at, name in enumerate(schema.names)}
    # The model itself objects if one that it needs is absent.
    picked = {name: positions[name] for name in names if name in positions}

    is_booster = parts.library(parts.first_parts(model)[0]) in ("lightgbm", "xgboost")
    known, unnamed = _known_values(model)
    attributes = list(schema.attributes)
    for name, at in (picked or positions).items():
        attributes[at] = _as_known(schema.attributes[at], known.get(name), unnamed)
        if is_booster:
            attributes[at] = _for_booster(attributes[at], known.get(name), in_doubt=bool(unnamed))
    columns = RawColumns(replace(schema, attributes=tuple(attributes)), picked)
    columns.named = bool(len(names)) or is_booster
    return columns


def _known_values(model: Any) -> tuple[dict[str, list[Any]], list[Any]]:
    """Return the values that encoders and boosters know: by column, then of unnamed columns."""
    known: dict[str, list[Any]] = {}
    unnamed: list[Any] = []
    for part in parts.fitted_parts(model):
        names, lists = _categories_of(part)
        if len(names) == len(lists):
            known |= {name: list(values) for name, values in zip(names, lists, strict=True)}
        else:
            unnamed += [value for values in lists for value in values]
    return known, unnamed


def _categories_of(part: Any) -> tuple[Any, Any]:
    """Return the names of a fitted part's nominal columns, if it has them, and their values."""
    fitted = vars(part)
    booster = fitted.get("_Booster")
    if booster is None:
        return fitted.get("feature_names_in_", ()), fitted.get("categories_") or ()
    if parts.library(part) == "lightgbm":
        # The key changes when the model is copied.
        given = booster.params.get("categorical_column") or booster.params.get(
            "categorical_feature"
        )
        return [booster.feature_name()[at] for at in given or ()], booster.pandas_categorical or ()
    kinds = zip(booster.feature_names or (), booster.feature_types or (), strict=False)
    found: dict[str, list[Any]] = {name: [] for name, kind in kinds if kind == "c"}
    if found and hasattr(booster, "get_categories"):  # XGBoost keeps them from version 3.1 on
        listed = booster.get_categories(export_to_arrow=True).to_arrow() or ()
        found |= {name: values.to_pylist() for name, values in listed if values is not None}
    return list(found), list(found.values())


def _as_known(attribute: Attribute, own: list[Any] | None, unnamed: list[Any]) -> Attribute:
    """Spell values as the model knows them. It would ignore 01 where it knows 1."""
    known, held = own or unnamed, attribute.source.values
    texts = [value for value in known if isinstance(value, str)]
    if attribute.values is None:
        if own and texts:
            raise EliseError(
                f"The frozen model knows {attribute.name!r} as text, but it was read as numbers. "
                "Add it to stream.nominal."
            )
        return attribute
    if held is not None and (not known or held.isin(known).any()):
        return attribute
    spelling = {text.strip(): text for text in texts} | {text: text for text in texts}
    is_text = held is None or held.dtype == object or isinstance(held.iloc[0], str)
    if (own or is_text) and spelling.keys() & set(attribute.values):
        values = pd.Series([spelling.get(name, name) for name in attribute.values])
    else:
        values = _as_read_by_pandas(attribute.values)
        if held is not None and not (is_text and values.isin(known).any()):
            return attribute
    return replace(attribute, source=SourceType(values=values))


def _as_read_by_pandas(names: tuple[str, ...]) -> pd.Series:
    written = pd.Series(as_written(names))
    numbers = pd.to_numeric(written, errors="coerce")
    return numbers if numbers.notna().all() else written


def _for_booster(attribute: Attribute, known: list[Any] | None, in_doubt: bool) -> Attribute:
    """Make categories of what a booster learned as such. It would take their codes for numbers."""
    values = attribute.source.values
    if values is None:
        if known == []:
            raise EliseError(
                f"The frozen model learned {attribute.name!r} as categories, but it was read as "
                "numbers. Give the column the categories that it had in training."
            )
        return (
            replace(attribute, source=SourceType(pd.CategoricalDtype(known)))
            if known
            else attribute
        )
    plain = pd.Series(values.tolist())
    if known:
        dtype = pd.CategoricalDtype(known)
        values = pd.Series(
            pd.Categorical.from_codes(dtype.categories.get_indexer(plain), dtype=dtype)
        )
    elif known == [] or plain.dtype.kind not in "biuf":
        values = values.astype("category")
    elif not (in_doubt and values.dtype == "category"):
        values = plain.astype(float)
    return replace(attribute, source=SourceType(values=values))
