"""The result of an evaluation in plain words: the answer first, and then what it rests on."""

import math
from collections.abc import Iterator

from elise.core.words import counted
from elise.metrics.names import FROM_COSTS, direction
from elise.results import findings
from elise.results.wording import SHARES, difference, figure, percent
from elise.studies.evaluation.answers import Answer, Gap
from elise.studies.evaluation.caveats import (
    about_the_log,
    about_the_rows,
    too_few_rows,
    why_no_score,
)
from elise.studies.evaluation.design import Design

_RARELY_NAMED = 0.1  # a recall below which the threshold is worth a word


def verdict(design: Design, answers: list[Answer]) -> list[str]:
    """Return short paragraphs: one for each learner, then what holds for all."""
    scored = [answer for answer in answers if not math.isnan(answer.score.value)]
    parts = [too_few_rows(design, scored), _winner(scored)]
    for answer in answers:
        parts.append(_about(design, answer) if answer in scored else why_no_score(design, answer))
    if scored:
        parts.append(about_the_rows(design, scored))
    parts += [_waiting(design, scored), about_the_log(design)]
    return [text for part in parts if (text := " ".join(part))]


def _winner(answers: list[Answer]) -> Iterator[str]:
    if len(answers) < 2:
        return
    sign = direction(answers[0].measure.metric)
    first = max(answers, key=lambda answer: sign * answer.score.value)
    if first.best is None:
        return
    name, gap, second = first.outcome.learner, first.best, first.best.other.learner
    if _is_level(first, gap):
        yield f"{name} and {second} are level in {first.measure}."
    elif gap.beyond_chance:
        yield f"{name} has the best {first.measure}, ahead of {second} by {_size(first, gap)}."
    else:
        yield (
            f"No learner is clearly the best in {first.measure}: {name} leads {second} by "
            f"{_size(first, gap)}, {_doubt(gap)}."
        )


def _about(design: Design, answer: Answer) -> Iterator[str]:
    yield from _score(design, answer)
    yield from _the_rule(design, answer)
    if answer.twin is not None:
        yield _cost_of_delay(design, answer, answer.twin)
    elif answer.has_twin:
        yield f"With instant labels its {answer.measure} is undefined."
    elif design.start_up is not None and answer.outcome.labels == "delayed":
        yield "The delay costs nothing, as instant labels would change no fit."
    yield from _against_the_simplest(design, answer)
    if answer.failed_fits:
        yield (
            f"At {counted(len(answer.failed_fits), 'refit')} it could not be fitted on all its "
            f"labels, so an older or partial fit answered, or none: {answer.failed_fits[-1]!r}."
        )
    shares = design.left_in_window.get(answer.outcome.learner, {})
    if shares and min(shares.values()) < 0.5:
        name = min(shares, key=shares.__getitem__)
        yield (
            f"Its window starves it: only {shares[name]:.0%} of the labels of {name!r} come in "
            "time to be learned. Make learner.window longer."
        )


def _score(design: Design, answer: Answer) -> Iterator[str]:
    metric, (value, low, high) = answer.measure.metric, answer.score[:3]
    if design.stream.score is not None:
        name = f"The column {design.stream.reading.score}, as the chance of {design.positive!r},"
    elif design.start_up is None:
        name = f"{answer.outcome.learner}, which is never refitted,"
    elif answer.outcome.labels == "delayed":
        name = f"With its labels delayed, {answer.outcome.learner}"
    else:
        name = f"With instant labels, {answer.outcome.learner}"
    interval = f"95% interval {figure(metric, low)} to {figure(metric, high)}"
    interval = "" if math.isnan(low) else interval
    yield findings.answer(answer.outcome.runs, name, interval, answer.measure)

    if metric == "roc_auc" and (low <= 0.5 or value <= 0.5):
        yield f"Its ranking is {'worse' if high < 0.5 else 'not clearly better'} than a guess."
    elif metric != "accuracy" and not design.has_rule and answer.outcome.value("roc_auc"):
        recall = answer.outcome.score("recall", "true", design.positive).value
        if metric in FROM_COSTS:
            yield "Its decisions take no account of the costs; --decision least-cost would."
        elif recall is not None and recall < _RARELY_NAMED:
            yield "A --threshold below one half would flag more."


def _the_rule(design: Design, answer: Answer) -> Iterator[str]:
    """Name the decision rule. A rate is set on past rows, so say what came of it."""
    decision, outcome = design.scenario.decision, answer.outcome
    if decision is None:
        return
    sentence = f"It decided by {decision.label()}"
    precision, recall = (
        outcome.score(metric, "true", design.positive).value for metric in ("precision", "recall")
    )
    share = outcome.runs.positive_share
    if decision.rate is None or share is None or not (precision and recall) or share == 1:
        yield f"{sentence}."
        return
    flagged = share * recall / precision
    rate = flagged if decision.kind == "alerts" else flagged * (1 - precision) / (1 - share)
    yield f"{sentence}, which came to {100 * rate:.2g}% on those scored."


