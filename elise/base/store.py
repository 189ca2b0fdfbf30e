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

from elise.base import querying, strict_json, upgrading
from elise.base.storing.attributes import column_names, create_attribute_tables, insert_attributes
from elise.base.storing.bulk import insert, insert_row
from elise.base.storing.connection import (
    driver,
    explained,
    is_frozen,
    memory_connection,
    read_connection,
    transaction,
    write_connection,
)
from elise.base.storing.record import RunRecord
from elise.core.errors import EliseError

if TYPE_CHECKING:
    import pandas as pd

IN_MEMORY = ":memory:"
_WITH_NUMBERS = ("settings", "variant", "costs")  # JSON in which a number may be infinite


class Store:
    """One base file. Runs are only ever added, each whole or not at all."""

    def __init__(self, path: str | os.PathLike[str], write: bool = False) -> None:
        self.path = None if path == IN_MEMORY else Path(path).absolute()
        self._write = write
        self._connection: Connection | None = None
        self._frozen_as: tuple[int, int] | None = None
        self.connection  # noqa: B018 - a file that is no base is refused at once

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            if self.path is None:
                self._connection = memory_connection()
            elif self._write:
                self._connection = write_connection(self.path)
            else:
                frozen = self.path.is_file() and is_frozen(self.path)
                self._frozen_as = _state_of(self.path) if frozen else None
                self._connection = read_connection(self.path, frozen)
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
        with self._unchanged(), querying.cursor(self.connection, query, parameters) as rows:
            yield rows

    def rows(self, query: str, parameters: Any = ()) -> list[dict[str, Any]]:
        """Run a read-only query without the cost of importing pandas."""
        with self.cursor(query, parameters) as rows:
            header = querying.header(rows)
            return [dict(zip(header, row, strict=True)) for row in rows]

    def frame(self, query: str, parameters: Any = ()) -> pd.DataFrame:
        with self._unchanged():
            return querying.frame(self.connection, query, parameters)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        """With no locks, a file that is written to while it is read looks damaged, or worse."""
        try:
            yield
        finally:
            if self.path and self._frozen_as and self._frozen_as != _state_of(self.path):
                raise EliseError(
                    f"Runs were added to {self.path} while it was being read from a folder "
                    "that you may not write to. The base is sound. Try again."
                ) from None

    def add_runs(self, records: Iterable[RunRecord]) -> list[int]:
        """Store runs in one transaction, and return their ids."""
        with self.writing():
            return [self.add_run(record) for record in records]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the base's one write lock, and keep all that is written inside or none of it."""
        with explained(f"Nothing was added to {self.path}"), transaction(self.connection):
            upgrading.upgrade(driver(self.connection))
            yield

    def add_run(self, record: RunRecord) -> int:
        """Store a run, inside `writing`, and return its id."""
        connection, classes = self.connection, record.schema.classes
        view = self._attributes_view(record) if record.digest else None
        row: dict[str, Any] = record.run | {"attributes_view": view}
        row |= {name: strict_json.of(row[name]) for name in _WITH_NUMBERS if row.get(name)}
        run_id = insert_row(connection, "runs", row)
        run = {"run_id": run_id}
        insert(
            connection, "class_names", run | {"code": list(range(len(classes))), "name": classes}
        )
        for table, columns in record.rows:
            insert(connection, table, run | columns)
        return run_id

    def _attributes_view(self, record: RunRecord) -> str:
        connection = self.connection
        query = "SELECT stream_id FROM streams WHERE digest = ?"
        if same := driver(connection).execute(query, (record.digest,)).fetchone():
            return f"attributes_{same[0]}"
        described = [
            {"name": attribute.name, "column": column, "nominal": attribute.nominal}
            for attribute, column in zip(
                record.schema.attributes, column_names(record.schema), strict=True
            )
        ]
        stream = {"digest": record.digest, "attributes": json.dumps(described)}
        stream_id = insert_row(connection, "streams", stream)
        create_attribute_tables(connection, record.schema, stream_id, f"attributes_{stream_id}")
        for table, block in record.attributes:
            if table == "stream_ids":
                insert(connection, table, {"stream_id": stream_id} | block)
            else:
                ids, codes = block["example_id"], block["codes"]
                insert_attributes(connection, record.schema, stream_id, ids, codes)
        return f"attributes_{stream_id}"


def _state_of(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns
