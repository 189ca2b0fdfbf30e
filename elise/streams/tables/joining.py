"""Ids: which rows are updates of one event, and which event a row of a second table is about."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.words import counted
from elise.streams.readers.columns import Text, as_text
from elise.streams.readers.table import Table
from elise.streams.tables.layout import Layout


def first_rows(ids: Text, times: Floats | None, n_rows: int, notes: list[str]) -> Ints:
    """Return for each row the first one with its id and its time: the event that it updates."""
    first, codes = np.arange(n_rows), ids.codes[:n_rows]
    shared = np.flatnonzero(_are_shared(codes, len(ids.words)))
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
    if n_apart := _are_shared(codes[shared[are_events]], len(ids.words)).sum():
        notes.append(f"Some rows share an id, and stay separate events ({n_apart:,}).")
    return first


def join(
    table: Table, labels: Table, layout: Layout, events: Mask, notes: list[str]
) -> tuple[Ints, Ints]:
    """Return the pairs of an event's row and a row of `labels` that have the same id."""
    name = str(layout.on)
    ours, theirs = as_text(table.columns[name]), as_text(labels.columns[labels.find(name, "on")])
    wanted = theirs.spread(_positions(theirs.words, ours.words), -1)
    rows = np.flatnonzero(events & (ours.codes[: len(events)] >= 0))
    keys = ours.codes[rows]
    counts = np.bincount(keys, minlength=len(ours.words) + 1)  # the last is for no id at all
    matches = counts[wanted]
    _account_for_strays(table, labels, name, theirs, matches == 0, notes)
    if layout.id in (None, layout.on) and (matches > 1).any():
        key = wanted[(matches > 1).argmax()]
        one, other = rows[keys == key][:2].tolist()
        raise EliseError(
            f"{table.where(other)}: {ours.words[key].as_py()!r} in the column {name!r} also names "
            f"another event ({table.where(one)}), so its outcome could belong to either. Make "
            "the ids distinct or, if it belongs to both, set id to the column that names each."
        )
    lines = np.repeat(np.arange(labels.n_rows), matches)
    # The events of one id stand together when sorted, and each of its outcomes goes to them all.
    starts = (counts.cumsum() - counts)[wanted] - (matches.cumsum() - matches)
    return rows[np.argsort(keys, kind="stable")][starts[lines] + np.arange(len(lines))], lines


def _are_shared(codes: Ints, n_words: int) -> Mask:
    counts = np.bincount(codes[codes >= 0], minlength=n_words + 1)
    return counts[codes] > 1


def _positions(words: pa.Array, among: pa.Array) -> Ints:
    """Return where each word stands among others, or -1. 7, 007 and 7.0 match if need be."""
    found = _index(words, among)
    if (lost := found < 0).any():
        plain_words, plain_among = _as_whole_numbers(words.filter(lost)), _as_whole_numbers(among)
        first = _index(plain_words, plain_among)
        # Where either table has two spellings of a number, they are different ids.
        doubtful = pd.Series(plain_among).duplicated(keep=False).to_numpy()[first]
        found[lost] = np.where(doubtful | np.isin(first, found[~lost]), -1, first)
    return found


def _index(words: pa.Array, among: pa.Array) -> Ints:
    return np.array(pc.index_in(words, among).fill_null(-1))


def _as_whole_numbers(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(words, r"^0*(\d+)(?:[.,]0+)?$", r"\1")


def _account_for_strays(
    table: Table, labels: Table, name: str, ids: Text, stray: Mask, notes: list[str]
) -> None:
    if not stray.any():
        return
    row = int(stray.argmax())
    spelled = "no id" if ids.codes[row] < 0 else repr(ids.words[ids.codes[row]].as_py())
    if stray.all():
        raise EliseError(
            f"{labels.where(row)} has {spelled} in the column {name!r}, and neither this row nor "
            f"any other matches one of {table.name}. Check that on names the same id in both."
        )
    notes.append(
        f"{stray.mean():.1%} of the outcomes ({stray.sum():,}) belong to no event, and are not "
        f"used. The first has {spelled} ({labels.where(row)})."
    )
