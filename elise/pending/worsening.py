"""Whether a metric has got worse, and since which window.

For each window at which a change may have begun, the mean of the windows since is set against the
mean of those before. Two things blur the gap: the labels that are still out, which the draws carry,
and the scatter of one window about the next. The chance that the gap is not for the worse is

    mean over the draws of  T(-gap / (s √(1/n since + 1/n before))),

where T is Student's distribution, n counts rows, and s² is the scatter before, per row.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from elise.core.arrays import Floats
from elise.metrics.names import METRICS, direction

FEWEST_BEFORE = 4  # windows
_MOST_BEFORE = 12
_MOST_SINCE = 12
# In 60 daily looks at weekly windows of pure noise, about one log in ten has a chance below this.
ALARM = 0.001
STILL_THERE = 1 / 3  # of the gap, in the newest window; or else the change has passed
WORSE_WHEN_RISING = ("positive_rate", *(name for name in METRICS if direction(name) < 0))


@dataclass(frozen=True)
class Worsening:
    """The likeliest change for the worse. It is beyond chance, and has not passed, if `worse`."""

    worse: bool
    since: float  # the start of the first window after it
    before: float
    after: float
    chance: float  # that it is no change for the worse


def find_worsening(
    starts: Floats, sizes: Floats, draws: Floats, lower_is_better: bool
) -> Worsening | None:
    """Take `draws` as [window, draw], the oldest first. Return None with too few windows."""
    defined = np.isfinite(draws).mean(axis=1) > 0.9
    starts, sizes, draws = starts[defined], sizes[defined], draws[defined]
    draws = np.where(np.isnan(draws), np.nanmean(draws, axis=1, keepdims=True), draws)
    found, fits = [], []
    for change in range(max(FEWEST_BEFORE, len(draws) - _MOST_SINCE), len(draws)):
        earlier, later = slice(max(0, change - _MOST_BEFORE), change), slice(change, None)
        before = np.average(draws[earlier], axis=0, weights=sizes[earlier])
        after = np.average(draws[later], axis=0, weights=sizes[later])
        degrees = len(sizes[earlier]) - 1
        scatter = (sizes[earlier] @ np.square(draws[earlier] - before)).mean() / degrees
        # Windows that were all alike, as without any error, still scatter as if one row differed.
        scatter = max(scatter, np.square(draws.mean(axis=1)).max() / sizes[earlier].sum())
        per_row = 1 / sizes[earlier].sum() + 1 / sizes[later].sum()
        error = np.sqrt(scatter * per_row)
        gaps = after - before if lower_is_better else before - after
        chance = float(stdtr(degrees, -gaps / max(error, 1e-12)).mean())
        was, now = float(before.mean()), float(after.mean())
        still_there = bool((draws[-1].mean() - was) / (now - was or np.inf) > STILL_THERE)
        worse = chance < ALARM and still_there
        found.append(Worsening(worse, float(starts[change]), was, now, chance))
        fits.append(gaps.mean() ** 2 / per_row if still_there and gaps.mean() > 0 else 0)
    if not found:
        return None
    surest = min(found, key=lambda each: (not each.worse, each.chance))
    if not surest.worse:
        return surest
    # The surest start may just have calm windows before it, so it is dated by least squares.
    return replace(found[int(np.argmax(fits))], worse=True, chance=surest.chance)
