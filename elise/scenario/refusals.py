"""Settings that are each valid, and cannot work together."""

import numpy as np

from elise.core import limits
from elise.core.errors import EliseError
from elise.core.time import format_span
from elise.lifecycle.plan import Plan
from elise.lifecycle.timetable import length_of
from elise.scenario.decision import Decision
from elise.scenario.scenario import Scenario


def refuse_what_cannot_work(plan: Plan, scenario: Scenario, decision: Decision | None) -> None:
    _refuse_the_impossible(plan)
    if decision is not None:
        _refuse_what_defeats_the_rule(plan, scenario, decision)
    _refuse_what_defeats_the_schedule(scenario, plan.on_every_label)
    _refuse_a_period_in_the_wrong_unit(plan)


def _refuse_the_impossible(plan: Plan) -> None:
    capabilities, name = plan.capabilities, plan.capabilities.name
    if (plan.feedback.mature_after or 0) > (plan.context.window or np.inf):
        wait = format_span(plan.feedback.mature_after or 0, plan.stream.dated)
        raise EliseError(
            f"Labels wait until their example is {wait} old (learner.mature_after, or else the "
            "wait for silence in a one-sided log), and learner.window is no longer than that. "
            "So every label would leave the window before it is mature. Give a longer window."
        )
    if plan.review and plan.review.score is not None and not capabilities.gives_probabilities:
        raise EliseError(f"review.score needs probabilities, and {name} gives none.")
    if plan.n_bins and plan.review:
        raise EliseError(
            "metrics.reevaluate divides each example's wait, whose end reviewers can still "
            "bring forward. Remove it, or [review]."
        )
    if plan.feedback.weighted and not plan.knows_chance:
        raise EliseError(
            "learner.weighted needs each example's chance of being labelled, which is not known "
            "where a strategy or reviewers decide it. Remove learner.weighted."
        )
    if plan.feedback.weighted and capabilities.uses_weights() is False:
        raise EliseError(f"learner.weighted is set, but {name} cannot take weights. Remove it.")
    if plan.test_size:
        end = plan.last_at if plan.until == np.inf or plan.on_every_label else plan.until
        limits.refuse_above(
            limits.PERIODIC_EPISODES,
            (end - plan.first_at) / plan.period,
            "The number of tested episodes",
            "Make the period under [episodes] longer, or set episodes.test = 0.",
        )


def _refuse_what_defeats_the_rule(plan: Plan, scenario: Scenario, decision: Decision) -> None:
    name = "metrics.threshold" if scenario.decision is None else f"The decision {decision.rule!r}"
    if not plan.capabilities.gives_probabilities:
        raise EliseError(f"{name} needs probabilities, and {plan.capabilities.name} gives none.")
    if decision.kind == "least-cost" and plan.scoring.cost_columns and plan.test_size:
        raise EliseError(
            f"{name} goes by each row's amounts, which held-out examples lack. "
            "Set episodes.test = 0."
        )
    blocks = any(each.keep == 0 and each.when.predicted is not None for each in scenario.filters)
    if decision.reads_labels and (blocks or not plan.knows_chance):
        cause = "a filter with keep = 0" if blocks else "a strategy or reviewers"
        raise EliseError(
            f"{name} needs a fair sample of labels on both sides of its threshold, and {cause} "
            "may leave none. Keep a share above 0 at random, or use 'least-cost' or 'alerts=1%'."
        )


def _refuse_what_defeats_the_schedule(scenario: Scenario, on_every_label: bool) -> None:
    never = scenario.episodes.every == "never"
    on_alarm = scenario.detector.on_alarm if scenario.detector else "nothing"
    if scenario.active and not on_every_label and (never or on_alarm == "refit"):
        raise EliseError(
            "A strategy needs to know when its labels will be learned, so [active] takes "
            'neither episodes.every = "never" nor a refit between periodic episodes.'
        )
    if on_alarm == "reset" and (never or scenario.learner.correct):
        needs = 'episodes.every = "never"' if never else "learner.correct"
        raise EliseError(
            f"After a reset, a learner with {needs} would have nothing to learn from. "
            'Set detector.on_alarm to "refit".'
        )


def refuse_what_defeats_the_correction(scenario: Scenario, on_every_label: bool) -> None:
    waits = {
        "learner.mature_after": scenario.learner.mature_after,
        "[provisional]": scenario.provisional,
    }
    for key, setting in waits.items():
        if setting is not None:
            raise EliseError(f"learner.correct takes the place of {key}. Remove one of them.")
    choices = {
        "[active]": scenario.active,
        "filters": scenario.filters,
        "[review]": scenario.review,
    }
    for key, choice in choices.items():
        if choice:
            raise EliseError(
                "learner.correct takes a missing label to be late, and with "
                f"{key} it may never have been asked for. Remove one of them."
            )
    if on_every_label:
        raise EliseError(
            'learner.correct refits, which is too slow with episodes.every = "label". '
            "Give a period."
        )


def _refuse_a_period_in_the_wrong_unit(plan: Plan) -> None:
    """A period of 1 on Unix seconds gives each label its own refit, which can take hours."""
    n_examples = len(plan.timetable)
    refits = plan.capabilities.rereads_base and not plan.capabilities.incremental
    if plan.on_every_label or not refits or n_examples <= limits.ACCIDENTAL_REFITS:
        return
    n_periods = length_of(plan.timetable) / plan.period
    if n_periods > max(limits.SPARSE_PERIODS, 2 * n_examples):
        raise EliseError(
            f"episodes.every cuts the stream into {n_periods:,.0f} periods for {n_examples:,} "
            "examples, so the learner would be refitted for almost every label. Give a longer "
            'period (in Unix seconds, a day is 86400), or "label" if that is what you want.'
        )
