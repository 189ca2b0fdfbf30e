"""A search, worked out and checked before anything is played."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from elise.core.errors import EliseError, suggest
from elise.core.words import counted
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.time_blocks import has_fixed_rows
from elise.results.measures import metric_that_matters
from elise.scenario.playing import plan_of
from elise.scenario.scenario import Scenario
from elise.scenario.settings import moment, moment_setting
from elise.streams.tables.file_stream import FileStream
from elise.studies.advice.choices import Choices
from elise.studies.advice.current import current_policy, unstated_axes
from elise.studies.advice.defaults import default_lists
from elise.studies.advice.feeding import Feeding
from elise.studies.advice.field import OF_PROBABILITIES, listed_choices, playable, with_defaults
from elise.studies.advice.policy import AXES, Lists, Policy
from elise.studies.evaluation.start_up import halfway
from elise.studies.evaluation.supply import Supply
from elise.studies.log_caveats import how_to_score_more
from elise.studies.requirements import Measurable, Measure

FEWEST_REPEATS = 5  # of a stream that is drawn, for the choice and again for the gain
_FEWEST_ROWS = 100


class SearchPart(NamedTuple):
    """The rows of the choice or of the gain: a stretch of a log, or some draws of a world."""

    name: str
    since: float
    until: float
    first_repeat: int = 0


@dataclass(frozen=True)
class SearchDesign:
    scenario: Scenario  # which each policy changes
    plan: Plan
    as_set: Policy  # what that scenario plays unchanged
    choices: Choices
    feeding: Feeding
    lists: Lists  # the current choice is among them only if listed
    current: Policy
    assumed: list[str]  # the axes of the current policy that nobody stated
    policies: list[Policy]  # that can be played, the current one included
    starving: dict[Policy, str]
    earlier: SearchPart
    later: SearchPart
    measure: Measure
    retrain_cost: float

    @property
    def is_log(self) -> bool:
        return has_fixed_rows(self.plan)

    @property
    def varied(self) -> list[str]:
        """The axes on which some policies differ."""
        return [axis for axis in AXES if len({getattr(p, axis) for p in self.policies}) > 1]

    @property
    def goes_by_decisions(self) -> bool:
        return self.measure.metric not in OF_PROBABILITIES

    def why_not(self, policy: Policy) -> str | None:
        """Return why a policy cannot be compared with the others, if it cannot."""
        feed = self.feeding.of(policy)
        if feed.starves is None and feed.warm_at > self.earlier.since:
            return "it has no model when scoring starts"
        return feed.starves

    def settings_of(self, policy: Policy) -> dict[str, Any]:
        """Return a policy's changes, with the moment of its one fit if it has no period."""
        if policy.is_periodic or self.scenario.episodes.start is not None:
            return policy.changes
        return policy.changes | {"episodes.start": self.moment(self.earlier.since)}

    def scenario_of(self, policy: Policy, part: SearchPart) -> Scenario:
        """Return what plays a policy on a part, and no more of the stream than that takes."""
        changes = self.settings_of(policy) | {"metrics.score_from": self.moment(part.since)}
        changes |= {"record": "summary", "metrics.estimate": False, "episodes.test": 0}
        if self.is_log:
            changes["until"] = self.moment(part.until)
        else:
            changes["repeats"] = max(self.scenario.repeats, FEWEST_REPEATS)
        episodes = self.feeding.of(policy).episodes
        before = episodes[episodes <= part.since]
        skips = self.is_log and policy.is_periodic and self.feeding.memoryless.get(policy)
        if skips and len(before) > 1:  # only the last fit before the part bears on it
            changes["episodes.start"] = self.moment((before[-2] + before[-1]) / 2)
        return self.scenario.changed(changes)

    def moment(self, time: float) -> float | str:
        return moment_setting(float(time), self.plan.stream.dated)


