"""Holding the rows of ARFF and C4.5 files to what their headers declare."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.errors import EliseError, suggest
from elise.streams.readers.cells import CellBlocks, Kind, Lines, collect, planned_kinds
from elise.streams.readers.columns import Column, Text
from elise.streams.readers.numbers import read_numbers
from elise.streams.readers.table import Options


@dataclass(frozen=True)
class Declaration:
    """An attribute of a header. `values` is None where a nominal one may take any value."""

    name: str
    type: Literal["numeric", "nominal", "date", "unused"]
    values: tuple[str, ...] | None = None
    date_format: str | None = None


def declared_columns(
    blocks: CellBlocks, declarations: list[Declaration], class_: str, lines: Lines, options: Options
) -> dict[str, Column]:
    """Return the columns of blocks whose cells are trimmed, and null where they are missing."""
    names = [declared.name for declared in declarations]
    kinds: dict[str, Kind] = {d.name: "text" for d in declarations if d.type != "numeric"}
    planned = kinds | planned_kinds(names, options, class_)
    columns = collect(blocks, names, planned, lines, options.missing or (), ".")
    for declared in declarations:
        if isinstance(column := columns[declared.name], Text):
            column = column.without(["", *(options.missing or ())])
            columns[declared.name] = _checked(column, declared, lines)
    return columns


def _checked(text: Text, declared: Declaration, lines: Lines) -> Column:
    if declared.type == "numeric":
        return read_numbers(text, declared.name, lines, ".", required=True) or text
    if declared.values is not None:
        allowed = pc.is_in(text.words, pa.array(declared.values, text.words.type))
        if allowed.false_count:
            row, word = text.first_row(~allowed.to_numpy(zero_copy_only=False))
            raise EliseError(
                f"{lines(row)}: {word[:80]!r} is not a declared value of {declared.name!r}. "
                f"Correct the row or the declaration. {suggest(word[:80], declared.values)}"
            )
    return replace(text, nominal=declared.type == "nominal")


def null_where(cells: pa.Array, missing: list[str]) -> pa.Array:
    """Return trimmed cells, with null for the words that mean missing."""
    text = np.frombuffer(cells.buffers()[2] or b"", np.int8)  # with all but ASCII below zero
    if text.min(initial=127) <= ord(" "):
        cells = pc.utf8_trim_whitespace(cells)
    if any((text == ord(word[0])).any() for word in missing):
        cells = pc.if_else(pc.is_in(cells, pa.array(missing)), None, cells)
    return cells
