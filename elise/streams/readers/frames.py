"""DataFrames and Parquet files, whose columns have types already."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from elise.core.arrays import Array
from elise.core.errors import EliseError
from elise.streams.readers.columns import Column, Numbers, Text, Times, as_text, encode
from elise.streams.readers.dates import looks_like_dates, unix_seconds
from elise.streams.readers.numbers import EXACT_BELOW
from elise.streams.readers.table import Options, Table, blank, column_names, described, named

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_DATED = "typed date-times"
_NULLABLE = "boolean|U?Int(8|16|32|64)|Float(32|64)"
_PROBE = 1_000


def read_frame(frame: pd.DataFrame, options: Options) -> Table:
    """Return the columns of a DataFrame. Numbers and categories are shared with it, not copied."""
    levels = [n for n in frame.index.names if n not in frame.columns and _is_wanted(n, options)]
    frame = frame.reset_index(levels) if levels else frame
    written, index = [str(name) for name in frame.columns], frame.index
    names = column_names(written, "the DataFrame")
    columns = _columns(names, lambda position: frame.iloc[:, position], len(frame), options)

    def where(row: int) -> str:
        return f"the DataFrame, row {row} (index {index[row]})"

    form = described("DataFrame", written, names)
    return Table("the DataFrame", columns, len(frame), where, form, decimal=options.decimal)


def read_parquet(path: Path, options: Options) -> Table:
    """Return the columns of the DataFrame that a Parquet file came from."""
    import pyarrow.parquet

    # In nanoseconds, the default, the 9999-12-31 of a file from Spark would wrap round to 1816.
    with pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        n_rows, saved = file.metadata.num_rows, file.schema_arrow.pandas_metadata or {}
        dtypes = {column["field_name"]: column for column in saved.get("columns", [])}
        index = saved.get("index_columns", [])
        ranges = {level["name"]: level for level in index if isinstance(level, dict)}
        levels = [level for level in [*index, *ranges] if _is_wanted(level, options)]
        stored = [name for name in file.schema_arrow.names if name not in index]
        written = [level for level in levels if level not in stored] + stored

        def series(position: int) -> pd.Series:  # one at a time, so that only one is held twice
            key = written[position]
            if key not in file.schema_arrow.names:
                return pd.Series(np.arange(n_rows) * ranges[key]["step"] + ranges[key]["start"])
            pa.default_memory_pool().release_unused()
            cells = file.read([key], use_threads=False).column(written[:position].count(key))
            return _series(cells, dtypes.get(key, {}))

        names = column_names(written, path.name)
        columns = _columns(names, series, n_rows, options)

    def where(row: int) -> str:
        return f"{path.name}, row {row + 1}"

    form = described("Parquet", written, names)
    return Table(path.name, columns, n_rows, where, form, decimal=options.decimal)


def category_words(dtype: pd.CategoricalDtype) -> list[str | None]:
    """Return the word that each category is read as."""
    text = as_text(_column(pd.Series(dtype.categories), ()))
    return text.spread(np.array(text.words.to_pylist(), object), None).tolist()


def _is_wanted(level: object, options: Options) -> bool:
    """Return whether a setting names a level of the index, which is otherwise no column."""
    settings = filter(None, [options.class_, *options.named, *options.ignore])
    return isinstance(level, str) and any(named(name, [level]) for name in settings)


def _series(cells: pa.ChunkedArray, saved: dict[str, Any]) -> pd.Series:
    # Arrow would load any type that the metadata names, so only these are restored.
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = cells.cast(cells.type.storage_type)
    if period := re.fullmatch(r"period\[(.+)\]", str(saved.get("numpy_type"))):
        ordinals = cells.fill_null(pd.NaT.value).to_numpy()
        return pd.Series(pd.PeriodIndex.from_ordinals(ordinals, freq=period[1]))
    series = cells.to_pandas(date_as_object=False)
    if cells.null_count and pa.types.is_integer(cells.type) and _too_long(series.to_numpy()):
        series = cells.to_pandas(types_mapper=pd.ArrowDtype)
    if re.fullmatch(_NULLABLE, str(saved.get("numpy_type"))):
        return series.astype(saved["numpy_type"])
    return series.astype("category") if saved.get("pandas_type") == "categorical" else series


def _columns(
    names: list[str], series: Callable[[int], pd.Series], n_rows: int, options: Options
) -> dict[str, Column]:
    unread = {found for name in options.ignore for found in named(name, names)}
    return {
        name: blank(n_rows) if name in unread else _column(series(position), options.missing or ())
        for position, name in enumerate(names)
    }


def _column(series: pd.Series, missing: Collection[str]) -> Column:
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    column = _typed(series)
    if series.dtype != object or pd.api.types.infer_dtype(series.iloc[:_PROBE]) == "string":
        column = replace(column, dtype=series.dtype)  # other objects count as a file's cells do
    if isinstance(column, Text):
        return column.tidied(missing)
    if isinstance(column, Numbers) and missing:
        gaps = pd.to_numeric(pd.Series(list(missing)), errors="coerce").to_numpy()
        return replace(column, values=np.where(np.isin(column.values, gaps), np.nan, column.values))
    return column


def _typed(series: pd.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = as_text(_typed(pd.Series(dtype.categories)))
        words = categories.words.take(categories.codes)
        return Text(series.array.codes, words, nominal=True)
    if dtype.kind == "b":
        flags = pa.array(series).cast(pa.int8()).fill_null(-1).to_numpy()
        return Text(flags, pa.array(["False", "True"], pa.large_string()), nominal=True)
    if dtype.kind in "iuf":
        plain = isinstance(dtype, np.dtype) and dtype != np.float16
        values = series.to_numpy() if plain else series.to_numpy(float, na_value=np.nan)
        if dtype.kind != "f" and _too_long(values):
            return encode(pa.array(series).cast(pa.string()))
        return Numbers(values)
    if dtype.kind == "m":
        return Numbers(series.dt.total_seconds().to_numpy(float, na_value=np.nan), in_seconds=True)
    if dtype.kind == "M":
        moments = pa.array(series)
        moments = moments.cast(pa.timestamp("s")) if pa.types.is_date(moments.type) else moments
        seconds = unix_seconds(moments.to_numpy(zero_copy_only=False))
        return Times(seconds, moments.type.tz is None, _DATED)
    if isinstance(dtype, pd.PeriodDtype):
        return _typed(series.dt.start_time)
    if dtype.kind == "c":
        raise EliseError(f"The column {series.name!r} holds complex numbers. List it under ignore.")
    return _from_objects(series)


def _too_long(values: Array) -> bool:
    """Return whether a float would round some whole numbers. They are then kept as text."""
    return bool((values >= EXACT_BELOW).any() or (values <= -float(EXACT_BELOW)).any())


def _from_objects(series: pd.Series) -> Column:
    held = pd.api.types.infer_dtype(series, skipna=True)
    if held in _NUMERIC:
        values = series.to_numpy(object, na_value=np.nan).astype(float)
        if held not in ("integer", "decimal") or not _too_long(values):
            return Numbers(values)
    if held != "string":
        series = series.map(str, na_action="ignore")
    cells = pa.array(series, pa.large_string(), from_pandas=True)
    text = encode(cells)
    text = replace(text, nominal=held in ("string", "boolean") and not looks_like_dates(text))
    return replace(text, dtype=np.dtype(bool)) if held == "boolean" else text
