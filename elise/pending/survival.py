"""How long labels take, while the slow ones are still out. Neither estimate needs their classes.

Both are product-limit estimates. `share_back` looks only at the labels that came, and serves the
horizon. `mean_delay` also counts those that are known to be out, and serves the strategies.
"""

import numpy as np

from elise.core.arrays import Floats

FEWEST_TO_WEIGH = 20  # rows; one of fewer would stand for more than the share that is left over


def share_back(delays: Floats, ages: Floats) -> tuple[Floats, Floats]:
    """Return the distinct delays, and the share of all labels that is back after each.

    Each delay comes with the age of its row, which is the longest that it could have been.

    >>> share_back(np.array([1.0, 1, 1, 2]), np.array([1.0, 1, 2, 2]))[1].tolist()
    [0.5, 1.0]
    """
    steps, counts = np.unique(delays, return_counts=True)
    too_young = np.searchsorted(np.sort(ages), steps)
    could_have = counts.cumsum() - too_young
    # The first few rows of a log would each speak for a large share, so they count as they are.
    could_have[len(ages) - too_young < min(FEWEST_TO_WEIGH, len(ages) / 2)] = len(ages)
    sooner = 1 - counts / np.maximum(could_have, counts)
    return steps, np.append(np.cumprod(sooner[:0:-1])[::-1], 1.0)


def mean_delay(
    n_back: Floats, time_back: Floats, n_out: Floats, n_longer: float, longest: float
) -> float:
    """Return the Kaplan-Meier mean, restricted to the `longest` wait or the longest delay.

    The arrays go by bins of delay: the labels back, the sum of their delays, and the labels that
    have been out for just longer. `n_longer` are out beyond the last bin. A strategy calls this
    from compiled code, so it makes no array.

    >>> float(mean_delay(np.ones(2), np.array([10.0, 30]), np.array([1.0, 0]), 1, longest=50))
    32.5
    """
    at_risk = n_longer + n_back.sum() + n_out.sum()
    mean, surviving = 0.0, 1.0
    for bin_ in range(len(n_back)):
        if n_back[bin_]:
            delay, share = time_back[bin_] / n_back[bin_], n_back[bin_] / at_risk
            mean += surviving * share * delay
            surviving *= 1 - share
            longest = max(longest, delay)
        at_risk -= n_back[bin_] + n_out[bin_]
    return mean + surviving * longest
