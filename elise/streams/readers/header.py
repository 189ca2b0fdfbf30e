"""Finding the row of column names below any titles, or that there is none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from elise.core.errors import EliseError
from elise.streams.readers.numbers import find_decimal
from elise.streams.readers.table import MISSING, Options, column_names, folded

NumberedRow: TypeAlias = tuple[int, list[str]]  # a line number, and the cells that start on it
ROWS_SEEN = 200
_GAPS = ("", *MISSING)
_VALUE = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ eETZ]*")  # a number or a date


@dataclass(frozen=True)
class Header:
    """The names of the columns. Rows of data start on `first_line` or later."""

    names: list[str]
    first_line: int
    written: list[str]  # the names as the file has them
    last: str  # the last column that is in use
    decimal: str | None
    points_are_usual: bool  # as a decimal mark, in files of this kind
    remark: str


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def find_header(
    rows: list[NumberedRow], name: str, options: Options, points_are_usual: bool
) -> Header:
    """Return the header of a table, given its first rows."""
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in rows if not is_blank(cells)]
    if not rows:
        raise EliseError(f"{name} is empty. Save or export it again.")
    index = _first_row_of_table(rows, name, options)
    (line, cells), below = rows[index], rows[index + 1 :]
    is_data = options.header is None and _is_data(cells, [cells for _, cells in below], options)
    remark = f"header on line {line}" if index else ""
    if options.header is False or is_data:
        cells, below, remark = [""] * len(cells), rows[index:], "no header row"
    else:
        cells = cells[: max(_reach(cells), _usual([len(cells) for _, cells in below] or [0]))]
    names = column_names(cells, f"{name}, line {line}")
    sample = [row[: len(names)] for _, row in below if len(row) >= len(names)]
    last = names[max(_reach(row) for row in [cells, *sample]) - 1]
    decimal = options.decimal or find_decimal(zip(*sample, strict=True), points_are_usual)
    first_line = below[0][0] if below else line + 1
    return Header(names, first_line, cells, last, decimal, points_are_usual, remark)


def _reach(cells: list[str]) -> int:
    return next((position for position in range(len(cells), 0, -1) if cells[position - 1]), 0)


def _usual(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: item[::-1])[0]


def _first_row_of_table(rows: list[NumberedRow], name: str, options: Options) -> int:
    if options.header is not None and not isinstance(options.header, bool):
        lines = [line for line, _ in rows]
        if options.header not in lines:
            raise EliseError(
                f"{name}: header is {options.header}, but that line is empty or not among the "
                f"first {ROWS_SEEN}. Give the number of the line with the column names."
            )
        return lines.index(options.header)
    width = _usual([sum(map(bool, cells)) for _, cells in rows])
    length = _usual([_reach(cells) for _, cells in rows])
    wide = [
        index
        for index, (_, cells) in enumerate(rows)
        if len(cells) >= length and (options.header is False or sum(map(bool, cells)) > width / 2)
    ]
    if options.class_ is not None:
        for index, (_, cells) in enumerate(rows[:30]):
            if sum(map(bool, cells)) > width / 2 and folded(options.class_) in map(folded, cells):
                return index
    if wide[0] > 0 and _is_data(rows[wide[0]][1], [c for _, c in rows[wide[0] + 1 :]], options):
        above = rows[wide[0] - 1][1]
        if sum(map(bool, above)) > 1 and not any(map(_VALUE.fullmatch, above)):
            return wide[0] - 1  # names, though too few: the first row will say so
    return wide[0]


def _is_data(cells: list[str], below: list[list[str]], options: Options) -> bool:
    """Return whether a first row resembles the rows below it."""
    if not below or (options.class_ is not None and folded(options.class_) in map(folded, cells)):
        return False
    below = [row for row in below if row != cells]
    values, recurring = [], []  # for columns of numbers or dates, and for columns of words
    for index, cell in enumerate(cells):
        column = [row[index] for row in below if index < len(row) and row[index] not in _GAPS]
        if cell in _GAPS or not column:
            continue
        if all(map(_VALUE.fullmatch, column)):
            values.append(cell)
        elif cell in column or len(set(column)) <= len(column) / 5:
            recurring.append(cell in column)
    if not values:
        return sum(recurring) > max(1, len(cells) / 2)
    counted = len(values) > 1 and values == [str(n) for n in range(len(values))]  # by pandas
    alike = any(recurring) if recurring else not counted
    return alike and all(map(_VALUE.fullmatch, values))
