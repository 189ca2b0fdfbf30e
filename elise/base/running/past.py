"""The past of one run, for a learner's own SQL."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from elise.base.running.labels import Labels
from elise.base.storing.spool import Columns, Spool
from elise.core.arrays import Array, Floats, Ints
from elise.streams.schema import Schema

if TYPE_CHECKING:
    import pandas as pd
    from sqlalchemy import Connection

_EXAMPLES = """CREATE TABLE examples (
    example_id INTEGER PRIMARY KEY, initial INTEGER, classified_at REAL, predicted_class TEXT,
    true_class TEXT, fate TEXT DEFAULT 'pending', arrived_at REAL, purged_at REAL)"""
_LEARN = """UPDATE examples SET true_class = ?, fate = 'arrived',
    arrived_at = coalesce(arrived_at, ?) WHERE example_id = ?"""
_PURGE = "UPDATE examples SET purged_at = ? WHERE example_id = ?"


class Past:
    """A private database that is only ever told what the learner has been told.

    So no query can reach a concept, a later row, another run or a label that is still out.
    Events wait in a spool, and the database is not opened until the first query.
    """

    def __init__(self, schema: Schema, n_initial: int) -> None:
        self._schema, self._n_initial = schema, n_initial
        self._events = Spool()
        self._waiting: list[tuple[str, Columns]] = []
        self._n_waiting = 0
        self._connection: Connection | None = None

    def note_classified(self, ids: Ints, times: Floats, codes: Array, predicted: Ints) -> None:
        self._note("classified", ids, times=times, codes=codes, predicted=predicted)

    def note_learned(self, labels: Labels) -> None:
        self._note("learned", labels.ids, classes=labels.classes, times=labels.arrived_at)

    def note_purged(self, ids: Ints, now: float) -> None:
        self._note("purged", ids, now=now)

    def sql(self, query: str, parameters: Any) -> pd.DataFrame:
        from elise.base.querying import frame

        connection = self._connection = self._connection or self._open()
        for events in (self._events, self._waiting):
            for kind, columns in events:
                self._apply(connection, kind, columns)
        self._events, self._waiting, self._n_waiting = Spool(), [], 0
        return frame(connection, query, parameters)

    def _note(self, kind: str, ids: Ints, **columns: Any) -> None:
        self._waiting.append((kind, {"ids": ids, **columns}))
        self._n_waiting += len(ids) + 10
        if self._n_waiting > 100_000:  # short runs never pay for the spool
            for event in self._waiting:
                self._events.add(*event)
            self._waiting, self._n_waiting = [], 0

    def _open(self) -> Connection:
        from elise.base.schema import nominal_values
        from elise.base.storing.attributes import create_attribute_tables
        from elise.base.storing.connection import scratch_connection

        connection = scratch_connection()
        connection.exec_driver_sql(_EXAMPLES)
        nominal_values.create(connection)
        create_attribute_tables(connection, self._schema, stream_id=1, view="attributes")
        return connection

    def _apply(self, connection: Connection, kind: str, event: Columns) -> None:
        from elise.base.storing.attributes import insert_attributes
        from elise.base.storing.bulk import insert

        ids, names = event["ids"], self._schema.class_names
        if not len(ids):
            return
        if kind == "classified":
            rows = {"example_id": ids, "initial": ids <= self._n_initial}
            rows |= {"classified_at": event["times"], "predicted_class": names(event["predicted"])}
            insert(connection, "examples", rows)
            insert_attributes(connection, self._schema, 1, ids, event["codes"])
        elif kind == "learned":
            values = zip(
                names(event["classes"]), event["times"].tolist(), ids.tolist(), strict=True
            )
            connection.exec_driver_sql(_LEARN, list(values))
        else:
            connection.exec_driver_sql(_PURGE, [(event["now"], id_) for id_ in ids.tolist()])
