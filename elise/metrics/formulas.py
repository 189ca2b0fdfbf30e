"""Each metric as a function of sums over rows, so that it can be had for any blocks of them.

The first axis of `sums` holds what the metric needs, and any further axes are kept. A metric is
a part over a whole, and is undefined where the whole is 0.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from elise.core.arrays import Floats
from elise.metrics.names import RANKED, unfaded

_OF_RECALLS = ("balanced_accuracy", "g_mean", "kappa_m")  # from the right rows, and all, by class
_OF_MARGINS = ("kappa", "mcc")  # from the errors, then the rows and the predictions by class


def part_and_whole(metric: str, sums: Floats) -> tuple[Any, Any]:
    """
    >>> part, whole = part_and_whole("balanced_accuracy", np.array([9.0, 1, 10, 2]))
    >>> float(part / whole)  # 9 of 10 right in one class, and 1 of 2 in the other
    0.7
    """
    return _FORMULAS.get(unfaded(metric), _ratio)(sums)


def rows_behind(metric: str, sums: Floats) -> Floats:
    """Return the counts or shares of each kind of row that the metric cannot do without."""
    if metric in RANKED:
        return sums[1::2]
    if metric not in (*_OF_RECALLS, *_OF_MARGINS):
        return sums[1:]
    true = _halves(sums)[1] if metric in _OF_RECALLS else _halves(sums[1:])[0]
    commonest = true.sum(axis=1).argmax()
    return np.array([true[commonest], true.sum(axis=0) - true[commonest]])


def _ratio(sums: Floats) -> tuple[Any, Any]:
    return sums[0], sums[1]


def _total(sums: Floats) -> tuple[Any, Any]:
    return sums[0], sums[1] > 0


def _balanced_accuracy(sums: Floats) -> tuple[Any, Any]:
    right, true = _halves(sums)
    n_occurring = (true > 0).sum(axis=0)
    recalls = right / np.where(true > 0, true, 1)
    return recalls.sum(axis=0), np.where(n_occurring > 1, n_occurring, 0)


def _g_mean(sums: Floats) -> tuple[Any, Any]:
    right, true = _halves(sums)
    n_occurring = (true > 0).sum(axis=0)
    recalls = np.where(true > 0, right / np.where(true > 0, true, 1), 1).clip(0, 1)
    return (recalls ** (1 / np.maximum(n_occurring, 1))).prod(axis=0), n_occurring > 1


def _kappa_m(sums: Floats) -> tuple[Any, Any]:
    right, true = _halves(sums)
    of_majority = np.sort(true, axis=0)[:-1].sum(axis=0)  # its errors
    return of_majority - (true - right).sum(axis=0), of_majority


def _mcc(sums: Floats) -> tuple[Any, Any]:
    """Where a single class is predicted it is 0, as in scikit-learn and River."""
    true, predicted = _halves(sums[1:])
    covariance = _kappa(sums)[0] * true.sum(axis=0)
    of_true, of_predicted = (_unlike_pairs(counts, counts) for counts in (true, predicted))
    varies = (of_true > 0) & (of_predicted > 0)
    spread = np.sqrt(np.where(varies, of_true, 1)) * np.sqrt(np.where(varies, of_predicted, 1))
    return np.where(varies, covariance / spread, 0).clip(-1, 1), of_true > 0


def _unlike_pairs(first: Floats, second: Floats) -> Any:
    """Return the ways to take one from each set of counts, so that their classes differ."""
    return (first * (second.sum(axis=0) - second)).sum(axis=0)


def _kappa(sums: Floats) -> tuple[Any, Any]:
    errors, (true, predicted) = sums[0], _halves(sums[1:])
    total = true.sum(axis=0)
    by_chance = _unlike_pairs(true, predicted) / np.where(total > 0, total, 1)
    return by_chance - errors, by_chance


def _two_ratios(sums: Floats) -> tuple[Any, Any]:
    """How far some rows move an area from that of all rows. See `Ranking.by_block`."""
    first, of_first, second, of_second = sums
    return first * of_second + second * of_first, of_first * of_second


def _halves(sums: Floats) -> tuple[Floats, Floats]:
    return sums[: len(sums) // 2], sums[len(sums) // 2 :]


_FORMULAS: dict[str, Callable[[Floats], tuple[Any, Any]]] = {
    "balanced_accuracy": _balanced_accuracy,
    "g_mean": _g_mean,
    "kappa": _kappa,
    "kappa_m": _kappa_m,
    "mcc": _mcc,
    "total_cost": _total,
    **dict.fromkeys(RANKED, _two_ratios),
}
