"""The classes of a log's rows, in the order in which they are played."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Ints
from elise.core.errors import EliseError
from elise.core.words import listed
from elise.streams.readers.table import Table
from elise.streams.stream import UNKNOWN, Revised
from elise.streams.tables.classes import check_classes
from elise.streams.tables.layout import Layout
from elise.streams.tables.log import LoggedRows
from elise.streams.tables.ordering import Rows, length
from elise.streams.tables.reports import BLANK, Reports


@dataclass(frozen=True, eq=False)
class LoggedClasses:
    names: tuple[str, ...]
    classes: Ints
    revised: Revised | None
    of_tests: list[Ints]
    silent: int | None


def code_outcomes(
    source: Table, layout: Layout, log: LoggedRows, rows: Rows, tests: list[Ints], notes: list[str]
) -> LoggedClasses:
    """Return the outcomes of some rows. `source` is the table that holds the classes."""
    sides = log.sides
    words = (log.logged_words if log.settled is None else log.settled.words)[rows]
    of_tests = [log.column.codes[test] for test in tests]
    used = np.zeros(len(sides.words) + 1, bool)  # the last is for BLANK
    for some in (words, *of_tests):
        used[some] = True
    used[[*sides.open, BLANK]] = False
    if sides.reported is not None and sides.silent is not None:
        if layout.live:
            used[[sides.reported, sides.silent]] = True
        _require_both_sides(source.name, log, used[sides.reported], used[sides.silent])
    if layout.class_ is not None:
        check_classes(source, layout, log.column, used[: len(log.column.words)])

    names = sorted(word for word, is_used in zip(sides.words, used, strict=False) if is_used)
    codes = np.full(len(used), UNKNOWN, np.int16)
    codes[used] = [names.index(sides.words[word]) for word in np.flatnonzero(used)]
    revised = None
    if log.settled is not None and len(log.settled.revisions):
        revised = _revised(log.settled.revisions, log, rows, codes, notes)
    silent = None if sides.silent is None else int(codes[sides.silent])
    tested: list[Ints] = [codes[some] for some in of_tests]
    return LoggedClasses(tuple(names), codes[words], revised, tested, silent)


def _require_both_sides(where: str, log: LoggedRows, any_reported: bool, any_silent: bool) -> None:
    assert log.sides.reported is not None
    name = log.sides.words[log.sides.reported]
    if not any_reported:
        raise EliseError(
            f"{where}: no row is reported as {name!r} in time, which leaves one class and nothing "
            "to score. Check the label times, or raise horizon or as_of."
        )
    if not any_silent:
        raise EliseError(
            f"{where}: only {name!r} is ever reported, and no other row is as old as the horizon. "
            "That leaves one class and nothing to score. Lower horizon, or give a longer log."
        )


def _revised(
    labels: Reports, log: LoggedRows, rows: Rows, codes: Ints, notes: list[str]
) -> Revised | None:
    positions = np.full(len(log.played), -1)
    positions[rows] = np.arange(length(rows))
    labels = labels[positions[labels.events] >= 0]
    interim = codes[labels.words] == UNKNOWN
    if interim.any():
        words = (repr(log.sides.words[word]) for word in np.unique(labels.words[interim]))
        notes.append(f"Taken as still open: {listed(words)}, which a later row always replaces.")
    # Without a state in between, a label can be followed by its own class, which is no revision.
    kept = labels[~interim]
    earlier = kept[~kept.are_last() & (np.roll(kept.words, -1) != kept.words)]
    if not len(earlier):
        return None
    earlier = earlier[np.argsort(positions[earlier.events], kind="stable")]
    return Revised(positions[earlier.events], earlier.times, codes[earlier.words])
