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
    """Stops some examples from getting a label.

    >>> Filter(kind="selection", when={"predicted": "default"}, keep=0.05).when.predicted
    'default'
    """

    kind: Literal["selection", "trackability"]
    """`"selection"` or `"trackability"`."""
    when: When = Field(default_factory=When)
    """By default, every example."""
    keep: Plugin
    """The share of those that pass, or a function.

    A function is given the example and a random generator.
    """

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
    """The oracle gives some examples a wrong class.

    >>> Noise(rate=0.1, when={"class": "fraud"}, to="legitimate").rate
    0.1
    """

    rate: Share
    """The share of wrong labels."""
    when: When = Field(default_factory=When)
    """By default, every example."""
    to: Name | None = None
    """The class given. By default, any other."""

    def build(self, stream: Stream, key: str) -> feedback.Mistakes:
        correct = filters.FilterRule(key, self.when.build(stream, f"{key}.when"), 1 - self.rate)
        to = None if self.to is None else code_of(self.to, stream.schema.classes, f"{key}.to")
        return feedback.Mistakes(correct, to)


class Provisional(Settings):
    """A class is assumed while the label is out.

    >>> Provisional(after="30d", assume="legitimate").after
    '30d'
    """

    after: Span
    """The span to wait."""
    assume: Name | None = None
    """By default, the silent class of a one-sided log."""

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
    """Reviewers check cases, and so label them.

    >>> Review(staff=2, service=10, order="score", score="fraud").service.mean
    10.0
    """

    when: When = Field(default_factory=When)
    """By default, every example."""
    staff: Count | None = None
    """The number of reviewers. By default, no limit."""
    service: Delay = Field(default_factory=Delay)
    """The delay that a review takes. By default 0."""
    order: Literal["arrival", "score"] = "arrival"
    """Or `"score"`, highest first."""
    score: Name | None = None
    """The class whose probability is the score."""
    longest_wait: Span | None = None
    """The span after which a case leaves the queue."""
    top: Annotated[int, Field(ge=0)] | None = None
    """Review only so many of the highest scores."""
    per: Span | None = None
    """The span that `top` counts in."""
    untrackable: bool = False
    """Also review what a trackability filter stopped."""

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
