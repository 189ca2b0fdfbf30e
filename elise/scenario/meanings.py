"""What each key of a table means, read from the docstring under its field."""

import ast
import inspect
import json
import textwrap
from dataclasses import dataclass
from itertools import pairwise
from typing import Any


@dataclass(frozen=True)
class Key:
    """A key, with its default as TOML writes it. That is None where no plain value says it."""

    field: str
    name: str
    default: str | None
    paragraphs: list[str]


def keys_of(table: Any) -> list[Key]:
    """Return the keys of a `Settings` class, inherited ones included.

    >>> from elise.scenario.delays import Delay
    >>> keys_of(Delay)[-1].name, keys_of(Delay)[-1].default
    ('speed', '1')
    """
    meanings: dict[str, str] = {}
    for each in reversed(table.__mro__):
        if each.__module__.startswith("elise."):  # a user's subclass may have no source
            meanings |= _field_docstrings(each)
    keys = []
    for name, field in table.model_fields.items():
        paragraphs = [" ".join(text.split()) for text in meanings.get(name, "").split("\n\n")]
        keys.append(Key(name, field.alias or name, as_toml(field.default), paragraphs))
    return keys


def with_keys(table: Any) -> str:
    """Return the docstring of a `Settings` class, followed by its keys."""
    lines = [inspect.cleandoc(vars(table)["__doc__"] or ""), ""]
    for key in keys_of(table):
        lines.append(key.field if key.default is None else f"{key.field} = {key.default}")
        for paragraph in key.paragraphs:
            lines += [f"    {line}" for line in textwrap.wrap(paragraph, 88)]
    return "\n".join(lines)


def _field_docstrings(table: type) -> dict[str, str]:
    found = {}
    (definition,) = ast.parse(inspect.getsource(table)).body
    assert isinstance(definition, ast.ClassDef)
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found


def as_toml(default: Any) -> str | None:
    if isinstance(default, float):
        return f"{default:g}"
    return json.dumps(default) if isinstance(default, str | int) else None
