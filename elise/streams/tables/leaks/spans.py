"""Telling spans that a contract fixed from spans that were measured afterwards.

A measured span takes every value that the clock can show. A contract's span takes a few round
ones, with gaps between them.
"""

import numpy as np
import pandas as pd

from elise.core.arrays import Floats, starts_of_runs
from elise.core.time import DAY
from elise.streams.tables.days import months

_NEARLY_ALL, _MOST = 0.9, 0.8
_FEWEST_REPEATS = 3


def in_ticks(starts: Floats, ends: Floats, dated: bool) -> Floats:
    """Return spans in the coarsest unit that the times are kept in, such as months or days."""
    if dated and (_multiples(starts, DAY) or _multiples(ends, DAY)):
        starts, ends = starts // DAY, ends // DAY
        if _stand_for_months(starts) or _stand_for_months(ends):
            return months(ends) - months(starts)
    spans = ends - starts
    for unit in (DAY, 3_600, 60, 1) if dated else (DAY, 1, 0.1, 0.01):
        if _multiples(spans[spans != 0], unit):
            # Events may be kept more coarsely still, by the week or by the quarter of an hour.
            grid = np.gcd.reduce(np.round((starts - starts[0]) / unit).astype(np.int64))
            coarser = grid > 1 and _multiples(spans, unit * grid)
            tick: float = unit * grid if coarser else unit
            return np.round(spans / tick)
    return np.asarray(np.round(spans / np.abs(spans).max() * 1e9), float)


def are_fixed(ticks: Floats) -> bool:
    """Return whether nearly all spans come from a few that stand apart.

    >>> are_fixed(np.tile([30.0, 31, 60, 61, 90], 9)), are_fixed(np.tile([1.0, 2, 3, 4, 5], 9))
    (True, False)
    """
    if _are_round(ticks):
        return True
    spans, counts = np.unique(ticks, return_counts=True)
    by_count = np.argsort(-counts, kind="stable")
    needed = np.searchsorted(counts[by_count].cumsum(), _NEARLY_ALL * len(ticks)) + 1
    if needed * _FEWEST_REPEATS > len(ticks):
        return False
    usual = np.sort(spans[by_count[:needed]])
    firsts = starts_of_runs(usual - np.arange(needed))
    lengths = np.diff(firsts, append=needed)
    # Weekends move a short term by two days, and the lengths of months a long one by three more.
    return bool((lengths <= np.where(usual[firsts] < 28, 3, 6)).all())


def names_fixed_spans(values: Floats, ticks: Floats) -> bool:
    """Return whether each value stands for one span, give or take, far from the next one's."""
    by_value = pd.Series(ticks).groupby(values)
    if by_value.ngroups == len(np.unique(ticks)) and _are_round(ticks):
        return True
    if np.mean(by_value.transform("size") >= _FEWEST_REPEATS) < _MOST or by_value.ngroups < 2:
        return False
    width = 1 + np.ptp(np.quantile(ticks - by_value.transform("median"), [0.1, 0.9]))
    steps = np.diff(np.sort(by_value.median()))
    return bool(np.quantile(steps, 0.25) >= 1.9 * width)


def _are_round(ticks: Floats) -> bool:
    """Return whether spans are all in weeks, say, which shows in a few rows without repeats."""
    spans = np.unique(ticks).astype(np.int64)
    return bool(float(np.gcd.reduce(spans)) ** min(len(spans), 10) >= 10**4)


def _multiples(values: Floats, unit: float) -> bool:
    whole = np.abs(values - unit * np.round(values / unit)) < 1e-4
    return bool(whole.sum() >= _NEARLY_ALL * len(values))


def _stand_for_months(days: Floats) -> bool:
    """Return whether days are the first or the last of their months. A single one is any day."""
    return bool(np.ptp(days) and np.mean(months(days - 1) != months(days + 1)) >= 0.99)
