"""Building the parts of one run from a scenario."""

from bisect import bisect_right
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from elise.active.refits import Refits
from elise.core import limits
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.learners.capabilities import capabilities_of, is_incremental
from elise.learners.classifier import start
from elise.learners.protocol import Context
from elise.lifecycle.feedback import Assumption, Feedback
from elise.lifecycle.plan import Plan
from elise.lifecycle.review import ReviewPolicy
from elise.lifecycle.schedules import Once, Schedule
from elise.lifecycle.timetable import Ticks, Timetable
from elise.scenario.decision import Decision
from elise.scenario.delays import Arrivals, Delay
from elise.scenario.draws import seeds_for, tie_order
from elise.scenario.plugins import make_function
from elise.scenario.refusals import refuse_what_cannot_work, refuse_what_defeats_the_correction
from elise.scenario.scenario import Scenario
from elise.scenario.settings import moment, span
from elise.scenario.world import World
from elise.streams.stream import Stream

if TYPE_CHECKING:
    from elise.streams.tables.file_stream import FileStream

TEST_EXAMPLES_BY_DEFAULT = 10_000
_CELLS_IN_A_BLOCK = 2**21


def build_stream(scenario: Scenario, repeat: int = 0) -> Stream:
    if scenario.stream is None:
        raise EliseError(
            "The scenario has no [stream]. Give it a file, a generator, universes or synthetic."
        )
    offered = None if scenario.active is None else scenario.active.offered
    flags = [offered] if isinstance(offered, str) else []
    columns = [*scenario.metrics.columns(), *flags]
    stream = scenario.stream.build(Seeds(scenario.seed, repeat), columns, flags)
    limits.refuse_above(limits.EXAMPLES, stream.n_rows, "stream.examples", "Use fewer.")
    if stream.n_rows <= stream.n_initial:
        raise EliseError("The stream has only initial examples. Make stream.initial smaller.")
    if stream.logged and len(stream.schema.classes) < 2:
        raise EliseError(
            f"{stream.name}: every label is {stream.schema.classes[0]!r}, and one class leaves "
            "nothing to score. If only that class is ever reported, name it with --reported "
            "(stream.reported). Otherwise give a longer log."
        )
    return stream


