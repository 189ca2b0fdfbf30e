"""DataFrames and Parquet files, whose columns have types already."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from elise.core.errors import EliseError
from elise.streams.readers.columns import Column, Numbers, Text, Times, as_text, encode
from elise.streams.readers.dates import looks_like_dates, unix_seconds
from elise.streams.readers.table import Options, Table, blank, column_names, described, named

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_DATED = "typed date-times"


def read_frame(frame: pd.DataFrame, options: Options) -> Table:
    """Return the columns of a DataFrame. Numbers and categories are shared with it, not copied."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        wanted = [options.class_ or "", *options.named]
        levels = [n for n in frame.index.names if any(named(w, [str(n)]) for w in wanted)]
        frame = frame.reset_index(levels) if levels else frame
    written = [str(name) for name in frame.columns]
    names = column_names(written, "the DataFrame")
    unread = {found for name in options.ignore for found in named(name, names)}
    columns = {
        name: blank(len(frame)) if name in unread else _column(series, options.missing or ())
        for name, (_, series) in zip(names, frame.items(), strict=True)
    }
    index = frame.index

    def where(row: int) -> str:
        return f"the DataFrame, row {row} (index {index[row]})"

    form = described("DataFrame", written, names)
    return Table("the DataFrame", columns, len(frame), where, form, decimal=options.decimal)


def read_parquet(path: Path, options: Options) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        stored = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
        names, n_rows = column_names(stored, path.name), file.metadata.num_rows
        unread = {found for name in options.ignore for found in named(name, names)}
        columns: dict[str, Column] = dict.fromkeys(names, blank(n_rows))
        for name, key in zip(names, stored, strict=True):
            if name not in unread:  # one at a time, so that only one is ever held twice
                cells = file.read([key], use_threads=False).column(0)
                columns[name] = _column(_series(cells), options.missing or ())
                pa.default_memory_pool().release_unused()
        # pandas stores a named index after the columns, where the class is expected.
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    class_ = next((name for name in reversed(names) if name not in index), None)

    def where(row: int) -> str:
        return f"{path.name}, row {row + 1}"

    return Table(path.name, columns, n_rows, where, "Parquet", class_, decimal=options.decimal)


def _series(cells: pa.ChunkedArray) -> pd.Series:
    # Not through the table's pandas metadata, which could name any type to be loaded.
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = cells.cast(cells.type.storage_type)
    return cells.to_pandas(date_as_object=False)


def _column(series: pd.Series, missing: Collection[str]) -> Column:
    column = _typed(series)
    if isinstance(column, Text):
        return column.tidied(missing)
    if isinstance(column, Numbers) and missing:
        gaps = pd.to_numeric(pd.Series(list(missing)), errors="coerce").to_numpy()
        return Numbers(np.where(np.isin(column.values, gaps), np.nan, column.values))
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
        return Numbers(series.to_numpy() if plain else series.to_numpy(float, na_value=np.nan))
    if dtype.kind == "m":
        return Numbers(series.dt.total_seconds().to_numpy(float, na_value=np.nan))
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


def _from_objects(series: pd.Series) -> Column:
    held = pd.api.types.infer_dtype(series, skipna=True)
    if held in _NUMERIC:
        return Numbers(series.to_numpy(object, na_value=np.nan).astype(float))
    if held != "string":
        series = series.map(str, na_action="ignore")
    cells = pa.array(series, pa.large_string(), from_pandas=True)
    text = encode(cells)
    return replace(text, nominal=held in ("string", "boolean") and not looks_like_dates(text))
