"""Running a user's query, which may only read."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from elise.base.storing.connection import driver, explained
from elise.core.errors import EliseError

if TYPE_CHECKING:
    import pandas as pd

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ}
_READING |= {sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_PRAGMAS_THAT_READ = {"table_info", "table_xinfo", "table_list", "integrity_check", "quick_check"}
_PRAGMAS_WITH_A_VALUE = {"user_version", "application_id", "journal_mode", "page_count"}
_STEPS_BETWEEN_SIGNALS = 200_000


@contextmanager
def cursor(connection: Connection, query: str, parameters: Any = ()) -> Iterator[sqlite3.Cursor]:
    """Run a query, and give its rows as they come."""
    raw = driver(connection)
    raw.set_authorizer(_only_read)
    raw.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)  # lets Ctrl-C through
    rows = raw.cursor()
    try:
        with explained("The query failed"):
            try:
                yield rows.execute(query, parameters)
            except sqlite3.DatabaseError as error:
                _raise_more_clearly(error)
                raise
    finally:
        rows.close()
        raw.set_authorizer(None)
        raw.set_progress_handler(None, 0)


def header(rows: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in rows.description or ()]


def frame(connection: Connection, query: str, parameters: Any = ()) -> pd.DataFrame:
    import pandas as pd

    with cursor(connection, query, parameters) as rows:
        return pd.DataFrame.from_records(rows.fetchall(), columns=header(rows))


def _only_read(action: int, subject: str | None, value: str | None, *_: str | None) -> int:
    name = (subject or "").lower()
    if action == sqlite3.SQLITE_PRAGMA:
        allowed = name in _PRAGMAS_THAT_READ or (name in _PRAGMAS_WITH_A_VALUE and value is None)
    else:
        # SQLite asks to update its catalogue when json_each and the like are first used.
        allowed = action in _READING or (action, name) == (sqlite3.SQLITE_UPDATE, "sqlite_master")
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _raise_more_clearly(error: sqlite3.DatabaseError) -> None:
    if str(error) == "interrupted":
        raise KeyboardInterrupt from None
    if str(error) == "malformed JSON":
        raise EliseError(
            "The query read text that is not JSON. The base is sound. ELISE 0.1.0 stored an "
            "infinite setting as Infinity, so add a condition such as json_valid(settings)."
        ) from None
    if "authoriz" in str(error) or "because it is a view" in str(error):
        raise EliseError("Queries are read-only, and this one would write. Use SELECT.") from None
