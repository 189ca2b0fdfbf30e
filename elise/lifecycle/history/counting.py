"""Counting the labels of each key within a sliding span, in one pass over rows and labels."""

from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.compiled import helper, kernel
from elise.core.time import later
from elise.streams.stream import UNKNOWN, KeyedSpan


class _State(NamedTuple):
    keys: Ints  # of each row; negative where it has none
    held: Ints  # the class under which each row is counted
    totals: Ints  # [key, column]


class KeyCounts:
    """For each key, the number of its rows in the span that are labelled with each class."""

    def __init__(self, keyed: KeyedSpan, times: Floats) -> None:
        self._span, self._times, n_classes = keyed.span, times, len(keyed.classes)
        totals = np.zeros((keyed.keys.max(initial=0) + 1, n_classes), np.int32)
        self._state = _State(keyed.keys, np.full(len(times), UNKNOWN, np.int32), totals)
        self._oldest = 0  # the first row that is still within the span
        self.of_row = np.zeros((len(times), n_classes), np.int32)

    def count(self, rows: slice, labels: tuple[Ints, Floats, Ints]) -> None:
        """Fill in `of_row` for the next rows. `labels` came before the last of them, in order."""
        times = self._times[rows]
        since = later(times, -self._span) if self._span < np.inf else np.full(len(times), -np.inf)
        self._oldest = _count(
            self._state, self._times, self._oldest, rows.start, since, labels, self.of_row
        )


@kernel
def _count(
    state: _State,
    times: Floats,
    oldest: int,
    first_row: int,
    since: Floats,
    labels: tuple[Ints, Floats, Ints],
    of_row: Ints,
) -> int:
    labelled, arrived_at, classes = labels
    label = 0
    for row in range(first_row, first_row + len(since)):
        while times[oldest] < since[row - first_row]:
            _hold(state, oldest, UNKNOWN)
            oldest += 1
        while label < len(labelled) and arrived_at[label] < times[row]:
            if labelled[label] >= oldest:
                _hold(state, labelled[label], classes[label])
            label += 1
        if state.keys[row] >= 0:
            for class_ in range(of_row.shape[1]):
                of_row[row, class_] = state.totals[state.keys[row], class_]
    return oldest


@helper
def _hold(state: _State, row: int, class_: int) -> None:
    """Count a row under another class, or under none."""
    key, before = state.keys[row], state.held[row]
    if key >= 0 and before != UNKNOWN:
        state.totals[key, before] -= 1
    if key >= 0 and class_ != UNKNOWN:
        state.totals[key, class_] += 1
    state.held[row] = class_
