"""The current policy: as it was stated, and a stand-in for what was not."""

import math
from typing import Any

from elise.lifecycle.plan import Plan
from elise.scenario.scenario import Scenario
from elise.studies.advice.choices import Choices
from elise.studies.advice.defaults import usual_period
from elise.studies.advice.policy import AXES, Choice, Lists, Policy
from elise.studies.requirements import Measure


def unstated_axes(scenario: Scenario, current: dict[str, Any]) -> list[str]:
    learner = scenario.learner
    stated = {
        "every": scenario.episodes.every,
        "window": learner.window or learner.window_examples,
        "wait": scenario.provisional or learner.correct or learner.mature_after,
        "decision": scenario.decision or scenario.metrics.threshold,
    }
    return [axis for axis, value in stated.items() if value is None and axis not in current]


def current_policy(
    choices: Choices,
    current: dict[str, Any],
    assumed: list[str],
    given: Lists,
    measure: Measure,
    plan: Plan,
    retrain_cost: float,
) -> Policy:
    """What a stated policy leaves out has the default of its setting, as in any run.

    Where nothing is stated, the stand-in is a policy that the user allows and a team might run. A
    gain over one that flags at even odds would flatter any advice, as would one over paying for a
    refit on every label.
    """
    named = {axis: choices.of(axis, current[axis]) for axis in AXES[1:] if axis in current}
    policy = choices.as_set()._replace(**named)
    if retrain_cost and "every" in assumed and policy.every.name == "label":
        policy = policy._replace(every=choices.every(choices.setting(usual_period(plan))))
    if not set(assumed) >= {"every", "window", "wait"}:
        return policy
    can_tune = len(plan.context.classes) == 2 and plan.capabilities.gives_probabilities
    if "decision" in assumed and measure.metric == "cost" and can_tune and plan.sends_ahead:
        policy = policy._replace(decision=choices.decision("tuned"))
    allowed = {a: _nearest(given[a], getattr(policy, a)) for a in assumed if a in given}
    return policy._replace(**allowed)


def _nearest(listed: list[Choice], default: Choice) -> Choice:
    if default in listed:
        return listed[listed.index(default)]
    sized = [choice for choice in listed if not math.isnan(choice.size)]
    if math.isnan(default.size) or not sized:
        return listed[0]
    if default.size == math.inf:
        return max(sized, key=lambda choice: choice.size)
    return min(sized, key=lambda choice: abs(choice.size - default.size))
