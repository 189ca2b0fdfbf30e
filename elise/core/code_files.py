"""Finding the files of a user's code, and the libraries that it uses."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from typing import Self

from elise.core.search_path import own_path

_SETTLED_NS = 2 * 10**9  # two edits closer than this may leave a file with the same times


@dataclass
class CodeFiles:
    """What some code is made of, as far as its import statements tell. Nothing is run."""

    files: set[Path] = field(default_factory=set)
    roots: set[Path] = field(default_factory=set)  # where they are imported from, if not beside
    libraries: set[str] = field(default_factory=set)  # the names of top-level modules

    @classmethod
    def of(cls, source: str) -> Self:
        """Return what "file.py" or "package.module" is made of."""
        code = cls()
        if source.endswith(".py"):
            path = Path(source).absolute()
            code.add_file(path, [str(path.parent)])
        elif all(part.isidentifier() for part in source.split(".")):
            code.add_module(source)
        return code

    def add_file(self, path: Path, beside: Sequence[str] = (), package: str = "") -> None:
        if path in self.files:
            return
        self.files.add(path)
        for name in _imports(path, package):
            self.add_module(name, beside)

    def add_module(self, name: str, beside: Sequence[str] = ()) -> None:
        """Add a module and the packages that it is in. `beside` is searched after `sys.path`."""
        top = name.partition(".")[0]
        if top == "elise" or top in sys.stdlib_module_names:
            return
        # What loading a file adds to the path is left out, so that the answer is the same after.
        folders, found = [*own_path(), *(beside or sys.path), *_editable_root(top)], ""
        for part in name.split("."):
            spec = PathFinder.find_spec(part, folders)
            if spec is None:
                return
            inside = _folders(spec.submodule_search_locations)
            place = Path(spec.origin or inside[0]).absolute()
            if is_installed(place):
                self.libraries.add(top)
                return
            root = place.parents[1 if inside and spec.origin else 0]
            if not found and (str(root) not in beside or str(root) in own_path()):
                self.roots.add(root)
            package, found = found, f"{found}.{part}".lstrip(".")
            if spec.origin:
                self.add_file(place, beside, found if inside else package)
            folders = inside


@lru_cache(maxsize=10_000)
def is_installed(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file belongs to Python, to ELISE or to an installed library."""
    real = os.path.realpath(path)
    # Environments can be stacked, so that libraries lie in the packages of another one.
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(real.split(os.sep))
    return in_packages or real.startswith(_library_folders())


def own_file(module: object) -> str | None:
    """Return the file of a module, if it is the user's own."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return _if_own(file) if isinstance(file, str) else None


@cache
def _if_own(file: str) -> str | None:
    """Every study asks this about each of thousands of modules."""
    return os.path.normpath(file) if os.path.isabs(file) and not is_installed(file) else None


def file_digest(path: str | Path) -> str:
    if not os.path.isfile(path):
        return "missing"
    try:
        status = os.stat(path)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        settled = time.time_ns() - max(stamp[2:]) > _SETTLED_NS
        return (_digest if settled else _digest.__wrapped__)(os.path.abspath(path), stamp)
    except OSError:
        return "unreadable"


@lru_cache(maxsize=10_000)
def _digest(path: str, _stamp: tuple[int, ...]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remove_older_bytecode(path: str) -> bool:
    """Tell whether a file was edited after its bytecode was written, and remove the bytecode.

    Python itself misses an edit that keeps a file's size and comes within the same second.
    """
    with suppress(OSError):
        bytecode = cache_from_source(path)
        compiled_at, edited_at = os.stat(bytecode).st_mtime_ns, os.stat(path).st_mtime_ns
        if compiled_at <= edited_at:
            os.remove(bytecode)
        return compiled_at < edited_at
    return False


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parents[1])]
    return tuple(os.path.realpath(folder) + os.sep for folder in folders)


def _editable_root(top: str) -> list[str]:
    """Return the folder of a package that an import hook finds, as in an editable install."""
    for finder in sys.meta_path:
        spec = None if finder is PathFinder else finder.find_spec(top, None)
        if spec and spec.has_location and spec.origin:
            root = str(Path(spec.origin).parents[1 if spec.submodule_search_locations else 0])
            return [] if root in sys.path else [root]
    return []


def _folders(locations: object) -> list[str]:
    # Iterating over the path of a namespace package would look for its parent among the imported.
    return list(getattr(locations, "_path", locations) or ())  # type: ignore[call-overload]


def _imports(path: Path, package: str) -> Iterator[str]:
    """Yield all that a file may import, also inside functions."""
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):  # loading the file will say so
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")
            start = parents[: len(parents) - node.level + 1] if node.level else []
            for alias in node.names:
                yield ".".join(filter(None, [*start, node.module, alias.name]))
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            called = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if called in ("import_module", "__import__"):
                yield str(node.args[0].value)
