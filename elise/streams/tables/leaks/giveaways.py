"""Columns that give the class away.

A measurement may decide the class and still be known in time, so strength is no evidence. What
counts is the shape of a record of the outcome: a few states, or a field that one class fills.
"""

import numpy as np

from elise.core.arrays import Ints, Mask
from elise.core.samples import class_sizes
from elise.streams.tables.coding import Coded
from elise.streams.tables.leaks.evidence import (
    MANY_VALUES,
    ODD_ROWS,
    beyond_chance,
    cross,
    tally,
)
from elise.streams.tables.ordering import Rows, at

_STATES_OF_A_CLASS = 5
_MOST_CLASSES = 1_000  # the tables of counts grow with their square
_ODD_SHARE, _STRICT_ODD_SHARE = 0.04, 0.01
_PURITY = 0.8  # low, since a few odd rows of a common class are many beside a rare one
_LEAST_FILLED = 0.2


class ClassCheck:
    """Compares columns with the class. If `strict`, only a copy of it, value for value, leaks."""

    def __init__(self, rows: Rows, classes: Ints, sample: Ints, strict: bool) -> None:
        self.rows, self.classes, self.strict = rows, classes, strict
        self.sizes = class_sizes(classes)
        self.sample = sample

    def reason(self, coded: Coded) -> str | None:
        if np.count_nonzero(self.sizes) < 2 or len(self.sizes) > _MOST_CLASSES:
            return None
        if not self._reason_in(coded, self.sample):
            return None
        # Only all the rows show how many of a common class look like a rare one.
        return self._reason_in(coded, np.flatnonzero(self.classes >= 0))

    def _reason_in(self, coded: Coded, positions: Ints) -> str | None:
        values = coded.take(at(self.rows, positions)).astype(float)
        classes, n_classes = self.classes[positions], int(np.count_nonzero(self.sizes))
        groups, counts = tally(values)
        if self.strict:
            most_states = n_classes
        elif coded.attribute.nominal:
            most_states = _STATES_OF_A_CLASS * n_classes
        else:  # more numbers than that are a scale, with a threshold on it
            most_states = n_classes + 1
        if _has_states(groups, counts, classes, most_states, self.strict):
            return "it restates the class"
        if self.strict:
            return None
        fillings = [~np.isnan(values)]
        if not coded.attribute.nominal and len(counts) >= MANY_VALUES:
            fillings.append(np.abs(values) > 0)
        if any(marks_a_class(filled, classes) for filled in fillings):
            return "whether it is filled gives the class away"
        if n_classes == 2 and marks_a_class(groups == counts.argmax(), classes):
            return "it has one value for one class, and other values for the other"
        if any(self._only_in_a_lesser_class(filled, classes) for filled in fillings):
            return "it is filled for one class only"
        return None

    def _only_in_a_lesser_class(self, filled: Mask, classes: Ints) -> bool:
        """Return whether filled rows are all of one class, though not all of that class.

        The commonest class does not count: an honest attribute can rule a rare class out.
        """
        table = cross(filled, classes, (2, len(self.sizes)))
        owner = table[1].argmax()
        own, others = table[1, owner], table[1].sum() - table[1, owner]
        return bool(
            self.sizes[owner] < self.sizes.max()
            and own >= max(MANY_VALUES, _LEAST_FILLED * table[:, owner].sum())
            and others <= max(ODD_ROWS, _STRICT_ODD_SHARE * own)
            and beyond_chance(cross(filled, classes == owner, (2, 2)))
        )


def marks_a_class(marked: Mask, classes: Ints) -> bool:
    """Return whether the marked rows, or the others, are the rows of one class."""
    for side in (marked, ~marked):
        if side.any():
            of_class = classes == np.bincount(classes[side]).argmax()
            if _agree(cross(side, of_class, (2, 2)), strict=False):
                return True
    return False


def _has_states(groups: Ints, counts: Ints, classes: Ints, most: int, strict: bool) -> bool:
    """Return whether a few values, each of one class, cover nearly all rows of every class."""
    if np.sort(counts)[-most:].sum() < _PURITY * len(groups):
        return False
    states = np.argsort(-counts, kind="stable")[:most]
    n_classes = int(classes.max()) + 1
    state_of = np.full(len(counts), len(states))  # the rarer values are counted together
    state_of[states] = np.arange(len(states))
    table = cross(state_of[groups], classes, (len(states) + 1, n_classes))
    said = np.zeros((n_classes + 1, n_classes), int)
    np.add.at(said, table[:-1].argmax(axis=1), table[:-1])
    said[-1] = table[-1]
    return _agree(said, strict) and beyond_chance(table[:-1])


def _agree(table: Ints, strict: bool) -> bool:
    """Return whether nearly all rows lie on the diagonal, of what is said against the class."""
    right, sizes = table.diagonal(), table.sum(axis=0)
    said = table.sum(axis=1)[: len(right)]
    odd_rows, odd_share = (0, _STRICT_ODD_SHARE) if strict else (ODD_ROWS, _ODD_SHARE)
    return bool(
        (sizes - right <= np.maximum(odd_rows, _ODD_SHARE * sizes)).all()
        and (sizes - right).sum() <= max(1, odd_share * sizes.sum())
        and (right >= _PURITY * said).all()
        and beyond_chance(table[: len(right)])
    )
