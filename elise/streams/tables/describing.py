"""Working out the reading of a stream."""

import numpy as np

from elise.core.time import format_moment
from elise.streams.stream import UNKNOWN
from elise.streams.tables.classes import look_alikes
from elise.streams.tables.coding import Coded
from elise.streams.tables.contents import Contents
from elise.streams.tables.reading import ColumnReading, DelayQuantiles, Reading
from elise.streams.tables.silent_stretch import SilentStretch, longest_stretch


def describe(stream: Contents) -> Reading:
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
        delays = DelayQuantiles.of(spans)
        if stream.silent is None:
            by_class = {
                name: DelayQuantiles.of(spans[classes == code]) for code, name in enumerate(names)
            }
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
        timezone=origin.timezone,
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
        history=[name for each in stream.history for name in each.names],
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
        counts_late=origin.horizon_fitted
        and not (origin.layout.live and stream.silent is not None),
        revised=0 if stream.revised is None else len(np.unique(stream.revised.rows)),
        n_bad_rows=origin.n_bad,
        bad_rows=origin.bad_rows,
        stretch=stretch,
    )


def _silence_notes(stream: Contents) -> list[str]:
    if stream.times is None or not stream.logged or stream.silent is not None:
        return []
    oldest = stream.classes[: stream.n_rows // 10]
    if len(oldest) < 10 or (oldest == UNKNOWN).mean() <= 0.5:
        return []
    return [
        "Even most of the oldest rows have no label, so every score is of the few that have one. "
        "If no report means a class, set reported to the other."
    ]


def _stretch(stream: Contents) -> SilentStretch | None:
    if stream.times is None or stream.positive is None:
        return None
    rows = (stream.classes != UNKNOWN) & (stream.times <= stream.true_until)
    return longest_stretch(stream.times[rows], stream.classes[rows] == stream.positive)


def _stretch_notes(stretch: SilentStretch | None, stream: Contents) -> list[str]:
    if stretch is None or stream.positive is None:
        return []
    since, until = (format_moment(at, stream.dated) for at in (stretch.since, stretch.until))
    return [
        f"From {since} to {until}, none of {stretch.rows:,} rows is "
        f"{stream.schema.classes[stream.positive]!r}, against {stretch.share_elsewhere:.1%} "
        "elsewhere. Check that labels were collected then."
    ]


def _columns(stream: Contents) -> list[ColumnReading]:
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
