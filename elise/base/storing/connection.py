"""Opening a base: what is refused, what is created, and how transactions behave."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from elise.base import schema, upgrading
from elise.core.errors import EliseError
from elise.core.version import __version__

_OLDEST_SQLITE = (3, 37)  # the first with STRICT tables
_SECONDS_TO_WAIT_FOR_A_WRITER = 900
_AS_IT_LIES = "ro&immutable=1"  # with no locks, side files or recovery
_ADVICE = {
    "SQLITE_FULL": "Free some disk space.",
    "SQLITE_IOERR": "Check that the disk has room, and that no limit on file size is in the way.",
    "SQLITE_BUSY": "Another program has been writing to it for a long time. Try again later.",
    "SQLITE_CANTOPEN": "Check that the folder exists and that you may write to it.",
    "SQLITE_READONLY": "Check that you may write to the file and to its folder.",
    "SQLITE_CORRUPT": "It is damaged or cut off. Restore it from a copy, or name another base.",
    "SQLITE_NOTADB": "It is no ELISE base. Name another file.",
}


@contextmanager
def explained(where: object) -> Iterator[None]:
    """Turn SQLite's errors into ours."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as raised:
        error = getattr(raised, "orig", raised)
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        said = str(error).rstrip(".")
        raise EliseError(f"{where}: {said}. {_ADVICE.get(code, '')}".strip()) from None


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    """Write all or nothing. The lock is taken first, so that two writers take turns."""
    raw = driver(connection)
    _when_free(raw, "BEGIN IMMEDIATE")
    try:
        yield
        raw.execute("COMMIT")
    finally:
        raw.rollback()


def driver(connection: Connection) -> sqlite3.Connection:
    raw = connection.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


def scratch_connection() -> Connection:
    """Open a private database, which SQLite deletes by itself."""
    return _connect("")


def memory_connection() -> Connection:
    connection = _connect(":memory:")
    schema.create(driver(connection))
    return connection


def is_frozen(path: Path) -> bool:
    """Tell whether a base must be read with no locks, as SQLite cannot make its side files."""
    return not _writable(path.parent) and not Path(f"{path}-wal").exists()


def read_connection(path: Path, frozen: bool) -> Connection:
    if not path.is_file():
        raise EliseError(f"There is no base at {path}. Check the path, or run a scenario first.")
    with explained(path):
        if not _holds_a_base(path, frozen):
            raise EliseError(f"{path} is empty, so it is no ELISE base. Run a scenario first.")
        # Only a connection that may write tidies up the side files when it closes.
        connection = _connect(_address(path, _AS_IT_LIES if frozen else "rw"))
        upgrading.show_as_current(driver(connection))
        driver(connection).execute("PRAGMA query_only = ON")
    return connection


def refuse_unwritable(path: Path) -> None:
    _refuse_an_old_sqlite()
    if path.is_dir() or not _writable(path.parent) or (path.exists() and not _writable(path)):
        raise EliseError(
            f"Cannot write the base {path}. Name a file that you may change, "
            "in a folder that exists and that you may write to."
        )


def write_connection(path: Path) -> Connection:
    """Open a base for writing, and create it if there is none."""
    refuse_unwritable(path)
    with explained(path):
        exists = path.exists() and _holds_a_base(path, frozen=False)
        connection = _connect(_address(path, "rwc"))
        # With a write-ahead log, readers and the writer never wait for each other.
        _when_free(driver(connection), "PRAGMA journal_mode = WAL")
        _when_free(driver(connection), "PRAGMA synchronous = NORMAL")
        if not exists:
            with transaction(connection):
                if not _is_ours(driver(connection), path):  # another command may have been quicker
                    schema.create(driver(connection))
        upgrading.show_as_current(driver(connection))
    return connection


def _holds_a_base(path: Path, frozen: bool) -> bool:
    """Look without touching. Return False for an empty database, and refuse what is not ours."""
    # Somebody else's log must not be merged, and without a log no side file must be left behind.
    logged = Path(f"{path}-wal").exists()
    modes = [_AS_IT_LIES] if frozen else ["ro"] if logged else ["rw"]
    if Path(f"{path}-journal").exists():  # nor must their unfinished transaction be rolled back
        modes.insert(0, _AS_IT_LIES)
    for mode in modes:
        with closing(_open(_address(path, mode))) as raw:
            ours = _is_ours(raw, path)
    return ours


def _is_ours(raw: sqlite3.Connection, path: Path) -> bool:
    application, version, n_tables, page_size = _when_free(
        raw,
        "SELECT *, (SELECT count(*) FROM sqlite_master), (SELECT * FROM pragma_page_size) "
        "FROM pragma_application_id, pragma_user_version",
    ).fetchone()
    # SQLite notices missing pages, but takes part of a page for a whole one.
    whole = path.stat().st_size % page_size == 0
    with suppress(FileNotFoundError):  # a log makes up for a page that a full disk cut short
        whole = whole or Path(f"{path}-wal").stat().st_size > 0
    if application == 0 and n_tables == 0 and whole:
        return False
    if application != schema.APPLICATION_ID:
        raise EliseError(f"{path} is no ELISE base, and was left as it is. Name another file.")
    if version > schema.FORMAT_VERSION:
        raise EliseError(
            f"{path} has format version {version}, and ELISE {__version__} reads up to "
            f"{schema.FORMAT_VERSION}. Upgrade ELISE, or name another base."
        )
    if not whole:
        raise EliseError(f"{path}: {_ADVICE['SQLITE_CORRUPT']}")
    return True


def _when_free(raw: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    """Wait for a lock in short spells, because Ctrl-C cannot interrupt SQLite's own waiting."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WRITER
    while True:
        try:
            return raw.execute(statement)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _refuse_an_old_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise EliseError(
            f"This Python uses SQLite {sqlite3.sqlite_version}, and a base needs "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later. Use a Python that brings its own "
            "SQLite, such as one from conda-forge or uv."
        )


def _writable(path: Path) -> bool:
    return os.access(path, os.W_OK)


def _address(path: Path, mode: str) -> str:
    return f"{path.absolute().as_uri()}?mode={mode}"


def _open(address: str) -> sqlite3.Connection:
    _refuse_an_old_sqlite()
    raw = sqlite3.connect(
        address, uri=True, timeout=3, isolation_level=None, check_same_thread=False
    )
    raw.execute("PRAGMA trusted_schema = OFF")
    return raw


def _connect(address: str) -> Connection:
    engine = create_engine(
        "sqlite://",
        creator=lambda: _open(address),
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",
    )
    return engine.connect()
