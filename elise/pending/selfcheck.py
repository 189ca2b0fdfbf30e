"""Replaying earlier dates, to see how the estimates then compare with what became known."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from elise.core.arrays import Floats
from elise.pending.log import Known, known_at
from elise.pending.measures import METRICS, Decisions
from elise.pending.model import Pending, TooLittleHistory
from elise.pending.simpler import MODEL, SIMPLER, Simpler, consensus
from elise.pending.windows import Window, quantiles, rows_between

MOST_REPLAYS = 8
FEWEST_REPLAYS = 4  # to fall back by
_LAGS = (0, 1, 2, 4, 8)  # the windows that are checked, counted back from each date
# A simpler estimate's error, over the model's. It must be far better: by luck it often is a little,
# and it would then be blind to the next drift.
_CLEARLY_BETTER = 0.6
_COVERAGE = 0.9
_FITS = 1.3  # a widening that a sound model often gets by chance
_COMPARABLE = 2.0  # times the model's error; worse estimates are not leant on
UNCHECKED_WIDENING = 2.5  # about what the model's own intervals need on real logs


@dataclass(frozen=True)
class PastEstimate:
    """One estimate made at an earlier `as_of`, for the window that ended at `until`."""

    as_of: float
    until: float
    metric: str
    truth: float
    estimate: float  # the model's, with its interval before any widening
    low: float
    high: float
    simpler: dict[str, float]


@dataclass(frozen=True)
class MetricCheck:
    """The record of one metric. Errors are mean absolute ones."""

    metric: str
    n_trials: int
    errors: dict[str, float]  # of the model, and of each simpler estimate
    coverage: float  # of the model's intervals, before widening
    method: str  # that is used now: "model", or the simpler one that has done better
    lean: float  # the share of the way from the model's estimate to the simpler ones' mean


@dataclass(frozen=True)
class Record:
    """Any record may widen the intervals. To fall back, it takes FEWEST_REPLAYS dates."""

    n_dates: int = 0
    trials: list[PastEstimate] = field(default_factory=list)
    checks: dict[str, MetricCheck] = field(default_factory=dict)
    widening: float = 1.0  # the factor on the model's intervals in the newest window
    older_widening: float = 1.0

    def for_the_model_alone(self) -> "Record":
        checks = {name: replace(each, method=MODEL, lean=0.0) for name, each in self.checks.items()}
        return replace(self, checks=checks)


def dates_to_replay(known: Known, window: float) -> list[float]:
    """Return the latest earlier ends of windows, up to which every row has matured since."""
    if not known.mature.any():
        return []
    mature_until = known.log.times[known.mature][-1]
    first = max(1, math.ceil((known.as_of - mature_until) / window - 0.01))
    return [known.as_of - back * window for back in range(first, first + MOST_REPLAYS)]


def replay(known: Known, decisions: Decisions, window: float, seed: int) -> list[PastEstimate]:
    trials = []
    for as_of in dates_to_replay(known, window):
        try:
            then = Pending(known_at(known.log, as_of), window, seed)
        except TooLittleHistory:
            break
        trials += trials_of(then, known, decisions, window)
        del then  # before the next is made
    return trials


def trials_of(then: Pending, now: Known, decisions: Decisions, window: float) -> list[PastEstimate]:
    as_of, trials = then.known.as_of, []
    simpler = Simpler(then.known, decisions, window)
    for lag in _LAGS:
        until = as_of - lag * window
        rows = rows_between(now.log.times, until - window, until)
        seen = Window(then.known, decisions, rows)
        if not seen.n_pending:
            continue
        truths, others = Window(now, decisions, rows).observed, simpler.of(seen)
        lows, estimates, highs = quantiles(seen.draws(then))
        for index, metric in enumerate(decisions.metrics):
            truth, estimate = float(truths[index]), float(estimates[index])
            if math.isfinite(truth + estimate):
                low, high = float(lows[index]), float(highs[index])
                by_method = dict(zip(SIMPLER, others[:, index].tolist(), strict=True))
                trials.append(
                    PastEstimate(as_of, until, metric, truth, estimate, low, high, by_method)
                )
    return trials


def judge(trials: list[PastEstimate]) -> Record:
    n_dates = len({trial.as_of for trial in trials})
    enough = n_dates >= FEWEST_REPLAYS
    widening = _widening([trial for trial in trials if trial.until == trial.as_of])
    older = [trial for trial in trials if trial.until < trial.as_of]
    checks = {}
    for metric in METRICS:
        own = [trial for trial in trials if trial.metric == metric]
        if not own:
            continue
        errors = {method: float(errors_of(own, method).mean()) for method in (MODEL, *SIMPLER)}
        better = [name for name in SIMPLER if errors[name] < _CLEARLY_BETTER * errors[MODEL]]
        method = min(better, key=errors.__getitem__) if better and enough else MODEL
        coverage = float(np.mean([trial.low <= trial.truth <= trial.high for trial in own]))
        lean = _lean(own, widening) if enough and method == MODEL else 0.0
        checks[metric] = MetricCheck(metric, len(own), errors, coverage, method, lean)
    return Record(n_dates, trials, checks, widening, _widening(older) if older else widening)


def errors_of(trials: list[PastEstimate], method: str) -> Floats:
    values = [trial.estimate if method == MODEL else trial.simpler[method] for trial in trials]
    return np.abs(np.subtract(values, [trial.truth for trial in trials]))


def _widening(trials: list[PastEstimate]) -> float:
    """Return the factor with which 90% of the past intervals would have covered the truth.

    A short record is drawn towards what real logs call for, as if that were one more date.
    """
    uncertain = [each for each in trials if each.high > each.low]
    if not uncertain:
        return UNCHECKED_WIDENING
    n_dates = len({trial.as_of for trial in uncertain})
    half_widths = [(trial.high - trial.low) / 2 for trial in uncertain]
    found = np.quantile(errors_of(uncertain, MODEL) / half_widths, _COVERAGE)
    return max(1.0, float(n_dates * found + UNCHECKED_WIDENING) / (n_dates + 1))


def _lean(trials: list[PastEstimate], widening: float) -> float:
    """Return the weight of the simpler estimates, by the inverse of the squared errors.

    It applies only to the part of the model's error that its own intervals do not account for.
    A model that fits is left alone, since the others would be blind to the next drift.
    """
    own = np.square(errors_of(trials, MODEL)).mean()
    theirs = np.square([consensus(trial.simpler) - trial.truth for trial in trials]).mean()
    if widening <= _FITS or not 0 < theirs < _COMPARABLE**2 * own:
        return 0.0
    return float((1 - (_FITS / widening) ** 2) * own / (own + theirs))
