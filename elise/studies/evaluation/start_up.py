"""The one moment from which all runs of an evaluation are scored.

A learner that starts from nothing is short of labels for a while, and a delay makes that while
longer. A model in production is past it, so it is no part of the cost of delay.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Mask, in_pieces
from elise.studies.evaluation.supply import Supply

_SHARE_BACK = 1 / 2  # of each class's labels so far
_EVENNESS = 2 / 3  # the slowest class's share against the quickest's
_FEWEST_LABELS = 10  # of each class


class StartUp(NamedTuple):
    ends_at: float
    worn_off: bool  # False where the log is too short, or the episodes too few, to wait for that


def warm_at(supply: Supply, learned_at: Floats, end: float) -> float:
    """Return when a learner has seen two classes or, if that is after `end`, its first label."""
    if not len(learned_at):
        return np.inf
    first = learned_at.argmin()
    second = learned_at[supply.classes != supply.classes[first]].min(initial=np.inf)
    return float(second if second <= end else learned_at[first])


def halfway(times: Floats, since: float, end: float) -> float:
    """Return the time that leaves half of the rows from `since` to `end`."""
    rows = times[times.searchsorted(since) : times.searchsorted(end, side="right")]
    return float(rows[(len(rows) - 1) // 2]) if len(rows) else since


def start_up(supply: Supply, learners: Sequence[Floats], warm: float, latest: float) -> StartUp:
    """Return when every learner is past its start-up, but not before `warm` or after `latest`.

    `learners` holds, for each, the times at which it learns the labels of `supply`. A learner is
    past its start-up at the first episode at which it has, of every common class, ten labels,
    half of those that instant labels would have given it, and two thirds of any other's share.
    """
    worn_off_at = [_worn_off_at(supply, learned_at) for learned_at in learners]
    # Waiting past a learner's last episode would lose rows and change nothing.
    ends_at = max(warm, *map(min, worn_off_at, map(_last_episode, learners)))
    return StartUp(min(ends_at, latest), max(warm, *worn_off_at) <= latest)


def _last_episode(learned_at: Floats) -> float:
    episodes = learned_at[learned_at < np.inf]
    return float(episodes.max()) if len(episodes) else np.inf


def _worn_off_at(supply: Supply, learned_at: Floats) -> float:
    episodes = np.unique(learned_at[learned_at < np.inf])
    if not len(episodes):
        return np.inf
    by_class = [
        (np.sort(learned_at[rows]), supply.classified_at[rows])
        for rows in supply.common_classes().values()
    ]

    def are_past(at: Floats) -> Mask:
        counts = np.array([learned.searchsorted(at, side="right") for learned, _ in by_class])
        shares = counts / [classified.searchsorted(at).clip(min=1) for _, classified in by_class]
        slowest, quickest = shares.min(axis=0), shares.max(axis=0)
        is_even = (slowest >= _SHARE_BACK) & (slowest >= _EVENNESS * quickest)
        return is_even & (counts.min(axis=0) >= _FEWEST_LABELS)

    past = in_pieces(are_past, episodes)
    return float(episodes[past.argmax()]) if past.any() else np.inf
