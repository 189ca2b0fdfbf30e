"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from elise.core.arrays import Ints
from elise.core.errors import EliseError
from elise.streams.readers import files
from elise.streams.readers.cells import CellBlock, Lines, split_pieces
from elise.streams.readers.columns import matches
from elise.streams.readers.header import ROWS_SEEN, NumberedRow, find_header, is_blank
from elise.streams.readers.table import Options, Table
from elise.streams.readers.undeclared import table_of

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_HEAD = 2**16  # characters in which to find the header, and more if lines are long
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read_delimited(path: Path, options: Options) -> Table:
    encoding = options.encoding
    head = next(files.pieces(path, encoding), "")
    if "\0" in head[: head.find("\n")]:
        raise EliseError(f"{path.name} is not text. Save it as CSV in UTF-8, or set encoding.")
    head = head[: head.find("\n", _HEAD + 20 * head.find("\n")) + 1 or None]
    delimiter = options.delimiter or _find_delimiter(head)
    first_rows: list[NumberedRow] = []
    with suppress(EliseError):  # a broken row is reported when it is read
        first_rows.extend(islice(_rows(head, 1, delimiter, path.name, False), ROWS_SEEN))
    first_rows = first_rows[1:] if _EXCEL_HINT.match(head) else first_rows
    header = find_header(first_rows, path.name, options, points_are_usual=delimiter == ",")

    def split(piece: str, line: int) -> Iterator[CellBlock]:
        yield split_cells(piece, line, len(header.names), delimiter, path.name)

    def blocks() -> Iterator[CellBlock]:
        return split_pieces(_whole_rows(files.pieces(path, encoding)), header.first_line, split)

    form = f"text separated by {_DELIMITERS.get(delimiter, repr(delimiter))}"
    return table_of(
        blocks,
        header,
        Lines(path.name, n_pieces=path.stat().st_size // files.PIECE + 1),
        options,
        form,
    )


def _find_delimiter(head: str) -> str:
    if hint := _EXCEL_HINT.match(head):
        return hint[1]
    sample = "\n".join(line[:500] for line in head.split("\n", 40)[:40] if line.strip())
    present = [mark for mark in _DELIMITERS if mark in sample]
    if len(present) < 2:
        return present[0] if present else ","
    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else max(present, key=sample.count)


def _whole_rows(pieces: Iterable[str]) -> Iterator[str]:
    """Join pieces that were cut inside quotes."""
    held: list[str] = []
    inside = False
    for piece in pieces:
        held.append(piece)
        inside ^= '"' in piece and files.count(piece, '"') % 2 == 1
        if not inside:
            yield "".join(held)
            held.clear()
    if held:
        yield "".join(held)


def split_cells(text: str, line: int, width: int, delimiter: str, name: str) -> CellBlock:
    """Return the rows of some text that starts on `line`.

    Arrow splits it if it can. Python's stricter reader takes untidy rows, and explains errors.
    """
    with suppress(pa.ArrowInvalid):
        cells = _split_regular(text, width, delimiter)
        if (found := _lines_of(cells, text, line, delimiter)) is not None:
            return _without_blank_rows(CellBlock(cells, found))
    rows, lines = [], []
    for start, row in _rows(text, line, delimiter, name):
        if is_blank(row):
            continue
        if len(row) < width or not is_blank(row[width:]):
            raise EliseError(
                f"{name}, line {start}: found {len(row)} values, but there are {width} columns. "
                f"Correct the row; a value with {delimiter!r} in it needs quotes. It starts: "
                f"{delimiter.join(row)[:60]!r}"
            )
        rows.append(row[:width])
        lines.append(start)
    return CellBlock.of(rows, lines, width)


def _split_regular(text: str, width: int, delimiter: str) -> list[pa.Array]:
    names, data = [str(index) for index in range(width)], text.encode()
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string())
        ),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _lines_of(cells: list[pa.Array], text: str, line: int, delimiter: str) -> range | Ints | None:
    """Return the line of each row, or None if Arrow may have passed over a misplaced quote."""
    one_each = range(line, line + len(cells[0]))
    if '"' not in text:
        return one_each
    if f'{delimiter} "' in text:
        return None
    if len(one_each) == files.count(text, "\n"):
        last_line = text[text.rfind("\n", 0, -1) + 1 :]
        return None if last_line.count('"') % 2 else one_each
    ends = rf"\x{ord(delimiter):02x}\n"
    if not matches(pa.array([text]), f'(?:(?:"(?:[^"]|"")*"|[^"{ends}]*)[{ends}])*')[0]:
        return None
    n_lines = 1 + np.sum([pc.count_substring(column, "\n").to_numpy() for column in cells], axis=0)
    return line + n_lines.cumsum() - n_lines


def _without_blank_rows(block: CellBlock) -> CellBlock:
    blank = np.arange(len(block.lines))  # the rows with nothing in the columns seen so far
    for cells in block.cells:
        cells = cells if len(blank) == len(cells) else cells.take(blank)
        blank = blank[pc.binary_length(pc.ascii_trim_whitespace(cells)).to_numpy() == 0]
        if not len(blank):
            return block
    kept = np.delete(np.arange(len(block.lines)), blank)
    return CellBlock([cells.take(kept) for cells in block.cells], np.array(block.lines)[kept])


def _rows(
    text: str, line: int, delimiter: str, name: str, check: bool = True
) -> Iterator[NumberedRow]:
    csv.field_size_limit(max(csv.field_size_limit(), files.LONGEST_LINE))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=check)
    start = line
    try:
        for row in reader:
            yield start, row
            start = line + reader.line_num
    except csv.Error:
        raise EliseError(
            f"{name}, line {start}: a quoted value is not closed where it should be. "
            'Close it, and write a quote inside a value as "".'
        ) from None
