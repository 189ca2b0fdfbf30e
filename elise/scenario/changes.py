"""Changing settings by dotted keys, as `--set` and sweeps do."""

from collections.abc import Iterator
from typing import Any

from elise.core.errors import EliseError
from elise.core.plugins import plugin_file
from elise.core.toml import MOST_NESTING, parse_toml
from elise.scenario.delays import delay_table
from elise.scenario.learner import Learner
from elise.scenario.settings import Settings

_DEEPEST_KEY = 20
# What a bare value stands for, where a table can be written as one
_SHORTHAND = {"learner": "name", "stream": "file"}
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
        if key == "learner.name":
            table = _without_learner_options(table, value, changes)
        # The keys of a sweep have dots of their own.
        parts = [
            part.strip("\"'") for part in key.split(".", 1 if key.startswith("sweep.") else -1)
        ]
        if len(parts) > _DEEPEST_KEY or not all(parts):
            raise EliseError(f"{key!r:.80} is no key. Join names by dots, as in verification.mean.")
        table = _changed(table, parts, 0, value)
    return table


def _without_learner_options(table: dict[str, Any], name: Any, kept: Any) -> dict[str, Any]:
    """Drop the options of a learner that is being replaced. Its window and the like stay."""
    old = table.get("learner")
    old = old.as_table() if isinstance(old, Settings) else old
    if not isinstance(old, dict) or old.get("name", name) == name:
        return table
    stays = [key for key in old if key in Learner.model_fields or f"learner.{key}" in kept]
    return table | {"learner": {key: old[key] for key in stays}}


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
        if key not in (*_SHORTHAND, *_DELAYS):
            raise EliseError(f"{'.'.join(parts)}: {inside} is a value, and has no keys inside.")
        holder = delay_table(holder) if key in _DELAYS else {_SHORTHAND[key]: holder}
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
