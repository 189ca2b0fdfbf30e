"""Noting what a user's code imports, opens and looks up, while it runs.

Each thing has a name: a path, "$NAME" for an environment variable, "import NAME" for a library,
and words in angle brackets for what cannot be read a second time.
"""

import builtins
import hashlib
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.util import resolve_name, source_from_cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar
from weakref import WeakSet

from elise.core.code_files import file_digest, is_installed, own_file, remove_older_bytecode

UNKNOWN = "unknown"
LIBRARY = "import "

T = TypeVar("T")

# By the source file that asked. A module may keep what it has read, so this outlasts a run.
reads_by_source: dict[str, dict[str, str]] = {}
imported_by_plugins: WeakSet[ModuleType] = WeakSet()
written: set[str] = set()  # in the latest watch

_made: set[str] = set()  # the files and folders that it began from nothing, which are no inputs
_imports_noted: set[tuple[Any, ...]] = set()  # a function may import for every example
_watchers: list[object] = []
_plain: list[Any] = []  # the two functions that import, as they were
_busy = threading.local()
_LOOK_AROUND = ("linecache", "importlib.metadata")  # for a traceback, or a version
_OPEN_FILES_UNSEEN = (  # in compiled code, also where pandas calls them
    "pyarrow.parquet.", "pyarrow.feather.", "pyarrow.orc.", "pyarrow.csv.", "pyarrow.dataset.",
    "polars.", "duckdb.", "h5py.", "tables.",
)  # fmt: skip
_PLAIN_ENVIRON: Any = type(os.environ)


def watched(call: Callable[..., T], *arguments: Any) -> T:
    """Make a call, and note what the user's code reads in it."""
    _listen()
    with _noting_lookups():
        return call(*arguments)


def reads_of(sources: Iterable[str]) -> dict[str, str]:
    """Return all that these source files, and those they imported, read: digests by name."""
    found: dict[str, str] = {}
    waiting = sorted(map(os.path.abspath, sources))
    for source in waiting:
        for name, digest in reads_by_source.get(source, {}).items():
            if name not in found:
                found[name] = digest
                waiting.append(name)
    return found


def digest_now(name: str) -> str:
    """Return the digest that a file, a folder or a variable would get if it were read now."""
    if name.startswith("<"):
        return UNKNOWN
    if name.startswith("$"):
        value = os.environ.get(name[1:])
        return "missing" if value is None else _slow_digest(name, value)
    if os.path.isdir(name) and os.access(name, os.R_OK):
        return hashlib.sha256(os.fsencode("/".join(sorted(os.listdir(name))))).hexdigest()
    return file_digest(name)


@lru_cache(maxsize=1_000)
def _slow_digest(name: str, value: str) -> str:
    """A variable may hold a password, and a base may be shared, so guessing it must be dear."""
    return hashlib.scrypt(os.fsencode(value), salt=os.fsencode(name), n=2**14, r=8, p=1).hex()[:64]


def path_name(path: Any) -> str:
    """A relative path stays so, since it means another file in another working folder."""
    name = os.path.normpath(os.fsdecode(path))
    return os.path.join(os.curdir, name) if name.startswith(("$", "<", LIBRARY)) else name


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so a process gets one only if it runs a user's code."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers:
        return
    match event:
        case "open" if not isinstance(arguments[0], int):
            _opened(path_name(arguments[0]), arguments[2])
        case "sqlite3.connect" if arguments[0] not in ("", ":memory:"):
            path = path_name(os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0])
            _note_path(path)
            _note_path(f"{path}-wal")
        case "os.listdir" | "os.scandir" if not isinstance(arguments[0], int):
            _note_path(path_name(arguments[0] or os.curdir), through_libraries=False)
        case "tempfile.mkdtemp":
            _made.add(os.path.abspath(os.fsdecode(arguments[0])))
        case "subprocess.Popen" | "os.system" | "os.posix_spawn":
            _note(["<another program>"], through_libraries=False)
        case "socket.connect":
            _note(["<the network>"])


def _opened(path: str, flags: int) -> None:
    whole = os.path.abspath(path)
    if flags & (os.O_TRUNC | os.O_EXCL):
        _made.add(whole)
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        written.add(whole)
    elif whole.startswith(("/proc/", "/sys/")) or is_installed(whole):
        return
    elif "__pycache__" not in whole:
        _note_path(path)
    elif whole.endswith(".pyc"):
        with suppress(ValueError):  # not a name that Python gives
            source = source_from_cache(whole)
            remove_older_bytecode(source)
            _note_path(source)


