"""Paired differences: a t interval, Wilcoxon's signed-rank test and Holm's correction."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from elise.core.arrays import Floats

FEWEST_FOR_INTERVAL = 3
FEWEST_FOR_TEST = 6  # with five pairs, no two-sided signed-rank p is below 0.05
_MOST_ENUMERATED = 13
_DIGITS = 12


class Interval(NamedTuple):
    """A mean. Its bounds are NaN where the values cannot give them."""

    mean: float
    low: float = math.nan
    high: float = math.nan


class Difference(NamedTuple):
    """First minus second. Where `p` is NaN, `reason` says why."""

    mean: float
    low: float
    high: float
    above: int
    tied: int
    below: int
    p: float
    reason: str | None


def without_noise(values: Floats, scale: Floats | None = None) -> Floats:
    """Round away the last digits, so that 0.8 - 0.7 ties with 0.7 - 0.6.

    >>> len(set(without_noise(np.array([0.8 - 0.7, 0.7 - 0.6]))))
    1
    """
    sizes = np.abs(values if scale is None else scale)
    largest = sizes[np.isfinite(sizes)].max(initial=0)
    return values.round(_DIGITS - math.ceil(math.log10(largest))) if largest > 1e-200 else values


def mean_interval(values: Floats, confidence: float = 0.95) -> Interval:
    """Return the mean of independent values with Student's interval."""
    mean = float(values.mean())
    if len(values) < FEWEST_FOR_INTERVAL or np.ptp(values) == 0:
        return Interval(mean)
    error = values.std(ddof=1) / math.sqrt(len(values))
    margin = float(stats.t.ppf((1 + confidence) / 2, len(values) - 1) * error)
    return Interval(mean, mean - margin, mean + margin)


def paired_difference(
    first: Floats, second: Floats, confidence: float = 0.95, unit: str = "repeat"
) -> Difference:
    """Compare two methods that have one score each in every independent `unit`."""
    differences = without_noise(first - second, scale=np.concatenate([first, second]))
    above, below = int((differences > 0).sum()), int((differences < 0).sum())
    reason = _why_untestable(first, second, above + below, unit)
    p = math.nan if reason else signed_rank_p(differences)
    tied = len(differences) - above - below
    return Difference(*mean_interval(differences, confidence), above, tied, below, p, reason)


def signed_rank_p(differences: Floats) -> float:
    """Return the two-sided p of Wilcoxon's test, as SciPy does by default."""
    if len(differences) > _MOST_ENUMERATED:
        return float(stats.wilcoxon(differences).pvalue)
    # Where few differences hold a tie, SciPy tries every choice of signs in Python, for seconds.
    untied = differences[differences != 0]
    ranks = stats.rankdata(np.abs(untied))
    sums = np.zeros(1)
    for rank in ranks:
        sums = np.concatenate([sums, sums + rank])
    smaller = min(ranks[untied > 0].sum(), ranks[untied < 0].sum())
    return min(1.0, 2 * float((sums <= smaller).mean()))


def _why_untestable(first: Floats, second: Floats, n_untied: int, unit: str) -> str | None:
    if n_untied == 0:
        return f"tied in every {unit}"
    if len(first) < FEWEST_FOR_TEST:
        return f"too few {unit}s"
    if np.ptp(first) == np.ptp(second) == 0:
        return f"identical {unit}s"
    return "too many ties" if n_untied < FEWEST_FOR_TEST else None


def holm(p_values: Floats) -> Floats:
    """Return Holm's (1979) corrected p-values. A NaN stays NaN, and still counts as a test.

    >>> holm(np.array([0.01, 0.04, np.nan, 0.015])).tolist()
    [0.04, 0.08, nan, 0.045]
    """
    order = np.argsort(p_values)
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def fewest_for_holm(n_tests: int, alpha: float) -> int:
    """Return the pairs it takes for one method's winning them all to survive the correction.

    >>> fewest_for_holm(1, 0.05), fewest_for_holm(45, 0.05)
    (6, 11)
    """
    return math.floor(math.log2(2 * n_tests / alpha)) + 1
