"""Inserting columns of values quickly."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import Connection

from elise.base.storing.connection import driver
from elise.base.storing.spool import Columns

_VALUES_IN_A_STATEMENT = 300  # more takes longer to prepare than it saves
_ROWS_LISTED_AT_ONCE = 1000
_MANY_ROWS = 400


def insert_row(connection: Connection, table: str, row: dict[str, Any]) -> int:
    """Insert one row into one of our own tables, and return its id."""
    statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    values = [value.item() if isinstance(value, np.generic) else value for value in row.values()]
    return driver(connection).execute(statement, values).lastrowid or 0


def insert(connection: Connection, table: str, columns: Columns) -> None:
    """Insert rows into one of our own tables. NaN becomes NULL.

    Binding is most of the cost. So a statement takes many rows, and a value that all rows
    share is bound once for the statement.
    """
    n_rows = max(len(values) for values in columns.values() if _is_column(values))
    if n_rows >= _MANY_ROWS:
        columns = {name: _shared_value(values) for name, values in columns.items()}
    varying = {name: values for name, values in columns.items() if _is_column(values)}
    shared = {k: v for k, v in columns.items() if k not in varying and v is not None}
    size = max(1, _VALUES_IN_A_STATEMENT // len(varying)) if n_rows >= _MANY_ROWS else 1
    n_whole = n_rows - n_rows % size
    for start, stop, n_each in ((0, n_whole, size), (n_whole, n_rows, 1)):
        if stop > start:
            driver(connection).executemany(
                _statement(table, list(shared), list(varying), n_each),
                _parameters(list(shared.values()), list(varying.values()), start, stop, n_each),
            )


def _statement(table: str, shared: list[str], varying: list[str], n_rows: int) -> str:
    """The shared parameters come first. Numbered ones would make Python 3.12.3 warn.

    With OR FAIL, SQLite keeps no journal to undo one statement. The transaction is undone whole.
    """
    marks = ["?"] * (len(varying) if n_rows > 1 else len(shared + varying))
    rows = "VALUES " + ", ".join([f"({', '.join(marks)})"] * n_rows)
    if shared and n_rows > 1:
        rows = f"SELECT {'?, ' * len(shared)}* FROM ({rows})"
    return f"INSERT OR FAIL INTO {table} ({', '.join(shared + varying)}) {rows}"


def _is_column(values: Any) -> bool:
    return isinstance(values, np.ndarray | list | tuple)


def _shared_value(values: Any) -> Any:
    if not isinstance(values, np.ndarray) or values.dtype == object:
        return values
    if np.isnan(values[0]):
        return None if np.isnan(values).all() else values
    return values[0].item() if values[0] == values[-1] and (values == values[0]).all() else values


def _parameters(
    shared: list[Any], varying: list[Any], start: int, stop: int, n_each: int
) -> Iterator[list[Any]]:
    width, step = len(varying), _ROWS_LISTED_AT_ONCE // n_each * n_each
    for first in range(start, stop, step):
        last = min(first + step, stop)
        values: list[Any] = [None] * ((last - first) * width)
        for position, column in enumerate(varying):
            values[position::width] = _listed(column[first:last])
        for offset in range(0, len(values), n_each * width):
            yield shared + values[offset : offset + n_each * width]


def _listed(values: Any) -> Any:
    """NumPy's scalars would be stored as blobs, and booleans are slow to bind."""
    if not isinstance(values, np.ndarray):
        return values
    return (values.view(np.int8) if values.dtype == np.bool_ else values).tolist()
