"""Turning the names in a scenario into Python objects."""

import copy
import inspect
import json
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from elise.core.errors import EliseError, plugin_failed, suggest
from elise.core.parameters import check_parameters, made, parameters_of
from elise.core.plugins import load
from elise.learners.builtin import BUILT_IN

ENTRY_POINT_GROUP = "elise.learners"


def resolve(plugin: Any) -> Any:
    """Return the object that a name such as "mine.py:delay" stands for, or an object as it is."""
    return load(plugin) if isinstance(plugin, str) else plugin


def split(plugin: Any) -> tuple[Any, dict[str, Any]]:
    """Return a plug-in's name or object, and its parameters.

    >>> split({"name": "mine.py:Mine", "k": 3}), split("pal")
    (('mine.py:Mine', {'k': 3}), ('pal', {}))
    """
    if not isinstance(plugin, dict):
        return plugin, {}
    return plugin["name"], {key: value for key, value in plugin.items() if key != "name"}


def make_object(plugin: Any, key: str) -> Any:
    """Return an object that no other run has touched.

    A class, or a function that returns the object, is called with the parameters. An instance is
    copied. `key` is the setting, for messages.
    """
    name, parameters = split(plugin)
    found = resolve(name)
    if _is_maker(found):
        return made(found, parameters, short_name(name), key)
    if parameters:
        raise EliseError(
            f"{key}.{next(iter(parameters))} cannot be given to {short_name(name)}, which is an "
            "instance. Name its class, or set it where the instance is made."
        )
    try:
        return copy.deepcopy(found)
    except Exception as error:
        raise plugin_failed(f"Copying the {key} {short_name(name)}", error) from error


def make_function(
    plugin: Any, key: str, n_arguments: int = 2, keywords: Collection[str] = ()
) -> Callable[..., Any]:
    """Return a function with its parameters bound, or an instance of a class that can be called.

    ELISE will call it with `n_arguments`, and perhaps with some `keywords`.
    """
    name, parameters = split(plugin)
    found, shown = resolve(name), short_name(name)
    if isinstance(found, type):
        found, parameters = made(found, parameters, shown, key), {}
    if not callable(found):
        raise EliseError(f"{key} is {shown}, which cannot be called. Name a function.")
    declared = parameters_of(found).values()
    positional = [p.name for p in declared if p.kind <= p.POSITIONAL_OR_KEYWORD]
    check_parameters(found, parameters, shown, key, [*positional[:n_arguments], *keywords])
    if not parameters:
        return found
    bound = partial(found, **copy.deepcopy(parameters))
    bound.__name__ = shown  # type: ignore[attr-defined]
    return bound


def _is_maker(found: Any) -> bool:
    return isinstance(found, type | partial) or inspect.isroutine(found)


def find_learner(name: Any) -> Any:
    """Return what a learner's name stands for: built in, in a file or module, or installed."""
    if not isinstance(name, str) or ":" in name:
        return resolve(name)
    if name in BUILT_IN:
        return load(BUILT_IN[name])
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        raise EliseError(
            f"There is no learner {name!r}. {suggest(name, [*BUILT_IN, *installed.names])} "
            "Your own is named as 'file.py:Class' or 'module:Class'."
        )
    try:
        return installed[name].load()
    except Exception as error:
        raise plugin_failed(f"Loading the installed learner {name!r}", error) from error


def short_name(plugin: Any) -> str:
    """Return a plug-in's name without its file or module.

    >>> short_name("models/mine.py:Forest"), short_name("cd3"), short_name(dict)
    ('Forest', 'cd3', 'dict')
    >>> short_name({"name": "mine.py:Mine", "k": 3, "kind": "near"})
    'Mine(k=3, kind=near)'
    """
    if isinstance(plugin, dict) and "name" in plugin:
        name, parameters = split(plugin)
        listed = ", ".join(f"{key}={_in_brief(value)}" for key, value in parameters.items())
        return f"{short_name(name)}({listed})" if listed else short_name(name)
    if isinstance(plugin, str):
        return plugin.rpartition(":")[2]
    return getattr(plugin, "__name__", type(plugin).__name__)


def _in_brief(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, int | float | list | tuple | dict | None):
        return json.dumps(value, default=short_name, ensure_ascii=False)
    return value if isinstance(value, str) else short_name(value)
