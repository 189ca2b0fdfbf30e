"""Which rows are updates of one event, and which event a row of a second table is about."""

import numpy as np
import pandas as pd

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.words import counted
from elise.streams.readers.columns import Column
from elise.streams.readers.table import Table, blank
from elise.streams.tables.doubt import Doubt
from elise.streams.tables.ids import id_codes, spelled
from elise.streams.tables.layout import Layout
from elise.streams.tables.ordering import by_code

_MANY_STRAYS = 0.05  # of the outcomes


def link(
    table: Table,
    labels: Table | None,
    layout: Layout,
    times: Floats | None,
    n_rows: int,
    notes: list[str],
) -> tuple[Mask, Ints, Ints]:
    """Return which rows are events, and the pairs of an event's row and a row with its outcome."""
    rows = np.arange(n_rows, dtype=np.int32)

    def first_rows_by(name: str) -> Ints:
        codes, _ = id_codes(table.columns[name], blank(0))
        return _first_rows(codes[:n_rows], times, notes)

    if labels is None:
        events = rows if layout.id is None else first_rows_by(layout.id)
        return events == rows, events, rows
    on = str(layout.on)
    keys, wanted = id_codes(table.columns[on], labels.columns[labels.find(on, "on")])
    if layout.id is None or layout.id == on:
        played = _first_rows(keys[:n_rows], times, notes) == rows
    else:
        played = first_rows_by(layout.id) == rows
    keys = np.where(played, keys[:n_rows], -1)
    return played, *_join(table, labels, layout, keys, wanted, notes)


def _first_rows(codes: Ints, times: Floats | None, notes: list[str]) -> Ints:
    """Return for each row the first one with its id and its time: the event that it updates."""
    first = np.arange(len(codes), dtype=np.int32)
    shared = np.flatnonzero(_are_shared(codes))
    if not len(shared):
        return first
    if times is not None:
        rows = pd.Series(shared).groupby([codes[shared], times[shared]], dropna=False)
        first[shared] = rows.transform("first")
    are_events = first[shared] == shared
    if not are_events.all():
        n_events = len(np.unique(first[shared[~are_events]]))
        notes.append(
            f"Rows with the same id and time are one event, with the attributes of the first row "
            f"and the class of the last ({counted(n_events, 'event')} in "
            f"{n_events + (~are_events).sum():,} rows)."
        )
    if n_apart := _are_shared(codes[shared[are_events]]).sum():
        notes.append(f"Some rows share an id, and stay separate events ({n_apart:,}).")
    return first


def _join(
    table: Table, labels: Table, layout: Layout, keys: Ints, wanted: Ints, notes: list[str]
) -> tuple[Ints, Ints]:
    """Return the pairs of rows that have the same code, other than -1."""
    name = str(layout.on)
    (rows, sorted_keys), (lines, sorted_wanted) = by_code(keys), by_code(wanted)
    counts = np.bincount(sorted_keys, minlength=int(wanted.max()) + 1).astype(np.int32)
    matches = counts[sorted_wanted]
    stray = np.ones(labels.n_rows, bool)
    stray[lines] = matches == 0
    _account_for_strays(table, labels, name, stray, notes)
    if layout.id in (None, layout.on) and (matches > 1).any():
        one, other = np.flatnonzero(keys == wanted[lines[matches > 1].min()])[:2].tolist()
        raise EliseError(
            f"{table.where(other)}: {_quoted(table.columns[name], other)} in the column {name!r} "
            f"also names another event ({table.where(one)}), so its outcome could belong to "
            "either. Make the ids distinct or, if it belongs to both, set id to the column that "
            "names each."
        )
    # The events of one id stand together, and each of its outcomes goes to them all.
    offsets = (counts.cumsum(dtype=np.int32) - counts)[sorted_wanted]
    offsets -= matches.cumsum(dtype=np.int32) - matches
    places = np.repeat(offsets, matches)
    places += np.arange(len(places), dtype=np.int32)
    return rows[places], np.repeat(lines, matches)


def _are_shared(codes: Ints) -> Mask:
    are_shared = np.bincount(codes + 1) > 1
    are_shared[0] = False  # rows with no id share nothing
    return np.roll(are_shared, -1)[codes]


def _quoted(ids: Column, row: int) -> str:
    [name] = spelled(ids, slice(row, row + 1))
    return "no id" if name is None else repr(name)


def _account_for_strays(
    table: Table, labels: Table, name: str, stray: Mask, notes: list[str]
) -> None:
    if not stray.any():
        return
    row = int(stray.argmax())
    found = _quoted(labels.columns[labels.find(name, "on")], row)
    if stray.all():
        raise EliseError(
            f"{labels.where(row)} has {found} in the column {name!r}, and neither this row nor "
            f"any other matches one of {table.name}. Check that on names the same id in both."
        )
    note = (
        f"{stray.mean():.1%} of the outcomes ({stray.sum():,}) belong to no event, and are not "
        f"used. The first has {found} ({labels.where(row)})."
    )
    notes.append(Doubt(note) if stray.mean() >= _MANY_STRAYS else note)
