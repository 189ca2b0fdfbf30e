"""A partial stall: from some time on, only a share of the labels that are due comes.

A change in the outcomes also brings fewer labels of a class, but it goes by cohort: older rows go
on reporting as before. A stall goes by the calendar, and hits rows of all ages at once. So take the
reports of the rows from before a time s. With delays distributed as F, one of a row from time c
came after s with the chance

    π = 1 - F(s - c) / F(now - c),

however many positives its cohort has. A stall that lets a share k through multiplies those odds by
k. The likelihood ratio of that, against k = 1, says whether a shortfall is the feed's. It must
also fit better than a step between two cohorts would.

Real feeds are uneven, even beyond the weekly pattern that `arrivals` allows for. So both the
shortfall and the ratio are scaled by how much they scattered over equally long stretches before.

A season can go by the calendar too. Where every class is reported, it is told from a stall once
the rows have matured: all of them have got a label, of another class.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, xlogy

from elise.core.arrays import Floats, Ints
from elise.core.seeds import Seeds
from elise.pending.arrivals import BINS_IN_A_WINDOW, Usual, count_arrivals
from elise.pending.horizon import common_classes
from elise.pending.log import Known
from elise.pending.pauses import find_pauses

_SPANS_OF_A_STALL = 3
_LASTING = 3  # windows
_FEWEST_USUAL = 30  # reports, to know the usual rate and delays by
_BEYOND_CHANCE = 3.3  # standard errors of the shortfall
_LEAST_SHARE, _MOST_SHARE = 0.01, 0.9
_PRIOR_LOG_ODDS = -1.0
_SURE, _LIKELY, _POSSIBLE = 0.99, 0.9, 0.1  # chances that it is the feed


@dataclass(frozen=True)
class Stall:
    """Since some time, only a `share` of the usual labels has come."""

    since: float
    share: float
    chance: float  # that the feed is the cause, and not the outcomes
    lasting: bool  # for so long that it may be how labels come now
    of_class: int | None = None  # if only its labels are short
    segments: tuple[int, ...] | None = None  # if the others are spared

    @property
    def sure(self) -> bool:
        return self.chance >= _SURE

    @property
    def in_doubt(self) -> bool:
        """Whether the labels that are short may never have been due."""
        return self.lasting or not self.sure


def find_stall(known: Known, window: float, segments: dict[int, Ints]) -> Stall | None:
    """Return a shortfall of labels that still lasts, unless the outcomes are surely its cause.

    `segments` has the rows of each. The stall of a small one may not show among all rows.
    """
    if not ((known.mature & known.reported).any() and known.log.horizon):
        return None
    stall = _stall_anywhere(known, window, segments, after=-math.inf)
    gap = find_pauses(known, known.log.times[0], Seeds(0).rng("pauses")).gap if stall else None
    if stall and gap and stall.since < gap.until:  # the gap is what lacks
        stall = _stall_anywhere(known, window, segments, after=gap.until)
    if stall is None or not segments:
        return stall

    def share_of(rows: Ints) -> float:
        return _Search(known.take(rows), stall.of_class, window).share_since(stall.since)

    # One that is too small to tell has a share of NaN, and is not spared.
    spared = {code for code, rows in segments.items() if share_of(rows) > (1 + stall.share) / 2}
    if not spared or len(spared) == len(segments):
        return stall
    hit = tuple(code for code in segments if code not in spared)
    share = share_of(np.sort(np.concatenate([segments[code] for code in hit])))
    return stall if math.isnan(share) else replace(stall, share=share, segments=hit)


def _stall_anywhere(
    known: Known, window: float, segments: dict[int, Ints], after: float
) -> Stall | None:
    stall = _stall_of(known, window, after)
    if stall and stall.sure:
        return stall
    own = [_stall_of(known.take(rows), window, after) for rows in segments.values()]
    sure = [each for each in own if each and each.sure]
    return min(sure, key=lambda each: each.since, default=stall)


def _stall_of(known: Known, window: float, after: float) -> Stall | None:
    """Look at all labels, and at those of each common class. Name one if it alone is short."""
    if not known.reported.any():
        return None
    codes = common_classes(known.log.classes[known.reported]).tolist()
    of_all = _Search(known, None, window).stall(after)
    if len(codes) < 2:
        return of_all
    searches = [_Search(known, code, window) for code in codes]
    found = [stall for stall in (of_all, *(each.stall(after) for each in searches)) if stall]
    if not found:
        return None
    stall = max(found, key=lambda each: (min(each.chance, _SURE), -each.share))
    n_short = sum(each.share_since(stall.since) < (1 + stall.share) / 2 for each in searches)
    return of_all if n_short > 1 and of_all and of_all.sure >= stall.sure else stall


class _Search:
    """Looks for a stall of all labels, or of those of a class. A `start` is a bin of `Arrivals`."""

    def __init__(self, known: Known, of_class: int | None, window: float) -> None:
        self._arrivals = count_arrivals(known, of_class, window)
        self._of_class, self._window = of_class, window
        self._two_sided = known.log.silent is None

    def stall(self, after: float) -> Stall | None:
        """Take the deepest shortfall that is surely the feed's, or else likely, or else of all."""
        arrivals, found = self._arrivals, []
        n_bins, width = arrivals.n_bins, arrivals.width
        longest = min(_SPANS_OF_A_STALL * arrivals.span, n_bins - arrivals.n_ages - 1)
        sinces, starts = np.unique(arrivals.sinces, return_index=True)
        possible = np.isfinite(sinces) & (sinces >= after) & (starts >= n_bins - longest)
        for since, start in zip(sinces[possible].tolist(), starts[possible].tolist(), strict=True):
            share, depth = self._shortfall(start)
            if share < _MOST_SHARE and depth > _BEYOND_CHANCE:
                chance = float(expit(_PRIOR_LOG_ODDS + self._log_ratio(start, share)))
                lasting = arrivals.until - since > _LASTING * self._window + width
                found.append((Stall(since, share, chance, lasting, self._of_class), depth, start))
        if not found:
            return None
        stall, _, start = max(
            found, key=lambda each: (each[0].sure, each[0].chance > _LIKELY, each[1])
        )
        if self._all_came(start, stall.share):  # a later one must fall short of the new level
            return self.stall(after=stall.since + (arrivals.span - 0.5) * width)
        return stall if stall.chance > _POSSIBLE else None

    def share_since(self, since: float) -> float:
        arrivals = self._arrivals
        return self._shortfall(int(arrivals.sinces.searchsorted(since - arrivals.width / 2)))[0]

    def _starts(self, start: int) -> Ints:
        """Return the starts of the earlier stretches that are as long, and then `start`."""
        arrivals = self._arrivals
        return np.append(np.arange(arrivals.n_ages, 2 * start - arrivals.n_bins + 1), start)

    def _shortfall(self, start: int) -> tuple[float, float]:
        """Return the share of the usual reports since `start`, and the lack in standard errors."""
        arrivals, n_bins = self._arrivals, self._arrivals.n_bins
        usual = arrivals.usual(start)
        if usual.n_reports < _FEWEST_USUAL:
            return math.nan, 0.0
        came, due = (np.append(0, each.cumsum()) for each in (arrivals.came, arrivals.due(usual)))
        starts = self._starts(start)
        firsts, ends = np.maximum(starts - arrivals.span, 0), starts + n_bins - start
        n_before, n_since = came[starts] - came[firsts], came[ends] - came[starts]
        rates = n_before / np.maximum(due[starts] - due[firsts], 1)
        expected = rates * (due[ends] - due[starts])
        if not expected[-1]:
            return math.nan, 0.0
        share = float(n_since[-1] / expected[-1])
        lately = max(start, n_bins - BINS_IN_A_WINDOW)
        if came[-1] - came[lately] > (1 + share) / 2 * rates[-1] * (due[-1] - due[lately]):
            return share, 0.0  # it has passed
        # The root of a count has a variance of 1/4, and the usual rate has an error of its own.
        lacks = 2 * (np.sqrt(expected) - np.sqrt(n_since + 0.25))
        # Either stretch may have begun or ended just before a batch.
        unlucky = n_since[-1] + arrivals.in_a_batch * (1 + expected[-1] / n_before[-1])
        lacks[-1] = 2 * (np.sqrt(expected[-1]) - np.sqrt(unlucky + 0.25))
        lacks /= np.sqrt(1 + expected / np.maximum(n_before, 1))
        return share, float(lacks[-1] / math.sqrt(_dispersion(lacks[:-1]) * (1 + usual.error)))

    def _all_came(self, start: int, share: float) -> bool:
        """Return whether the mature rows since `start` lack far fewer labels than a stall holds."""
        arrivals = self._arrivals
        mature = slice(start, arrivals.n_bins - arrivals.n_ages + 1)
        held = arrivals.counts[mature].sum() * (1 - share) / max(share, _LEAST_SHARE)
        surplus = 2 * (math.sqrt(held / 2) - math.sqrt(arrivals.unlabelled[mature].sum()))
        return self._two_sided and surplus > _BEYOND_CHANCE

    def _log_ratio(self, start: int, share: float) -> float:
        """Return the log likelihood ratio of a stall, from the rows before it alone."""
        arrivals = self._arrivals
        usual = arrivals.usual(start)
        back_by, counts = usual.delays.cumsum(axis=1) + 0.5, arrivals.counts.cumsum(axis=1)
        ages = np.arange(arrivals.n_ages - 1)
        cohorts = self._starts(start)[:, None] - 1 - ages
        last_ages = np.minimum(ages + arrivals.n_bins - start, arrivals.n_ages - 1)
        totals = counts[cohorts, last_ages]
        after = (totals - counts[cohorts, ages]).sum(axis=1)
        parts = usual.parts(cohorts)
        chances = 1 - back_by[parts, ages] / back_by[parts, last_ages]
        expected = totals * chances
        errors = (after - expected.sum(axis=1)) / np.sqrt(np.sum(expected * (1 - chances), 1) + 1)
        share = max(share, _LEAST_SHARE)
        ratio = after[-1] * math.log(share) - totals[-1] @ np.log1p((share - 1) * chances[-1])
        ratio = min(ratio, self._lead_over_cohorts(start, usual))
        return float(ratio / (_dispersion(errors[:-1]) * (1 + usual.error)))

    def _lead_over_cohorts(self, start: int, usual: Usual) -> float:
        """Return the log likelihood ratio of a step at `start` to the best one between cohorts."""
        arrivals = self._arrivals
        cohorts = np.arange(max(start - arrivals.span, 0), arrivals.n_bins)
        counts, came = arrivals.counts[cohorts], np.add.outer(cohorts, np.arange(arrivals.n_ages))
        delays = usual.delays[usual.parts(cohorts)] + 0.1
        due = arrivals.rows[cohorts, None] * delays * (came < arrivals.n_bins)

        def fit(n_before: Floats, due_before: Floats) -> Floats:
            sides = (n_before, due_before), (counts.sum() - n_before, due.sum() - due_before)
            return np.sum([xlogy(n, n / np.maximum(each, 1e-9)) for n, each in sides], axis=0)

        by_calendar = fit(counts[came < start].sum(), due[came < start].sum())
        by_cohort = fit(counts.sum(axis=1).cumsum(), due.sum(axis=1).cumsum())
        return float(by_calendar - by_cohort.max())


def _dispersion(errors: Floats) -> float:
    """Return by how much some standardised errors vary more than chance would have it."""
    return max(1.0, float(np.square(errors).sum() / max(len(errors), 1)))
