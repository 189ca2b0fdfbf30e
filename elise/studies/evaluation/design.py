"""Which runs an evaluation makes."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.core.time import format_span
from elise.lifecycle.plan import Plan
from elise.scenario.learner import Learner
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_plan
from elise.scenario.scenario import Scenario
from elise.scenario.settings import moment_setting, span
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.strength import Strength, strongest_columns
from elise.studies.evaluation.maturity import Maturity, maturity
from elise.studies.evaluation.start_up import StartUp, halfway, start_up, warm_at
from elise.studies.evaluation.supply import Supply
from elise.studies.requirements import Measurable, Measure, Requirement
from elise.studies.sweeping.running import Variant

DEFAULT_LEARNER = "tree"  # the most accurate built-in on the real logs tried
_STARVED = 0.05  # the share of a class's labels that a window lets through

Role: TypeAlias = Literal["asked", "twin", "baseline", "mature"]


class Entry(NamedTuple):
    """One line of the comparison."""

    learner: str
    role: Role
    labels: str  # how they come back: delayed, instant or mature
    scenario: Scenario

    @property
    def variant(self) -> Variant:
        return Variant(self.scenario, {"learner": self.learner, "labels": self.labels})

    def changed(self, changes: dict[str, Any], **fields: Any) -> "Entry":
        return self._replace(scenario=self.scenario.changed(changes), **fields)


@dataclass(frozen=True)
class Design:
    """An evaluation that has been checked, and has not run yet."""

    scenario: Scenario  # of the runs asked for
    stream: FileStream
    positive: str | None
    strongest: list[Strength]
    maturity: Maturity | None
    entries: list[Entry]
    start_up: StartUp | None  # None where no learner has to start
    n_starting: int  # rows that are classified before scoring starts
    scored_classes: dict[str, int]  # the number of scored rows of each
    left_in_window: dict[str, dict[str, float]]  # by learner and class: the share of labels
    measure: Measure | None  # None leaves it to what matters
    requirements: list[Requirement]


def design(
    stream: dict[str, Any],
    learners: Sequence[Any],
    changes: dict[str, Any] | None = None,
    require: Sequence[str] = (),
) -> Design:
    """Read the data and check every run. `stream` is the [stream] table of a file."""
    scenarios = _scenarios(stream, learners, changes or {})
    plans = [build_plan(scenario) for scenario in scenarios]
    first, data = plans[0], cast(FileStream, plans[0].stream)
    names = _distinct([scenario.learner.label() for scenario in scenarios])
    entries = [
        Entry(name, "asked", "delayed" if _has_delays(scenario, data) else "instant", scenario)
        for name, scenario in zip(names, scenarios, strict=True)
    ]

    found, start, in_window = None, None, {}
    if data.score is None:  # logged scores depend on no label, so no other run could differ
        supply = Supply.of(first)
        in_window = {n: _left_in_window(supply, p) for n, p in zip(names, plans, strict=True)}
        if entries[0].labels == "delayed" and data.silent is None:
            found = maturity(data, supply, _is_simulated(scenarios[0]))
        entries, start = _with_companions(entries, plans, supply, found)

    headline, positive = scenarios[0].metrics.headline, first.scoring.positive
    n_starting = bisect_left(first.timetable, start.ends_at if start else first.scoring.score_from)
    n_old = bisect_right(first.timetable, data.true_until)
    scored = data.classes[data.n_initial :][n_starting:n_old]
    counts = np.bincount(scored[scored >= 0], minlength=len(data.schema.classes))
    measurable = Measurable(data.schema.classes, first.scoring)
    return Design(
        scenario=_together([entry.scenario for entry in entries if entry.role == "asked"]),
        stream=data,
        positive=None if positive is None else data.schema.classes[positive],
        strongest=strongest_columns(data) if data.score is None else [],
        maturity=found,
        entries=entries,
        start_up=start,
        n_starting=n_starting,
        scored_classes=dict(zip(data.schema.classes, counts.tolist(), strict=True)),
        left_in_window=in_window,
        measure=None if headline is None else Measure.named(headline, measurable),
        requirements=[Requirement.parse(text, measurable) for text in require],
    )


def _scenarios(
    stream: dict[str, Any], learners: Sequence[Any], changes: dict[str, Any]
) -> list[Scenario]:
    stem = stream["file"].name.partition(".")[0] if isinstance(stream["file"], Path) else ""
    table = {"name": stem or "evaluation", "seed": 1, "stream": stream}
    default = "score" if "score" in stream or "stream.score" in changes else DEFAULT_LEARNER
    delay = changes.get("verification")
    if isinstance(delay, str) and delay.isidentifier() and delay not in ("never", "constant"):
        raise EliseError(
            f"delay is {delay!r}, and should be a span such as 30d. "
            "For a column of delays, use --label-delay with --delay-unit."
        )
    scenarios = [
        load_scenario(table | {"learner": _learner_table(learner, default)}, changes)
        for learner in learners or [default]
    ]
    if scenarios[0].sweep or not hasattr(scenarios[0].stream, "file"):
        raise EliseError("evaluate takes one file and no sweep. Use `elise run` for those.")
    return scenarios


def _with_companions(
    asked: list[Entry], plans: list[Plan], supply: Supply, found: Maturity | None
) -> tuple[list[Entry], StartUp]:
    """Add the twins, the baselines and the mature variants, all scored from one moment."""
    first, times = plans[0], plans[0].timetable[:]
    true_until = first.stream.true_until
    end = true_until if first.first_at <= true_until < first.last_at else first.last_at
    names = [entry.learner for entry in asked]
    baselines = [entry for entry in _baselines(asked[0]) if entry.learner not in names]

    learned_at = [supply.learned_at(plan) for plan in plans]
    others = [supply.learned_at(build_plan(entry.scenario)) for entry in baselines]
    # A run that has no answer by the end gets no score, and the others do not wait for it.
    in_time = [at for own in [*learned_at, *others] if (at := warm_at(supply, own, end)) <= end]
    warm = max(first.first_at, first.scoring.score_from, *in_time)
    latest = halfway(times, warm, end)

    twins, mature = [], []
    for entry, plan, own in zip(asked, plans, learned_at, strict=True):
        twin = entry.changed({"instant": True}, role="twin", labels="instant")
        if entry.labels == "delayed" and _can_differ(entry, own, twin, supply):
            twins.append(twin)
        if found and found.mature_after and plan.feedback.mature_after is None:
            wait = {"learner.mature_after": found.mature_after}
            waiting = entry.changed(wait, role="mature", labels="mature")
            if (ready_at := _ready_at(waiting, plan, supply, end)) <= latest:
                mature.append(waiting)
                warm = max(warm, ready_at)

    start = start_up(supply, learned_at, warm, latest)
    if first.scoring.score_from > -np.inf:  # the user's own moment, if all have an answer by then
        start = StartUp(warm, worn_off=start.worn_off and start.ends_at <= warm)
    entries = [*asked, *twins, *baselines, *mature]
    score_from = moment_setting(start.ends_at, first.stream.dated)
    return [entry.changed({"metrics.score_from": score_from}) for entry in entries], start


def _can_differ(entry: Entry, learned_at: Floats, twin: Entry, supply: Supply) -> bool:
    """Tell whether instant labels would put anything else into any episode."""
    scenario = entry.scenario
    if scenario.filters or scenario.review or scenario.provisional or scenario.repeats > 1:
        return True
    plan = build_plan(twin.scenario)
    same = np.array_equal(learned_at, supply.instant().learned_at(plan))
    return plan.stream.revises or plan.selector is not None or not same


def _ready_at(waiting: Entry, plan: Plan, supply: Supply, end: float) -> float:
    """Return when a mature variant has an answer, or `inf` if it is not worth playing."""
    age = span(waiting.scenario.learner.mature_after or 0, plan.stream.dated, "mature_after")
    brief = not plan.on_every_label and age < plan.period / 2  # it would hardly change an episode
    if brief or age >= (plan.context.window or np.inf):
        return np.inf
    return warm_at(supply, supply.learned_at(build_plan(waiting.scenario)), end)


def _left_in_window(supply: Supply, plan: Plan) -> dict[str, float]:
    """Return the share of each class's labels that a learner gets. A starved one is refused."""
    if plan.context.window is None:
        return {}
    shares = {plan.context.classes[c]: share for c, share in supply.shares_in_window(plan).items()}
    if starved := [repr(name) for name, share in shares.items() if share < _STARVED]:
        raise EliseError(
            f"learner.window is {format_span(plan.context.window, plan.stream.dated)}, and nearly "
            f"all labels of {' and '.join(starved)} reach an episode later than that. The learner "
            "would never see them. Give a window well above the wait for labels plus the period."
        )
    return shares


