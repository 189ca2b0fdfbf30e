"""The `when` of a case or a filter."""

from typing import Any

import numpy as np
from pydantic import Field, field_validator

from elise.core.errors import EliseError, suggest
from elise.lifecycle.conditions import Allowed, Condition
from elise.scenario.settings import Moment, Settings, moment
from elise.streams.schema import Attribute
from elise.streams.stream import Stream

Name = str | int | bool  # of a class or a nominal value, as TOML lets people write it


class Between(Settings):
    """A range that includes both ends.

    >>> When(attributes={"amount": Between(min=100)}).attributes["amount"].min
    100.0
    """

    min: Moment | None = None
    """The lowest number or date-time. By default there is none."""
    max: Moment | None = None
    """The highest."""

    def build(self, dated: bool, key: str) -> Allowed:
        low = -np.inf if self.min is None else moment(self.min, dated, f"{key}.min")
        high = np.inf if self.max is None else moment(self.max, dated, f"{key}.max")
        if low > high:
            raise EliseError(f"{key}: min is above max, so nothing can match. Swap them.")
        return Allowed(low=low, high=high)


class When(Settings):
    """Which examples a rule is for. All that is given must hold.

    >>> When(class_="fraud", attributes={"channel": ["web", "app"]}, time={"min": 500}).time.min
    500.0
    """

    class_: Name | list[Name] | None = Field(None, alias="class")
    """The true class, or a list."""
    predicted: Name | list[Name] | None = None
    """The predicted class, or a list."""
    time: Between | None = None
    """A range of classification times, with `min`, `max` or both, which are included."""
    attributes: dict[str, Any] = Field(default_factory=dict)
    """For each attribute, a value, a list or such a range."""

    @field_validator("attributes")
    @classmethod
    def _read_ranges(cls, attributes: dict[str, Any]) -> dict[str, Any]:
        return {
            name: Between.model_validate(value) if isinstance(value, dict) else value
            for name, value in attributes.items()
        }

    def build(self, stream: Stream, key: str) -> Condition:
        schema = stream.schema
        attributes = []
        for name, wanted in self.attributes.items():
            index = code_of(name, schema.names, f"{key}.attributes", "an attribute")
            allowed = _allowed(schema.attributes[index], wanted, f"{key}.attributes.{name}")
            attributes.append((index, allowed))
        return Condition(
            _among(self.class_, schema.classes, f"{key}.class", "a class"),
            _among(self.predicted, schema.classes, f"{key}.predicted", "a class"),
            self.time.build(stream.dated, f"{key}.time") if self.time else None,
            tuple(attributes),
        )


def code_of(name: object, names: Any, key: str, kind: str = "a class") -> int:
    """Return the position of a name. Letter case matters only where it tells two names apart."""
    text = str(name)
    if text in names:
        return names.index(text)
    folded = [known.casefold() for known in names]
    if folded.count(text.casefold()) == 1:
        return folded.index(text.casefold())
    raise EliseError(f"{key} names {text!r}, which is not {kind}. {suggest(text, names)}")


def _among(wanted: Any, names: tuple[str, ...], key: str, kind: str) -> Allowed | None:
    if wanted is None:
        return None
    return Allowed(tuple(code_of(name, names, key, kind) for name in _listed(wanted, key)))


def _allowed(attribute: Attribute, wanted: Any, key: str) -> Allowed:
    if attribute.values is not None:
        if isinstance(wanted, Between):
            raise EliseError(f"{key} is nominal, so it has no range. List the values that match.")
        return _among(wanted, attribute.values, key, "one of its values") or Allowed()
    if isinstance(wanted, Between):
        return wanted.build(False, key)
    values = _listed(wanted, key)
    if not all(isinstance(value, int | float) for value in values):
        raise EliseError(f"{key} is numeric; found {wanted!r}. Give numbers, or min and max.")
    return Allowed(tuple(values))


def _listed(wanted: Any, key: str) -> list[Any]:
    if wanted == []:
        raise EliseError(f"{key} is an empty list, so nothing can match. Remove it, or fill it.")
    return wanted if isinstance(wanted, list) else [wanted]
