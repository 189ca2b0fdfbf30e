"""Scores of a drift detector, against the drifts that are known to have happened."""

from collections.abc import Sequence
from math import inf
from statistics import fmean
from typing import NamedTuple

from elise.metrics.names import OF_DETECTORS
from elise.metrics.tally import Score


class Alarm(NamedTuple):
    at: float
    newest: float  # the latest classification time among the labels behind it


def detection_scores(
    alarms: Sequence[Alarm], drifts: Sequence[float] | None, within: float = inf
) -> list[Score]:
    """A drift is detected by the first alarm after it, unless the next has begun to show by then.

    An alarm speaks only of a drift from which a label has come. Any other alarm is false.

    >>> alarms = [Alarm(105, 95), Alarm(130, 120), Alarm(205, 195)]
    >>> [score.value for score in detection_scores(alarms, [100, 200])]
    [3, 30.0, 1, 2]
    """
    raised = Score("alarms", None, len(alarms), 1.0)
    if drifts is None:
        unknown = "the stream's drifts are not known"
        return [raised, *(Score(metric, None, None, 0.0, unknown) for metric in OF_DETECTORS[1:])]
    delays = []
    for drift, next_drift in zip(drifts, [*drifts[1:], inf], strict=False):
        first = next((alarm for alarm in alarms if drift <= alarm.newest < next_drift), None)
        if first is not None and first.at - drift <= within:
            delays.append(first.at - drift)
    delay = Score("detection_delay", None, None, 0.0, "no drift was detected")
    if delays:
        delay = Score("detection_delay", None, fmean(delays), len(delays) / len(drifts))
    return [
        raised,
        delay,
        Score("missed_drifts", None, len(drifts) - len(delays), 1.0),
        Score("false_alarms", None, len(alarms) - len(delays), 1.0),
    ]
