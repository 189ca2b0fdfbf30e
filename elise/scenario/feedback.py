"""The tables [[filters]], [[noise]], [provisional] and [review]."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from elise.core.errors import EliseError
from elise.lifecycle import feedback, filters, review
from elise.lifecycle.timetable import Ticks
from elise.scenario.conditions import Name, When, code_of
from elise.scenario.delays import Delay
from elise.scenario.plugins import split
from elise.scenario.settings import Plugin, Settings, Share, Span, span
from elise.scenario.world import World
from elise.streams.stream import Stream

Count = Annotated[int, Field(ge=1, le=1_000_000)]


class Filter(Settings):
    """Of the examples that match, only the share `keep` can get a label."""

    kind: Literal["selection", "trackability"]
    when: When = Field(default_factory=When)
    keep: Plugin  # or a function of the example and a random generator

    @field_validator("keep")
    @classmethod
    def _check_keep(cls, keep: Any) -> Any:
        share = isinstance(keep, int | float) and 0 <= keep <= 1
        name, _ = split(keep)
        if not (share or callable(name) or (isinstance(name, str) and ":" in name)):
            raise ValueError("should be a share from 0 to 1, or a function")
        return keep

    def build(self, world: World, key: str) -> filters.FilterRule:
        keep = self.keep
        if not isinstance(keep, int | float):
            keep = world.function(keep, key, "keep", most=1)
        return filters.FilterRule(key, self.when.build(world.stream, f"{key}.when"), keep)


class Noise(Settings):
    """The oracle gives a wrong class to the share `rate` of the examples that match."""

    rate: Share
    when: When = Field(default_factory=When)
    to: Name | None = None  # by default, any other class

    def build(self, stream: Stream, key: str) -> feedback.Mistakes:
        correct = filters.FilterRule(key, self.when.build(stream, f"{key}.when"), 1 - self.rate)
        to = None if self.to is None else code_of(self.to, stream.schema.classes, f"{key}.to")
        return feedback.Mistakes(correct, to)


class Provisional(Settings):
    """An example with no label `after` this long is delivered with the class `assume`."""

    after: Span
    assume: Name | None = None  # by default, the silent class of a one-sided log

    def build(self, stream: Stream) -> feedback.Assumption:
        assumed = stream.silent
        if self.assume is not None:
            assumed = code_of(self.assume, stream.schema.classes, "provisional.assume")
        if assumed is None:
            raise EliseError(
                "provisional.assume is missing. Name the class that no label by then stands for."
            )
        return feedback.Assumption(span(self.after, stream.dated, "provisional.after"), assumed)


class Review(Settings):
    """Reviewers check the examples that match, or only the `top` scores of each period."""

    when: When = Field(default_factory=When)
    staff: Count | None = None  # by default, nobody has to wait
    service: Delay = Field(default_factory=Delay)
    order: Literal["arrival", "score"] = "arrival"
    score: Name | None = None  # the class whose probability is the score
    longest_wait: Span | None = None
    top: Annotated[int, Field(ge=0)] | None = None
    per: Span | None = None
    untrackable: bool = False

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if (self.top is None) != (self.per is None):
            raise ValueError("top and per go together: the top so many cases per period")
        if self.staff is None and (self.longest_wait is not None or self.order == "score"):
            raise ValueError("there is no queue to order or to wait in. Set staff")
        if self.score is None and (self.order == "score" or self.top is not None):
            raise ValueError("score is missing. Name the class whose probability ranks the cases")
        return self

    def build(self, world: World, first_at: float, only_path: bool) -> review.ReviewPolicy:
        stream = world.stream
        dated, classes, days = stream.dated, stream.schema.classes, None
        if self.per is not None:
            days = Ticks(0.0 if dated else first_at, span(self.per, dated, "review.per"))
            if days.gap == 0:
                raise EliseError(
                    "review.per is 0. Give the period in which `top` cases are picked."
                )
        longest_wait = np.inf
        if self.longest_wait is not None:
            longest_wait = span(self.longest_wait, dated, "review.longest_wait")
        if "never" in [case.distribution for case in (self.service, *self.service.cases)]:
            raise EliseError("review.service cannot be 'never'. Narrow review.when instead.")
        return review.ReviewPolicy(
            when=self.when.build(stream, "review.when"),
            service=self.service.build(world, "review.service"),
            staff=self.staff,
            by_score=self.order == "score",
            score=None if self.score is None else code_of(self.score, classes, "review.score"),
            longest_wait=longest_wait,
            top=self.top,
            days=days,
            untrackable=self.untrackable,
            only_path=only_path,
        )
