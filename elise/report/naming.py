"""Names and numbers, as a report writes them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from elise.studies.statistics.design import read_design
from elise.studies.stored_runs import ABSENT, StoredRun, Value, under

_SPENDING = ("active.budget", "active.offered")
_SOURCES = ("stream.file", "stream.synthetic", "stream.universes")
_METRICS = {
    "roc_auc": "ROC AUC",
    "accuracy_low": "accuracy if all unknown are wrong",
    "accuracy_high": "accuracy if all unknown are right",
    "cost": "cost per example",
}
NONE = "–"
READINGS = ("true", "observed", "weighted")


def method_names(runs: Sequence[StoredRun]) -> Iterator[tuple[str, dict[str, Value]]]:
    """Yield each run's learner or strategy as a comparison names it, and its other settings."""

    def of_method(key: str) -> bool:
        return under(key, ("learner", "active")) and key not in _SPENDING

    keys = [key for key in varying([run.settings for run in runs]) if of_method(key)]
    tables = {"learner": "learner", "strategy": "active"}
    by = [name for name, table in tables.items() if any(under(key, [table]) for key in keys)]
    if by:
        unnamed = [replace(run, row={**run.row, "scenario": ""}) for run in runs]
        methods = read_design(unnamed, by).table["method"].tolist()
    else:
        methods = [run.row["strategy"] or run.row["learner"] for run in runs]
    for run, method in zip(runs, methods, strict=True):
        others = {k: v for k, v in run.settings.items() if k != "instant" and not of_method(k)}
        yield method, others


def varying(settings: Sequence[Mapping[str, Value]]) -> list[str]:
    keys = dict.fromkeys(key for table in settings for key in table)
    return [key for key in keys if len({table.get(key, ABSENT) for table in settings}) > 1]


def words(run: StoredRun, keys: Iterable[str]) -> list[str]:
    """Say what a run has for some keys, table by table: "verification constant mean=500"."""
    tables: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        if key not in run.settings:
            continue
        table, _, rest = key.partition(".")
        value = run.settings[key]
        if key in _SOURCES:
            tables[""].append(run.row["stream"])
        elif not rest or table in ("stream", "active"):
            tables[""].append(f"{rest or key}={value}")
        elif rest == "distribution":
            tables[table].insert(0, str(value))
        else:
            tables[table].append(rest if value == "true" else f"{rest}={value}")
    return [" ".join([table, *parts]).strip() for table, parts in tables.items()]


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


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " "))


def percent(share: float | None) -> str:
    """Return a share with one decimal, or with more where it would round to none or all.

    >>> percent(0.5), percent(0.99987), percent(None)
    ('50.0%', '99.99%', '–')
    """
    if share is None or math.isnan(share):
        return NONE
    room = min(share, 1 - share)
    digits = max(1, -2 - math.floor(math.log10(room))) if 1e-8 < room < 0.001 else 1
    return f"{share:.{digits}%}"


def points(difference: float) -> str:
    """Return a difference between shares in percentage points.

    >>> points(-0.123), points(0.0004), points(0)
    ('−12.3', '0.04', '0.0')
    """
    if math.isnan(difference):
        return NONE
    digits = 2 if 0 < abs(difference) < 0.001 else 1
    return f"{100 * difference:z.{digits}f}".replace("-", "−")


def number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return NONE
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}".replace("1e+03", "1,000")


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
