"""Noticing a log with a row for each update of an event, where no id says so."""

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.streams.readers.columns import Numbers, Times
from elise.streams.readers.table import Table
from elise.streams.tables.layout import Layout
from elise.streams.tables.log import LoggedRows
from elise.streams.tables.ordering import Rows, part

_ROWS_SEEN = 5_000
_FEWEST_IDS = 10
_FEWEST_REPEATS = 0.05  # of the rows
_NEARLY_ALL = 0.99


def check_for_updates(
    table: Table, layout: Layout, log: LoggedRows, rows: Rows, times: Floats, notes: list[str]
) -> None:
    """Refuse rows that look like updates if they differ in class, and otherwise add a note.

    The times are those of `rows`, in order.
    """
    if log.logged_times is None or log.timed is None:
        return
    rows, times = part(rows, 0, _ROWS_SEEN), times[:_ROWS_SEEN]
    label_times = np.where(log.timed[rows], log.logged_times[rows], np.inf)
    classes = log.logged_words[rows]
    if np.count_nonzero(np.diff(times) == 0) < _FEWEST_REPEATS * len(times):
        return
    spoken_for = {layout.time, layout.label_column, layout.class_, *layout.keep, *layout.ignore}
    for name, column in table.columns.items():
        if name in spoken_for or isinstance(column, Times):
            continue
        ids = (column.values if isinstance(column, Numbers) else column.codes)[rows]
        if not (ids == np.floor(ids)).all() or not _names_events(ids, times, label_times):
            continue
        earlier, repeats = _repeats(ids)
        found = (
            f"rows with the same value in the column {name!r} have the same time, so they look "
            f'like updates of one event. If they are, set id = "{name}". If each is an event of '
            "its own, list the column under ignore or keep."
        )
        if (classes[earlier] != classes[repeats]).any():
            raise EliseError(f"{table.name}: {found}")
        notes.append(found.replace("rows", "Rows", 1))
        return


def _repeats(values: Array) -> tuple[Ints, Ints]:
    """Return the rows whose value comes again, and the rows in which it next does."""
    order = np.argsort(values, kind="stable")
    same = values[order][1:] == values[order][:-1]
    return order[:-1][same], order[1:][same]


def _names_events(ids: Array, times: Floats, label_times: Floats) -> bool:
    earlier, repeats = _repeats(ids)
    if len(repeats) < _FEWEST_REPEATS * len(ids) or len(ids) - len(repeats) < _FEWEST_IDS:
        return False
    if (times[earlier] == times[repeats]).mean() < _NEARLY_ALL:
        return False
    if (ids[1:] != ids[:-1])[np.diff(times) == 0].mean() > 1 - _NEARLY_ALL:
        return True
    # A value that only follows the time, as a day's number does, has no outcome of its own.
    both = np.isfinite(label_times[earlier]) & np.isfinite(label_times[repeats])
    if not both.any():
        return bool(np.isfinite(label_times).any())
    shared = (label_times[earlier] == label_times[repeats])[both].mean() >= _NEARLY_ALL
    delays = (label_times - times)[np.isfinite(label_times)]
    return bool(shared and len(np.unique(delays.round(6))) >= _FEWEST_IDS)
