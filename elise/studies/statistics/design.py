"""Reading a study's design from its runs: what is a method, a data set or a condition."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from elise.results.runs import ABSENT, StoredRun, under
from elise.studies.stored_runs import full_key, groups_of

DATA_SET_KEYS = ("stream.file", "stream.synthetic", "stream.universes")
SPENDING = ("active.budget", "active.offered")  # an algorithm is compared at equal spending
_NAMED_BY_COLUMN = ("learner", "strategy", "stream", "scenario")
# Keys whose value needs no name in front of it
_PLAIN = ("name", "distribution", "strategy", "file", "synthetic")


@dataclass(frozen=True)
class Factors:
    table: pd.DataFrame  # run_id, method, data_set, seed, repeat, the conditions and the groups
    by: list[str]
    conditions: list[str]
    confounded: list[str]  # settings outside `by` that change whenever the method does


def read_design(runs: Sequence[StoredRun], by: Sequence[str] = ()) -> Factors:
    """Split what varies between runs into the method, which `by` names, and the conditions."""
    variants = list({_variant(run): run for run in runs}.values())
    keys = list(dict.fromkeys(key for run in variants for key in run.settings))
    varying = _varying(variants, keys, lambda run: None)
    by = [full_key(name, runs, _NAMED_BY_COLUMN) for name in by] or _default_by(variants, varying)
    chosen = [key for key in varying if _covers(by, key)]
    data_sets, groups = _data_set_names(variants), groups_of(variants)

    def method(run: StoredRun) -> Hashable:
        names = {"scenario": run.row["scenario"]} | {key: run.labels.get(key) for key in groups}
        return _values(run, chosen), tuple(names.get(name) for name in by)

    # Where the data sets are what is compared, they do not also keep the runs apart.
    one_data_set = any(_covers(by, key) for key in DATA_SET_KEYS)
    if set(by) & set(groups) and len(set(data_sets.values())) > 1:
        one_data_set |= not _varying(variants, DATA_SET_KEYS, method)

    def place(run: StoredRun) -> str:
        return "all" if one_data_set else data_sets[_variant(run)]

    others = [key for key in varying if key not in chosen]
    conditions = _varying(variants, others, lambda run: (method(run), place(run)))
    tied = [key for key in others if key not in conditions]
    tied = _varying(variants, tied, lambda run: (place(run), _values(run, conditions)))
    labels = _swept_labels(variants, method, [*by, *groups])
    labels = labels or _labels({method(run): run for run in variants}, by, chosen)
    described = {
        _variant(run): (
            labels[method(run)],
            place(run),
            *_values(run, conditions),
            *(run.labels.get(key, ABSENT) for key in groups),
        )
        for run in variants
    }
    table = pd.DataFrame(
        [(run.id, *run.draw, *described[_variant(run)]) for run in runs],
        columns=[
            "run_id",
            "seed",
            "repeat",
            "method",
            "data_set",
            *conditions,
            *map(group_column, groups),
        ],
    )
    tables = {"active" if name == "strategy" else name.partition(".")[0] for name in by}
    confounded = [key for key in tied if key in SPENDING or not under(key, tables)]
    return Factors(table, by, conditions, [] if set(by) & set(groups) else confounded)


def group_column(name: str) -> str:
    """Return the column of the table that holds the labels of a sweep's group."""
    return f"sweep.{name}"


def data_set_of(run: StoredRun) -> tuple[str, str]:
    """Return a name, and what else tells data sets apart.

    Streams that share their source share examples, however they are cut, seeded or drifted.
    """
    if "stream.universes" not in run.settings:
        return run.row["stream"], str(run.settings.get("stream.file", ""))
    first = run.row["stream"].partition(", ")[0]
    triple = run.settings.get("stream.triple")
    return (first if triple is None else f"triple {triple}"), ""


def _data_set_names(variants: Sequence[StoredRun]) -> dict[Hashable, str]:
    """Where tables share a name, as DataFrames do, they go by their labels in the sweep."""
    sources = defaultdict(set)
    for name, source in map(data_set_of, variants):
        sources[name].add(source)
    labels = _swept_labels(variants, data_set_of, ["stream", "stream.file"])
    return {
        _variant(run): name if len(sources[name]) == 1 else labels.get((name, source), source)
        for run in variants
        for name, source in [data_set_of(run)]
    }


