"""Kernels: functions that Numba compiles at their first call, and keeps on disk if it can.

- `@kernel` marks a function that Python calls, or a method of a `Part` (`elise.core.parts`).
- `@helper` marks a function that kernels call. Called from Python, it stays Python.

A kernel counts no references to arrays, which would take most of its time. So it cannot make an
array or a list, unless it is an `allocating_kernel`. It checks no bounds (to test them, set
NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR), and divides by zero as NumPy does. It takes its
arguments by position.

A kernel is compiled anew after an edit to its file, to a part that it is given, or to a part,
helper, named tuple or number that its file imports by name.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from elise.core.compiling import Compiled, loading, watch

with loading():
    import numba
    from llvmlite.binding import get_host_cpu_name
    from numba.extending import register_jitable

watch()

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_helpers: set[Callable[..., Any]] = set()


class Kernel:
    """A function, and its compiled form for each combination of argument types."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        source_of(function.__module__)
        self.function, self.options = function, OPTIONS | options
        self._by_kinds: dict[Any, Any] = {}
        self._by_signature: dict[Any, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        values = [as_argument(argument) for argument in arguments]
        kinds = _kinds(values)
        compiled = self._by_kinds.get(kinds)
        if compiled is None:
            signature = tuple(numba.typeof(value) for value in values)
            compiled = self._by_kinds[kinds] = self.compiled_for(signature)
        return compiled(*values)

    def compiled_for(self, signature: tuple[Any, ...]) -> Any:
        if signature not in self._by_signature:
            with loading():
                self._by_signature[signature] = _compile(self.function, signature, self.options)
        return self._by_signature[signature]


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def inner_kernel(method: Function) -> Function:
    """Mark a method of an innermost loop. It is inlined, which makes compiling slower."""
    return cast(Function, Kernel(method, forceinline=True))


def allocating_kernel(function: Function) -> Function:
    return cast(Function, Kernel(function, _nrt=True))


def helper(function: Function) -> Function:
    """Let kernels call a function, which is inlined there. The function itself is returned."""
    source_of(function.__module__)
    _helpers.add(function)
    register_jitable(**OPTIONS, forceinline=True)(function)
    return function


def as_argument(value: Any) -> Any:
    return value.memory if isinstance(value, Compiled) else value


def renamed(function: Any, name: str) -> Any:
    """Return a copy of a function. Numba names its machine code and its cache files after it."""
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = name
    return copy


@cache
def source_of(module_name: str) -> str:
    """Return a module's text. Ask as it is imported, since the file may be edited later."""
    return Path(sys.modules[module_name].__file__ or "").read_text(encoding="utf-8")


@cache
def source_digest(module_name: str) -> str:
    """Return a digest of all that a module's kernels are made from."""
    sources: list[Any] = [source_of(module_name)]
    for name, value in vars(sys.modules[module_name]).items():
        if isinstance(value, int | float):
            sources.append((name, value))
        elif isinstance(value, type) and issubclass(value, tuple):
            sources.append((name, getattr(value, "_fields", None)))
        elif _holds_compiled_code(value) and value.__module__ != module_name:
            sources.append(source_digest(value.__module__))
    return _digest(sources)


def _holds_compiled_code(value: Any) -> bool:
    if isinstance(value, type):
        return issubclass(value, Compiled)
    return isinstance(value, FunctionType) and value in _helpers


def _compile(function: Any, signature: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Compile a kernel under a name that stands for all that its machine code depends on.

    Numba numbers the versions of a function as they come, with no lock, so two processes could
    each file their code under the other's signature. Here no name has a second version.
    """
    sources = source_of(__name__), source_digest(function.__module__)
    digest = _digest([*sources, signature, numba.__version__, get_host_cpu_name()])
    function = renamed(function, f"{function.__qualname__}_{digest}")
    try:
        return numba.njit([signature], cache=True, **options)(function)
    except (RuntimeError, OSError):  # there is no folder to write to, or no room in it
        return numba.njit([signature], **options)(function)


def _digest(things: list[Any]) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:16]


def _kinds(values: Any) -> tuple[Any, ...]:
    """Tell arguments apart as `numba.typeof` does, in a small share of its time."""
    kinds: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            kinds += value.dtype, value.ndim, value.flags.num
        elif isinstance(value, tuple):
            kinds += type(value), _kinds(value)
        else:
            kinds.append(type(value))
    return tuple(kinds)
