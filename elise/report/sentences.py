"""What a study shows, in a few plain sentences. Each claims only what the base can support."""

import math
from collections.abc import Iterator

import numpy as np

from elise.base.reading.tables import table_rows
from elise.core.arrays import Floats
from elise.core.time import format_moment
from elise.core.words import counted
from elise.report.courses import held_out
from elise.report.measures import LatencyCost, Recovery
from elise.report.naming import joined, length
from elise.report.study import Study
from elise.report.variant import Variant, without_twins
from elise.results.wording import number, percent, points
from elise.studies.drift import RECOVERED_SHARE

_MOST_NAMED = 3
_MISLEADING = 0.02  # a share that is worth a sentence, of unscored examples or of bias


def sentences(study: Study) -> list[str]:
    """Return short paragraphs: on accuracy, on latency, on recovery and on the winner."""
    parts = (_accuracy, _latency, _recovery, _winner, _observed, _changed)
    return [text for part in parts if (text := " ".join(part(study)))]


def _of_interest(variants: list[Variant]) -> list[Variant]:
    """Leave out twins and baselines, unless there is nothing else."""
    real = without_twins(variants)
    return [variant for variant in real if not variant.baseline] or real


def _accuracy(study: Study) -> Iterator[str]:
    scored = [variant for variant in study.variants if len(variant.values("accuracy"))]
    if not scored:
        yield "Nothing was scored: no class was known, or none after metrics.score_from."
        return
    real = _of_interest(scored)
    if len(real) == 1:
        yield from _accuracy_of(study, real[0])
    elif len({percent(variant.mean()) for variant in real}) == 1:
        yield f"Accuracy is {percent(real[0].mean())} in all {len(real):,} variants."
    else:
        worst, *_, best = sorted(real, key=Variant.mean)
        yield (
            f"Accuracy over the whole stream runs from {percent(worst.mean())} "
            f"({study.names[worst]}) to {percent(best.mean())} ({study.names[best]})."
        )
    unscored = 1 - study.lead.mean("scored") / study.lead.mean("examples")
    if unscored >= _MISLEADING and len(study.worlds) == 1:
        yield f"That leaves out the {percent(unscored)} of examples that were not scored."
    baselines = [v for v in scored if v.baseline and not v.instant and v not in real]
    if baselines and len(study.worlds) == 1:
        best = max(baselines, key=Variant.mean)
        beaten = max(variant.mean() for variant in real) > best.mean()
        yield (
            f"The {'better ' * (len(baselines) == 2)}baseline, {study.names[best]}, gets "
            f"{percent(best.mean())}{'' if beaten else ', which no learner beats'}."
        )


def _accuracy_of(study: Study, variant: Variant) -> Iterator[str]:
    mean, (low, high) = variant.mean(), variant.accuracy_interval()
    over = f"mean of {len(variant.runs):,} repeats"
    over += "" if math.isnan(low) else f"; 95% interval {percent(low)} to {percent(high)}"
    yield (
        f"{study.names[variant]} classified {percent(mean)} of "
        f"{counted(round(variant.mean('scored')), 'example')} correctly"
        f"{f' ({over})' * (len(variant.runs) > 1)}."
    )
    if len(variant.values("test_accuracy")):
        bayes_rate = held_out(study.store, variant).bayes_rate[-1]
        best = "" if math.isnan(bayes_rate) else f", where the Bayes rate is {percent(bayes_rate)}"
        yield f"On held-out examples it ended at {percent(variant.mean('test_accuracy'))}{best}."


def _latency(study: Study) -> Iterator[str]:
    costs = {v: study.latency_costs[v] for v in _of_interest(list(study.latency_costs))}
    if not costs:
        if any(variant.late for variant in study.variants):
            yield (
                "What latency cost is not known, as the base has no twin with instant labels. "
                "To add one, run the scenario again with --set instant=true."
            )
    elif len(costs) <= _MOST_NAMED:
        for variant, cost in costs.items():
            yield _cost_in_words(study.names[variant], cost)
    else:
        least, *_, most = sorted(costs, key=lambda variant: costs[variant].mean)
        median = float(np.median([cost.mean for cost in costs.values()]))
        cause = _cause(any(cost.also_missing for cost in costs.values()))
        yield (
            f"{cause} cost a median of {points(median)} points of accuracy over "
            f"{counted(len(costs), 'variant')}: from {points(costs[least].mean)} "
            f"({study.names[least]}) to {points(costs[most].mean)} ({study.names[most]})."
        )


def _cause(also_missing: bool) -> str:
    return "Late or missing labels" if also_missing else "Late labels"


def _cost_in_words(name: str, cost: LatencyCost) -> str:
    cause = _cause(cost.also_missing)
    figures = f"{percent(cost.late)} against {percent(cost.late + cost.mean)} with instant labels"
    interval = f"95% interval {points(cost.low)} to {points(cost.high)}"
    if cost.low <= 0 <= cost.high:
        return f"{cause} had no clear cost for {name} ({interval} points): {figures}."
    if cost.mean <= 0:
        return f"{cause} cost {name} no accuracy: {figures}."
    if math.isnan(cost.low):
        interval = (
            "one repeat, so no interval"
            if cost.n_pairs == 1
            else f"{cost.n_pairs:,} repeats, which give no interval"
        )
    return f"{cause} cost {name} {points(cost.mean)} points of accuracy ({interval}): {figures}."


