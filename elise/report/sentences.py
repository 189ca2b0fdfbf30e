"""What a study shows, in a few plain sentences. Each claims only what the base can support."""

import math
from collections.abc import Iterator

import numpy as np

from elise.core.arrays import Floats
from elise.core.time import format_moment
from elise.core.words import counted, joined, listed
from elise.metrics.names import direction
from elise.report.courses import held_out
from elise.report.measures import LatencyCost, Recovery, Uncertain
from elise.report.naming import length
from elise.report.study import Study
from elise.report.variant import StoredVariant, without_twins
from elise.results.findings import answer, findings, why_unscored
from elise.results.recovery import RECOVERED_SHARE
from elise.results.repeats import Repeats
from elise.results.wording import SHARES, difference, figure, metric_name, percent

_MOST_NAMED = 3


def sentences(study: Study) -> list[str]:
    """Return short paragraphs: the answer, what latency and drift cost, and what that rests on."""
    parts = (_scores, _latency, _recovery, _winner, _findings, _left_out)
    return [text for part in parts if (text := " ".join(part(study)))]


def _of_interest(variants: list[StoredVariant]) -> list[StoredVariant]:
    """Leave out twins and baselines, unless there is nothing else."""
    real = without_twins(variants)
    return [variant for variant in real if not variant.baseline] or real


def _scores(study: Study) -> Iterator[str]:
    real, name = _of_interest(study.variants), metric_name(study.metric)
    scored = study.ranked(variant for variant in real if variant in study.values)

    over = [variant for variant in scored if variant in study.overspent]
    scored = [variant for variant in scored if variant not in over]

    def shown(variant: StoredVariant) -> str:
        return figure(study.metric, study.values[variant].mean())

    if len(scored) == 1:
        yield from _score_of(study, scored[0])
    elif len(set(map(shown, scored))) == 1:
        yield f"The {name} is {shown(scored[0])} in all {len(scored):,} variants."
    elif scored:
        best, *_, worst = scored
        yield (
            f"The {name} over the whole stream runs from {shown(worst)} ({study.names[worst]}) "
            f"to {shown(best)} ({study.names[best]})."
        )
    if over:
        figures = listed((f"{shown(variant)} for {study.names[variant]}" for variant in over), "; ")
        yield f"With more labels than the budget allows, the {name} is {figures}."
    yield from _unscored(study, [variant for variant in real if variant not in study.values])

    baselines = [v for v in study.values if v.baseline and not v.instant and v not in real]
    if scored and baselines and len(study.worlds) == 1:
        best = study.ranked(baselines)[0]
        which = f"The {'better ' if len(baselines) == 2 else ''}baseline, {study.names[best]},"
        if shown(best) == shown(scored[0]):
            yield f"{which} does as well."
        elif study.ranked([best, scored[0]])[0] is best:
            within = " within budget" if over else ""
            yield f"{which} gets {shown(best)}, which no learner beats{within}."
        else:
            yield f"{which} gets {shown(best)}."


def _unscored(study: Study, variants: list[StoredVariant]) -> Iterator[str]:
    name = metric_name(study.metric)
    if len(variants) > _MOST_NAMED:
        yield f"There is no {name} for {listed((study.names[v] for v in variants), '; ')}."
        return
    for variant in variants:
        if len(variant.values("accuracy")) == len(variant.runs):
            yield f"There is no {name} for {study.names[variant]}."
        else:
            yield why_unscored(study.repeats(variant), study.names[variant])


def _score_of(study: Study, variant: StoredVariant) -> Iterator[str]:
    metric, score, notes = study.metric, study.score(variant), []
    if len(variant.runs) > 1:
        notes.append(f"mean of {len(variant.runs):,} repeats")
    if not math.isnan(score.low):
        notes.append(f"95% interval {figure(metric, score.low)} to {figure(metric, score.high)}")
    yield answer(study.repeats(variant), study.names[variant], "; ".join(notes))
    if len(variant.values("test_accuracy")) and metric == "accuracy":
        bayes_rate = held_out(study.store, variant).bayes_rate[-1]
        ended = percent(variant.mean("test_accuracy"))
        best = "" if math.isnan(bayes_rate) else f", where the Bayes rate is {percent(bayes_rate)}"
        if percent(bayes_rate) == ended:
            best = ", which is the Bayes rate"
        yield f"On held-out examples it ended at {ended}{best}."


def _latency(study: Study) -> Iterator[str]:
    costs = {v: study.latency_costs[v] for v in _of_interest(list(study.latency_costs))}
    if not costs:
        if any(variant.late for variant in study.values):
            yield (
                "What latency cost is not known, as the base has no twin with instant labels. "
                "To add one, run the scenario again with --set instant=true."
            )
    elif len(costs) <= _MOST_NAMED:
        for variant, cost in costs.items():
            yield _cost_in_words(study, variant, cost)
    else:
        lost = {variant: cost.lost.mean for variant, cost in costs.items()}
        least, *_, most = sorted(lost, key=lost.__getitem__)
        cause = _cause(any(cost.also_missing for cost in costs.values()))
        median = _amount(study.metric, float(np.median(list(lost.values()))))
        ends = [f"{difference(study.metric, lost[v])} ({study.names[v]})" for v in (least, most)]
        same = difference(study.metric, lost[least]) == difference(study.metric, lost[most])
        span = "" if same else f": from {ends[0]} to {ends[1]}"
        yield f"{cause} cost a median of {median} over {counted(len(costs), 'variant')}{span}."
    if any(cost.unlike for cost in costs.values()):
        yield (
            "The twins could answer sooner and were scored on more examples, which is part of "
            "that gap. metrics.score_from gives all one start."
        )


