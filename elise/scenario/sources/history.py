"""The setting stream.history: for which keys, and over which spans, labels are counted."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from elise.core import limits
from elise.core.errors import EliseError
from elise.scenario.settings import check_span, span
from elise.streams.stream import KeyedSpan

if TYPE_CHECKING:
    from elise.streams.tables.file_stream import FileStream

_FOREVER = "all"


def _spans_by_column(value: Any) -> dict[str, list[float | str]]:
    """
    >>> _spans_by_column(["card=7d", "card=90d, shop=all"]), _spans_by_column({"card": 500})
    ({'card': ['7d', '90d'], 'shop': ['all']}, {'card': [500.0]})
    """
    if isinstance(value, dict):
        pairs = [(str(column), each) for column, spans in value.items() for each in _listed(spans)]
    else:
        pairs = [pair for text in _listed(value) for pair in _pairs(text)]
    spans: dict[str, list[float | str]] = {}
    for column, length in pairs:
        length = length if length == _FOREVER else check_span(length)
        if length not in spans.setdefault(column, []):
            spans[column].append(length)
    return spans


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _pairs(text: Any) -> list[tuple[str, float | str]]:
    pairs: list[tuple[str, float | str]] = []
    parts = text.split(",") if isinstance(text, str) and text.count("=") > 1 else [text]
    for part in parts:
        column, _, length = (each.strip() for each in str(part).rpartition("="))
        if not (isinstance(part, str) and column and length):
            raise ValueError("should be a column and a span, such as 'card=90d'")
        pairs.append((column, float(length) if length.replace(".", "", 1).isdecimal() else length))
    return pairs


Spans = Annotated[
    dict[str, list[float | str]],
    PlainValidator(_spans_by_column),
    PlainSerializer(lambda value: value),
]


def keyed_spans(spans: Spans, stream: "FileStream") -> tuple[KeyedSpan, ...]:
    """Return what a run has to count, with a name for each attribute that it makes."""
    classes = _in_order_of_appearance(stream)
    n_made = len(classes) * sum(map(len, spans.values()))
    what = "The attributes that stream.history would make, one for each class and span"
    limits.refuse_above(limits.COLUMNS, n_made, what, "Give fewer spans, or merge classes.")
    taken, found = set(stream.schema.names), []
    for column, lengths in spans.items():
        for length in lengths:
            key = f"stream.history.{column}"
            size = math.inf if length == _FOREVER else span(length, stream.dated, key)
            if size == 0:
                raise EliseError(f"{key} is 0, so no label could count. Give a longer span.")
            ending = length.replace(" ", "") if isinstance(length, str) else f"{length:.15g}"
            names = tuple(f"{column}_{stream.schema.classes[code]}_{ending}" for code in classes)
            if clashes := taken.intersection(names):
                raise EliseError(
                    f"{key} would make the attribute {min(clashes)!r}, which is there already. "
                    "Rename that column, or list it under ignore."
                )
            taken.update(names)
            found.append(KeyedSpan(column, stream.keys[column], size, classes, names))
    return tuple(found)


def _in_order_of_appearance(stream: "FileStream") -> tuple[int, ...]:
    """Learners break ties by the order of attributes, and names must decide nothing."""
    codes = range(len(stream.schema.classes))
    return tuple(sorted(codes, key=lambda code: np.append(stream.classes == code, True).argmax()))
