"""The attributes that say most about the class on their own.

No test can tell whether a column is known at the event time, so these are the ones to ask about.
"""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Array, Ints
from elise.streams.stream import UNKNOWN
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.ordering import at

_MOST_ROWS = 50_000
_FEWEST_IN_A_CLASS = 10


@dataclass(frozen=True)
class Strength:
    """How well one attribute predicts the class, beside what a guess would reach."""

    name: str
    balanced_accuracy: float
    chance: float


def strongest_columns(stream: FileStream, n: int = 5) -> list[Strength]:
    """Return the `n` best single attributes, the best first.

    Each is scored by a table from its values, or ranges of them, to a class. The table is made
    on one half of the rows and tested on the other, so that many values are no advantage.
    Classes too rare to measure are left out.
    """
    known = stream.classes != UNKNOWN
    if stream.times is not None and stream.true_until >= stream.times[0]:
        known &= stream.times <= stream.true_until  # among younger rows, age tells the class
    labelled = np.flatnonzero(known)
    picked = np.random.default_rng(0).permutation(labelled)[:_MOST_ROWS]
    counts = np.bincount(stream.classes[picked], minlength=1)
    picked = picked[counts[stream.classes[picked]] >= _FEWEST_IN_A_CLASS]
    present, classes = np.unique(stream.classes[picked], return_inverse=True)
    if len(present) < 2:
        return []
    by_class = np.argsort(classes, kind="stable")  # so that alternate rows halve every class
    picked, classes = picked[by_class], classes[by_class]
    rows = at(stream.rows, picked)
    strengths = [
        Strength(
            coded.attribute.name,
            _balanced_accuracy(_groups(coded.take(rows), coded.attribute.nominal), classes),
            1 / len(present),
        )
        for coded in stream.attributes
    ]
    return sorted(strengths, key=lambda strength: -strength.balanced_accuracy)[:n]


def _groups(values: Array, nominal: bool) -> Ints:
    """Return a group for each value. Missing values are a group of their own."""
    missing = np.isnan(values)
    if not nominal and not missing.all():
        n_ranges = int(np.clip(np.sqrt(len(values)) / 2, 2, 100))
        edges = np.quantile(values[~missing], np.linspace(0, 1, n_ranges + 1), method="lower")
        values = np.searchsorted(edges, values) + np.searchsorted(edges, values, side="right")
    return np.unique(np.where(missing, -1, values.astype(float)), return_inverse=True)[1]


def _balanced_accuracy(groups: Ints, classes: Ints) -> float:
    shape = (int(groups.max()) + 1, int(classes.max()) + 1)
    cells = groups * shape[1] + classes
    halves = [np.bincount(cells[i::2], minlength=np.prod(shape)).reshape(shape) for i in (0, 1)]
    shares = [half / half.sum(axis=0) for half in halves]
    right = [
        tested[np.arange(shape[0]), made.argmax(axis=1)].sum()
        for made, tested in (shares, shares[::-1])
    ]
    return float(np.mean(right) / shape[1])
