"""What a worker is given once: the user's Python objects and, on a cluster, their files."""

import os
import pickle
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from inspect import ismodule
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from elise.base.storing.record import RunRecord
from elise.core.code_files import is_installed
from elise.core.errors import EliseError
from elise.core.plugins import plugin_file
from elise.core.sharing import Shelf, current_shelf, sharing
from elise.core.version import exact_version
from elise.core.watching import watched
from elise.scenario.scenario import Scenario
from elise.scenario.settings import Settings
from elise.studies.identity.fingerprints import Inputs
from elise.studies.identity.held_modules import ModuleState, state_of
from elise.studies.identity.libraries import sklearn_config, use_sklearn_config
from elise.studies.sweeping.tasks import Failure, Sources, Task, attempt

SECONDS_FOR_A_BATCH = 0.25

Work: TypeAlias = Callable[[Scenario, int, Sources], Any]  # what a worker does with a run

_one_at_a_time = threading.Lock()  # a cluster's worker may have threads, and imports are global
_entered = [""]  # the folder of the kit whose modules are imported


class CannotBeSent(EliseError):
    """A Python object that cannot be pickled, so that only the caller can use it."""


class _Held(NamedTuple):
    """Stands in a table for one of the kit's objects."""

    key: int


class _Repeats(NamedTuple):
    """Some runs of one variant."""

    table: dict[str, Any]
    file: Path | None
    sources: Sources
    numbers: list[int]


class _HeldModule(NamedTuple):
    """A module as the caller holds it."""

    name: str
    state: ModuleState
    members: dict[str, bytes]

    @classmethod
    def of(cls, module: ModuleType, state: ModuleState) -> "_HeldModule":
        readable = [name for name in state if state[name] is not None]
        members = {n: vars(module)[n] for n in readable if not ismodule(vars(module)[n])}
        return cls(module.__name__, state, {n: cloudpickle.dumps(members[n]) for n in members})


def _restore(held: list[_HeldModule]) -> None:
    """Import modules, and replace what differs from the caller's.

    Values go first, so that a function which differs only by reading them can stay.
    """
    modules = [watched(import_module, each.name) for each in held]
    for values_only in (True, False):
        for module, each in zip(modules, held, strict=True):
            here = state_of(module)
            for name, pickled in each.members.items():
                is_value = not callable(vars(module).get(name))
                if here.get(name) != each.state[name] and (is_value or not values_only):
                    setattr(module, name, pickle.loads(pickled))


class Kit:
    """Holds only text and bytes, so that a worker which cannot load them can still say so."""

    def __init__(self, inputs: Inputs, with_files: bool) -> None:
        self.token, self.version = uuid.uuid4().hex, exact_version()
        self._keys = set(inputs.objects)
        modules = {module for _, known in inputs.objects.values() for module in known.modules}
        try:
            with _by_value(modules | inputs.held.keys()):
                self._objects = cloudpickle.dumps({k: v[0] for k, v in inputs.objects.items()})
                self._held = [_HeldModule.of(*pair) for pair in inputs.held.items()]
        except Exception as error:
            raise CannotBeSent(
                f"A Python object among the settings cannot be sent to workers ({error}). "
                "Give a class or a function that makes it, or use jobs=1."
            ) from None
        own = [Path(path) for path in inputs.files if with_files and not is_installed(path)]
        self._files = {str(path): path.read_bytes() for path in own if path.is_file()}
        self._roots = sorted(map(str, inputs.code.roots)) if with_files else []
        self._sklearn_config = sklearn_config()
        shelf = current_shelf.get()
        self._shares = shelf is not None
        # A cluster's workers may be anywhere, so each gets a shelf of its own.
        self._shelf = None if shelf is None or with_files else Shelf(shelf.folder)
        self._bench: _Bench | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bench": None}

    def pack(self, tasks: Iterable[Task], work: Work = attempt) -> bytes:
        """Return the order for some runs, which is small whatever their data."""

        def light(value: Any) -> Any:
            return _Held(id(value)) if id(value) in self._keys else value

        runs = [
            _Repeats(
                _mapped(planned.scenario, light),
                planned.scenario.file,
                planned.sources,
                [task.repeat for task in group],
            )
            for planned, group in groupby(tasks, lambda task: task.planned)
        ]
        return pickle.dumps((work, runs))

    def carry_out(self, order: bytes) -> tuple[list[Any], float]:
        """Return the results of an order, or of its start if that takes long, and the seconds."""
        if exact_version() != self.version:
            raise other_version("A worker", exact_version(), self.version)
        with _one_at_a_time:
            use_sklearn_config(self._sklearn_config)
            self._bench = self._bench or _Bench(self._objects, self._held, self._files, self._roots)
            self._bench.enter()
            started, results = time.monotonic(), []
            with sharing((self._shelf or self._bench.shelf) if self._shares else None):
                for result in self._bench.results(*pickle.loads(order)):
                    results.append(result)
                    if time.monotonic() - started > 2 * SECONDS_FOR_A_BATCH:
                        break
            self._sklearn_config = sklearn_config()  # a plug-in may set it once, when it loads
            return results, time.monotonic() - started


