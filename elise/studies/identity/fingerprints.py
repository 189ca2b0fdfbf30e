"""What a run depends on, and the fingerprint by which a sweep knows that it is finished."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from elise.core.code_files import CodeFiles, file_digest
from elise.core.imported import forget_if_edited
from elise.core.plugins import plugin_file
from elise.core.shipped import shipped
from elise.core.version import exact_version
from elise.core.watching import LIBRARY, UNKNOWN, digest_now
from elise.learners.builtin import BUILT_IN
from elise.scenario.learner import Learner
from elise.scenario.plugins import ENTRY_POINT_GROUP, short_name
from elise.scenario.scenario import Scenario
from elise.scenario.settings import Settings
from elise.scenario.sources.data import Data
from elise.scenario.sources.universes import Universes
from elise.streams.universes.universe import Universe
from elise.studies.identity.held_modules import ModuleState, held_modules, state_of
from elise.studies.identity.libraries import library, surroundings
from elise.studies.identity.objects import ObjectDigest

IN_MEMORY = " in memory "  # joins the digests of a file and of its module

_DIGITS = 32
_PLAIN = (type(None), bool, int, float)


@dataclass
class Identity:
    """Some settings, with every file and Python object among them replaced by its content."""

    digest: str | None = None  # None if it cannot be told whether they have changed
    files: dict[str, str] = field(default_factory=dict)  # digests by path
    sources: set[str] = field(default_factory=set)  # the files of the user's code
    has_own_code: bool = False  # or a library's, named by the user


class Inputs:
    """The files and objects that some scenarios use. Each is read once."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.objects: dict[int, tuple[Any, ObjectDigest]] = {}
        self.code = CodeFiles()
        self.surroundings = surroundings()
        self.held: dict[ModuleType, ModuleState] = {}  # those of the caller's modules that count
        self._held_by_file = held_modules()
        self._named: dict[str, CodeFiles] = {}
        self._tables: dict[int, tuple[Any, Identity]] = {}

    def identify(self, scenario: Scenario) -> Identity:
        """Return what decides the runs of a scenario, however many repeats it has."""
        whole = Identity()
        parts: dict[str, Any] = {}
        for name in sorted(scenario.model_fields_set - {"repeats", "sweep"}):
            value = getattr(scenario, name)
            if isinstance(value, str | int | float):
                parts[name] = value
            elif value is not None:
                part = self._table(value)
                parts[name] = part.digest
                whole.files |= part.files
                whole.sources |= part.sources
                whole.has_own_code |= part.has_own_code
        if None not in parts.values():
            whole.digest = digest_of([exact_version(), parts])
        return whole

    def name_of(self, thing: Any) -> str:
        """Return a name that tells a Python object from others of its class."""
        known = self.objects.get(id(thing))
        digest = known[1].digest if known else None
        return f"{short_name(thing)} {digest[:8] if digest else f'{id(thing):x}'}"

    def edited_file(self) -> str | None:
        """Return a file whose content has changed since it was read, if there is one."""
        return next((path for path, was in self.files.items() if file_digest(path) != was), None)

    def digest_here(self, name: str) -> str:
        """Return the digest of a file, a variable or a library, as a run here would find it."""
        if name.startswith(LIBRARY):
            return library(name.removeprefix(LIBRARY))
        return self.as_held(name, digest_now(name))

    def as_held(self, path: str, digest: str) -> str:
        """Add to the digest of a file that of its module, if the caller holds one."""
        module = self._held_by_file.get(os.path.normpath(path))
        if module is None or sys.modules.get(module.__name__) is not module:
            return digest
        if module not in self.held:
            self.held[module] = state_of(module)
        state = self.held[module]
        return UNKNOWN if None in state.values() else f"{digest}{IN_MEMORY}{digest_of(state)}"

    def _table(self, value: Any) -> Identity:
        if id(value) not in self._tables:  # variants share the tables that they do not vary
            found = Identity(digest="")
            described = self._describe(value, found)
            implied = self._describe(_implied_by(value), found)
            if found.digest is not None:
                found.digest = digest_of([described, implied])
            self._tables[id(value)] = value, found
        return self._tables[id(value)][1]

    def _describe(self, value: Any, found: Identity) -> Any:
        if isinstance(value, Learner):  # a path among its own options may be one that it writes
            value = {key: str(item) if isinstance(item, Path) else item for key, item in value}
            value = dict(sorted(value.items()))
        if isinstance(value, Settings):
            return {name: self._describe(item, found) for name, item in value}
        if type(value) is dict:
            return [[repr(key), self._describe(item, found)] for key, item in value.items()]
        if type(value) in (list, tuple):
            return [self._describe(item, found) for item in value]
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Universe):
            return [value.name, value.fingerprint]
        if isinstance(value, Path):
            return [value.name, self._add_file(value, found)]
        if isinstance(value, str):
            return self._describe_code(value, found) if ":" in value else value
        if id(value) not in self.objects:
            self.objects[id(value)] = value, ObjectDigest(value)
        known = self.objects[id(value)][1]
        found.has_own_code |= type(value).__name__ != "DataFrame"
        found.sources |= known.sources
        if known.digest is None:
            found.digest = None
        return [known.digest, self._add_code(known.code, found)]

    def _describe_code(self, name: str, found: Identity) -> Any:
        """Text that only looks like the name of some code leads to no file."""
        source, _, member = name.rpartition(":")
        if source not in self._named:
            self._named[source] = CodeFiles.of(source)
        code = self._named[source]
        found.has_own_code |= bool(code.files or code.libraries)
        if not (code.files or code.libraries) and _is_only_in_memory(source):
            found.digest = None
        where = Path(source).name if plugin_file(name) else source
        return [where, member, self._add_code(code, found)]

    def _add_code(self, code: CodeFiles, found: Identity) -> Any:
        self.code.files |= code.files
        self.code.roots |= code.roots
        found.sources.update(map(str, code.files))
        forget_if_edited(map(str, code.files))
        contents = [self._add_file(path, found) for path in sorted(code.files)]
        if UNKNOWN in contents:
            found.digest = None
        return [contents, sorted(map(library, code.libraries))]

    def _add_file(self, file: Path, found: Identity) -> str:
        path = str(file.absolute())
        if path not in self.files:
            self.files[path] = file_digest(path)
        found.files[path] = self.as_held(path, self.files[path])
        return found.files[path]


