"""The ranking metrics of one class against the rest, in bounded memory.

Ties count half in ROC AUC, and average precision is not interpolated. Both are exact up to 250,000
distinct probabilities, a number that is divided among the classes when all are averaged. Past it
the nearest count as ties. On three million, that moves ROC AUC by under 1e-7 and average precision
by under 1e-5, as `python -m benchmarks.evaluate` checks.
"""

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.metrics.keys import Keys, firsts
from elise.metrics.sums import rows_of_blocks

EXACT_SCORES = 250_000  # beyond so many distinct scores, the nearest count as ties
MOST_BLOCKS = 64
_FEWEST_SCORES_IN_A_BLOCK = 64

_ONE = np.uint64(1)
_HALF = np.float64(0.5).view(np.uint64)
_BLOCK_BITS = np.uint64((MOST_BLOCKS - 1).bit_length())
_SCORE_BITS = np.uint64(64) - _BLOCK_BITS


class Ranking:
    """The weight of the positive and of the negative rows at each distinct score.

    Where rows come in blocks, a second and coarser set of keys has the block in its first bits.
    With a `rate` of false positives, the recall at it comes after ROC AUC and average precision.
    """

    def __init__(
        self, size: int = EXACT_SCORES, n_blocks: int = 1, rate: float | None = None
    ) -> None:
        self._n_blocks, self._rate = n_blocks, rate
        self._all = Keys(size)
        self._in_blocks = Keys(max(size // 4, n_blocks * _FEWEST_SCORES_IN_A_BLOCK))

    def add(
        self,
        probabilities: Floats,
        positive: Mask,
        weights: Floats | None,
        blocks: Ints | None = None,
    ) -> None:
        keys = _keys(probabilities, positive)
        if blocks is not None:
            in_blocks = (keys >> _BLOCK_BITS) & ~_ONE
            in_blocks |= positive
            for block, rows in rows_of_blocks(blocks):
                in_blocks[rows] |= np.uint64(block) << _SCORE_BITS
                self._in_blocks.add(in_blocks[rows], None if weights is None else weights[rows])
        self._all.add(keys, weights)

    def values(self) -> list[float] | None:
        """Return the metrics, or None unless there are rows on both sides."""
        keys, weights = self._all.in_order()
        keys, weights = keys[::-1], weights[::-1]  # the highest score first
        at = (keys & _ONE).astype(bool).nonzero()[0]
        if len(at) in (0, len(keys)):
            return None
        positives = weights[at]
        following = np.minimum(at + 1, len(keys) - 1)
        tied = weights[following] * (keys[following] == keys[at] - _ONE)  # negatives of that score
        found = positives.cumsum()
        totals = weights.cumsum()
        raised = totals[at] + tied
        misranked = (positives * (raised - found - tied / 2)).sum()
        n_positives, n_negatives = found[-1], totals[-1] - found[-1]
        roc_auc = 1 - misranked / (n_positives * n_negatives)
        values = [float(roc_auc), float((positives * found / raised).sum() / n_positives)]
        if self._rate is not None:
            allowed = _within(self._rate, (raised - found) / n_negatives)
            values.append(float(found[allowed].max(initial=0) / n_positives))
        return values

    def by_block(self) -> Floats | None:
        """Return how each block bears on each of the `values`, as [metric, 4, block].

        They are no sums over rows, so these are their first derivatives in the weight of a block's
        rows. Each is split into two terms, and each term is followed by the block's share of the
        rows behind it. For ROC AUC they are the placements of DeLong et al. (1988).
        """
        keys, weights = self._in_blocks.in_order()
        order = (keys << _BLOCK_BITS).argsort()
        keys, weights = keys.take(order), weights.take(order)
        sides = (keys & _ONE).astype(np.intp)
        if sides.all() or not sides.any():
            return None
        # A place is a distinct score, the lowest first, and a side.
        places = 2 * (firsts((keys >> _ONE) << (_BLOCK_BITS + _ONE)).cumsum() - 1) + sides
        at_places = np.bincount(places, weights, (places[-1] | 1) + 1)
        negatives, positives = at_places[::2], at_places[1::2]
        n_negatives, n_positives = negatives.sum(), positives.sum()
        cells = sides * self._n_blocks + (keys >> _SCORE_BITS).astype(np.intp)

        def summed(of_negatives: Array, of_positives: Array) -> Array:
            values = np.column_stack([of_negatives, of_positives]).take(places) * weights
            return np.bincount(cells, values, 2 * self._n_blocks).reshape(2, -1)

        rows = np.bincount(cells, weights, 2 * self._n_blocks).reshape(2, -1)
        sizes = np.array([[n_negatives], [n_positives]])
        shares = rows / sizes
        found, false_alarms = positives[::-1].cumsum()[::-1], negatives[::-1].cumsum()[::-1]

        outranked = 1 - (false_alarms - negatives / 2) / n_negatives
        placed = summed((found - positives / 2) / n_positives, outranked) / sizes
        placed -= placed[1].sum() * shares

        # A row also moves the precision at every positive row that it outranks or ties with.
        raised = found + false_alarms
        precision = found / raised
        pull = positives / raised / n_positives
        moved = summed(-(pull * precision).cumsum(), (pull * (1 - precision)).cumsum()).sum(axis=0)
        own = summed(precision, precision)[1] / n_positives
        own -= own.sum() * shares[1]
        terms = [
            [placed[1], shares[1], placed[0], shares[0]],
            [own, shares[1], moved, rows.sum(axis=0) / sizes.sum()],
        ]
        if self._rate is not None:
            # A false positive raises the threshold, which costs recall by the curve's slope.
            rates, recalls = false_alarms / n_negatives, found / n_positives
            flagged = _within(self._rate, rates).astype(float)
            caught = summed(-_slope(self._rate, rates, recalls) * flagged, flagged) / sizes
            caught -= caught.sum(axis=1, keepdims=True) * shares
            terms.append([caught[1], shares[1], caught[0], shares[0]])
        return np.array(terms)


def _within(rate: float, rates: Floats) -> Mask:
    return rates <= rate * (1 + 1e-12)  # sums of weights are rounded


def _slope(rate: float, rates: Floats, recalls: Floats) -> float:
    """Return the slope of a ROC curve around a rate. Its points come from the top right."""
    reach = min(rate, 1 - rate) / 2
    curve = np.append(0, rates[::-1]), np.append(0, recalls[::-1])
    below, above = np.interp([rate - reach, rate + reach], *curve)
    return float(above - below) / (2 * reach)


def _keys(probabilities: Floats, positive: Mask) -> Array:
    """Return integers in the order of the probabilities, with the side in the last bit.

    The bits of a positive float sort as the float does. The upper half mirrors the lower, so that
    dropping bits keeps as much detail near 1 as near 0.
    """
    nearer = np.minimum(probabilities, 1 - probabilities)
    nearer[nearer <= 0] = 0  # also -0.0, and what rounding has pushed past 1
    below = (_HALF - nearer.view(np.uint64)).view(np.int64)
    below *= (probabilities > 0.5).view(np.int8) * np.int8(2) - np.int8(1)
    keys = below.view(np.uint64)
    keys += _HALF
    keys <<= _ONE
    keys |= positive
    return keys
