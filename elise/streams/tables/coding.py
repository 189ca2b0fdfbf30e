"""Turning the columns of a table into attributes and side columns."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from elise.core import limits
from elise.core.arrays import Array, Floats
from elise.core.errors import EliseError
from elise.streams.readers.columns import (
    Column,
    Numbers,
    Text,
    Times,
    as_text,
    whole_numbers_merged,
)
from elise.streams.readers.dates import (
    UnsettledOrder,
    looks_like_dates,
    read_clock_times,
    read_dates,
)
from elise.streams.readers.numbers import are_codes, read_numbers
from elise.streams.readers.table import FLAGS, Table
from elise.streams.schema import Attribute
from elise.streams.tables.layout import Layout
from elise.streams.tables.ordering import Rows, part
from elise.streams.tables.source_types import type_of_numbers, type_of_text

_FEWEST_IDENTIFIERS = 50
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|key)|index|row|unnamed: 0|column 1)|.*[a-z](Id|ID)"
)


@dataclass(frozen=True, eq=False)
class Coded:
    """An attribute and its values in file order. A nominal one has a table of `codes`."""

    attribute: Attribute
    values: Array
    codes: Floats | None = None  # for each word; the last entry is NaN, for a missing value
    dated: bool = False

    def take(self, rows: Rows) -> Array:
        return self.values[rows] if self.codes is None else self.codes.take(self.values[rows])


def typed(table: Table, name: str, layout: Layout) -> Column:
    """Return a column as the numbers, date-times or text that it holds."""
    column = table.columns[name]
    if name in layout.nominal:
        return whole_numbers_merged(as_text(column))
    if not isinstance(column, Text):
        return column
    if name in table.date_formats:
        return read_dates(column, name, table.where, table.date_formats[name])
    required = name in layout.numeric
    if column.nominal and not required:
        return column
    if dates := _dates(table, name, column, layout):
        return dates
    if not required and are_codes(column):
        return column
    numbers = read_clock_times(column)
    return numbers or read_numbers(column, name, table.where, table.decimal, required) or column


def _dates(table: Table, name: str, text: Text, layout: Layout) -> Times | None:
    if layout.date_format and "%" in layout.date_format:
        with suppress(EliseError):
            return read_dates(text, name, table.where, layout.date_format)
    if not looks_like_dates(text):
        return None
    try:
        return read_dates(text, name, table.where, day_first=layout.day_first)
    except UnsettledOrder as error:
        raise EliseError(
            f"{error} If these are not dates, list the column under nominal."
        ) from None
    except EliseError:  # such as version numbers
        return None


def why_useless(name: str, column: Column) -> str | None:
    """Return why a column should not be an attribute, if it is empty or identifies its rows."""
    if not isinstance(column, Text):
        if np.isnan(column.values[0]) and column.missing().all():
            return "it has no values"
        if isinstance(column, Numbers) and _IDENTIFIER_NAME.fullmatch(name):
            values = column.values
            whole = len(values) >= _FEWEST_IDENTIFIERS and (values == np.floor(values)).all()
            if whole and pd.Index(values).is_unique:
                return "an identifier: a different whole number in every row"
        return None
    if len(column.words) < _FEWEST_IDENTIFIERS:
        return None if len(column.words) else "it has no values"
    counts = np.bincount(column.codes[column.codes >= 0])
    distinct, filled = np.count_nonzero(counts), counts.sum()
    if distinct > limits.DISTINCT_VALUES or distinct >= max(_FEWEST_IDENTIFIERS, filled / 2):
        return f"an identifier or free text: {distinct:,} different values in {filled:,} rows"
    return None


def code_attribute(
    table: Table, name: str, column: Column, orders: list[Rows], zone: str | None
) -> Coded:
    """Return an attribute. Nominal values are numbered as they first appear in `orders`."""
    if not isinstance(column, Text):
        _refuse_infinite(table, name, column.values)
        attribute = Attribute(name, source=type_of_numbers(column, zone))
        return Coded(attribute, column.values, dated=isinstance(column, Times))
    seen = pd.unique(column.codes[part(orders[0], 0, 4096)])  # mostly, the first rows hold them all
    if np.count_nonzero(seen >= 0) < len(column.words):
        seen = pd.unique(np.concatenate([column.codes[rows] for rows in orders]))
    seen = seen[seen >= 0]
    what = f"{table.name}: different values in the column {name!r}"
    limits.refuse_above(limits.DISTINCT_VALUES, len(seen), what, "List it under ignore.")
    codes = np.full(len(column.words) + 1, np.nan)
    codes[seen] = np.arange(len(seen))
    values = tuple(column.words.take(seen).to_pylist())
    return Coded(Attribute(name, values, type_of_text(column, values)), column.codes, codes)


def _refuse_infinite(table: Table, name: str, values: Array) -> None:
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        raise EliseError(
            f"{table.where(int(infinite.argmax()))}: the value in the column {name!r} is "
            "infinite. Give a number, leave it empty, or list the column under ignore."
        )


def side_column(table: Table, name: str) -> Floats:
    """Return a column of numbers or of yes-or-no flags, with NaN where it is empty."""
    column = table.columns[name]
    if isinstance(column, Text):
        words = [word.lower() for word in column.words.slice(0, 50).to_pylist()]
        if all(word in FLAGS for word in words) and len(words) == len(column.words):
            return column.spread(np.array([FLAGS[word] for word in words], float))
        numbers = read_numbers(column, name, table.where, table.decimal, required=True)
        assert numbers is not None
        column = numbers
    _refuse_infinite(table, name, column.values)
    return np.asarray(column.values, float)
