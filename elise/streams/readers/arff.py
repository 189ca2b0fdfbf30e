"""Weka's ARFF files, dense and sparse.

No maintained library reads the whole format. Rows that follow the rules of CSV are split as CSV.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from elise.core.errors import EliseError
from elise.streams.readers import files
from elise.streams.readers.cells import (
    CELLS_IN_A_BLOCK,
    CellBlock,
    Lines,
    planned_kinds,
    split_pieces,
)
from elise.streams.readers.declared import Declaration, declared_columns, null_where
from elise.streams.readers.delimited import split_cells
from elise.streams.readers.table import Options, Table, column_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+" """.strip()
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%'\"])*+(?=%)")
_WEIGHT = re.compile(r",\s*+\{\s*+([\d.]++)\s*+\}$")
_VALUE = rf"""{_QUOTED}|[^,'"{{}}]*+"""
_DENSE_CELL = re.compile(rf",\s*+({_VALUE})\s*+")
_SPARSE_CELL = re.compile(rf",\s*+(\d{{1,9}})\s++({_VALUE})\s*+")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
# The fields of Java's SimpleDateFormat, by their spelling or else by their letter.
_JAVA = {"yy": "%y", "y": "%Y", "M": "%m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d"}
_JAVA |= {"D": "%j", "EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M"}
_JAVA |= {"s": "%S", "SSS": "%f", "Z": "%z", "X": "%z", "z": "%Z"}


def read_arff(path: Path, options: Options) -> Table:
    encoding = options.encoding
    declarations, first_line = _header(path, encoding)
    names = column_names([declared.name for declared in declarations], path.name)
    declarations = [replace(d, name=name) for d, name in zip(declarations, names, strict=True)]
    date_formats = _date_formats(declarations, planned_kinds(names, options), path.name)
    padded = any(value != value.strip() for d in declarations for value in d.values or ())

    def split(piece: str, line: int) -> Iterator[CellBlock]:
        if padded or not _is_like_csv(piece):
            yield from _split_rows(piece, line, declarations, path.name)
        else:
            block = split_cells(piece.replace("'", '"'), line, len(names), ",", path.name)
            yield CellBlock([null_where(cells, ["?"]) for cells in block.cells], block.lines)

    def blocks() -> Iterator[CellBlock]:
        return split_pieces(files.pieces(path, encoding), first_line, split)

    lines = Lines(path.name)
    columns = declared_columns(blocks, declarations, names[-1], lines, options)
    return Table(
        path.name,
        columns,
        lines.n_rows,
        lines,
        "ARFF",
        declared={d.name: d.values for d in declarations if d.values},
        date_formats=date_formats,
    )


def _header(path: Path, encoding: str | None) -> tuple[list[Declaration], int]:
    declarations: list[Declaration] = []
    rows = (row[0] for piece in files.pieces(path, encoding) for row in re.finditer(".*\n", piece))
    for line, row in enumerate(rows, 1):
        row = _without_comment(row)
        if row.lower() == "@data" and declarations:
            return declarations, line + 1
        if row and not row.lower().startswith("@relation"):
            declarations.append(_declaration(row, f"{path.name}, line {line}"))
    raise EliseError(f"{path.name} has no line @data, so it is cut off or is no ARFF file.")


def _without_comment(row: str) -> str:
    found = _BEFORE_COMMENT.match(row) if "%" in row else None
    return (found[0] if found else row).strip()


def _declaration(row: str, where: str) -> Declaration:
    if found := _ATTRIBUTE.fullmatch(row):
        name, kind = _unquoted(found[1]), found[2]
        word, *rest = kind.split(maxsplit=1)
        if kind.startswith("{") and kind.endswith("}"):
            values = tuple(filter(None, map(_value, _cells(kind[1:-1], _DENSE_CELL, where))))
            if values:
                return Declaration(name, "nominal", values)
        elif word.lower() in ("numeric", "real", "integer"):
            return Declaration(name, "numeric")
        elif word.lower() == "string":
            return Declaration(name, "nominal")
        elif word.lower() == "date":
            return Declaration(name, "date", date_format=_unquoted("".join(rest)))
    raise EliseError(
        f"{where}: {row[:80]!r} is not an attribute that can be read. Write @attribute, a name, "
        "and then numeric, string, date or a list of values in braces."
    )


