"""Mean ranks, Friedman's test and Nemenyi's, after Demšar (2006).

Scores come as a matrix with a row for each independent unit and a column for each method.
Higher is better, and the best method has rank 1.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from elise.core.arrays import Floats
from elise.studies.statistics.paired import FEWEST_FOR_TEST, without_noise


class Friedman(NamedTuple):
    """Whether any methods differ. Where `p` is NaN, `reason` says why."""

    statistic: float = math.nan
    p: float = math.nan
    critical_difference: float = math.nan  # Nemenyi's, between two mean ranks
    reason: str | None = None


def rank(scores: Floats) -> Floats:
    """Rank the methods in each row. Equal scores share their mean rank.

    >>> rank(np.array([[0.7, 0.9, 0.7]])).tolist()
    [[2.5, 1.0, 2.5]]
    """
    return stats.rankdata(-without_noise(scores), axis=1)


def mean_ranks(ranks: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean and standard error. One row gives no error."""
    if len(ranks) < 2:
        return ranks.mean(axis=0), np.full(ranks.shape[1], math.nan)
    return ranks.mean(axis=0), ranks.std(axis=0, ddof=1) / math.sqrt(len(ranks))


def friedman(scores: Floats, alpha: float = 0.05, unit: str = "repeat") -> Friedman:
    """Return Friedman's chi-squared test, corrected for ties."""
    n_units, n_methods = scores.shape
    ranks = rank(scores)
    n_untied = int((np.ptp(ranks, axis=1) > 0).sum())
    if n_methods < 3:
        return Friedman(reason="it takes three methods")
    if n_untied == 0:
        return Friedman(reason=f"all methods tie in every {unit}")
    if n_units < FEWEST_FOR_TEST:
        return Friedman(reason=f"too few {unit}s")
    if n_untied < FEWEST_FOR_TEST:
        return Friedman(reason="too many ties")
    if len(np.unique(scores[0, np.ptp(scores, axis=0) == 0])) > 1:
        # One outcome between two such methods would be counted once for each repeat.
        return Friedman(reason=f"two or more methods have identical {unit}s")
    statistic, p = stats.friedmanchisquare(*ranks.T)
    quantile = stats.studentized_range.ppf(1 - alpha, n_methods, math.inf)
    return Friedman(float(statistic), float(p), float(quantile * _rank_scale(n_units, n_methods)))


def nemenyi(scores: Floats) -> Floats:
    """Return the p-value of each pair of methods, as a square matrix."""
    means = rank(scores).mean(axis=0)
    gaps, places = np.unique(np.abs(means[:, None] - means).round(12), return_inverse=True)
    ranges = gaps / _rank_scale(*scores.shape)
    return stats.studentized_range.sf(ranges, len(means), math.inf)[places].reshape(len(means), -1)


def _rank_scale(n_units: int, n_methods: int) -> float:
    return math.sqrt(n_methods * (n_methods + 1) / (12 * n_units))