def build_plan(scenario: Scenario, repeat: int = 0) -> Plan:
    """Return one repeat of a scenario, ready to be played."""
    stream = _at_speed(build_stream(scenario, repeat), scenario)
    seeds = seeds_for(scenario.draws, scenario.seed, repeat, stream)
    world = World(stream, seeds, bool(scenario.processes))
    until = np.inf if scenario.until is None else moment(scenario.until, stream.dated, "until")
    timetable = _timetable(scenario, world)
    feedback = _feedback(scenario, world)
    review = _review(scenario, world, float(timetable[0]))
    foreseen = _foreseen_delays(feedback, review)

    corrected = scenario.learner.correct and not scenario.instant
    make = scenario.learner.make if corrected else scenario.learner.make_uncorrected
    watch = scenario.detector.watch(seeds, stream.dated) if scenario.detector else None
    learner = scenario.detector.learner(make, watch) if scenario.detector and watch else make()
    on_every_label = _on_every_label(scenario, learner)
    timezone = getattr(scenario.stream, "timezone", None)
    schedule = scenario.episodes.schedule(on_every_label, timetable, stream, timezone)
    period = None if on_every_label else schedule.gap
    context = _context(scenario, world, feedback, foreseen, period)
    start(learner, context)
    capabilities = capabilities_of(learner)
    if corrected:
        refuse_what_defeats_the_correction(scenario, on_every_label)
        # It keeps to the window itself, and learns the delays from labels of any age.
        context = replace(context, window=None, window_examples=None)

    width = max(len(context.schema.attributes), len(context.classes))
    scoring = scenario.metrics.build(stream.schema.classes, stream.dated, context.positive)
    decision = _decision(scenario)
    refitted = not (capabilities.fixed or (isinstance(schedule, Once) and watch is None))
    plan = Plan(
        seeds=seeds,
        stream=stream,
        timetable=_up_to(until, timetable),
        feedback=feedback,
        learner=learner,
        capabilities=capabilities,
        context=context,
        scoring=scoring,
        rule=decision.build(scoring, timetable, stream.dated, refitted) if decision else None,
        schedule=schedule,
        on_every_label=on_every_label,
        test_size=_test_size(scenario, stream),
        checks=None if on_every_label else _checks(scenario, timetable, schedule, stream.dated),
        watch=watch,
        n_bins=scenario.metrics.reevaluate or 0,
        review=review,
        processes=tuple(
            make_function(process, f"processes.{n}") for n, process in enumerate(scenario.processes)
        ),
        until=until,
        guesses=scenario.draws == "pham2021",
        records_examples=scenario.record != "summary",
        block_size=min(Plan.block_size, _CELLS_IN_A_BLOCK // width),
    )
    plan = _with_strategy(plan, scenario, foreseen)
    refuse_what_cannot_work(plan, scenario, decision)
    return plan


def _at_speed(stream: Stream, scenario: Scenario) -> Stream:
    """A log brings its own delays, so `verification.speed` changes the log."""
    delay = scenario.verification
    if not stream.logged or delay is None or delay.speed == 1 or scenario.instant:
        return stream
    if stream.times is None:
        raise EliseError("verification.speed needs to know each delay. Set stream.time.")
    return cast("FileStream", stream).sped_up(delay.speed)


def _own_verification(scenario: Scenario) -> Delay | None:
    delay = scenario.verification
    return None if delay is None or delay.only_speeds_up else delay


def _on_every_label(scenario: Scenario, learner: Any) -> bool:
    if scenario.episodes.every is not None:
        return scenario.episodes.every == "label"
    return scenario.active is not None or is_incremental(learner)


def _decision(scenario: Scenario) -> Decision | None:
    threshold = scenario.metrics.threshold
    if threshold is not None and scenario.decision is not None:
        raise EliseError("Both decision and metrics.threshold say how to decide. Remove one.")
    return scenario.decision if threshold is None else Decision(rule=threshold)


def _checks(
    scenario: Scenario, timetable: Timetable, schedule: Schedule, dated: bool
) -> Schedule | None:
    if scenario.detector is not None:
        return scenario.detector.checks(timetable, dated)
    return scenario.episodes.tests(timetable, dated) if isinstance(schedule, Once) else None


def _context(
    scenario: Scenario, world: World, feedback: Feedback, foreseen: list[Any], period: float | None
) -> Context:
    stream, active = world.stream, scenario.active
    mean_latency = _mean_latency(feedback, foreseen)
    window = _optional_span(scenario.learner.window, stream, "learner.window")
    if window == 0:
        raise EliseError("learner.window is 0, so no label could be used. Give a longer window.")
    as_logged = feedback.verification is None and feedback.administration is None
    names_a_class = scenario.decision is not None and scenario.decision.kind != "least-cost"
    return Context(
        schema=stream.schema_with_history,
        rng=world.seeds.rng("learner"),
        tie_order=tie_order(world.seeds, len(stream.schema.classes)),
        window=window,
        window_examples=scenario.learner.window_examples,
        dated=stream.dated,
        mean_latency=active.latency_for(mean_latency, stream.dated) if active else mean_latency,
        budget=active.budget if active else 1.0,
        period=period,
        n_initial=stream.n_initial,
        corrections=feedback.provisional is not None or stream.revises,
        positive=scenario.metrics.positive_of(stream, "decision" if names_a_class else None),
        score=stream.score,
        horizon=stream.horizon if as_logged else None,
        silent=stream.silent if as_logged else None,
    )


def _with_strategy(plan: Plan, scenario: Scenario, foreseen: list[Any]) -> Plan:
    """Add the selector. It is told a label's time only where that cannot give the class away."""
    if scenario.active is None:
        return plan
    tells_latency = bool(foreseen) and all(delay.hides_class for delay in foreseen)
    tells_latency &= plan.feedback.predictions is not None
    refits = Refits(
        scenario.learner.make_uncorrected,
        plan.capabilities,
        len(plan.timetable),
        plan.mean_retained,
    )
    selector = scenario.active.build(plan.context, plan.learner, refits, plan.seeds, tells_latency)
    return replace(plan, selector=selector, tells_latency=tells_latency)


def _timetable(scenario: Scenario, world: World) -> Timetable:
    stream = world.stream
    if stream.times is None:
        return (scenario.arrivals or Arrivals()).build(world)
    if scenario.arrivals is not None:
        raise EliseError("Both [arrivals] and stream.time say when examples arrive. Remove one.")
    return stream.times[stream.n_initial :]


def _up_to(until: float, timetable: Timetable) -> Timetable:
    if until == np.inf:
        return timetable
    n_examples = bisect_right(timetable, until)
    if n_examples == 0:
        raise EliseError("`until` is before the first example. Give a later time.")
    if isinstance(timetable, Ticks):
        return replace(timetable, count=n_examples)
    return timetable[:n_examples]


def _feedback(scenario: Scenario, world: World) -> Feedback:
    stream = world.stream
    if stream.logged and _own_verification(scenario) is not None:
        raise EliseError(
            "Both [verification] and stream.label_time say when labels come. Remove one, "
            "or change the file's delays with verification.speed or [administration]."
        )
    at_once = Feedback(
        n_classes=len(stream.schema.classes),
        verification=Delay().build(world, "verification"),
        offered=scenario.active.offered if scenario.active else 1.0,
        noise=tuple(noise.build(stream, f"noise.{n}") for n, noise in enumerate(scenario.noise)),
    )
    if scenario.instant:
        return at_once

    verification = _own_verification(scenario) or Delay(
        distribution="never" if scenario.review else "constant"
    )
    admin = scenario.administration
    filters: dict[str, Any] = {"selection": (), "trackability": ()}
    for number, rule in enumerate(scenario.filters):
        filters[rule.kind] += (rule.build(world, f"filters.{number}"),)
    provisional = scenario.provisional.build(stream) if scenario.provisional else None
    return replace(
        at_once,
        verification=None if stream.logged else verification.build(world, "verification"),
        administration=admin.build(world, "administration") if admin else None,
        provisional=provisional,
        mature_after=_mature_after(scenario, stream, provisional),
        weighted=scenario.learner.weighted,
        **filters,
    )


def _mature_after(
    scenario: Scenario, stream: Stream, provisional: Assumption | None
) -> float | None:
    """In a one-sided log, reports wait by default until silence counts too."""
    if scenario.learner.mature_after is not None:
        return span(scenario.learner.mature_after, stream.dated, "learner.mature_after")
    if scenario.learner.correct:
        return None
    if stream.silent is None or stream.horizon is None or stream.times is None:
        return None
    # Silence is settled at the horizon, so past that only maturing can keep a longer wait.
    wait = provisional.wait if provisional else stream.horizon
    # A label is mature at its very age, but one that only arrives then is used just after.
    a_moment = max(1e-6, 4 * float(np.spacing(abs(stream.times[-1]) + wait)))
    return wait + a_moment


def _review(scenario: Scenario, world: World, first_at: float) -> ReviewPolicy | None:
    if scenario.review is None or scenario.instant:
        return None
    only_path = _own_verification(scenario) is None and not world.stream.logged
    return scenario.review.build(world, first_at, only_path)


def _foreseen_delays(feedback: Feedback, review: ReviewPolicy | None) -> list[Any]:
    """Return the delays that make up the latency, or none if they are not the whole story."""
    if feedback.verification is None or review is not None or feedback.provisional is not None:
        return []
    return [delay for delay in (feedback.verification, feedback.administration) if delay]


def _mean_latency(feedback: Feedback, delays: list[Any]) -> float | None:
    means = [delay.mean for delay in delays]
    if not means or None in means:
        return None
    return max(sum(means), feedback.mature_after or 0.0)


def _optional_span(value: float | str | None, stream: Stream, key: str) -> float | None:
    return None if value is None else span(value, stream.dated, key)


def _test_size(scenario: Scenario, stream: Stream) -> int:
    size = scenario.episodes.test
    if size and not stream.tested:
        raise EliseError(
            f"episodes.test is {size}, but this stream has no held-out examples. "
            "Set it to 0, or give stream.test_files."
        )
    if size is None:
        return TEST_EXAMPLES_BY_DEFAULT if stream.tested else 0
    return size
