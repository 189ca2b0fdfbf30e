"""The model of some rows, allowing for a stall of their labels."""

import contextlib
from dataclasses import replace

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.pending.log import Known, forget_since, known_at
from elise.pending.measures import from_sums
from elise.pending.model import Pending, TooLittleHistory
from elise.pending.pace import Pace, find_pace
from elise.pending.posterior import N_DRAWS
from elise.pending.stalls import Stall
from elise.pending.windows import Window

# Enough for the interval to cover a stall, and too few to move the estimate there.
_N_IF_STALLED = N_DRAWS // 5


class Forecast:
    """During a stall, the model learns only from the labels that came before it, as nothing
    shows which part of the feed the later ones are.

    Where a stall is in doubt, that model gives a share of the draws, and one that takes the
    shortfall for a change in the outcomes gives the rest. `model` is None if there is a `reason`.
    """

    def __init__(
        self,
        known: Known,
        stall: Stall | None,
        window: float,
        seed: int,
        spared: Ints | None = None,
    ) -> None:
        """The rows that a stall has `spared` get a model that is told all their labels."""
        self.known, self._stall = known, stall
        self.model: Pending | None = None
        self.reason: str | None = None
        self._if_stalled: Pending | None = None
        self._of_spared: tuple[Pending, Ints] | None = None
        if spared is not None:
            with contextlib.suppress(TooLittleHistory):
                self._of_spared = Pending(known.take(spared), window, seed), spared
        if stall and not stall.in_doubt:
            self.known = known_at(known.log, known.as_of, stall.since)
            known = forget_since(known, stall.since)
        try:
            self.model = Pending(known, window, seed)
        except TooLittleHistory as error:
            self.reason = str(error) if self.known.pending.any() else None
            return
        if gap := self.model.known.gap:
            self.known = replace(known_at(self.known.log, known.as_of, gap.since), gap=gap)
        if stall is None or not stall.in_doubt:
            return
        if not stall.sure and self.model.pace.slower_since is not None:  # that explains it
            self._stall = None
            return
        with contextlib.suppress(TooLittleHistory):
            self._if_stalled = Pending(forget_since(known, stall.since), window, seed)

    @property
    def pace(self) -> Pace:
        if self._stall and self._stall.sure:  # whatever else the model sees comes of that
            return Pace(stall=self._stall, gap=self.known.gap)
        pace = self.model.pace if self.model else find_pace(self.known, [])
        return replace(pace, stall=self._stall)

    def draws(self, window: Window, positions: Ints) -> Floats:
        """Return the metrics as [draw, metric]. `positions` are the window's rows in `known`."""
        assert self.model is not None
        draws = self._draws(self.model, window, positions)
        if self._stall and self._if_stalled:
            draws[:_N_IF_STALLED] = self._draws(self._if_stalled, window, positions)[:_N_IF_STALLED]
        return draws

    def _draws(self, model: Pending, window: Window, positions: Ints) -> Floats:
        if self._of_spared is None:
            return window.draws(model, positions)
        own, spared = self._of_spared
        is_spared = np.isin(positions, spared)
        places = spared.searchsorted(positions[is_spared])
        return from_sums(
            window.drawn_sums(own, places, np.flatnonzero(is_spared))
            + window.drawn_sums(model, positions[~is_spared], np.flatnonzero(~is_spared))
        )
