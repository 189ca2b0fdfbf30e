"""Taking a model through a few episodes of a DataFrame."""

import numpy as np
import pandas as pd

from elise.learners.adapters.adapt import adapt
from elise.learners.rehearsal import Rehearsal, Sample
from elise.streams.schema import Attribute, Schema


def sample_from(frame, classes):
    """Columns that are not numbers are nominal, with values in order of appearance."""
    attributes, columns = [], []
    for name, column in frame.items():
        if column.dtype.kind in "fi":
            attributes.append(Attribute(name))
            columns.append(column.to_numpy(float))
        else:
            codes, values = pd.factorize(column)
            attributes.append(Attribute(name, tuple(map(str, values))))
            columns.append(np.where(codes < 0, np.nan, codes))
    names, codes = np.unique(np.asarray(classes).astype(str), return_inverse=True)
    schema = Schema(tuple(attributes), tuple(names.tolist()))
    return Sample("frame", schema, np.column_stack(columns), codes)


def rehearsal_of(model, frame, classes, weights=None, **options):
    """The last tenth of the rows is only ever classified."""

    class Weighted(Rehearsal):
        def _labels(self, rows):
            labels = super()._labels(rows)
            return labels if weights is None else labels._replace(weights=weights[rows])

    return Weighted(adapt(model, options), sample_from(frame, classes))


def trained(model, frame, classes, weights=None, **options):
    rehearsal = rehearsal_of(model, frame, classes, weights, **options)
    rehearsal.learn(np.arange(len(frame) * 9 // 10))
    return rehearsal


def said(rehearsal):
    """Return the names of the predicted classes, with None for a cold row."""
    codes = rehearsal.answers()[:, 0].astype(int)
    return rehearsal.sample.schema.class_names(codes).tolist()


def last_tenth(classes):
    return np.asarray(classes).astype(str)[len(classes) * 9 // 10 :].tolist()
