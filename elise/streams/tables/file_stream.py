"""A stream whose examples are the rows of a file or a DataFrame."""

from copy import copy
from functools import cached_property

import numpy as np

from elise.core.arrays import Array, Floats, Ints, read_only
from elise.core.time import later
from elise.streams.stream import Examples, HeldOut, Revised
from elise.streams.tables.contents import Contents
from elise.streams.tables.describing import describe
from elise.streams.tables.ids import spelled
from elise.streams.tables.ordering import Rows, length, part
from elise.streams.tables.reading import Reading

_CELLS_AT_A_TIME = 2**17  # a matrix of this size is filled within the processor's cache
_FEWEST_ROWS_AT_A_TIME = 2**10


class FileStream(Contents):
    """Plays the contents of a table. Attributes become a matrix a stretch at a time."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._stretch = 0, self._matrix(slice(0, 0))

    @cached_property
    def reading(self) -> Reading:
        """How the file was understood."""
        return describe(self)

    @cached_property
    def ids(self) -> Array | None:  # type: ignore[override]
        return None if self.id_column is None else spelled(self.id_column, self.rows)

    def examples(self, start: int, times: Floats) -> Examples:
        rows = slice(start, start + len(times))
        return Examples(
            self.codes(rows.start, rows.stop),
            read_only(self.classes[rows]),
            read_only(self.drift.concepts[rows]) if self.drift else self._concepts(times),
            None if self.label_times is None else read_only(self.label_times[rows]),
            {name: read_only(values[rows]) for name, values in self.side_columns.items()},
            self._revised_among(rows),
        )

    def codes(self, start: int, stop: int) -> Array:
        """Return the attribute codes of the rows from `start` up to `stop`."""
        first, matrix = self._stretch
        if start < first or stop > first + len(matrix):
            rows = part(self.rows, start, max(stop, start + self._rows_at_a_time))
            first, matrix = self._stretch = start, self._matrix(rows)
        return matrix[start - first : stop - first]

    def sped_up(self, speed: float) -> "FileStream":
        """Return this log with each delay divided by `speed`. The same rows are old enough."""
        times = self.times
        assert times is not None and self.label_times is not None
        log = copy(self)
        log.speed, log.label_times = speed, later(times, (self.label_times - times) / speed)
        if self.horizon is not None:
            log.horizon = self.horizon / speed
        if self.revised is not None:
            since = times[self.revised.rows]
            sooner = later(since, (self.revised.times - since) / speed)
            log.revised = self.revised._replace(times=sooner)
        return log

    def score_falls_with(self, code: int) -> bool:
        if self.score is None:
            return False
        scores = self.attributes[self.score].take(self.rows)
        own, other = (scores[self.classes == each] for each in (code, 1 - code))
        if min(len(own), len(other)) < 2:
            return False
        error = np.sqrt(own.var() / len(own) + other.var() / len(other))
        return bool(other.mean() - own.mean() > 3 * error)

    def held_out(self, at: float, size: int) -> list[tuple[float, HeldOut]]:
        """Return the whole test file of the concept in force, whatever the size asked for."""
        return [(1.0, self._held_out[self._concepts(np.array([at]))[0] - 1])] if self.tests else []

    def _revised_among(self, rows: slice) -> Revised | None:
        if self.revised is None:
            return None
        some = slice(*np.searchsorted(self.revised.rows, [rows.start, rows.stop]))
        positions, times, classes = (column[some] for column in self.revised)
        return Revised(positions - rows.start, read_only(times), read_only(classes))

    def _concepts(self, times: Floats) -> Ints:
        if not self.drift_points:
            return np.ones(len(times), np.int64)
        return np.searchsorted(self.drift_points, times, side="right") + 1

    @cached_property
    def _held_out(self) -> list[HeldOut]:
        return [HeldOut(self._matrix(rows), read_only(classes)) for rows, classes in self.tests]

    @cached_property
    def _rows_at_a_time(self) -> int:
        return max(_FEWEST_ROWS_AT_A_TIME, _CELLS_AT_A_TIME // max(1, len(self.attributes)))

    @cached_property
    def _byte_codes(self) -> list[Array] | None:
        """The attributes' tables of codes as bytes, if all are nominal, small and complete."""
        for coded in self.attributes:
            if coded.codes is None or len(coded.attribute.values or ()) > 255:
                return None
            if coded.values.min() < 0:
                return None
        tables = [coded.codes for coded in self.attributes if coded.codes is not None]
        return [np.nan_to_num(table).astype(np.uint8) for table in tables] or None

    def _matrix(self, rows: Rows) -> Array:
        n_rows = length(rows)
        tables = self._byte_codes
        matrix = np.empty((n_rows, len(self.attributes)), np.uint8 if tables else np.float64)
        for start in range(0, n_rows, self._rows_at_a_time):
            stop = start + self._rows_at_a_time
            some, target = part(rows, start, stop), matrix[start:stop]
            for index, coded in enumerate(self.attributes):
                values = tables[index].take(coded.values[some]) if tables else coded.take(some)
                target[:, index] = values
        return read_only(matrix)
