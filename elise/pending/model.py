"""The classes of pending rows. With more than two classes, each is fitted against the rest."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.pending.contrast import FEWEST_REPORTS, Contrast
from elise.pending.drift import Blocks
from elise.pending.likelihood import posterior
from elise.pending.log import Known, Log, forget_gap, forget_since, known_at
from elise.pending.pace import Pace, find_pace
from elise.pending.pauses import find_pauses
from elise.pending.posterior import N_DRAWS
from elise.pending.threads import on_one_thread

_ENOUGH_OF_A_CLASS = 1_000  # mature rows; history goes back further until it has so many
_PLENTY_OF_A_CLASS = 20_000  # mature rows; with a multiple of that, they are thinned
_DRAWS_FOR_A_MEAN = 40
ROWS_AT_ONCE = 2_000


class TooLittleHistory(EliseError):
    """The log has too few mature rows to learn the delays from. The message says what it has."""


class Pending:
    """A fitted model. `rows` are ascending positions among the log's rows up to `as_of`.

    Its `known` leaves out the labels of a backlog that is still coming, and of the rows that a
    gap may have hit. See `pauses`.
    """

    @on_one_thread
    def __init__(self, known: Known, window: float, seed: int = 0) -> None:
        self._all_known = known
        self._rng = Seeds(seed).rng("pending")
        rows = _history(known, window)
        since = known.log.times[rows[0]]
        lost, backlog_since, gap, self._holiday = find_pauses(known, since, self._rng)
        gap = known.gap or gap
        if backlog_since is not None:
            known = forget_since(known, backlog_since)
        if gap:
            known = forget_gap(known, gap)
        if known is not self._all_known:
            rows = _history(known, window)
        self.known = known
        blocks = Blocks(window, span=max(known.as_of - known.log.times[rows[0]], window / 100))
        codes = [1] if known.log.n_classes == 2 else range(known.log.n_classes)
        self._contrasts = [Contrast(known, code, rows, blocks, lost, self._rng) for code in codes]

    @cached_property
    def pace(self) -> Pace:
        pace = find_pace(self._all_known, self._contrasts)
        return replace(pace, gap=self.known.gap, holiday=self._holiday)

    def prior(self, rows: Ints) -> Floats:
        """Return p as [row, class]: the chance of each class, before anything is heard."""
        return self._mean(rows, "prior")

    def silence(self, rows: Ints) -> Floats:
        """Return S as [row, class]: the chance of no label by the row's age, in each class."""
        return self._mean(rows, "silence")

    def posterior(self, rows: Ints) -> Floats:
        """Return q as [row, class]: p S, normalised. It is 0 or 1 where the class is known."""
        classes = self.known.log.classes[rows]
        chances = np.eye(self.known.log.n_classes)[classes]
        chances[classes < 0] = self._mean(rows[classes < 0], "posterior")
        return chances

    def draw(self, rows: Ints) -> Ints:
        """Return classes as [draw, row]. A draw has the same parameters in every call."""
        classes = self.known.log.classes[rows]
        drawn = np.zeros((N_DRAWS, len(rows)), np.int16)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            at = slice(start, start + ROWS_AT_ONCE)
            luck = self._rng.random(drawn[:, at].shape, np.float32)
            for chance in self._by_class(rows[at], N_DRAWS, "posterior")[:-1]:
                luck -= chance
                drawn[:, at] += luck >= 0
        drawn[:, classes >= 0] = classes[classes >= 0]
        return drawn

    def _mean(self, rows: Ints, what: str) -> Floats:
        means = np.empty((len(rows), self.known.log.n_classes))
        for start in range(0, len(rows), 5 * ROWS_AT_ONCE):
            at = slice(start, start + 5 * ROWS_AT_ONCE)
            means[at] = np.mean(self._by_class(rows[at], _DRAWS_FOR_A_MEAN, what), axis=1).T
        return means

    @on_one_thread
    def _by_class(self, rows: Ints, n_draws: int, what: str) -> list[Floats]:
        """Return the prior, the silence or the posterior of each class, as [draw, row]."""
        fits = [each.chances(rows, each.draws[:n_draws]) for each in self._contrasts]
        if what == "silence":
            return [fits[0][2], fits[0][1]] if len(fits) == 1 else [own for _, own, _ in fits]
        chances = [fit[0] if what == "prior" else posterior(*fit) for fit in fits]
        if len(chances) == 1:
            return [1 - chances[0], chances[0]]
        return list(chances / np.sum(chances, axis=0))


def fit_pending(log: Log, as_of: float, window: float, seed: int = 0) -> Pending:
    """Fit the model to what was known at `as_of`, or raise `TooLittleHistory`.

    `window` is the time over which a change is of interest, such as a week.
    """
    return Pending(known_at(log, as_of), window, seed)


def _history(known: Known, window: float) -> Ints:
    """Return the rows to learn from: those of three horizons or twelve windows, or more."""
    log = known.log
    n_mature = np.count_nonzero(known.mature)
    if not n_mature:
        raise TooLittleHistory("no row is as old as the horizon, so the delays cannot be learned")
    classes = log.classes[:n_mature]
    usable = known.reported[:n_mature] | (classes == log.silent)
    counts = np.bincount(classes[usable], minlength=log.n_classes)
    second_commonest = np.argsort(counts)[-2]
    if counts[second_commonest] < FEWEST_REPORTS:
        raise TooLittleHistory(
            f"the rows as old as the horizon hold only {counts[second_commonest]} of the rarer "
            f"class, and it takes {FEWEST_REPORTS} to learn its delays"
        )
    span = max(2 * log.horizon, 12 * window - log.horizon)
    by_time = log.times.searchsorted(log.times[n_mature - 1] - span)
    by_count = np.flatnonzero(usable & (classes == second_commonest))[-_ENOUGH_OF_A_CLASS:][0]
    first = min(by_time, by_count)
    rarest = np.bincount(classes[first:][usable[first:]], minlength=log.n_classes).min()
    step = max(1, rarest // _PLENTY_OF_A_CLASS)
    return np.append(np.arange(first, n_mature, step), np.arange(n_mature, len(log.times)))
