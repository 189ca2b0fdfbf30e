"""Examples as the dicts that a River model takes."""

from dataclasses import replace
from typing import Any

import numpy as np
from river import base, compose, naive_bayes, preprocessing

from elise.core.arrays import Array
from elise.learners.adapters.river import parts
from elise.learners.adapters.source_columns import (
    in_seconds,
    source_column,
    with_text_values,
    with_times_as_taken,
)
from elise.learners.adapters.trials import made_up_rows
from elise.streams.schema import Attribute, Schema

_ABSENT_IS_ZERO = (
    "river.linear_model",
    "river.facto",
    "river.neighbors",
    naive_bayes.BernoulliNB.__module__,
    naive_bayes.ComplementNB.__module__,
    naive_bayes.MultinomialNB.__module__,
)


class Rows:
    """Makes dicts that leave out missing values. With `indicators`, a value is a key of its own."""

    def __init__(self, schema: Schema, indicators: bool = False, typed: bool = False) -> None:
        self._schema = with_text_values(schema) if typed else schema
        self._typed = typed
        self._indicated = [a.name for a in schema.attributes if a.nominal and indicators]

    def of(self, codes: Array) -> list[dict[str, Any]]:
        names = self._schema.names
        # Filling copies of one dict, a column at a time, takes half as long as dict(zip(...)).
        blank = dict.fromkeys(names)
        rows = [blank.copy() for _ in range(len(codes))]
        if len(codes):
            for name, column in zip(names, self._columns(codes), strict=True):
                for row, value in zip(rows, column, strict=True):
                    row[name] = value
        for at, index in np.argwhere(np.isnan(codes)).tolist():
            del rows[at][names[index]]
        for name in self._indicated:
            for row in rows:
                if name in row:
                    row[f"{name}={row.pop(name)}"] = 1.0
        return rows

    def _columns(self, codes: Array) -> list[list[Any]]:
        if not self._typed:
            return self._schema.features(codes).T.tolist()
        columns = zip(self._schema.attributes, codes.T, strict=True)
        return [source_column(attribute, column).tolist() for attribute, column in columns]


class Only(base.Transformer):
    """Applies a transformer to some keys, and lets the others through."""

    def __init__(self, transformer: Any, keys: tuple[str, ...]) -> None:
        self.transformer, self.keys = transformer, keys

    def learn_one(self, x: dict) -> None:
        self.transformer.learn_one({key: x[key] for key in self.keys if key in x})

    def transform_one(self, x: dict) -> dict:
        others = x.copy()
        picked = {key: others.pop(key) for key in self.keys if key in others}
        return others | self.transformer.transform_one(picked)


def fitted_to(model: Any, schema: Schema, encode: bool | None) -> tuple[Any, Rows]:
    """Return a model that is set up for some attributes, and what makes its rows."""
    members = parts.members(model)
    only_scales = all(map(_is_scaler, parts.transformers(model)))
    if only_scales and any(type(part).__module__.startswith("river.forest") for part in members):
        schema = _in_sorted_order(schema, model)
    nominal = tuple(a.name for a in schema.attributes if a.nominal)
    plain_rows = Rows(schema) if only_scales else _typed_rows(model, schema)
    if not nominal:
        return model, plain_rows

    if only_scales:  # a scaler refuses text, and makes 0 of an indicator, which is always 1
        model = _scaling_only(tuple(a.name for a in schema.attributes if not a.nominal), model)
    if encode is None:
        encode = only_scales and not all(hasattr(part, "nominal_attributes") for part in members)
    if not encode:
        for part in parts.all_parts(model):
            if getattr(part, "nominal_attributes", ()) is None:
                part.nominal_attributes = list(nominal)
        return model, plain_rows
    if all(type(part).__module__.startswith(_ABSENT_IS_ZERO) for part in members):
        return model, Rows(schema, indicators=True)
    return Only(preprocessing.OneHotEncoder(), nominal) | model, Rows(schema)


def _typed_rows(model: Any, schema: Schema) -> Rows:
    """Return rows in the types of the source. River's own steps make nothing of a date."""

    def trial(typed: Schema) -> Any:
        codes, classes = made_up_rows(schema)
        fresh = model.clone()
        for row, code in zip(Rows(typed, typed=True).of(codes[:10]), classes, strict=False):
            fresh.learn_one(row, bool(code))
        return fresh

    if any(map(_may_read_times, parts.transformers(model))):
        return Rows(with_times_as_taken(schema, trial), typed=True)
    return Rows(in_seconds(schema), typed=True)


def _may_read_times(part: Any) -> bool:
    return parts.runs_users_code(part) or isinstance(part, compose.SelectType)


def _is_scaler(part: Any) -> bool:
    return "Scaler" in type(part).__name__


def _scaling_only(keys: tuple[str, ...], thing: Any) -> Any:
    if _is_scaler(thing):
        return Only(thing, keys)
    if isinstance(thing, compose.Pipeline):
        return thing.clone({name: _scaling_only(keys, step) for name, step in thing.steps.items()})
    if isinstance(thing, base.Classifier):
        for name, value in parts.settings(thing).items():
            if isinstance(value, list):
                value[:] = [_scaling_only(keys, member) for member in value]
            elif isinstance(value, base.Base):
                setattr(thing, name, _scaling_only(keys, value))
    return thing


def _in_sorted_order(schema: Schema, model: Any) -> Schema:
    """Number the names. River's forests sort them before they draw, so names would decide."""

    def numbered(at: int, attribute: Attribute) -> Attribute:
        values = attribute.values and tuple(f"{n:06} {v}" for n, v in enumerate(attribute.values))
        return Attribute(f"{at:04} {attribute.name}", values)

    renamed = replace(schema, attributes=tuple(numbered(*a) for a in enumerate(schema.attributes)))
    new_names = dict(zip(schema.names, renamed.names, strict=True))
    for part in parts.all_parts(model):
        if declared := getattr(part, "nominal_attributes", None):
            part.nominal_attributes = [new_names.get(name, name) for name in declared]
    return renamed
