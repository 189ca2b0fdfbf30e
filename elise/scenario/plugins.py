"""Turning the names in a scenario into Python objects."""

from typing import Any

from elise.core.errors import EliseError, plugin_failed, suggest
from elise.core.plugins import load
from elise.learners.builtin import BUILT_IN

ENTRY_POINT_GROUP = "elise.learners"


def resolve(plugin: Any) -> Any:
    """Return the object that a name such as "mine.py:delay" stands for, or an object as it is."""
    return load(plugin) if isinstance(plugin, str) else plugin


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
    """
    if isinstance(plugin, str):
        return plugin.rpartition(":")[2]
    return getattr(plugin, "__name__", type(plugin).__name__)
