"""Fitting the age at which most labels are back, from a log in which some are still out.

A young row shows its label only if that came quickly, so the delays in a log are too short.
The estimate of Lynden-Bell (1971) for such right-truncated data mends that. It looks only at
labels that did come. So it needs no class for the rows that wait, and it is the same whether
those rows are in the log, were dropped from it, or will never get a label.
"""

import math
from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats, Ints, Mask
from elise.core.samples import class_sizes, some
from elise.pending.survival import FEWEST_TO_WEIGH, share_back

SHARE_BACK = 0.95  # of the labels of the slowest common class, at the horizon
_RARE = 0.05
_MARGIN = 1.5  # rows of so many horizons' age show that the delays have tailed off
_FEWEST_THAT_OLD = 5
_MOST_DELAYS = 50_000  # of a class, evenly spread over the log
_BEYOND_CHANCE = 2.5  # standard errors
_MOST_OUT_BY_CHANCE = 7  # labels, at about one in a thousand
_UNITS = (86_400, 3_600, 60)  # seconds


@dataclass(frozen=True)
class HorizonFit:
    """`horizon` is None if the log is too short to show it."""

    horizon: float | None
    complete: bool  # no label is still out, so the young rows are as fair a sample as the old


def fit_horizon(
    times: Floats,
    label_times: Floats,
    classes: Ints,
    as_of: float,
    dated: bool,
    one_sided: bool = False,
) -> HorizonFit:
    """Return the age at which 95% of the labels are back, rounded up to two figures.

    A label time is inf where none has come by `as_of`, and the class of such a row is not used.
    In a `one_sided` log, only the reports have a label time.

    >>> times = np.arange(100.0)
    >>> label_times = np.where(times < 90, times + 10, np.inf)
    >>> fit_horizon(times, label_times, np.zeros(100, int), as_of=99, dated=False)
    HorizonFit(horizon=10.0, complete=False)
    """
    back = np.isfinite(label_times)
    if not back.any():
        return HorizonFit(None, complete=False)
    samples = [
        some(back & (classes == code), _MOST_DELAYS) for code in common_classes(classes[back])
    ]
    spans = [(label_times[rows] - times[rows], as_of - times[rows]) for rows in samples]
    seen = max(_as_seen(delays) for delays, _ in spans)
    are_out = not one_sided and _young_rows_wait(times > as_of - seen, back)
    if not (one_sided or are_out or _young_rows_were_dropped(times, label_times, as_of)):
        return HorizonFit(rounded_up(seen, dated), complete=True)
    horizons = [_age_when_back(delays, ages) for delays, ages in spans]
    tailed_off = all(
        np.count_nonzero(ages >= _MARGIN * horizon) >= min(_FEWEST_THAT_OLD, len(ages) / 2)
        for (_, ages), horizon in zip(spans, horizons, strict=True)
    )
    shown = tailed_off or (are_out and _old_rows_are_back(back[times <= as_of - max(horizons)]))
    return HorizonFit(rounded_up(max(horizons), dated) if shown else None, complete=False)


def common_classes(classes: Ints) -> Ints:
    """Return the classes that matter: both of two, or among more those with 5% of the labels.

    >>> common_classes(np.repeat([0, 2], [99, 1])).tolist()
    [0, 2]
    >>> common_classes(np.repeat([0, 1, 2], [90, 9, 1])).tolist()
    [0, 1]
    """
    counts = class_sizes(classes)
    least = 1 if np.count_nonzero(counts) <= 2 else min(_RARE * len(classes), counts.max())
    return np.flatnonzero(counts >= least)


def rounded_up(span: float, dated: bool) -> float:
    """Return a length of time rounded up to two figures, in the unit in which it is shown.

    >>> rounded_up(361.2 * 86_400, dated=True) / 86_400, rounded_up(0.4321, dated=False)
    (370.0, 0.44)
    """
    if span <= 0:
        return 0.0
    unit = next((unit for unit in _UNITS if dated and span >= unit), 1)
    digits = 1 - math.floor(math.log10(span / unit))
    figures = math.ceil(round(span / unit * 10**digits, 6))
    return round(figures / 10**digits * unit, max(digits, 0))


def _as_seen(delays: Floats) -> float:
    return float(np.quantile(delays, SHARE_BACK, method="inverted_cdf"))


def _age_when_back(delays: Floats, ages: Floats) -> float:
    steps, shares = share_back(delays, ages)
    return float(steps[np.argmax(shares >= SHARE_BACK - 1e-9)])


def _young_rows_wait(young: Mask, back: Mask) -> bool:
    """Return whether young rows lack a label more often than old ones, whose labels are lost."""
    n_young = np.count_nonzero(young)
    if not n_young or back.all():
        return False
    variance = back.mean() * (1 - back.mean()) * (1 / n_young + 1 / (len(young) - n_young))
    return bool(back[~young].mean() - back[young].mean() > _BEYOND_CHANCE * math.sqrt(variance))


def _young_rows_were_dropped(times: Floats, label_times: Floats, as_of: float) -> bool:
    """Return whether the log has so many young rows that some of them should still be waiting."""
    back = np.isfinite(label_times)
    rows = some(back, _MOST_DELAYS)
    usual = np.sort(label_times[rows] - times[rows])
    ages = np.sort(as_of - times[back & (times > as_of - usual[-1])])
    expected = (1 - np.searchsorted(usual, ages, side="right") / len(usual)).sum()
    last_batch = np.count_nonzero(label_times == as_of)  # labels that come together can close a log
    return bool(expected > _MOST_OUT_BY_CHANCE + last_batch)


def _old_rows_are_back(back: Mask) -> bool:
    return len(back) >= FEWEST_TO_WEIGH and bool(back.mean() >= SHARE_BACK)
