"""Which columns of a table become attributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from elise.core.errors import EliseError
from elise.streams.readers.columns import Numbers, Times
from elise.streams.readers.table import Table
from elise.streams.tables.coding import Coded, code_attribute, typed, why_useless
from elise.streams.tables.layout import Layout
from elise.streams.tables.ordering import Rows, at
from elise.streams.tables.origin import LeftOut, Origin
from elise.streams.tables.timeline import in_zone


def code_attributes(
    table: Table, layout: Layout, orders: list[Rows], left_out: list[LeftOut]
) -> list[Coded]:
    """Return the attributes, and add the columns that are of no use to `left_out`."""
    roles = {layout.time, layout.id, layout.on, *layout.ignore}
    if layout.on is None:
        roles |= {layout.class_, layout.label_column}
    roles |= {column.name for column in left_out}
    others = {*layout.flags, *table.unused} - {*layout.keep, layout.score}
    if layout.score is not None:
        layout = replace(layout, numeric=(*layout.numeric, layout.score))
    attributes = []
    for name in table.columns:
        if name in roles or name in others:
            continue
        column = typed(table, name, layout)
        if isinstance(column, Times) and layout.timezone:
            column = replace(column, values=in_zone(column, layout.timezone, True, []), local=False)
        if name == layout.score and isinstance(column, Numbers) and column.in_percent:
            column = Numbers((column.values / 100).round(15))  # as if written as a share
        wanted = name in layout.keep or name in layout.nominal or name in layout.numeric
        if not wanted and (reason := why_useless(name, column)):
            left_out.append(LeftOut(name, reason))
        elif (
            coded := code_attribute(table, name, column, orders, layout.timezone)
        ).attribute.values == ():
            left_out.append(LeftOut(name, "it has no values"))
        else:
            attributes.append(coded)
    return attributes


def require_attributes(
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


def find_score(
    table: Table, name: str, attributes: list[Coded], rows: Rows, classes: tuple[str, ...]
) -> int:
    """Return which attribute holds a model's probabilities, once they are checked."""
    if len(classes) > 2:
        raise EliseError(
            f"{table.name}: score is the probability of one of two classes, but there are "
            f'{len(classes)}. List those that mean "not decided yet" under open, or merge some.'
        )
    index = [coded.attribute.name for coded in attributes].index(name)
    values = attributes[index].take(rows)
    if len(wrong := np.flatnonzero(~((values >= 0) & (values <= 1)))):
        lines = at(rows, wrong)
        found = "empty" if np.isnan(value := values[wrong[lines.argmin()]]) else f"{value:g}"
        raise EliseError(
            f"{table.where(int(lines.min()))}: the score in the column {name!r} is {found}, "
            f"and it must be a probability from 0 to 1. Rescale the column, or correct or remove "
            f"such rows ({len(wrong):,})."
        )
    return index