def _unquoted(text: str) -> str:
    return _ESCAPE.sub(_unescaped, text[1:-1]) if text.startswith(("'", '"')) else text


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _date_formats(
    declarations: list[Declaration], settled: Collection[str], file: str
) -> dict[str, str]:
    """Return the formats of dates. One that cannot be read is an error, unless it is `settled`."""
    formats = {}
    for declared in declarations:
        if date_format := strptime_format(declared.date_format or ""):
            formats[declared.name] = date_format
        elif declared.date_format and declared.name not in settled:
            raise EliseError(
                f"{file}: the date format {declared.date_format!r} of {declared.name!r} cannot be "
                "read. Set date_format if this is a time column, or list it under nominal."
            )
    return formats


def strptime_format(java: str) -> str | None:
    """Return a pattern of Java's SimpleDateFormat for `strptime`, or None if there is none.

    >>> strptime_format("yyyy-MM-dd'T'H:m")
    '%Y-%m-%dT%H:%M'
    """
    parts = []
    for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", java):
        part, letter = found[0], found[1]
        if letter and part not in _JAVA and letter not in _JAVA:
            return None
        literal = part.strip("'").replace("%", "%%")
        parts.append(_JAVA.get(part) or _JAVA.get(letter) or literal)
    return "".join(parts)


def _cells(row: str, cell: re.Pattern[str], where: str) -> list[Any]:
    if not re.fullmatch(f"(?:{cell.pattern})+", "," + row):
        raise EliseError(
            f"{where}: {row[:80]!r} cannot be split into values. Put a value with spaces or "
            "commas in quotes, and close every quote and brace."
        )
    return cell.findall("," + row)


def _value(cell: str) -> str | None:
    cell = cell.rstrip()
    return None if cell in ("?", "") else _unquoted(cell)


def _is_like_csv(piece: str) -> bool:
    quotes = [quote for quote in "'\"" if quote in piece]  # one character is found far sooner
    marks = ["{", "%", "\\", *(f"{quote}?{quote}" for quote in quotes)]
    return len(quotes) < 2 and not any(mark in piece for mark in marks)


def _split_rows(
    piece: str, line: int, declarations: list[Declaration], name: str
) -> Iterator[CellBlock]:
    omitted = [declared.values[0] if declared.values else "0" for declared in declarations]
    numbered = enumerate(map(_without_comment, piece.split("\n")), line)
    filled = ((line, row) for line, row in numbered if row)
    while some := list(islice(filled, CELLS_IN_A_BLOCK // len(omitted))):
        rows = [_row(row, omitted, f"{name}, line {line}") for line, row in some]
        yield CellBlock.of(rows, [line for line, _ in some], len(omitted))


def _row(row: str, omitted: list[str], where: str) -> list[str | None]:
    if row.endswith("}") and (weight := _WEIGHT.search(row)):
        if weight[1].rstrip("0").rstrip(".") != "1" or weight[1].startswith("10"):
            raise EliseError(f"{where}: the row has a weight. Examples have none, so remove it.")
        row = row[: weight.start()]
    width = len(omitted)
    if row.startswith("{") and row.endswith("}"):
        full: list[str | None] = list(omitted)
        for index, cell in _cells(row[1:-1], _SPARSE_CELL, where) if row[1:-1].strip() else ():
            if int(index) >= width:
                raise EliseError(
                    f"{where}: there is no attribute {index}; they count from 0 to {width - 1}."
                )
            full[int(index)] = _value(cell)
        return full
    values = [_value(cell) for cell in _cells(row, _DENSE_CELL, where)]
    if len(values) < width or any(values[width:]):
        raise EliseError(
            f"{where}: found {len(values)} values, but there are {width} attributes. "
            "Correct the row, with ? for a missing value."
        )
    return values[:width]
