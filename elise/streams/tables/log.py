"""The events of a table with their outcomes, wherever and however those are written."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.samples import largest
from elise.core.time import format_moment, later
from elise.streams.readers.columns import Column, Text, as_text, whole_numbers_merged
from elise.streams.readers.table import Table
from elise.streams.tables.bad_rows import BadRow, find_bad_rows
from elise.streams.tables.doubt import Doubt
from elise.streams.tables.joining import link
from elise.streams.tables.layout import Layout
from elise.streams.tables.ordering import Rows, chosen, length
from elise.streams.tables.reports import BLANK, Reports, among
from elise.streams.tables.settling import Settled, settle
from elise.streams.tables.sides import Logged, Sides, find_sides
from elise.streams.tables.timeline import Timeline

_FEW_TIMES, _LAST_TIMES, _MANY_TIMES = 3, 50, 100
_WIDE_GAP, _LEAST_GAP = 5, 0.05  # times the span of the last times before it, and of the log


@dataclass(eq=False)
class LoggedRows:
    """Rows in file order. Classes are still indexes into `sides.words`, or BLANK."""

    column: Text  # the classes, in the table that holds them
    sides: Sides
    played: Mask  # the rows that are events, and are not left out
    logged_words: Ints  # as the log has them, whatever the horizon and, unless live, as_of
    logged_times: Floats | None = None
    timed: Mask | None = None  # the rows that have such a time, and whose time means something
    settled: Settled | None = None
    ids: Column | None = None
    n_bad: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)


def read_log(
    table: Table, labels: Table | None, layout: Layout, timeline: Timeline, n_rows: int
) -> LoggedRows:
    """Return the log in the first `n_rows` rows. Any further rows are those of test files."""
    source, notes = labels or table, timeline.notes
    times = None if timeline.times is None else timeline.times[:n_rows]
    name = layout.id or layout.on
    ids = None if name is None else table.columns[name]
    played, events, lines = link(table, labels, layout, times, n_rows, notes)
    column = _class_column(source, layout, timeline)
    own = slice(0, n_rows) if labels is None else lines
    reports = Reports(events, lines, column.codes[own], _times(events, own, timeline)).in_order()
    words, label_times = reports.latest(n_rows)

    logged = None
    if times is not None and layout.label_column:
        rows = chosen(played & np.isfinite(times))
        logged = Logged(words[rows], times[rows], label_times[rows], timeline.grain, length(rows))
    stated = layout if layout.class_ else replace(layout, reported=column.words[0].as_py())
    sides = find_sides(source.name, column.words.to_pylist(), logged, stated, notes)
    unclear = np.zeros(n_rows, bool)
    if sides.silent is not None:
        unclear = _unclear(table, layout, sides, words, label_times, played, notes)
    log = LoggedRows(column, sides, played, _outcomes(words, sides, unclear), ids=ids)
    if times is None:
        return log

    dated = reports[~among(reports.words, sides.undated)]
    bad, log.bad_rows = find_bad_rows(table, source, layout, times, played, dated, timeline.dated)
    log.played, log.n_bad = played & ~bad, int(bad.sum())
    if timeline.as_of is not None:
        _drop_later_events(table.name, log, times, timeline)
    if logged is None:
        return log

    if (log.played != played).any():
        reports = reports[log.played[reports.events]]
    if timeline.as_of is None:
        timeline.as_of = _latest_time(times[log.played], reports, sides, timeline)
    log.settled = settle(source.name, reports, log.played, unclear, sides, timeline)
    if layout.live:
        words, label_times = reports[~(reports.times > timeline.as_of)].latest(n_rows)
        log.logged_words = _outcomes(words, sides, unclear)
    untimed = np.isnan(label_times)
    log.logged_times, log.timed = label_times, ~untimed & ~among(words, sides.undated)
    if sides.silent is None:
        log.logged_words = np.where(untimed, BLANK, log.logged_words)
    return log


def _outcomes(words: Ints, sides: Sides, unclear: Mask) -> Ints:
    """Return the words with none for an open case, and with the class that silence means."""
    decided = np.where(among(words, sides.open), BLANK, words)
    if sides.silent is None:
        return decided
    return np.where((words == BLANK) & ~unclear, sides.silent, decided)


def _class_column(table: Table, layout: Layout, timeline: Timeline) -> Text:
    if layout.class_ is not None:
        column = whole_numbers_merged(as_text(table.columns[layout.class_]))
        return replace(column, codes=column.codes.astype(np.result_type(column.codes, np.int16)))
    codes = np.zeros(table.n_rows, np.int16)
    if layout.positive_time is not None and timeline.label_times is not None:
        codes[np.isnan(timeline.label_times)] = BLANK
    return Text(codes, pa.array([layout.reported or "1"], pa.large_string()))


def _times(events: Ints, lines: Rows, timeline: Timeline) -> Floats:
    if timeline.times is not None and timeline.delays is not None:
        return np.asarray(later(timeline.times[events], timeline.delays[lines]))
    if timeline.label_times is not None:
        return timeline.label_times[lines]
    return np.broadcast_to(np.nan, len(events))


def _unclear(
    table: Table,
    layout: Layout,
    sides: Sides,
    words: Ints,
    label_times: Floats,
    played: Mask,
    notes: list[str],
) -> Mask:
    """Return the events of a one-sided log whose lack of a usable report is not silence."""
    timed = ~np.isnan(label_times)
    causes = {"have a label time but no class": (words == BLANK) & timed}
    if layout.label_column is not None:
        causes["are reported, but have no label time"] = (words == sides.reported) & ~timed
    if layout.on is not None:
        causes["have no id to join by"] = table.columns[layout.on].missing()[: len(words)]
    for cause, rows in causes.items():
        if (rows := rows & played).any():
            notes.append(
                f"Rows that {cause} have no known class ({rows.sum():,}). "
                f"The first is {table.where(int(rows.argmax()))}."
            )
    unclear: Mask = np.logical_or.reduce(list(causes.values()))
    return unclear if sides.wait is None else unclear | (words == BLANK)


def _drop_later_events(where: str, log: LoggedRows, times: Floats, timeline: Timeline) -> None:
    assert timeline.as_of is not None
    to_come = log.played & (times > timeline.as_of)
    if (to_come == log.played).all():
        first = float(times[log.played].min())
        as_of, start = (format_moment(at, timeline.dated) for at in (timeline.as_of, first))
        raise EliseError(f"{where}: as_of is {as_of}, before the first event ({start}). Raise it.")
    if to_come.any():
        timeline.notes.append(f"Events after as_of are left out ({to_come.sum():,}).")
    log.played &= ~to_come


def _latest_time(times: Floats, reports: Reports, sides: Sides, timeline: Timeline) -> float:
    """Return the log's latest time. One far past all others is a slip, or stands for "open"."""
    first, label_times = times.min(), reports.times
    if (are_states := among(reports.words, [*sides.undated, BLANK])).any():
        latest = np.fmax.reduce(label_times[~are_states], initial=times.max())
        label_times = label_times[label_times <= latest + (latest - first)]
    latest = float(np.fmax.reduce(label_times, initial=times.max()))
    if len(times) < _MANY_TIMES:
        return latest
    last = np.concatenate([largest(each, _LAST_TIMES) for each in (times, label_times)])
    usual = _before_slips(largest(last, _LAST_TIMES), first)
    if usual < latest:
        slips = Doubt(
            f"The log counts as taken at {format_moment(usual, timeline.dated)}. A few times, up "
            f"to {format_moment(latest, timeline.dated)}, are far later than all others, and count "
            "as slips. If they are right, set as_of."
        )
        timeline.notes.append(slips)
    return usual


def _before_slips(last: Floats, first: float) -> float:
    """Return the latest of the `last` times, but for a few that a wide gap parts from the rest."""
    least_gap = _LEAST_GAP * (last[0] - first)
    for index in range(_LAST_TIMES - _FEW_TIMES - 1, _LAST_TIMES - 1):
        if last[index + 1] - last[index] > max(_WIDE_GAP * (last[index] - last[0]), least_gap):
            return float(last[index])
    return float(last[-1])
