"""How a file was understood, to be shown before a run."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from elise.core.arrays import Floats
from elise.core.time import format_moment, format_span
from elise.core.words import counted, listed
from elise.streams.stream import UNKNOWN
from elise.streams.tables.bad_rows import BadRow
from elise.streams.tables.classes import look_alikes
from elise.streams.tables.coding import Coded
from elise.streams.tables.horizon import SHARE_BACK
from elise.streams.tables.layout import Layout
from elise.streams.tables.silent_stretch import Stretch, longest_stretch

if TYPE_CHECKING:
    from elise.streams.tables.file_stream import FileStream

HIDDEN = "the induced drift hides it"
_MOST_LISTED = 12
_MOST_BAD_ROWS = 5


@dataclass(frozen=True)
class LeftOut:
    """A column that is no attribute, though the user did not say so."""

    name: str
    reason: str
    leak: bool = False


@dataclass
class Origin:
    """What only the making of a stream can tell about it."""

    format: str
    names: list[str]
    layout: Layout
    date_format: str | None = None
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    labels: str | None = None  # the second table
    as_of: float | None = None
    horizon_fitted: bool = False
    late: int = 0
    unsettled: int = 0
    n_bad: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)


@dataclass(frozen=True)
class ColumnReading:
    """`role` is attribute, class, time, label time, delay, id, setting, ignored or left out."""

    name: str
    role: str
    type: str | None = None  # numeric, nominal or date-time
    values: int | None = None  # of a nominal column
    missing: int | None = None


@dataclass(frozen=True)
class Delays:
    """Quantiles of the time from an event to its label."""

    least: float
    p10: float
    median: float
    p90: float
    most: float

    @classmethod
    def of(cls, delays: Floats) -> "Delays | None":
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
    delays: Delays | None
    delays_by_class: dict[str, Delays]
    left_out: list[LeftOut]
    notes: list[str]
    labels: str | None  # the second table
    score: str | None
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
    revised: int  # rows whose label replaced an earlier one
    n_bad_rows: int
    bad_rows: list[BadRow]  # the first twenty
    stretch: Stretch | None  # without the positive class

    def lines(self) -> list[str]:
        """Return the reading as lines of plain text."""
        initial = f", {self.initial:,} of them initial" if self.initial else ""
        entries = [*self._class_entries(), *self._time_entries(), *self._horizon_entries()]
        entries += [*self._bad_row_entries(), *self._column_entries()]
        entries += [("note", note) for note in self.notes]
        heading = f"{self.name}: {self.rows:,} rows{initial} ({self.format})"
        return [heading, *(f"  {label:<11} {text}" for label, text in entries if text)]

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
        entries = [("as of", format_moment(self.as_of, self.dated))]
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
        if self.late and not self.horizon_fitted:
            entries.append(("", f"reports that came later do not count ({self.late:,})"))
        elif self.late and self.reported:
            entries.append(("", f"reports that came later count all the same ({self.late:,})"))
        if self.young and self.true_until is not None:
            until = format_moment(self.true_until, self.dated)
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
        first, last = (format_moment(at, self.dated) for at in (self.first_time, self.last_time))
        spelling = ", ".join(filter(None, [self.date_format or "plain numbers", self.timezone]))
        span = f"{first} to {last}{' UTC' if self.timezone else ''}"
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


def describe(stream: "FileStream") -> Reading:
    """Return the reading of a stream."""
    origin, times, names = stream.origin, stream.times, stream.schema.classes
    known = stream.classes != UNKNOWN
    counts = np.bincount(stream.classes[known], minlength=len(names))
    if stream.silent is not None:
        counts[stream.silent] += origin.unsettled
    delays, by_class = None, {}
    if times is not None and stream.label_times is not None:
        reported = known & (stream.classes != stream.silent)
        spans, classes = (stream.label_times - times)[reported], stream.classes[reported]
        delays = Delays.of(spans)
        if stream.silent is None:
            by_class = {name: Delays.of(spans[classes == code]) for code, name in enumerate(names)}
    positive = None if stream.positive is None else names[stream.positive]
    young = 0 if times is None else int(np.count_nonzero(times > stream.true_until))
    stretch = _stretch(stream)
    return Reading(
        name=stream.name,
        format=origin.format,
        rows=stream.n_rows,
        initial=stream.n_initial,
        columns=_columns(stream),
        classes=dict(zip(names, counts.tolist(), strict=True)),
        labels_missing=stream.n_rows - int(counts.sum()),
        dated=stream.dated,
        date_format=origin.date_format,
        timezone=origin.layout.timezone if stream.dated else None,
        first_time=None if times is None else float(times[0]),
        last_time=None if times is None else float(times[-1]),
        delays=delays,
        delays_by_class={name: found for name, found in by_class.items() if found},
        left_out=origin.left_out,
        notes=[
            *origin.notes,
            *_stretch_notes(stretch, stream),
            *_silence_notes(stream),
            *_spelling_notes(stream.attributes),
        ],
        labels=origin.labels,
        score=origin.layout.score,
        positive=positive,
        reported=None if stream.silent is None else positive,
        silent=None if stream.silent is None else names[stream.silent],
        as_of=origin.as_of,
        horizon=stream.horizon,
        horizon_fitted=origin.horizon_fitted,
        too_short=stream.logged and stream.horizon is None,
        true_until=stream.true_until if np.isfinite(stream.true_until) else None,
        young=young,
        unsettled=origin.unsettled,
        late=origin.late,
        revised=0 if stream.revised is None else len(np.unique(stream.revised.rows)),
        n_bad_rows=origin.n_bad,
        bad_rows=origin.bad_rows,
        stretch=stretch,
    )


def _silence_notes(stream: "FileStream") -> list[str]:
    if stream.times is None or not stream.logged or stream.silent is not None:
        return []
    oldest = stream.classes[: stream.n_rows // 10]
    if len(oldest) < 10 or (oldest == UNKNOWN).mean() <= 0.5:
        return []
    return [
        "Even most of the oldest rows have no label, so every score is of the few that have one. "
        "If no report means a class, set reported to the other."
    ]


def _stretch(stream: "FileStream") -> Stretch | None:
    if stream.times is None or stream.positive is None:
        return None
    rows = (stream.classes != UNKNOWN) & (stream.times <= stream.true_until)
    return longest_stretch(stream.times[rows], stream.classes[rows] == stream.positive)


def _stretch_notes(stretch: Stretch | None, stream: "FileStream") -> list[str]:
    if stretch is None or stream.positive is None:
        return []
    since, until = (format_moment(at, stream.dated) for at in (stretch.since, stretch.until))
    return [
        f"From {since} to {until}, none of {stretch.rows:,} rows is "
        f"{stream.schema.classes[stream.positive]!r}, against {stretch.share_elsewhere:.1%} "
        "elsewhere. Check that labels were collected then."
    ]


def _columns(stream: "FileStream") -> list[ColumnReading]:
    origin, layout = stream.origin, stream.origin.layout
    clock = "date-time" if stream.dated else "numeric"
    columns = {name: ColumnReading(name, "ignored") for name in origin.names}
    columns |= {column.name: ColumnReading(column.name, "left out") for column in origin.left_out}
    columns |= {name: ColumnReading(name, "setting", "numeric") for name in layout.side_columns}
    for coded in stream.attributes:
        name, values = coded.attribute.name, coded.attribute.values
        gaps = np.isnan(coded.values) if values is None else coded.values < 0
        missing = int(np.count_nonzero(gaps[stream.rows])) if gaps.any() else 0
        kind = "date-time" if coded.dated else "numeric" if values is None else "nominal"
        count = None if values is None else len(values)
        columns[name] = ColumnReading(name, "attribute", kind, count, missing)
    columns |= {name: ColumnReading(name, "id") for name in (layout.on, layout.id) if name}
    of_labels = []
    if moment := layout.label_time or layout.positive_time:
        of_labels.append(ColumnReading(moment, "label time", clock))
    if layout.label_delay:
        of_labels.append(ColumnReading(layout.label_delay, "delay", "numeric"))
    if layout.class_:
        of_labels.append(
            ColumnReading(layout.class_, "class", "nominal", len(stream.schema.classes))
        )
    if layout.on is None:  # otherwise they are columns of the second table
        columns |= {column.name: column for column in of_labels}
        of_labels = []
    if layout.time:
        columns[layout.time] = ColumnReading(layout.time, "time", clock)
    return [*columns.values(), *of_labels]


def _spelling_notes(attributes: list[Coded]) -> list[str]:
    pairs = {c.attribute.name: look_alikes(c.attribute.values or ()) for c in attributes}
    return [
        f"{name} has both {pair[0]!r} and {pair[1]!r}, which count as different values."
        for name, pair in pairs.items()
        if pair
    ]
