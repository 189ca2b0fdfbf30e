"""The setting `decision`: how probabilities become decisions."""

import re
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Annotated, Any, Self

from pydantic import PlainValidator, model_validator

from elise.core.errors import EliseError
from elise.lifecycle.decisions import thresholds
from elise.lifecycle.decisions.rules import Rule, Tuning
from elise.lifecycle.timetable import Timetable
from elise.metrics.scoring import Scoring
from elise.scenario.episodes import round_ticks
from elise.scenario.settings import Settings, Span, span

_TUNINGS_BY_DEFAULT = 50
_BY_COST = ("least-cost", "tuned")
_BY_RATE = re.compile(r"(?P<kind>alerts|fpr) *[=:] *(?P<number>\d*\.?\d+(e-\d+)?) *(?P<percent>%?)")


def _check_rule(value: Any) -> float | str:
    if value in _BY_COST:
        return str(value)
    if isinstance(value, str) and (found := _BY_RATE.fullmatch(value)):
        if not 0 < _rate(found) < 1:
            raise ValueError(f"the rate should be above 0 and below 100%, as in {found['kind']}=1%")
        return value
    if isinstance(value, str) and re.fullmatch(r"\d*\.?\d+(e-\d+)?", value):
        value = float(value)
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise ValueError(
        "should be 'least-cost', 'tuned', 'alerts=1%', 'fpr=1%' or a threshold from 0 to 1"
    )


def _rate(found: re.Match[str]) -> float:
    return float(found["number"]) / (100 if found["percent"] else 1)


class Decision(Settings):
    """How probabilities become decisions. A bare value is short for `rule`.

    >>> Decision(rule="alerts=1%", every="7d").label()
    'a threshold set to flag 1% of the rows'
    """

    rule: Annotated[float | str, PlainValidator(_check_rule)]
    """`"least-cost"`, `"tuned"`, `"alerts=1%"`, `"fpr=1%"` or a threshold."""
    every: Span | None = None
    """How often the threshold is set. By default, about 50 times."""
    window: Span | None = None
    """The span of rows that it is set on. By default, enough for 300 of the rarer class, or 25
    alerts.
    """
    wait: Span | None = None
    """The age at which a row's label counts. By default, when 95% of the slower class's have come.
    """

    @model_validator(mode="before")
    @classmethod
    def _read_the_short_form(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Decision) else {"rule": value}

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        unused = [] if self.reads_labels else ["wait"]
        if not self.remembers:
            unused += ["every", "window"]
        for key in unused:
            if getattr(self, key) is not None:
                raise ValueError(f"the rule {self.rule!r} has no use for {key}. Remove it")
        return self

    @property
    def kind(self) -> str:
        """One of threshold, least-cost, tuned, alerts and fpr."""
        if not isinstance(self.rule, str):
            return "threshold"
        return found["kind"] if (found := _BY_RATE.fullmatch(self.rule)) else self.rule

    @property
    def rate(self) -> float | None:
        return _rate(found) if (found := _BY_RATE.fullmatch(str(self.rule))) else None

    @property
    def remembers(self) -> bool:
        """Whether it goes by earlier predictions."""
        return self.kind not in ("threshold", "least-cost")

    @property
    def reads_labels(self) -> bool:
        return self.kind in ("tuned", "fpr")

    def label(self) -> str:
        """Return the rule in words."""
        if self.rate is not None:
            rows = "rows" if self.kind == "alerts" else "negative rows"
            return f"a threshold set to flag {100 * self.rate:g}% of the {rows}"
        if self.kind == "threshold":
            return f"a threshold of {self.rule:g}"
        return "a threshold tuned on past labels" if self.kind == "tuned" else "least expected cost"

    def build(self, scoring: Scoring, timetable: Timetable, dated: bool, refitted: bool) -> Rule:
        if not isinstance(self.rule, str):
            return Rule(scoring, self.rule)
        if self.kind in _BY_COST and scoring.fixed_costs is None:
            raise EliseError(
                f"The decision {self.rule!r} needs costs. Give those of a miss and of a false "
                "alarm, as in --costs amount,5 (metrics.costs)."
            )
        if self.kind == "least-cost":
            return Rule(scoring)
        if (
            self.kind == "tuned"
            and scoring.fixed_costs is not None
            and len(scoring.fixed_costs) > 2
        ):
            raise EliseError(
                f"The decision 'tuned' is between two classes, and there are "
                f"{len(scoring.fixed_costs)}. Use 'least-cost'."
            )
        return Rule(scoring, tuning=self._tuning(timetable, dated, refitted))

    def _tuning(self, timetable: Timetable, dated: bool, refitted: bool) -> Tuning:
        every, window, wait = (
            None if (value := getattr(self, key)) is None else span(value, dated, f"decision.{key}")
            for key in ("every", "window", "wait")
        )
        if 0 in (every, window):
            key = "every" if every == 0 else "window"
            raise EliseError(f"decision.{key} is 0. Give a longer span, or leave it out.")
        threshold_from: Any = thresholds.of_least_cost
        if (rate := self.rate) is not None:
            threshold_from = partial(thresholds.for_alerts, rate=rate)
            if self.kind == "fpr":
                threshold_from = partial(
                    thresholds.for_false_positives, rate=rate, refitted=refitted
                )
        schedule = round_ticks(timetable, _TUNINGS_BY_DEFAULT, dated)
        if every is not None:
            schedule = replace(schedule, gap=every)
        return Tuning(threshold_from, schedule, self.reads_labels, window, wait)
