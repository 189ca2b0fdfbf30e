"""Any metric, window by window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.core.limits import refuse_above
from elise.metrics.tally import Score, Tally

WINDOWS = 100_000


class Window(NamedTuple):
    """The rows from `start` to before `end`. The last window ends at its last row, inclusive."""

    start: float
    end: float
    n_rows: int
    scores: list[Score]


def over_time(
    class_names: Sequence[str],
    times: Floats,
    classes: Ints,
    predicted: Ints,
    probabilities: Floats | None = None,
    weights: Floats | None = None,
    costs: Floats | None = None,
    *,
    positive: int | None = None,
    every: float | None = None,
    n_windows: int = 50,
    known_at: Floats | None = None,
) -> list[Window]:
    """Score windows of length `every`, or else `n_windows` of them. Empty ones are left out.

    Rows whose time is not finite are in no window. With `known_at`, a window uses only the labels
    known strictly before its end, as the owner of the system would have had to.

    >>> ones = np.ones(5, int)
    >>> windows = over_time("ab", np.arange(5.0), ones, np.array([1, 0, 1, 1, 0]), every=2)
    >>> [(window.start, window.n_rows, window.scores[0].value) for window in windows]
    [(0.0, 2, 0.5), (2.0, 2, 1.0), (4.0, 1, 0.0)]
    """
    order = np.isfinite(times).nonzero()[0]
    order = order[times[order].argsort(kind="stable")]
    if not len(order):
        return []
    edges = _edges(times[order[0]], times[order[-1]], every, n_windows)
    parts = np.split(order, times[order].searchsorted(edges[1:-1]))
    windows, previous = [], -1
    for start, end, rows in zip(edges[:-1].tolist(), edges[1:].tolist(), parts, strict=True):
        if not len(rows):
            continue
        known = classes[rows]
        if known_at is not None:
            known = np.where(known_at[rows] < end, known, -1)
        tally = Tally(class_names, positive, previous)
        tally.add(known, predicted[rows], *(_at(rows, c) for c in (probabilities, weights, costs)))
        previous = tally.previous
        windows.append(Window(start, end, len(rows), tally.scores()))
    return windows


def _edges(first: float, last: float, every: float | None, n_windows: int) -> Floats:
    if not (n_windows if every is None else every) > 0:
        raise EliseError("The length and the number of windows must be more than zero.")
    if every is not None:
        n_windows = int(min((last - first) // every, 1e18)) + 1
    refuse_above(WINDOWS, n_windows, "Windows of a metric over time", "Make them longer.")
    if every is None:
        return np.linspace(first, last, n_windows + 1)
    return np.append(first + every * np.arange(n_windows), last)


def _at(rows: Ints, column: Array | None) -> Array | None:
    return None if column is None else column[rows]
