"""The attributes of `stream.history`, as of each example's classification."""

from dataclasses import replace

import numpy as np

from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.core.arrays import Array, Ints
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan
from elise.streams.schema import Schema
from elise.streams.stream import Examples


def with_room_for_history(examples: Examples, schema: Schema) -> Examples:
    n_rows, n_own = examples.codes.shape
    if n_own == len(schema.attributes):
        return examples
    codes = np.zeros((n_rows, len(schema.attributes)))
    codes[:, :n_own] = examples.codes
    return replace(examples, codes=codes)


class LabelHistory:
    """Fills in the last columns of the codes, which the stream leaves to the run."""

    def __init__(self, plan: Plan, base: LiveBase) -> None:
        from elise.lifecycle.history.counting import KeyCounts  # Numba is slow to import

        self._arrivals, base.complete = base.arrivals(), self._complete
        self._counts = [
            (KeyCounts(each, plan.row_times), each.classes) for each in plan.stream.history
        ]
        self._n_own, self._n_counted = len(plan.stream.schema.attributes), 0

    def count(self, block: Block, stop: int) -> None:
        """Fill in a block up to a row. Every label that bears on those rows must have been sent."""
        rows = slice(self._n_counted, block.start + stop)
        if rows.stop <= rows.start:
            return
        labels = self._arrivals.take(float(block.times[stop - 1]))
        for counts, _ in self._counts:
            counts.count(rows, labels)
        self._write(block.examples.codes[rows.start - block.start : stop], rows)
        self._n_counted = rows.stop

    def _complete(self, labels: Labels) -> None:
        """Fill in labels, which may have been sent off before their examples were counted."""
        self._write(labels.codes, labels.ids - 1)

    def _write(self, codes: Array, rows: slice | Ints) -> None:
        column = self._n_own
        for counts, classes in self._counts:
            for class_ in classes:
                codes[:, column] = counts.of_row[rows, class_]
                column += 1
