"""Weka's ARFF files, dense and sparse.

liac-arff splits the rows that CSV rules do not cover. Its reader of headers is not used: it
refuses dates, cuts 1.7 to 1 in an integer attribute, and can hang on a long list of values.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import arff

from elise.core.errors import EliseError
from elise.streams.readers import files
from elise.streams.readers.cells import CELLS_IN_A_BLOCK, Block, Lines, split_pieces
from elise.streams.readers.declared import Declaration, declared_columns, null_where
from elise.streams.readers.delimited import split_cells
from elise.streams.readers.table import Options, Table, column_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+" """.strip()
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.+)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%'\"])*+(?=%)")
_WEIGHT = re.compile(r",\s*+\{\s*+([\d.]++)\s*+\}$")
_JAVA = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"}
_JAVA |= {"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"}
_JAVA |= {"SSS": "%f", "a": "%p", "Z": "%z", "X": "%z", "XXX": "%z", "EEE": "%a", "z": "%Z"}


def read_arff(path: Path, options: Options) -> Table:
    encoding = options.encoding
    declarations, first_line = _header(path, encoding)
    names = column_names([declared.name for declared in declarations], path.name)
    declarations = [replace(d, name=name) for d, name in zip(declarations, names, strict=True)]
    padded = any(value != value.strip() for d in declarations for value in d.values or ())

    def split(piece: str, line: int) -> Iterator[Block]:
        if padded or not _is_like_csv(piece):
            yield from _split_by_liac(piece, line, declarations, path.name)
        else:
            block = split_cells(piece.replace("'", '"'), line, len(names), ",", path.name)
            yield Block([null_where(cells, ["?"]) for cells in block.cells], block.lines)

    def blocks() -> Iterator[Block]:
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
        date_formats={d.name: d.date_format for d in declarations if d.date_format},
    )


def _header(path: Path, encoding: str | None) -> tuple[list[Declaration], int]:
    declarations: list[Declaration] = []
    rows = (row for piece in files.pieces(path, encoding) for row in piece[:-1].split("\n"))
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
        name, kind = re.sub(r"\\(.)", r"\1", _unquoted(found[1])), found[2]
        word, *rest = kind.split(maxsplit=1)
        if kind.startswith("{") and kind.endswith("}"):
            values = tuple(filter(None, _values(kind[1:-1].strip(), where)))
            if values:
                return Declaration(name, "nominal", values)
        elif word.lower() in ("numeric", "real", "integer"):
            return Declaration(name, "numeric")
        elif word.lower() == "string":
            return Declaration(name, "nominal")
        elif word.lower() == "date":
            return Declaration(name, "date", date_format=strptime_format(_unquoted("".join(rest))))
    raise EliseError(
        f"{where}: {row[:80]!r} is not an attribute that can be read. Write @attribute, a name, "
        "and then numeric, string, date or a list of values in braces."
    )


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def strptime_format(java: str) -> str | None:
    """Return a pattern of Java's SimpleDateFormat for `strptime`, or None if there is none.

    >>> strptime_format("yyyy-MM-dd'T'HH:mm")
    '%Y-%m-%dT%H:%M'
    """
    parts = [found[0] for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", java)]
    if not parts or any(part[0].isalpha() and part not in _JAVA for part in parts):
        return None
    return "".join(_JAVA.get(part) or part.strip("'").replace("%", "%%") for part in parts)


def _values(row: str, where: str) -> Any:
    try:
        return arff._parse_values(row)
    except (arff.ArffException, ValueError, NameError):  # the last, for a \u escape
        raise EliseError(
            f"{where}: {row[:80]!r} cannot be split into values. Put a value with spaces or "
            "commas in quotes, and close every quote and brace."
        ) from None


def _is_like_csv(piece: str) -> bool:
    mixed_quotes = "'" in piece and '"' in piece
    return not mixed_quotes and not any(mark in piece for mark in ("{", "%", "\\", "'?'", '"?"'))


def _split_by_liac(
    piece: str, line: int, declarations: list[Declaration], name: str
) -> Iterator[Block]:
    omitted = [declared.values[0] if declared.values else "0" for declared in declarations]
    numbered = enumerate(map(_without_comment, piece.split("\n")), line)
    filled = ((line, row) for line, row in numbered if row)
    while some := list(islice(filled, CELLS_IN_A_BLOCK // len(omitted))):
        rows = [_row(row, omitted, f"{name}, line {line}") for line, row in some]
        yield Block.of(rows, [line for line, _ in some], len(omitted))


def _row(row: str, omitted: list[str], where: str) -> list[str]:
    if row.endswith("}") and (weight := _WEIGHT.search(row)):
        if weight[1].rstrip("0").rstrip(".") != "1" or weight[1].startswith("10"):
            raise EliseError(f"{where}: the row has a weight. Examples have none, so remove it.")
        row = row[: weight.start()]
    values, width = _values(row, where), len(omitted)
    if isinstance(values, dict):
        if max(values, default=0) >= width:
            raise EliseError(
                f"{where}: there is no attribute {max(values)}; they count from 0 to {width - 1}."
            )
        full = omitted.copy()
        for index, value in values.items():
            full[index] = value
        return full
    if len(values) < width or any(values[width:]):
        raise EliseError(
            f"{where}: found {len(values)} values, but there are {width} attributes. "
            "Correct the row, with ? for a missing value."
        )
    return list(values[:width])
