"""Labels that come in batches: by the day, in a monthly file, or all at once after a stall.

Such a label was ready at some time since the batch before, so its delay is interval-censored.
Taken as recorded, the delays would include the wait for the batch, and the rows just before a batch
would seem to report unusually often.
"""

import numpy as np

from elise.core.arrays import Floats, thinned

_FEWEST_IN_A_BATCH = 5
BURST = 0.05  # of the pause before it: the time within which a batch arrives
LONGER_THAN_USUAL = 1.5  # times an earlier pause, such as a weekend, for labels to be overdue
_N_POINTS = 2_000
_N_STEPS = 100


def ready_between(arrivals: Floats, opened: float) -> Floats:
    """Return the arrival before each label's batch and the last one in it, as [label, 2].

    Both are the label's own if it is in no batch. The first batch may hold what was ready at any
    time since the log was `opened`.

    >>> ready_between(np.array([2, 9, 9, 9, 9.1, 9.2, 10]), opened=0).T.tolist()
    [[2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 10.0], [2.0, 9.2, 9.2, 9.2, 9.2, 9.2, 10.0]]
    """
    order = arrivals.argsort()
    ordered, ready = arrivals[order], np.column_stack([arrivals] * 2)
    pauses = np.diff(ordered, prepend=opened)
    ends = ordered.searchsorted(ordered + BURST * pauses, side="right")
    starts = (pauses > 0) & (ends - np.arange(len(ends)) >= _FEWEST_IN_A_BATCH)
    for start in np.flatnonzero(starts)[::-1]:  # so that a batch overrides any within it
        before = ordered[start - 1] if start else opened
        ready[order[start : ends[start]]] = before, ordered[ends[start] - 1]
    return ready


def uncensored(shortest: Floats, longest: Floats, rng: np.random.Generator) -> Floats:
    """Return a sample of delays that are known only to be in (shortest, longest], or are exact.

    It follows the estimate of Turnbull (1976): each delay is shared among the points in its
    interval by their weights, and the shares are the next weights.
    """
    exact = shortest == longest
    if exact.all():
        return longest
    guesses = np.sort(rng.uniform(np.maximum(shortest, 0), longest))
    points = np.unique(thinned(guesses, _N_POINTS))
    ends = np.maximum(points.searchsorted(longest, side="right"), 1)
    starts = np.minimum(points.searchsorted(shortest, side="right"), ends - 1)
    size = len(points) + 1
    weights = np.ones(len(points))
    for _ in range(_N_STEPS):
        below = np.append(0, weights.cumsum())
        shares = 1 / (below[ends] - below[starts])
        weights *= (np.bincount(starts, shares, size) - np.bincount(ends, shares, size)).cumsum()[
            :-1
        ]
    ranks = np.arange(len(longest)) + 0.5
    return points[weights.cumsum()[:-1].searchsorted(ranks)]


def draw_ready(times: Floats, ready: Floats, rng: np.random.Generator) -> Floats:
    """Return a time at which each label may have been ready, given its row's and its interval."""
    shortest, longest = (ready - times[:, None]).T
    delays = np.sort(uncensored(shortest, longest, rng))
    first, last = (delays.searchsorted(each, side="right") for each in (shortest, longest))
    drawn = delays[np.minimum(rng.uniform(first, last).astype(int), len(delays) - 1)]
    return np.clip(times + drawn, ready[:, 0], ready[:, 1])
