"""What the functions that read a base take: its path, or a result."""

import os
from collections.abc import Sequence
from typing import Protocol, TypeAlias

from elise.base.reading.run_row import RunRow
from elise.base.store import Store


class SomeRuns(Protocol):
    """Runs of an open base. None stands for all of them."""

    store: Store
    run_ids: Sequence[int] | None


Base: TypeAlias = SomeRuns | str | os.PathLike[str]


def store_of(base: Base) -> Store:
    return Store(base) if isinstance(base, str | os.PathLike) else base.store


def chosen_run(base: Base, store: Store, run: int | None) -> RunRow:
    """Return the run that was asked for, or else the first of a result or of the latest study."""
    if run is None and not isinstance(base, str | os.PathLike) and base.run_ids:
        run = base.run_ids[0]
    return RunRow(store, run)
