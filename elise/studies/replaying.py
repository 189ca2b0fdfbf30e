"""Playing a stored run again, with every example recorded.

The row of `runs`, the metrics, the episodes, the curve and any stored examples must agree to 12
digits. The new run has `replay_of` set to the original's id. Inputs and libraries that have changed
since are named.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from elise.base.reading.differences import ColumnDifference, differences
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.scenario.scenario import Scenario
from elise.studies.identity.fingerprints import IN_MEMORY, Inputs
from elise.studies.identity.held_modules import leave_modules
from elise.studies.identity.reads import all_inputs
from elise.studies.sweeping.running import Progress
from elise.studies.sweeping.tasks import PlannedVariant, play_watched
from elise.studies.sweeping.variant import Variant

_MOST_DIFFERENCES_SHOWN = 12


@dataclass(frozen=True)
class Replay:
    original: int
    run_id: int | None  # a replay that differs is not stored, since it is not that run
    differences: list[ColumnDifference]
    changes: list[str]  # in the files and versions since the original was played

    def in_words(self) -> str:
        if self.run_id is not None:
            said = f"Run {self.original} was played again and matches its stored summary."
            stored = f"It is stored as run {self.run_id}, with every example."
            return "\n".join([f"{said} {stored}", *self.changes])
        lines = [f"Run {self.original} was played again and differs, so nothing was stored."]
        lines += [f"  {_in_words(found)}" for found in self.differences[:_MOST_DIFFERENCES_SHOWN]]
        if (more := len(self.differences) - _MOST_DIFFERENCES_SHOWN) > 0:
            lines.append(f"  and {more} more columns")
        unexplained = (
            "No file or version has changed. Does a plug-in draw random numbers that do not "
            "come from the generator that it is given?"
        )
        return "\n".join([*lines, *(self.changes or [unexplained])])


class _Differs(Exception):
    """Takes a replay out of the base again."""


def replay_run(
    base: Any, run_id: int, changes: dict[str, Any] | None = None, progress: Progress | None = None
) -> Replay:
    """Play a run from its stored settings. `changes` may say where a file has moved to."""
    with Store(base) as store:
        stored = _replayable(store, run_id)
    table = stored.settings | {"record": "examples"}
    scenario = Scenario.from_table(table, typed=changes)
    inputs = Inputs()
    planned = PlannedVariant(Variant(scenario), inputs)
    files = planned.identity.files
    for path, digest in files.items():
        if digest == "missing":
            raise EliseError(
                f"Run {run_id} read {path}, which is no longer there. Put it back, or say where "
                "it is now, as in --set stream.file=PATH or --set learner.name=FILE.py:NAME."
            )
    then = json.loads(stored["inputs"] or "{}")

    with Store(base, write=True) as store:
        within = progress and (lambda done, total: progress(done / total, 1))
        try:
            record = play_watched(scenario, stored["repeat"], planned.sources, within)
        except EliseError as error:
            raise type(error)("\n".join([str(error), *_edits(then, files)])) from error.__cause__
        finally:
            leave_modules()
        files = all_inputs(record.run.get("inputs") or {}, planned.identity, inputs)
        record.run |= {"variant": stored["variant"], "study": stored["study"]}
        record.run |= {"replay_of": stored["replay_of"] or run_id, "inputs": json.dumps(files)}
        since = [*_edits(then, files), *_other_versions(stored["versions"], record.run["versions"])]
        since += [f"The setting {key} was given anew." for key in changes or ()]
        try:
            with store.writing():
                new_id = store.add_run(record)
                if found := list(differences(store, run_id, new_id)):
                    raise _Differs
        except _Differs:
            return Replay(run_id, None, found, since)
    return Replay(run_id, new_id, [], since)


def _replayable(store: Store, run_id: int) -> RunRow:
    row = RunRow(store, run_id)
    if not row["replayable"]:
        objects = ", ".join(re.findall(r"<Python object ([^\s\"]+)", row["settings"]))
        raise EliseError(
            f"Run {run_id} cannot be played again: it used Python objects ({objects}), which a "
            "base does not store. Run it again from Python with set={'record': 'examples'}. "
            "A run can be replayed if its data is a file and its code is named as 'file.py:Name'."
        )
    return row


def _edits(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """A file that has only moved has a digest that is known."""
    said = []
    for name, digest in now.items():
        earlier = then.get(name, "")
        if digest == earlier or (not earlier and digest in then.values()):
            continue
        if digest.partition(IN_MEMORY)[0] == earlier.partition(IN_MEMORY)[0]:
            said.append(f"{name} is unchanged, but a program that imported it may have set values.")
        else:
            said.append(f"The input {name} has changed since then.")
    return said


def _other_versions(then: str, now: str) -> list[str]:
    old, new = json.loads(then), json.loads(now)
    return [
        f"The version of {name} was {old[name]}, and is now {new[name]}."
        for name in new
        if old.get(name, new[name]) != new[name]
    ]


def _in_words(found: ColumnDifference) -> str:
    stored, replayed = (
        "nothing" if value is None else f"{value:.10g}" if isinstance(value, float) else value
        for value in (found.stored, found.replayed)
    )
    where = f" in {found.rows:,} rows, first" if found.rows > 1 else ""
    where += f" ({found.first})" if found.first else ""
    return f"{found.table}.{found.column}{where}: stored {stored}, replayed {replayed}"