def _cause(also_missing: bool) -> str:
    return "Late or missing labels" if also_missing else "Late labels"


def _amount(metric: str, lost: float) -> str:
    """
    >>> _amount("accuracy", 0.05), _amount("roc_auc", 0.05), _amount("cost", 0.05)
    ('5.0 points of accuracy', '0.050 of ROC AUC', '0.05 an example')
    """
    if metric == "cost":
        return f"{difference(metric, lost)} an example"
    unit = " points" if metric in SHARES else ""
    return f"{difference(metric, lost)}{unit} of {metric_name(metric)}"


def _cost_in_words(study: Study, variant: StoredVariant, cost: LatencyCost) -> str:
    metric, name, cause, lost = (
        study.metric,
        study.names[variant],
        _cause(cost.also_missing),
        cost.lost,
    )
    late = Repeats(study.store, [run.id for run in cost.twins]).value(metric) or 0.0
    instant = late + direction(metric) * lost.mean
    if figure(metric, late) == figure(metric, instant):
        ending = ""
        if math.isnan(lost.low):
            return f"{cause} made no difference to the {metric_name(metric)} of {name}."
    elif cost.narrowed:
        ending = ", on the examples for which it and its twin with instant labels both answered"
    else:
        ending = f": {figure(metric, late)} against {figure(metric, instant)} with instant labels"

    doubt = _doubt(metric, lost, len(cost.twins))
    if lost.low <= 0 <= lost.high:
        return f"{cause} had no clear cost for {name} ({doubt}){ending}."
    if lost.mean <= 0:
        return f"{cause} cost {name} nothing{ending}."
    return f"{cause} cost {name} {_amount(metric, lost.mean)} ({doubt}){ending}."


def _doubt(metric: str, lost: Uncertain, n_pairs: int) -> str:
    if not math.isnan(lost.low):
        unit = " points" if metric in SHARES and lost.low <= 0 <= lost.high else ""
        return (
            f"95% interval {difference(metric, lost.low)} to {difference(metric, lost.high)}{unit}"
        )
    if lost.over_time:
        return "this log gives no interval"
    if n_pairs == 1:
        return "one repeat, so no interval"
    return f"{n_pairs:,} repeats, which give no interval"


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


def _many_in_words(found: dict[StoredVariant, list[Recovery]], only_some: bool) -> str:
    rows = [row for own in found.values() for row in own]
    times, n_cases = np.concatenate([row.times for row in rows]), sum(row.n_judged for row in rows)
    over = f"Over {len(found):,} variants{' that are drawn below' if only_some else ''}"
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
        every = f" in any of {n_runs:,} repeats" if n_runs > 1 else ""
        return f"{opening} and had not recovered {_span(recovery.watched_for, dated)} later{every}."
    some = f" in {len(times):,} of {n_runs:,} repeats" if len(times) < n_runs else ""
    return f"{opening} and recovered{some}, {_taking(times, dated)}."


def _drifts_in_words(name: str, rows: list[Recovery], variant: StoredVariant) -> str:
    times, n_cases = np.concatenate([row.times for row in rows]), sum(row.n_judged for row in rows)
    if not len(times):
        return f"{name} never recovered from a drift."
    if not times.any() and len(times) == n_cases:
        return f"{name} had nothing to recover from after any drift."
    drifts = "every drift" if len(times) == n_cases else f"{len(times):,} of {n_cases:,} drifts"
    drifts = "the drift" if len(times) == n_cases and len(variant.drift_points) == 1 else drifts
    if n_cases < len(variant.drift_points) * len(variant.runs):
        drifts += " that could be measured"
    over = f" in {len(variant.runs):,} repeats" if len(variant.runs) > 1 else ""
    return f"{name} recovered from {drifts}{over}, {_taking(times, variant.row['dated'])}."


def _taking(times: Floats, dated: bool) -> str:
    if not times.any():
        return "having never fallen below the mark"
    return f"taking {_span(times.mean(), dated)}{' on average' if len(times) > 1 else ''}"


def _span(span: float, dated: bool) -> str:
    return length(span, dated) + (" time units" if not dated else "")


def _winner(study: Study) -> Iterator[str]:
    if (comparison := study.comparison) is not None:
        named = all(joined(comparison.by) in method for method in comparison.methods)
        if not (named or {"learner", "strategy"} & set(comparison.by)):
            yield f"Comparing {joined(comparison.by)}:"
        yield comparison.verdict.replace(f" on {study.metric}", f" on {metric_name(study.metric)}")


def _findings(study: Study) -> Iterator[str]:
    said = findings(study.repeats(study.lead))
    if said and len(_of_interest(study.variants)) > 1:
        yield f"For {study.names[study.lead]}:"
    yield from said


def _left_out(study: Study) -> Iterator[str]:
    if study.current.n_changed or study.current.n_outdated:
        yield from study.current.remarks
