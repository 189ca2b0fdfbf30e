"""Joining the named arguments of a call with its `set`, so that neither loses a value."""

from collections.abc import Collection, Mapping
from typing import Any

from elise.scenario.settings import Settings

OF_A_LOG = ("stream", "learner")  # the tables that a command on a log makes of its arguments


def changes_of(
    arguments: Mapping[str, Any], set: Mapping[str, Any] | None, made: Collection[str] = ()
) -> dict[str, Any]:
    """Return the changes of a call. `arguments` has dotted keys, and None for those not given.

    A table in `set` takes the place of the scenario's, and not of an argument or of a table that
    was `made` from arguments. Where both give one dotted key, `set` wins.

    >>> changes_of({"metrics.headline": "f1", "decision": None}, {"metrics": {"fading": 0.9}})
    {'metrics': {}, 'metrics.headline': 'f1', 'metrics.fading': 0.9}
    """
    given = {key: value for key, value in arguments.items() if value is not None}
    whole = {*made, *(key for key in given if "." not in key)}
    in_part = {key.partition(".")[0] for key in given} - whole
    before: dict[str, Any] = {}
    after: dict[str, Any] = {}
    for key, value in (set or {}).items():
        if key not in in_part:
            after[key] = value
        elif _is_table(value):
            before[key], after[key] = {}, value
        else:
            before[key] = value
    return before | given | key_by_key(after, whole | in_part)


def key_by_key(changes: Mapping[str, Any], tables: Collection[str]) -> dict[str, Any]:
    """Spell out some tables as dotted keys, so that they leave the other keys as they are."""
    spelled: dict[str, Any] = {}
    for key, value in changes.items():
        if key in tables and _is_table(value):
            table = value.as_table() if isinstance(value, Settings) else value
            spelled |= {f"{key}.{name}": each for name, each in table.items()}
        else:
            spelled[key] = value
    return spelled


def _is_table(value: Any) -> bool:
    return isinstance(value, dict | Settings)
