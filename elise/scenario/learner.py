"""The table [learner]."""

from functools import partial
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from elise.core.errors import EliseError, suggest
from elise.scenario.plugins import find_learner, short_name
from elise.scenario.settings import Plugin, Settings, Span


class Learner(Settings):
    """Other keys go to the learner. A bare name or object is short for `name`.

    Changing `learner.name` keeps the window, and drops the old learner's own keys.

    >>> Learner(name="sklearn.tree:DecisionTreeClassifier", window="90d", max_depth=4).label()
    'DecisionTreeClassifier'
    """

    model_config = ConfigDict(extra="allow")

    name: Plugin = "cd3"
    """Or `cd3-latency`, `cut-tree`, `tree`, `forest`, `parzen`, `self-training`, `majority`,
    `latest-label`, or your own: `"mine.py:Mine"`, `"sklearn.naive_bayes:GaussianNB"`.

    `majority` predicts the commonest class so far or of the window, and `latest-label` that of the
    latest example whose label is back.
    """
    window: Span | None = None
    """The base keeps the examples classified within this span.

    A window limits `batch.base.examples()`. It cannot make a learner forget what it took from
    earlier batches.
    """
    window_examples: Annotated[int, Field(ge=1)] | None = None
    """The base keeps this many labelled examples, the latest classified."""
    mature_after: Span | None = None
    """Withhold labels until their examples are this old. In a one-sided log, by default the wait
    for silence.
    """
    weighted: bool = False
    """Give the learner inverse-probability weights."""
    cut: bool = False
    """Have it drop the labels from before a drift that it finds."""
    correct: bool = False
    """Train on corrected immature labels, in place of waiting."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Learner) else {"name": value}

    def label(self) -> str:
        wrappers = [key for key in ("cut", "correct") if getattr(self, key)]
        return "+".join([short_name(self.name), *wrappers])

    def make(self) -> Any:
        """Return a fresh learner that has not been started."""
        if not self.correct:
            return self.make_uncorrected()
        if self.name == "cd3":
            raise EliseError(
                "learner.correct fits a fresh learner at each episode, so cd3 would have nothing "
                'to purge. Set learner.name to "tree", or to another learner that takes weights.'
            )
        from elise.learners.correction.wrapper import Correction

        return Correction(self.make_uncorrected)

    def make_uncorrected(self) -> Any:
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
