"""Turning blocks of text cells into columns, without holding the text of numbers or times."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Floats, Ints
from elise.streams.readers.columns import Column, Numbers, Text, Times, encode, matches
from elise.streams.readers.dates import ISO, unix_seconds
from elise.streams.readers.numbers import EXACT_BELOW
from elise.streams.readers.table import Options, blank, named

Kind: TypeAlias = Literal["number", "local time", "zoned time", "text", "unread"]
CELLS_IN_A_BLOCK = 2**18
_MOST_ROOM = 2**24  # numbers for which room is made on a guess
_TRIED: list[Kind] = ["number", "local time", "zoned time"]
_TYPES = {"local time": pa.timestamp("us"), "zoned time": pa.timestamp("us", "UTC")}


@dataclass(frozen=True)
class CellBlock:
    """Some rows, as an array of strings for each column, and the line on which each starts."""

    cells: list[pa.Array]
    lines: range | Ints  # a range only if the block has every line of its piece of text

    @classmethod
    def of(cls, rows: Sequence[Sequence[str | None]], lines: list[int], width: int) -> "CellBlock":
        columns = zip(*rows, strict=True) if rows else [()] * width
        return cls([pa.array(column, pa.string()) for column in columns], np.array(lines, int))


CellBlocks: TypeAlias = Callable[[], Iterable[CellBlock]]  # each call starts at the first row


def split_pieces(
    pieces: Iterable[str], first_line: int, split: Callable[[str, int], Iterable[CellBlock]]
) -> Iterator[CellBlock]:
    """Yield the blocks of a text from `first_line` on. `split` takes a piece and its line."""
    line = 1
    for piece in pieces:
        if line < first_line:
            *skipped, piece = piece.split("\n", first_line - line)
            line += len(skipped)
        lines = None
        for block in split(piece, line) if piece else ():
            lines = block.lines
            yield block
        line = lines.stop if isinstance(lines, range) else line + piece.count("\n")


@dataclass
class Lines:
    """The line of each row of a file."""

    name: str
    word: str = "line"
    n_pieces: int = 1  # roughly, to make room for the numbers at once
    n_rows: int = 0
    _starts: list[int] = field(default_factory=list)
    _lines: list[range | Ints] = field(default_factory=list)

    def add(self, lines: range | Ints) -> None:
        self._starts.append(self.n_rows)
        self._lines.append(lines)
        self.n_rows += len(lines)

    def __call__(self, row: int) -> str:
        block = bisect_right(self._starts, row) - 1
        return f"{self.name}, {self.word} {self._lines[block][row - self._starts[block]]}"


class _ColumnBuilder:
    """One column. It stays numbers or ISO date-times for as long as every cell is one."""

    def __init__(
        self, kind: Kind | None, missing: Collection[str], decimal: str | None, of_ids: bool
    ) -> None:
        self.kind, self._of_ids = kind, of_ids
        self.lost = False  # text came after cells that were kept as numbers
        self._missing = pa.array(["", *missing])
        self._care = 2 if any(re.match(r"-?\d", word) for word in missing) else 0  # as -999
        self._decimal = decimal
        self._floats, self._n_floats = np.empty(0), 0
        self._text: list[pa.Array] = []

    def add(self, cells: pa.Array, n_pieces: int) -> None:
        if self.kind == "unread" or self.lost:
            return
        if self.kind != "text":
            for kind in [self.kind] if self.kind else _TRIED:
                if (values := self._convert(cells, kind)) is not None:
                    self.kind = self.kind or (None if np.isnan(values).all() else kind)
                    self._append(values, n_pieces)
                    return
            self.kind, self.lost = "text", self._n_floats > 0
        self._text.append(cells if self._of_ids else cells.dictionary_encode())

    def column(self, n_rows: int) -> Column:
        if self.kind == "unread" or not n_rows:
            return blank(n_rows)
        if self.kind == "text" and self._of_ids:
            words = pa.chunked_array(self._text).cast(pa.large_string()).combine_chunks()
            return Text(np.arange(n_rows, dtype=np.int32), words)
        if self.kind == "text":
            return encode(pa.chunked_array(self._text))
        values = self._floats[:n_rows]
        if self.kind in _TYPES:
            return Times(values, self.kind == "local time", ISO)
        return Numbers(values)

    def _append(self, values: Floats, n_pieces: int) -> None:
        start, self._n_floats = self._n_floats, self._n_floats + len(values)
        if self._n_floats > len(self._floats):
            room = max(2 * self._n_floats, min(len(values) * n_pieces * 5 // 4, _MOST_ROOM))
            kept, self._floats = self._floats[:start], np.empty(room)
            self._floats[:start] = kept  # the room beyond takes no memory until it is written to
        self._floats[start : self._n_floats] = values

    def _convert(self, cells: pa.Array, kind: Kind) -> Floats | None:
        """Return cells as one kind, doing no more tidying than the column has needed so far."""
        for care in range(self._care, 3):
            tidy = pc.ascii_trim_whitespace(cells) if care == 2 else cells
            if care == 1:
                tidy = _null_unless(tidy, pc.binary_length(tidy).cast(pa.bool_()))
            if care == 2:
                tidy = _null_unless(tidy, pc.invert(pc.is_in(tidy, self._missing)))
            # A failing cast reads every cell, so a few go first.
            if self.kind is None and self._cast(tidy.slice(0, 20), kind) is None:
                continue
            if (values := self._cast(tidy, kind)) is not None:
                self._care = care
                return None if kind == "number" and self._needs_its_text(tidy, values) else values
        return None

    def _needs_its_text(self, cells: pa.Array, values: Floats) -> bool:
        """Return whether numbers could mean something else: 1.200, 007, or a card's number."""
        if self._decimal is None and b"." in cells.buffers()[2].to_pybytes():
            pointed = cells.filter(pc.match_substring(cells, "."))
            if len(pointed) and matches(pointed, r"[-+]?[1-9]\d{0,2}\.\d{3}").all():
                return True
            self._decimal = "." if len(pointed) else None
        if (values[:20] > np.floor(values[:20])).any():
            return False
        if (abs(values) >= EXACT_BELOW).any():
            return True
        padded = pc.starts_with(cells, "0")
        return bool(padded.true_count and (values[np.array(padded.fill_null(False))] >= 1).any())

    def _cast(self, cells: pa.Array, kind: Kind) -> Floats | None:
        try:
            if kind != "number":
                return unix_seconds(cells.cast(_TYPES[kind]).to_numpy(zero_copy_only=False))
            if self._decimal == ",":  # a point marks thousands here, so it must fail the cast
                cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None


