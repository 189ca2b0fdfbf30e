"""Which runs get the reading `estimated`, and what it is told. It is never told the future."""

from collections import defaultdict
from typing import TYPE_CHECKING, cast

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives
from elise.metrics.tally import Score
from elise.results.estimated.view import MOST_CLASSES, NoEstimate, OwnersView
from elise.streams.stream import UNKNOWN

if TYPE_CHECKING:
    from elise.streams.tables.file_stream import FileStream

_MOST_LOGGED = 2_000_000  # rows, by default, since a fit holds them all


def is_estimated(plan: Plan) -> bool:
    if plan.scoring.estimate is not None:
        return plan.scoring.estimate
    n_examples = len(plan.timetable)
    if not (plan.records_examples and plan.stream.logged):  # a fit outlasts most simulations
        return False
    has_young_rows = plan.stream.true_until < plan.last_at
    return has_young_rows and plan.feedback.verification is None and n_examples <= _MOST_LOGGED


class Estimator:
    """Gathers the owner's view at the time `at`, or at a log's `as_of`."""

    def __init__(self, plan: Plan, at: float) -> None:
        self._plan, self._at = plan, at
        self._horizon = None
        if plan.stream.logged:
            as_of = cast("FileStream", plan.stream).origin.as_of or at
            self._at = min(plan.until, max(as_of, at))
            # A horizon that was fitted to the whole log knows of labels after `until`.
            as_logged = self._at >= as_of and plan.feedback.administration is None
            if as_logged or plan.stream.silent is not None:
                self._horizon = plan.stream.horizon
        self._refusal = _refusal(plan)
        self._parts: dict[str, list[Array]] = defaultdict(list)
        self._n_out = 0

    def add(self, lives: BlockLives) -> None:
        label_times, classes = self._labels_back(lives)
        self._n_out += int(np.count_nonzero(lives.scored & (classes == UNKNOWN)))
        kept = lives.answered
        if self._plan.stream.silent is not None:
            # An old row that the log leaves open must not pass for silent.
            kept = kept & (
                (lives.true_classes != UNKNOWN) | (lives.classified_at > lives.true_until)
            )
        if self._refusal or not kept.any():
            return
        rows = np.flatnonzero(kept)
        if lives.probabilities is None or not np.isfinite(lives.probabilities[rows]).all():
            self._refusal = "the learner gave no probabilities"
            return
        columns = {
            "times": lives.classified_at[rows],
            "predicted": lives.predicted[rows],
            "probabilities": lives.probabilities[rows],
            "scored": lives.scored[rows],
            "label_times": label_times[rows],
            "classes": classes[rows],
            "chance": np.ones(len(rows)) if lives.chance is None else lives.chance[rows],
        }
        if lives.scoring.fixed_costs is not None:
            codes = range(self._plan.feedback.n_classes)
            costs = [lives.costs(rows, np.full(len(rows), code)) for code in codes]
            columns["costs"] = np.array(costs).T
        for name, column in columns.items():
            self._parts[name].append(column)

    def finish(self) -> list[tuple[Score, float | None, float | None]]:
        """Return each score with its interval. Unasked, there are none if no label is out."""
        plan = self._plan
        if plan.scoring.estimate is None and not self._n_out:
            return []
        try:
            view = self._view()
            from elise.results.estimated.scores import estimated_scores

            names = plan.context.classes
            return [*estimated_scores(view, names, plan.scoring.positive, plan.seeds.seed)]
        except NoEstimate as error:
            return [(Score("accuracy", None, None, 0.0, str(error)), None, None)]

    def _labels_back(self, lives: BlockLives) -> tuple[Floats, Ints]:
        """Return when each row's first label came, and what its last one said."""
        label_times = np.full(len(lives.classified_at), np.inf)
        classes = np.full(len(label_times), UNKNOWN)
        for rows, arrived_at, said in lives.reports:
            # A log's reader dates silence, but no label came.
            came = (arrived_at <= self._at) & (said != self._plan.stream.silent)
            np.minimum.at(label_times, rows[came], arrived_at[came])
            classes[rows[came]] = said[came]
        return label_times, classes

    def _view(self) -> OwnersView:
        plan = self._plan
        if self._refusal or not self._parts:
            raise NoEstimate(self._refusal or "the learner made no prediction")
        columns = {name: np.concatenate(self._parts.pop(name)) for name in list(self._parts)}
        silent, provisional = plan.stream.silent, plan.feedback.provisional
        if silent is None and provisional and not (columns["classes"] == provisional.assumed).any():
            silent = provisional.assumed
        return OwnersView(
            self._at,
            costs=columns.pop("costs", None),
            dated=plan.stream.dated,
            logged=plan.stream.logged,
            horizon=self._horizon,
            silent=silent,
            set_apart=plan.feedback.predictions or frozenset(),
            **columns,
        )


def _refusal(plan: Plan) -> str | None:
    """Return why the settings allow no estimate, if they do not."""
    feedback = plan.feedback
    if feedback.n_classes > MOST_CLASSES:
        return f"there are more than {MOST_CLASSES} classes to estimate"
    if plan.selector is not None or plan.review is not None:
        return "a strategy or reviewers choose which labels come, so those are not typical"
    if plan.stream.logged and feedback.verification is not None:
        return "instant labels do not show which of the log's labels are still out"
    if plan.stream.silent is not None and feedback.administration is not None:
        return "a report that administration holds up cannot be told from silence"
    return None
