"""Making a stream from a table, with its initial and test tables if there are any."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.streams.coding import (
    Coded,
    Rows,
    code_attribute,
    code_classes,
    part,
    side_column,
    typed,
    why_useless,
)
from elise.streams.file_stream import FileStream
from elise.streams.layout import Layout
from elise.streams.leaks import find_leaks
from elise.streams.readers.columns import Times
from elise.streams.readers.table import Table, stack
from elise.streams.reading import LeftOut, Origin
from elise.streams.schema import Schema
from elise.streams.static_drift import InducedDrift, induce_drift
from elise.streams.stream import UNKNOWN
from elise.streams.timeline import in_zone, read_timeline


def stream_from(
    main: Table, layout: Layout, initial: Table | None = None, tests: Sequence[Table] = ()
) -> FileStream:
    """Return the stream of a table. All the tables share one schema."""
    asked, layout = layout, _resolved(layout, main)
    played = [initial, main] if initial else [main]
    for table in [*played, *tests]:
        if not table.n_rows:
            raise EliseError(f"{table.name} has no rows of data. Save or export it again.")
    table = stack(main, [*played, *tests])
    ends = list(accumulate(table.n_rows for table in [*played, *tests]))[len(played) - 1 :]
    test_rows = [np.arange(start, stop) for start, stop in pairwise(ends)]
    roles = [layout.class_, layout.time, layout.label_time]
    if initial:
        _require(initial, main, [*roles, *layout.side_columns])
    for test in tests:
        _require(test, main, [layout.class_])

    timeline = read_timeline(table, layout, ends[0])
    origin = Origin(
        main.format, list(main.columns), layout, timeline.date_format, [], timeline.notes
    )
    n_initial = initial.n_rows if initial else layout.initial
    rows = _in_time_order(table, timeline.times, ends[0], initial.n_rows if initial else 0)
    drift = None
    if layout.drift_seed is not None:
        drift = _induced_drift(table, layout, layout.drift_seed, origin.left_out)
        rows = drift.order
    rows = _limited(rows, ends[0], n_initial, origin, main.name)

    known = np.zeros(table.n_rows, bool)
    known[rows] = True if timeline.label_times is None else np.isfinite(timeline.label_times[rows])
    known[ends[0] :] = True
    class_names, classes = code_classes(table, layout, known)
    if len(class_names) == 1 and not (asked.class_ or main.class_) and main.n_rows >= 20:
        raise EliseError(
            f"{main.name}: the last column, {layout.class_!r}, is the class by default, but its "
            f"only value is {class_names[0]!r}. Set class to the column to predict."
        )
    label_times = None
    if timeline.label_times is not None:
        label_times = np.where(classes[rows] == UNKNOWN, np.inf, timeline.label_times[rows])
    times = None if timeline.times is None else timeline.times[rows]

    day_first = replace(layout, day_first=timeline.day_first)
    attributes = _attributes(table, day_first, [rows, *test_rows], origin.left_out)
    if times is not None and label_times is not None:
        suspects = [coded for coded in attributes if coded.attribute.name not in layout.keep]
        leaks = find_leaks(suspects, rows, times, label_times, timeline.dated)
        origin.left_out += [LeftOut(name, reason, leak=True) for name, reason in leaks.items()]
        attributes = [coded for coded in attributes if coded.attribute.name not in leaks]
    if origin.left_out and not attributes:
        column = origin.left_out[0]
        raise EliseError(
            f"{main.name}: no attribute is left to learn from. The column {column.name!r} is left "
            f"out: {column.reason}. To use it all the same, list it under keep."
        )
    for other in [*played[:-1], *tests]:
        _require(other, main, [coded.attribute.name for coded in attributes])
    test_rows = [rows[classes[rows] != UNKNOWN] for rows in test_rows]
    for test, scored in zip(tests, test_rows, strict=True):
        if not len(scored):
            raise EliseError(f"{test.name}: no row has a class, so it cannot serve as a test file.")
    sides = zip(asked.side_columns, layout.side_columns, strict=True)
    return FileStream(
        name=main.name,
        schema=Schema(tuple(coded.attribute for coded in attributes), class_names),
        attributes=attributes,
        rows=rows,
        classes=classes[rows],
        origin=origin,
        n_initial=n_initial,
        times=times,
        label_times=label_times,
        dated=timeline.dated,
        side_columns={key: side_column(table, name)[rows] for key, name in sides},
        drift=drift,
        tests=[(rows, classes[rows]) for rows in test_rows],
    )


def _resolved(layout: Layout, table: Table) -> Layout:
    """Return the layout with each column named as the table names it."""
    if len(table.columns) < 2 and table.format != "DataFrame":
        raise EliseError(
            f"{table.name} has only one column, {next(iter(table.columns), '')[:60]!r}. "
            "If its values are separated in an unusual way, set delimiter."
        )
    if not table.columns:
        raise EliseError(f"{table.name} has no columns.")
    class_ = layout.class_ or table.class_ or list(table.columns)[-1]
    single = {"class_": class_, "time": layout.time, "label_time": layout.label_time}
    found = {k: table.find(n, k.rstrip("_")) for k, n in single.items() if n is not None}
    lists = {
        key: tuple(table.find(name, key.replace("side_columns", "a setting")) for name in names)
        for key, names in vars(layout).items()
        if isinstance(names, tuple)
    }
    for key, name in found.items():
        clash = "keep" if name in lists["keep"] else None
        clash = "class" if key != "class_" and name == found["class_"] else clash
        if clash:
            default = " By default the class is the last column." * (layout.class_ is None)
            raise EliseError(
                f"{table.name}: both {key.rstrip('_')} and {clash} name the column {name!r}. "
                f"The class and the times are separate columns, and never attributes.{default}"
            )
    for one, other in (("ignore", "keep"), ("nominal", "numeric")):
        if both := sorted(set(lists[one]) & set(lists[other])):
            raise EliseError(
                f"{table.name}: {both[0]!r} is under both {one} and {other}. Pick one."
            )
    if layout.class_ is None and found["class_"] in lists["ignore"]:
        raise EliseError(
            f"{table.name}: ignore lists {found['class_']!r}, which is the class by default. "
            "Set class to the column to predict."
        )
    changes: dict[str, Any] = {**found, **lists}
    return replace(layout, **changes)


def _require(table: Table, main: Table, names: Sequence[str | None]) -> None:
    for name in filter(None, names):
        table.find(name, main.name)


def _in_time_order(table: Table, times: Floats | None, n_rows: int, n_apart: int) -> Rows:
    """Return the rows sorted stably. The first `n_apart`, of an initial file, must stay first."""
    if times is None or (times[1:] >= times[:-1]).all():
        return slice(0, n_rows)
    if n_apart and times[:n_apart].max() > times[n_apart:].min():
        raise EliseError(
            f"{table.where(int(times[:n_apart].argmax()))}: this initial example is later than "
            f"the first row of {table.name}. Initial examples come first: move or remove it."
        )
    return np.argsort(times, kind="stable")


def _induced_drift(
    table: Table, layout: Layout, seed: int, left_out: list[LeftOut]
) -> InducedDrift:
    rows = slice(0, table.n_rows)
    coded = _attributes(table, layout, [rows], [])
    codes = np.array([column.take(rows) for column in coded], float).T
    drift = induce_drift(codes, [column.attribute for column in coded], seed, table.name)
    left_out.append(LeftOut(coded[drift.dropped].attribute.name, "the induced drift hides it"))
    return drift


def _limited(rows: Rows, n_rows: int, n_initial: int, origin: Origin, name: str) -> Rows:
    if n_initial >= n_rows:
        raise EliseError(
            f"{name}: initial is {n_initial:,}, but there are only {n_rows:,} rows, which leaves "
            "none to classify. Lower it."
        )
    examples = origin.layout.examples
    if examples is not None and examples > n_rows - n_initial:
        origin.notes.append(f"examples is {examples:,}, but there are {n_rows - n_initial:,}.")
    return rows if examples is None else part(rows, 0, n_initial + examples)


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
        else:
            attributes.append(code_attribute(table, name, column, orders))
    return attributes
