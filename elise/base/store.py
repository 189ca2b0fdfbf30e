"""A stored example base."""

from __future__ import annotations

import json
import os
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy import Connection

from elise.base import querying, schema
from elise.base.storing.attributes import column_names, create_attribute_tables, insert_attributes
from elise.base.storing.bulk import insert
from elise.base.storing.connection import (
    explained,
    memory_connection,
    read_connection,
    transaction,
    write_connection,
)
from elise.base.storing.record import RunRecord

if TYPE_CHECKING:
    import pandas as pd

IN_MEMORY = ":memory:"


class Store:
    """One base file. Runs are only ever added, each whole or not at all."""

    def __init__(self, path: str | os.PathLike[str], write: bool = False) -> None:
        self.path = None if path == IN_MEMORY else Path(path).absolute()
        self._write = write
        self._connection: Connection | None = None
        self.connection  # noqa: B018 - a file that is no base is refused at once

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            if self.path is None:
                self._connection = memory_connection()
            else:
                self._connection = (write_connection if self._write else read_connection)(self.path)
            weakref.finalize(self, self._connection.close)
        return self._connection

    def close(self) -> None:
        """Let go of the file, which leaves it complete in itself. Reading opens it again."""
        if self.path is not None and self._connection is not None:
            self._connection.close()
            self._connection, self._write = None, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def cursor(self, query: str, parameters: Any = ()) -> Iterator[sqlite3.Cursor]:
        """Run a read-only query, and give its rows as they come."""
        with querying.cursor(self.connection, query, parameters) as rows:
            yield rows

    def rows(self, query: str, parameters: Any = ()) -> list[dict[str, Any]]:
        """Run a read-only query without the cost of importing pandas."""
        with self.cursor(query, parameters) as rows:
            header = querying.header(rows)
            return [dict(zip(header, row, strict=True)) for row in rows]

    def frame(self, query: str, parameters: Any = ()) -> pd.DataFrame:
        return querying.frame(self.connection, query, parameters)

    def add_runs(self, records: Iterable[RunRecord]) -> list[int]:
        """Store runs in one transaction, and return their ids."""
        with self.writing():
            return [self.add_run(record) for record in records]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the base's one write lock, and keep all that is written inside or none of it."""
        with explained(f"Nothing was added to {self.path}"), transaction(self.connection):
            yield

    def add_run(self, record: RunRecord) -> int:
        """Store a run, inside `writing`, and return its id."""
        connection, classes = self.connection, record.schema.classes
        view = self._attributes_view(record) if record.digest else None
        added = connection.execute(schema.runs.insert(), record.run | {"attributes_view": view})
        run = {"run_id": added.lastrowid}
        insert(
            connection, "class_names", run | {"code": list(range(len(classes))), "name": classes}
        )
        for table, columns in record.rows:
            insert(connection, table, run | columns)
        return added.lastrowid

    def _attributes_view(self, record: RunRecord) -> str:
        connection, streams = self.connection, schema.streams
        same = connection.execute(streams.select().where(streams.c.digest == record.digest)).first()
        if same is not None:
            return f"attributes_{same.stream_id}"
        described = [
            {"name": attribute.name, "column": column, "nominal": attribute.nominal}
            for attribute, column in zip(
                record.schema.attributes, column_names(record.schema), strict=True
            )
        ]
        stream = {"digest": record.digest, "attributes": json.dumps(described)}
        stream_id = connection.execute(streams.insert(), stream).lastrowid
        create_attribute_tables(connection, record.schema, stream_id, f"attributes_{stream_id}")
        for _, block in record.attributes:
            insert_attributes(
                connection, record.schema, stream_id, block["example_id"], block["codes"]
            )
        return f"attributes_{stream_id}"
