"""One run, at its end or as of an earlier time."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from elise.base.reading import inspecting
from elise.base.reading.aggregates import tested_episodes
from elise.base.reading.as_of import as_of
from elise.base.reading.inspecting import Row
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.report.inspection import course, labels, scores
from elise.report.inspection.heading import Heading, heading
from elise.report.inspection.times import Moment, TimeScale
from elise.results.findings import answer, findings
from elise.results.repeats import Repeats
from elise.results.stored_lives import StoredLives

_ONLY_OBSERVED = (
    "Classes are those delivered by then, so there are only observed metrics. "
    "The settings are left out, since they tell of later times."
)


@dataclass(frozen=True)
class RunInspection:
    """Counts of examples leave out the initial ones."""

    run: Heading
    settings: dict[str, Any]
    versions: dict[str, str]
    first_at: Moment
    last_at: Moment
    initial: int
    fates: dict[str, int]
    fates_by_class: list[Row]  # the class None is one that is not known
    latencies: dict[str, labels.Latency]
    spending: labels.Spending
    metrics: list[scores.MetricReadings]
    episodes: list[course.Episode]
    drifts: list[course.AfterDrift]
    curve_basis: str  # "held-out" or "prequential"
    curve: list[course.CurvePoint]
    findings: list[str]  # the answer first; none as of an earlier time
    notes: list[str]


def inspect_run(store: Store, run: RunRow, now: float | None, limit: int | None) -> RunInspection:
    with as_of(store, run, now):
        return _inspect(store, RunRow(store, run.id), now, limit)


def _inspect(store: Store, run: RunRow, now: float | None, limit: int | None) -> RunInspection:
    lives, times, whole = StoredLives(store, run.id), TimeScale(run["dated"]), now is None
    tests = next(iter(tested_episodes(store, [run.id])), np.empty((3, 0)))
    curve = inspecting.curve(store, run.id)
    fates, fates_by_class = labels.fates(run, lives, whole)
    if now is None:
        metrics, notes = scores.stored_metrics(store, run), []
    else:
        metrics, notes = scores.observed_metrics(lives, now), [_ONLY_OBSERVED]
    return RunInspection(
        run=heading(run, now),
        settings=run.settings if whole else {},
        versions=json.loads(run["versions"] or "{}"),
        first_at=times.moment(run["first_at"]),
        last_at=times.moment(run["last_at"]),
        initial=run["initial"],
        fates=fates,
        fates_by_class=fates_by_class,
        latencies=labels.latencies(lives, times),
        spending=labels.spending(run, lives, curve, whole),
        metrics=metrics,
        episodes=course.episodes(run, lives, tests, limit),
        drifts=course.drifts(run, lives, tests, curve),
        curve_basis="held-out" if tests.size else "prequential",
        curve=course.held_out_curve(tests, times)
        if tests.size
        else course.prequential_curve(curve, times),
        findings=_findings(Repeats(store, [run.id])) if whole else [],
        notes=notes if run.has_examples else [_what_a_summary_lacks(run, whole)],
    )


def _findings(runs: Repeats) -> list[str]:
    return [answer(runs, runs.first["learner"]), *findings(runs)]


def _what_a_summary_lacks(run: RunRow, whole: bool) -> str:
    lacks = ["fates by class" if whole else "fates and metrics at earlier times", "latencies"]
    if run["period"] is None:
        lacks.append("the episodes on each label")
    return (
        f"This run was recorded as a summary, so the base lacks {', '.join(lacks)}, the make-up "
        f"of batches, single examples and rules. {run.how_to_get_examples()}"
    )
