"""The values of each axis of a search, as changes to a scenario."""

import math
from numbers import Real
from typing import Any

from elise.core.errors import EliseError
from elise.core.time import DAY
from elise.lifecycle.plan import Plan
from elise.scenario.decision import Decision
from elise.scenario.learner import Learner
from elise.scenario.scenario import Scenario
from elise.scenario.settings import check_span, span
from elise.studies.advice.policy import ALARM, ALL, CORRECT, NEVER, OWN, Choice, Policy

_DETECTOR = "river.drift:ADWIN"  # where the scenario names none
_OTHER_AXES = ("window", "mature_after", "correct")  # keys of [learner]
_UNITS = {"d": DAY, "h": 3_600, "min": 60, "s": 1}
_NEARLY_INSTANT = 1e6


def span_setting(length: float, dated: bool) -> float | str:
    """Return a length of time as a setting, in the largest unit that gives wholes or halves.

    >>> span_setting(86_400 * 7, True), span_setting(5_400, True), span_setting(500.0, False)
    ('7d', '1.5h', 500)
    """
    if not dated or length == 0:
        return int(length) if length % 1 == 0 else length
    exact = (unit for unit, size in _UNITS.items() if length >= size and length % (size / 2) == 0)
    unit = next(exact, "s")
    return f"{length / _UNITS[unit]:.6f}".rstrip("0").removesuffix(".") + unit


