"""Which runs get the reading `estimated` as they are played, and what it is told."""

from typing import TYPE_CHECKING, cast

from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives
from elise.metrics.tally import Score
from elise.results.estimated.view import LabelRules, NoEstimate, ViewGatherer

if TYPE_CHECKING:
    from elise.streams.tables.file_stream import FileStream

_MOST_LOGGED = 2_000_000  # rows, by default, since a fit holds them all


def is_estimated(plan: Plan) -> bool:
    if plan.scoring.estimate is not None:
        return plan.scoring.estimate
    # A fit outlasts most simulations, so theirs is made when it is first read.
    if not (plan.records_examples and plan.stream.logged):
        return False
    has_young_rows = plan.stream.true_until < plan.last_at
    return has_young_rows and not _is_retimed(plan) and len(plan.timetable) <= _MOST_LOGGED


class Estimator:
    """Gathers the owner's view at the time `at`, or at a log's `as_of`."""

    def __init__(self, plan: Plan, at: float) -> None:
        self._plan = plan
        self._gatherer = ViewGatherer(_rules(plan, at))

    def add(self, lives: BlockLives) -> None:
        self._gatherer.add(lives, lives.reports)

    def finish(self) -> list[tuple[Score, float | None, float | None]]:
        """Return each score with its interval. Unasked, there are none if no label is out."""
        plan = self._plan
        if plan.scoring.estimate is None and not self._gatherer.n_out:
            return []
        try:
            view = self._gatherer.view()
            from elise.results.estimated.scores import EstimatedRun

            run = EstimatedRun(view, plan.context.classes, plan.scoring.positive, plan.seeds.seed)
            return [*run.scores(view.scored)]
        except NoEstimate as error:
            return [(Score("accuracy", None, None, 0.0, str(error)), None, None)]


def _is_retimed(plan: Plan) -> bool:
    return plan.feedback.verification is not None or plan.stream.speed != 1


def _rules(plan: Plan, at: float) -> LabelRules:
    stream, feedback, horizon = plan.stream, plan.feedback, None
    if stream.logged:
        as_of = cast("FileStream", stream).origin.as_of or at
        at = min(plan.until, max(as_of, at))
        # A horizon that was fitted to the whole log knows of labels after `until`.
        if (at >= as_of and feedback.administration is None) or stream.silent is not None:
            horizon = stream.horizon
    return LabelRules(
        at=at,
        n_classes=feedback.n_classes,
        dated=stream.dated,
        logged=stream.logged,
        horizon=horizon,
        silent=stream.silent,
        assumed=feedback.provisional.assumed if feedback.provisional else None,
        set_apart=feedback.predictions or frozenset(),
        chosen=plan.selector is not None or plan.review is not None,
        retimed=_is_retimed(plan),
        administered=feedback.administration is not None,
    )
