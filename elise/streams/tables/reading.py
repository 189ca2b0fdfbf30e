"""How a file was understood, to be shown before a run."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from elise.core.arrays import Floats
from elise.core.time import format_moment, format_span
from elise.core.words import listed
from elise.streams.stream import UNKNOWN
from elise.streams.tables.classes import look_alikes
from elise.streams.tables.coding import Coded
from elise.streams.tables.layout import Layout

if TYPE_CHECKING:
    from elise.streams.tables.file_stream import FileStream

HIDDEN = "the induced drift hides it"
_MOST_LISTED = 12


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


@dataclass(frozen=True)
class ColumnReading:
    """`role` is attribute, class, time, label time, setting, ignored or left out."""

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
    classes: dict[str, int]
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

    def lines(self) -> list[str]:
        """Return the reading as lines of plain text."""
        initial = f", {self.initial:,} of them initial" * bool(self.initial)
        entries = [*self._class_entries(), *self._time_entries(), *self._column_entries()]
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
        return [
            ("class", f"{self._named('class')}: {_listed(counts)}"),
            ("no label", missing * bool(self.labels_missing)),
        ]

    def _time_entries(self) -> list[tuple[str, str]]:
        if self.first_time is None or self.last_time is None:
            return [("time", "no column; rows are taken in order")]
        first, last = (format_moment(at, self.dated) for at in (self.first_time, self.last_time))
        spelling = ", ".join(filter(None, [self.date_format or "plain numbers", self.timezone]))
        span = f"{first} to {last}{' UTC' * bool(self.timezone)}"
        entries = [("time", f"{self._named('time')}: {span} ({spelling})")]
        entries.append(("label time", self._named("label time")))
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
        entries += [("settings", self._named("setting")), ("ignored", self._named("ignored"))]
        for column in self.left_out:
            label = "leak" if column.leak else "left out"
            entries.append((label, f"{column.name}{' is left out' * column.leak}: {column.reason}"))
        can_keep = any(column.reason != HIDDEN for column in self.left_out)
        return [*entries, ("", "To use such a column, list it under keep." * can_keep)]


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
    classes = stream.classes[known]
    delays, by_class = None, {}
    if times is not None and stream.label_times is not None:
        spans = (stream.label_times - times)[known]
        delays = Delays.of(spans)
        by_class = {name: Delays.of(spans[classes == code]) for code, name in enumerate(names)}
    return Reading(
        name=stream.name,
        format=origin.format,
        rows=stream.n_rows,
        initial=stream.n_initial,
        columns=_columns(stream),
        classes=dict(zip(names, np.bincount(classes, minlength=len(names)).tolist(), strict=True)),
        labels_missing=stream.n_rows - len(classes),
        dated=stream.dated,
        date_format=origin.date_format,
        timezone=origin.layout.timezone if stream.dated else None,
        first_time=None if times is None else float(times[0]),
        last_time=None if times is None else float(times[-1]),
        delays=delays,
        delays_by_class={name: found for name, found in by_class.items() if found},
        left_out=origin.left_out,
        notes=origin.notes + _spelling_notes(stream.attributes),
    )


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
    for role, key in (("label time", layout.label_time), ("time", layout.time)):
        if key is not None:
            columns[key] = ColumnReading(key, role, clock)
    class_ = str(layout.class_)
    columns[class_] = ColumnReading(class_, "class", "nominal", len(stream.schema.classes))
    return list(columns.values())


def _spelling_notes(attributes: list[Coded]) -> list[str]:
    pairs = {c.attribute.name: look_alikes(c.attribute.values or ()) for c in attributes}
    return [
        f"{name} has both {pair[0]!r} and {pair[1]!r}, which count as different values."
        for name, pair in pairs.items()
        if pair
    ]