def _variant(run: StoredRun) -> Hashable:
    return run.flat, run.row["scenario"], run.row["variant"]


def _values(run: StoredRun, keys: Iterable[str]) -> tuple[Hashable, ...]:
    return tuple(run.settings.get(key, ABSENT) for key in keys)


def _varying(
    runs: Iterable[StoredRun], keys: Sequence[str], group: Callable[[StoredRun], Hashable]
) -> list[str]:
    """Return the keys that take more than one value within some group of runs."""
    firsts: dict[Hashable, tuple[Hashable, ...]] = {}
    varying: set[str] = set()
    for run in runs:
        values = _values(run, keys)
        first = firsts.setdefault(group(run), values)
        varying.update(key for key, a, b in zip(keys, first, values, strict=True) if a != b)
    return [key for key in keys if key in varying]


def _covers(by: Iterable[str], key: str) -> bool:
    if "strategy" in by and under(key, ["active"]) and key not in SPENDING:
        return True
    return under(key, by)


def _default_by(variants: Sequence[StoredRun], varying: list[str]) -> list[str]:
    """Learners and strategies if they vary; otherwise all that varies on one data set."""
    within = _varying(variants, varying, data_set_of)
    if by := [name for name in ("learner", "strategy") if any(_covers([name], k) for k in within)]:
        return by
    tables = defaultdict(list)
    for key in [key for key in within if not under(key, ["stream"])] or within:
        tables[key.partition(".")[0]].append(key)
    by = [keys[0] if len(keys) == 1 else table for table, keys in tables.items()]
    return by or ["stream" if varying else "learner"]


def _swept_labels(
    runs: Sequence[StoredRun], method: Callable[[StoredRun], Hashable], keys: Sequence[str]
) -> dict[Hashable, str]:
    """Return the labels of a swept list, if its items are just the methods."""
    for key in keys:
        pairs = {(method(run), run.labels.get(key)) for run in runs}
        labels = dict(pairs)
        one_to_one = 1 < len(pairs) == len(labels) == len(set(labels.values()))
        if one_to_one and all(isinstance(label, str) for label in labels.values()):
            return {method: str(label) for method, label in labels.items()}
    return {}


def _labels(
    methods: dict[Hashable, StoredRun], by: Sequence[str], chosen: Sequence[str]
) -> dict[Hashable, str]:
    """Name each method by as little as tells it from the others."""
    parts: dict[Hashable, list[str]] = {method: [] for method in methods}
    for name in by:
        column = "strategy" if name == "active" else name

        def head(run: StoredRun, column: str = column) -> str:
            if column in _NAMED_BY_COLUMN:
                return run.row[column] or "none"
            return str(run.labels.get(column, "")) if column in groups_of([run]) else ""

        alike = defaultdict(list)
        for method, run in methods.items():
            alike[head(run)].append(method)
        own = [key for key in chosen if _covers([name], key)]
        for title, group in alike.items():
            keys = _varying([methods[method] for method in group], own, lambda run: None)
            for method in group:
                words = [title, *_words(methods[method], keys or [name], name)]
                parts[method].append(" ".join(filter(None, words)) or f"{name} not set")
    return _distinct({method: ", ".join(words) for method, words in parts.items()})


def _words(run: StoredRun, keys: Sequence[str], name: str) -> Iterable[str]:
    for key in keys:
        if key not in run.settings:
            continue
        value, short = run.settings[key], key.removeprefix(f"{name}.").removeprefix("active.")
        if key.rpartition(".")[2] in _PLAIN:
            yield PurePath(str(value)).name
        elif value == "true":
            yield short
        else:
            yield f"{short}={value}"


def _distinct(labels: dict[Hashable, str]) -> dict[Hashable, str]:
    taken: set[str] = set()
    for method, label in labels.items():
        number = 1
        while labels[method] in taken:
            number += 1
            labels[method] = f"{label} ({number})"
        taken.add(labels[method])
    return labels
