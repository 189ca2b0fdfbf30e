"""Names and numbers, as a report writes them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from elise.core.time import format_span
from elise.results.runs import ABSENT, StoredRun, Value, under
from elise.results.wording import number
from elise.studies.statistics.design import DATA_SET_KEYS, METHOD_PARTS, SPENDING, read_design
from elise.studies.statistics.labels import given_labels


def of_method(key: str) -> bool:
    return under(key, METHOD_PARTS.values()) and key not in SPENDING


def method_names(runs: Sequence[StoredRun]) -> Iterator[tuple[str, dict[str, Value]]]:
    """Yield each run's learner or strategy as a comparison names it, and its other settings."""
    keys = [key for key in varying([run.settings for run in runs]) if of_method(key)]
    by = [name for name, table in METHOD_PARTS.items() if any(under(key, [table]) for key in keys)]
    if by:
        unnamed = [replace(run, row={**run.row, "scenario": ""}) for run in runs]
        methods = read_design(unnamed, by).table["method"].tolist()
    else:
        methods = [_only_method(run) for run in runs]
    for run, method in zip(runs, methods, strict=True):
        others = {k: v for k, v in run.settings.items() if k != "instant" and not of_method(k)}
        yield method, others


def _only_method(run: StoredRun) -> str:
    labels = [label for key, label in given_labels(run).items() if of_method(key)]
    return ", ".join(labels) or run.row["strategy"] or run.row["learner"]


def varying(settings: Sequence[Mapping[str, Value]]) -> list[str]:
    keys = dict.fromkeys(key for table in settings for key in table)
    return [key for key in keys if len({table.get(key, ABSENT) for table in settings}) > 1]


def differences(runs: Sequence[StoredRun], keys: Sequence[str]) -> list[list[str]]:
    """Say what each run has for some keys, by its sweep's labels where those stand for them."""
    said: list[list[str]] = [[] for _ in runs]
    for name in runs[0].labels:
        labels = [run.labels.get(name) for run in runs]
        if not all(isinstance(label, str) for label in labels) or len(set(labels)) < 2:
            continue
        by_label = [[r.settings for r in runs if r.labels[name] == label] for label in set(labels)]
        free = {key for group in by_label for key in varying(group)}
        fixed = [key for key in keys if key not in free]
        values = {tuple(run.settings.get(key) for key in fixed) for run in runs}
        if len(values) == len(by_label) and (fixed != [name] or name in given_labels(runs[0])):
            keys = [key for key in keys if key in free]
            for parts, label in zip(said, map(str, labels), strict=True):
                plain = name.removesuffix("s") in label or name == "stream"
                parts.append(label if plain else f"{name} {label}")
    sources = [key for key in keys if key in DATA_SET_KEYS]
    of_streams = {
        (run.row["stream"], *(run.settings.get(k) for k in keys if under(k, ["stream"])))
        for run in runs
    }
    if sources and len(of_streams) == len({run.row["stream"] for run in runs}):
        keys = [key for key in keys if key in sources or not under(key, ["stream"])]
    return [parts + words(run, keys) for parts, run in zip(said, runs, strict=True)]


def words(run: StoredRun, keys: Iterable[str]) -> list[str]:
    """Say what a run has for some keys, table by table: "verification constant mean=500"."""
    tables: dict[str, dict[str, Value]] = defaultdict(dict)
    said = []
    for key in keys:
        table, _, rest = key.partition(".")
        if key in DATA_SET_KEYS and key in run.settings:
            said.append(stream_name(run))
        elif key in run.settings:
            tables[table][rest] = run.settings[key]
    for table, values in tables.items():
        kind = [str(values.pop("distribution"))] if "distribution" in values else []
        if table in ("stream", "active") or "" in values:
            said += [f"{rest or table}={value}" for rest, value in values.items()]
        else:
            parts = kind + [f"{rest}={value}" for rest, value in values.items()]
            said.append(table + ("." if len(parts) == 1 and not kind else " ") + " ".join(parts))
    return said


def stream_name(run: StoredRun) -> str:
    return given_labels(run).get("stream", run.row["stream"])


def distinct(names: Iterable[str]) -> list[str]:
    """Number the names that come again.

    >>> distinct("aba")
    ['a', 'b', 'a (2)']
    """
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered


def length(span: float, dated: bool) -> str:
    return format_span(span, dated) if dated else number(span)
