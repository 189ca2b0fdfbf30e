"""Matching what a model's owner calls a class with the text that ELISE keeps."""

from collections.abc import Iterable
from typing import Any

from elise.core.errors import EliseError
from elise.learners.protocol import Context
from elise.streams.schema import value_of


def class_one(context: Context) -> int:
    """Return the code of the class that a model with two classes knows as 1."""
    return 1 if context.positive is None else context.positive


def codes_named(labels: Iterable[Any], context: Context, where: str) -> list[int]:
    """Return the classes that a model or its settings name.

    Where neither of two classes goes by 0 or 1, these mean the negative and the positive class.
    """
    labels, classes = list(labels), context.classes
    found = [_position(str(label), classes) for label in labels]
    if None not in found:
        return [code for code in found if code is not None]
    zero_or_one_is_a_name = any(value_of(name) in (0, 1) for name in classes)
    if len(classes) == 2 and not zero_or_one_is_a_name and set(labels) <= {0, 1}:
        return [class_one(context) if label else 1 - class_one(context) for label in labels]
    raise EliseError(
        f"{where} has the class {str(labels[found.index(None)])!r}, but the classes of the "
        f"stream are {', '.join(classes)}. Make the two agree."
    )


def _position(name: str, names: tuple[str, ...]) -> int | None:
    if name in names:
        return names.index(name)
    values = [value_of(known) for known in names]
    return values.index(value_of(name)) if values.count(value_of(name)) == 1 else None
