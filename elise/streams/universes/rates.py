"""Exact rates. They are sums over pairs of rules, so no list of all descriptions is needed."""

from collections.abc import Iterable

import numpy as np

from elise.core.arrays import Floats
from elise.streams.universes.universe import Factor, Universe


def overlap(old: Universe, new: Universe, factors: Iterable[Factor]) -> Floats:
    """Return the chance, over some factors, that a case meets both an old and a new rule."""
    shares = np.ones((old.n_rules, new.n_rules))
    tested = {*old.relevant, *new.relevant}
    for factor in factors:
        if tested.intersection(factor.columns):
            shares *= (old.covers(factor) * factor.table.ravel()) @ new.covers(factor).T
    return shares


def answers(old: Universe, new: Universe) -> Floats:
    """Return the share of new cases under each new rule (row) that `old` puts in each class.

    Where two classes tie in an old rule, the first in sorted order is its answer.
    """
    best = np.eye(len(old.schema.classes))[old.outcomes.argmax(axis=1)]
    return overlap(old, new, new.factors).T @ best


def xcr(old: Universe, new: Universe) -> float:
    """Return the cross-classification rate: the accuracy in `new` of the best rules for `old`.

    The measure is from Black and Hickey (1999).
    """
    return float((answers(old, new) * new.outcomes).sum())
