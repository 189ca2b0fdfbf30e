"""A file as named columns, and the options with which it is read."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from elise.core import limits
from elise.core.errors import EliseError, suggest
from elise.streams.readers.columns import Column, Numbers, Text, concatenate

WORDS_IN_DOUBT = ("NA", "N/A", "n/a", "NULL", "null")  # mostly gaps, but now and then a value
MISSING = (*WORDS_IN_DOUBT, "?", "#N/A", "<NA>", "NaN", "nan", "NaT", "\\N")
FLAGS = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}


@dataclass(frozen=True)
class Options:
    """How to read a file. What is None is worked out from the file."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | int | None = None
    sheet: str | int | None = None
    names: Path | None = None
    missing: tuple[str, ...] | None = None
    class_: str | None = None
    as_text: tuple[str, ...] = ()  # columns, besides the class, in which 007 is not 7
    named: tuple[str, ...] = ()  # the time columns, which may be in the index of a DataFrame
    ids: tuple[str, ...] = ()  # columns that name rows, and have few words in common
    ignore: tuple[str, ...] = ()  # columns that a reader may leave empty


@dataclass(frozen=True, eq=False)
class Table:
    """Columns in file order. `where` names a row for a message, such as 'loans.csv, line 12'."""

    name: str
    columns: dict[str, Column]
    n_rows: int
    where: Callable[[int], str]
    format: str
    class_: str | None = None  # where the format itself names the class
    unused: tuple[str, ...] = ()  # columns that the format says are no attributes
    declared: dict[str, tuple[str, ...]] = field(default_factory=dict)  # lists of values
    decimal: str | None = None
    date_formats: dict[str, str] = field(default_factory=dict)

    def find(self, name: str, setting: str) -> str:
        """Return the column that a setting names, whatever its letter case and stray spaces."""
        found = named(name, list(self.columns))
        if len(found) == 1:
            return found[0]
        problem = "fits several columns" if found else "is not a column"
        raise EliseError(
            f"{self.name}: {setting} names {name!r}, which {problem}. "
            + suggest(name, found or self.columns)
        )


def folded(name: str) -> str:
    """Return what is left of a name without letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def named(name: str, names: Sequence[str]) -> list[str]:
    """Return the names that a user could mean by `name`. An exact match wins."""
    return [name] if name in names else [other for other in names if folded(other) == folded(name)]


def column_names(header: Sequence[str], where: str) -> list[str]:
    """Return distinct names. A column without one is called after its position.

    >>> column_names(["", " net  amount ", "net amount"], "loans.csv")
    ['column 1', 'net amount', 'net amount (2)']
    """
    advice = "Remove the columns that are not needed."
    limits.refuse_above(limits.COLUMNS, len(header), f"{where}: columns", advice)
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in header]
    names = [name or f"column {position}" for position, name in enumerate(names, 1)]
    taken, seen = set(names), Counter[str]()
    for position, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            names[position] = f"{name} ({seen[name]})"
    return names


def described(form: str, header: Sequence[str], names: Sequence[str], *remarks: str) -> str:
    """Return the kind of a file with remarks, and with the names that repeated columns got."""
    repeated = [
        f"a further column {written.strip()!r} is called {name!r}"
        for written, name in zip(header, names, strict=True)
        if written.strip() and folded(written) != folded(name)
    ]
    return ", ".join(filter(None, [form, *remarks, *repeated]))


def blank(n_rows: int) -> Numbers:
    """Return a column with no values, which takes no memory."""
    return Numbers(np.broadcast_to(np.nan, n_rows))


def text_in_some(tables: Sequence[Table]) -> tuple[str, ...]:
    """Return the columns that are text in one table, but were read as numbers in another."""
    kinds = [{folded(name): type(column) for name, column in t.columns.items()} for t in tables]
    return tuple(name for name in kinds[0] if {Text, Numbers} <= {kind.get(name) for kind in kinds})


def stack(main: Table, tables: Sequence[Table]) -> Table:
    """Return tables one below the other, with the columns of `main`. Absent ones are blank."""
    if len(tables) == 1:
        return main
    starts = [0, *accumulate(table.n_rows for table in tables)]

    def part(table: Table, name: str) -> Column:
        found = named(name, list(table.columns))
        return table.columns[found[0]] if found else blank(table.n_rows)

    def where(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return tables[index].where(row - starts[index])

    columns = {name: concatenate([part(table, name) for table in tables]) for name in main.columns}
    return replace(main, columns=columns, n_rows=starts[-1], where=where)
