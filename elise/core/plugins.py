"""Finding a user's code by name. This is the only place where ELISE loads code."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from elise.core.code_files import CodeFiles, file_digest
from elise.core.errors import EliseError, PluginError, plugin_failed, suggest
from elise.core.imported import forget_if_edited
from elise.core.search_path import importing_from
from elise.core.watching import watched

_loaded_from: dict[str, dict[str, str]] = {}  # for each file or module, the digests of its files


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
    with no_exit(source):
        module = _run_file(Path(source)) if plugin_file(name) else _import(source)
    try:
        return reduce(getattr, member.split("."), module)
    except AttributeError:
        public = [word for word in dir(module) if callable(vars(module).get(word))]
        raise EliseError(f"{source} has no {member!r}. {suggest(member, public)}") from None


def is_from(library: str, thing: Any) -> bool:
    """Tell, with no import, whether a class or an object is a library's, or inherits from it."""
    kinds = (thing if isinstance(thing, type) else type(thing)).__mro__
    return any(kind.__module__.partition(".")[0] == library for kind in kinds)


@contextmanager
def no_exit(who: str) -> Iterator[None]:
    """A user's `sys.exit()` would end the command as if all had gone well."""
    try:
        yield
    except SystemExit as stop:
        code = "" if stop.code is None else repr(stop.code)
        raise PluginError(f"{who} called sys.exit({code}). Remove that call.") from stop


def _refresh(source: str) -> bool:
    """Forget edited modules, and tell whether there are files of the user's own.

    Every run comes here, so imports are traced only after an edit.
    """
    digests = _loaded_from.get(source)
    if digests is None or any(file_digest(path) != digests[path] for path in digests):
        code = CodeFiles.of(source)
        if source.endswith(".py"):
            _refuse_hidden_neighbours(Path(source), code)
        digests = _loaded_from[source] = {path: file_digest(path) for path in map(str, code.files)}
    forget_if_edited(digests)
    return bool(digests)


def _refuse_hidden_neighbours(path: Path, code: CodeFiles) -> None:
    """A script's or notebook's folder comes first on `sys.path`, before that of a plug-in."""
    for found in sorted(code.files):
        for root in code.roots.intersection(found.parents):
            hidden = path.parent / found.relative_to(root)
            if found != path and hidden.is_file() and file_digest(hidden) != file_digest(found):
                raise EliseError(
                    f"{path} would import {found}, and not {hidden} beside it. "
                    "Rename one of the two."
                )


def _import(module: str) -> ModuleType:
    is_own = _refresh(module)
    try:
        return watched(import_module, module) if is_own else import_module(module)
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
    whole_path = path.absolute()
    name = "elise_plugin_" + hashlib.sha256(bytes(whole_path) + source).hexdigest()[:16]
    with importing_from(str(whole_path.parent)):
        _refresh(str(whole_path))
        if name not in sys.modules:
            watched(_execute, name, whole_path, source)
    return sys.modules[name]


def _execute(name: str, path: Path, source: bytes) -> None:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except BaseException as error:  # after Ctrl-C too, half a module must not stay
        del sys.modules[name], _loaded_from[str(path)]  # a module may yet be added
        if isinstance(error, Exception):
            raise plugin_failed(f"Loading {path}", error) from error
        raise
