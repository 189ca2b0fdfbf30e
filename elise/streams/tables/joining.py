"""Which rows are updates of one event, and which event a row of a second table is about."""

import numpy as np
import pandas as pd

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.words import counted
from elise.streams.readers.table import Table
from elise.streams.tables.ids import Ids
from elise.streams.tables.layout import Layout


def first_rows(ids: Ids, times: Floats | None, n_rows: int, notes: list[str]) -> Ints:
    """Return for each row the first one with its id and its time: the event that it updates."""
    first, codes = np.arange(n_rows), ids.codes[:n_rows]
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


def join(
    table: Table, labels: Table, layout: Layout, ours: Ids, events: Mask, notes: list[str]
) -> tuple[Ints, Ints]:
    """Return the pairs of an event's row and a row of `labels` that have the same id."""
    name = str(layout.on)
    theirs = Ids(labels.columns[labels.find(name, "on")])
    wanted = ours.codes_of(theirs)
    rows = np.flatnonzero(events & (ours.codes[: len(events)] >= 0))
    keys = ours.codes[rows]
    counts = np.bincount(keys, minlength=int(ours.codes.max()) + 2)  # the last is for no id at all
    matches = counts[wanted]
    _account_for_strays(table, labels, name, theirs, matches == 0, notes)
    if layout.id in (None, layout.on) and (matches > 1).any():
        key = wanted[(matches > 1).argmax()]
        one, other = rows[keys == key][:2].tolist()
        raise EliseError(
            f"{table.where(other)}: {_spelled(ours, other)} in the column {name!r} also names "
            f"another event ({table.where(one)}), so its outcome could belong to either. Make "
            "the ids distinct or, if it belongs to both, set id to the column that names each."
        )
    lines = np.repeat(np.arange(labels.n_rows), matches)
    # The events of one id stand together when sorted, and each of its outcomes goes to them all.
    starts = (counts.cumsum() - counts)[wanted] - (matches.cumsum() - matches)
    return rows[np.argsort(keys, kind="stable")][starts[lines] + np.arange(len(lines))], lines


def _are_shared(codes: Ints) -> Mask:
    counts = np.bincount(codes.astype(int) + 1)
    counts[0] = 0  # rows with no id share nothing
    return np.roll(counts, -1)[codes] > 1


def _spelled(ids: Ids, row: int) -> str:
    [name] = ids.spelled(slice(row, row + 1))
    return "no id" if name is None else repr(name)


def _account_for_strays(
    table: Table, labels: Table, name: str, ids: Ids, stray: Mask, notes: list[str]
) -> None:
    if not stray.any():
        return
    row = int(stray.argmax())
    spelled = _spelled(ids, row)
    if stray.all():
        raise EliseError(
            f"{labels.where(row)} has {spelled} in the column {name!r}, and neither this row nor "
            f"any other matches one of {table.name}. Check that on names the same id in both."
        )
    notes.append(
        f"{stray.mean():.1%} of the outcomes ({stray.sum():,}) belong to no event, and are not "
        f"used. The first has {spelled} ({labels.where(row)})."
    )
