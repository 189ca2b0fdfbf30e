"""What there is to say about a run, or about the repeats of one variant.

The terminal, `inspect` and the page all show these sentences. To add one, write a function and
name it in `_FINDINGS`.
"""

import math
from collections.abc import Iterator
from statistics import fmean

from elise.core.time import format_moment, format_span
from elise.core.words import counted
from elise.metrics.names import FROM_COSTS
from elise.results.readings import ESTIMATED
from elise.results.repeats import Repeats
from elise.results.wording import between, count, figure, metric_name, percent

MISLEADING = 0.02  # a gap between two readings that is worth a sentence
MISLEADING_COST = 0.1  # the same, as a share of the true cost


def answer(
    runs: Repeats, name: str, interval: str = "", measure: tuple[str, str | None] | None = None
) -> str:
    """Say how well a learner did. `interval` goes in brackets.

    `measure` is a metric with its class, if it has one. By default, it is the metric that matters.
    """
    metric, class_name = measure or (runs.metric, None)
    if (value := runs.value(metric, class_name=class_name)) is None:
        return why_unscored(runs, name)
    shown, examples = figure(metric, value), counted(round(runs.mean("scored")), "example")
    interval = f" ({interval})" if interval else ""
    if metric == "accuracy":
        return f"{name} classified {shown} of {examples} correctly{interval}."
    if metric == "cost":
        sentence = f"{name} made decisions that cost {shown} an example, over {examples}{interval}."
    elif metric == "roc_auc":
        sentence = (
            f"{name} ranked {examples} with a ROC AUC of {shown}{interval}, "
            "where a guess gets 0.5 and the best is 1."
        )
    else:
        of_class = "" if class_name is None else f" for {class_name!r}"
        sentence = (
            f"{name} scored {shown} in {metric_name(metric)}{of_class}, over {examples}{interval}."
        )
    return " ".join([sentence, *_decisions(runs)])


def why_unscored(runs: Repeats, name: str) -> str:
    if n_scored := sum(row["accuracy"] is not None for row in runs.rows):
        return f"{name} has a score in only {n_scored:,} of {len(runs.rows):,} repeats."
    if _never_learned(runs):
        return f"{name} never learned anything, so it made no prediction and has no score."
    if runs.first["true_until"] == -math.inf:
        cause = "the log is too short to tell when its labels are all in"
    elif runs.mean("young"):
        cause = "its predictions are too recent for their classes to be settled"
    elif runs.mean("early"):
        cause = "no prediction from metrics.score_from on has a known class"
    else:
        cause = "none of its predictions has a known class"
    return f"{name} has no score, as {cause}."


def findings(runs: Repeats) -> list[str]:
    """Return what a reader must know to take the figures for what they are."""
    return [text for finding in _FINDINGS if (text := " ".join(finding(runs)))]


def _decisions(runs: Repeats) -> Iterator[str]:
    positive = runs.first["positive"]
    recall, precision = (runs.value(m, class_name=positive) for m in ("recall", "precision"))
    if recall is not None and precision is not None:
        yield (
            f"It found {percent(recall)} of the examples of {positive!r}, and "
            f"{percent(precision)} of those that it flagged were right."
        )
    elif recall == 0:
        yield f"It never predicted {positive!r}."


def _positive_class(runs: Repeats) -> Iterator[str]:
    if (positive := runs.first["positive"]) is not None:
        share = runs.positive_share
        among = "" if share is None else f", with {percent(share)} of the scored examples"
        yield f"The positive class is {positive!r}{among}."


def _guesses(runs: Repeats) -> Iterator[str]:
    if not (runs.first["guesses"] and runs.mean("cold")):
        return
    if _never_learned(runs):
        yield "The learner never learned anything, so every figure is that of a guess."
    else:
        yield (
            f"For {count(runs.mean('cold'))} examples nothing had been learned yet, "
            "and this run scores the guesses that were made for them."
        )


