"""What is compiled, and when Numba is compiling, for code that must not import Numba to ask."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_waiting: list[Callable[[], None]] = []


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