def _learner_table(learner: Any, default: str) -> dict[str, Any]:
    if isinstance(learner, Learner):
        learner = learner.as_table()
    return {"name": default} | (learner if isinstance(learner, dict) else {"name": learner})


def _distinct(names: list[str]) -> list[str]:
    """Number the learners that share a name.

    >>> _distinct(["Pipeline", "cd3", "Pipeline"])
    ['Pipeline 1', 'cd3', 'Pipeline 2']
    """
    counts = Counter(names)
    return [
        f"{name} {names[: at + 1].count(name)}" if counts[name] > 1 else name
        for at, name in enumerate(names)
    ]


def _is_simulated(scenario: Scenario) -> bool:
    """Tell whether the settings change when labels come."""
    delays = scenario.verification, scenario.administration, scenario.review
    return any(delays) or bool(scenario.filters)


def _has_delays(scenario: Scenario, stream: FileStream) -> bool:
    waits = stream.logged or scenario.learner.mature_after
    return bool(waits or _is_simulated(scenario)) and not scenario.instant


def _baselines(asked: Entry) -> list[Entry]:
    """Return the baselines in a learner's world, with nothing that tunes a learner."""
    scenario = asked.scenario
    untuned = {"learner": {"name": "majority"}, "active": None, "metrics.threshold": None}
    majority = scenario.changed(untuned | {"learner.mature_after": scenario.learner.mature_after})
    baselines = [Entry("majority", "baseline", asked.labels, majority)]
    if scenario.review is None:  # reviewers may go by probabilities, and it has none
        latest = majority.changed({"learner.name": "latest-label", "episodes.every": None})
        baselines.append(Entry("latest-label", "baseline", asked.labels, latest))
    return baselines


def _together(scenarios: list[Scenario]) -> Scenario:
    """Return one scenario that makes the runs of all, which differ only in their learner."""
    if len(scenarios) == 1:
        return scenarios[0]
    learners = [scenario.learner.as_table() for scenario in scenarios]
    changes = {"learner": None, "record": scenarios[0].record or "examples"}
    return scenarios[0].changed(changes | {"sweep": {"learner": learners}})
