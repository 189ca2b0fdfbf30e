"""Columns that restate the label time or the delay.

A restatement holds in every class. A contract's term does not: it equals the delay only for the
cases that ran their course.
"""

from collections.abc import Iterator

import numpy as np

from elise.core.arrays import Floats, Ints, Mask
from elise.core.time import DAY, WEEK
from elise.streams.tables.coding import Coded
from elise.streams.tables.days import SPREADSHEET_DAYS, first_days, months
from elise.streams.tables.leaks.evidence import MANY_VALUES, ODD_ROWS, by_frequency
from elise.streams.tables.leaks.pairs import OrderedPairs
from elise.streams.tables.leaks.spans import are_fixed, in_ticks, names_fixed_spans
from elise.streams.tables.ordering import Rows, at

_RUNS, _RUN_LENGTH = 4, 1_000  # consecutive rows, since labels overtake their neighbours
_UNITS = (1, 1e-3, 1e-6, 1e-9, 60, 3_600, DAY, WEEK)  # in seconds
_ODD_SHARE = 0.1
_MOST_DATES = 3
_LABEL_TIME, _DELAY = "the label time", "the delay"


class DelayCheck:
    """Compares columns with the label times and delays of some labelled rows."""

    def __init__(
        self,
        attributes: list[Coded],
        rows: Rows,
        classes: Ints,
        sample: Ints,
        times: Floats,
        label_times: Floats,
        timed: Mask,
        dated: bool,
    ) -> None:
        picked = np.union1d(_runs(timed & (classes >= 0)), sample[timed[sample]])
        self.rows, self.classes, self.dated = at(rows, picked), classes[picked], dated
        self.times, self.label_times = times[picked], label_times[self.rows]
        # Rounded, or the error of the subtraction would make a constant delay look varied.
        step = 2.0 ** np.ceil(np.log2(8 * np.spacing(np.abs(self.label_times).max(initial=1))))
        self.delays = np.round((self.label_times - self.times) / step) * step
        if len(picked) and np.ptp(self.delays) <= 2 * step:
            self.delays = np.zeros(len(picked))
        self.spellings = list(self._spellings())
        self.orders = list(self._orders([coded for coded in attributes if coded.dated]))

    def reason(self, coded: Coded) -> str | None:
        values = coded.take(self.rows).astype(float)
        filled = ~np.isnan(values)
        distinct = by_frequency(values[filled])
        n_values = len(distinct)
        if filled.sum() < 3 or n_values < 2:
            return None
        # An amount that is mostly 0 is a flag at heart, so its other values must agree too.
        unusual = filled & (values != distinct[0])
        numeric = not coded.attribute.nominal
        what = self._spelling_of(values, unusual, n_values) if numeric else None
        if numeric and n_values >= MANY_VALUES:
            what = what or self._order_of(np.where(unusual, values, np.nan))
            if not what and self._is_part_of_the_delay(values, filled):
                return "it decides the class, and is a part of the delay"
        else:
            what = what or self._stretches_of(values, filled, n_values)
        if what and not self._is_term(values, filled, coded.dated):
            return f"it restates {what}"
        return None

    def _is_term(self, values: Floats, filled: Mask, is_date: bool) -> bool:
        values, times = values[filled], self.times[filled]
        if is_date and self.dated:
            return are_fixed(in_ticks(times, values, self.dated))
        return names_fixed_spans(values, in_ticks(times, self.label_times[filled], self.dated))

    def _spellings(self) -> Iterator[tuple[str, Floats, Floats]]:
        """Yield what a column could equal: its name, its values, and those at the event."""
        label, event = self.label_times, self.times
        never = np.full(len(event), np.nan)
        for unit in _UNITS if self.dated else (1,):
            yield _LABEL_TIME, label / unit, event / unit
            yield _DELAY, self.delays / unit, never
        if self.dated:
            yield _LABEL_TIME, label / DAY + SPREADSHEET_DAYS, event / DAY + SPREADSHEET_DAYS
            yield _DELAY, label // DAY - event // DAY, never
            at_event = _calendar(event)
            for part, values in _calendar(label).items():
                yield f"the {part} of the label time", values, at_event[part]

    def _spelling_of(self, values: Floats, unusual: Mask, n_values: int) -> str | None:
        """Return what the values equal, exactly or rounded, where the event time would not."""
        filled = ~np.isnan(values)
        glimpse = np.flatnonzero(filled)[:: 1 + filled.sum() // 50]
        for what, restated, at_event in self.spellings:
            if what == _DELAY and n_values < 3:
                continue
            if np.mean(np.abs(values[glimpse] - restated[glimpse]) <= 1) < 0.5:
                continue
            # A part of the calendar is coarse: any date near the label time mostly shares it.
            odd_share = _ODD_SHARE if what in (_LABEL_TIME, _DELAY) else _ODD_SHARE / 2
            for rounded in (np.asarray, np.floor, np.round, np.ceil):
                same = np.abs(values - rounded(restated)) <= 1e-6 + 1e-15 * np.abs(values)
                telling = same & (rounded(restated) != rounded(at_event))
                if (
                    telling.sum() >= np.maximum(3, 2 * np.sum(filled & ~same))
                    and same[unusual].mean() >= 1 - _ODD_SHARE
                    and self._in_every_class(same, filled, odd_share)
                ):
                    return what
        return None

    def _in_every_class(self, same: Mask, filled: Mask, odd_share: float) -> bool:
        sizes = np.bincount(self.classes[filled])
        odd = np.bincount(self.classes[filled], ~same[filled])
        return bool((odd <= np.maximum(ODD_ROWS, odd_share * sizes)).all())

    def _orders(self, dates: list[Coded]) -> Iterator[tuple[str, OrderedPairs]]:
        """Yield the orders that a column could follow, each with its name."""
        if not self._scheduled():
            yield _DELAY, OrderedPairs(self.delays, self.classes)
        yield _LABEL_TIME, OrderedPairs(self.label_times, self.classes)
        for coded in dates[:_MOST_DATES]:
            since = OrderedPairs(self.label_times, self.classes, coded.take(self.rows))
            yield f"the time from {coded.attribute.name} to the label", since

    def _order_of(self, values: Floats) -> str | None:
        return next((what for what, pairs in self.orders if pairs.followed_by(values)), None)

    def _stretches_of(self, values: Floats, filled: Mask, n_values: int) -> str | None:
        """Return the order in which each value keeps to one stretch, as the name of a month."""

        def returns(order: Ints) -> int:
            return int(np.count_nonzero(np.diff(values[order]))) + 1 - n_values

        in_time = np.flatnonzero(filled)
        if n_values < 4 or (usual := returns(in_time)) < 30:
            return None
        orders = {_LABEL_TIME: self.label_times}
        if n_values >= MANY_VALUES and not self._scheduled():  # a grade can decide the delay
            orders[_DELAY] = self.delays
        for what, key in orders.items():
            if returns(in_time[np.argsort(key[filled], kind="stable")]) <= _ODD_SHARE * usual:
                return what
        return None

    def _is_part_of_the_delay(self, values: Floats, filled: Mask) -> bool:
        """Return whether the class is a threshold on a span that is part of the delay."""
        values, delays, classes = values[filled], self.delays[filled], self.classes[filled]
        sides = [classes == code for code in np.unique(classes)]
        if len(sides) != 2 or min(side.sum() for side in sides) < 30:
            return False
        low, high = sorted(np.quantile(values[side], [0.02, 0.98]).tolist() for side in sides)
        if low[1] >= high[0]:
            return False
        # One class only, since a class with delays of its own makes a slope too.
        side = max(sides, key=lambda side: values[side].std())
        values, delays = values[side] - values[side].mean(), delays[side] - delays[side].mean()
        slope = (values @ delays) / (values @ values)
        error = np.std(delays - slope * values) / np.sqrt(values @ values)
        units = np.array(_UNITS if self.dated else (1,))
        return bool(error <= 0.1 * slope and (np.abs(slope - units) <= 0.15 * units).any())

    def _scheduled(self) -> bool:
        """Return whether labels come in batches, as each night, so the event time tells when."""
        steps = np.diff(self.label_times)
        batched = np.count_nonzero(steps) < np.count_nonzero(np.diff(self.times)) / 2
        daily = (
            self.dated and len(np.unique(self.label_times % DAY)) == 1 and np.ptp(self.times % DAY)
        )
        return bool((batched or daily) and np.mean(steps >= 0) >= 1 - _ODD_SHARE)


def _runs(labelled: Mask) -> Ints:
    """Return the positions of some runs of labelled rows."""
    picked = np.flatnonzero(labelled)
    if len(picked) <= _RUNS * _RUN_LENGTH:
        return picked
    starts = np.linspace(0, len(picked) - _RUN_LENGTH, _RUNS).astype(int)
    return picked[(starts[:, None] + np.arange(_RUN_LENGTH)).ravel()]


def _calendar(seconds: Floats) -> dict[str, Floats]:
    days = seconds // DAY
    month = months(days)
    return {
        "year": 1970 + month // 12,
        "month": 1 + month % 12,
        "day": 1 + days - first_days(month),
        "weekday": (days + 3) % 7,
        "day of the week": (days + 3) % 7 + 1,
        "hour": seconds // 3_600 % 24,
        "minute": seconds // 60 % 60,
    }
