"""Storing a stream's attributes compactly, behind a view that shows them under their own names."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from elise.base.storing.bulk import insert
from elise.core.arrays import Array, Ints
from elise.streams.schema import Schema

if TYPE_CHECKING:
    from sqlalchemy import Connection

_BITS_IN_A_COLUMN = 63


class Place(NamedTuple):
    """Where an attribute is stored. Nominal codes share integer columns, which halves the cost."""

    column: str
    shift: int = 0
    bits: int = 0  # 0 for a numeric attribute


def column_names(schema: Schema) -> list[str]:
    """Return each attribute's name in the view. SQLite ignores case, so some get a suffix."""
    used, names = {"example_id", "true", "false"}, []  # a view would rename the last two
    wanted = {name.lower() for name in schema.names}
    for name in schema.names:
        stem = candidate = name.replace("\0", "") or "attribute"
        number = 1
        while candidate.lower() in used or (candidate != name and candidate.lower() in wanted):
            number += 1
            candidate = f"{stem}_{number}"
        used.add(candidate.lower())
        names.append(candidate)
    return names


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def create_attribute_tables(
    connection: Connection, schema: Schema, stream_id: int, view: str
) -> None:
    places = places_of(schema)
    kinds = {place.column: "INTEGER" if place.bits else "REAL" for place in places}
    stored = ["example_id INTEGER PRIMARY KEY", *(f"{name} {kind}" for name, kind in kinds.items())]
    connection.exec_driver_sql(f"CREATE TABLE stream_{stream_id} ({', '.join(stored)}) STRICT")

    shown = ["example_id"]
    for index, (name, place) in enumerate(zip(column_names(schema), places, strict=True)):
        value = f"s.{place.column}"
        if place.bits:
            code = f"({value} >> {place.shift}) & {2**place.bits - 1}"
            keys = f"stream_id = {stream_id} AND attribute = {index} AND code = {code}"
            value = f"(SELECT value FROM nominal_values WHERE {keys})"
        shown.append(f"{value} AS {quoted(name)}")
        if values := schema.attributes[index].values:
            rows = {"code": np.arange(len(values)), "value": values}
            insert(
                connection, "nominal_values", {"stream_id": stream_id, "attribute": index} | rows
            )
    connection.exec_driver_sql(
        f"CREATE VIEW {view} AS SELECT {', '.join(shown)} FROM stream_{stream_id} AS s"
    )


def insert_attributes(
    connection: Connection, schema: Schema, stream_id: int, ids: Ints, codes: Array
) -> None:
    columns: dict[str, Array] = {"example_id": ids}
    for values, place in zip(codes.T, places_of(schema), strict=True):
        if place.bits:
            if values.dtype.kind == "f":
                values = np.where(np.isnan(values), 2**place.bits - 1, values)
            values = values.astype(np.int64) << place.shift | columns.get(place.column, 0)
        columns[place.column] = values
    insert(connection, f"stream_{stream_id}", columns)


def places_of(schema: Schema) -> list[Place]:
    places, word, shift = [], 0, 0
    for index, attribute in enumerate(schema.attributes):
        if attribute.values is None:
            places.append(Place(f"number_{index}"))
            continue
        bits = max(1, len(attribute.values).bit_length())  # all bits set means missing
        if shift + bits > _BITS_IN_A_COLUMN:
            word, shift = word + 1, 0
        places.append(Place(f"codes_{word}", shift, bits))
        shift += bits
    return places
