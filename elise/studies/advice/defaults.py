"""The lists that suit a log, from its length, its delays and what is measured."""

import math
from typing import Any

import numpy as np

from elise.core.time import DAY
from elise.lifecycle.plan import Plan
from elise.scenario.episodes import round_period
from elise.scenario.playing import plan_of
from elise.scenario.scenario import Scenario
from elise.streams.tables.class_delays import differ_by_class
from elise.studies.advice.choices import Choices
from elise.studies.advice.policy import ALL, CORRECT, NEVER, Lists
from elise.studies.evaluation.supply import Supply
from elise.studies.requirements import Measure

_ROUND = (1, 1.5, 2, 3, 4.5, 6, 9, 10)
_MOST_EPISODES = 50
_FEWEST_EPISODES = 6
_WINDOWS = (1 / 20, 1 / 8, 3 / 10)  # of the log, beyond the wait
_LONGEST_WINDOW = 0.6
_SHARES_BACK = (0.5, 0.8, 0.95)  # of the reports, at each wait
_MOVED_BY_A_THRESHOLD = ("f1", "balanced_accuracy", "kappa", "mcc", "g_mean")


def default_lists(
    scenario: Scenario, plan: Plan, choices: Choices, measure: Measure, given: Lists
) -> Lists:
    """Return the choices to try on each axis. Windows and periods suit the waits that are given."""
    learner, supply = plan.capabilities, _unhurried_supply(scenario, plan)
    lists: dict[str, list[Any]] = {}
    if learner.gives_probabilities:
        lists["decision"] = _decisions(plan, supply, measure)
    if not learner.fixed:
        waits = _waits(plan, supply, choices.assumes)
        lists["wait"] = list(map(choices.setting, waits))

        waits = [wait.size for wait in given.get("wait", []) if wait.name != CORRECT] or waits
        usual_wait = float(np.median(waits or [0]))
        if not choices.assumes and len(supply.classes):
            # A short window can live on the quick labels, however long the slow ones take.
            delays = supply.delays
            usual_wait = max(min(waits or [0]), float(np.quantile(delays, 0.25)))
        length = min(plan.last_at, plan.stream.true_until) - plan.first_at
        lists["every"] = [*map(choices.setting, _periods(plan, length - usual_wait)), NEVER]
        if learner.uses_examples and length > 0:
            lists["window"] = [*map(choices.setting, _windows(plan, length, usual_wait)), ALL]
    return {axis: [choices.of(axis, value) for value in lists[axis]] for axis in lists}


def round_span(length: float, dated: bool) -> float:
    """Return the nearest window or wait that a person would choose.

    >>> round_span(52 * 86_400, dated=True) / 86_400, round_span(7_400, dated=False)
    (60.0, 9000.0)
    """
    unit = next((size for size in (DAY, 3_600, 60) if dated and length >= size), 1)
    power = 10.0 ** math.floor(math.log10(length / unit))
    steps = [step * power for step in _ROUND]
    steps = [step for step in steps if step % 1 == 0] if power == 1 else steps
    return unit * round(min(steps, key=lambda step: abs(math.log(step * unit / length))), 12)


def _unhurried_supply(scenario: Scenario, plan: Plan) -> Supply:
    """Return the labels as the world gives them, with none assumed."""
    if plan.capabilities.fixed:  # no wait is searched
        return Supply.of(plan)
    plain = {"provisional": None, "learner": {"name": "majority"}, "active": None, "review": None}
    plain |= {"decision": None, "metrics.threshold": None, "detector": None}
    return Supply.of(plan_of(scenario.changed(plain)))


def usual_period(plan: Plan) -> float:
    return round_period((plan.last_at - plan.first_at) / _MOST_EPISODES, plan.stream.dated)


def _periods(plan: Plan, length: float) -> list[float]:
    """Each is twice the one before, so that the slower schedules share all their fits."""
    shortest = usual_period(plan)
    longer = [shortest * factor for factor in (2, 4, 8)]
    return [shortest, *(period for period in longer if period * _FEWEST_EPISODES <= length)]


def _windows(plan: Plan, length: float, wait: float) -> list[float]:
    """A window that the rows of the choice never outgrow could not be told from none."""
    windows = [round_span(wait + share * length, plan.stream.dated) for share in _WINDOWS]
    return [window for window in windows if window < _LONGEST_WINDOW * length]


def _waits(plan: Plan, supply: Supply, assumes: bool) -> list[float]:
    """Return none where every class takes as long, since waiting then only makes a model older."""
    stream = plan.stream
    delays = supply.delays
    if assumes:
        provisional = plan.feedback.provisional
        delays = delays[supply.classes != (provisional.assumed if provisional else stream.silent)]
        if not delays.any():
            return []
        waits = [round_span(w, stream.dated) for w in np.quantile(delays, _SHARES_BACK) if w > 0]
        if stream.silent is None or stream.horizon is None:
            return sorted(set(waits))
        return sorted({*(wait for wait in waits[:-1] if wait < stream.horizon), stream.horizon})
    if not delays.any() or not differ_by_class(delays, supply.classes):
        return []
    slowest = max(np.quantile(delays[rows], 0.95) for rows in supply.common_classes().values())
    return sorted({0.0, *(round_span(share * slowest, stream.dated) for share in (0.5, 1))})


def _decisions(plan: Plan, supply: Supply, measure: Measure) -> list[Any]:
    if measure.metric == "cost":
        return ["least-cost", "tuned"]
    if measure.metric not in _MOVED_BY_A_THRESHOLD or plan.scoring.positive is None:
        return []
    rate = float(np.mean(supply.classes == plan.scoring.positive)) if len(supply.classes) else 0
    return [float(f"{p:.1g}") for p in (rate, math.sqrt(rate / 2)) if 0 < p < 0.45]
