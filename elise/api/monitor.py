"""Monitoring a model whose labels are still out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from elise.api.arguments import OF_A_LOG, changes_of
from elise.api.logs import stream_table
from elise.core.errors import EliseError
from elise.pending.estimates import Estimate
from elise.results.predictions import date_times
from elise.studies.monitoring.status import Status
from elise.studies.monitoring.verdict import verdict
from elise.studies.monitoring.watch import watch

if TYPE_CHECKING:
    from elise.report.page import Report

_COLUMNS = ["since", "until", "rows", "maturity", "metric", "observed", "estimate", "low", "high"]
_MOMENTS = ("worse_since", "slower_since", "stopped_since", "stalled_since")


class Monitoring:
    """How a model has done in each window, and what that comes to. See docs/monitor.md.

    - `verdict`: the answer in plain words, about `metric`.
    - `unmet`: a sentence for each test of `require` that failed.
    - `worse_since`: since when the model has been worse, or None.
    - `slower_since`, `stopped_since`, `stalled_since`: the same for the labels' pace. The last is
      for a part of them, or for those of an outage that has ended.
    - `reading`, `positive`: how the data was understood, and the positive class.

    The examples here go on from that of `elise.monitor`.

    >>> monitoring.metric, monitoring.stopped_since
    ('roc_auc', None)
    """

    def __init__(self, found: Status) -> None:
        self.findings = found
        self.reading = found.watch.reading
        self.metric = found.watch.metric
        self.positive = found.watch.positive
        self.verdict = "\n\n".join(verdict(found))
        self.unmet = found.unmet()
        change, pace = found.worsening(self.metric), found.estimates.pace
        self.worse_since = self._moment(change.since if change else None)
        self.slower_since = self._moment(pace.slower_since)
        self.stopped_since = self._moment(pace.stopped_since)
        shortfall = pace.stall or pace.gap
        self.stalled_since = self._moment(shortfall.since if shortfall else None)

    @cached_property
    def windows(self) -> pd.DataFrame:
        """A row for each window and metric, the oldest first. It covers since < time <= until.

        `maturity` is the share of its labels that is back, or in a one-sided log of its expected
        reports. `observed` is the value from those. `estimate` is what it will be once all are in,
        with a 90% interval from `low` to `high`. Date-times are in UTC.

        >>> latest = monitoring.windows.query("metric == 'roc_auc'").iloc[-1]
        >>> bool(latest["low"] < latest["estimate"] < latest["high"])
        True
        """
        return self._frame([e for e in self.findings.estimates.windows if e.segment is None])

    @cached_property
    def segments(self) -> pd.DataFrame:
        """The same for each value of the segment column.

        >>> by_channel = monitoring.segments.query("metric == 'roc_auc'").groupby("segment").last()
        """
        own = [each for each in self.findings.estimates.windows if each.segment is not None]
        names: dict[Any, str] = self.findings.segments
        frame = self._frame(own)
        frame.insert(0, "segment", [names[each.segment] for each in own])
        return frame

    @cached_property
    def record(self) -> pd.DataFrame:
        """The self-check: a row for each metric, with the mean error of each way to estimate it.

        >>> coverage = monitoring.record.set_index("metric")["coverage"]
        """
        record = self.findings.estimates.record
        return pd.DataFrame(
            {"metric": check.metric, "trials": check.n_trials}
            | {f"{method}_error": error for method, error in check.errors.items()}
            | {"coverage": check.coverage, "widening": record.widening}
            | {"method": check.method, "lean": check.lean}
            for check in record.checks.values()
        )

    def report(self, path: str | os.PathLike[str] | None = None, overwrite: bool = False) -> Report:
        """Return the page, and write it if a path is given.

        >>> _ = monitoring.report("monitor.html")
        """
        from elise.report.monitoring import monitoring_page

        page = monitoring_page(self.findings, self.verdict.split("\n\n"))
        if path is not None:
            page.save(path, overwrite)
        return page

    def as_dict(self) -> dict[str, Any]:
        """Return what `elise monitor --json` prints.

        >>> monitoring.as_dict()["metric"]
        'roc_auc'
        """
        tables = {name: getattr(self, name) for name in ("windows", "segments", "record")}
        return {
            "reading": asdict(self.reading),
            "metric": self.metric,
            "positive": self.positive,
            **{name: list(map(_plain, rows.to_dict("records"))) for name, rows in tables.items()},
            **_plain({key: getattr(self, key) for key in _MOMENTS}),
            "verdict": self.verdict,
            "unmet": self.unmet,
        }

    def __str__(self) -> str:
        return "\n".join([*self.reading.lines(), "", self.verdict])

    def _frame(self, estimates: list[Estimate]) -> pd.DataFrame:
        frame = pd.DataFrame(map(vars, estimates), columns=_COLUMNS)
        return frame.assign(
            since=self._moments(frame["since"]), until=self._moments(frame["until"])
        )

    def _moments(self, times: pd.Series) -> pd.Series:
        return date_times(times) if self.reading.dated else times

    def _moment(self, time: float | None) -> Any:
        return None if time is None else self._moments(pd.Series([time])).iloc[0]


def _plain(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {k: v.isoformat() if isinstance(v, pd.Timestamp) else v for k, v in values.items()}


def monitor(
    data: Any,
    *,
    score: str | Mapping[Any, str] | None = None,
    class_: str | None = None,
    time: str | None = None,
    label_time: str | None = None,
    positive_time: str | None = None,
    reported: Any = None,
    label_delay: str | None = None,
    delay_unit: str | None = None,
    labels: Any = None,
    on: str | None = None,
    horizon: Any = None,
    as_of: Any = None,
    open: Any = (),
    id: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    by: Any = None,
    segment: str | None = None,
    metric: str | None = None,
    threshold: float | None = None,
    costs: Any = None,
    require: str | Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    set: dict[str, Any] | None = None,
) -> Monitoring:
    """Estimate how a model is doing in each window, while many of its labels are still out.

    `data` and `labels` are paths, or tables of pandas, Polars or Arrow. The arguments up to `keep`
    are the keys of [stream] that docs/logs.md describes. With more than two classes, `score` maps
    each class to its column. `by` is the length of a window, and `segment` a column to split by.
    `metric` is the one that the verdict speaks of. `costs` are those of a miss and a false alarm,
    such as ("amount", 5). `require` takes tests such as "roc_auc>=0.7", and `.unmet` lists those
    that the whole interval of the latest window fails, or all if its labels have stopped. `out` is
    a page to write. `set` changes any other key of [stream] or [metrics].

    >>> import elise
    >>> payments, chargebacks = elise.make_log(rows=2_000)
    >>> monitoring = elise.monitor(
    ...     payments, labels=chargebacks, on="payment", time="paid_at", positive_time="reported_at",
    ...     score="score", by="30d", segment="channel",
    ... )
    >>> print(monitoring.verdict)
    T... ROC AUC is estimated at ...
    """
    by_class: dict[str, str] = {}
    if isinstance(score, Mapping):
        by_class, score = {str(name): column for name, column in score.items()}, None
    if not all(isinstance(name, str) for name in [*by_class.values(), segment or ""]):
        raise EliseError("score and segment take names of columns, as text.")
    table = stream_table(
        data,
        {"class": class_, "time": time, "label_time": label_time, "id": id, "score": score}
        | {"positive_time": positive_time, "reported": reported, "open": open}
        | {"label_delay": label_delay, "delay_unit": delay_unit, "labels": labels, "on": on}
        | {"horizon": horizon, "as_of": as_of, "ignore": ignore, "keep": keep},
    )
    given = {"metrics.headline": metric, "metrics.threshold": threshold, "metrics.costs": costs}
    changes = changes_of(given, set, OF_A_LOG)
    tests = [require] if isinstance(require, str) else require or ()
    watched = watch(table, by_class, changes, by=by, segment=segment, require=tests)
    monitoring = Monitoring(Status(watched, watched.estimate()))
    if out is not None:
        monitoring.report(out)
    return monitoring