def _recovery(study: Study) -> Iterator[str]:
    found = {v: [r for r in rows if r.n_judged] for v, rows in study.recoveries.items()}
    found = {variant: rows for variant, rows in found.items() if rows}
    found = {variant: found[variant] for variant in _of_interest(list(found))}
    if not found:
        return
    if len(found) == 1 and len(*found.values()) <= 2:
        ((variant, rows),) = found.items()
        for recovery in rows:
            yield _drift_in_words(study.names[variant], recovery, bool(variant.row["dated"]))
    elif len(found) <= _MOST_NAMED:
        for variant, rows in found.items():
            yield _drifts_in_words(study.names[variant], rows, variant)
    else:
        if study.lead in found:
            yield _drifts_in_words(study.names[study.lead], found[study.lead], study.lead)
        yield _many_in_words(
            found, len(study.recoveries) < sum(bool(v.drift_points) for v in study.variants)
        )
    yield f"A run has recovered once it is back at {RECOVERED_SHARE:.0%} of its pre-drift accuracy."
    if any(not len(variant.values("test_accuracy")) for variant in found):
        yield "Accuracy is measured over stretches of the stream, so a brief dip may not show."


def _many_in_words(found: dict[Variant, list[Recovery]], only_some: bool) -> str:
    rows = [row for own in found.values() for row in own]
    times, n_cases = np.concatenate([row.times for row in rows]), sum(row.n_judged for row in rows)
    over = f"Over {len(found):,} variants{' that are drawn below' * only_some}"
    if not len(times):
        return f"{over}, no run recovered from a drift."
    units = {bool(variant.row["dated"]) for variant in found}
    took = f", {_taking(times, units.pop())}" if len(units) == 1 else ""
    return f"{over}, runs recovered from {len(times):,} of {n_cases:,} drifts{took}."


def _drift_in_words(name: str, recovery: Recovery, dated: bool) -> str:
    opening = f"After the drift at {format_moment(recovery.at, dated)}, {name}"
    times, n_runs = recovery.times, recovery.n_judged
    if len(times) == n_runs and not times.any():
        return f"{opening} had nothing to recover from: its lowest was {percent(recovery.lowest)}."
    opening += f" fell to {percent(recovery.lowest)}"
    if not len(times):
        every = f" in any of {n_runs:,} repeats" * (n_runs > 1)
        return f"{opening} and had not recovered {_span(recovery.watched_for, dated)} later{every}."
    some = f" in {len(times):,} of {n_runs:,} repeats" * (len(times) < n_runs)
    return f"{opening} and recovered{some}, {_taking(times, dated)}."


def _drifts_in_words(name: str, rows: list[Recovery], variant: Variant) -> str:
    times, n_cases = np.concatenate([row.times for row in rows]), sum(row.n_judged for row in rows)
    if not len(times):
        return f"{name} never recovered from a drift."
    if not times.any() and len(times) == n_cases:
        return f"{name} had nothing to recover from after any drift."
    drifts = "every drift" if len(times) == n_cases else f"{len(times):,} of {n_cases:,} drifts"
    drifts = "the drift" if len(times) == n_cases and len(variant.drift_points) == 1 else drifts
    if n_cases < len(variant.drift_points) * len(variant.runs):
        drifts += " that could be measured"
    over = f" in {len(variant.runs):,} repeats" * (len(variant.runs) > 1)
    return f"{name} recovered from {drifts}{over}, {_taking(times, variant.row['dated'])}."


def _taking(times: Floats, dated: bool) -> str:
    if not times.any():
        return "having never fallen below the mark"
    return f"taking {_span(times.mean(), dated)}{' on average' * (len(times) > 1)}"


def _span(span: float, dated: bool) -> str:
    return length(span, dated) + " time units" * (not dated)


def _winner(study: Study) -> Iterator[str]:
    comparisons = [study.comparison]
    if study.costed:
        comparisons.insert(0, study.compared("total_cost"))
        if not comparisons[0] and len(
            totals := study.scores([study.lead], "true", "total_cost")[0]
        ):
            cost = number(totals.mean()) + " on average" * (len(totals) > 1)
            yield f"The decisions of {study.names[study.lead]} cost {cost}."
    for comparison in filter(None, comparisons):
        named = all(joined(comparison.by) in method for method in comparison.methods)
        if not (named or {"learner", "strategy"} & set(comparison.by)):
            yield f"Comparing {joined(comparison.by)}:"
        yield comparison.verdict.replace("total_cost", "total cost")


def _changed(study: Study) -> Iterator[str]:
    if study.n_changed:
        yield (
            f"{counted(study.n_changed, 'earlier run')} with the same settings scored differently, "
            "so a file or a version has changed since. Only the latest runs are shown."
        )


def _observed(study: Study) -> Iterator[str]:
    variant = study.lead
    true, seen = variant.mean(), variant.mean("observed_accuracy")
    if abs(seen - true) >= _MISLEADING:
        rows = table_rows(study.store, "metrics", variant.ids)
        back = [
            r["coverage"] for r in rows if (r["reading"], r["metric"]) == ("observed", "accuracy")
        ]
        yield (
            f"Judged by the {percent(np.mean(back))} of labels that had come back, "
            f"{study.names[variant]} would have seemed {percent(seen)} accurate, "
            f"when it was {percent(true)}."
        )
        if len(weighted := study.scores([variant], "weighted", "accuracy")[0]):
            yield f"Weighting each label by its chance gives {percent(weighted.mean())}."
