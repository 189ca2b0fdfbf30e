"""When each policy's learner would get its labels, worked out before anything is played."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from elise.base.running.retained import LearnerWindow
from elise.core.arrays import Floats
from elise.core.time import format_moment
from elise.lifecycle.plan import Plan
from elise.scenario.playing import Refused, plan_of
from elise.scenario.scenario import Scenario
from elise.studies.advice.policy import ALL, Choice, Policy
from elise.studies.evaluation.design import STARVED
from elise.studies.evaluation.start_up import halfway, start_up, warm_at
from elise.studies.evaluation.supply import Supply


class Feed(NamedTuple):
    """How one schedule, window and wait supply a learner."""

    starves: str | None  # why it is too little to learn from
    warm_at: float = -np.inf
    worn_off_at: float = -np.inf  # when its start-up is over
    episodes: Floats = np.empty(0)  # those that take a label


class Feeding:
    def __init__(self, scenario: Scenario, plan: Plan, as_set: Policy) -> None:
        self._scenario, self.times = scenario, plan.timetable[:]
        self._window_as_set = as_set.window.name
        true_until = plan.stream.true_until
        self.end = true_until if plan.first_at <= true_until < plan.last_at else plan.last_at
        self.refusals: dict[Policy, str] = {}  # settings that do not go together
        self.memoryless: dict[Policy, bool] = {}
        self._latest: tuple[tuple[Choice, Choice], Supply] | None = None  # each is large
        self._by_supply: dict[tuple[Choice, ...], Feed] = {}
        self._by_policy: dict[Policy, Feed] = {}

    def of(self, policy: Policy) -> Feed:
        if policy not in self._by_policy:
            self._by_policy[policy] = self._feed(policy)
        return self._by_policy[policy]

    def make_room(self) -> None:
        self._latest = None

    def _supply(self, policy: Policy, plan: Plan) -> Supply:
        way = policy.wait, policy.speed
        if self._latest is None or self._latest[0] != way:
            self.make_room()
            self._latest = way, Supply.of(plan)
        return self._latest[1]

    def _feed(self, policy: Policy) -> Feed:
        scenario = self._scenario.changed(policy.changes)
        try:
            plan = plan_of(scenario)
        except Refused as refusal:
            if policy.wait.size >= policy.window.size:
                return Feed("every label would leave the window before the wait is over")
            self.refusals[policy] = str(refusal)
            return Feed(str(refusal))
        learner = plan.capabilities
        if learner.fixed:
            return Feed(None)
        if not learner.uses_examples and policy.window.name not in (ALL, self._window_as_set):
            self.refusals[policy] = (
                f"{policy.learner.name} keeps what it has learned, so no window can make it "
                "forget. Give a learner that is refitted."
            )
            return Feed(self.refusals[policy])
        remembers = scenario.decision is not None and scenario.decision.remembers
        self.memoryless[policy] = learner.memoryless and not (
            remembers or scenario.processes or plan.on_every_label or not plan.sends_ahead
        )
        whole = (*policy[1:4], policy.speed)
        if whole not in self._by_supply:
            supply = self._supply(policy, plan)
            # With no period, the one fit comes when scoring starts, and takes all that is due.
            plan = plan if policy.is_periodic else replace(plan, on_every_label=True)
            self._by_supply[whole] = self._supplied(supply, plan)
        return self._by_supply[whole]

    def _supplied(self, supply: Supply, plan: Plan) -> Feed:
        shares = supply.shares_in_window(plan) if plan.context.window is not None else {}
        names = plan.context.classes
        if starved := [repr(names[code]) for code, share in shares.items() if share < STARVED]:
            return Feed(
                f"nearly all labels of {' and '.join(starved)} come too late for the window"
            )
        learned_at = supply.learned_at(plan)
        window = LearnerWindow(plan.context.window)
        in_time = window.holds(supply.classified_at, learned_at.clip(max=plan.last_at))
        taken_at = np.where(in_time, learned_at, np.inf)
        middle = halfway(self.times, plan.first_at, self.end)
        if len(np.unique(supply.classes[taken_at <= middle])) < 2:
            moment = format_moment(middle, plan.stream.dated)
            return Feed(f"it has no labels of two classes by {moment}, halfway through the rows")
        warm = warm_at(supply, taken_at, self.end)
        worn_off_at = start_up(supply, [learned_at], warm, np.inf).ends_at
        return Feed(None, warm, worn_off_at, np.unique(taken_at[taken_at < np.inf]))
