"""Any metric, window by window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.core.limits import refuse_above
from elise.metrics.tally import NO_EXTRAS, Extras, Score, Tally

WINDOWS = 10_000


class WindowScores(NamedTuple):
    """The rows from `since` to before `at`. The last window also holds those at its end."""

    since: float
    at: float
    n_rows: int
    scores: list[Score]


def window_edges(first: float, last: float, every: float | None, n_windows: int = 20) -> Floats:
    """Cut a stretch of time into windows of length `every`, or else into `n_windows`.

    >>> window_edges(0, 25, every=10).tolist()
    [0.0, 10.0, 20.0, 25.0]
    """
    if not (n_windows if every is None else every) > 0:
        raise EliseError("The length and the number of windows must be more than zero.")
    if every is not None:
        n_windows = int(min((last - first) // every, 1e18)) + 1
    refuse_above(WINDOWS, n_windows, "Windows of a metric over time", "Make them longer.")
    if every is None:
        return np.linspace(first, last, n_windows + 1)
    return np.append(first + float(every) * np.arange(n_windows), last)


def even_width(first: float, last: float, n_examples: int, n_windows: int) -> float:
    """Return the length of equal windows that evenly spaced examples fill evenly.

    For that, they reach one mean gap beyond the last example.

    >>> even_width(1, 30, n_examples=30, n_windows=3)
    10.0
    """
    length = last - first
    return (length + length / max(1, n_examples - 1)) / n_windows


def over_time(
    class_names: Sequence[str],
    edges: Floats,
    times: Floats,
    classes: Ints,
    predicted: Ints,
    probabilities: Floats | None = None,
    weights: Floats | None = None,
    costs: Floats | None = None,
    positive: int | None = None,
    extras: Extras = NO_EXTRAS,
) -> list[WindowScores]:
    """Score the windows that have rows. Rows are in stream order, and `times` need not be."""
    inside = ((times >= edges[0]) & (times <= edges[-1])).nonzero()[0]
    numbers = edges[1:-1].searchsorted(times[inside], side="right")
    ends = np.bincount(numbers, minlength=len(edges) - 1).cumsum()
    parts = np.split(inside[numbers.argsort(kind="stable")], ends[:-1])
    windows, tally = [], None
    for since, at, rows in zip(edges[:-1].tolist(), edges[1:].tolist(), parts, strict=True):
        if len(rows):
            tally = Tally(class_names, positive, tally, extras=extras)
            optional = (None if c is None else c[rows] for c in (probabilities, weights, costs))
            tally.add(classes[rows], predicted[rows], *optional)
            windows.append(WindowScores(since, at, len(rows), tally.scores()))
    return windows
