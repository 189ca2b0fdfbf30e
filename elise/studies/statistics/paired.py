"""Paired differences: a t interval, Wilcoxon's signed-rank test and Holm's correction."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from elise.core.arrays import Floats

FEWEST_FOR_INTERVAL = 3
FEWEST_FOR_TEST = 6  # with five pairs, no two-sided signed-rank p is below 0.05
_MOST_EXACT = 1_000  # untied pairs; the work grows with their cube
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
    gaps = differences(first, second)
    above, tied, below = count_signs(gaps)
    reason = _why_untestable(first, second, above + below, unit)
    p = math.nan if reason else signed_rank_p(gaps)
    return Difference(*mean_interval(gaps, confidence), above, tied, below, p, reason)


def differences(first: Floats, second: Floats) -> Floats:
    return without_noise(first - second, scale=np.concatenate([first, second]))


def count_signs(gaps: Floats) -> tuple[int, int, int]:
    """Return how many are above 0, at it, and below it."""
    return int((gaps > 0).sum()), int((gaps == 0).sum()), int((gaps < 0).sum())


def signed_rank_p(gaps: Floats) -> float:
    """Return the two-sided p of Wilcoxon's test. Zeros are dropped, and ties share their rank.

    It is the share of all choices of signs that are as lopsided as these.

    >>> signed_rank_p(np.array([0, 0, 1, 1, 1, 1, 1, 1]))  # 2 of 64
    0.03125
    """
    untied = gaps[gaps != 0]
    if len(untied) > _MOST_EXACT:
        return float(stats.wilcoxon(untied).pvalue)
    ranks = np.rint(2 * stats.rankdata(np.abs(untied))).astype(int)  # doubled, to be whole
    smaller = min(ranks[untied > 0].sum(), ranks[untied < 0].sum())
    n_choices = np.zeros(smaller + 1)  # whose positive ranks have each sum, up to the smaller
    n_choices[0], reach = 1, 1
    for rank in np.sort(ranks[ranks <= smaller]):
        reach = min(reach + rank, smaller + 1)
        n_choices[rank:reach] += n_choices[: reach - rank]
    return min(1.0, math.ldexp(n_choices.sum(), 1 - len(untied)))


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
