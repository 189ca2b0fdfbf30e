"""The runs of a base with their settings under dotted keys, and which of them count."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from elise.base.reading.study_queries import run_rows
from elise.base.store import Store
from elise.core.words import counted

Value: TypeAlias = int | float | str
Flat: TypeAlias = frozenset[tuple[str, Value]]

ABSENT = "-"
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

    @property
    def instant(self) -> bool:
        return "instant" in self.settings

    @property
    def has_fixed_rows(self) -> bool:
        """Whether every repeat has the same rows. The settings tell, also in format 1."""
        settings = self.settings
        shuffled = settings.get("stream.induced_drift") == "true"
        is_read = "stream.file" in settings or self.row["data"] is not None
        return is_read and not shuffled and settings.get("draws") != "pham2021"

    def read_the_same_files(self, other: "StoredRun") -> bool:
        """A learner or a data file that was edited in between makes another world."""
        return all(other.files.get(path, digest) == digest for path, digest in self.files.items())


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


class Current(NamedTuple):
    """The runs that count, and what became of the rest."""

    runs: list[StoredRun]
    n_repeated: int  # stored again later
    n_changed: int  # of those, the ones that then scored differently
    n_outdated: int  # from before a file was edited

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if self.n_repeated:
            remarks.append(f"Left out {counted(self.n_repeated, 'run')} stored again later.")
        if self.n_changed:
            remarks.append(
                f"{self.n_changed:,} of them scored differently under the same settings, so a "
                "file, a Python object or a version has changed. Only the later runs count."
            )
        if self.n_outdated:
            outdated = counted(self.n_outdated, "run")
            remarks.append(f"Left out {outdated} from before a file was edited.")
        return remarks


def current(runs: Sequence[StoredRun], methods: Mapping[int, str] | None = None) -> Current:
    """Keep one run for the same settings, seed and repeat, and none from before an edit.

    That is the one stored last, unless it only sums up an earlier one that has its examples.
    Runs to which `methods` gives different names, by id, are never the same.
    """

    def place(run: StoredRun) -> tuple:
        return run.flat, run.draw, methods and methods[run.id]

    kept: dict[tuple, StoredRun] = {}
    for run in runs:
        earlier = kept.setdefault(place(run), run)
        same = earlier.row["accuracy"] == run.row["accuracy"] and run.read_the_same_files(earlier)
        if not (same and (earlier.row["record"], run.row["record"]) == ("examples", "summary")):
            kept[place(run)] = run
    newest: dict[Flat, dict[str, str]] = {}
    for run in runs:  # repeats need not all read the same files
        newest.setdefault(run.flat, {}).update(run.files)
    fresh = [run for run in kept.values() if run.files.items() <= newest[run.flat].items()]
    n_repeated = sum(run.row["replay_of"] is None for run in runs) - len(kept)
    n_changed = len({(place(run), run.row["accuracy"]) for run in runs}) - len(kept)
    return Current(fresh, max(n_repeated, n_changed), n_changed, len(kept) - len(fresh))
