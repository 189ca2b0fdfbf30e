"""Drawing the classes that the owner does not know."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from elise.core.arrays import Ints, Mask
from elise.core.time import WEEK
from elise.pending.horizon import fit_horizon
from elise.pending.log import Log, forget_since, known_at
from elise.pending.model import ROWS_AT_ONCE, Pending, TooLittleHistory
from elise.pending.stalls import find_stall
from elise.results.estimated.view import NoEstimate, OwnersView
from elise.streams.stream import UNKNOWN

_WINDOWS = 12  # the model looks back so many, so it learns from the whole run
_MOST_LOST = 0.1  # of the old rows' labels, beyond those that filters stop
_RARE = 0.05  # of the predictions
_PAST_THE_TAIL = 1.5  # fitted horizons


def fit_classes(view: OwnersView, seed: int) -> "Classes":
    """Give a rare prediction a model of its own, if it has the history for one.

    In a curve through all scores its few rows count for little, and precision comes out too low.
    """
    shares = np.bincount(view.predicted) / len(view.predicted)
    rare = frozenset(np.flatnonzero((shares > 0) & (shares < _RARE)).tolist())
    set_apart = view.rules.set_apart
    if not rare <= set_apart:
        with suppress(NoEstimate):
            return Classes(view, set_apart | rare, seed)
    return Classes(view, set_apart, seed)


class Classes:
    """`settled` has the classes that are known, and `draws` yields the others that can be had."""

    def __init__(self, view: OwnersView, set_apart: frozenset[int], seed: int) -> None:
        self._view, self.settled = view, view.classes.copy()
        self._models: list[tuple[Pending, Ints, Ints]] = []
        # The model's classes go by size, so that their names decide nothing.
        sizes = np.bincount(view.classes[view.classes >= 0], minlength=view.probabilities.shape[1])
        self._order = np.argsort(-sizes, kind="stable")
        for rows in _treated_alike(view, set_apart):
            if (view.classes[rows] == UNKNOWN)[view.scored[rows]].any():
                self._fit(rows, seed)

    def draws(self, among: Mask) -> Iterator[tuple[Ints, Ints]]:
        """Yield some scored rows, and their classes as [draw, row]."""
        for model, rows, drawn in self._models:
            positions = drawn[among[rows[drawn]]]
            for start in range(0, len(positions), ROWS_AT_ONCE):
                some = positions[start : start + ROWS_AT_ONCE]
                yield rows[some], self._order[model.draw(some)]

    @property
    def drawn_rows(self) -> Ints:
        parts = [rows[positions] for _, rows, positions in self._models]
        return np.concatenate([np.empty(0, int), *parts])

    def _fit(self, rows: Ints, seed: int) -> None:
        view, codes = self._view, np.append(self._order.argsort(), UNKNOWN)
        log = Log(
            view.times[rows],
            view.label_times[rows],
            codes[view.classes[rows]],
            view.probabilities[rows][:, self._order],
            _horizon(view, rows),
            None if view.silent is None else int(codes[view.silent]),
            week=WEEK if view.rules.dated else None,
        )
        known = known_at(log, view.rules.at)
        window = (view.rules.at - log.times[0]) / _WINDOWS
        stall = find_stall(known, window, {}) if view.rules.logged else None
        if stall and not stall.in_doubt:
            known = forget_since(known, stall.since)
        unknown = view.classes[rows] == UNKNOWN
        if view.silent is not None:
            self.settled[rows[unknown & known.mature]] = view.silent
            unknown &= ~known.mature
        elif view.rules.logged and view.chance[rows[0]] == 1:
            unknown &= ~known.mature  # as in the true reading, they lower the coverage
        else:
            _refuse_lost_labels(unknown[known.mature], view.chance[rows[0]])
        if (unknown & view.scored[rows]).any():
            try:
                model = Pending(known, window, seed)
            except TooLittleHistory as error:
                raise NoEstimate(str(error)) from None
            # Labels that the model has set aside are drawn anew, or the rest were no fair sample.
            unknown |= model.known.pending
            self.settled[rows[unknown]] = UNKNOWN
            self._models.append((model, rows, np.flatnonzero(unknown & view.scored[rows])))


def _treated_alike(view: OwnersView, set_apart: frozenset[int]) -> list[Ints]:
    """Return groups of rows that have the same rules for their labels. Each takes a model."""
    if not view.chance.all():
        raise NoEstimate(
            "some examples had no chance of being labelled, so nothing speaks for them"
        )
    for code in np.unique(view.predicted):
        if np.ptp(view.chance[view.predicted == code]) > 0:
            raise NoEstimate(
                "filters go by more than the prediction, so the labels are not typical"
            )
    if view.silent is not None and view.chance.min() < 1:
        raise NoEstimate("a report that a filter stopped cannot be told from silence")
    rules = np.where(np.isin(view.predicted, list(set_apart)), view.predicted + 1, 0)
    groups = np.unique(view.chance, return_inverse=True)[1] * (rules.max() + 1) + rules
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]


def _horizon(view: OwnersView, rows: Ints) -> float:
    times = view.times[rows]
    if times[0] == view.rules.at:
        raise NoEstimate("no time has passed, so the delays cannot be learned")
    if view.rules.horizon is not None:
        return view.rules.horizon
    one_sided = view.silent is not None
    labels = view.label_times[rows], view.classes[rows]
    horizon = fit_horizon(times, *labels, view.rules.at, view.rules.dated, one_sided).horizon
    if horizon is None:
        raise NoEstimate("too few labels are back to show when they come")
    if one_sided:  # a report after the horizon is never expected, so few must be left
        return max(horizon, min(_PAST_THE_TAIL * horizon, (view.rules.at - times[0]) / 2))
    return horizon


def _refuse_lost_labels(unknown: Mask, chance: float) -> None:
    """They might all be of one class, and the labels that are back would not show it."""
    n_expected = len(unknown) * chance
    n_missing = n_expected - np.count_nonzero(~unknown)
    if n_missing > _MOST_LOST * n_expected + 3 * np.sqrt(n_expected * (1 - chance)):
        raise NoEstimate("many old examples have no label, and nothing shows what they are")
