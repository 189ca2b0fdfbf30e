"""Excel workbooks. Formulas are not computed: a cell holds the value that was last saved."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from elise.core.errors import EliseError, suggest
from elise.streams.readers.cells import CELLS_IN_A_BLOCK, CellBlock, Lines
from elise.streams.readers.columns import Text
from elise.streams.readers.header import ROWS_SEEN, Header, NumberedRow, find_header, is_blank
from elise.streams.readers.table import Options, Table, named
from elise.streams.readers.undeclared import table_of


def read_sheet(path: Path, options: Options) -> Table:
    import openpyxl

    # openpyxl warns of styles and extensions that it drops, and fails in many ways on damage.
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        try:
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                return _table(_sheet(book, path.name, options.sheet), path.name, options)
        except EliseError:
            raise
        except Exception as error:
            raise EliseError(
                f"{path.name} is damaged, locked with a password, or no xlsx workbook ({error}). "
                "Save it again as xlsx or CSV."
            ) from None


def _sheet(book: Any, name: str, wanted: str | int | None) -> Any:
    titles = [sheet.title for sheet in book.worksheets]
    if isinstance(wanted, int) and 1 <= wanted <= len(titles):
        return book.worksheets[wanted - 1]
    if wanted is not None:
        if found := named(str(wanted), titles):
            return book[found[0]]
        raise EliseError(f"{name} has no sheet {wanted!r}. {suggest(str(wanted), titles)}")
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _holds_a_table(sheet)] if len(visible) > 1 else []
    if len(tables) > 1:
        listed = ", ".join(sheet.title for sheet in tables)
        raise EliseError(f"{name} has tables on several sheets. Set sheet to one of: {listed}.")
    return (tables or visible or book.worksheets)[0]


def _holds_a_table(sheet: Any) -> bool:
    return sum(sum(map(bool, cells)) > 1 for _, cells in islice(_rows(sheet), 50)) > 1


def _rows(sheet: Any, decimal: str | None = None) -> Iterator[NumberedRow]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value, decimal) for value in values]
        if not is_blank(cells):
            yield number, cells


def _text(value: Any, decimal: str | None) -> str:
    if isinstance(value, timedelta):
        return str(pd.Timedelta(value))
    if isinstance(value, float):  # spelled like the numbers that are stored as text
        return repr(value).replace(".", decimal or ".")
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return "" if value is None else str(value)


def _table(sheet: Any, name: str, options: Options) -> Table:
    first_rows = list(islice(_rows(sheet, options.decimal), ROWS_SEEN))
    width = max((len(cells) for _, cells in first_rows), default=0)
    first_rows = [(line, _fitted(cells, width)) for line, cells in first_rows]
    header = find_header(first_rows, name, options, points_are_usual=True)
    width = len(header.names)

    def blocks() -> Iterator[CellBlock]:
        rows = (row for row in _rows(sheet, header.decimal) if row[0] >= header.first_line)
        while some := list(islice(rows, CELLS_IN_A_BLOCK // width)):
            for line, cells in some:
                if not is_blank(cells[width:]):
                    raise EliseError(
                        f"{name}, row {line}: there is a value to the right of the table. "
                        "Remove it, or give its column a name."
                    )
            yield CellBlock.of([_fitted(c, width) for _, c in some], [n for n, _ in some], width)

    form = f"xlsx, sheet {sheet.title}"
    codes = _codes(sheet, header)
    options = replace(options, as_text=(*options.as_text, *codes))
    table = table_of(blocks, header, Lines(name, "row"), options, form)
    for code in codes:
        if isinstance(column := table.columns[code], Text):
            table.columns[code] = replace(column, nominal=True)
    return table


def _codes(sheet: Any, header: Header) -> list[str]:
    """Return the columns of numbers that are shown with leading zeros, and those of digits in text
    cells, unless the sheet has all its numbers so.
    """
    rows = islice(sheet.iter_rows(min_row=header.first_line), ROWS_SEEN)
    columns = [
        [cell for cell in cells if cell is not None and cell.value not in (None, "")]
        for cells in zip_longest(*rows)
    ]
    has_numbers = any(type(cell.value) in (int, float) for cells in columns for cell in cells)

    def is_code(cell: Any) -> bool:
        if isinstance(cell.value, str):
            return has_numbers and cell.value.isdigit()
        return type(cell.value) is int and bool(re.fullmatch("000+", cell.number_format or ""))

    named_columns = zip(header.names, columns, strict=False)
    return [name for name, cells in named_columns if cells and all(map(is_code, cells))]


def _fitted(cells: list[str], width: int) -> list[str]:
    return list(islice(chain(cells, [""] * width), width))
