"""Inserting columns of values quickly."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from elise.base.spool import Columns

if TYPE_CHECKING:
    from sqlalchemy import Connection

_VALUES_IN_A_STATEMENT = 2000
_MOST_ROWS_IN_A_STATEMENT = 200
_FEW_ROWS = 400  # below this, preparing a long statement costs more than it saves


def insert(connection: Connection, table: str, columns: Columns) -> None:
    """Insert rows into one of our own tables. NaN becomes NULL.

    Binding is most of the cost. So a statement takes many rows, and a value that all rows
    share is bound once for the statement.
    """
    n_rows = max(len(values) for values in columns.values() if _is_column(values))
    if n_rows >= _FEW_ROWS:
        columns = {name: _shared_value(values) for name, values in columns.items()}
    varying = {name: values for name, values in columns.items() if _is_column(values)}
    shared = {k: v for k, v in columns.items() if k not in varying and v is not None}
    if n_rows < _FEW_ROWS:
        size = 1
    else:
        size = max(1, min(_MOST_ROWS_IN_A_STATEMENT, _VALUES_IN_A_STATEMENT // len(varying)))

    n_whole = n_rows - n_rows % size
    for start, stop, rows in ((0, n_whole, size), (n_whole, n_rows, 1)):
        if stop > start:
            statement = _statement(table, tuple(shared), tuple(varying), rows)
            values = _parameters(list(shared.values()), list(varying.values()), start, stop, rows)
            connection.connection.cursor().executemany(statement, values)


def _is_column(values: Any) -> bool:
    return isinstance(values, np.ndarray | list | tuple)


def _shared_value(values: Any) -> Any:
    if not isinstance(values, np.ndarray) or values.dtype == object:
        return values
    if np.isnan(values[0]):
        return None if np.isnan(values).all() else values
    return values[0].item() if values[0] == values[-1] and (values == values[0]).all() else values


def _parameters(shared: list[Any], varying: list[Any], start: int, stop: int, rows: int) -> Any:
    # NumPy scalars would be stored as blobs, and booleans are slow to bind.
    columns = [c.view(np.int8) if getattr(c, "dtype", None) == np.bool_ else c for c in varying]
    for first in (
        range(start, stop, max(rows, _FEW_ROWS)) if rows == 1 else range(start, stop, rows)
    ):
        last = min(stop, first + (_FEW_ROWS if rows == 1 else rows))
        parts = [
            c[first:last].tolist() if isinstance(c, np.ndarray) else c[first:last] for c in columns
        ]
        if rows == 1:
            yield from ((*shared, *row) for row in zip(*parts, strict=True))
        else:
            values = list(shared)
            for part in parts:
                values += part
            yield values


@lru_cache(maxsize=256)
def _statement(table: str, shared: tuple[str, ...], varying: tuple[str, ...], rows: int) -> str:
    """Return an INSERT whose parameters are the shared values, then one column after another."""
    common = [f"?{number + 1}" for number in range(len(shared))]
    firsts = [len(shared) + 1 + column * rows for column in range(len(varying))]
    tuples = [", ".join(common + [f"?{first + row}" for first in firsts]) for row in range(rows)]
    return f"INSERT INTO {table} ({', '.join(shared + varying)}) VALUES ({'), ('.join(tuples)})"
