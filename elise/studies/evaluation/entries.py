"""The runs of an evaluation: those asked for, and those that are set beside them."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from elise.core.arrays import Floats
from elise.lifecycle.plan import Plan
from elise.lifecycle.schedules import Once
from elise.scenario.planning import build_plan
from elise.scenario.scenario import Scenario
from elise.scenario.settings import span
from elise.studies.evaluation.start_up import StartUp, halfway, start_up, warm_at
from elise.studies.evaluation.supply import Supply
from elise.studies.sweeping.running import Variant

Role: TypeAlias = Literal["asked", "twin", "baseline", "early"]


class Entry(NamedTuple):
    """One line of the comparison."""

    learner: str
    role: Role
    labels: str  # how they come back: delayed, instant or early
    scenario: Scenario

    @property
    def variant(self) -> Variant:
        return Variant(self.scenario, {"learner": self.learner, "labels": self.labels})

    def changed(self, changes: dict[str, Any], **fields: Any) -> "Entry":
        return self._replace(scenario=self.scenario.changed(changes), **fields)


def with_companions(
    asked: list[Entry], plans: list[Plan], supply: Supply, fair_after: float | str | None
) -> tuple[list[Entry], StartUp]:
    """Add the twins, the baselines and the early variants, and find when scoring can start.

    Where delays differ by class, learners wait until a row is `fair_after` old, if they can.
    """
    first, true_until = plans[0], plans[0].stream.true_until
    end = true_until if first.first_at <= true_until < first.last_at else first.last_at
    times, twins, early = first.timetable[:], [], []
    asked, learned_at = list(asked), [supply.learned_at(plan) for plan in plans]
    for index, (entry, plan) in enumerate(zip(asked, plans, strict=True)):
        if entry.labels == "instant" or not plan.reads_labels:
            continue
        if (
            fair_after
            and not plan.capabilities.fixed
            and (waiting := _waiting(entry, plan, learned_at[index], fair_after, supply, end))
        ):
            early.append(entry._replace(role="early", labels="early"))
            asked[index], learned_at[index] = waiting
        twin = entry.changed({"instant": True}, role="twin", labels="instant")
        if _can_differ(entry, learned_at[index], twin, supply):
            twins.append(twin)
    names = [entry.learner for entry in asked]
    baselines = [entry for entry in _baselines(asked[0]) if entry.learner not in names]

    others = [supply.learned_at(build_plan(entry.scenario)) for entry in baselines]
    # A run that has no answer by the end gets no score, and the others do not wait for it.
    in_time = [at for own in [*learned_at, *others] if (at := warm_at(supply, own, end)) <= end]
    warm = max(first.first_at, first.scoring.score_from, *in_time)
    start = start_up(supply, learned_at, warm, halfway(times, warm, end))
    if first.scoring.score_from > -np.inf:  # the user's own moment, if all have an answer by then
        start = StartUp(warm, worn_off=start.worn_off and start.ends_at <= warm)
    return [*asked, *twins, *baselines, *early], start


def is_brief(wait: float | str, plan: Plan) -> bool:
    """Tell whether a wait for labels would hardly change an episode."""
    periodic = not (plan.on_every_label or isinstance(plan.schedule, Once))
    return periodic and span(wait, plan.stream.dated, "mature_after") < plan.period / 2


def _waiting(
    entry: Entry,
    plan: Plan,
    learned_at: Floats,
    fair_after: float | str,
    supply: Supply,
    end: float,
) -> tuple[Entry, Floats] | None:
    """Return a learner that waits for whole cohorts, and when it learns each label.

    None where waiting is pointless or starves it.
    """
    age = span(fair_after, plan.stream.dated, "mature_after")
    staleness = 0 if isinstance(plan.schedule, Once) else plan.period
    starves = age + staleness > (plan.context.window or np.inf)
    provided_for = plan.feedback.mature_after is not None or entry.scenario.learner.correct
    if provided_for or is_brief(fair_after, plan) or starves:
        return None
    waiting = entry.changed({"learner.mature_after": fair_after})
    learned_later = supply.learned_at(build_plan(waiting.scenario))
    latest = halfway(plan.timetable[:], warm_at(supply, learned_at, end), end)
    in_time = warm_at(supply, learned_later, end) <= latest
    return (waiting, learned_later) if in_time else None


def _can_differ(entry: Entry, learned_at: Floats, twin: Entry, supply: Supply) -> bool:
    """Tell whether instant labels would put anything else into any episode."""
    scenario = entry.scenario
    if scenario.filters or scenario.review or scenario.provisional or scenario.repeats > 1:
        return True
    plan = build_plan(twin.scenario)
    same = np.array_equal(learned_at, supply.instant().learned_at(plan))
    others_read = plan.selector is not None or plan.reads_labels_as_they_come
    return others_read or plan.stream.revises or not same


def _baselines(asked: Entry) -> list[Entry]:
    """Return the baselines in a learner's world, with nothing that tunes a learner."""
    scenario = asked.scenario
    untuned = {"learner": {"name": "majority"}, "active": None}
    untuned |= {"metrics.threshold": None, "decision": None, "detector": None}
    majority = scenario.changed(untuned | {"learner.mature_after": scenario.learner.mature_after})
    baselines = [Entry("majority", "baseline", asked.labels, majority)]
    if scenario.review is None:  # reviewers may go by probabilities, and it has none
        on_every_label = {"episodes.every": None, "episodes.start": None}
        latest = majority.changed({"learner.name": "latest-label"} | on_every_label)
        baselines.append(Entry("latest-label", "baseline", asked.labels, latest))
    return baselines
