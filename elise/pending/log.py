"""A log of scored rows, and what was known of their classes at some time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask

_MISSED_BY_CHANCE = 4  # reports; a Poisson count with this mean is 0 once in 55 times
_GONE = 10  # reports that were due from the youngest rows, of which none came


@dataclass(frozen=True)
class Log:
    """Rows in order of time. Without a label, the label time is inf and the class is not used.

    In a one-sided log, a row with no report within the `horizon` is of the `silent` class, even if
    a report comes later: otherwise old windows would hold more positives than new ones can.
    Where every class is reported, a row with no label by then is left out until it gets one.
    """

    times: Floats
    label_times: Floats
    classes: Ints  # codes, which are the columns of `probabilities`
    probabilities: Floats  # [row, class], from the model; they need not be calibrated
    horizon: float
    silent: int | None = None
    attributes: Floats | None = None  # [row, attribute], known at the row's time; NaN is allowed
    # Nominal attributes hold the rank of their value, and so many of the commonest are told apart.
    n_indicators: Mapping[int, int] = field(default_factory=dict)
    week: float | None = None  # its length, if the times are dates

    def __post_init__(self) -> None:
        if not (self.times[1:] >= self.times[:-1]).all():
            raise ValueError("The rows of a Log must be in order of time.")
        if not np.isfinite(self.probabilities).all():
            raise ValueError("Every row of a Log needs finite probabilities.")

    @property
    def n_classes(self) -> int:
        return self.probabilities.shape[1]

    def numbers(self, rows: Ints) -> Iterator[Array]:
        """Yield the columns of some rows' attributes, with indicators for the nominal ones."""
        for index, column in enumerate(() if self.attributes is None else self.attributes[rows].T):
            if index in self.n_indicators:
                yield from (column == rank for rank in range(self.n_indicators[index]))
            else:
                yield column

    def take(self, rows: Ints | slice) -> "Log":
        return replace(
            self,
            times=self.times[rows],
            label_times=self.label_times[rows],
            classes=self.classes[rows],
            probabilities=self.probabilities[rows],
            attributes=None if self.attributes is None else self.attributes[rows],
        )


class Gap(NamedTuple):
    """A pause between two arrivals, whose labels have not come since, though later ones have."""

    since: float
    until: float


@dataclass(frozen=True)
class Known:
    """The rows up to `as_of`, with nothing in them that came later."""

    log: Log  # its classes are -1 where they are not known
    as_of: float
    heard_until: float  # earlier than `as_of` during a stall
    reported: Mask  # within the horizon
    mature: Mask  # so old that a label is no longer expected
    n_late: int  # labels that came after the horizon
    gap: Gap | None = None  # of the rows up to its end, silence counts only up to its start

    @property
    def learned_at(self) -> Floats:
        """When each row's class became known, or inf."""
        if self.log.silent is None:
            return self.log.label_times
        by_silence = np.where(self.mature, self.log.times + self.log.horizon, np.inf)
        return np.where(self.reported, self.log.label_times, by_silence)

    @property
    def pending(self) -> Mask:
        return (self.log.classes < 0) & ~self.mature

    def take(self, rows: Ints) -> "Known":
        log = self.log.take(rows)
        return replace(self, log=log, reported=self.reported[rows], mature=self.mature[rows])


def known_at(log: Log, as_of: float, stalled_since: float = np.inf) -> Known:
    """Return what was known at `as_of`. A label that comes exactly then is known.

    Silence after `stalled_since` says nothing, so no row matures by it.

    >>> times, label_times = np.array([0.0, 1, 8, 9]), np.array([2, np.inf, 10, 11])
    >>> log = Log(times, label_times, np.ones(4, int), np.full((4, 2), 0.5), horizon=5, silent=0)
    >>> known_at(log, as_of=10).log.classes.tolist()
    [1, 0, 1, -1]
    """
    log = log.take(slice(log.times.searchsorted(as_of, side="right")))
    back = (log.label_times <= as_of) & (log.classes >= 0)
    reported = back & (log.label_times <= log.times + log.horizon)
    classes = np.where(back, log.classes, -1)
    label_times = log.label_times
    if (~back & (label_times != np.inf)).any():  # or else a copy is needless
        label_times = np.where(back, label_times, np.inf)
    log = replace(log, label_times=label_times, classes=classes)
    until = min(heard_until(log, reported, as_of), stalled_since)
    mature = log.times + log.horizon <= until
    if log.silent is not None:
        classes[~reported] = -1
        classes[~reported & (mature | back)] = log.silent
    return Known(log, as_of, until, reported, mature, int(np.count_nonzero(back & ~reported)))


def forget_since(known: Known, moment: float) -> Known:
    """Return the same rows without the labels that came after a `moment`, or the silence since."""
    label_times = np.where(known.log.label_times > moment, np.inf, known.log.label_times)
    return known_at(replace(known.log, label_times=label_times), known.as_of, moment)


def forget_gap(known: Known, gap: Gap) -> Known:
    """Return the same rows with nothing heard since the `gap` of those that it may have hit."""
    log = known.log
    hit = (log.times <= gap.until) & (log.label_times > gap.since)
    log = replace(log, label_times=np.where(hit, np.inf, log.label_times))
    return replace(known_at(log, known.as_of, gap.since), heard_until=known.heard_until, gap=gap)


def heard_until(
    log: Log, reports: Mask, as_of: float, by_chance: float = _MISSED_BY_CHANCE
) -> float:
    """Return the time up to which silence counts. This is the stall guard.

    It is the time of the last of the `reports`, if more should have come since.
    """
    if reports_missed(log, reports, as_of) <= by_chance:
        return as_of
    return float(log.label_times[reports].max())


def reports_missed(log: Log, reports: Mask, as_of: float) -> float:
    """Return how many reports would usually have come between the last one and `as_of`.

    If young rows fell silent while older ones still reported, their class has gone and the feed
    has not. Then only the older rows count.
    """
    if not reports.any():
        return 0.0
    rows = np.flatnonzero(reports)
    last, newest = log.label_times[rows].max(), rows[-5_000:]
    share = len(rows) / log.times.searchsorted(last, side="right")
    delays = np.quantile(log.label_times[newest] - log.times[newest], np.linspace(0.01, 0.99, 50))
    due_by_now, due_by_then = (
        log.times.searchsorted(end - delays, side="right") for end in (as_of, last)
    )
    n_older = rows[-1] + 1
    if share * np.maximum(due_by_then - n_older, 0).mean() > _GONE:
        due_by_now, due_by_then = np.minimum([due_by_now, due_by_then], n_older)
    return float(share * (due_by_now - due_by_then).mean())
