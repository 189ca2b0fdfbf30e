"""What an evaluation found for each learner, in the metric that matters."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

from elise.base.reading.aggregates import noted_texts
from elise.base.store import Store
from elise.metrics.names import RANKED, direction
from elise.results.measures import metric_that_matters
from elise.studies.evaluation.design import Design
from elise.studies.evaluation.outcome import Outcome
from elise.studies.requirements import Measure, Requirement
from elise.studies.statistics.blocks import BlockInterval, block_interval


@dataclass(frozen=True)
class Gap:
    """Another run's value, and by how much it is better. A negative lead means that it is worse."""

    other: Outcome
    value: float
    lead: BlockInterval

    @property
    def beyond_chance(self) -> bool:
        return self.lead.low > 0 or self.lead.high < 0

    def as_dict(self) -> dict[str, Any]:
        lead = {"lead": self.lead.value, "low": self.lead.low, "high": self.lead.high}
        return {"learner": self.other.learner, "value": self.value} | lead


@dataclass(frozen=True)
class Answer:
    """One learner's score with its 95% interval, and the gaps to the runs beside it."""

    outcome: Outcome
    measure: Measure
    score: BlockInterval  # its value is NaN where the metric is undefined
    has_twin: bool
    twin: Gap | None  # None also where the metric is undefined for the twin
    baseline: Gap | None  # the better one
    early: Gap | None
    best: Gap | None  # the best other learner
    failed_fits: list[str]  # the model's own message, for each episode that bears on the score

    def as_dict(self) -> dict[str, Any]:
        gaps = {name: getattr(self, name) for name in ("twin", "baseline", "early", "best")}
        return {
            "learner": self.outcome.learner,
            "metric": self.measure.metric,
            "class": self.measure.class_name,
            "value": self.score.value,
            "low": self.score.low,
            "high": self.score.high,
        } | {name: gap and gap.as_dict() for name, gap in gaps.items()}


def answers(store: Store, design: Design, outcomes: list[Outcome]) -> list[Answer]:
    asked = [outcome for outcome in outcomes if outcome.role == "asked"]
    measure = design.measure or _what_matters(design, asked)
    found = []
    for outcome in asked:
        own = [other for other in outcomes if other.learner == outcome.learner]
        # The baseline of a ranking metric is a guess, and no run.
        baselines = [o for o in outcomes if o.role == "baseline" and measure.metric not in RANKED]
        rivals = (
            [other for other in own if other.role == "twin"],
            baselines,
            [other for other in own if other.role == "early"],
            [other for other in asked if other is not outcome],
        )
        twin, baseline, early, best = (_gap(store, measure, outcome, some) for some in rivals)
        score = block_interval(store, outcome.run_ids, *measure)
        since = design.start_up.ends_at if design.start_up and outcome.scored else -math.inf
        failed_fits = noted_texts(store, outcome.run_ids[0], "fit_failed", since)
        found.append(
            Answer(
                outcome, measure, score, bool(rivals[0]), twin, baseline, early, best, failed_fits
            )
        )
    return found


def unmet(requirements: list[Requirement], found: list[Answer]) -> list[str]:
    """Return a sentence for each test that a learner fails."""
    sentences = []
    for test, outcome in product(requirements, [answer.outcome for answer in found]):
        score = outcome.score(test.measure.metric, "true", test.measure.class_name)
        sentences.append(test.why_unmet(outcome.learner, score.value, score.reason))
    return list(filter(None, sentences))


def _what_matters(design: Design, asked: list[Outcome]) -> Measure:
    counts = design.stream.reading.classes
    commonest = max(counts.values()) / sum(counts.values())
    scored = [outcome for outcome in asked if outcome.scored]
    return Measure(metric_that_matters(lambda m: _all_have(scored, m), min(1 - commonest, 0.5)))


def _all_have(outcomes: list[Outcome], metric: str) -> bool:
    return bool(outcomes) and all(outcome.value(metric) is not None for outcome in outcomes)


def _gap(store: Store, measure: Measure, outcome: Outcome, others: list[Outcome]) -> Gap | None:
    """Return the gap to the best of some other runs."""
    sign = direction(measure.metric)
    values = [
        (other.score(measure.metric, "true", measure.class_name).value, other) for other in others
    ]
    defined = [(value, other) for value, other in values if value is not None]
    if not defined:
        return None
    value, best = max(defined, key=lambda pair: sign * pair[0])
    first, second = (best, outcome) if sign > 0 else (outcome, best)
    lead = block_interval(store, first.run_ids, *measure, minus=second.run_ids)
    return None if math.isnan(lead.value) else Gap(best, value, lead)
