"""The model of one class against the rest, fitted to what is known. Side 0 is the class."""

from itertools import pairwise

import numpy as np
from scipy.special import logit, ndtr

from elise.core.arrays import Array, Floats, Ints, Mask, in_pieces, starts_of_runs, thinned
from elise.pending.batches import ready_between
from elise.pending.clock import Clock, InterruptedClock, fit_clock
from elise.pending.clumps import dispersion
from elise.pending.delays import PAST_THE_HORIZON, Delays, silence
from elise.pending.drift import N_BLOCKS, N_PARAMETERS, SLOWDOWNS, SPREADS, Blocks, Stories
from elise.pending.labels import N_TERMS, Covariates, Leftover, score_logit, terms
from elise.pending.likelihood import Likelihood
from elise.pending.log import Known, heard_until
from elise.pending.posterior import draw_parameters
from elise.pending.scores import Standardiser

MISSED_BY_ONE_SIDE = 20  # reports; while others come, a lull more likely means that it is rarer
FEWEST_REPORTS = 10  # mature ones, to tell a side's delays from
_ROWS_FOR_A_SCALE, _ROWS_FOR_A_REGRESSION = 10_000, 20_000


class Contrast:
    """Fitted on `rows`, less the time `lost` in pauses. `draws` is [draw, block, parameter]."""

    def __init__(
        self,
        known: Known,
        code: int,
        rows: Ints,
        blocks: Blocks,
        lost: Floats,
        rng: np.random.Generator,
    ) -> None:
        self._known, self._code, self.blocks, self._lost = known, code, blocks, lost
        classes, mature = known.log.classes[rows], known.mature[rows]
        outcomes = np.where(classes < 0, -1, classes == code).astype(np.int8)
        in_block = blocks.of(known.as_of - known.log.times[rows])
        self._standardise = Standardiser(self._attributes(thinned(rows[mature], _ROWS_FOR_A_SCALE)))
        x = in_pieces(self._x, rows)

        reports = self._fit_delays(rows, x, in_block, rng)
        unknown = outcomes < 0
        r = np.zeros((len(rows), 2))
        r[unknown] = in_pieces(self._r, rows[unknown], x[unknown])

        settled = mature & ~unknown
        self._fit_covariates(rows, x, settled, outcomes == 1)
        covariates = in_pieces(self._all_covariates, rows, x)
        del x  # to make room for pooling

        likelihood = Likelihood(
            in_block, outcomes, covariates, r, reports, self._overdue, self.dispersion
        )
        stories = Stories(blocks, [model.error if model else 0.0 for model in self.delays])
        start = np.zeros((N_BLOCKS, N_PARAMETERS))
        start[:, 0] = logit((np.sum(outcomes[settled]) + 0.5) / (np.sum(settled) + 1))
        self.draws = draw_parameters(likelihood, stories, start, rng)

    def _fit_covariates(self, rows: Ints, x: Floats, settled: Mask, positive: Mask) -> None:
        some = thinned(np.arange(len(rows)), _ROWS_FOR_A_REGRESSION)
        self._covariates = Covariates(self._columns(rows[some], x[some]))
        some = thinned(np.flatnonzero(settled), _ROWS_FOR_A_REGRESSION)
        plain = self._covariates(self._columns(rows[some], x[some]))
        self._leftover = Leftover(rows[some], plain, x[some], positive[some])

    def _fit_delays(
        self, rows: Ints, x: Floats, in_block: Ints, rng: np.random.Generator
    ) -> list[tuple[Ints, Floats]]:
        """Fit each side's delays, and return its reports as `Likelihood` takes them."""
        known, log, code = self._known, self._known.log, self._code
        sides = [log.classes == code, (log.classes != code) & (log.classes >= 0)]
        has_silent = [log.silent == code, log.silent not in (None, code)]
        ready, reported, mature = _ready(known, rows), known.reported[rows], known.mature[rows]
        self.dispersion = 1.0
        self.delays: list[Delays | None] = []  # None for a side that is never reported
        self._overdue: list[float] = []
        self._heard_until: list[float] = []
        reports = []
        for side, may_be_silent in zip(sides, has_silent, strict=True):
            own = side[rows] & reported
            fitted = own & mature
            if np.count_nonzero(fitted) < FEWEST_REPORTS and not may_be_silent:
                fitted = reported & mature  # a rare class among several is taken to be as quick
            if np.count_nonzero(fitted) < FEWEST_REPORTS:
                self.delays.append(None)
                self._overdue.append(1.0)
                reports.append((in_block[:0], np.empty((0, 2))))
            else:
                some = thinned(np.flatnonzero(fitted), _ROWS_FOR_A_REGRESSION)
                times, sample = log.times[rows[some]], x[some].astype(float)
                clock = self._clock(rows[some], rows[own | fitted], rng)
                model = Delays(times, ready[some], sample, int(fitted.sum()), clock, rng)
                self.delays.append(model)
                least, most = ndtr(model.of_reports(times, ready[some], sample)).T
                ranks = least + (most - least) * rng.random(len(some))
                self.dispersion = max(self.dispersion, dispersion(times, ranks, self.blocks.window))
                self._overdue.append(_share_overdue(known, side, rows[mature]))
                ends = in_pieces(model.of_reports, log.times[rows[own]], ready[own], x[own])
                reports.append((in_block[own], ends))
            own_until = heard_until(log, side & known.reported, known.as_of, MISSED_BY_ONE_SIDE)
            self._heard_until.append(min(own_until, known.heard_until))
        return reports

    def _clock(self, mature: Ints, reports: Ints, rng: np.random.Generator) -> Clock:
        log = self._known.log
        arrivals = log.label_times
        clock = fit_clock(log.times[mature], arrivals[mature], arrivals[reports], log.week, rng)
        return InterruptedClock(clock, self._lost) if len(self._lost) else clock

    def chances(self, rows: Ints, draws: Floats) -> tuple[Array, Array, Array]:
        """Return p, S₁ and S₀ under some of the draws, each as [draw, row]."""
        x = self._x(rows)
        row_terms = terms(self._all_covariates(rows, x))
        r = self._r(rows, x)
        in_block = self.blocks.of(self._known.as_of - self._known.log.times[rows])
        p, *silences = np.ones((3, len(draws), len(rows)), np.float32)  # twice as quick as float64
        for start, stop in pairwise([*starts_of_runs(in_block), len(rows)]):
            own = draws[:, in_block[start]]
            logits = own[:, :N_TERMS].astype(np.float32) @ row_terms[start:stop].T.astype(
                np.float32
            )
            p[:, start:stop] = 0.5 + np.tanh(logits / 2) / 2  # the logistic function
            for side, overdue in enumerate(self._overdue):
                if overdue < 1:
                    values, which = np.unique(r[start:stop, side].round(2), return_inverse=True)
                    slowdown, spread = own[:, [SLOWDOWNS[side]]], own[:, [SPREADS[side]]]
                    by_value = silence(values, slowdown, spread, overdue)
                    silences[side][:, start:stop] = by_value.astype(np.float32).take(which, axis=1)
        return p, silences[0], silences[1]

    def _logits(self, rows: Ints) -> Floats:
        return score_logit(self._known.log.probabilities[rows, self._code])

    def _attributes(self, rows: Ints) -> Floats:
        log = self._known.log
        scores = log.probabilities[rows, self._code, None]
        return np.column_stack([scores, *log.numbers(rows)])

    def _x(self, rows: Ints) -> Array:
        return self._standardise(self._attributes(rows)).astype(np.float32)  # the largest array

    def _all_covariates(self, rows: Ints, x: Floats) -> Floats:
        """Return z, w₁, w₀ and u."""
        plain = self._covariates(self._columns(rows, x))
        return np.column_stack([plain, self._leftover(rows, plain, x)])

    def _columns(self, rows: Ints, x: Floats) -> Floats:
        """Return what z, w₁ and w₀ are made from."""
        columns = np.zeros((len(rows), 3))
        columns[:, 0] = self._logits(rows)
        for side, model in enumerate(self.delays):
            if model and self._known.log.attributes is not None:
                columns[:, 1 + side] = x @ model.coefficients
        return columns

    def _r(self, rows: Ints, x: Floats) -> Floats:
        r = np.zeros((len(rows), 2))
        for side, model in enumerate(self.delays):
            if model:
                times, gap = self._known.log.times[rows], self._known.gap
                until: Floats | float = self._heard_until[side]
                if gap:
                    until = np.where(times <= gap.until, np.minimum(until, gap.since), until)
                in_time = until - times < self._known.log.horizon
                r[:, side] = np.where(in_time, model.of_silence(times, until, x), PAST_THE_HORIZON)
        return r


def _ready(known: Known, rows: Ints) -> Floats:
    """Return the earliest and the latest time at which each report was ready, as [row, 2]."""
    log, reported = known.log, known.reported[rows]
    ready = np.column_stack([log.label_times[rows]] * 2)
    ready[reported] = ready_between(ready[reported, 1], opened=log.times[rows[0]])
    return ready


def _share_overdue(known: Known, side: Mask, mature: Ints) -> float:
    """Return the share of a side that is not reported within the horizon.

    The rows that never got a class are taken to be of either side alike.
    """
    lost = np.mean(known.log.classes[mature] < 0)
    own = mature[side[mature]]
    late = np.count_nonzero(~known.reported[own]) / max(len(own), 1)
    return float(lost + (1 - lost) * late)