class Choices:
    """Makes the choices of one scenario. Each sets its whole axis, whatever was set before."""

    def __init__(self, scenario: Scenario, plan: Plan) -> None:
        self._scenario, self._plan, self._dated = scenario, plan, plan.stream.dated
        self._learners: list[tuple[Learner, Choice]] = []
        self._own_options = set(scenario.learner.as_table()) - {"name", *_OTHER_AXES}
        # Where silence stands for a class, the wait is for that. Otherwise it is for slow labels.
        self.assumes = plan.stream.silent is not None or scenario.provisional is not None
        detector = scenario.detector
        self._waits_for_alarms = (
            scenario.episodes.every == NEVER
            and detector is not None
            and detector.on_alarm == "refit"
        )

    def of(self, axis: str, value: Any) -> Choice:
        return getattr(self, axis)(value)

    def as_set(self) -> Policy:
        """Return the policy that the scenario plays as it stands."""
        scenario, plan = self._scenario, self._plan
        every = ALARM if self._waits_for_alarms else scenario.episodes.every
        if every is None:
            every = "label" if plan.on_every_label else self.setting(plan.period)
        decision = scenario.decision or scenario.metrics.threshold
        own = {k: v for k, v in scenario.learner.as_table().items() if k not in _OTHER_AXES}
        return Policy(
            self.learner({"name": scenario.learner.name} | own),
            self.every(every),
            self.window(scenario.learner.window or ALL),
            self._wait_as_set(),
            self.decision(OWN if decision is None else decision),
        )

    def learner(self, table: dict[str, Any]) -> Choice:
        if misplaced := [key for key in _OTHER_AXES if table.get(key)]:
            raise EliseError(
                f"A learner to try has its own {misplaced[0]}, which the search would overrule. "
                "List it among the windows or the waits."
            )
        learner = Learner(**table)
        for known, choice in self._learners:
            if _same_learner(known, learner):
                return choice
        label = learner.label()
        namesakes = sum(known.label() == label for known, _ in self._learners)
        name = f"{label} {namesakes + 1}" if namesakes else label
        own = dict.fromkeys(self._own_options) | table
        changes = {"learner.name": table["name"]} | {f"learner.{k}": v for k, v in own.items()}
        column = getattr(self._scenario.stream, "score", None)
        words = f"use {name}" if column is None else f"use the column {column}"
        self._learners.append((learner, Choice(name, words, changes)))
        return self._learners[-1][1]

    def every(self, value: Any) -> Choice:
        changes = {"episodes.every": value} | ({"detector": None} if self._waits_for_alarms else {})
        if value == NEVER:
            return Choice(NEVER, "fit once and never again", changes, math.inf)
        if value == "label":
            return Choice("label", "learn from every label", changes, 0.0)
        if value == ALARM:
            detector = self._scenario.detector
            table = {"name": _DETECTOR} if detector is None else detector.as_table()
            changes = {"episodes.every": NEVER, "detector": table | {"on_alarm": "refit"}}
            return Choice(ALARM, "retrain on each alarm of the drift detector", changes)
        episodes = self._scenario.changed({"episodes": {"every": value}}).episodes
        zone = getattr(self._scenario.stream, "timezone", None)
        schedule = episodes.schedule(False, self._plan.timetable, self._plan.stream, zone)
        by_calendar = not hasattr(schedule, "first")
        name = str(value) if by_calendar else self._name(schedule.gap)
        return Choice(name, f"retrain every {name}", changes, schedule.gap)

    def window(self, value: Any) -> Choice:
        if value in (ALL, None):
            return Choice(ALL, "learn from all the past", {"learner.window": None}, math.inf)
        size = self._span(value, "window", ALL)
        name = self._name(size)
        return Choice(name, f"learn from the last {name}", {"learner.window": value}, size)

    def wait(self, value: Any) -> Choice:
        if value == CORRECT:
            changes = {"provisional": None, "learner.mature_after": None, "learner.correct": True}
            return Choice(CORRECT, "correct for the labels still out, with no wait", changes)
        size = self._span(value, "wait", CORRECT)
        name = self._name(size)
        if self.assumes:
            changes = {"learner.correct": None, "provisional.after": value}
            return Choice(name, f"wait {name} before silence counts", changes, size)
        words = f"learn only from rows that are {name} old" if size else "take labels as they come"
        return Choice(name, words, {"learner.correct": None, "learner.mature_after": value}, size)

    def decision(self, value: Any) -> Choice:
        changes: dict[str, Any] = {"decision": None, "metrics.threshold": None}
        if value in (OWN, None):
            return Choice(OWN, "take the learner's own answer", changes)
        given = value.as_table() if isinstance(value, Decision) else value
        decision = self._scenario.changed(changes | {"decision": given}).decision
        assert decision is not None
        table = decision.as_table()
        name = " ".join([str(table.pop("rule")), *(f"{k}={v}" for k, v in table.items())])
        key = "metrics.threshold" if decision.kind == "threshold" else "decision"
        changes[key] = given if table else decision.rule
        return Choice(name, f"decide by {decision.label()}", changes)

    def faster(self, speed: float) -> Choice:
        """Return labels that come so many times sooner. `inf` is at once."""
        scenario = self._scenario
        if speed < math.inf:
            name = "halved" if speed == 2 else f"{speed:g} times sooner"
            words = "delays halved" if speed == 2 else f"labels {name}"
        else:
            name, words = "instant", "instant labels"
            if not (scenario.filters or scenario.review):  # which `instant` would take away
                return Choice(name, words, {"instant": True}, speed)
        factor = min(speed, _NEARLY_INSTANT)
        before = scenario.verification.speed if scenario.verification else 1
        changes: dict[str, Any] = {"verification.speed": before * factor}
        if self.assumes and scenario.learner.mature_after:
            age = span(scenario.learner.mature_after, self._dated, "learner.mature_after")
            changes["learner.mature_after"] = self.setting(age / factor)
        return Choice(name, words, changes, speed)

    def setting(self, length: float) -> float | str:
        return span_setting(length, self._dated)

    def _wait_as_set(self) -> Choice:
        scenario = self._scenario
        if scenario.learner.correct:
            return self.wait(CORRECT)
        if scenario.provisional is not None:
            return self.wait(scenario.provisional.after)
        if not self.assumes:
            return self.wait(scenario.learner.mature_after or 0)
        at_horizon = self.wait(self.setting(self._plan.stream.horizon or 0))
        changes = at_horizon.changes | {"provisional.after": None, "provisional": None}
        return Choice(at_horizon.name, at_horizon.words, changes, at_horizon.size)

    def _span(self, value: Any, axis: str, word: str) -> float:
        try:
            checked = check_span(float(value) if isinstance(value, Real) else value)
        except (ValueError, EliseError):
            raise EliseError(
                f"{axis} has the value {value!r:.60}. Give a length of time, such as "
                f"{'30d' if self._dated else 500}, or {word!r}."
            ) from None
        return span(checked, self._dated, axis)

    def _name(self, length: float) -> str:
        return str(self.setting(length))


def _same_learner(one: Learner, other: Learner) -> bool:
    first, second = dict(one), dict(other)
    return first.keys() == second.keys() and all(
        first[key] is second[key]
        or (isinstance(first[key], str | Real) and first[key] == second[key])
        for key in first
    )
