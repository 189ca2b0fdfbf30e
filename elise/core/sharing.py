"""Work that the runs of one search have in common, done once.

Results are files in a private folder, so that the workers of one machine share them too.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from elise.core.watching import reads_by_source

T = TypeVar("T")

_MOST_BYTES = 2**30  # that one process writes


@dataclass
class Shelf:
    """Where shared results are kept. No DataFrame among the settings changes while it is in use."""

    folder: str
    n_bytes: int = 0


current_shelf: ContextVar[Shelf | None] = ContextVar("current_shelf", default=None)


@contextmanager
def sharing(shelf: Shelf | None) -> Iterator[None]:
    token = current_shelf.set(shelf)
    try:
        yield
    finally:
        current_shelf.reset(token)


def key_of(*inputs: Any) -> str | None:
    """Return a digest of arrays and plain values, or None where nothing is being shared."""
    if current_shelf.get() is None:
        return None
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, np.ndarray):
            digest.update(repr((item.shape, item.dtype)).encode())
            digest.update(np.ascontiguousarray(item).data)
        else:
            digest.update(f"{item!r}\0".encode())
    return digest.hexdigest()


def shared(key: str | None, make: Callable[[], T], at_hand: Sequence[Any] = ()) -> T:
    """Return `make()`, or a copy of what it gave before. `key` must cover all that it depends on.

    Objects `at_hand` are stored by their place there, as a class or a function may have no name.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder, sharing(Shelf(folder)):
    ...     shared(key_of(1), lambda: "first"), shared(key_of(1), lambda: "second")
    ('first', 'first')
    """
    shelf = current_shelf.get()
    if shelf is None or key is None:
        return make()
    path = Path(shelf.folder, key)
    if path.exists():
        with suppress(Exception):  # what cannot be loaded is made again
            return _load(path, at_hand)
    result = make()
    if shelf.n_bytes < _MOST_BYTES:
        with suppress(Exception):  # such as a model that holds a lock, or a full disk
            shelf.n_bytes += _store(result, path, at_hand)
    return result


def _store(result: Any, path: Path, at_hand: Sequence[Any]) -> int:
    places = {id(thing): place for place, thing in enumerate(at_hand)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, thing: Any) -> int | None:
            return places.get(id(thing))

    content = BytesIO()
    # A run that takes this result depends on whatever a user's code read to make it.
    Pickler(content, pickle.HIGHEST_PROTOCOL).dump((result, reads_by_source))
    scratch = path.with_suffix(f".{os.getpid()}")
    n_bytes = scratch.write_bytes(content.getbuffer())
    scratch.replace(path)
    return n_bytes


def _load(path: Path, at_hand: Sequence[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return at_hand[place]

    with path.open("rb") as file:
        result, reads = Unpickler(file).load()
    for source, digests in reads.items():
        reads_by_source[source] = digests | reads_by_source.get(source, {})
    return result
