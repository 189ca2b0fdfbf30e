"""What is compiled, and when Numba is compiling, for code that must not import Numba to ask."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_waiting: list[Callable[[], None]] = []
# Not a bare number, since those of this file go into the names of cached kernels.
_loading = {"seconds": 0.0}


class Compiled:
    """An object that can be passed to a kernel. `elise.core.parts.Part` is the class to extend."""

    memory: Any  # what the kernel is given


@contextmanager
def announced(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` once, if a kernel has to be compiled while this is open."""
    _waiting[:] = [tell]
    try:
        yield
    finally:
        _waiting.clear()


@contextmanager
def loading() -> Iterator[None]:
    """Count the time of work that a process does only once, so that no run is charged for it."""
    before, started_at = seconds_of_loading(), time.process_time()
    try:
        yield
    finally:
        _loading["seconds"] = before + time.process_time() - started_at


def seconds_of_loading() -> float:
    return _loading["seconds"]


@cache
def watch() -> None:
    """Start listening. `elise.core.compiled` calls this when it is imported."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            while _waiting:
                _waiting.pop()()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())
