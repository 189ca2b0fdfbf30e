"""The type that a column has in its DataFrame, or would have once pandas had read its file."""

import numpy as np
import pandas as pd

from elise.core.arrays import Array
from elise.streams.readers.columns import Numbers, Text, Times
from elise.streams.readers.frames import category_words
from elise.streams.readers.numbers import EXACT_BELOW
from elise.streams.schema import SourceType, as_written

_PROBE = 20


def type_of_numbers(column: Numbers | Times, zone: str | None) -> SourceType:
    dtype = column.dtype
    if isinstance(column, Times):
        if dtype is None:
            is_local = zone or np.any(column.local)
            dtype = np.dtype("M8[us]") if is_local else pd.DatetimeTZDtype("us", "UTC")
        return SourceType(dtype, zone=zone)
    if dtype is not None and dtype.kind in "iufm":
        return SourceType(dtype)
    if column.in_seconds:
        return SourceType(np.dtype("m8[us]"))
    is_whole = _are_whole(column.values[:_PROBE]) and _are_whole(column.values)
    return SourceType(np.dtype(np.int64) if is_whole else None)


def type_of_text(column: Text, names: tuple[str, ...]) -> SourceType:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return SourceType(values=_categories(dtype, names))
    if dtype is None and column.nominal:
        return SourceType()
    if dtype is None or dtype == np.bool_:
        values = as_written(names)
        if values.dtype == object:
            return SourceType()
        # Whole numbers that are nominal stay objects, so that nothing takes them for amounts.
        is_flag = values.dtype == bool and not column.missing().any()
        return SourceType(values=pd.Series(values, dtype=bool if is_flag else object))
    if dtype.kind == "b":
        return SourceType(values=pd.Series(as_written(names), dtype=dtype))
    if dtype.kind in "iuf":
        numbers = [float(name) if dtype.kind == "f" else int(name) for name in names]
        return SourceType(values=pd.Series(numbers, dtype=dtype))
    if pd.api.types.is_string_dtype(dtype):
        return SourceType(values=pd.Series(names, dtype=dtype))
    return SourceType()


def _are_whole(values: Array) -> bool:
    return bool(((values == np.floor(values)) & (abs(values) < EXACT_BELOW)).all())


def _categories(dtype: pd.CategoricalDtype, names: tuple[str, ...]) -> pd.Series:
    """Return the category of each name. A second table may have brought further ones."""
    known = dict(zip(category_words(dtype), dtype.categories, strict=True))
    known |= {name: name for name in names if name in dtype.categories}
    if further := [name for name in names if name not in known]:
        dtype = pd.CategoricalDtype([*dtype.categories, *further], dtype.ordered)
    return pd.Series([known.get(name, name) for name in names], dtype=dtype)
