"""Making a stream from a table, with its initial and test tables if there are any."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.streams.readers.columns import Times
from elise.streams.readers.table import Table, stack
from elise.streams.schema import Schema
from elise.streams.static_drift import InducedDrift, induce_drift
from elise.streams.stream import UNKNOWN
from elise.streams.tables.classes import code_classes
from elise.streams.tables.coding import Coded, code_attribute, side_column, typed, why_useless
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.layout import Layout, resolve
from elise.streams.tables.leaks import find_leaks, find_stand_ins
from elise.streams.tables.ordering import Rows, in_time_order, length, limited
from elise.streams.tables.reading import HIDDEN, LeftOut, Origin
from elise.streams.tables.timeline import in_zone, read_timeline

_ENOUGH_FOR_TWO_CLASSES = 20  # rows


def stream_from(
    main: Table, asked: Layout, initial: Table | None = None, tests: Sequence[Table] = ()
) -> FileStream:
    """Return the stream of a table. All the tables share one schema."""
    layout = resolve(asked, main)
    table, n_played, test_rows = _stacked(main, initial, tests, layout)
    timeline = read_timeline(table, layout, n_played)
    layout = replace(layout, day_first=timeline.day_first)
    origin = Origin(main.format, list(main.columns), layout, timeline.date_format, timeline.notes)

    drift = _induced_drift(table, origin)
    n_apart = initial.n_rows if initial else 0
    n_initial = n_apart or layout.initial
    rows = drift.order if drift else in_time_order(table, timeline.times, n_played, n_apart)
    rows = limited(rows, n_initial, layout.examples, main.name, origin.notes)
    class_names, all_classes = _classes(table, layout, timeline.label_times, rows, n_played)
    if not (asked.class_ or main.class_):
        _refuse_one_class(main, layout, class_names)

    classes, label_times = all_classes[rows], None
    times = None if timeline.times is None else timeline.times[rows]
    attributes = _attributes(table, layout, [rows, *test_rows], origin.left_out)
    if times is not None and timeline.label_times is not None:
        label_times = np.where(classes == UNKNOWN, np.inf, timeline.label_times[rows])
        suspects = [coded for coded in attributes if coded.attribute.name not in layout.keep]
        leaks = find_stand_ins(suspects, rows, ~np.isfinite(timeline.label_times[rows]))
        leaks |= find_leaks(suspects, rows, times, label_times, timeline.dated)
        origin.left_out += [LeftOut(name, reason, leak=True) for name, reason in leaks.items()]
        attributes = [coded for coded in attributes if coded.attribute.name not in leaks]
    _require_attributes(main, [initial, *tests] if initial else tests, attributes, origin)

    sides = zip(asked.side_columns, layout.side_columns, strict=True)
    return FileStream(
        name=main.name,
        schema=Schema(tuple(coded.attribute for coded in attributes), class_names),
        attributes=attributes,
        rows=rows,
        classes=classes,
        origin=origin,
        n_initial=n_initial,
        times=times,
        label_times=label_times,
        dated=timeline.dated,
        side_columns={key: side_column(table, name)[rows] for key, name in sides},
        drift=drift,
        tests=[_scored(*pair, all_classes) for pair in zip(tests, test_rows, strict=True)],
    )


def _stacked(
    main: Table, initial: Table | None, tests: Sequence[Table], layout: Layout
) -> tuple[Table, int, list[Ints]]:
    """Return one table, the number of its rows that are played, and the rows of each test."""
    played = [initial, main] if initial else [main]
    for table in [*played, *tests]:
        if not table.n_rows:
            raise EliseError(f"{table.name} has no rows of data. Check how it was made.")
        table.find(str(layout.class_), main.name)
    for name in filter(None, [layout.time, layout.label_time]):
        played[0].find(name, main.name)
    ends = list(accumulate(table.n_rows for table in [*played, *tests]))[len(played) - 1 :]
    return stack(main, [*played, *tests]), ends[0], [np.arange(*pair) for pair in pairwise(ends)]


def _induced_drift(table: Table, origin: Origin) -> InducedDrift | None:
    rows, seed = slice(0, table.n_rows), origin.layout.drift_seed
    if seed is None:
        return None
    coded = _attributes(table, origin.layout, [rows], [])
    codes = np.array([column.take(rows) for column in coded], float).T
    drift = induce_drift(codes, [column.attribute for column in coded], seed, table.name)
    origin.left_out.append(LeftOut(coded[drift.dropped].attribute.name, HIDDEN))
    return drift


def _classes(
    table: Table, layout: Layout, label_times: Floats | None, rows: Rows, n_played: int
) -> tuple[tuple[str, ...], Ints]:
    known = np.ones(table.n_rows, bool)
    if length(rows) < n_played:
        known[:n_played] = False
        known[rows] = True
    if label_times is not None:
        known[:n_played] &= np.isfinite(label_times)
    return code_classes(table, layout, known)


def _refuse_one_class(main: Table, layout: Layout, classes: tuple[str, ...]) -> None:
    if len(classes) == 1 and main.n_rows >= _ENOUGH_FOR_TWO_CLASSES:
        raise EliseError(
            f"{main.name}: the last column, {layout.class_!r}, is the class by default, but its "
            f"only value is {classes[0]!r}. Set class to the column to predict."
        )


def _attributes(
    table: Table, layout: Layout, orders: list[Rows], left_out: list[LeftOut]
) -> list[Coded]:
    roles = {layout.class_, layout.time, layout.label_time, *layout.ignore}
    roles |= {column.name for column in left_out}
    others = {*layout.side_columns, *table.unused} - set(layout.keep)
    attributes = []
    for name in table.columns:
        if name in roles or name in others:
            continue
        column = typed(table, name, layout)
        if isinstance(column, Times) and layout.timezone:
            column = replace(column, values=in_zone(column, layout.timezone, True, []), local=False)
        wanted = name in layout.keep or name in layout.nominal or name in layout.numeric
        if not wanted and (reason := why_useless(name, column)):
            left_out.append(LeftOut(name, reason))
        elif (coded := code_attribute(table, name, column, orders)).attribute.values == ():
            left_out.append(LeftOut(name, "it has no values"))
        else:
            attributes.append(coded)
    return attributes


def _require_attributes(
    main: Table, others: Sequence[Table], attributes: list[Coded], origin: Origin
) -> None:
    if origin.left_out and not attributes:
        column = origin.left_out[0]
        raise EliseError(
            f"{main.name}: no attribute is left to learn from. The column {column.name!r} is left "
            f"out: {column.reason}. To use it all the same, list it under keep."
        )
    for other in others:
        for coded in attributes:
            other.find(coded.attribute.name, main.name)


def _scored(test: Table, rows: Ints, classes: Ints) -> tuple[Rows, Ints]:
    rows = rows[classes[rows] != UNKNOWN]
    if not len(rows):
        raise EliseError(f"{test.name}: no row has a class, so it cannot serve as a test file.")
    return rows, classes[rows]
