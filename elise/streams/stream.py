"""What the life cycle needs from any source of examples."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from elise.core.arrays import Array, Floats, Ints
from elise.streams.schema import Attribute, Schema

UNKNOWN = -1  # the class code of a row whose class is not known


class Revised(NamedTuple):
    """Labels that a later one replaced, ordered by row and then by time.

    Each comes before the label time of its row, and has another class than the one that follows.
    """

    rows: Ints  # among the examples that they come with
    times: Floats
    classes: Ints


class KeyedSpan(NamedTuple):
    """Attributes that count the labels back so far, among the recent rows with the same key."""

    column: str
    keys: Ints  # of all rows, counted from 0; negative where a row has none
    span: float
    classes: tuple[int, ...]  # the one that each attribute counts
    names: tuple[str, ...]


@dataclass(frozen=True)
class Examples:
    """Consecutive examples of a stream, in columns."""

    codes: Array
    classes: Ints  # indexes into the schema's classes, or UNKNOWN
    concepts: Ints  # counted from 1
    label_times: Floats | None = None  # a log's own; inf where the class is UNKNOWN
    columns: dict[str, Floats] = field(default_factory=dict)  # flags and costs, by name
    revised: Revised | None = None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A test set of one concept. Streams hand out the same object each time."""

    codes: Array
    classes: Ints


class Stream(ABC):
    """A source of examples. It has no position, so it can be played any number of times.

    Rows count from 0. The first `n_initial` of the `n_rows` are the initial examples.
    """

    name: str
    schema: Schema
    n_rows: int
    n_initial: int = 0
    times: Floats | None = None  # of all rows, ascending; None leaves them to the arrival process
    dated: bool = False  # times are Unix seconds
    logged: bool = False  # examples carry their own label times
    tested: bool = False  # there are held-out examples
    drift_points: tuple[float, ...] = ()
    drift_rows: tuple[int, ...] = ()  # drifts at a row, whatever time it arrives at
    drifts_listed: bool = False  # by the user, so an empty list says that there are none
    seed: int | None = None  # of a data set that is the same in every repeat
    positive: int | None = None  # of two classes, the rarer, or the only one that is reported

    # What only a log has
    ids: Array | None = None  # the log's own name for each row, as text
    score: int | None = None  # the attribute that holds a production model's probabilities
    revises: bool = False  # some examples come with revised labels
    horizon: float | None = None  # the age at which a row's outcome counts as settled
    silent: int | None = None  # in a one-sided log, the class that no report by then means
    true_until: float = inf  # later rows are too young for the true reading
    speed: float = 1.0  # its labels come so many times sooner than they did
    history: tuple[KeyedSpan, ...] = ()

    @property
    def schema_with_history(self) -> Schema:
        """What a learner sees: the stream's attributes, and then those that a run makes."""
        made = tuple(Attribute(name) for each in self.history for name in each.names)
        return Schema(self.schema.attributes + made, self.schema.classes) if made else self.schema

    @abstractmethod
    def examples(self, start: int, times: Floats) -> Examples:
        """Return the rows from `start` that are classified at `times`.

        The result for a row never depends on how the stream is cut into calls.
        """

    def score_falls_with(self, code: int) -> bool:
        """Tell whether a log's scores are clearly lower for a class than for the other."""
        return False

    def held_out(self, at: float, size: int) -> list[tuple[float, HeldOut]]:
        """Return the test sets of the concepts in force at a time, with their shares."""
        return []

    def bayes_rate(self, at: float) -> float | None:
        """Return the best accuracy possible at a time, where that is known."""
        return None
