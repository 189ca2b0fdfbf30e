"""Telling which kind of [stream] a table, or a Python object in its place, stands for."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationInfo

from elise.core.errors import EliseError
from elise.scenario.sources.data import Data
from elise.scenario.sources.generator import Generator
from elise.scenario.sources.source import Source
from elise.scenario.sources.synthetic import Synthetic
from elise.scenario.sources.universes import Universes

SOURCES: dict[str, type[Source]] = {
    "universes": Universes,
    "file": Data,
    "synthetic": Synthetic,
    "generator": Generator,
}


def check_source(value: Any, info: ValidationInfo) -> Source:
    if isinstance(value, Source):
        return value
    table = _table_of(value)
    kinds = [kind for kind in SOURCES if kind in table]
    if len(kinds) != 1:
        found = ", ".join(kinds or map(str, table)) or "none"
        raise ValueError(
            f"needs one of the keys universes, file, synthetic and generator; found {found}"
        )
    return SOURCES[kinds[0]].model_validate(table, context=info.context)


def with_iterators_read(sweep: dict[str, Any]) -> dict[str, Any]:
    """Read the swept streams that can be read only once, as each is needed by many variants."""
    streams = sweep.get("stream")
    if not isinstance(streams, list | tuple):
        return sweep

    def read(stream: Any) -> Any:
        inside = stream.values() if isinstance(stream, dict) else [stream]
        return _table_of(stream) if any(isinstance(each, Iterator) for each in inside) else stream

    return sweep | {"stream": list(map(read, streams))}


def _table_of(value: Any) -> dict[str, Any]:
    """A class or function is a generator. Examples that are already there become a DataFrame."""
    table = dict(value) if isinstance(value, dict) else {"file": value}
    keys = [key for key in ("file", "generator") if key in table]
    if len(keys) != 1 or not _is_stream_object(table[keys[0]]):
        return table
    from elise.streams.generators.making import recipe_of

    given = table.pop(keys[0])
    if isinstance(given, type) or not isinstance(given, Iterable):
        return {"generator": given} | table
    if recipe := recipe_of(given):  # by name, it can be reseeded and replayed
        kind, parameters = recipe
        return {"generator": f"{kind.__module__.rpartition('.')[0]}:{kind.__name__}"} | (
            parameters | table
        )
    try:
        return _as_frame(given, table)
    except EliseError as error:
        raise ValueError(str(error)) from error


def _is_stream_object(value: Any) -> bool:
    is_table = hasattr(value, "columns") or hasattr(value, "__arrow_c_stream__")
    if is_table or isinstance(value, str | bytes | os.PathLike | dict):
        return False
    return callable(value) or isinstance(value, Iterable)


def _as_frame(given: Any, table: dict[str, Any]) -> dict[str, Any]:
    from elise.streams.generators.pairs import PairReader

    examples, initial = table.get("examples"), table.get("initial", 0)
    is_cut = isinstance(examples, int) and isinstance(initial, int) and min(examples, initial) >= 0
    reader = PairReader(given, "The stream")
    # What has a length is taken whole, so that a sweep can cut it anywhere.
    pairs = reader.take(initial + examples if is_cut and not hasattr(given, "__len__") else None)
    if not len(pairs):
        raise EliseError(
            "gives no examples. An iterator can be read only once, so make it anew, or give a list"
        )
    frame = pairs.features.rename(columns=str)
    name = "class"
    while name in frame:
        name += "_"
    frame[name] = pairs.classes.infer_objects()
    return {"file": frame, "class": name} | table
