"""Each metric as a function of sums over rows, so that it can be had for any blocks of them.

The first axis of `sums` holds what the metric needs, and any further axes are kept. A metric is
a part over a whole, and is undefined where the whole is 0.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from elise.core.arrays import Floats

RANKED = ("roc_auc", "average_precision")


def part_and_whole(metric: str, sums: Floats) -> tuple[Any, Any]:
    """
    >>> part, whole = part_and_whole("balanced_accuracy", np.array([9.0, 1, 10, 2]))
    >>> float(part / whole)  # 9 of 10 right in one class, and 1 of 2 in the other
    0.7
    """
    return _FORMULAS.get(metric, _ratio)(sums)


def rows_behind(metric: str, sums: Floats) -> Floats:
    """Return the counts or shares of each kind of row that the metric cannot do without."""
    if metric in RANKED:
        return sums[1::2]
    if metric not in ("balanced_accuracy", "kappa"):
        return sums[1:]
    true = _halves(sums)[1] if metric == "balanced_accuracy" else _halves(sums[1:])[0]
    commonest = true.sum(axis=1).argmax()
    return np.array([true[commonest], true.sum(axis=0) - true[commonest]])


def _ratio(sums: Floats) -> tuple[Any, Any]:
    return sums[0], sums[1]


def _total(sums: Floats) -> tuple[Any, Any]:
    return sums[0], sums[1] > 0


def _balanced_accuracy(sums: Floats) -> tuple[Any, Any]:
    """The right rows of each class, and then all its rows."""
    right, true = _halves(sums)
    n_occurring = (true > 0).sum(axis=0)
    recalls = right / np.where(true > 0, true, 1)
    return recalls.sum(axis=0), np.where(n_occurring > 1, n_occurring, 0)


def _kappa(sums: Floats) -> tuple[Any, Any]:
    """The errors, the rows of each class, and the predictions of each."""
    errors, (true, predicted) = sums[0], _halves(sums[1:])
    total = true.sum(axis=0)
    by_chance = (true * (predicted.sum(axis=0) - predicted)).sum(axis=0)
    by_chance = by_chance / np.where(total > 0, total, 1)
    return by_chance - errors, by_chance


def _two_ratios(sums: Floats) -> tuple[Any, Any]:
    """How far some rows move an area from that of all rows. See `Ranking.by_block`."""
    first, of_first, second, of_second = sums
    return first * of_second + second * of_first, of_first * of_second


def _halves(sums: Floats) -> tuple[Floats, Floats]:
    return sums[: len(sums) // 2], sums[len(sums) // 2 :]


_FORMULAS: dict[str, Callable[[Floats], tuple[Any, Any]]] = {
    "balanced_accuracy": _balanced_accuracy,
    "kappa": _kappa,
    "total_cost": _total,
    **dict.fromkeys(RANKED, _two_ratios),
}
