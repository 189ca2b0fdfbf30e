"""The result of an evaluation in plain words."""

from collections.abc import Iterator

from elise.studies.evaluation.design import Design
from elise.studies.evaluation.outcome import Outcome

_NOTABLE_COLD_SHARE = 0.02


def verdict(design: Design, outcomes: list[Outcome]) -> list[str]:
    """Return short paragraphs: one for each learner, then what holds for all."""
    asked = [outcome for outcome in outcomes if outcome.role == "asked"]
    if not asked or asked[0].value("accuracy") is None:
        return ["No scored row has a known class, so nothing can be said."]
    paragraphs = [" ".join(_about(outcome, outcomes)) for outcome in asked]
    if len(asked) > 1:
        best, second = sorted(asked, key=_accuracy, reverse=True)[:2]
        gap = _gap(_accuracy(best), _accuracy(second))
        paragraphs.append(f"The most accurate is {best.learner}: {gap} {second.learner}.")
    return [*paragraphs, *_about_delays(design, outcomes)]


def _about(outcome: Outcome, outcomes: list[Outcome]) -> Iterator[str]:
    accuracy, coverage = _accuracy(outcome), outcome.score("accuracy").coverage
    rows = f"{outcome.scored:,} rows" + " whose class is known" * (coverage < 1)
    how = "With its labels delayed" if outcome.labels == "delayed" else "With instant labels"
    yield f"{how}, {outcome.learner} is right on {accuracy:.1%} of the {rows}."
    if coverage < 1:
        low, high = outcome.value("accuracy_low"), outcome.value("accuracy_high")
        yield f"Over all rows, its accuracy lies between {low:.1%} and {high:.1%}."
    if twin := _relative(outcome, "twin", outcomes):
        yield from _against_twin(outcome, twin)
    if baselines := [other for other in outcomes if other.role == "baseline"]:
        yield from _against_baseline(outcome, max(baselines, key=_accuracy))
    if (cost := outcome.value("cost")) is not None:
        others = [("with instant labels", twin)] + [(f"for {b.learner}", b) for b in baselines]
        costs = [
            f"{o.value('cost'):,.3f} {how}"
            for how, o in others
            if o and o.value("cost") is not None
        ]
        yield f"It costs {cost:,.3f} a row" + f", against {', '.join(costs)}" * bool(costs) + "."
    observed = outcome.score("accuracy", "observed")
    if observed.value is not None and abs(observed.value - accuracy) >= 0.005:
        yield f"From the labels back when the log ends, you would measure {observed.value:.1%}."
    if (cold := outcome.cold_share) >= _NOTABLE_COLD_SHARE:
        yield (
            f"It had learned nothing yet for {cold:.0%} of the rows; "
            "set metrics.score_from to leave that start out."
        )


def _against_twin(outcome: Outcome, twin: Outcome) -> Iterator[str]:
    points = _points(_accuracy(twin), _accuracy(outcome))
    effect = "the delay makes no difference to accuracy"
    if points > 0:
        effect = f"an ordinary evaluation flatters it by {points:.1f} points"
    elif points < 0:
        effect = f"an ordinary evaluation understates it by {-points:.1f} points"
    yield f"With instant labels it would score {_accuracy(twin):.1%}, so {effect}."
    delayed, instant = outcome.value("roc_auc"), twin.value("roc_auc")
    if delayed is not None and instant is not None and abs(instant - delayed) >= 0.005:
        yield f"Its ROC AUC is {delayed:.3f}, against {instant:.3f} with instant labels."


def _against_baseline(outcome: Outcome, best: Outcome) -> Iterator[str]:
    gap = _gap(_accuracy(outcome), _accuracy(best))
    yield f"It is {gap} the best baseline, {best.learner} ({_accuracy(best):.1%})."
    ours, theirs = (o.value("balanced_accuracy") or 0.0 for o in (outcome, best))
    if _accuracy(outcome) <= _accuracy(best) and ours > theirs + 0.01:
        yield f"In balanced accuracy it is ahead, with {ours:.1%} against {theirs:.1%}."


def _about_delays(design: Design, outcomes: list[Outcome]) -> Iterator[str]:
    if all(outcome.labels == "instant" for outcome in outcomes):
        yield (
            "No delay was given. Name the column of label times, or a delay to simulate, to see "
            "what late labels cost."
        )
    if design.maturity is None:
        return
    unfair = "Delays differ by class, so the first labels back are not a fair sample."
    pairs = [(o, _relative(o, "mature", outcomes)) for o in outcomes if o.role == "asked"]
    results = [
        f"{asked.learner} scores {_accuracy(mature):.1%} in place of {_accuracy(asked):.1%}"
        for asked, mature in pairs
        if mature
    ]
    if (age := design.maturity.mature_after) is None:
        yield f"{unfair} The log is too short to wait until they are."
    elif first := pairs[0][1]:
        price = (
            f" Waiting so long leaves {first.cold_share:.0%} of the rows to a learner that has "
            "learned nothing."
        ) * (first.cold_share - pairs[0][0].cold_share >= _NOTABLE_COLD_SHARE)
        yield (
            f"{unfair} With learner.mature_after = {age}, which withholds younger examples, "
            f"{', and '.join(results)}.{price}"
        )


def _relative(outcome: Outcome, role: str, outcomes: list[Outcome]) -> Outcome | None:
    return next((o for o in outcomes if (o.learner, o.role) == (outcome.learner, role)), None)


def _accuracy(outcome: Outcome) -> float:
    return outcome.value("accuracy") or 0.0


def _points(accuracy: float, other: float) -> float:
    """Return the difference of two accuracies as they are printed, so that a sentence adds up.

    >>> _points(0.7493, 0.7486), _points(0.7496, 0.7484)
    (0.0, 0.2)
    """
    return round(round(100 * accuracy, 1) - round(100 * other, 1), 1)


def _gap(accuracy: float, other: float) -> str:
    points = _points(accuracy, other)
    if points == 0:
        return "level with"
    return f"{abs(points):.1f} points {'above' if points > 0 else 'below'}"
