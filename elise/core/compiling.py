"""Letting a command say that Numba is compiling, without importing Numba to find out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_waiting: list[Callable[[], None]] = []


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
    """Start listening. A module with kernels calls this when it is imported."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            while _waiting:
                _waiting.pop()()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())
