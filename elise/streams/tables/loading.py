"""From files or DataFrames to a stream, doing the work once for as long as the files stay."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from elise.core.sharing import current_shelf
from elise.streams.readers.columns import Column, Times
from elise.streams.readers.dates import ISO
from elise.streams.readers.formats import fingerprint, read_file
from elise.streams.readers.frames import read_frame
from elise.streams.readers.table import Options, Table, named, text_in_some
from elise.streams.tables.bare_dates import hides_bare_dates
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.from_tables import stream_from
from elise.streams.tables.ids import loses_its_spelling
from elise.streams.tables.layout import Layout

FileOrFrame: TypeAlias = Path | pd.DataFrame


def load(
    main: FileOrFrame,
    layout: Layout,
    options: Options,
    initial: FileOrFrame | None,
    tests: Sequence[FileOrFrame],
    labels: tuple[FileOrFrame, Options] | None,
) -> FileStream:
    """Return a stream of its own for each call.

    A DataFrame may change, so it is only cached within one search.
    """
    others = list(tests) if initial is None else [initial, *tests]
    sources = tuple(_TableInput.of(data, options) for data in (main, *others))
    outcomes = None if labels is None else _TableInput.of(*labels)
    can_cache = all(source.identity for source in (*sources, outcomes) if source)
    make = _cached_stream if can_cache else _stream
    return copy(make(sources, outcomes, initial is not None, layout))


@dataclass(frozen=True)
class _TableInput:
    data: FileOrFrame = field(compare=False)
    options: Options
    identity: Hashable  # None where the data may change unseen
    contents: Hashable = None  # changes with a file

    @classmethod
    def of(cls, data: FileOrFrame, options: Options) -> "_TableInput":
        if isinstance(data, Path):
            return cls(data, options, data, fingerprint(data, options))
        # The cache holds on to the DataFrame, so no other can take its id.
        shelf = current_shelf.get()
        return cls(data, options, shelf and (shelf.folder, id(data)))

    def read(self, as_text: tuple[str, ...] = ()) -> Table:
        options = replace(self.options, as_text=self.options.as_text + as_text)
        if isinstance(self.data, Path):
            return read_file(self.data, options, self.contents)
        return read_frame(self.data, options)


def _stream(
    sources: tuple[_TableInput, ...],
    outcomes: _TableInput | None,
    has_initial: bool,
    layout: Layout,
) -> FileStream:
    tables = [source.read() for source in sources]
    as_text = text_in_some(tables)  # 007 must be the same value in every file
    as_text += _needed_as_text(tables[0], layout, has_labels=outcomes is None)
    if as_text:
        tables = [source.read(as_text) for source in sources]
    main, *others = tables
    labels = None if outcomes is None else _labels(outcomes, layout)
    return stream_from(main, layout, labels, others.pop(0) if has_initial else None, others)


def _needed_as_text(table: Table, layout: Layout, has_labels: bool) -> tuple[str, ...]:
    """Return the columns in which only the text tells two ids apart, or a date from midnight."""

    def columns(*settings: str | None) -> list[tuple[str, Column]]:
        names = [name for key in filter(None, settings) for name in named(key, list(table.columns))]
        return [(name, table.columns[name]) for name in names]

    ids = columns(layout.on, layout.id, *layout.keys)
    needed = [name for name, column in ids if loses_its_spelling(column)]
    for name, column in columns(layout.label_time, layout.positive_time) if has_labels else []:
        if isinstance(column, Times) and column.format == ISO and hides_bare_dates(column):
            needed.append(name)
    return tuple(needed)


def _labels(source: _TableInput, layout: Layout) -> Table:
    table = source.read()
    if as_text := _needed_as_text(table, layout, has_labels=True):
        table = source.read(as_text)
    if isinstance(source.data, Path):
        return table
    name = f"{table.name} of labels"  # the events may be in a DataFrame too
    return replace(table, name=name, where=lambda row: table.where(row).replace(table.name, name))


_cached_stream = lru_cache(maxsize=2)(_stream)


def forget() -> None:
    """Drop the cached files and streams, to free their memory or to time a first reading."""
    _cached_stream.cache_clear()
    read_file.cache_clear()