def design(
    scenario: Scenario,
    lists: dict[str, Sequence[Any] | None],
    current: dict[str, Any],
    *,
    is_stated: bool,
    retrain_cost: float = 0.0,
) -> SearchDesign:
    """Check every policy. `lists` has the values of each axis, or None for those that suit.

    `current` holds dotted settings, or axes by their names. With `is_stated`, the scenario is
    somebody's own, and so its defaults are part of the current policy too.
    """
    for key in current:
        if "." not in key and key not in (*AXES, *Scenario.model_fields):
            raise EliseError(
                f"The current policy has the unknown key {key!r}. {suggest(key, AXES)} "
                "A dotted setting such as episodes.every will also do."
            )
    scenario = scenario.changed({key: v for key, v in current.items() if key not in AXES[1:]})
    plan = plan_of(scenario)
    if isinstance(plan.stream, FileStream) and plan.stream.true_until == -math.inf:
        raise EliseError(
            "The log is too short to give any policy a fair score. Labels of some classes come "
            "sooner, and even the oldest rows do not show when the rest will be in. "
            + how_to_score_more(plan.stream.reading)
        )
    measure = _measure(scenario, plan, retrain_cost)
    choices = Choices(scenario, plan)
    given = listed_choices(lists, choices, plan, measure)
    assumed = [] if is_stated else unstated_axes(scenario, current)
    now = current_policy(choices, current, assumed, given, measure, plan, retrain_cost)
    every_list = with_defaults(given, now, default_lists(scenario, plan, choices, measure, given))
    feeding = Feeding(scenario, plan, choices.as_set())
    policies, starving = playable(every_list, given, now, feeding)
    earlier, later = _parts(scenario, plan, feeding, policies)
    return SearchDesign(
        scenario=scenario,
        plan=plan,
        as_set=choices.as_set(),
        choices=choices,
        feeding=feeding,
        lists=every_list,
        current=now,
        assumed=assumed,
        policies=policies,
        starving=starving,
        earlier=earlier,
        later=later,
        measure=measure,
        retrain_cost=retrain_cost,
    )


def _measure(scenario: Scenario, plan: Plan, retrain_cost: float) -> Measure:
    if scenario.metrics.headline is not None:
        measurable = Measurable(plan.context.classes, plan.scoring)
        measure = Measure.named(scenario.metrics.headline, measurable)
    else:
        has = {"balanced_accuracy": True, "cost": plan.scoring.fixed_costs is not None}
        has["roc_auc"] = plan.capabilities.gives_probabilities
        counts = np.bincount(Supply.of(plan).classes, minlength=1)
        rare_share = min(1 - counts.max() / max(counts.sum(), 1), 0.5)
        measure = Measure(metric_that_matters(has.__getitem__, rare_share))
    if measure.metric == "total_cost":  # the same order, and the page gives the total too
        measure = Measure("cost")
    if not (isinstance(retrain_cost, Real) and 0 <= retrain_cost < math.inf):
        raise EliseError(f"The retrain cost is {retrain_cost!r:.40}. Give a number, zero or more.")
    if retrain_cost and measure.metric != "cost":
        raise EliseError(
            f"A retrain cost cannot be set against {measure}. Give the costs of mistakes too, "
            "as in --costs amount,5, and let cost be the metric."
        )
    return measure


def _parts(
    scenario: Scenario, plan: Plan, feeding: Feeding, policies: list[Policy]
) -> tuple[SearchPart, SearchPart]:
    """Score from when every policy is past its start-up, if that leaves three rows in four."""
    feeds, times, end = list(map(feeding.of, policies)), feeding.times, feeding.end
    since = max(plan.first_at, plan.scoring.score_from, *(feed.warm_at for feed in feeds))
    if plan.scoring.score_from == -math.inf:
        latest = halfway(times, since, halfway(times, since, end))
        since = max(since, min(max(feed.worn_off_at for feed in feeds), latest))

    def as_set(time: float) -> float:
        return moment(moment_setting(float(time), plan.stream.dated), plan.stream.dated, "")

    since = as_set(since)
    n_rows = int(times.searchsorted(end, side="right") - times.searchsorted(since))
    if not has_fixed_rows(plan) and n_rows > 0:
        n_repeats = max(scenario.repeats, FEWEST_REPEATS)
        return SearchPart("choice", since, end), SearchPart("gain", since, end, n_repeats)
    until = as_set(halfway(times, since, end))
    first_later = int(times.searchsorted(until, side="right"))
    if n_rows < _FEWEST_ROWS or first_later == len(times) or times[first_later] > end:
        raise EliseError(
            f"After the start-up, {counted(max(n_rows, 0), 'row')} old enough to score are left, "
            "which cannot be split into an earlier and a later part. Give a longer log, a shorter "
            "--horizon, or shorter waits and periods."
        )
    return SearchPart("choice", since, until), SearchPart(
        "gain", as_set(times[first_later]), as_set(end)
    )
