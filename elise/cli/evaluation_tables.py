"""What `elise evaluate` prints, before and after its runs."""

import textwrap
from collections import defaultdict
from pathlib import Path

from elise.api.evaluate import Evaluation
from elise.cli.terminal import say, say_paragraphs, say_table
from elise.metrics.names import PER_CLASS, is_asked_for
from elise.metrics.tally import Score
from elise.results.readings import ESTIMATED
from elise.results.wording import SHARES, between, figure, percent
from elise.studies.evaluation.design import Design
from elise.studies.evaluation.outcome import Outcome

_MOST_CLASSES = 15
_HEADINGS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced",
    "kappa": "kappa",
    "kappa_temporal": "kappa-t",
    "roc_auc": "ROC AUC",
    "average_precision": "avg prec",
    "log_loss": "log loss",
    "cost": "cost",
}
_READINGS = {
    "true": "True: the rows of known class that are old enough, after the start-up",
    "observed": "Observed: only the labels back at the last event",
    "weighted": "Weighted: those labels, by the inverse of their chance",
}


def show_design(design: Design, path: Path) -> None:
    say("\n".join(design.stream.reading.lines()) + "\n")
    if design.maturity and design.maturity.delays_by_class != design.stream.reading.delays_by_class:
        say("Simulated delays")
        for name, delays in design.maturity.delays_by_class.items():
            say(f"  {name}: {delays.text(design.stream.dated)}")
        say()
    if strongest := design.strongest:
        header = ["column", f"balanced accuracy alone (a guess: {strongest[0].chance:.0%})"]
        rows = [[column.name, percent(column.balanced_accuracy)] for column in strongest]
        title = "The strongest columns. Is each known at the event time? If not, --ignore it."
        say_table(header, rows, title)
        say()
    say(f"The scenario is in {path}, which `elise run` takes:\n")
    say(textwrap.indent(path.read_text("utf-8"), "    "))


def show_evaluation(evaluation: Evaluation) -> None:
    asked = [outcome.learner for outcome in evaluation.outcomes]
    outcomes = sorted(evaluation.outcomes, key=lambda outcome: asked.index(outcome.learner))
    undefined: dict[str, dict[str, None]] = defaultdict(dict)  # the metrics for each reason
    for reading, title in _READINGS.items():
        own = [o for o in outcomes if reading in o.scores and (reading == "true" or _is_late(o))]
        if own:
            _show_scores(own, reading, title, undefined)
    _show_estimates([o for o in outcomes if o.role == "asked" and ESTIMATED in o.scores])
    _show_classes(evaluation, undefined)
    for reason, metrics in undefined.items():
        say(f"Undefined where {reason}: {', '.join(metrics)}.")
    if undefined:
        say()
    say_paragraphs(evaluation.verdict)


def _is_late(outcome: Outcome) -> bool:
    return outcome.labels != "instant" and outcome.role != "baseline"


def _show_scores(outcomes: list[Outcome], reading: str, title: str, undefined: dict) -> None:
    stored = {score.metric for score in outcomes[0].scores["true"]}
    metrics = [metric for metric in _HEADINGS if metric in stored]
    metrics += sorted(filter(is_asked_for, stored))
    rows = []
    for outcome in outcomes:
        coverage = outcome.score("accuracy", reading).coverage
        cells = [_cell(outcome.score(metric, reading), coverage, undefined) for metric in metrics]
        rows.append([outcome.learner, outcome.labels, *cells, percent(coverage)])
    say_table(["learner", "labels", *map(_HEADINGS.get, metrics, metrics), "covers"], rows, title)
    say()


def _show_estimates(outcomes: list[Outcome]) -> None:
    rows = []
    for outcome in outcomes:
        if (accuracy := outcome.score("accuracy", ESTIMATED)).value is None:
            say(f"{outcome.learner} has no estimate for the labels still out: {accuracy.reason}.\n")
            continue
        for metric, heading in _HEADINGS.items():
            if (value := outcome.value(metric, ESTIMATED)) is not None:
                ends = outcome.runs.interval(metric)
                interval = between(metric, *ends) if ends else "-"
                rows.append([outcome.learner, heading, figure(metric, value), interval])
    if rows:
        title = "Estimated: the young rows too. The interval is only for the labels still out"
        say_table(["learner", "metric", "estimate", "90% interval"], rows, title)
        say()


def _show_classes(evaluation: Evaluation, undefined: dict) -> None:
    counts = evaluation.reading.classes
    names = sorted(counts, key=lambda name: -counts[name])[:_MOST_CLASSES]
    positive = evaluation.positive
    rows = [
        [outcome.learner, f"{name} (positive)" if name == positive else name]
        + [_cell(outcome.score(metric, "true", name), None, undefined) for metric in PER_CLASS]
        for outcome in evaluation.outcomes
        if outcome.role == "asked"
        for name in names
    ]
    title = f"By class, the {_MOST_CLASSES} commonest" if len(counts) > len(names) else "By class"
    say_table(["learner", "class", "precision", "recall", "F1"], rows, title)
    say()


def _cell(score: Score, coverage: float | None, undefined: dict) -> str:
    """Return a value, with its own coverage where that is not the row's."""
    if score.value is None:
        undefined[score.reason][_HEADINGS.get(score.metric, score.metric)] = None
        return "-"
    is_share = score.metric in SHARES
    text = percent(score.value) if is_share else f"{round(score.value, 3) + 0.0:,.3f}"
    return text if coverage in (None, score.coverage) else f"{text} ({score.coverage:.0%})"