def _null_unless(cells: pa.Array, filled: pa.Array) -> pa.Array:
    """Return cells with nulls where they are not filled, without copying the text."""
    if cells.offset or cells.null_count:
        return pc.if_else(filled, cells, None)
    buffers = [filled.buffers()[1], *cells.buffers()[1:]]
    return pa.Array.from_buffers(cells.type, len(cells), buffers)


def planned_kinds(names: list[str], options: Options, class_: str | None = None) -> dict[str, Kind]:
    """Return the columns that the settings want as text, or not at all."""
    unread = [found for name in options.ignore for found in named(name, names)]
    wanted = [options.class_ or class_ or names[-1], *options.as_text]
    kinds: dict[str, Kind] = dict.fromkeys(unread, "unread")
    return kinds | {found: "text" for name in wanted for found in named(name, names)}


def collect(
    blocks: CellBlocks,
    names: list[str],
    kinds: dict[str, Kind],
    lines: Lines,
    missing: Collection[str] = (),
    decimal: str | None = None,
    ids: Collection[str] = (),
) -> dict[str, Column]:
    """Return the columns of a file, and fill in `lines`.

    The blocks are read a second time only if a column turns out late to be text.
    """
    builders = {n: _ColumnBuilder(kinds.get(n), missing, decimal, n in ids) for n in names}
    for block in blocks():
        lines.add(block.lines)
        for builder, cells in zip(builders.values(), block.cells, strict=True):
            builder.add(cells, lines.n_pieces)
    again: dict[str, Kind] = {n: "text" if c.lost else "unread" for n, c in builders.items()}
    texts = collect(blocks, names, again, Lines("")) if "text" in again.values() else {}
    columns = {
        name: texts[name] if again[name] == "text" else builders.pop(name).column(lines.n_rows)
        for name in names
    }
    pa.default_memory_pool().release_unused()
    return columns
