"""The best accuracy possible while two universes are mixed."""

from functools import lru_cache, reduce

import numpy as np

from elise.core.arrays import Floats
from elise.streams.universes.rates import overlap
from elise.streams.universes.universe import Factor, Universe

MOST_DESCRIPTIONS = 1_000_000
_MOST_NUMBERS = 10_000_000


def mixed_bayes_rate(old: Universe, new: Universe, share: float) -> float | None:
    """Return the Bayes rate where a `share` of cases is new, or None if that is too much work.

    It is below the mean of the two rates, as a classifier is not told where a case comes from.
    """
    joints = _joints(old, new)
    if joints is None:
        return None
    return float(((1 - share) * joints[0] + share * joints[1]).max(axis=0).sum())


@lru_cache(maxsize=4)
def _joints(old: Universe, new: Universe) -> tuple[Floats, Floats] | None:
    """Return P(class, region) in each universe, for regions in which one class is best throughout.

    A region is a pair of rules, and one value for each attribute whose distribution has changed.
    """
    shared = [f for f in old.factors if any(_same(f, other) for other in new.factors)]
    changed = sorted(set(range(len(old.sizes))).difference(*(f.columns for f in shared)))
    shape = [old.sizes[column] for column in changed]
    if np.prod(shape, dtype=float) > MOST_DESCRIPTIONS:
        return None
    masses = overlap(old, new, shared)
    rules = np.nonzero(masses)
    pairs, cells = np.arange(len(rules[0])), np.zeros(len(rules[0]), dtype=np.intp)
    for column, size in zip(changed, shape, strict=True):
        if len(pairs) * size > 10 * _MOST_NUMBERS:
            return None
        both = old.allowed[column][rules[0][pairs]] & new.allowed[column][rules[1][pairs]]
        if both.sum() > _MOST_NUMBERS:
            return None
        rows, values = np.nonzero(both)
        pairs, cells = pairs[rows], cells[rows] * size + values
    if len(pairs) * len(old.schema.classes) > _MOST_NUMBERS:
        return None
    first, second = (
        u.outcomes.T.take(own[pairs], axis=1) * masses[rules][pairs] * _chances(u, changed)[cells]
        for u, own in zip((old, new), rules, strict=True)
    )
    return first, second


def _same(one: Factor, other: Factor) -> bool:
    return one.columns == other.columns and np.array_equal(one.table, other.table)


def _chances(universe: Universe, columns: list[int]) -> Floats:
    """Return the flattened joint distribution of some attributes, which make up whole factors."""
    factors = [factor for factor in universe.factors if factor.columns[0] in columns]
    table = reduce(np.multiply.outer, [factor.table for factor in factors], np.ones(()))
    return table.transpose(np.argsort([c for f in factors for c in f.columns])).ravel()
