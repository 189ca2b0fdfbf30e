"""Columns of dates that lie after the event."""

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.streams.tables.coding import Coded
from elise.streams.tables.leaks.evidence import ODD_ROWS, by_frequency
from elise.streams.tables.leaks.giveaways import marks_a_class
from elise.streams.tables.leaks.spans import are_fixed, in_ticks
from elise.streams.tables.ordering import Rows, at

_MOST_ROWS = 3_000
_ODD_SHARE = 0.05
_ENOUGH_ROWS = 50


class DateCheck:
    """Compares columns of dates, or of numbers on the clock of the events, with the event time."""

    def __init__(
        self, rows: Rows, classes: Ints, sample: Ints, times: Floats, is_log: bool, dated: bool
    ) -> None:
        picked = np.union1d(np.arange(0, len(times), 1 + len(times) // _MOST_ROWS), sample)
        self.rows, self.classes, self.times = at(rows, picked), classes[picked], times[picked]
        self.is_log, self.dated = is_log, dated

    def reason(self, coded: Coded) -> str | None:
        if coded.attribute.nominal or (coded.dated and not self.dated):
            return None
        values = coded.take(self.rows).astype(float)
        filled = ~np.isnan(values)
        values, times, classes = values[filled], self.times[filled], self.classes[filled]
        if len(values) <= ODD_ROWS or not (coded.dated or self._on_the_clock(values, times)):
            return None
        ticks = in_ticks(times, values, self.dated)
        later = ticks > 0
        if later.sum() <= max(ODD_ROWS, _ODD_SHARE * len(later)):
            return None
        codes, sizes = np.unique(classes[later], return_counts=True)
        parts = [later, *(later & (classes == code) for code in codes[sizes >= _ENOUGH_ROWS])]
        if all(are_fixed(ticks[part]) for part in parts) and not _tell_the_class(ticks, classes):
            return None
        return f"it is a date later than the event in {later.mean():.0%} of its rows"

    def _on_the_clock(self, values: Floats, times: Floats) -> bool:
        """Return whether numbers keep close behind event times that are far from zero.

        Where the clock starts near zero, any measurement that rises with time would pass.
        """
        if not self.is_log or len(values) < _ENOUGH_ROWS:
            return False
        spans = values - times
        close = (spans >= 0) & (spans < times[0] / 10)
        if close.mean() < 1 - _ODD_SHARE or not (np.ptp(values[close]) and np.ptp(times[close])):
            return False
        return bool(np.corrcoef(values[close], times[close])[0, 1] >= 0.5)


def _tell_the_class(ticks: Floats, classes: Ints) -> bool:
    """Return whether one class has a span of its own, as a wait after which silence counts."""
    known = classes >= 0
    if not known.any():
        return False
    return marks_a_class(ticks[known] == by_frequency(ticks[known])[0], classes[known])
