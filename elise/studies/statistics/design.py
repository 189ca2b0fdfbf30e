"""Reading a study's design from its runs: what is a method, a data set or a condition."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import PurePath

import pandas as pd

from elise.core.errors import EliseError
from elise.core.words import listed
from elise.results.runs import ABSENT, StoredRun, under
from elise.scenario.plugins import short_name
from elise.studies.statistics.labels import given_labels
from elise.studies.stored_runs import full_key, groups_of
from elise.studies.sweeping.axes import NAMING_KEYS

DATA_SET_KEYS = ("stream.file", "stream.synthetic", "stream.universes", "stream.generator")
METHOD_PARTS = {"learner": "learner", "strategy": "active", "detector": "detector"}  # with tables
SPENDING = ("active.budget", "active.offered")  # an algorithm is compared at equal spending
_NAMED_BY_COLUMN = ("learner", "strategy", "stream", "scenario")


@dataclass(frozen=True)
class Factors:
    table: pd.DataFrame  # run_id, method, data_set, seed, repeat, the conditions and the labels
    by: list[str]
    conditions: list[str]
    confounded: list[str]  # settings outside `by` that change whenever the method does


def read_design(
    runs: Sequence[StoredRun], by: Sequence[str] = (), apart: Sequence[str] = ()
) -> Factors:
    """Split what varies between runs into the method, which `by` names, and the conditions.

    The settings under `apart` are conditions, even where `by` covers them.
    """
    variants = list({_variant(run): run for run in runs}.values())
    keys = list(dict.fromkeys(key for run in variants for key in run.settings))
    varying = _varying(variants, keys, lambda run: None)
    by = [full_key(name, runs, _NAMED_BY_COLUMN) for name in by] or _default_by(variants, varying)
    free = [key for key in varying if not under(key, apart)]
    if apart:
        by = [name for name in by if any(_covers([name], key) for key in free)]
        if not (by or _varying(variants, free, data_set_of)):
            raise EliseError(f"With {listed(apart)} kept apart, nothing is left to compare.")
        by = by or _default_by(variants, free)
    chosen = [key for key in free if _covers(by, key)]
    given = {_variant(run): given_labels(run) for run in variants}
    data_sets, groups = _data_set_names(variants), groups_of(variants)
    labelled = list(dict.fromkeys([*groups, *(key for each in given.values() for key in each)]))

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
    if not labels:
        titles = _heads(variants, method, by) | _titles(variants, method, by, chosen, given)
        labels = _labels({method(run): run for run in variants}, by, chosen, titles)
    described = {
        _variant(run): (
            labels[method(run)],
            place(run),
            *_values(run, conditions),
            *(_label(run, key, data_sets[_variant(run)]) for key in labelled),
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
            *map(group_column, labelled),
        ],
    )
    tables = {"active" if name == "strategy" else name.partition(".")[0] for name in by}
    confounded = [key for key in tied if key in SPENDING or not under(key, tables)]
    return Factors(table, by, conditions, [] if set(by) & set(groups) else confounded)


def group_column(name: str) -> str:
    """Return the column of the table that holds the labels of a swept list."""
    return f"sweep.{name}"


def data_set_of(run: StoredRun) -> tuple[str, str]:
    """Return a name, and what else tells data sets apart.

    Streams that share their source share examples, however they are cut, seeded or drifted.
    """
    if "stream.universes" not in run.settings:
        source = run.settings.get("stream.file") or run.settings.get("stream.generator", "")
        return run.row["stream"], str(source)
    first = run.row["stream"].partition(", ")[0]
    triple = run.settings.get("stream.triple")
    return (first if triple is None else f"triple {triple}"), ""


def _label(run: StoredRun, key: str, data_set: str) -> Hashable:
    """Return the name of a run's choice from a list. A file goes by its data set's name."""
    label = run.labels.get(key, ABSENT)
    return data_set if key == "stream" and label == run.settings.get("stream.file") else label


def _data_set_names(variants: Sequence[StoredRun]) -> dict[Hashable, str]:
    """A data set goes by its label in the sweep if it was given one, or if it shares its name."""
    sources = defaultdict(set)
    for name, source in map(data_set_of, variants):
        sources[name].add(source)
    labels = _swept_labels(variants, data_set_of, ["stream", "stream.file", "stream.generator"])
    names = {}
    for run in variants:
        name, source = data_set_of(run)
        if len(sources[name]) > 1:
            name = labels.get((name, source), source)
        elif "stream" in given_labels(run):
            name = labels.get((name, source), name)
        names[_variant(run)] = name
    return names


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
    """Learners, strategies and detectors if they vary, or else all that varies on a data set."""
    within = _varying(variants, varying, data_set_of)
    if by := [name for name in METHOD_PARTS if any(_covers([name], k) for k in within)]:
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
            absent = {"none": "no detector"} if key == "detector" else {}
            return {method: absent.get(str(label), str(label)) for method, label in labels.items()}
    return {}


def _heads(
    runs: Sequence[StoredRun], method: Callable[[StoredRun], Hashable], by: Sequence[str]
) -> dict[tuple[Hashable, str], str]:
    """Return what all the runs of a method call each name of `by`, by method and name."""
    heads, groups = defaultdict(set), groups_of(runs)
    for run, name in product(runs, by):
        column = "strategy" if name == "active" else name
        if column in _NAMED_BY_COLUMN:
            heads[method(run), name].add(run.row[column] or "none")
        elif column == "detector" and "detector.name" not in run.settings:
            heads[method(run), name].add("no detector")
        elif column in groups:
            heads[method(run), name].add(str(run.labels.get(column, "")))
    shared = {}
    for place, names in heads.items():
        if len(names) > 1:  # such as Mine(k=1) and Mine(k=3), where k is kept apart
            names = {name.partition("(")[0] for name in names}
        if len(names) == 1:
            shared[place] = names.pop()
    return shared


def _titles(
    runs: Sequence[StoredRun],
    method: Callable[[StoredRun], Hashable],
    by: Sequence[str],
    chosen: Sequence[str],
    given: dict[Hashable, dict[str, str]],
) -> dict[tuple[Hashable, str], str]:
    """Return the given labels that stand for each name of `by`, by method and name."""
    titles: dict[tuple[Hashable, str], list[str]] = defaultdict(list)
    for key in dict.fromkeys(key for labels in given.values() for key in labels):
        for name in by:
            own = [setting for setting in chosen if _covers([name], setting)]
            pairs = {(_values(run, own), given[_variant(run)].get(key)) for run in runs}
            follows = len(pairs) == len(dict(pairs))
            varies = len({label for _, label in pairs}) > 1
            if follows and (varies or _covers([name], key)):
                labels = {method(run): given[_variant(run)].get(key) for run in runs}
                for each, label in labels.items():
                    titles[each, name] += [] if label is None else [label]
                break
    return {place: " ".join(labels) for place, labels in titles.items() if labels}


def _labels(
    methods: dict[Hashable, StoredRun],
    by: Sequence[str],
    chosen: Sequence[str],
    titles: dict[tuple[Hashable, str], str],
) -> dict[Hashable, str]:
    """Name each method by as little as tells it from the others."""
    parts: dict[Hashable, list[str]] = {method: [] for method in methods}
    for name in by:
        alike = defaultdict(list)
        for method in methods:
            alike[titles.get((method, name), "")].append(method)
        own = [key for key in chosen if _covers([name], key)]
        for title, group in alike.items():
            keys = _varying([methods[method] for method in group], own, lambda run: None)
            for method in group:
                told = keys or ([] if title else own or [name])
                words = [title, *_words(methods[method], told, name)]
                parts[method].append(" ".join(filter(None, words)) or f"{name} not set")
    return _distinct({method: ", ".join(words) for method, words in parts.items()})


def _words(run: StoredRun, keys: Sequence[str], name: str) -> Iterable[str]:
    for key in keys:
        if key not in run.settings:
            continue
        value, short = run.settings[key], key.removeprefix(f"{name}.").removeprefix("active.")
        if key.rpartition(".")[2] in NAMING_KEYS:
            yield short_name(PurePath(str(value)).name)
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
