"""A run's private scratch space."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from elise.core.errors import EliseError

# Values by column name: arrays or lists of one length, or single values that all rows share.
Columns: TypeAlias = dict[str, Any]

_BYTES_IN_MEMORY = 32 * 2**20


class Spool:
    """Blocks of rows for the base's tables, kept in order.

    A large spool moves to a temporary file that has no name, so a kill leaves nothing behind.
    """

    def __init__(self, content: bytes = b"") -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._file.write(content)

    def add(self, table: str, columns: Columns) -> None:
        try:
            self._file.seek(0, 2)
            pickle.dump((table, columns), self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            raise EliseError(
                f"Cannot write the run's scratch file in {tempfile.gettempdir()}: "
                f"{error.strerror}. Free some space, or set TMPDIR to another folder."
            ) from None

    def __iter__(self) -> Iterator[tuple[str, Columns]]:
        end = self._file.seek(0, 2)
        self._file.seek(0)
        while self._file.tell() < end:
            yield pickle.load(self._file)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        self._file.seek(0)
        return Spool, (self._file.read(),)

    def __del__(self) -> None:
        with suppress(OSError):  # closing flushes, and the disk may be full
            self._file.close()
