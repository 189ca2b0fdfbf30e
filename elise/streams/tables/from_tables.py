"""Making a stream from a table, with its tables of labels, initial examples and tests, if any."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.core.time import format_moment
from elise.streams.readers.table import Table, stack
from elise.streams.schema import Schema
from elise.streams.static_drift import InducedDrift, induce_drift
from elise.streams.stream import UNKNOWN
from elise.streams.tables import leaks
from elise.streams.tables.attributes import code_attributes, find_score, require_attributes
from elise.streams.tables.class_delays import delays_differ
from elise.streams.tables.coding import Coded, side_column
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.ids import key_codes
from elise.streams.tables.layout import Layout, resolve
from elise.streams.tables.log import LoggedRows, read_log
from elise.streams.tables.ordering import Rows, in_time_order, limited, part
from elise.streams.tables.origin import HIDDEN, LeftOut, Origin
from elise.streams.tables.outcomes import LoggedClasses, code_outcomes
from elise.streams.tables.timeline import read_timeline
from elise.streams.tables.updates import check_for_updates

_ENOUGH_FOR_TWO_CLASSES = 20  # rows


def stream_from(
    main: Table,
    asked: Layout,
    labels: Table | None = None,
    initial: Table | None = None,
    tests: Sequence[Table] = (),
) -> FileStream:
    """Return the stream of a table. All the tables share one schema."""
    _require_rows([main, labels, initial, *tests])
    layout = resolve(asked, main, labels)
    table, n_played, test_rows = _stacked(main, initial, tests, layout)
    timeline = read_timeline(table, labels or table, layout)
    layout = replace(layout, day_first=timeline.day_first)
    log = read_log(table, labels, layout, timeline, n_played)
    origin = Origin(main.format, list(main.columns), layout, timeline.date_format, timeline.notes)
    origin.as_of, origin.n_bad, origin.bad_rows = timeline.as_of, log.n_bad, log.bad_rows
    origin.timezone = timeline.timezone
    if labels is not None:
        origin.labels = f"{labels.name}: {labels.n_rows:,} rows ({labels.format})"

    drift = _induced_drift(table, origin)
    n_apart = int(log.played[: initial.n_rows].sum()) if initial else 0
    n_initial = n_apart or layout.initial
    rows = drift.order if drift else in_time_order(table, timeline.times, log.played, n_apart)
    rows = limited(rows, n_initial, layout.examples, main.name, origin.notes)
    times = None if timeline.times is None else timeline.times[rows]
    outcomes = code_outcomes(labels or table, layout, log, rows, test_rows, origin.notes)
    _refuse_one_class(labels or main, layout, outcomes, not (asked.class_ or main.class_))

    attributes = code_attributes(table, layout, [rows, *test_rows], origin.left_out)
    attributes = _without_leaks(table, attributes, log, rows, times, origin)
    require_attributes(main, [initial, *tests] if initial else tests, attributes, origin)
    _refuse_telling_keys(main, origin)

    sides = zip(asked.side_columns, layout.side_columns, strict=True)
    keys = zip(asked.keys, layout.keys, strict=True)
    stream = FileStream(
        name=main.name,
        schema=Schema(tuple(coded.attribute for coded in attributes), outcomes.names),
        attributes=attributes,
        rows=rows,
        classes=outcomes.classes,
        origin=origin,
        n_initial=n_initial,
        times=times,
        label_times=None if log.settled is None else log.settled.times[rows],
        dated=timeline.dated,
        side_columns={key: side_column(table, name)[rows] for key, name in sides},
        keys={key: key_codes(table.columns[name])[rows] for key, name in keys},
        drift=drift,
        tests=[_scored(*test) for test in zip(tests, test_rows, outcomes.of_tests, strict=True)],
        revised=outcomes.revised,
        silent=outcomes.silent,
        id_column=log.ids,
    )
    if layout.score is not None:
        stream.score = find_score(table, layout.score, attributes, rows, outcomes.names)
    _set_horizon(stream, log)
    return stream


def _require_rows(tables: list[Table | None]) -> None:
    for table in tables:
        if table is not None and table.columns and not table.n_rows:
            raise EliseError(f"{table.name} has no rows of data. Check how it was made.")


def _stacked(
    main: Table, initial: Table | None, tests: Sequence[Table], layout: Layout
) -> tuple[Table, int, list[Ints]]:
    """Return one table, the number of its rows that are played, and the rows of each test."""
    played = [initial, main] if initial else [main]
    outcome = [layout.on] if layout.on else [layout.class_, layout.label_column]
    for name in filter(None, [layout.time, *outcome]):
        played[0].find(name, main.name)
    for table in tests:
        table.find(str(layout.class_), main.name)
    ends = list(accumulate(table.n_rows for table in [*played, *tests]))[len(played) - 1 :]
    return stack(main, [*played, *tests]), ends[0], [np.arange(*pair) for pair in pairwise(ends)]


def _induced_drift(table: Table, origin: Origin) -> InducedDrift | None:
    rows, seed = slice(0, table.n_rows), origin.layout.drift_seed
    if seed is None:
        return None
    coded = code_attributes(table, origin.layout, [rows], [])
    codes = np.array([column.take(rows) for column in coded], float).T
    drift = induce_drift(codes, [column.attribute for column in coded], seed, table.name)
    origin.left_out.append(LeftOut(coded[drift.dropped].attribute.name, HIDDEN))
    return drift


def _refuse_one_class(
    table: Table, layout: Layout, outcomes: LoggedClasses, by_default: bool
) -> None:
    if len(outcomes.names) > 1 or len(outcomes.classes) < _ENOUGH_FOR_TWO_CLASSES:
        return
    if by_default and layout.on is None and (outcomes.classes != UNKNOWN).all():
        raise EliseError(
            f"{table.name}: the last column, {layout.class_!r}, is the class by default, but its "
            f"only value is {outcomes.names[0]!r}. Set class to the column to predict."
        )
    if layout.label_column or (outcomes.classes == UNKNOWN).any():
        raise EliseError(
            f"{table.name}: every row with a label has the class {outcomes.names[0]!r} in the "
            f"column {layout.class_!r}, and one class leaves nothing to score. If only that class "
            "is ever reported, set reported to it, and list under open what is not decided yet."
        )


def _without_leaks(
    table: Table,
    attributes: list[Coded],
    log: LoggedRows,
    rows: Rows,
    times: Floats | None,
    origin: Origin,
) -> list[Coded]:
    layout, classes = origin.layout, log.logged_words[rows]
    timed = None if log.timed is None else log.timed[rows]
    if times is not None and log.ids is None:
        check_for_updates(table, layout, log, rows, times, origin.notes)
    suspects = [c for c in attributes if c.attribute.name not in (*layout.keep, layout.score)]
    dated, one_sided = origin.date_format is not None, log.sides.silent is not None
    found = leaks.find_all(
        suspects, rows, classes, times, log.logged_times, timed, dated, one_sided
    )
    if layout.live and one_sided and times is not None and log.settled is not None:
        # A column that foretells the reports still to come restates the class in old rows only.
        n_old = int(times.searchsorted(log.settled.true_until, side="right"))
        if n_old and timed is not None:
            old = part(rows, 0, n_old), classes[:n_old], times[:n_old]
            found |= leaks.find_all(suspects, *old, log.logged_times, timed[:n_old], dated, True)
    origin.left_out += [LeftOut(name, reason, leak=True) for name, reason in found.items()]
    return [coded for coded in attributes if coded.attribute.name not in found]


def _refuse_telling_keys(table: Table, origin: Origin) -> None:
    """A key that is only known with the label would pass the class on through its history."""
    layout = origin.layout
    for name in layout.keys:
        if layout.on is None and name in (layout.class_, layout.label_column):
            raise EliseError(
                f"{table.name}: history names {name!r}, which comes with the label. "
                "Name a column that is known at the event, such as a card or a customer."
            )
        for column in origin.left_out:
            if column.leak and column.name == name:
                raise EliseError(
                    f"{table.name}: history names {name!r}, which looks like a leak: "
                    f"{column.reason}. If it is known at the event, list it under keep or ignore."
                )


def _scored(test: Table, rows: Ints, classes: Ints) -> tuple[Rows, Ints]:
    known = classes != UNKNOWN
    if not known.any():
        raise EliseError(f"{test.name}: no row has a class, so it cannot serve as a test file.")
    return rows[known], classes[known]


def _set_horizon(stream: FileStream, log: LoggedRows) -> None:
    settled, origin = log.settled, stream.origin
    if settled is None or stream.times is None:
        return
    stream.horizon, stream.true_until = settled.horizon, settled.true_until
    if settled.horizon is None and delays_differ(stream):
        stream.true_until = -np.inf
    played = np.zeros(len(log.played), bool)
    played[stream.rows] = True
    origin.horizon_fitted = settled.fitted and settled.horizon is not None
    origin.late = int(played[settled.late].sum())
    origin.unsettled = int(played[settled.unsettled].sum())
    if not (settled.fitted or origin.layout.live) and stream.times[0] > stream.true_until:
        raise EliseError(
            f"{stream.name}: no row is as old as the horizon, since the log starts at "
            f"{format_moment(stream.times[0], stream.dated)} and was taken at "
            f"{format_moment(settled.as_of, stream.dated)}. Lower horizon, or set a later as_of."
        )
