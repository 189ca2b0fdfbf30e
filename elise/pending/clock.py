"""Working time: a clock that runs as fast as labels come at each hour of the week.

Where labels come only in office hours, a row from Friday night is no older on Sunday than on
Saturday. By the calendar its silence would seem to say ever more, and every weekend would look like
a change in the outcomes. A week is as long in working time as by the calendar.
"""

import numpy as np

from elise.core.arrays import Floats, Ints

_DAYS, _HOURS = 7, 168
_FEWEST_REPORTS, _FEWEST_WEEKS = 30, 2
_SHUFFLED, _MOST_SHUFFLES = 20_000, 10  # arrivals to compare with, and copies of each report
_N_STEPS = 3
A_PATTERN = 2.0  # its variance, over that from one week to the next
_SLOWEST = 0.02  # of the mean rate, so that time never stands still
_REFUTED = -10.0  # the log likelihood ratio of a week's arrivals, against an even rate
# Five days of eight hours have 1.4 times the mean rate on a day, and 0.53 of all in an eighth.
_BUSIEST_DAY, _BUSIEST_EIGHTH = 2.0, 0.65


class Clock:
    """The calendar's."""

    def between(self, since: Floats, until: Floats | float) -> Floats:
        return until - since

    def after(self, times: Floats, spans: Floats | float) -> Floats:
        return times + spans


class WeeklyClock(Clock):
    """It runs at `rates` in the equal parts of each `week`, which begins at time 0.

    >>> weekdays = WeeklyClock(np.array([1.0, 1, 1, 1, 1, 0, 0]), week=7)
    >>> weekdays.between(np.array([4.0, 5, 0]), 7).round(6).tolist()
    [1.4, 0.0, 7.0]
    """

    def __init__(self, rates: Floats, week: float) -> None:
        self._week = week
        self._calendar = np.linspace(0, week, len(rates) + 1)
        self._worked = np.append(0, rates.cumsum()) * week / rates.sum()

    def between(self, since: Floats, until: Floats | float) -> Floats:
        # Whole weeks are kept apart, so that equal spans are not told apart by rounding.
        (first, start), (last, end) = self._read(since), self._read(until)
        return (last - first) * self._week + (end - start)

    def after(self, times: Floats, spans: Floats | float) -> Floats:
        weeks, start = self._read(times)
        more, end = np.divmod(start + spans, self._week)
        return (weeks + more) * self._week + np.interp(end, self._worked, self._calendar)

    def _read(self, times: Floats | float) -> tuple[Floats, Floats]:
        """Return the whole weeks, and the working time within the last."""
        weeks = np.floor(times / self._week)
        return weeks, np.interp(times - weeks * self._week, self._calendar, self._worked)


class InterruptedClock(Clock):
    """Another clock, which stands still during some `pauses`, given as [pause, 2]."""

    def __init__(self, clock: Clock, pauses: Floats) -> None:
        self._clock, self._origin = clock, pauses[0, 0]
        self._ends = clock.between(self._origin, pauses.ravel())
        self._lost = np.append(0, np.diff(self._ends)[::2].cumsum()).repeat(2)[1:-1]

    def between(self, since: Floats, until: Floats | float) -> Floats:
        return self._clock.between(since, until) - (self._lost_by(until) - self._lost_by(since))

    def after(self, times: Floats, spans: Floats | float) -> Floats:
        """Return the usual time, as if there were no pause."""
        return self._clock.after(times, spans)

    def _lost_by(self, times: Floats | float) -> Floats:
        return np.interp(self._clock.between(self._origin, times), self._ends, self._lost)


def fit_clock(
    times: Floats,
    arrivals: Floats,
    all_arrivals: Floats,
    week: float | None,
    rng: np.random.Generator,
) -> Clock:
    """Return the clock by which the delays of some reports do not depend on the hour of the week.

    Arrivals also follow the week because rows do. So they are set against those that the same rows
    would have had with one another's delays, and the clock is sped up where there are more.

    It is the calendar's if labels only wait for the office to open, or if the last week of
    `all_arrivals`, which include those of young rows, has not kept to the pattern.
    """
    clock = Clock()
    if week is None or len(times) < _FEWEST_REPORTS or np.ptp(times) < _FEWEST_WEEKS * week:
        return clock
    are_dates = np.ptp(arrivals % (week / _DAYS)) == 0
    n_parts = _DAYS if are_dates else _HOURS
    n_copies = int(np.clip(_SHUFFLED // len(times), 1, _MOST_SHUFFLES))

    def parts(moments: Floats) -> Ints:
        """A moment on an edge belongs to the part that it ends."""
        return np.ceil(moments / week * n_parts - 1e-6).astype(int) - 1

    def shuffled(clock: Clock) -> Ints:
        delays = rng.permuted(np.tile(clock.between(times, arrivals), (n_copies, 1)), axis=1)
        return parts(clock.after(times, delays)).ravel()

    came = parts(arrivals)
    strength = _strength(came, shuffled(clock), n_parts, np.ptp(times) / week)
    if strength < A_PATTERN:
        return clock
    rates, observed = np.ones(n_parts), np.bincount(came % n_parts, minlength=n_parts)
    for _ in range(_N_STEPS):
        expected = np.bincount(shuffled(clock) % n_parts, minlength=n_parts) / n_copies
        rates = rates * ((observed + 1) / (expected + 1)) ** (1 - 1 / strength)
        rates = np.maximum(rates / rates.mean(), _SLOWEST)
        clock = WeeklyClock(rates, week)
    latest = all_arrivals[all_arrivals > all_arrivals.max() - week]
    has_changed = np.log(rates[parts(latest) % n_parts]).sum() < _REFUTED
    return Clock() if has_changed or _clears_backlogs(rates) else clock


def _clears_backlogs(rates: Floats) -> bool:
    """Return whether labels bunch so that they are batches: see `pauses`.

    A backlog that takes all Monday is none, and the clock does better by it than the calendar.
    """
    if len(rates) == _DAYS:
        return bool(rates.max() > _BUSIEST_DAY)
    return bool(np.sort(rates)[-_HOURS // 8 :].sum() > _BUSIEST_EIGHTH * rates.sum())


def _strength(came: Ints, shuffled: Ints, n_parts: int, n_weeks: float) -> float:
    parts, which = np.unique(np.append(came, shuffled), return_inverse=True)
    n_came = np.bincount(which[: len(came)], minlength=len(parts))
    n_due = np.bincount(which[len(came) :], minlength=len(parts)) * len(came) / len(shuffled)
    return weekly_strength(parts % n_parts, n_came, n_due, n_weeks)


def weekly_strength(in_week: Ints, came: Ints, due: Floats, n_weeks: float) -> float:
    """Return the F ratio of the weekly pattern in the reports of some stretches of time.

    `in_week` is the part of the week that each is. One big batch is no pattern: it does not recur.
    """
    pattern = np.bincount(in_week, came - due) ** 2
    scatter = np.bincount(in_week, (came - due) ** 2) - pattern / n_weeks
    by_chance = np.bincount(in_week, came + due) / 2
    return float(pattern.sum() / np.maximum(scatter, by_chance).sum())
