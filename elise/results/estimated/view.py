"""What the owner of a system knows of its predictions at one time. It never holds the future."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.results.lives import Deliveries, Lives
from elise.streams.stream import UNKNOWN

MOST_CLASSES = 10  # each takes a fit of its own


class NoEstimate(Exception):
    """The message says why, in words that can follow "as"."""


@dataclass(frozen=True)
class LabelRules:
    """What the owner knows of how labels come, and the time `at` of the view."""

    at: float
    n_classes: int
    dated: bool
    logged: bool  # the label times are a log's own
    horizon: float | None  # None leaves it to be fitted
    silent: int | None  # the class that no label means in a log
    assumed: int | None  # by provisional labels
    set_apart: frozenset[int]  # predictions whose labels go by rules of their own
    chosen: bool  # by a strategy or by reviewers
    retimed: bool  # by `instant` or `verification.speed`
    administered: bool

    @property
    def refusal(self) -> str | None:
        """Why they allow no estimate, if they do not."""
        if self.n_classes > MOST_CLASSES:
            return f"there are more than {MOST_CLASSES} classes to estimate"
        if self.chosen:
            return "a strategy or reviewers choose which labels come, so those are not typical"
        if self.logged and self.retimed:
            return "with other delays than its own, a log does not show which labels are still out"
        if self.silent is not None and self.administered:
            return "a report that administration holds up cannot be told from silence"
        return None


@dataclass(frozen=True)
class OwnersView:
    """The answered rows of a run, in order of time. Nothing in them is later than `rules.at`."""

    rules: LabelRules
    silent: int | None  # the class that no label means, where that is never reported
    times: Floats
    predicted: Ints
    probabilities: Floats
    scored: Mask  # the other rows serve only to learn from
    label_times: Floats  # of the first label, or inf. An assumed one is no label
    classes: Ints  # as last delivered, or UNKNOWN
    chance: Floats  # of passing the filters
    costs: Floats | None = None  # [row, class]: what the prediction costs if that is the class


class ViewGatherer:
    """Takes the lives of a run, block by block or all at once."""

    def __init__(self, rules: LabelRules) -> None:
        self._rules, self._refusal = rules, rules.refusal
        self._parts: dict[str, list[Array]] = defaultdict(list)
        self.n_out = 0  # scored rows without a label

    def add(self, lives: Lives, reports: list[Deliveries]) -> None:
        """`reports` are the labels that are not merely assumed, the verified ones last."""
        label_times, classes = self._labels_back(len(lives.classified_at), reports)
        self.n_out += int(np.count_nonzero(lives.scored & (classes == UNKNOWN)))
        kept = lives.answered
        if self._rules.silent is not None:
            # An old row that the log leaves open must not pass for silent.
            is_young = lives.classified_at > lives.true_until
            kept = kept & ((lives.true_classes != UNKNOWN) | is_young)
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
            codes = range(self._rules.n_classes)
            costs = [lives.costs(rows, np.full(len(rows), code)) for code in codes]
            columns["costs"] = np.array(costs).T
        for name, column in columns.items():
            self._parts[name].append(column)

    def view(self) -> OwnersView:
        """Return all that was added, or raise `NoEstimate`."""
        if self._refusal or not self._parts:
            raise NoEstimate(self._refusal or "the learner made no prediction")
        columns = {name: np.concatenate(self._parts.pop(name)) for name in list(self._parts)}
        silent, assumed = self._rules.silent, self._rules.assumed
        if silent is None and assumed is not None and assumed not in columns["classes"]:
            silent = assumed
        return OwnersView(self._rules, silent, **columns)

    def _labels_back(self, n_rows: int, reports: list[Deliveries]) -> tuple[Floats, Ints]:
        """Return when each row's first label came, and what its last one said."""
        label_times, classes = np.full(n_rows, np.inf), np.full(n_rows, UNKNOWN)
        for rows, arrived_at, said in reports:
            # A log's reader dates silence, but no label came.
            came = (arrived_at <= self._rules.at) & (said != self._rules.silent)
            np.minimum.at(label_times, rows[came], arrived_at[came])
            classes[rows[came]] = said[came]
        return label_times, classes