def _left_out(runs: Repeats) -> Iterator[str]:
    first, examples, scored = runs.first, runs.mean("examples"), runs.mean("scored")
    dated = bool(first["dated"])
    cold = 0.0 if first["guesses"] else runs.mean("cold")
    early, young = runs.mean("early"), runs.mean("young")
    if scored == examples or _never_learned(runs):
        return
    parts = []
    if cold:
        parts.append(f"{count(cold)} that came before the learner could answer")
    if early:
        parts.append(f"{count(early)} from before {format_moment(first['score_from'], dated)}")
    if young and first["horizon"] is not None:
        horizon = format_span(first["horizon"], dated)
        parts.append(f"{count(young)} that are younger than the horizon of {horizon}")
    elif young:
        parts.append(f"{count(young)} that are too young to be settled")
    if (rest := round(examples - scored - cold - early - young, 1)) > 0:
        uncounted = first["early"] is None and first["score_from"] is not None
        why = "from before metrics.score_from or with" if uncounted else "with"
        parts.append(f"{count(rest)} {why} no known class")
    yield f"Of {count(examples)} examples, {count(scored)} are scored."
    yield f"Left out: {'; '.join(parts)}."

    low, high = (runs.value(bound) for bound in ("accuracy_low", "accuracy_high"))
    if percent(low) != percent(high):
        yield (
            f"Whatever the unknown classes are, accuracy lies between {percent(low)} "
            f"and {percent(high)}."
        )


def _still_out(runs: Repeats) -> Iterator[str]:
    if runs.still_out:
        labels = "label was" if runs.still_out == 1 else "labels were"
        yield f"When the stream ended, {count(runs.still_out)} {labels} still out."
    if _never_learned(runs) and not runs.first["guesses"]:
        yield "Look at the delays, the filters, learner.mature_after and episodes.every."


def _observed(runs: Repeats) -> Iterator[str]:
    metric = runs.metric
    true, seen = runs.value(metric), runs.value(metric, "observed")
    if true is None or seen is None or figure(metric, true) == figure(metric, seen):
        return
    if abs(seen - true) < (MISLEADING_COST * abs(true) if metric in FROM_COSTS else MISLEADING):
        return
    where = " on the rows that are old enough" if runs.mean("young") else ""
    yield (
        f"Judged by the {percent(runs.coverage('observed'))} of labels that had come back, the "
        f"{metric_name(metric)} would have seemed {figure(metric, seen)}, "
        f"when it was {figure(metric, true)}{where}."
    )
    if (weighted := runs.value(metric, "weighted")) is not None:
        yield f"Weighting each label by its chance gives {figure(metric, weighted)}."
    if not runs.mean("young") and (estimate := _estimate(runs)):
        yield f"Estimating the missing labels gives {estimate}."


def _young(runs: Repeats) -> Iterator[str]:
    # Its range is left out: beside an interval for other times, it would look far too precise.
    if runs.mean("young") and (value := runs.value(runs.metric, ESTIMATED)) is not None:
        yield (
            f"With the {count(runs.mean('young'))} young examples included, the "
            f"{metric_name(runs.metric)} is estimated at {figure(runs.metric, value)}."
        )


def _estimate(runs: Repeats) -> str | None:
    metric = runs.metric
    if (value := runs.value(metric, ESTIMATED)) is None:
        return None
    shown = figure(metric, value)
    if ends := runs.interval(metric):
        return f"{shown} (90% interval {between(metric, *ends)})"
    return shown


def _alarms(runs: Repeats) -> Iterator[str]:
    if (alarms := runs.value("alarms")) is None:
        return
    raised = f"The detector raised {count(alarms)} {'alarm' if alarms == 1 else 'alarms'}"
    missed, false = runs.value("missed_drifts"), runs.value("false_alarms")
    if missed is None or false is None:
        yield f"{raised}. Set stream.drift_points to have them judged, to [] if nothing drifts."
        return
    yield f"{raised}, {count(false)} of them false." if alarms else f"{raised}."
    if drifts := round(alarms - false + missed):
        delays = [row for row in runs.scores("detection_delay") if row["value"] is not None]
        after = ""
        if delays:  # a repeat weighs as much as the share of drifts that it found
            mean = fmean([row["value"] for row in delays], [row["coverage"] for row in delays])
            after = f", with a mean delay of {format_span(mean, bool(runs.first['dated']))}"
        yield f"It found {count(alarms - false)} of {counted(drifts, 'drift')}{after}."


def _never_learned(runs: Repeats) -> bool:
    return all(row["cold"] == row["examples"] for row in runs.rows)


_FINDINGS = (_positive_class, _guesses, _left_out, _young, _still_out, _observed, _alarms)
