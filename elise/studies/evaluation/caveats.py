"""What the figures of an evaluation rest on: which rows they cover, and what the log may hide."""

import math
from collections.abc import Iterator

from elise.core.time import format_moment
from elise.core.words import counted
from elise.metrics.names import BOUNDS
from elise.results.findings import findings, why_unscored
from elise.results.wording import percent
from elise.streams.tables.reading import Reading
from elise.studies.evaluation.answers import Answer
from elise.studies.evaluation.design import Design
from elise.studies.log_caveats import faults_of_the_log, how_to_score_more, the_horizon

_TELLING = 0.8  # the balanced accuracy of a column alone that needs asking about
_FEW_SCORED = 0.2  # of the rows
_FEW_ROWS = 50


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
            yield how_to_score_more(reading)
    elif 0 < n_scored < _FEW_ROWS:
        yield f"Only {counted(n_scored, 'row')} can be scored, so treat what follows as rough."


def why_no_score(design: Design, answer: Answer) -> Iterator[str]:
    """Give the causes that only the design shows. A run alone shows the others."""
    stream, outcome = design.stream, answer.outcome
    n_arrivals = stream.n_rows - stream.n_initial
    if stream.true_until == -math.inf:
        yield (
            f"The log is too short to give {outcome.learner} a fair score. Labels of some classes "
            f"come sooner, {stream.reading.labels_missing / stream.n_rows:.0%} of the rows have "
            "none yet, and even the oldest rows do not show when the rest will be in."
        )
        low, high = (outcome.value(bound, "observed") for bound in BOUNDS)
        if low is not None:
            yield (
                f"Whatever the labels still out turn out to be, its accuracy lies between "
                f"{percent(low)} and {percent(high)}."
            )
        yield how_to_score_more(stream.reading)
    elif design.rows.lack_a_second_class:
        yield (
            f"{outcome.learner} gets no score: all {design.rows.count:,} rows that could be scored "
            f"are {design.rows.commonest!r}. Check that labels were collected for them."
        )
    elif design.rows.n_before == n_arrivals:
        yield f"{outcome.learner} gets no score, as metrics.score_from is after the last row."
    elif outcome.scored:
        reason = outcome.score(answer.measure.metric, "true", answer.measure.class_name).reason
        yield f"The {answer.measure} of {outcome.learner} is undefined, as {reason}."
    elif answer.failed_fits:
        yield f"{outcome.learner} could not be fitted in time: {answer.failed_fits[-1]!r}."
    elif design.start_up is None or stream.reading.young == stream.n_rows:
        yield why_unscored(outcome.runs, outcome.learner)
        if stream.reading.young:
            yield _too_young(stream.reading)
    else:
        yield (
            f"The log is too short to score {outcome.learner}: it had learned nothing for the "
            f"first {counted(outcome.cold, 'row')}, and no later row has a settled class."
        )
        if outcome.cold == n_arrivals and design.scenario.episodes.every:
            yield "A shorter --every may let it learn in time."
        elif stream.reading.young:
            yield _too_young(stream.reading)
            yield how_to_score_more(stream.reading)


def about_the_rows(design: Design, answers: list[Answer]) -> Iterator[str]:
    first = max(answers, key=lambda answer: answer.outcome.scored)
    if len(answers) > 1:
        yield f"The figures that follow are those of {first.outcome.learner}."
    yield from findings(first.outcome.runs)
    if design.start_up is not None and design.rows.n_before:
        since = format_moment(design.start_up.ends_at, design.stream.dated)
        text = f"All before {since} counts as start-up"
        if first.twin is not None and (n_cold := first.twin.other.cold) != first.outcome.cold:
            text += f"; with instant labels, {n_cold:,} would have gone unanswered"
        yield f"{text}."
    for answer in answers:
        if (n_missed := design.rows.count - answer.outcome.scored) > 0:
            yield (
                f"{answer.outcome.learner} could not answer {n_missed:,} later examples, so it is "
                "compared with other runs only where both did. A later metrics.score_from would "
                "put all on the same ones."
            )
    if math.isnan(first.score.low):
        yield f"There is no interval, as {first.score.reason}."


def about_the_log(design: Design) -> Iterator[str]:
    reading = design.stream.reading
    if reading.reported is not None:
        n_reported = reading.classes[reading.reported]
        yield (
            f"Only {reading.reported!r} is ever reported, for {percent(n_reported / reading.rows)} "
            f"of the rows so far; no report within the horizon counts as {reading.silent!r}."
        )
        if reading.late and reading.horizon_fitted:
            yield f"But a later report still counts, which goes for {counted(reading.late, 'row')}."
    if reading.too_short and design.stream.true_until == math.inf:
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
