"""Metrics by name, and the tests that `--require` puts to them."""

import operator
import re
from typing import NamedTuple

from elise.core.errors import EliseError, suggest
from elise.metrics.names import AT_RATE, FADED, FROM_COSTS, METRICS, WITH_CLASS
from elise.metrics.ranges import range_of
from elise.metrics.scoring import Scoring
from elise.results.wording import figure, metric_name
from elise.scenario.conditions import code_of

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_TEST = re.compile(rf"(?P<metric>.+?) *(?P<sign>[<>]=?) *(?P<bound>{_NUMBER}) *(?P<unit>%?)")


class Measurable(NamedTuple):
    """What the name of a metric may refer to."""

    classes: tuple[str, ...]
    scoring: Scoring
    metrics: tuple[str, ...] | None = None  # by default, all that a run stores

    @property
    def names(self) -> tuple[str, ...]:
        return self.metrics or (*METRICS, *(own.name for own in self.scoring.extras.own))


class Measure(NamedTuple):
    """A metric, with its class if it has one for each."""

    metric: str
    class_name: str | None = None

    @classmethod
    def named(cls, text: str, among: Measurable) -> "Measure":
        """Read "kappa" or "recall:fraud". Without a class, recall is that of the positive one."""
        metric, _, name = text.strip().partition(":")
        metric, classes = metric.lower(), among.classes
        if metric not in among.names:
            here = " here" if metric in METRICS else ""
            hint = suggest(metric, among.names)
            raise EliseError(f"There is no metric {metric!r:.60}{here}. {hint}")
        if metric in FROM_COSTS and among.scoring.fixed_costs is None:
            raise EliseError(f"The metric {metric} needs costs. Set metrics.costs.")
        if metric in FADED and among.scoring.extras.fading is None:
            raise EliseError(
                f"The metric {metric} needs a factor. Set metrics.fading, say to 0.99."
            )
        if metric == AT_RATE and among.scoring.extras.false_positive_rate is None:
            raise EliseError(
                f"The metric {metric} needs a rate. Set metrics.false_positive_rate, say to 0.01."
            )
        if metric not in WITH_CLASS:
            if name:
                raise EliseError(f"{metric} is not measured for each class. Leave out ':{name}'.")
            return cls(metric)
        if name:
            return cls(metric, classes[code_of(name, classes, "The metric")])
        if among.scoring.positive is None:
            raise EliseError(f"{metric} needs one of the classes, as in {metric}:{classes[0]}.")
        return cls(metric, classes[among.scoring.positive])

    def __str__(self) -> str:
        of_class = "" if self.class_name is None else f" for {self.class_name!r}"
        return metric_name(self.metric) + of_class


class Requirement(NamedTuple):
    text: str
    measure: Measure
    sign: str
    bound: float

    @classmethod
    def parse(cls, text: str, among: Measurable) -> "Requirement":
        test = _TEST.fullmatch(text.strip()[:1000])
        if test is None:
            raise EliseError(
                f"require is {text!r:.80}. Write a metric, one of >=, <=, > and <, and a number, "
                "in quotes on the command line: 'roc_auc>=0.7'."
            )
        measure, bound = Measure.named(test["metric"], among), float(test["bound"])
        if test["unit"]:
            bound = float(f"{bound / 100:.15g}")
        if bound > range_of(measure.metric)[1]:
            raise EliseError(
                f"require is {text!r}, but {measure.metric} is never above 1. "
                f"Write {bound / 100:g} or {bound:g}%."
            )
        return cls(text.strip(), measure, test["sign"], bound)

    def holds_for(self, value: float) -> bool:
        return bool(_SIGNS[self.sign](value, self.bound))

    def why_unmet(self, learner: str, value: float | None, reason: str | None) -> str | None:
        """Return a sentence, or None if the value passes. One that is undefined never does."""
        if value is not None and self.holds_for(value):
            return None
        if value is None:
            found = f"undefined, as {reason}"
        elif (found := figure(self.measure.metric, value)) == figure(
            self.measure.metric, self.bound
        ):
            found = f"{value:.10g}"
        return f"{learner} fails {self.text}: its {self.measure} is {found}."
