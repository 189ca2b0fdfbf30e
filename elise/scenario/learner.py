"""The tables [learner] and [episodes]."""

import math
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, PlainValidator, model_validator

from elise.core.errors import EliseError, suggest
from elise.scenario.plugins import find_learner, short_name
from elise.scenario.settings import Plugin, Settings, Span, check_span, span

_EPISODES_BY_DEFAULT = 50
_ROUND_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 5760, 10080, 20160)


class Learner(Settings):
    """Keys other than these go to the learner. A bare name or object is short for `name`."""

    model_config = ConfigDict(extra="allow")

    name: Plugin = "cd3"
    window: Span | None = None
    window_examples: Annotated[int, Field(ge=1)] | None = None
    mature_after: Span | None = None
    weighted: bool = False
    cut: bool = False

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Learner) else {"name": value}

    def label(self) -> str:
        return short_name(self.name) + "+cut" * self.cut

    def make(self) -> Any:
        """Return a fresh learner that has not been started."""
        from elise.learners.adapters.adapt import adapt

        options = self.model_extra or {}
        make = partial(adapt, find_learner(self.name), options)
        try:
            learner = make()
        except EliseError as error:
            for key in options:  # perhaps it was meant for us
                hint = suggest(key, type(self).model_fields)
                if f"learner.{key} is not a setting" in str(error) and hint.startswith("Did"):
                    raise EliseError(f"learner: unknown key {key!r}. {hint}") from None
            raise
        if not self.cut:
            return learner
        from elise.learners.cut.wrapper import Cut

        return Cut(make)


def _check_every(value: Any) -> float | str:
    if not (isinstance(value, str) and value.isalpha()):
        return check_span(value)
    if value != "label":
        raise ValueError(f"should be 'label' or a length of time; found {value!r}")
    return value


class Episodes(Settings):
    """When the learner learns, and on how many held-out examples it is tested."""

    every: Annotated[float | Literal["label"] | str, PlainValidator(_check_every)] | None = None
    test: Annotated[int, Field(ge=0, le=10_000_000)] | None = None
    test_every: Span | None = None  # with an episode on every label

    def period(self, on_every_label: bool, length: float, dated: bool) -> float:
        """Return the time between periodic episodes or, failing those, between tests."""
        if self.test_every is not None and not on_every_label:
            raise EliseError(
                "episodes.test_every is for every = 'label'. Periodic episodes are all tested."
            )
        key, given = ("test_every", self.test_every) if on_every_label else ("every", self.every)
        if given is None:
            return round_period(length / _EPISODES_BY_DEFAULT, dated)
        period = span(given, dated, f"episodes.{key}")
        if period == 0:
            raise EliseError(f"episodes.{key} is 0. Give a longer period, or every = 'label'.")
        return period


def round_period(period: float, dated: bool) -> float:
    """Return the nearest period that a person would choose.

    >>> round_period(180, dated=False), round_period(7.3 * 86_400, dated=True) / 86_400
    (200.0, 7.0)
    """
    if period <= 0:
        return 1.0
    unit = 86_400 if dated and period >= 60 else 1
    power = 10.0 ** math.floor(math.log10(period / unit))
    choices = [step * power * unit for step in (1, 2, 5, 10)]
    if dated and 60 <= period < 20 * 86_400:
        choices = [60.0 * minutes for minutes in _ROUND_MINUTES]
    return min(choices, key=lambda choice: abs(math.log(choice / period)))
