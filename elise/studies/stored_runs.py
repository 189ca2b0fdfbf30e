"""The runs of a base, with their settings under dotted keys."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, TypeAlias

from elise.base.reading.study_queries import run_rows
from elise.base.store import Store
from elise.core.errors import EliseError, suggest
from elise.scenario.scenario import Scenario

Value: TypeAlias = int | float | str
Flat: TypeAlias = frozenset[tuple[str, Value]]

ABSENT = "-"
_COLUMNS = ("scenario", "study", "stream", "learner", "strategy", "seed", "repeat", "run_id")
_BOOKKEEPING = ("name", "seed", "repeats", "record")  # none changes a run of a given seed


@dataclass(frozen=True, eq=False)
class StoredRun:
    row: Mapping[str, Any]  # of the table `runs`
    flat: Flat  # its settings, fit to be a key
    settings: Mapping[str, Value]

    @property
    def id(self) -> int:
        return self.row["run_id"]

    @property
    def draw(self) -> tuple[int, int]:
        """Runs with the same draw face the same world."""
        return self.row["seed"], self.row["repeat"]

    @property
    def labels(self) -> Mapping[str, Any]:
        """What its sweep calls the run's choice from each list."""
        return _parsed(self.row["variant"] or "{}")

    @property
    def files(self) -> Mapping[str, str]:
        """The digest of each file that it read, by path."""
        return _parsed(self.row["inputs"] or "{}")


_parsed = lru_cache(maxsize=10_000)(json.loads)


def stored_runs(store: Store, run_ids: Sequence[int] | None = None) -> list[StoredRun]:
    @cache
    def read(text: str) -> tuple[Flat, dict[str, Value]]:
        table = json.loads(text)
        settings = dict(flatten({key: table[key] for key in table if key not in _BOOKKEEPING}))
        return frozenset(settings.items()), settings

    wanted = None if run_ids is None else set(run_ids)
    rows = (row for row in run_rows(store) if wanted is None or row["run_id"] in wanted)
    return [StoredRun(row, *read(row["settings"])) for row in rows]


def flatten(value: Any, key: str = "") -> Iterable[tuple[str, Value]]:
    """Yield dotted keys with plain values.

    >>> dict(flatten({"filters": [{"keep": 1.0}], "stream": {"ignore": ["id"]}, "instant": True}))
    {'filters.0.keep': 1, 'stream.ignore': '["id"]', 'instant': 'true'}
    """
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from flatten(item, f"{key}.{name}" if key else name)
    elif (key, value) != ("instant", False):
        yield key, plain(value)


def plain(value: Any) -> Value:
    """Return a value that is easy to compare and to print. 500.0 is the same as 500."""

    def whole(item: Any) -> Any:
        if isinstance(item, list | tuple):
            return [whole(part) for part in item]
        return int(item) if isinstance(item, float) and item.is_integer() else item

    value = whole(value.tolist() if hasattr(value, "tolist") else value)
    if type(value) in (int, float, str):
        return value
    return ABSENT if value is None else json.dumps(value, ensure_ascii=False, default=str)


def under(key: str, tables: Iterable[str]) -> bool:
    """Return whether a dotted key is one of `tables`, or lies inside one."""
    return any(key == table or key.startswith(f"{table}.") for table in tables)


def full_key(name: str, runs: Sequence[StoredRun], others: Sequence[str] = ()) -> str:
    """Return the setting or table that a user means. The end of a key will do if it is unique."""
    keys = {key for flat in {run.flat for run in runs} for key, _ in flat}
    others = [*others, *groups_of(runs)]
    if name in others or any(under(key, [name]) for key in keys):
        return name
    endings = [key for key in keys if key.endswith(f".{name}")]
    if len(endings) == 1:
        return endings[0]
    choices = suggest(name, sorted(endings or {*keys, *others}))
    raise EliseError(f"{name!r} is no {'single ' * bool(endings)}setting of these runs. {choices}")


def groups_of(runs: Sequence[StoredRun]) -> list[str]:
    """Return the names of the swept lists whose items each set several settings."""
    variants = {run.row["variant"]: run for run in runs}.values()
    keys = dict.fromkeys(key for run in variants for key in run.labels)
    return [key for key in keys if key.partition(".")[0] not in Scenario.model_fields]


def matching(runs: Sequence[StoredRun], where: Mapping[str, Any]) -> list[StoredRun]:
    """Keep the runs that match every key. A list of values matches any of them."""
    kept = list(runs)
    for name, wanted in where.items():
        key = full_key(name, runs, (*_COLUMNS, "instant"))
        choices = [wanted, *wanted] if isinstance(wanted, list | tuple | range) else [wanted]
        allowed = {str(plain(choice)) for choice in choices}
        if key == "instant" and "false" in allowed:
            allowed.add(ABSENT)
        found = [_names(run, key) for run in kept]
        kept = [run for run, names in zip(kept, found, strict=True) if allowed.intersection(names)]
        if not kept:
            raise EliseError(
                f"No run has {key} = {plain(wanted)}. "
                + suggest(str(plain(wanted)), dict.fromkeys(names[-1] for names in found))
            )
    return kept


def _names(run: StoredRun, key: str) -> list[str]:
    """Return a run's value for a key, and its label in the sweep."""
    value = run.row[key] if key in _COLUMNS else run.settings.get(key)
    values = [each for each in (value, run.labels.get(key)) if each is not None]
    return [str(plain(each)) for each in values] or [ABSENT]


def latest(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Keep one run for the same settings, seed and repeat: the one stored last."""
    return list({(run.flat, run.draw): run for run in runs}.values())
