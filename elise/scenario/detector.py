"""The table [detector]."""

from collections.abc import Callable
from math import inf
from typing import Any

from pydantic import ConfigDict, model_validator

from elise.core.errors import EliseError
from elise.core.parameters import parameters_of
from elise.core.seeds import Seeds
from elise.learners.capabilities import is_incremental
from elise.learners.detection.restarts import Restarts
from elise.learners.detection.watch import OnAlarm, Watch
from elise.lifecycle.timetable import Ticks, Timetable
from elise.scenario.episodes import round_ticks
from elise.scenario.plugins import make_object, resolve, short_name
from elise.scenario.settings import Plugin, Settings, Span, span

_CHECKS_BY_DEFAULT = 500


class Detector(Settings):
    """It is fed each prediction's error when the label arrives. Other keys go to it.

    A bare name or object is short for `name`.

    >>> Detector(name="river.drift:ADWIN", on_alarm="refit", delta=0.01).on_alarm
    'refit'
    """

    model_config = ConfigDict(extra="allow")

    name: Plugin
    """Such as `"river.drift:ADWIN"`."""
    on_alarm: OnAlarm = "reset"
    """Or `"refit"`, or `"nothing"`."""
    every: Span | None = None
    """With periodic episodes, the span between looks. By default, about 500 looks."""
    within: Span | None = None
    """A later alarm does not detect a drift. By default, until the next drift."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Detector) else {"name": value}

    def watch(self, seeds: Seeds, dated: bool) -> Watch:
        detector = self._make(seeds)
        if not (
            callable(getattr(detector, "update", None)) and hasattr(detector, "drift_detected")
        ):
            raise EliseError(
                f"detector.name: {short_name(self.name)} is no drift detector. One needs a method "
                "update(error) and an attribute drift_detected, as River's have."
            )
        within = inf if self.within is None else span(self.within, dated, "detector.within")
        return Watch(detector, self.on_alarm, within)

    def learner(self, make: Callable[[], Any], watch: Watch) -> Any:
        """An ordinary episode refits a learner that is not incremental, so it needs no wrapper."""
        learner = make()
        if self.on_alarm == "reset" or (self.on_alarm == "refit" and is_incremental(learner)):
            return Restarts(make, watch)
        return learner

    def checks(self, timetable: Timetable, dated: bool) -> Ticks:
        if self.every is None:
            return round_ticks(timetable, _CHECKS_BY_DEFAULT, dated)
        gap = span(self.every, dated, "detector.every")
        if gap == 0:
            raise EliseError("detector.every is 0. Give a longer span.")
        return Ticks(float(timetable[0]), gap)

    def _make(self, seeds: Seeds) -> Any:
        table, found = {"name": self.name} | (self.model_extra or {}), resolve(self.name)
        if isinstance(found, type) and "seed" in parameters_of(found):
            table.setdefault("seed", int(seeds.rng("detector").integers(2**31)))
        return make_object(table, "detector")
