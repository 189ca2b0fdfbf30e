"""What the figures of an evaluation rest on: which rows they cover, and what the log may hide."""

import math
from collections.abc import Iterator

import numpy as np

from elise.core.time import format_moment
from elise.core.words import counted
from elise.metrics.tally import BOUNDS
from elise.results.wording import percent
from elise.streams.tables.reading import Reading
from elise.studies.evaluation.answers import Answer
from elise.studies.evaluation.design import Design
from elise.studies.log_caveats import GIVE_A_HORIZON, faults_of_the_log, the_horizon

_TELLING = 0.8  # the balanced accuracy of a column alone that needs asking about
_FEW_SCORED = 0.2  # of the rows
_MISLEADING = 0.005  # a gap between the observed and the true accuracy


def too_few_rows(design: Design, answers: list[Answer]) -> Iterator[str]:
    """Warn first of all, where waiting for labels leaves little of the log."""
    reading = design.stream.reading
    n_scored = max((answer.outcome.scored for answer in answers), default=0)
    if reading.young and 0 < n_scored < _FEW_SCORED * reading.rows:
        yield (
            f"This log is short beside {the_horizon(reading)}: only {n_scored:,} of its "
            f"{reading.rows:,} rows can be scored fairly, so treat what follows as rough."
        )
        if reading.horizon_fitted:
            yield GIVE_A_HORIZON


def why_no_score(design: Design, answer: Answer) -> Iterator[str]:
    stream, outcome = design.stream, answer.outcome
    if stream.true_until == -math.inf:
        yield (
            f"The log is too short to give {outcome.learner} a fair score. Labels of some classes "
            "come sooner, and no rows are old enough to show when the rest are in."
        )
        low, high = (outcome.value(bound, "observed") for bound in BOUNDS)
        if low is not None:
            yield (
                f"Whatever the labels still out turn out to be, its accuracy lies between "
                f"{percent(low)} and {percent(high)}."
            )
        yield GIVE_A_HORIZON
    elif outcome.scored:
        reason = outcome.score(answer.measure.metric, "true", answer.measure.class_name).reason
        yield f"The {answer.measure} of {outcome.learner} is undefined, as {reason}."
    elif answer.failed_fits:
        yield f"{outcome.learner} could not be fitted in time: {answer.failed_fits[-1]!r}."
    elif stream.reading.young == stream.n_rows:
        horizon = the_horizon(stream.reading)
        yield f"{outcome.learner} gets no score, as every row is younger than {horizon}."
    elif design.start_up is None:
        yield "No row that is old enough has a known class, so nothing can be said."
    else:
        yield (
            f"The log is too short to score {outcome.learner}: it had learned nothing for the "
            f"first {counted(outcome.cold, 'row')}, and no later row has a settled class."
        )
        if stream.reading.young:
            yield _too_young(stream.reading)
            yield GIVE_A_HORIZON


def about_the_rows(design: Design, answers: list[Answer]) -> Iterator[str]:
    stream, first = design.stream, max(answers, key=lambda answer: answer.outcome.scored)
    outcome, n_rows = first.outcome, stream.n_rows - stream.n_initial
    covered = f"These figures cover {outcome.scored:,} of the {n_rows:,} rows"
    if design.positive is None or first.measure.metric == "accuracy":
        yield f"{covered}."
    else:
        yield f"{covered}, {design.scored_classes[design.positive]:,} of them {design.positive!r}."
    if design.start_up is not None:
        yield from _start_up(design, answers)
    if stream.reading.young:
        yield _too_young(stream.reading)
    low, high = outcome.value("accuracy_low"), outcome.value("accuracy_high")
    if low is not None and high is not None:
        n_unknown = round(outcome.scored / outcome.score("accuracy").coverage) - outcome.scored
        yield f"The class of {n_unknown:,} more is not known."
        if percent(low) != percent(high):
            yield (
                f"With those, the accuracy of {outcome.learner} lies between {percent(low)} and "
                f"{percent(high)}."
            )
    for answer in answers:
        if n_missed := outcome.scored - answer.outcome.scored:
            yield f"{answer.outcome.learner} could not answer {n_missed:,} of the scored rows."
    if math.isnan(first.score.low):
        yield f"There is no interval, as {first.score.reason}."
    true, seen = outcome.value("accuracy"), outcome.value("accuracy", "observed")
    if first.measure.metric == "accuracy" and true and seen and abs(seen - true) >= _MISLEADING:
        yield f"From all labels back at the last event, you would measure {percent(seen)}."


def _start_up(design: Design, answers: list[Answer]) -> Iterator[str]:
    assert design.start_up is not None
    stream, first = design.stream, answers[0]
    if design.n_starting:
        ends_at = format_moment(design.start_up.ends_at, stream.dated)
        text = f"The first {design.n_starting:,}, before {ends_at}, are left to the start-up"
        if 0 < first.outcome.cold <= design.n_starting:
            text += (
                f": {first.outcome.learner} had no prediction for {first.outcome.cold:,} of them"
            )
            if first.twin is not None and first.twin.other.cold != first.outcome.cold:
                text += f", against {first.twin.other.cold:,} with instant labels"
        yield f"{text}."


def about_the_log(design: Design) -> Iterator[str]:
    reading = design.stream.reading
    if reading.reported is not None:
        n_reported = reading.classes[reading.reported]
        yield (
            f"Only {reading.reported!r} is ever reported, for {percent(n_reported / reading.rows)} "
            f"of the rows so far; no report within the horizon counts as {reading.silent!r}."
        )
    if reading.too_short and design.stream.true_until == np.inf:
        yield "The log is too short to show how long labels take, so all known rows count."
    yield from faults_of_the_log(reading)
    if len(design.strongest) > 2 and design.strongest[0].balanced_accuracy >= _TELLING:
        column = design.strongest[0]
        yield (
            f"The column {column.name} says much about the class all by itself. If it is not known "
            "at the event, these figures are too good: --ignore it."
        )


def _too_young(reading: Reading) -> str:
    return f"The last {reading.young:,} are younger than {the_horizon(reading)}."
