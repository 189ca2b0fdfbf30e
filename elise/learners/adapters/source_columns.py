"""Attributes in the types of their source, for a model that works on raw columns."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from elise.core.arrays import Array
from elise.learners.adapters.trials import attempt
from elise.streams.schema import Attribute, Schema, SourceType


def source_column(attribute: Attribute, codes: Array) -> Any:
    """Return an array or a Series. NumPy's integers and booleans widen to hold a missing value."""
    source = attribute.source
    if source.values is not None:
        positions = np.nan_to_num(codes, nan=-1).astype(np.intp)
        is_numpy = isinstance(source.values.dtype, np.dtype)
        known = source.values.to_numpy() if is_numpy else source.values.array
        values = pd.api.extensions.take(known, positions, allow_fill=True)
        return pd.Series(values, dtype=object) if values.dtype == object else values
    numbers, dtype = codes.astype(float), source.dtype
    if dtype is None:
        return numbers
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.Categorical.from_codes(dtype.categories.get_indexer(numbers), dtype=dtype)
    if is_time(attribute):
        return _times(numbers, source)
    if not isinstance(dtype, np.dtype):
        return pd.array(numbers, dtype="Float64").astype(dtype)
    return numbers if dtype.kind != "f" and np.isnan(numbers).any() else numbers.astype(dtype)


def with_text_values(schema: Schema) -> Schema:
    """Return a schema in which each nominal attribute has values for `source_column`."""
    attributes = [
        replace(a, source=SourceType(values=pd.Series(a.values)))
        if a.nominal and a.source.values is None
        else a
        for a in schema.attributes
    ]
    return replace(schema, attributes=tuple(attributes))


def is_time(attribute: Attribute) -> bool:
    dtype = attribute.source.dtype
    return dtype is not None and (dtype.kind in "Mm" or isinstance(dtype, pd.PeriodDtype))


def in_seconds(schema: Schema, but: Collection[str] = ()) -> Schema:
    """Return a schema in which date-times and durations are plain numbers."""
    attributes = [
        Attribute(a.name) if is_time(a) and a.name not in but else a for a in schema.attributes
    ]
    return replace(schema, attributes=tuple(attributes))


def with_times_as_taken(schema: Schema, trial: Callable[[Schema], object]) -> Schema:
    """Return a schema with seconds for the times on which a model fails, if seconds mend that."""

    def works(kept: list[str]) -> bool:
        return attempt(trial, in_seconds(schema, but=kept)) is not None

    times = [attribute.name for attribute in schema.attributes if is_time(attribute)]
    if not times or works(times) or not works([]):
        return schema
    kept: list[str] = []
    for name in times:
        if works([*kept, name]):
            kept.append(name)
    refused = ", ".join(repr(name) for name in times if name not in kept)
    warnings.warn(
        f"The model fails on the times in {refused}, so it gets them as "
        "numbers of seconds. If it reads them as dates, make it drop the columns afterwards.",
        stacklevel=1,
    )
    return in_seconds(schema, but=kept)


def _times(seconds: Array, source: SourceType) -> pd.Series:
    spans = pd.Series((seconds * 1e6).round().astype("m8[us]"))
    if source.dtype.kind == "m":
        return spans.astype(source.dtype)
    moments = pd.Series(spans.to_numpy().view("M8[us]")).dt.tz_localize("UTC")
    if getattr(getattr(source.dtype, "pyarrow_dtype", source.dtype), "tz", None) is None:
        moments = moments.dt.tz_convert(source.zone or "UTC").dt.tz_localize(None)
    return moments.astype(source.dtype)
