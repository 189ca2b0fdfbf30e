"""Which rows of a table are played, and in what order."""

from typing import TypeAlias

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.streams.readers.table import Table

Rows: TypeAlias = slice | Ints  # some rows of a table, in order


def chosen(mask: Mask) -> Rows:
    """Return the rows of a mask. If it has them all, taking them copies nothing."""
    return slice(0, len(mask)) if mask.all() else np.flatnonzero(mask)


def part(rows: Rows, start: int, stop: int) -> Rows:
    """Return those of some rows from position `start` up to `stop`."""
    if isinstance(rows, slice):
        return slice(rows.start + start, min(rows.start + stop, rows.stop))
    return rows[start:stop]


def length(rows: Rows) -> int:
    return int(rows.stop - rows.start) if isinstance(rows, slice) else len(rows)


def at(rows: Rows, positions: Ints) -> Ints:
    """Return those of some rows that stand at given positions."""
    if isinstance(rows, slice):
        return positions + rows.start if rows.start else positions
    return rows[positions]


def in_time_order(table: Table, times: Floats | None, played: Mask, n_apart: int) -> Rows:
    """Return some rows sorted stably. The first `n_apart`, of an initial file, must stay first."""
    rows = chosen(played)
    if times is None:
        return rows
    times = times[rows]
    if (times[1:] >= times[:-1]).all():
        return rows
    if 0 < n_apart < len(times) and times[:n_apart].max() > times[n_apart:].min():
        row = np.flatnonzero(played)[times[:n_apart].argmax()]
        raise EliseError(
            f"{table.where(int(row))}: this initial example is later than "
            f"the first row of {table.name}. Initial examples come first: move or remove it."
        )
    return at(rows, _stable_order(times))


def _stable_order(times: Floats) -> Ints:
    """Sort by a rough code, then mend its ties: a fifth of the time of a stable sort."""
    rough = times - times.min()
    rough *= np.iinfo(np.int32).max / rough.max()
    rough = rough.astype(np.int32)
    order, codes = by_code(rough)
    tied = are_tied(codes)
    order[tied] = order[tied][np.argsort(times[order[tied]], kind="stable")]
    return order


def are_tied(ascending: Array) -> Mask:
    """Return which of some sorted values equal a neighbour."""
    same = ascending[1:] == ascending[:-1]
    tied = np.zeros(len(ascending), bool)
    tied[1:] = same
    tied[:-1] |= same
    return tied


def by_code(codes: Ints) -> tuple[Ints, Ints]:
    """Return the rows that have a code, sorted stably by it, and their codes.

    A code and its row are packed into one number, which sorts three times as fast as `argsort`.

    >>> [each.tolist() for each in by_code(np.array([7, -1, 3, 7]))]
    [[2, 0, 3], [3, 7, 7]]
    """
    packed = codes.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(codes), dtype=np.int32)
    if (codes[1:] < codes[:-1]).any():
        packed.sort()
    packed = packed[np.searchsorted(packed, 0) :]
    rows = packed.astype(np.int32)  # the lower half
    packed >>= 32
    return rows, packed.astype(np.int32)


def limited(rows: Rows, n_initial: int, examples: int | None, name: str, notes: list[str]) -> Rows:
    """Return the initial rows and at most `examples` more."""
    n_rows = length(rows)
    if n_initial >= n_rows:
        raise EliseError(
            f"{name}: initial is {n_initial:,}, but there are only {n_rows:,} rows, which leaves "
            "none to classify. Lower it."
        )
    if examples is not None and examples > n_rows - n_initial:
        notes.append(f"examples is {examples:,}, but there are {n_rows - n_initial:,}.")
    return rows if examples is None else part(rows, 0, n_initial + examples)
