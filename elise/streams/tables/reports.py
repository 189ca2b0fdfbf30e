"""What a log says of its events' classes. An event can have any number of reports."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.streams.tables.ordering import are_tied, by_code

BLANK = -1  # the word of a report with no class


def among(words: Ints, chosen: list[int]) -> Mask:
    return np.isin(words, chosen, kind="sort")  # with a few chosen, forty times the default's speed


@dataclass(frozen=True, eq=False)
class Reports:
    """Reports by event, and within an event in the order in which they replace each other."""

    events: Ints  # rows of the table of events
    lines: Ints  # rows of the table that holds the reports
    words: Ints  # the class, as an index into the words of its column, or BLANK
    times: Floats  # NaN where there is none

    def __len__(self) -> int:
        return len(self.events)

    def __getitem__(self, chosen: Mask | Ints) -> "Reports":
        if chosen.dtype == bool and chosen.all():
            return self
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        return Reports(*(column.take(positions) for column in vars(self).values()))

    def plus(self, other: "Reports") -> "Reports":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Reports(*map(np.concatenate, pairs)).in_order()

    def in_order(self) -> "Reports":
        """Sort by event, time and line. A report with no class or no time replaces none."""
        if (self.events[1:] > self.events[:-1]).all():
            return self
        order, events = by_code(self.events)
        several = are_tied(events)
        some = self[order[several]]
        times = np.where(np.isnan(some.times), -np.inf, some.times)
        within = np.lexsort((some.lines, times, some.words != BLANK, some.events))
        order[several] = order[several][within]
        return self[order]

    def repeats(self, column: Array) -> Mask:
        """Return which reports have the event, and the value in a column, of the one before."""
        same = np.zeros(len(self), bool)
        same[1:] = (self.events[1:] == self.events[:-1]) & (column[1:] == column[:-1])
        return same

    def are_last(self) -> Mask:
        return ~np.roll(self.repeats(self.events), -1)

    def changes(self) -> "Reports":
        """Return the reports that change their event's class. Of those at one time, the last."""
        standing = self[~np.roll(self.repeats(self.times), -1)]
        return standing[~standing.repeats(standing.words)]

    def with_revisions(self) -> "Reports":
        """Return the reports of the events that have several."""
        return self[are_tied(self.events)]

    def latest(self, n_events: int, never: float = np.nan) -> tuple[Ints, Floats]:
        """Return the word and the time of each event's last report, or BLANK and `never`."""
        last = self[self.are_last()]
        if len(last) == n_events:
            return last.words, last.times
        words, times = np.full(n_events, BLANK, last.words.dtype), np.full(n_events, never)
        words[last.events], times[last.events] = last.words, last.times
        return words, times
