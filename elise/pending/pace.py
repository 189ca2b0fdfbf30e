"""Whether labels have become slower, or have stopped."""

from dataclasses import dataclass, replace

import numpy as np

from elise.core.arrays import Mask
from elise.pending.batches import LONGER_THAN_USUAL
from elise.pending.contrast import MISSED_BY_ONE_SIDE, Contrast
from elise.pending.drift import SLOWDOWNS, SPREADS
from elise.pending.log import Gap, Known, reports_missed
from elise.pending.stalls import Stall

_FEWEST_MISSED = 10  # reports, to speak of a stop
_LEAST_SLOWDOWN = 0.15  # in normal scores: the old median delay then has 44% back
_SURE = 0.975
_OLDEST_BLOCKS = 3  # show the usual pace


@dataclass(frozen=True)
class Pace:
    """Each field is None unless that has happened."""

    stopped_since: float | None = None  # the time of the last label
    slower_since: float | None = None  # for rows from this time on
    usual_delay: float | None = None  # the median, of the class that has slowed most
    recent_delay: float | None = None
    stopped_class: int | None = None  # if only its labels have stopped
    stall: Stall | None = None  # of a part of the labels
    gap: Gap | None = None
    holiday: tuple[float, float] | None = None  # a long, recent pause that counts as lost time


def find_pace(known: Known, contrasts: list[Contrast]) -> Pace:
    slowest, pace = 0.0, find_stop(known)
    for contrast in contrasts:
        for side, delays in enumerate(contrast.delays):
            spreads = np.exp(contrast.draws[:, :, SPREADS[side]])
            slowdowns = contrast.draws[:, :, SLOWDOWNS[side]] * spreads  # the median of r
            usual = slowdowns[:, -_OLDEST_BLOCKS:].mean(axis=1, keepdims=True)
            chances = np.mean(slowdowns - usual > _LEAST_SLOWDOWN, axis=0)
            n_blocks = int(np.argmax(chances < 0.5))  # in a row, from the newest
            if delays is None or not n_blocks:
                continue
            recent = slowdowns[:, :n_blocks].mean(axis=1, keepdims=True)
            change = float(np.mean(recent - usual))
            if np.mean(recent - usual > _LEAST_SLOWDOWN) >= _SURE and change > slowest:
                was, now = delays.median(usual.mean()), delays.median(recent.mean())
                since = known.as_of - float(contrast.blocks.edges[n_blocks])
                slowest = change
                pace = replace(pace, slower_since=since, usual_delay=was, recent_delay=now)
    return pace


def find_stop(known: Known) -> Pace:
    """Return when all labels stopped, or all of one class."""
    if (since := _stopped_since(known, known.reported, _FEWEST_MISSED)) is not None:
        return Pace(since)
    for code in range(known.log.n_classes):
        reports = known.reported & (known.log.classes == code)
        if (since := _stopped_since(known, reports, MISSED_BY_ONE_SIDE)) is not None:
            return Pace(since, stopped_class=code)
    return Pace()


def _stopped_since(known: Known, reports: Mask, fewest_missed: float) -> float | None:
    if reports_missed(known.log, reports, known.as_of) < fewest_missed:
        return None
    arrivals = np.sort(known.log.label_times[reports])
    weeks_back = arrivals.searchsorted(arrivals[-1] - 2 * (known.log.week or 0))
    pauses = np.diff(arrivals[min(len(arrivals) // 2, weeks_back) :])
    if known.as_of - arrivals[-1] <= LONGER_THAN_USUAL * pauses.max(initial=0):
        return None
    return float(arrivals[-1])
