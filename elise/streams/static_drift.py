"""Giving a static data set a drift, as Pham, Kottke, Krempl and Sick (2021) do.

The rows are split at the median of one attribute, which is then hidden, and the stream passes
from the lower half to the upper one, as in Shaker and Hüllermeier (2013). The draws are those of
Pham et al.'s program. Beyond it, a nominal attribute is split by the order of its values, and a
missing value counts as low.

Attributes are drawn at random until one has more than 40% of the rows above its median. A file with
no such attribute, or with only one attribute, is refused.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Ints, Mask
from elise.core.errors import EliseError
from elise.streams.schema import Attribute

MIXING_WIDTH = 50.0  # rows
_LEAST_UPPER_SHARE = 0.4


class InducedDrift(NamedTuple):
    order: Ints  # the rows of the data set, in stream order
    dropped: int  # the attribute that separates the concepts, and must be hidden
    concepts: Ints  # 1 or 2, in stream order
    drift_row: int  # where the concepts are mixed half and half


def induce_drift(
    codes: Array, attributes: Sequence[Attribute], seed: int, where: str = "the data"
) -> InducedDrift:
    """Return the order in which to play a static data set so that it drifts once."""
    if len(attributes) < 2:
        raise EliseError(
            f"{where}: an induced drift hides one attribute, so it needs at least two, and there "
            f"is {len(attributes)}. Ignore fewer columns, or leave out induced_drift."
        )
    if not any(_splits(column) for column in codes.T):
        raise EliseError(
            f"{where}: an induced drift needs an attribute with more than "
            f"{_LEAST_UPPER_SHARE:.0%} of the rows above its median, and there is none. "
            "Add an attribute with more distinct values, or leave out induced_drift."
        )
    random = np.random.RandomState(seed)
    rows = np.arange(len(codes))
    random.shuffle(rows)
    dropped = random.randint(len(attributes))
    while not _splits(codes[:, dropped]):
        dropped = random.randint(len(attributes))

    upper = _above_median(codes[:, dropped])[rows]
    n_lower = int((~upper).sum())
    halves = np.concatenate([rows[~upper], rows[upper]])
    merged = merge_order(n_lower, len(rows) - n_lower, random)
    return InducedDrift(halves[merged], int(dropped), 1 + (merged >= n_lower), n_lower)


def merge_order(
    n_old: int, n_new: int, random: np.random.RandomState, width: float = MIXING_WIDTH
) -> Ints:
    """Return an order of the old rows, 0 to `n_old` - 1, and the new rows after them.

    The chance of taking an old row falls along a logistic curve that is centred on `n_old`.
    Once either kind runs out, the rest follow.

    >>> merge_order(3, 3, np.random.RandomState(4), width=2).tolist()
    [3, 0, 4, 5, 1, 2]
    """
    steps = np.arange(n_old + n_new)
    with np.errstate(over="ignore"):
        old = random.random_sample(len(steps)) < 1 / (1 + np.exp((steps - n_old) / width))
    old_before = old.cumsum() - old
    end = np.argmax((old_before >= n_old) | (steps - old_before >= n_new))
    old[end:] = old_before[end] < n_old
    order = np.empty_like(steps)
    order[old], order[~old] = steps[:n_old], steps[n_old:]
    return order


def _splits(column: Array) -> bool:
    return bool(_above_median(column).sum() > _LEAST_UPPER_SHARE * len(column))


def _above_median(column: Array) -> Mask:
    present = column[~np.isnan(column)]
    return column > (np.median(present) if len(present) else np.inf)
