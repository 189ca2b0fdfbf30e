"""The table of a CSV file or a sheet, which declares no types and may hold rows of other kinds."""

import re
from collections.abc import Iterator

import pyarrow.compute as pc

from elise.core import limits
from elise.core.errors import EliseError
from elise.streams.readers.cells import CellBlock, CellBlocks, Lines, collect, planned_kinds
from elise.streams.readers.columns import Column, Text, matches
from elise.streams.readers.header import ROWS_SEEN, Header
from elise.streams.readers.numbers import find_decimal
from elise.streams.readers.table import (
    FLAGS,
    MISSING,
    WORDS_IN_DOUBT,
    Options,
    Table,
    described,
    named,
)

_TOTAL = re.compile(r"\s*(grand total|totals?|sum):?\s*", re.IGNORECASE)
_VERDICTS = {*FLAGS, "good", "bad", "pass", "fail", "ok", "nok", "fraud", "legit"}


def table_of(
    blocks: CellBlocks, header: Header, lines: Lines, options: Options, form: str
) -> Table:
    """Return the table below a header. `form` says what kind of file it is."""
    missing = MISSING if options.missing is None else options.missing
    kinds = planned_kinds(header.names, options, header.last)

    def checked_blocks() -> Iterator[CellBlock]:
        return _refusing_totals(blocks, lines)

    classes = named(options.class_ or header.last, header.names)
    ids = [found for name in options.ids for found in named(name, header.names)]
    ids = [name for name in ids if name not in classes]
    columns = collect(checked_blocks, header.names, kinds, lines, missing, header.decimal, ids)
    texts = (_some_words(c) for n, c in columns.items() if isinstance(c, Text) and n not in ids)
    decimal = header.decimal or find_decimal(texts, header.points_are_usual)
    remarks = ["decimal commas" if decimal == "," else "", header.remark]
    for name, written in zip(header.names, header.written, strict=True):
        if isinstance(column := columns[name], Text):
            column, gaps = column.tidied(()), missing
            if name in classes and options.missing is None:
                times = [columns[n] for time in options.named for n in named(time, list(columns))]
                gaps, remark = _gaps_among_classes(column, times)
                remarks.append(remark)
            columns[name] = column.without(gaps)
        if not written and columns[name].missing().all() and name not in kinds:
            del columns[name]
    _refuse_second_header({n: c for n, c in columns.items() if kinds.get(n) != "unread"}, lines)
    form = described(form, header.written, header.names, *remarks)
    return Table(lines.name, columns, lines.n_rows, lines, form, decimal=decimal)


def _some_words(text: Text) -> list[str]:
    """Return the first words, and the first with a point or a comma, however late they come."""
    marked = text.words.filter(pc.match_substring_regex(text.words, "[.,]"))
    return [*text.words[:ROWS_SEEN].to_pylist(), *marked[:ROWS_SEEN].to_pylist()]


def _gaps_among_classes(classes: Text, times: list[Column]) -> tuple[tuple[str, ...], str]:
    """Return the words that mean no class, and a remark on those that could be a class.

    NA is North America beside EU and APAC, and R's gap beside 0 and 1, or fraud and legit.
    """
    words = classes.words.slice(0, limits.CLASSES).to_pylist()
    doubtful = [word for word in WORDS_IN_DOUBT if word in words]
    rows = classes.spread(matches(classes.words, "|".join(doubtful)), False)
    untimed = (time.tidied(MISSING) if isinstance(time, Text) else time for time in times)
    if not doubtful or any(time.missing()[rows].all() for time in untimed):
        return MISSING, ""
    others = [word for word in words if word not in MISSING]
    are_codes = len(others) > 1 and all(word.isupper() for word in others)
    if "NA" in words and are_codes and not all(word.lower() in _VERDICTS for word in others):
        remark = """'NA' is a class; if it is a gap, set missing = ["NA"]"""
        return tuple(word for word in MISSING if word != "NA"), remark
    spelled = " or ".join(map(repr, doubtful))
    return MISSING, f"{spelled} means no class; if it is one, set missing = []"


def _refusing_totals(blocks: CellBlocks, lines: Lines) -> Iterator[CellBlock]:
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
