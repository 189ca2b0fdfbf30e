"""How long a window is."""

import math

import numpy as np

from elise.core.errors import EliseError
from elise.core.time import DAY, format_span, parse_duration
from elise.pending.log import Log
from elise.scenario.settings import check_span, span

MOST_WINDOWS = 2_000
_ROUND_SPANS = "1s 10s 1min 5min 15min 1h 3h 6h 1d 7d 14d 28d 91d 364d"
# Numbers of windows, by default
_FEWEST_IN_A_LOG, _ENOUGH_IN_A_LOG, _MOST_IN_A_LOG, _MOST_IN_A_HORIZON = 12, 40, 400, 5
_OF_THE_RARER_CLASS = 30  # rows in a window


def window_of(log: Log, dated: bool, by: object) -> float:
    """Return the length that was asked for, or else one that suits the log."""
    length = float(log.times[-1] - log.times[0])
    if by is None:
        counts = np.bincount(log.classes[log.classes >= 0], minlength=log.n_classes)
        return suitable_window(length, log.horizon, int(np.sort(counts)[-2]), dated)
    try:
        window = span(check_span(by), dated, "by")
    except ValueError as error:
        raise EliseError(f"by is {by!r:.60}: {str(error).rstrip('.')}.") from None
    if length >= MOST_WINDOWS * window:
        raise EliseError(
            f"by is {by!r}, and the log spans {format_span(length, dated)}. Give a longer window, "
            f"as there can be {MOST_WINDOWS:,} at most."
        )
    return window


def suitable_window(length: float, horizon: float, n_rarer: int, dated: bool) -> float:
    """Return the shortest round span that holds enough of the rarer class, if the log has room.

    >>> year, month = 365 * 86_400, 30 * 86_400
    >>> [suitable_window(year, month, n, dated=True) / 86_400 for n in (5_000, 50)]
    [7.0, 14.0]
    """
    wanted = length / min(max(n_rarer / _OF_THE_RARER_CLASS, _ENOUGH_IN_A_LOG), _MOST_IN_A_LOG)
    if math.isfinite(horizon):
        wanted = max(wanted, horizon / _MOST_IN_A_HORIZON)
    if dated:
        spans = [parse_duration(text) for text in _ROUND_SPANS.split()]
        wanted = max(wanted, DAY)  # or the night would be set against the day
    else:
        power = math.floor(math.log10(length or 1))
        spans = [step * 10.0**n for n in range(power - 3, power + 1) for step in (1, 2, 5)]
    fitting = [each for each in spans if each <= length / _FEWEST_IN_A_LOG] or spans[:1]
    return next((each for each in fitting if each >= wanted), fitting[-1])
