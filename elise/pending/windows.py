"""The metrics of one window: as observed, as drawn from the model, and by simpler estimates."""

from functools import cached_property

import numpy as np

from elise.core.arrays import Floats, Ints, thinned
from elise.pending.log import Known
from elise.pending.measures import Decisions, Measures, from_sums
from elise.pending.model import ROWS_AT_ONCE, Pending
from elise.pending.posterior import N_DRAWS

LEVELS = (0.05, 0.5, 0.95)


def rows_between(times: Floats, since: float, until: float) -> Ints:
    """Return the rows with since < time <= until."""
    return np.arange(*times.searchsorted([since, until], side="right"))


class Window:
    """Some rows. Those that are mature and still have no class are left out of the metrics."""

    def __init__(self, known: Known, decisions: Decisions, rows: Ints) -> None:
        self._known, self._decisions = known, decisions
        self.n_rows = len(rows)
        self.rows = rows[(known.log.classes[rows] >= 0) | ~known.mature[rows]]
        self.classes = known.log.classes[self.rows]
        self.n_pending = int(np.count_nonzero(self.classes < 0))

    @cached_property
    def observed(self) -> Floats:
        """The metrics on the labels so far. In a one-sided log, silence is taken at its word."""
        log, back = self._known.log, self.classes >= 0
        if log.silent is not None:
            return from_sums(self.measures().sums(np.where(back, self.classes, log.silent)))
        measures = Measures(log.probabilities, self._decisions, self.rows[back])
        return from_sums(measures.sums(self.classes[back]))

    def measures(self) -> Measures:
        return Measures(self._known.log.probabilities, self._decisions, self.rows)

    def share_known(self) -> float:
        return float(np.count_nonzero(self.classes >= 0) / self.n_rows)

    def maturity(self, model: Pending, positions: Ints) -> float:
        """Return the share of the labels that is back; if one-sided, of the expected reports."""
        silent = self._known.log.silent
        if silent is None:
            return self.share_known()
        classes = model.known.log.classes[positions]
        pending = positions[classes < 0]
        expected = float(np.count_nonzero((classes >= 0) & (classes != silent)))
        if len(sample := thinned(pending, ROWS_AT_ONCE)):
            expected += len(pending) * (1 - model.posterior(sample)[:, silent].mean())
        back = int(np.count_nonzero((self.classes >= 0) & (self.classes != silent)))
        return float(back / max(expected, back)) if back else 0.0

    def settled_draws(self) -> Floats:
        return np.broadcast_to(self.observed, (N_DRAWS, len(self.observed)))

    def draws(self, model: Pending, positions: Ints | None = None) -> Floats:
        """Return the metrics as [draw, metric]. `positions` are the rows in the model's own log."""
        positions = self.rows if positions is None else positions
        return from_sums(self.drawn_sums(model, positions, np.arange(len(self.rows))))

    def drawn_sums(self, model: Pending, positions: Ints, among: Ints) -> Floats:
        """Return the sums as [draw, sum], over those `among` the window's rows."""
        classes = model.known.log.classes[positions]  # in a stall, it has not been told all
        measures, pending = self.measures(), np.flatnonzero(classes < 0)
        sums = np.tile(measures.sums(classes, among), (N_DRAWS, 1))
        for start in range(0, len(pending), ROWS_AT_ONCE):
            at = pending[start : start + ROWS_AT_ONCE]
            sums += measures.sums(model.draw(positions[at]), among[at])
        return sums


def quantiles(draws: Floats) -> Floats:
    """Return the low end, the median and the high end of each metric, over its defined draws."""
    ends = np.full((len(LEVELS), draws.shape[1]), np.nan)
    defined = np.isfinite(draws).mean(axis=0) >= 0.5
    if defined.any():
        ends[:, defined] = np.nanquantile(draws[:, defined], LEVELS, axis=0)
    return ends
