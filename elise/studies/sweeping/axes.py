"""Reading the table [sweep]: which settings vary, over which values, and what each is called."""

import json
import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_args

from elise.core.errors import EliseError, suggest
from elise.core.plugins import plugin_file
from elise.scenario.changes import dotted, is_parameter
from elise.scenario.learner import Learner
from elise.scenario.plugins import short_name
from elise.scenario.scenario import Scenario
from elise.scenario.settings import Settings

_SETTINGS = [name for name in Scenario.model_fields if name != "sweep"]
# Keys whose value needs no name in front of it
NAMING_KEYS = (
    "name",
    "strategy",
    "distribution",
    "synthetic",
    "generator",
    "file",
    "universes",
    "kind",
)
_LONGEST_REPR = 80


@dataclass(frozen=True)
class SweptValue:
    """One item of a swept list."""

    name: str | float  # as `runs.variant` shows it
    changes: dict[str, Any]  # by dotted keys; None removes a key


@dataclass(frozen=True)
class Axis:
    key: str
    choices: list[SweptValue]


def read_axes(sweep: dict[str, Any]) -> list[Axis]:
    """Return one axis for each list in the table.

    >>> [choice.name for choice in read_axes({"active": [False, {"budget": 0.1}]})[0].choices]
    ['none', 'budget=0.1']
    """
    axes = [_axis(key, values) for key, values in dotted(sweep)]
    for key, count in Counter(axis.key for axis in axes).items():
        if count > 1:
            raise EliseError(f"sweep: {key} is there twice. Join its values in one list.")
    return axes


def _axis(key: str, values: Any) -> Axis:
    if getattr(values, "ndim", 0) == 1:
        values = values.tolist()
    if not isinstance(values, list | tuple | range) or not values:
        raise EliseError(
            f"sweep: {key} is {values!r:.60}. Give a list with the values to try, such as [1, 2]."
        )
    read = _value if _is_setting(key) else _group
    choices = [read(key, value) for value in values]
    return Axis(key, _told_apart(key, choices))


def _is_setting(key: str) -> bool:
    return key.partition(".")[0] in _SETTINGS


def _value(key: str, value: Any) -> SweptValue:
    label, value = _without_label(key, value.item() if _is_numpy_scalar(value) else value)
    value = _absent_if_false(key, value)
    # As in `elise.run`, a bare learner keeps the scenario's window, and a table replaces it all.
    if key == "learner" and not (value is None or isinstance(value, dict | Learner)):
        key = "learner.name"
    return SweptValue(_name(value) if label is None else label, {key: value})


def _group(key: str, group: Any) -> SweptValue:
    label, group = _without_label(key, group)
    changes = dict(dotted(group)) if isinstance(group, dict) else None
    if changes is None or not all(map(_is_setting, changes)):
        unknown = [name for name in changes or () if not _is_setting(name)]
        nor = f", and neither is {unknown[0]!r} inside it" if unknown else ""
        raise EliseError(
            f"sweep: {key!r} is no setting{nor}. {suggest(key.partition('.')[0], _SETTINGS)} "
            "A name of your own takes a list of tables, each with settings that vary together."
        )
    changes = {name: _absent_if_false(name, value) for name, value in changes.items()}
    return SweptValue(_name(changes) if label is None else label, changes)


def _without_label(key: str, value: Any) -> tuple[Any, Any]:
    if not (isinstance(value, dict) and "label" in value):
        return None, value
    if not isinstance(value["label"], str | int | float):
        raise EliseError(f"sweep: {key} has the label {value['label']!r:.60}. Give text.")
    return value["label"], {name: item for name, item in value.items() if name != "label"}


def _absent_if_false(key: str, value: Any) -> Any:
    """TOML has no null, so false stands for it wherever it could not be a value."""
    if value is not False:
        return value
    parts = key.split(".")
    is_value = is_parameter(parts) or "attributes" in parts[:-1] or parts[-1] in _flags()
    return False if is_value else None


@cache
def _flags() -> set[str]:
    tables, flags = [Settings], set()
    for table in tables:
        tables += table.__subclasses__()
        for name, field in table.model_fields.items():
            if bool in (field.annotation, *get_args(field.annotation)):
                flags.add(name)
    return flags


def _is_numpy_scalar(value: Any) -> bool:
    return type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0


def _name(value: Any) -> str | float:
    """Return a number or text as it is, and anything else in a few words.

    >>> _name({"name": "models/mine.py:Forest", "trees": 10}), _name(["u1", "u2"])
    ('Forest trees=10', '[u1, u2]')
    """
    if isinstance(value, Settings):
        value = value.as_table()
    if isinstance(value, dict):
        words = [_words(key, item) for key, item in value.items()]
        return " ".join(words) or "default"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, str):
        return short_name(value) if plugin_file(value) or _names_a_module(value) else value
    if value is None or isinstance(value, int | float):
        return "none" if value is None else value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "isoformat") or hasattr(value, "total_seconds"):
        return str(value)
    if hasattr(value, "get_params") and not isinstance(value, type):  # scikit-learn's is readable
        shown = " ".join(repr(value).split())
        if len(shown) <= _LONGEST_REPR and " at 0x" not in shown:
            return shown
    return short_name(value)


def _names_a_module(text: str) -> bool:
    return ":" in text and all(word.isidentifier() for word in text.replace(":", ".").split("."))


def _words(key: str, value: Any) -> str:
    return _text(value) if key in NAMING_KEYS else f"{key}={_text(value)}"


def _text(value: Any) -> str:
    name = _name(value)
    return name if isinstance(name, str) else json.dumps(name)


def _told_apart(key: str, choices: list[SweptValue]) -> list[SweptValue]:
    """Number the choices that share a name. The first keeps it, so that a list can grow."""
    alike: dict[Any, list[SweptValue]] = {}
    named = []
    for choice in choices:
        earlier = alike.setdefault(choice.name, [])
        if any(_same(choice.changes, other.changes) for other in earlier):
            raise EliseError(f"sweep: {key} lists {choice.name!r} twice. Remove one.")
        earlier.append(choice)
        number = len(earlier)
        named.append(choice if number == 1 else replace(choice, name=f"{choice.name} #{number}"))
    return named


def _same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    try:
        return first == second
    except ValueError:  # DataFrames have no single answer
        return False
