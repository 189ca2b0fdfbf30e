"""Finding a user's code by name. This is the only place where ELISE loads code."""

import hashlib
import importlib
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from elise.core.errors import EliseError, plugin_failed, suggest


def plugin_file(name: str) -> tuple[str, str] | None:
    """Split a name that points into a file.

    >>> plugin_file("models/mine.py:Tree"), plugin_file("river.tree:HoeffdingTreeClassifier")
    (('models/mine.py', 'Tree'), None)
    """
    path, _, member = name.rpartition(":")
    return (path, member) if path.endswith(".py") else None


def load(name: str) -> Any:
    """Return the object named by "file.py:Name" or "module:Name"."""
    source, _, member = name.rpartition(":")
    if not source or not member:
        raise EliseError(f"{name!r} names no code. Write 'file.py:Name' or 'module:Name'.")
    module = _run_file(Path(source)) if plugin_file(name) else _import(source)
    try:
        return reduce(getattr, member.split("."), module)
    except AttributeError:
        public = [word for word in dir(module) if callable(vars(module).get(word))]
        raise EliseError(f"{source} has no {member!r}. {suggest(member, public)}") from None


def _import(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise EliseError(
            f"Cannot import {module!r}: {error}. Install it, or name a file as 'file.py:Name'."
        ) from None
    except Exception as error:
        raise plugin_failed(f"Importing {module}", error) from error


def _run_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise EliseError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    # Named by content, so that an edited file is never mistaken for the one already loaded.
    name = "elise_plugin_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:  # so that the file can import its neighbours
            sys.path.append(str(path.parent))
        try:
            exec(compile(source, path, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            raise plugin_failed(f"Loading {path}", error) from error
    return sys.modules[name]
