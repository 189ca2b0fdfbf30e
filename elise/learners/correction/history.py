"""Every example classified so far, with the label that it has been given, if any."""

import numpy as np
import pandas as pd

from elise.base.running.batch import Batch
from elise.base.running.labels import Labels
from elise.core.arrays import Array, Ints
from elise.streams.schema import Schema
from elise.streams.stream import UNKNOWN

# The base's past serves better than `observe`, which has each row classified on its own.
_CLASSIFIED_SINCE = """SELECT classified_at, attributes.* FROM examples JOIN attributes
    USING (example_id) WHERE example_id > ? ORDER BY example_id"""


class History:
    """Rows in order of time. Without a label, the class is `UNKNOWN` and the label time inf."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.ids, self.classes = np.zeros((2, 0), np.int64)
        self.times, self.label_times = np.zeros((2, 0))
        self.codes = np.zeros((0, len(schema.attributes)))

    def update(self, batch: Batch) -> None:
        """Add the rows classified since the last episode, and the labels of this one."""
        new = batch.base.sql(_CLASSIFIED_SINCE, (int(self.ids.max(initial=0)),))
        self.times = np.append(self.times, new.iloc[:, 0].to_numpy(float))
        self.ids = np.append(self.ids, new.iloc[:, 1].to_numpy(np.int64))
        codes = np.vstack([self.codes, self._codes_of(new.iloc[:, 2:])])
        self.codes = codes.astype(batch.features.dtype, copy=False)
        self.classes = np.append(self.classes, np.full(len(new), UNKNOWN))
        self.label_times = np.append(self.label_times, np.full(len(new), np.inf))

        rows = self.ids.searchsorted(batch.ids)
        self.classes[rows] = batch.classes  # of several for one row, the last stands
        self.label_times[rows] = batch.arrived_at

    def labels(self, rows: Ints, classes: Ints, weights: Array) -> Labels:
        """Return some rows as if each had been given its class at once."""
        times = self.times[rows]
        corrects = np.zeros(len(rows), bool)
        return Labels(
            self.ids[rows], self.codes[rows], classes, weights, times, times, times, corrects
        )

    def _codes_of(self, table: pd.DataFrame) -> Array:
        codes = np.empty(table.shape)
        for index, attribute in enumerate(self.schema.attributes):
            column = table.iloc[:, index]
            if attribute.values is None:
                codes[:, index] = column.to_numpy(float)
            else:
                positions = pd.Index(attribute.values).get_indexer(column)
                codes[:, index] = np.where(positions < 0, np.nan, positions)
        return codes
