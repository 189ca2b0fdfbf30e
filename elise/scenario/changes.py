"""Changing settings by dotted keys, as `--set` and sweeps do."""

from collections.abc import Iterator
from typing import Any

from elise.core.errors import EliseError
from elise.core.plugins import plugin_file
from elise.core.toml import MOST_NESTING, parse_toml
from elise.scenario.delays import Delay, delay_table
from elise.scenario.detector import Detector
from elise.scenario.learner import Learner
from elise.scenario.settings import Settings
from elise.scenario.sources.given import SOURCES

_DEEPEST_KEY = 20
_PLUGINS = ("strategy", "budget_manager", "wrapper", "distribution", "keep", "generator")
# Tables in which a plug-in's parameters stand beside ELISE's own keys
_OPEN_TABLES: dict[str, type[Settings]] = {"learner": Learner, "detector": Detector}
# What a bare value stands for, where a table can be written as one
_SHORTHAND = {"stream": "file", "decision": "rule"}
_SHORTHAND |= dict.fromkeys((*_OPEN_TABLES, *_PLUGINS), "name")
_LISTS_OF_PLUGINS = ("processes", "own")
_DELAYS = ("verification", "administration", "arrivals", "service")


def parse_assignment(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE. The value is TOML, and a bare word is text, as shells strip quotes.

    >>> parse_assignment("verification.mean=500"), parse_assignment("learner.name=cut-tree")
    (('verification.mean', 500), ('learner.name', 'cut-tree'))
    """
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise EliseError(f"--set {text!r:.80}: write KEY=VALUE, such as verification.mean=500.")
    try:
        table = parse_toml(f"value = {value}".encode(errors="replace"))
    except EliseError as error:
        if value[0] in "[{\"'":
            raise EliseError(f"--set {key}: {error}") from None
        return key, value
    if len(table) != 1:
        raise EliseError(f"--set {key}: give one value, on one line.")
    return key, table["value"]


def apply_changes(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return a changed copy. A number picks an item of a list, from 0, and None removes a key.

    >>> apply_changes({"filters": [{"keep": 0}]}, {"filters.0.keep": 1, "episodes.test": 0})
    {'filters': [{'keep': 1}], 'episodes': {'test': 0}}
    """
    for key, value in changes.items():
        # The keys of a sweep have dots of their own.
        parts = [
            part.strip("\"'") for part in key.split(".", 1 if key.startswith("sweep.") else -1)
        ]
        if len(parts) > _DEEPEST_KEY or not all(parts):
            raise EliseError(f"{key!r:.80} is no key. Join names by dots, as in verification.mean.")
        if parts[0] in _OPEN_TABLES and parts[1:] == ["name"]:
            table = _without_parameters(table, parts[0], value, changes)
        if parts == ["stream"]:
            value = _with_waiting_keys(table.get("stream"), value)
        table = _changed(table, parts, 0, value)
    return table


def is_parameter(parts: list[str]) -> bool:
    """Tell whether a key goes to a plug-in, and is not one of ELISE's settings.

    >>> keys = ["active.strategy.k", "processes.0.k", "learner.depth", "learner.window"]
    >>> [is_parameter(key.split(".")) for key in keys]
    [True, True, True, False]
    """
    table, *inside = parts
    if table in _OPEN_TABLES:
        return bool(inside) and inside[0] not in _OPEN_TABLES[table].model_fields
    if any(_holds_plugin(parts[:depth]) for depth in range(len(parts))):
        return True
    # A generator's parameters, and those of a delay's function, are the keys that are not ours.
    kinds = SOURCES.values() if table == "stream" else [Delay] if table in _DELAYS else []
    own = {field.alias or key for kind in kinds for key, field in kind.model_fields.items()}
    return bool(kinds and inside) and (inside[0] not in own or "concepts" in inside[:-2])


def _holds_plugin(parts: list[str]) -> bool:
    """Tell whether a key is that of a table with a plug-in's name and its parameters."""
    if len(parts) > 1 and parts[-2] in _LISTS_OF_PLUGINS:
        return True
    return bool(parts) and _SHORTHAND.get(parts[-1]) == "name"


def _without_parameters(table: dict[str, Any], key: str, name: Any, kept: Any) -> dict[str, Any]:
    """Drop those of a learner or detector that is being replaced. A window and the like stay."""
    old = table.get(key)
    old = old.as_table() if isinstance(old, Settings) else old
    if not isinstance(old, dict) or old.get("name", name) == name:
        return table
    stays = [each for each in old if not is_parameter([key, each]) or f"{key}.{each}" in kept]
    return table | {key: {each: old[each] for each in stays}}


def _with_waiting_keys(old: Any, stream: Any) -> Any:
    """A [stream] table that names no data is about the data that is given in its place."""
    is_data = not (stream is None or isinstance(stream, dict | Settings))
    if is_data and isinstance(old, dict) and SOURCES.keys().isdisjoint(old):
        return old | {"file": stream}
    return stream


def _changed(holder: Any, parts: list[str], depth: int, value: Any) -> Any:
    if depth == len(parts):
        return value
    part, inside = parts[depth], ".".join(parts[:depth])
    if isinstance(holder, Settings):
        holder = holder.as_table()
    if isinstance(holder, list):
        if not (part.isascii() and part.isdigit() and len(part) < 9 and int(part) < len(holder)):
            raise EliseError(
                f"{'.'.join(parts)}: {inside} is a list of {len(holder)}. "
                f"Pick an item by its number, counted from 0, as in {inside}.0."
            )
        items = list(holder)
        items[int(part)] = _changed(items[int(part)], parts, depth + 1, value)
        return [item for item in items if item is not None]
    if holder is not None and not isinstance(holder, dict):
        key = parts[depth - 1]
        if key in _DELAYS:
            holder = delay_table(holder)
        elif key in _SHORTHAND or _holds_plugin(parts[:depth]):
            holder = {_SHORTHAND.get(key, "name"): holder}
        else:
            raise EliseError(f"{'.'.join(parts)}: {inside} is a value, and has no keys inside.")
    table = dict(holder or {})
    table[part] = _changed(table.get(part), parts, depth + 1, value)
    return {key: item for key, item in table.items() if item is not None}


def dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Undo the nesting that TOML makes of dotted keys without quotes.

    >>> dict(dotted({"learner": {"window": 5}, "active.budget": 0.1}))
    {'learner.window': 5, 'active.budget': 0.1}
    """
    if prefix.count(".") > MOST_NESTING:
        raise EliseError(f"sweep: {prefix:.60}... is nested too deeply to be a setting.")
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def texts_in(value: Any) -> set[str]:
    """Return all that might be a path among nested values."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return set().union(*map(texts_in, items))
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return {(plugin_file(str(value)) or [str(value)])[0]}
    return set()
