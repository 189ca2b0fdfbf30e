"""Storing results as they come back: in the study's order, and many to a transaction."""

import json
import time
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from elise.base.storing.ledger import Ledger
from elise.base.storing.record import RunRecord
from elise.core.errors import EliseError
from elise.studies.identity.fingerprints import Inputs
from elise.studies.identity.reads import all_inputs
from elise.studies.sweeping.tasks import Failure, Played, Task

_SECONDS_BETWEEN_COMMITS = 0.5
# Results wait for a slow run before them, but a kill must not lose many, nor memory fill up.
_SECONDS_OUT_OF_TURN = 30
_MOST_OUT_OF_TURN = 2_000
_MOST_EXAMPLES_HELD = 2_000_000


class Collector:
    def __init__(self, ledger: Ledger, inputs: Inputs, tasks: Sequence[Task], resume: bool) -> None:
        self.run_ids: dict[int, int] = {}  # by the number of the task
        self.failures: list[dict[str, Any]] = []  # rows of the table
        self.reads: set[tuple[str, str]] = set()  # names and digests, beyond the settings' files
        self.n_done = 0
        self._ledger, self._inputs, self._resume = ledger, inputs, resume
        self._turns = deque(task.number for task in tasks)
        self._held: dict[int, tuple[Task, Played | None]] = {}
        self._back: set[int] = set()
        self._examples_held = 0
        self._committed_at = self._waiting_since = time.monotonic()
        self._own_study: str | None = None

    def wanted(self, task: Task) -> bool:
        """Tell whether a run is still missing. Another command may have stored it by now."""
        if self._resume and (run_id := self._ledger.finished.get(task.fingerprint or "")):
            self.run_ids[task.number] = run_id
        return task.number not in self.run_ids

    def add(self, task: Task, result: Played | None) -> None:
        """Take a result, or None for a run that is not wanted."""
        if not self._held:
            self._waiting_since = time.monotonic()
        self._held[task.number] = task, result
        self._back.add(task.number)
        self._examples_held += _examples_in(result)
        self.n_done += 1

    def commit_if_due(self) -> None:
        now, full = time.monotonic(), self._examples_held > _MOST_EXAMPLES_HELD
        if now - self._committed_at < _SECONDS_BETWEEN_COMMITS and not full:
            return
        while self._turns and self._turns[0] in self._back:
            self._back.remove(self._turns.popleft())
        in_turn = [n for n in self._held if not self._turns or n < self._turns[0]]
        if in_turn:
            self._waiting_since = now
        crowded = len(self._held) - len(in_turn) > _MOST_OUT_OF_TURN
        if full or crowded or now - self._waiting_since > _SECONDS_OUT_OF_TURN:
            self.commit()
        else:
            self._commit(in_turn)

    def commit(self) -> None:
        """Store all that has come back, in turn or not."""
        self._commit(list(self._held))

    def _commit(self, numbers: list[int]) -> None:
        batch = [self._held.pop(number) for number in sorted(numbers)]
        self._examples_held -= sum(_examples_in(result) for _, result in batch)
        played = [(task, result) for task, result in batch if result is not None]
        if played:
            played = self._as_read(played)
            rows: list[Any] = []
            run_ids = self._ledger.add(self._rows(played, rows), once=self._resume)
            for (task, _), row, run_id in zip(played, rows, run_ids, strict=True):
                if run_id is None:
                    self.failures.append(row)
                else:
                    self.run_ids[task.number] = run_id
        self._committed_at = time.monotonic()

    def _as_read(self, played: list[tuple[Task, Played]]) -> list[tuple[Task, Played]]:
        """A run that may have read an edited file must not pass for one of its old content."""
        edited = self._inputs.edited_file()
        if edited and self._resume:
            raise EliseError(
                f"{edited} was changed while the sweep was running. The runs from before that "
                "are stored. Run the sweep again."
            )
        return [(task._replace(fingerprint=None), r) for task, r in played] if edited else played

    def _rows(self, played: list[tuple[Task, Played]], rows: list[Any]) -> Iterator[Any]:
        for task, result in played:
            planned, columns = task.planned, task.columns
            columns["study"] = planned.variant.study or self._study(planned.scenario.name)
            if isinstance(result, Failure):
                now = datetime.now(UTC).isoformat(timespec="seconds")
                rows.append(columns | vars(result) | {"failed_at": now})
            else:
                read = all_inputs(result.run.get("inputs") or {}, planned.identity, self._inputs)
                self.reads.update(read.items() - planned.identity.files.items())
                result.run |= columns | {"inputs": json.dumps(read)}
                rows.append(result)
            yield rows[-1]

    def _study(self, name: str) -> str:
        """Name the runs of one command after the first of them, unless they can be resumed."""
        if self._own_study is None:
            self._own_study = name if self._resume else f"{name}-run-{self._ledger.next_run_id()}"
        return self._own_study


def _examples_in(result: Played | None) -> int:
    whole = isinstance(result, RunRecord) and result.run["record"] == "examples"
    return result.run["examples"] if whole else 0  # type: ignore[union-attr]
