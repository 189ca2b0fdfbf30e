"""Estimates of each metric by window, and by segment."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.pending.forecast import Forecast
from elise.pending.log import Known, Log, known_at
from elise.pending.measures import METRICS, Decisions
from elise.pending.pace import Pace, find_stop
from elise.pending.selfcheck import Record, judge, replay
from elise.pending.simpler import MODEL, SIMPLER, Simpler, consensus
from elise.pending.stalls import find_stall
from elise.pending.windows import Window, quantiles, rows_between
from elise.pending.worsening import WORSE_WHEN_RISING, Worsening, find_worsening


@dataclass(frozen=True)
class Estimate:
    """One metric of the rows with since < time <= until. A value is NaN if it is undefined.

    `method` is "known" if no label is out, "model", a simpler estimate that has done better, or
    "bounds". Bounds have no estimate, and hold whatever the labels turn out to be.
    """

    since: float
    until: float
    segment: int | None  # None for all rows
    rows: int
    maturity: float  # the share of the window's labels that is back; if one-sided, of its reports
    metric: str
    observed: float
    estimate: float
    low: float  # of a 90% interval
    high: float
    method: str


@dataclass(frozen=True)
class Estimates:
    windows: list[Estimate]  # all rows and then each segment, the oldest window first
    record: Record
    pace: Pace
    reason: str | None  # why there are only bounds
    n_late: int  # labels that came after the horizon; see `Log`
    n_lost: int  # mature rows without a label
    _draws: dict[tuple[int | None, float], Floats] = field(repr=False, compare=False)

    def worsening(self, metric: str, segment: int | None = None) -> Worsening | None:
        """Test for a change for the worse, or for a rise in `positive_rate`.

        Return None if there are too few windows with an estimate to tell.
        """
        own = [
            each
            for each in self.windows
            if (each.metric, each.segment) == (metric, segment) and each.method != "bounds"
        ]
        if not own:
            return None
        draws = [self._draws[segment, each.since][:, METRICS.index(metric)] for each in own]
        starts, sizes = np.array([(each.since, each.rows) for each in own]).T
        lower_is_better = metric in WORSE_WHEN_RISING
        return find_worsening(starts, sizes, np.array(draws), lower_is_better)


def estimate_windows(
    log: Log,
    decisions: Decisions,
    as_of: float,
    window: float,
    *,
    segments: Ints | None = None,
    n_windows: int | None = None,
    check: bool | Record = True,
    seed: int = 0,
) -> Estimates:
    """Estimate the metrics of the windows that have rows, counted back from `as_of`.

    `segments` holds a code for each row. A segment gets a model of its own if it has the history
    for one. `check` runs the self-check, or is the record of an earlier one to go by.
    """
    known = known_at(log, as_of)
    everything = np.arange(len(known.mature), dtype=np.int32)
    parts = {} if segments is None else _rows_by_segment(segments[: len(everything)])
    stall = None if find_stop(known).stopped_since is not None else find_stall(known, window, parts)
    spared = None
    if segments is not None and stall and stall.segments:
        spared = np.flatnonzero(~np.isin(segments[everything], stall.segments))
    whole = Forecast(known, stall, window, seed, spared)
    record = check if isinstance(check, Record) else Record()
    if check is True and whole.model and whole.known.pending.any():
        record = judge(replay(whole.model.known, decisions, window, seed))

    pace, simpler = whole.pace, None
    if pace.stall or pace.gap or pace.stopped_since is not None:  # they mislead simpler estimates
        record = record.for_the_model_alone()
    if whole.model and any(each.method != MODEL or each.lean for each in record.checks.values()):
        simpler = Simpler(known, decisions, window)
    table = _Table(whole.known, decisions, window, n_windows, record, simpler)
    table.add(None, everything, whole)
    for segment, rows in parts.items():
        is_hit = pace.stall and segment in (pace.stall.segments or parts)
        own_rows = replace(known.take(rows), gap=pace.gap)  # they may be too few to show it
        own = Forecast(own_rows, pace.stall if is_hit else None, window, seed)
        table.add(segment, rows, own if own.model else whole, has_own_model=bool(own.model))
    n_lost = int(np.count_nonzero(whole.known.mature & (known.log.classes < 0)))
    return Estimates(table.estimates, record, pace, whole.reason, known.n_late, n_lost, table.draws)


def _rows_by_segment(segments: Ints) -> dict[int, Ints]:
    return {code: np.flatnonzero(segments == code) for code in np.unique(segments).tolist()}


class _Table:
    def __init__(
        self,
        known: Known,
        decisions: Decisions,
        window: float,
        n_windows: int | None,
        record: Record,
        simpler: Simpler | None,
    ) -> None:
        self._known, self._decisions, self._window, self._record = known, decisions, window, record
        self._n_windows = n_windows or math.inf
        self.estimates: list[Estimate] = []
        self.draws: dict[tuple[int | None, float], Floats] = {}
        self._simpler = simpler

    def add(
        self, segment: int | None, rows: Ints, forecast: Forecast, has_own_model: bool = False
    ) -> None:
        """Add the windows of some rows. A model of their own knows no other rows."""
        for since, until, window in self._windows(rows):
            maturity = window.share_known()
            if not window.n_pending:
                self.draws[segment, since] = window.settled_draws()
                ends, methods = np.tile(window.observed, (3, 1)), ["known"] * len(METRICS)
            elif forecast.model is None:
                low, high = window.measures().bounds(window.classes)
                ends = np.array([low, np.full(len(METRICS), np.nan), high])
                methods = ["bounds"] * len(METRICS)
            else:
                positions = rows.searchsorted(window.rows) if has_own_model else window.rows
                draws = forecast.draws(window, positions)
                maturity = window.maturity(forecast.model, positions)
                simpler = self._simpler if segment is None else None
                is_newest = until == self._known.as_of
                widening = self._record.widening if is_newest else self._record.older_widening
                draws, methods = self._by_the_record(draws, widening, window, simpler)
                self.draws[segment, since], ends = draws, quantiles(draws)
            where = since, until, segment, window.n_rows, maturity
            for index, metric in enumerate(self._decisions.metrics):
                low, estimate, high = ends[:, index].tolist()
                values = float(window.observed[index]), estimate, low, high
                self.estimates.append(Estimate(*where, metric, *values, methods[index]))

    def _windows(self, rows: Ints) -> Iterator[tuple[float, float, Window]]:
        """Yield the ends and the rows of each window that has any, the oldest first."""
        as_of, times = self._known.as_of, self._known.log.times[rows]
        lags = np.unique(np.floor((as_of - times) / self._window))
        lags = np.unique([lags - 1, lags, lags + 1])  # a row on an edge may be rounded either way
        for lag in lags[(lags >= 0) & (lags < self._n_windows)][::-1].tolist():
            since, until = as_of - (lag + 1) * self._window, as_of - lag * self._window
            if len(within := rows[rows_between(times, since, until)]):
                yield since, until, Window(self._known, self._decisions, within)

    def _by_the_record(
        self, draws: Floats, widening: float, window: Window, simpler: Simpler | None
    ) -> tuple[Floats, list[str]]:
        """Widen the draws, and move them to simpler estimates where those have done well.

        They move no further than their own interval, as the model may have seen a change.
        """
        methods, (least, middle, most) = [MODEL] * len(METRICS), quantiles(draws)
        centres = middle.copy()
        if simpler:
            others = simpler.of(window)
            for metric, check in self._record.checks.items():
                index = METRICS.index(metric)
                values = dict(zip(SIMPLER, others[:, index].tolist(), strict=True))
                if math.isfinite(value := values.get(check.method, math.nan)):
                    centres[index], methods[index] = value, check.method
                elif math.isfinite(value := consensus(values)):
                    centres[index] += check.lean * (value - middle[index])
        reach = widening * (least - middle), widening * (most - middle)
        centres = middle + np.clip(centres - middle, *reach)
        low, high = window.measures().bounds(window.classes)
        return np.clip(centres + widening * (draws - middle), low, high), methods
