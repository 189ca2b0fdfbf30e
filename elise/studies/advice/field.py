"""The field of a search: every combination of its lists, less those that cannot be played."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from elise.core import limits
from elise.core.errors import EliseError
from elise.lifecycle.plan import Plan
from elise.metrics.names import RANKED
from elise.studies.advice.choices import Choices
from elise.studies.advice.feeding import Feeding
from elise.studies.advice.policy import AXES, OWN, Lists, Policy
from elise.studies.requirements import Measure

OF_PROBABILITIES = (*RANKED, "log_loss")  # metrics that no decision rule changes
_NEAR = 1.2


def listed_choices(
    lists: dict[str, Sequence[Any] | None], choices: Choices, plan: Plan, measure: Measure
) -> Lists:
    """Return the lists that the user gave, checked."""
    given = {
        axis: list(dict.fromkeys(choices.of(axis, value) for value in values))
        for axis, values in lists.items()
        if values is not None
    }
    for axis, listed in given.items():
        if not listed:
            raise EliseError(f"The list {axis} is empty. Give a value, or leave the list out.")
        if plan.capabilities.fixed and axis in AXES[1:4] and "learner" not in given:
            raise EliseError(
                f"This model learns nothing, so {axis} would change no answer. Give a learner "
                "that is refitted, or search decision rules alone."
            )
    if len(given.get("decision", ())) > 1 and measure.metric in OF_PROBABILITIES:
        raise EliseError(
            f"No decision rule changes the {measure}. Set costs, as in --costs amount,5, or name "
            "a metric such as f1."
        )
    return given


def with_defaults(given: Lists, current: Policy, defaults: Lists) -> Lists:
    """Return a list for each axis. One that was not given also holds the current choice."""
    lists = {}
    for axis in AXES:
        own, suiting = getattr(current, axis), defaults.get(axis, [])
        others = [choice for choice in suiting if not _is_near(choice.size, own.size)]
        is_outdone = own.name == OWN and any(choice.name == "least-cost" for choice in suiting)
        lists[axis] = given.get(axis) or list(
            dict.fromkeys(others if is_outdone else [own, *others])
        )
    return lists


def _is_near(span: float, other: float) -> bool:
    """28d beside a current 1mo would double some runs, and tell nothing new."""
    return span / _NEAR <= other <= span * _NEAR


def playable(
    lists: Lists, given: Lists, current: Policy, feeding: Feeding
) -> tuple[list[Policy], dict[Policy, str]]:
    """Return the policies to choose among, and why each of the others is dropped."""
    n_policies = math.prod(map(len, lists.values()))
    limits.refuse_above(limits.POLICIES, n_policies, "Policies", "Shorten a list.")
    if reason := feeding.of(current).starves:
        raise EliseError(
            f"The current policy ({_named(current)}) cannot be played: {reason.rstrip('.')}. "
            "Give another with --current, or a longer log."
        )
    grid = list(dict.fromkeys([current, *(Policy(*picks) for picks in product(*lists.values()))]))
    for policy in sorted(grid, key=lambda policy: policy.wait.name):  # so that supplies are shared
        feeding.of(policy)
    dropped = {policy: why for policy in grid if (why := feeding.of(policy).starves)}
    policies = [policy for policy in grid if policy not in dropped]

    for axis, listed in sorted(lists.items(), key=lambda pair: pair[0] in given):
        for choice in listed:
            own = [policy for policy in grid if getattr(policy, axis) == choice]
            refusals = [feeding.refusals[policy] for policy in own if policy in feeding.refusals]
            if refusals and all(policy in dropped for policy in own):  # it never works
                if axis in given:
                    raise EliseError(f"{axis} = {choice.name}: {refusals[0]}")
                # Nobody asked for it, as for a tuned threshold among three classes.
                dropped = {policy: why for policy, why in dropped.items() if policy not in own}
                grid = [policy for policy in grid if policy not in own]
    if len(policies) < 2:
        reasons = "".join(f" With {_named(p)}, {why}." for p, why in list(dropped.items())[:3])
        raise EliseError(
            f"There is nothing to choose, as only the current policy is left.{reasons} "
            "List other periods, windows, waits or decision rules, or set costs."
        )
    return policies, dropped


def _named(policy: Policy) -> str:
    return ", ".join(f"{axis} {policy.names[axis]}" for axis in AXES[1:4])
