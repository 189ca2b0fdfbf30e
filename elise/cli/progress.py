"""A progress bar, and a word about compiling, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from elise.cli.terminal import note, plain
from elise.core import compiling

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, int], None]]:
    """Give a function that takes the runs done so far, with fractions, and the runs in all."""
    notice = "Compiling. This takes some seconds, and is kept for the next time if it can be."
    display = _bar if sys.stderr.isatty() else _lines
    with display(label) as (update, tell), compiling.announced(lambda: tell(notice)):
        yield update


@contextmanager
def _bar(label: str) -> Iterator[tuple[Callable[[float, int], None], Callable[[str], None]]]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(plain(label), total=None)
        yield (lambda done, total: bar.update(task, completed=done, total=total)), bar.console.out


@contextmanager
def _lines(label: str) -> Iterator[tuple[Callable[[float, int], None], Callable[[str], None]]]:
    """A log file gets a line now and then, in place of a bar."""
    last = time.monotonic()

    def update(done: float, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            note(f"{label}: {done / total:.0%}, {int(done):,} of {total:,} runs")

    yield update, note
