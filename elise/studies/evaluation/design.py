"""An evaluation, worked out and checked before anything is played."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from elise.core.errors import EliseError
from elise.core.time import format_span
from elise.lifecycle.plan import Plan
from elise.scenario.learner import Learner
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_plan
from elise.scenario.scenario import Scenario
from elise.scenario.settings import moment_setting
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.strength import Strength, strongest_columns
from elise.studies.evaluation.entries import Entry, is_brief, with_companions
from elise.studies.evaluation.maturity import Maturity, maturity
from elise.studies.evaluation.scored_rows import ScoredRows
from elise.studies.evaluation.start_up import StartUp
from elise.studies.evaluation.supply import Supply
from elise.studies.requirements import Measurable, Measure, Requirement

DEFAULT_LEARNER = "forest"
STARVED = 0.05  # the share of a class's labels that a window lets through


@dataclass(frozen=True)
class Design:
    """An evaluation that has been checked, and has not run yet."""

    scenario: Scenario  # of the runs asked for
    stream: FileStream
    positive: str | None
    strongest: list[Strength]
    maturity: Maturity | None
    must_wait: bool  # some learner makes no allowance of its own for quick classes
    wait_is_brief: bool  # waiting for a fair sample would hardly change an episode
    entries: list[Entry]
    start_up: StartUp | None  # None where no learner has to start
    rows: ScoredRows
    left_in_window: dict[str, dict[str, float]]  # by learner and class: the share of labels
    measure: Measure | None  # None leaves it to what matters
    requirements: list[Requirement]

    @property
    def has_rule(self) -> bool:
        return self.scenario.decision is not None or self.scenario.metrics.threshold is not None


def design(
    stream: dict[str, Any],
    learners: Sequence[Any],
    changes: dict[str, Any] | None = None,
    require: Sequence[str] = (),
) -> Design:
    """Read the data and check every run. `stream` is the [stream] table of a file."""
    scenarios = log_scenarios(stream, learners, changes or {})
    plans = [build_plan(scenario) for scenario in scenarios]
    first, data = plans[0], cast(FileStream, plans[0].stream)
    names = distinct_names([scenario.learner.label() for scenario in scenarios])
    entries = [
        Entry(name, "asked", "delayed" if _has_delays(scenario, data) else "instant", scenario)
        for name, scenario in zip(names, scenarios, strict=True)
    ]

    found, start, in_window, fair_after = None, None, {}, None
    must_wait = not all(plan.capabilities.allows_for_delays for plan in plans)
    if not all(plan.capabilities.fixed for plan in plans):  # or else no other run is worth playing
        supply = Supply.of(first)
        if entries[0].labels == "delayed" and data.silent is None:
            found = maturity(data, supply, _is_simulated(scenarios[0]))
        fair_after = found.mature_after if found and must_wait else None
        entries, start = with_companions(entries, plans, supply, fair_after)
        for entry, plan in zip(entries, plans, strict=False):
            if plan.context.window is not None:  # its plan may have been made to wait since
                in_window[entry.learner] = _left_in_window(supply, build_plan(entry.scenario))

    since = start.ends_at if start else first.scoring.score_from
    rows = ScoredRows.of(first, data, since)
    if rows.lack_a_second_class:
        since = first.last_at + max(1.0, abs(first.last_at) * 1e-9)  # so that nothing is scored
    if since > -np.inf:
        score_from = {"metrics.score_from": moment_setting(since, data.dated)}
        entries = [entry.changed(score_from) for entry in entries]

    headline, positive = scenarios[0].metrics.headline, first.scoring.positive
    measurable = Measurable(data.schema.classes, first.scoring)
    return Design(
        scenario=_together([entry.scenario for entry in entries if entry.role == "asked"]),
        stream=data,
        positive=None if positive is None else data.schema.classes[positive],
        strongest=strongest_columns(data) if data.score is None else [],
        maturity=found,
        must_wait=must_wait,
        wait_is_brief=fair_after is not None and is_brief(fair_after, first),
        entries=entries,
        start_up=start,
        rows=rows,
        left_in_window=in_window,
        measure=None if headline is None else Measure.named(headline, measurable),
        requirements=[Requirement.parse(text, measurable) for text in require],
    )


def log_scenarios(
    stream: dict[str, Any], learners: Sequence[Any], changes: dict[str, Any]
) -> list[Scenario]:
    stem = stream["file"].name.partition(".")[0] if isinstance(stream["file"], Path) else ""
    table = {"name": stem or "evaluation", "seed": 1, "stream": stream}
    delay = changes.get("verification")
    if isinstance(delay, str) and delay.isidentifier() and delay not in ("never", "constant"):
        raise EliseError(
            f"delay is {delay!r}, and should be a span such as 30d. "
            "For a column of delays, use --label-delay with --delay-unit."
        )
    scenarios = [
        _with_a_learner(load_scenario(table | {"learner": learner_table(learner)}, changes))
        for learner in learners or [{}]
    ]
    if scenarios[0].sweep or not hasattr(scenarios[0].stream, "file"):
        raise EliseError("evaluate takes one file and no sweep. Use `elise run` for those.")
    return scenarios


def _left_in_window(supply: Supply, plan: Plan) -> dict[str, float]:
    """Return the share of each class's labels that a learner gets. A starved one is refused."""
    assert plan.context.window is not None
    shares = {plan.context.classes[c]: share for c, share in supply.shares_in_window(plan).items()}
    if starved := [repr(name) for name, share in shares.items() if share < STARVED]:
        raise EliseError(
            f"learner.window is {format_span(plan.context.window, plan.stream.dated)}, and nearly "
            f"all labels of {' and '.join(starved)} reach an episode later than that. The learner "
            "would never see them. Give a window well above the wait for labels plus the period."
        )
    return shares


def learner_table(learner: Any) -> dict[str, Any]:
    if isinstance(learner, Learner):
        return learner.as_table()
    return learner if isinstance(learner, dict) else {"name": learner}


def _with_a_learner(scenario: Scenario) -> Scenario:
    if "name" in scenario.learner.model_fields_set:
        return scenario
    learner = scenario.learner
    # These settings ask about a learner that is fitted afresh, which the forest never is.
    refitted = learner.window or learner.window_examples or learner.cut or learner.correct
    name = "tree" if refitted or learner.model_extra else DEFAULT_LEARNER
    return scenario.changed({"learner.name": name})


def distinct_names(names: list[str]) -> list[str]:
    """Number the learners that share a name.

    >>> distinct_names(["Pipeline", "cd3", "Pipeline"])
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


def _together(scenarios: list[Scenario]) -> Scenario:
    """Return one scenario that makes the runs of all, which differ only in their learner."""
    if len(scenarios) == 1:
        return scenarios[0]
    learners = [scenario.learner.as_table() for scenario in scenarios]
    changes = {"learner": None, "record": scenarios[0].record or "examples"}
    return scenarios[0].changed(changes | {"sweep": {"learner": learners}})
