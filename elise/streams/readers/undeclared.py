"""The table of a CSV file or a sheet, which declares no types and may hold rows of other kinds."""

import re
from collections.abc import Iterator

import pyarrow.compute as pc

from elise.core.errors import EliseError
from elise.streams.readers.cells import Block, Blocks, Lines, collect, planned_kinds
from elise.streams.readers.columns import Column, Text
from elise.streams.readers.header import Header
from elise.streams.readers.table import MISSING, Options, Table

_TOTAL = re.compile(r"\s*(grand total|totals?|sum):?\s*", re.IGNORECASE)


def table_of(blocks: Blocks, header: Header, lines: Lines, options: Options, form: str) -> Table:
    """Return the table below a header. `form` says what kind of file it is."""
    missing = MISSING if options.missing is None else options.missing
    kinds = planned_kinds(header.names, options, header.last)

    def checked_blocks() -> Iterator[Block]:
        return _refusing_totals(blocks, lines)

    columns = collect(checked_blocks, header.names, kinds, lines, missing, header.decimal)
    for name, column in list(columns.items()):
        if isinstance(column, Text):
            columns[name] = column.tidied(missing)
        if name in header.unnamed and columns[name].missing().all() and name not in kinds:
            del columns[name]
    _refuse_second_header({n: c for n, c in columns.items() if kinds.get(n) != "unread"}, lines)
    form = ", ".join(
        filter(None, [form, "decimal commas" * (header.decimal == ","), header.remark])
    )
    return Table(lines.name, columns, lines.n_rows, lines, form, decimal=header.decimal)


def _refusing_totals(blocks: Blocks, lines: Lines) -> Iterator[Block]:
    last = None
    for block in blocks():
        last = block if len(block.lines) else last
        yield block
    if last is not None and len(last.lines) > 1:
        first = last.cells[0]
        if _TOTAL.fullmatch(first[-1].as_py()) and pc.equal(first, first[-1]).true_count == 1:
            raise EliseError(f"{lines(lines.n_rows - 1)}: this is a row of totals. Remove it.")


def _refuse_second_header(columns: dict[str, Column], lines: Lines) -> None:
    rows = set()
    for name, column in columns.items():
        if not isinstance(column, Text) or not (own := pc.equal(column.words, name)).true_count:
            return
        rows.add(column.first_row(own.to_numpy(zero_copy_only=False))[0])
    if len(rows) == 1 and len(columns) > 1:
        raise EliseError(f"{lines(rows.pop())}: this row repeats the column names. Remove it.")
