"""A digest of a Python object's code and state, which is the same in every process.

A pickle will not do: it only names what can be imported, and it changes with the order of sets.
"""

import copyreg
import dis
import hashlib
import sys
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from elise.core.code_files import CodeFiles, is_installed
from elise.studies.identity.libraries import library

_WRITTEN_IN_C = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...), type(NotImplemented))
# Python's own bookkeeping, which varies between sessions and changes no result
_IGNORED = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "_abc_impl"}
_IGNORED |= {"__slotnames__", "__dataclass_fields__", "__dataclass_params__", "__annotations__"}
_IGNORED |= {"__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"}
_IGNORED |= {"__warningregistry__", "__orig_bases__", "__parameters__"}
_REACH_ANY_GLOBAL = {"globals", "eval", "exec"}


class ObjectDigest:
    """Walks an object, the user's code that it runs, and the globals that this code reads."""

    def __init__(self, thing: Any) -> None:
        self.modules: set[ModuleType] = set()  # the user's own, which workers may not have
        self.code = CodeFiles()  # what is imported only when the code runs
        self.sources: set[str] = set()  # the files that its functions were written in
        self._is_whole = True
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}
        try:
            self._add(thing)
            self.digest: str | None = self._hash.hexdigest()
        except Exception:  # an open file, a lock, or a __reduce__ that fails
            self.digest = None
        if not self._is_whole:
            self.digest = None
        self._seen.clear()

    def _add(self, *things: Any) -> None:
        for thing in things:
            if type(thing) in _PLAIN:
                self._hash.update(f"{thing!a},".encode())
            elif type(thing) is tuple:
                self._add("tuple", len(thing), *thing)
            elif id(thing) in self._seen:
                self._add("seen", self._seen[id(thing)][0])
            else:
                self._seen[id(thing)] = (len(self._seen), thing)  # held, so that no id is reused
                self._add(type(thing).__name__, tuple(self._parts(thing)))

    def _parts(self, thing: Any) -> Any:
        if type(thing) is list:
            return thing
        if type(thing) in (dict, MappingProxyType):
            return thing.items()
        if type(thing) in (set, frozenset):
            return sorted(thing, key=repr)
        if type(thing) is np.ndarray:
            cells = thing.tolist() if thing.dtype.hasobject else _bytes_digest(thing)
            return str(thing.dtype), thing.shape, cells
        if isinstance(thing, ModuleType):
            return members_of(thing) if self._is_own(thing) else [_library_of(thing.__name__)]
        if isinstance(thing, type | FunctionType):
            return self._definition(thing)
        if isinstance(thing, CodeType):
            return _code_parts(thing)
        return self._state(thing)

    def _definition(self, thing: Any) -> Any:
        home = thing.__module__ or ""
        module = sys.modules.get(home)
        if isinstance(thing, type):
            own = module is None or self._is_own(module)
            # A library may also make a class to order, which its name does not describe.
            ready_made = getattr(module, thing.__qualname__, None) is thing
            if thing.__flags__ & _WRITTEN_IN_C or (ready_made and not own):
                return _library_of(home), home, thing.__qualname__
            return thing.__qualname__, thing.__bases__, *members_of(thing)
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        state = (closure, thing.__defaults__, thing.__kwdefaults__)
        # A wrapper borrows the module of what it wraps, so ask where its code is from.
        module = sys.modules.get(thing.__globals__.get("__name__", ""))
        if module is not None and not self._is_own(module):
            named = _library_of(module.__name__), module.__name__, thing.__code__.co_qualname
            return (*named, *state) if "<locals>" in named[2] else named
        self.sources.add(thing.__code__.co_filename)
        return thing.__code__, *state, vars(thing), *self._globals(thing)

    def _globals(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        for step in _instructions(function.__code__):
            if step.opname == "IMPORT_NAME":
                package = function.__globals__.get("__package__") or ""
                for name in filter(None, (step.argval, f"{package}.{step.argval}".strip("."))):
                    self.code.add_module(name)
                imported = name
            elif step.opname == "IMPORT_FROM":
                self.code.add_module(f"{imported}.{step.argval}")
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                self._is_whole &= step.argval not in _REACH_ANY_GLOBAL
                yield step.argval, function.__globals__.get(step.argval)

    def _state(self, thing: Any) -> Any:
        kind = type(thing)
        if kind.__module__.startswith("pandas") and kind.__name__ == "DataFrame":
            return _frame_parts(thing)
        if kind in (staticmethod, classmethod):
            return [thing.__func__]
        if kind is property:
            return thing.fget, thing.fset
        if kind is cached_property:
            return [thing.func]
        if kind.__name__ in ("member_descriptor", "getset_descriptor"):
            return [thing.__name__]
        if kind.__name__ == "_lru_cache_wrapper":
            self._is_whole &= not thing.cache_info().currsize  # what it holds cannot be read
            return [thing.__wrapped__]
        if kind.__module__.startswith("numba.") and hasattr(thing, "py_func"):
            return kind, thing.py_func, thing.targetoptions
        if thing is np.random.mtrand._rand:  # SciPy's distributions hold it; we do not draw from it
            return []
        reduce = copyreg.dispatch_table.get(kind)
        reduced = reduce(thing) if reduce else thing.__reduce_ex__(4)
        if isinstance(reduced, str):
            return kind, reduced, _library_of(getattr(thing, "__module__", None) or "builtins")
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _is_own(self, module: ModuleType) -> bool:
        if module.__name__ == "__main__":
            return True
        file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
        own = not is_installed(file) if file else getattr(module, "__spec__", None) is None
        if own:
            self.modules.add(module)
        return own


def _library_of(module: str) -> str:
    return library(module.partition(".")[0])


def members_of(holder: Any) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in vars(holder).items() if name not in _IGNORED]


def _code_parts(code: CodeType) -> tuple[Any, ...]:
    """Leave out the file and the lines, which change when a notebook's cell is run again."""
    counts = code.co_argcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, code.co_exceptiontable, code.co_consts, names, counts


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _bytes_digest(array: np.ndarray) -> str:
    if array.dtype.names:  # the gaps between fields, as in a tree's nodes, hold leftover memory
        return " ".join(_bytes_digest(array[name]) for name in array.dtype.names)
    return hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data).hexdigest()


def _frame_parts(frame: Any) -> list[Any]:
    from pandas.api.types import infer_dtype
    from pandas.util import hash_pandas_object

    kinds = [(repr(kind), list(getattr(kind, "categories", ()))) for kind in frame.dtypes]
    # pandas hashes a mixed column as text, in which 1 and "1" are alike.
    mixed = [
        [type(cell).__name__ for cell in column]
        for _, column in frame.items()
        if column.dtype == object and infer_dtype(column) != "string"
    ]
    # The codes of a category are mostly one byte, and its hashes are eight.
    rows = [hash_pandas_object(frame.index).to_numpy()] + [
        column.array.codes
        if column.dtype == "category"
        else hash_pandas_object(column, index=False).to_numpy()
        for _, column in frame.items()
    ]
    return [list(frame.columns), list(frame.index.names), kinds, repr(mixed), rows, frame.attrs]
