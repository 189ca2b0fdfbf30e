"""Adding the runs of a study to a base, each once."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from elise.base import schema, strict_json
from elise.base.store import IN_MEMORY, Store
from elise.base.storing.connection import driver, refuse_unwritable
from elise.base.storing.record import RunRecord

# What a run has in common with other attempts at it, whatever file was edited between them
_Place: TypeAlias = tuple[str, str, int]
# Given a run's fingerprint and inputs, it tells whether the run can be used again.
Holds: TypeAlias = Callable[[str, str | None], bool]


class Ledger:
    """Knows which runs a base holds, also while another command adds to it.

    A base that is not there yet is made when there is something to put in it.
    """

    def __init__(self, base: Store | str | os.PathLike[str], holds: Holds) -> None:
        self.finished: dict[str, int] = {}  # run ids by fingerprint
        self._base, self._holds, self._last_run_id = base, holds, 0
        self._latest: dict[_Place, str] = {}  # fingerprints
        self._failed: dict[_Place | str, int] = {}  # failure ids by place, and by fingerprint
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
        """Take note of the runs that have been added since the last look.

        Comparisons take the latest attempt, so an earlier one no longer counts as finished.
        """
        if not isinstance(self._base, Store):
            return
        query = """SELECT run_id, fingerprint, inputs, settings, variant, repeat FROM runs
            WHERE run_id > ? AND fingerprint IS NOT NULL ORDER BY run_id"""
        with self._base.cursor(query, (self._last_run_id,)) as rows:
            for run_id, fingerprint, inputs, *columns in rows:
                place = _place(*columns)
                if (earlier := self._latest.get(place, fingerprint)) != fingerprint:
                    self.finished.pop(earlier, None)
                self._latest[place], self._last_run_id = fingerprint, run_id
                if self._holds(fingerprint, inputs):
                    self.finished.setdefault(fingerprint, run_id)
                else:
                    self.finished.pop(fingerprint, None)

    def add(self, results: Iterable[RunRecord | dict[str, Any]], once: bool) -> list[int | None]:
        """Store runs and rows of `failures` in one transaction, and return the id of each run.

        With `once`, a run that the base already holds is not added, and its id is returned.
        """
        with self.store.writing():
            if once:
                self.catch_up()
            self._read_failures()
            return [self._add(result, once) for result in results]

    def forget_failures(self, runs: Iterable[Mapping[str, Any]]) -> None:
        """Remove the failures of runs that are finished after all, as when an edit is undone."""
        if isinstance(self._base, Store) and self._base.rows("SELECT 1 FROM failures LIMIT 1"):
            with self.store.writing():
                self._read_failures()
                for run in runs:
                    self._forget_failure(run)

    def next_run_id(self) -> int:
        """Return the id that the next run will get. It holds only while the base is locked."""
        raw = driver(self.store.connection)
        return int(raw.execute("SELECT coalesce(max(run_id), 0) + 1 FROM runs").fetchone()[0])

    def _add(self, result: RunRecord | dict[str, Any], once: bool) -> int | None:
        row = result if isinstance(result, dict) else result.run
        fingerprint, connection = row["fingerprint"], self.store.connection
        if once and fingerprint in self.finished:
            return self.finished[fingerprint]
        self._forget_failure(row)
        if isinstance(result, RunRecord):
            return self.store.add_run(result)
        connection.execute(
            schema.failures.insert(), row | {"settings": strict_json.of(row["settings"])}
        )
        return None

    def _read_failures(self) -> None:
        self._failed = {}
        query = "SELECT failure_id, fingerprint, settings, variant, repeat FROM failures"
        for failure_id, fingerprint, *columns in driver(self.store.connection).execute(query):
            self._failed[_place(*columns)] = failure_id
            if fingerprint is not None:
                self._failed[fingerprint] = failure_id

    def _forget_failure(self, run: Mapping[str, Any]) -> None:
        """Mending a learner changes the fingerprint, and moving a folder changes the place."""
        if not self._failed:
            return
        keys = run["fingerprint"], _place(run["settings"], run["variant"], run["repeat"])
        for failure_id in {self._failed.pop(key) for key in keys if key in self._failed}:
            query = "DELETE FROM failures WHERE failure_id = ?"
            driver(self.store.connection).execute(query, (failure_id,))


def finished_runs(store: Store, holds: Holds) -> dict[str, int]:
    """Return the ids of a base's runs, by fingerprint."""
    ledger = Ledger(store, holds)
    ledger.catch_up()
    return ledger.finished


def _place(settings: str, variant: str, repeat: int) -> _Place:
    return _without_repeats(settings), variant, repeat


@lru_cache(maxsize=1_000)
def _without_repeats(settings: str) -> str:
    table = json.loads(settings) | {"repeats": None}
    return hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()


def bytes_used(store: Store) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(driver(store.connection).execute(query).fetchone()[0])
