"""Columns that change when the label comes, as the rows that still wait for theirs show."""

import numpy as np

from elise.core.arrays import Floats, Ints, Mask
from elise.core.samples import some
from elise.streams.tables.coding import Coded
from elise.streams.tables.leaks.evidence import MANY_VALUES, beyond_chance, by_frequency
from elise.streams.tables.ordering import Rows, at

_MOST_ROWS = 10_000
_MOST_INTERIM_WORDS = 5
_FEWEST_PEERS = 20
_ODD_SHARE = 0.05


class WaitingCheck:
    """Compares the rows without a label with those that have one."""

    def __init__(self, attributes: list[Coded], rows: Rows, classes: Ints, timed: Mask) -> None:
        labelled = timed & (classes >= 0)
        waiting = some(~labelled, _MOST_ROWS)
        if len(attributes) > 1:  # a row with nothing in it says nothing
            empty = [np.isnan(coded.take(at(rows, waiting))) for coded in attributes]
            waiting = waiting[~np.all(empty, axis=0)]
        self.closed = at(rows, some(labelled, _MOST_ROWS))
        # Waiting rows are young. A change in how the log is kept shows in their neighbours too.
        closed = np.flatnonzero(labelled)
        following = np.unique(np.searchsorted(closed, waiting))
        following = following[following < len(closed)]
        self.has_peers = len(following) >= _FEWEST_PEERS
        self.peers = at(rows, closed[following] if len(following) else closed[-3:])
        self.waiting = at(rows, waiting)
        self.is_open = ~timed[waiting]  # the others are closed, but their class is lost

    def reason(self, coded: Coded) -> str | None:
        if not (len(self.waiting) and len(self.closed)):
            return None
        waiting, peers, closed = (
            coded.take(rows).astype(float) for rows in (self.waiting, self.peers, self.closed)
        )
        if _set_by_the_label(~np.isnan(waiting), ~np.isnan(peers), ~np.isnan(closed)):
            return "it is filled only when the label is"
        waiting = waiting[self.is_open]
        if len(waiting) and self.has_peers and _has_stand_in(coded, waiting, peers, closed):
            return "it holds a stand-in until the label is known"
        if len(waiting) and self.has_peers and _is_cleared(waiting, peers, closed):
            return "it is cleared when the label comes"
        return None


def _has_stand_in(coded: Coded, waiting: Floats, peers: Floats, closed: Floats) -> bool:
    """Return whether the waiting rows hold an interim word, such as "open", or an amount of 0."""
    commonest = by_frequency(waiting)
    if coded.attribute.nominal:
        words = commonest[:_MOST_INTERIM_WORDS]
        interim = [word for word in words if np.mean(closed == word) <= _ODD_SHARE / 5]
    else:
        interim = [commonest[0]] if commonest[0] <= 0 else []
    if np.isin(waiting, interim).mean() < 1 - _ODD_SHARE:
        return False
    # A flag that closed cases have too can be an attribute that decides the delay.
    is_amount = len(np.unique(closed)) >= MANY_VALUES
    only_interim = (
        max(np.isin(peers, interim).mean(), np.isin(closed, interim).mean()) <= _ODD_SHARE
    )
    final = [~np.isin(values, interim) & ~np.isnan(values) for values in (waiting, peers, closed)]
    return bool(is_amount or only_interim) and _set_by_the_label(*final)


def _is_cleared(waiting: Floats, peers: Floats, closed: Floats) -> bool:
    """Return whether closed rows all hold one value, as a balance of 0, and waiting rows others."""
    final = by_frequency(closed)[0]
    in_waiting, in_peers, in_closed = (
        np.isnan(values) if np.isnan(final) else values == final
        for values in (waiting, peers, closed)
    )
    nearly_all = min(in_peers.mean(), in_closed.mean()) >= 1 - _ODD_SHARE / 5
    return bool(nearly_all) and _set_by_the_label(in_waiting, in_peers, in_closed)


def _set_by_the_label(in_waiting: Mask, in_peers: Mask, in_closed: Mask) -> bool:
    """Return whether something is true of closed rows, old and young, but of no waiting row."""
    if in_waiting.mean() > _ODD_SHARE * in_closed.mean() or in_peers.mean() < in_closed.mean() / 3:
        return False
    return beyond_chance(np.array([np.bincount(m, minlength=2) for m in (in_waiting, in_closed)]))