def _note_path(path: str, through_libraries: bool = True) -> None:
    whole = Path(os.path.abspath(path))
    if _made.isdisjoint(map(str, [whole, *whole.parents])):
        _note([path], through_libraries)


def _note(names: Iterable[str], through_libraries: bool = True) -> None:
    if getattr(_busy, "noting", False):  # taking a digest opens the file too
        return
    _busy.noting = True
    try:
        if sources := _askers(through_libraries):
            digests = {name: _first_digest(name) for name in names}
            for source in sources:
                reads_by_source.setdefault(source, {}).update(digests)
    finally:
        _busy.noting = False


@cache
def _first_digest(name: str) -> str:
    """Code may look a thing up for every example. It is digested once in a watch."""
    return "" if name.startswith(LIBRARY) else digest_now(name)


def _askers(through_libraries: bool) -> set[str]:
    """Return the user's files on the stack, or none if a library reads for its own ends."""
    sources: set[str] = set()
    frame: Any = sys._getframe()
    while frame and frame.f_code is not watched.__code__:
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if not (file.startswith("<frozen") or is_installed(file)):
            sources.add(os.path.abspath(file))
        elif not sources and module != __name__:
            top = module.partition(".")[0]
            plain = top in sys.stdlib_module_names and "importlib" not in top
            starting = frame.f_code.co_name == "<module>"
            if starting or module.startswith(_LOOK_AROUND) or not (plain or through_libraries):
                break
        frame = frame.f_back
    return sources


class _NotedEnviron(_PLAIN_ENVIRON):
    def __getitem__(self, key: str) -> str:
        _note([f"${key}"], through_libraries=False)
        return super().__getitem__(key)

    def __iter__(self) -> Iterator[str]:
        _note(["<the whole environment>"], through_libraries=False)
        return super().__iter__()


@contextmanager
def _noting_lookups() -> Iterator[None]:
    """Python raises no audit event for a variable, or for a module that it has already."""
    if not _watchers:
        _plain[:] = builtins.__import__, importlib.import_module
        builtins.__import__, importlib.import_module = _import, _import_module
        os.environ.__class__ = _NotedEnviron
        written.clear()
        _made.clear()
        _imports_noted.clear()
        _first_digest.cache_clear()
    _watchers.append(None)
    before = set(sys.modules)
    try:
        yield
    finally:
        _watchers.pop()
        if not _watchers:
            builtins.__import__, importlib.import_module = _plain
            os.environ.__class__ = _PLAIN_ENVIRON
        new = (sys.modules.get(name) for name in sys.modules.keys() - before)
        imported_by_plugins.update(
            module for module in new if type(module) is ModuleType and own_file(module)
        )


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    module = _plain[0](name, globals, locals, fromlist, level)
    statement = sys._getframe(1).f_code.co_filename, level, name, *(fromlist or ())
    if name.startswith("pyarrow.") and f"{name}.".startswith(_OPEN_FILES_UNSEEN):  # by pandas
        _note_modules([name])
    if not is_installed(statement[0]) and statement not in _imports_noted:
        _imports_noted.add(statement)
        whole = module.__name__ if level else name
        _note_modules([whole, *(f"{whole}.{member}" for member in fromlist or ())])
    return module


def _import_module(name: str, package: str | None = None) -> ModuleType:
    module = _plain[1](name, package)
    _note_modules([resolve_name(name, package)])
    return module


def _note_modules(modules: list[str]) -> None:
    names = set()
    for name in modules:
        top = name.partition(".")[0]
        if top in ("threading", "concurrent", "multiprocessing"):  # no user's frame is behind those
            names.add("<another thread>")
        if top == "elise" or top in sys.stdlib_module_names:
            continue
        if f"{name}.".startswith(_OPEN_FILES_UNSEEN):
            names.add(f"<the files that {top} opens>")
        while name:
            module = sys.modules.get(name)
            if file := own_file(module):
                names.add(file)
            elif getattr(module, "__file__", None):
                names.add(LIBRARY + top)
            name = name.rpartition(".")[0]
    if names and _watchers:
        _note(sorted(names))