def fingerprint(variant: str | None, repeat: int) -> str | None:
    """Return a run's fingerprint, from the digest of its variant."""
    return variant and hashlib.sha256(f"{variant} {repeat}".encode()).hexdigest()[:_DIGITS]


def study_name(shared: Scenario, keys: list[str]) -> str:
    """Name a sweep by all but its lists and repeats, so that it stays one study as they grow."""
    return f"{shared.name}-{digest_of([Inputs().identify(shared).digest, sorted(keys)])[:8]}"


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGITS]


def _is_only_in_memory(module: str) -> bool:
    """Tell whether a module that no folder holds is there all the same, as "__main__" is."""
    top = module.partition(".")[0]
    return module in sys.modules and top != "elise" and top not in sys.stdlib_module_names


def _implied_by(table: Any) -> list[Any]:
    """Return the files and the code that a table uses without spelling them out."""
    if isinstance(table, Data):
        files = (*(value for _, value in table), *table.test_files)
        return [_c45_files(path) for path in files if isinstance(path, Path)]
    if isinstance(table, Universes):
        built_in = shipped("universes")
        return [built_in[name] for name in table.universes if isinstance(name, str)]
    if isinstance(table, Learner):
        return [_installed(table.name)]
    return []


def _installed(name: Any) -> list[str]:
    if not isinstance(name, str) or ":" in name or name in BUILT_IN:
        return []
    from importlib.metadata import entry_points

    return [f"{p.module}:{p.attr}" for p in entry_points(group=ENTRY_POINT_GROUP, name=name)]


def _c45_files(path: Path) -> list[Path]:
    """Return the other half of a pair of .data and .names files."""
    from elise.streams.readers.c45 import names_file
    from elise.streams.readers.table import Options

    other = path.with_suffix(".data") if path.suffix.lower() == ".names" else None
    other = other or names_file(path, Options())
    return [other] if other else []