def _cost_of_delay(design: Design, answer: Answer, twin: Gap) -> str:
    if _is_level(answer, twin):
        return f"Instant labels would make no difference to its {answer.measure}."
    opening = f"With instant labels it would score {figure(answer.measure.metric, twin.value)}"
    effect = "flatters" if twin.lead.value > 0 else "understates"
    if twin.other.scored != answer.outcome.scored:
        return (
            "With instant labels it would have answered more rows. On those that both answered, "
            f"an ordinary evaluation {effect} it by {_size(answer, twin)}."
        )
    if not (design.start_up and design.start_up.worn_off) and twin.lead.value > 0:
        if design.scenario.episodes.every == "never":
            return (
                f"{opening}, but its one fit came while it was still short of labels. Set a later "
                "episodes.start to tell the cost of delay from that of starting with none."
            )
        return (
            f"{opening}, but the log is too short to tell how much of that gap is the cost of "
            "delay, and how much that of starting with no labels."
        )
    if twin.beyond_chance:
        return f"{opening}, so an ordinary evaluation {effect} it by {_size(answer, twin)}."
    return (
        f"{opening}, so on these rows an ordinary evaluation {effect} it by "
        f"{_size(answer, twin)}, {_doubt(twin)}."
    )


def _against_the_simplest(design: Design, answer: Answer) -> Iterator[str]:
    """Set a learner against the better baseline, or one answer for all if that is better."""
    rows, metric = design.rows, answer.measure.metric
    if metric == "cost" and rows.constant_costs:
        name = min(rows.constant_costs, key=rows.constant_costs.__getitem__)
        cost = rows.constant_costs[name]
        if answer.baseline is None or cost < answer.baseline.value:
            if figure(metric, cost) == figure(metric, answer.score.value):
                yield f"It costs the same as always saying {name!r}."
            else:
                side = "less" if cost < answer.score.value else "more"
                yield f"Always saying {name!r} would cost {side}: {figure(metric, cost)}."
            return
    if answer.baseline is not None:
        yield _against_baseline(answer, answer.baseline)
    elif metric == "accuracy":
        yield f"Always saying {rows.commonest!r} would be right on {percent(rows.commonest_share)}."


def _against_baseline(answer: Answer, baseline: Gap) -> str:
    name = f"the best baseline, {baseline.other.learner}"
    if _is_level(answer, baseline):
        return f"It does no better than {name}."
    name += f" ({figure(answer.measure.metric, baseline.value)})"
    ahead = baseline.lead.value < 0
    text = f"It {'beats' if ahead else 'loses to'} {name}, by {_size(answer, baseline)}"
    if baseline.beyond_chance:
        return f"{text}."
    if math.isnan(baseline.lead.low):
        return f"{text}, {_doubt(baseline)}."
    return f"It is not clearly {'better' if ahead else 'worse'} than {name}."


def _waiting(design: Design, answers: list[Answer]) -> Iterator[str]:
    if design.start_up and answers and all(a.outcome.labels == "instant" for a in answers):
        yield (
            "No delay was given. Name the column of label times, or a delay to simulate, to see "
            "what late labels cost."
        )
    if design.maturity is None or not answers:
        return
    unfair = "Delays differ by class, so the first labels back are not a fair sample"
    asked = [entry for entry in design.entries if entry.role == "asked"]
    if all(entry.scenario.learner.correct for entry in asked):
        yield f"{unfair}, and training corrects for that."
        return
    if not any(entry.role == "early" for entry in design.entries):
        if answers[0].outcome.runs.first["mature_after"] is not None:
            return
        if not design.must_wait:
            yield (
                f"{unfair}. They are learned as they come, with an allowance for that. A wait may "
                "still do better, which `elise advise` tries."
            )
        elif not design.wait_is_brief:
            yield f"{unfair}, but the log or the window is too short to wait until they are."
        return
    yield f"{unfair}, and a row is only learned once it is {design.maturity.mature_after} old."
    for answer in answers:
        if (gap := answer.early) is None:
            continue
        name, shown = answer.outcome.learner, figure(answer.measure.metric, gap.value)
        if _is_level(answer, gap):
            yield f"Learning labels as they come would make no difference to {name}."
        elif gap.beyond_chance:
            effect = "better" if gap.lead.value > 0 else "worse"
            yield f"Learning labels as they come, {name} would do {effect}: {shown}."
        else:
            yield f"Learning labels as they come would bring {name} to {shown}, {_doubt(gap)}."


def _is_level(answer: Answer, gap: Gap) -> bool:
    """Tell whether a gap is too small to show in the figures as they are printed."""
    metric = answer.measure.metric
    vanishes = difference(metric, abs(gap.lead.value)) in ("0", "0.0", "0.00", "0.000")
    return vanishes or figure(metric, gap.value) == figure(metric, answer.score.value)


def _size(answer: Answer, gap: Gap) -> str:
    """Return the size of a gap, with its interval if it has one."""
    metric, (lead, low, high) = answer.measure.metric, gap.lead[:3]
    if lead < 0:
        lead, low, high = -lead, -high, -low
    if metric not in FROM_COSTS and gap.other.scored == answer.outcome.scored:
        lead = abs(round(gap.value, 3) - round(answer.score.value, 3)) or lead  # so that it adds up
    text = difference(metric, lead) + (" points" if metric in SHARES else "")
    if math.isnan(low):
        return text
    return f"{text} ({difference(metric, low)} to {difference(metric, high)})"


def _doubt(gap: Gap) -> str:
    if math.isnan(gap.lead.low):
        return "which this log cannot tell from chance"
    return "which may be chance"