class _Bench:
    """A kit as a worker has unpacked it. Files keep their whole path, below a private folder."""

    def __init__(
        self, objects: bytes, held: list[_HeldModule], files: dict[str, bytes], roots: list[str]
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="elise-") if files else None
        self._copies = {path: self._copy_of(path) for path in files}
        self._originals = {str(c): os.path.normpath(path) for path, c in self._copies.items()}
        for path, copy in self._copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(files[path])
        self._roots = [str(self._copy_of(root)) for root in roots if files]
        self.enter()
        try:
            _restore(held)
            self._objects = pickle.loads(objects)
        except Exception as error:
            raise EliseError(
                f"A worker cannot load the Python objects among the settings ({error!r}). "
                "Install the same libraries on every worker."
            ) from None

    def enter(self) -> None:
        """Make this kit's modules the ones that are imported, and not an earlier sweep's."""
        if _entered[0] == self._name:
            return
        if earlier := _entered[0]:
            sys.path[:] = [folder for folder in sys.path if not folder.startswith(earlier)]
            for name, module in list(sys.modules.items()):
                if earlier in str(getattr(module, "__dict__", {}).get("__spec__") or module):
                    del sys.modules[name]
        sys.path[:0] = self._roots
        _entered[0] = self._name

    @cached_property
    def shelf(self) -> Shelf:
        self._shelf_folder = tempfile.TemporaryDirectory(prefix="elise-")
        return Shelf(self._shelf_folder.name)

    @property
    def _name(self) -> str:
        return self._folder.name if self._folder else ""

    def results(self, work: Work, runs: list[_Repeats]) -> Iterator[Any]:
        for table, file, sources, repeats in runs:
            if sources:
                sources = [*sources, *(str(self._copies[s]) for s in sources if s in self._copies)]
            scenario = Scenario.from_table(_mapped(table, self._here), file)
            for repeat in repeats:
                result = work(scenario, repeat, sources)
                if isinstance(result, Failure) and self._name:
                    result = Failure(*(t.replace(self._name, "") for t in vars(result).values()))
                elif isinstance(result, RunRecord) and sources:
                    reads = result.run["inputs"]
                    result.run["inputs"] = {self._originals.get(n, n): reads[n] for n in reads}
                yield result

    def _copy_of(self, path: str) -> Path:
        parts = Path(path).parts
        # "up" keeps a path with ".." inside the folder.
        return Path(self._name, *("up" if part == ".." else part for part in parts[1:]))

    def _here(self, value: Any) -> Any:
        if isinstance(value, _Held):
            return self._objects[value.key]
        if isinstance(value, Path):
            return self._copies.get(str(value.absolute()), value)
        if isinstance(value, str) and (file := plugin_file(value)) and file[0] in self._copies:
            return f"{self._copies[file[0]]}:{file[1]}"
        return value


def other_version(who: str, theirs: str | None, ours: str) -> EliseError:
    has = f"ELISE {theirs}" if theirs else "no ELISE"
    return EliseError(f"{who} has {has}, and this is {ours}. Install the same on every worker.")


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Settings):
        value = value.as_table()
    if type(value) is dict:
        return {key: _mapped(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change) for item in value)
    return change(value)


@contextmanager
def _by_value(modules: set[ModuleType]) -> Iterator[None]:
    """Pickle the user's classes and functions whole, as they are now, and not by name."""
    already = cloudpickle.list_registry_pickle_by_value()
    added = [m for m in modules if m.__name__ in sys.modules.keys() - already]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
