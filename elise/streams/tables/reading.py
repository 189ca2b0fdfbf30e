"""How a file was understood, to be shown before a run."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats
from elise.core.time import format_moment, format_span
from elise.core.words import counted, listed
from elise.pending.horizon import SHARE_BACK
from elise.streams.tables.bad_rows import BadRow
from elise.streams.tables.origin import HIDDEN, LeftOut
from elise.streams.tables.silent_stretch import SilentStretch

_MOST_LISTED = 12
_MOST_BAD_ROWS = 5


@dataclass(frozen=True)
class ColumnReading:
    """`role` is attribute, class, time, label time, delay, id, setting, ignored or left out."""

    name: str
    role: str
    type: str | None = None  # numeric, nominal or date-time
    values: int | None = None  # of a nominal column
    missing: int | None = None


@dataclass(frozen=True)
class DelayQuantiles:
    """Quantiles of the time from an event to its label."""

    least: float
    p10: float
    median: float
    p90: float
    most: float

    @classmethod
    def of(cls, delays: Floats) -> "DelayQuantiles | None":
        if not len(delays):
            return None
        return cls(*np.quantile(delays, [0, 0.1, 0.5, 0.9, 1]).tolist())

    def text(self, dated: bool) -> str:
        least, p10, median, p90, most = (format_span(span, dated) for span in vars(self).values())
        return f"median {median}, 10% to 90% from {p10} to {p90}, all from {least} to {most}"


@dataclass(frozen=True)
class Reading:
    """How a file was understood. `dataclasses.asdict` gives plain JSON values."""

    name: str
    format: str
    rows: int
    initial: int
    columns: list[ColumnReading]
    classes: dict[str, int]  # in a one-sided log, with the silent rows that are not settled yet
    labels_missing: int
    dated: bool
    date_format: str | None
    timezone: str | None
    first_time: float | None
    last_time: float | None
    delays: DelayQuantiles | None
    delays_by_class: dict[str, DelayQuantiles]
    left_out: list[LeftOut]
    notes: list[str]
    labels: str | None  # the second table
    score: str | None
    history: list[str]  # the attributes that a run makes from its labels
    positive: str | None
    reported: str | None
    silent: str | None
    as_of: float | None
    horizon: float | None
    horizon_fitted: bool
    too_short: bool  # to fit a horizon
    true_until: float | None  # None if no row is too young for the true reading, or all are
    young: int  # rows that are too young for it
    unsettled: int  # silent rows among those
    late: int  # rows that were reported past the horizon
    counts_late: bool  # those reports count all the same
    revised: int  # rows whose label replaced an earlier one
    n_bad_rows: int
    bad_rows: list[BadRow]  # the first twenty
    stretch: SilentStretch | None  # without the positive class

    def lines(self) -> list[str]:
        """Return the reading as lines of plain text."""
        initial = f", {self.initial:,} of them initial" if self.initial else ""
        entries = [*self._class_entries(), *self._time_entries(), *self._horizon_entries()]
        entries += [*self._bad_row_entries(), *self._column_entries()]
        entries += [("note", note) for note in self.notes]
        heading = f"{self.name}: {self.rows:,} rows{initial} ({self.format})"
        return [heading, *(f"  {label:<11} {text}" for label, text in entries if text)]

    def _moment(self, at: float) -> str:
        return format_moment(at, self.dated) + (" UTC" if self.timezone else "")

    def _named(self, role: str) -> str:
        return _listed([column.name for column in self.columns if column.role == role])

    def _class_entries(self) -> list[tuple[str, str]]:
        labelled = max(1, self.rows - self.labels_missing)
        common = sorted(self.classes.items(), key=lambda item: -item[1])
        counts = [f"{name!r} {count / labelled:.1%} ({count:,})" for name, count in common]
        missing = f"{self.labels_missing / self.rows:.1%} of the rows ({self.labels_missing:,})"
        column = self._named("class") or "reported or not"
        entries = [("labels", self.labels or ""), ("class", f"{column}: {_listed(counts)}")]
        if self.reported is not None:
            sides = f"only {self.reported!r} is ever reported, and silence means {self.silent!r}"
            entries.append(("one-sided", sides))
        if self.unsettled:
            entries.append(("", f"not settled yet: {counted(self.unsettled, 'silent row')}"))
        if self.labels_missing:
            entries.append(("no label", missing))
        if self.revised > (self.late if self.reported and self.horizon_fitted else 0):
            entries.append(("revised", f"the label of {counted(self.revised, 'row')}"))
        return entries

    def _horizon_entries(self) -> list[tuple[str, str]]:
        if self.as_of is None:
            return []
        entries = [("as of", self._moment(self.as_of))]
        if self.too_short:
            found = "none: labels are still out, and the log is too short to show when they come"
            effect = "Slow labels are missing from every score. Set horizon to say which count."
            if self.young:
                effect = "Delays differ by class, so there is no true score. Set horizon for one."
            return [*entries, ("horizon", found), ("", effect)]
        if self.horizon is None:
            return entries
        horizon = format_span(self.horizon, self.dated)
        if self.horizon_fitted:
            what = "the reports" if self.reported else "the slowest class's labels"
            horizon += f", fitted: {SHARE_BACK:.0%} of {what} come within it"
        entries.append(("horizon", horizon))
        if self.late and not self.counts_late:
            entries.append(("", f"reports that came later do not count ({self.late:,})"))
        elif self.late and self.reported:
            entries.append(("", f"reports that came later count all the same ({self.late:,})"))
        if self.young and self.true_until is not None:
            until = self._moment(self.true_until)
            share = f"{self.young / self.rows:.1%} of the rows ({self.young:,})"
            entries.append(("too young", f"{share}: the true reading ends at {until}"))
        return entries

    def _bad_row_entries(self) -> list[tuple[str, str]]:
        if not self.n_bad_rows:
            return []
        shown = [("", f"{row.where}: {row.reason}") for row in self.bad_rows[:_MOST_BAD_ROWS]]
        more = self.n_bad_rows - len(shown)
        rest = f"and {more:,} more" if more else ""
        return [("bad rows", f"{self.n_bad_rows:,} left out"), *shown, ("", rest)]

    def _time_entries(self) -> list[tuple[str, str]]:
        if self.first_time is None or self.last_time is None:
            return [("time", "no column; rows are taken in order")]
        zone = None if self.timezone == "UTC" else self.timezone
        spelling = ", ".join(filter(None, [self.date_format or "plain numbers", zone]))
        span = f"{format_moment(self.first_time, self.dated)} to {self._moment(self.last_time)}"
        entries = [("time", f"{self._named('time')}: {span} ({spelling})")]
        delay = self._named("delay")
        entries.append(
            ("label time", f"the time plus {delay}" if delay else self._named("label time"))
        )
        if self.delays is not None:
            entries.append(("delay", self.delays.text(self.dated)))
        common = sorted(self.delays_by_class, key=lambda name: -self.classes[name])[:_MOST_LISTED]
        return entries + [
            ("", f"{c!r}: {self.delays_by_class[c].text(self.dated)}") for c in common
        ]

    def _column_entries(self) -> list[tuple[str, str]]:
        attributes = [column for column in self.columns if column.role == "attribute"]
        entries = [
            (kind, _listed([_with_counts(column) for column in attributes if column.type == kind]))
            for kind in ("numeric", "nominal", "date-time")
        ]
        if self.history:
            entries.append(("history", f"{_listed(self.history)}, from the labels back by then"))
        entries += [("id", self._named("id")), ("score", self.score or "")]
        entries += [("settings", self._named("setting")), ("ignored", self._named("ignored"))]
        for column in self.left_out:
            if column.leak:
                entries.append(("leak", f"{column.name} is left out: {column.reason}"))
            else:
                entries.append(("left out", f"{column.name}: {column.reason}"))
        if any(column.reason != HIDDEN for column in self.left_out):
            entries.append(("", "To use such a column, list it under keep."))
        return entries


def _with_counts(column: ColumnReading) -> str:
    counts = [(column.values, "values"), (column.missing, "missing")]
    details = ", ".join(f"{count:,} {word}" for count, word in counts if count)
    return f"{column.name} ({details})" if details else column.name


def _listed(items: list[str]) -> str:
    return listed(items, most=_MOST_LISTED)
