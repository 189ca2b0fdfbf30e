"""Adding the runs of a study to a base, each once."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from elise.base import schema
from elise.base.store import IN_MEMORY, Store
from elise.base.storing.connection import driver, refuse_unwritable
from elise.base.storing.record import RunRecord


class Ledger:
    """Knows which runs a base holds, also while another command adds to it.

    A base that is not there yet is made when there is something to put in it.
    """

    def __init__(self, base: Store | str | os.PathLike[str]) -> None:
        self.finished: dict[str, int] = {}  # run ids by fingerprint
        self._base, self._last_run_id = base, 0
        self._failed: set[tuple[str, int]] = set()  # by settings and repeat
        if isinstance(base, Store):
            return
        if base == IN_MEMORY or os.path.exists(base):
            self._base = Store(base, write=True)
        else:
            self._base = Path(base).absolute()
            refuse_unwritable(self._base)

    @property
    def store(self) -> Store:
        if not isinstance(self._base, Store):
            self._base = Store(self._base, write=True)
        return self._base

    def close(self) -> None:
        if isinstance(self._base, Store):
            self._base.close()

    def catch_up(self) -> None:
        """Take note of the runs that have been added since the last look."""
        if isinstance(self._base, Store):
            self._last_run_id = _read_finished(self._base, self._last_run_id, self.finished)

    def add(self, results: Iterable[RunRecord | dict[str, Any]], once: bool) -> list[int | None]:
        """Store runs and rows of `failures` in one transaction, and return the id of each run.

        With `once`, a run that the base already holds is not added, and its id is returned.
        """
        with self.store.writing():
            if once:
                self.catch_up()
            self._failed = self._read_failures()
            return [self._add(result, once) for result in results]

    def forget_failures(self, runs: Iterable[tuple[str, int]]) -> None:
        """Remove the failures of runs that are there after all, given as settings and repeat."""
        if isinstance(self._base, Store) and (failed := self._read_failures()):
            with self.store.writing():
                for run in failed.intersection(runs):
                    self._forget_failure(*run)

    def next_run_id(self) -> int:
        """Return the id that the next run will get. It holds only while the base is locked."""
        raw = driver(self.store.connection)
        return int(raw.execute("SELECT coalesce(max(run_id), 0) + 1 FROM runs").fetchone()[0])

    def _add(self, result: RunRecord | dict[str, Any], once: bool) -> int | None:
        row = result if isinstance(result, dict) else result.run
        fingerprint, connection = row["fingerprint"], self.store.connection
        if once and fingerprint in self.finished:
            return self.finished[fingerprint]
        # The latest attempt counts. Not by fingerprint, which changes when the learner is mended.
        if (row["settings"], row["repeat"]) in self._failed:
            self._forget_failure(row["settings"], row["repeat"])
        if isinstance(result, RunRecord):
            return self.store.add_run(result)
        connection.execute(schema.failures.insert(), row)
        return None

    def _read_failures(self) -> set[tuple[str, int]]:
        return set(driver(self.store.connection).execute("SELECT settings, repeat FROM failures"))

    def _forget_failure(self, settings: str, repeat: int) -> None:
        query = "DELETE FROM failures WHERE settings = ? AND repeat = ?"
        driver(self.store.connection).execute(query, (settings, repeat))


def finished_runs(store: Store) -> dict[str, int]:
    """Return the ids of a base's runs, by fingerprint."""
    finished: dict[str, int] = {}
    _read_finished(store, 0, finished)
    return finished


def _read_finished(store: Store, after: int, finished: dict[str, int]) -> int:
    query = "SELECT run_id, fingerprint FROM runs WHERE run_id > ? ORDER BY run_id"
    with store.cursor(query, (after,)) as rows:
        for after, fingerprint in rows:
            if fingerprint is not None:
                finished.setdefault(fingerprint, after)
    return after


def bytes_used(store: Store) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(driver(store.connection).execute(query).fetchone()[0])
