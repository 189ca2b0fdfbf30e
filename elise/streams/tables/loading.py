"""From files or DataFrames to a stream, doing the work once for as long as the files stay."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from elise.streams.readers.formats import fingerprint, read_file
from elise.streams.readers.frames import read_frame
from elise.streams.readers.table import Options, Table, text_in_some
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.from_tables import stream_from
from elise.streams.tables.layout import Layout

Data: TypeAlias = Path | pd.DataFrame


def load(
    main: Data, layout: Layout, options: Options, initial: Data | None, tests: Sequence[Data]
) -> FileStream:
    """Return a stream of its own for each call. A DataFrame may change, so it is never cached."""
    sources = (main, *([] if initial is None else [initial]), *tests)
    contents = tuple(fingerprint(s, options) if isinstance(s, Path) else None for s in sources)
    make = _cached_stream if all(contents) else _stream
    return copy(make(sources, contents, initial is not None, layout, options))


def _stream(
    sources: tuple[Data, ...],
    contents: tuple[Hashable, ...],
    has_initial: bool,
    layout: Layout,
    options: Options,
) -> FileStream:
    def read(options: Options) -> list[Table]:
        return [
            read_file(source, options, known) if known else read_frame(source, options)
            for source, known in zip(sources, contents, strict=True)
        ]

    tables = read(options)
    if mixed := text_in_some(tables):  # 007 must be the same value in every file
        tables = read(replace(options, as_text=options.as_text + mixed))
    main, *others = tables
    return stream_from(main, layout, others.pop(0) if has_initial else None, others)


_cached_stream = lru_cache(maxsize=2)(_stream)


def forget() -> None:
    """Drop the cached files and streams, to free their memory or to time a first reading."""
    _cached_stream.cache_clear()
    read_file.cache_clear()
