"""Writing a user's files: whole or not at all, and never over another file unasked."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elise.core.errors import EliseError

_FORMULA = re.compile(r"[=@\t\r]|[-+](?!$|[\d.]+([eE][-+]?\d+)?$)")


def refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise EliseError(f"{path} exists already. Choose another name, or ask to overwrite it.")


@contextmanager
def new_file(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write to, which takes the place of `path` if all goes well."""
    if not overwrite:
        refuse_to_overwrite(Path(path))
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise EliseError(f"{path} is a folder or a device. Give the name of a file.")
        with tempfile.TemporaryDirectory(prefix=".elise-", dir=target.parent) as folder:
            yield Path(folder, target.name)
            Path(folder, target.name).replace(target)
    except OSError as error:
        raise EliseError(f"Cannot write {path}: {error.strerror or error}.") from None


def spreadsheet_text(text: str) -> str:
    """Return a CSV cell that a spreadsheet will not run as a formula.

    >>> spreadsheet_text("=1+1"), spreadsheet_text("-1"), spreadsheet_text("+")
    ("'=1+1", '-1', '+')
    """
    return f"'{text}" if _FORMULA.match(text) else text
