"""Which words of a class column are outcomes, which mean silence, and which mean "not yet".

A log of two classes is taken as one-sided if one of them:

- has no label time in at least 90% of its rows;
- has no delay in at least 95% of them;
- has the end of the log as its label time; or
- is the commoner, and always comes after the same wait, which is past 95% of the other's delays.
  With a horizon that is set, the other's delays may be longer.

So is a log whose class is filled only where there is a label time, or whose second table holds one
class or none. A class that the log never spells is named as the opposite of the other, such as 0,
False or "not fraud". A reported row with no label time has no known class.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from elise.core import limits
from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError, suggest
from elise.core.samples import some
from elise.core.time import DAY
from elise.core.words import listed
from elise.streams.readers.table import named
from elise.streams.tables.layout import Layout
from elise.streams.tables.reports import BLANK

_MOSTLY = 0.9  # of a class with no label time; the rest are strays
_NEARLY_ALL = 0.95
_FEWEST_WAITS = 10  # rows that show a pattern in their delays
_MOST_ROWS_SEEN = 20_000  # of a class
_FEWEST_AT_THE_END = 5
_AT_THE_END = 0.2  # of the span of a class's events
_OPPOSITES = [("1", "0"), ("True", "False"), ("true", "false"), ("TRUE", "FALSE"), ("T", "F")]
_OPPOSITES += [("Yes", "No"), ("yes", "no"), ("YES", "NO"), ("Y", "N"), ("y", "n")]
_OVERRULE = "If that is wrong, set reported = false."


@dataclass
class Sides:
    """How to take the words of a class column. All but `words` are indexes into them."""

    words: list[str]  # with the silent class, if the log never spells it
    open: list[int] = field(default_factory=list)
    reported: int | None = None
    silent: int | None = None
    wait: float | None = None  # after which the log itself gives the silent class

    @property
    def undated(self) -> list[int]:
        """The words with no outcome to date. A log may give them any time, such as 1900-01-01."""
        return self.open if self.silent is None else [*self.open, self.silent]


@dataclass(frozen=True, eq=False)
class Logged:
    """The last that a log says of each event."""

    words: Ints
    times: Floats
    label_times: Floats  # NaN where there is none
    grain: float  # delays that differ by no more may be the same
    n_rows: int  # of which the arrays may hold a sample

    @cached_property
    def end(self) -> float:
        return float(np.fmax(self.times.max(), np.fmax.reduce(self.label_times)))

    def of(self, word: int) -> "Logged":
        of_word = self.words == word
        rows, n_rows = some(of_word, _MOST_ROWS_SEEN), int(np.count_nonzero(of_word))
        words, times, label_times = self.words[rows], self.times[rows], self.label_times[rows]
        return Logged(words, times, label_times, self.grain, n_rows)

    @cached_property
    def timed(self) -> Mask:
        return ~np.isnan(self.label_times)

    @cached_property
    def delays(self) -> Floats:
        return (self.label_times - self.times)[self.timed].round(6)


def find_sides(
    where: str, words: list[str], logged: Logged | None, layout: Layout, notes: list[str]
) -> Sides:
    """Return what the settings say, and what is plain from the label times, if there are any."""
    sides = Sides(list(words))
    for value in layout.open:
        if found := _meant_by(value, words):
            sides.open += map(words.index, found)
        else:
            notes.append(f"open lists {value!r}, but no row has that class.")
    present = [word for word in range(len(words)) if word not in sides.open]
    classes: dict[int, Logged] = {}
    if logged is not None and len(words) <= limits.CLASSES:
        classes = {word: rows for word in present if (rows := logged.of(word)).n_rows}
        if len(classes) > 2 and layout.class_ not in layout.nominal:
            if layout.reported is None:
                _refuse_several_reported(where, classes, logged, words)
            sides.open += _still_open(classes, logged.end, words, layout, notes)
        present = [word for word in classes if word not in sides.open]
    if isinstance(layout.reported, str):
        _take_as_stated(where, sides, present, layout.reported)
    elif layout.reported is None and logged is not None:
        _recognise(sides, {w: classes[w] for w in present if w in classes}, logged, layout, notes)
    if sides.silent in classes and sides.reported in classes:
        sides.wait = _constant_wait(classes[sides.silent], classes[sides.reported], layout)
    return sides


def _meant_by(value: str, words: list[str]) -> list[str]:
    """Return the classes that a setting could name. A column of 1.0 and 0.0 is read as 1 and 0."""
    return named(value, words) or named(re.sub(r"(?<=\d)[.,]0+$", "", value), words)


def _refuse_several_reported(
    where: str, classes: dict[int, Logged], logged: Logged, words: list[str]
) -> None:
    """A class with no label times would pass for open, but most old rows are not open."""
    for word, rows in classes.items():
        if rows.n_rows < 2 * _FEWEST_WAITS or rows.timed.mean() > 1 - _MOSTLY:
            continue
        oldest = logged.words[logged.times <= np.quantile(logged.times, 1 - _MOSTLY)]
        if (oldest == word).mean() > 0.5:
            others = listed(repr(words[other]) for other in classes if other != word)
            raise EliseError(
                f"{where}: even most of the oldest rows have the class {words[word]!r} and no "
                f"label time, as in a one-sided log, but there are several others: {others}. "
                'List under open those that mean "not decided yet". To take all reports as one '
                "class, name the column of label times as positive_time, and ignore the class."
            )


def _still_open(
    classes: dict[int, Logged], end: float, words: list[str], layout: Layout, notes: list[str]
) -> list[int]:
    at_the_end = [word for word, rows in classes.items() if _sits_at_the_end(rows, end)]
    untimed = [word for word, rows in classes.items() if not rows.timed.any()]
    if len(at_the_end) + len(untimed) == len(classes):
        return []
    if at_the_end:
        notes.append(
            f"Taken as still open: {listed(repr(words[word]) for word in at_the_end)}, whose label "
            "times all sit at the end of the log, whatever the event time. If these are "
            f"outcomes, list {layout.class_!r} under nominal."
        )
    if untimed and layout.reported is None:
        notes.append(
            f"Taken as still open: {listed(repr(words[word]) for word in untimed)}, with no label "
            "time in any row."
        )
    return at_the_end


def _sits_at_the_end(rows: Logged, end: float) -> bool:
    """Return whether the label times of a class look like the day on which the log was taken."""
    if np.count_nonzero(rows.timed) < _FEWEST_AT_THE_END:
        return False
    first, last = np.quantile(rows.times[rows.timed], [1 - _NEARLY_ALL, _NEARLY_ALL])
    earliest = np.quantile(rows.label_times[rows.timed], 1 - _NEARLY_ALL)
    return bool(end - earliest < _AT_THE_END * (last - first))


def _take_as_stated(where: str, sides: Sides, present: list[int], reported: str) -> None:
    found = _meant_by(reported, sides.words)
    if len(found) != 1:
        raise EliseError(
            f"{where}: reported is {reported!r}, which is no class. "
            + suggest(reported, sides.words)
        )
    sides.reported = sides.words.index(found[0])
    others = [word for word in present if word != sides.reported]
    if len(others) > 1:
        raise EliseError(
            f"{where}: reported is {reported!r}, so silence means the one other class, but there "
            f"are {listed(repr(sides.words[word]) for word in others)}. List those that mean "
            '"not decided yet" under open, or merge them.'
        )
    sides.silent = others[0] if others else _add_opposite(sides, sides.reported)


def _recognise(
    sides: Sides, classes: dict[int, Logged], logged: Logged, layout: Layout, notes: list[str]
) -> None:
    if len(classes) == 1 and ((logged.words == BLANK) & ~logged.timed).any():
        [(word, rows)] = classes.items()
        if rows.timed.any():
            sides.reported, sides.silent = word, _add_opposite(sides, word)
    if len(classes) != 2:
        return
    rarer, commoner = sorted(classes, key=lambda word: classes[word].n_rows)
    for silent, reported in ((commoner, rarer), (rarer, commoner)):
        if sign := _sign_of_silence(classes[silent], classes[reported], logged, layout):
            sides.reported, sides.silent = reported, silent
            notes.append(f"The log is one-sided: {sides.words[silent]!r} {sign}. {_OVERRULE}")
            return


def _sign_of_silence(rows: Logged, other: Logged, logged: Logged, layout: Layout) -> str | None:
    if rows.n_rows < 2 or other.timed.mean() <= 1 - _MOSTLY:
        return None
    if not rows.timed.any():
        return "never has a label time"
    if rows.timed.mean() <= 1 - _MOSTLY and other.timed.mean() >= 0.5:
        return "hardly ever has a label time"
    waited, other_waited = (each.delays > logged.grain for each in (rows, other))
    enough = rows.n_rows >= 2 * _FEWEST_WAITS or rows.n_rows >= max(_FEWEST_WAITS, 2 * other.n_rows)
    if enough and other_waited.mean() > 0.5 and waited.sum() <= (1 - _NEARLY_ALL) * len(rows.words):
        return "has no delay"
    if _sits_at_the_end(rows, logged.end) and not _sits_at_the_end(other, logged.end):
        return "has the end of the log as its label time"
    if rows.n_rows >= other.n_rows and _constant_wait(rows, other, layout) is not None:
        return "always comes after the same wait"
    return None


def _constant_wait(rows: Logged, reported: Logged, layout: Layout) -> float | None:
    """Return the one delay of a class, if it is how long the log's owner waits for a report."""
    if len(rows.delays) < _FEWEST_WAITS or not len(reported.delays):
        return None
    same = np.abs(rows.delays - np.median(rows.delays)) <= rows.grain
    if same.mean() < _NEARLY_ALL:
        return None
    wait = float(rows.delays[same].max())
    if rows.grain:
        wait = float(np.ceil(wait / DAY) * DAY)
    sooner = (reported.delays < rows.delays[same].min()).any()
    in_time = (reported.delays <= wait).mean() >= _NEARLY_ALL or layout.horizon is not None
    return wait if sooner and in_time and wait > rows.grain else None


def _add_opposite(sides: Sides, reported: int) -> int:
    """Name the class that a log never spells, and return its index."""
    word = sides.words[reported]
    opposites = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
    name = opposites.get(word, f"not {word}")
    if name in sides.words and sides.words.index(name) in sides.open:
        name = f"not {word}"
    if name not in sides.words:
        sides.words.append(name)
    return sides.words.index(name)
