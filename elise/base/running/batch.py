"""Labelled examples as a learner sees them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from elise.base.running.labels import Labels
from elise.base.running.predictions import FirstPredictions
from elise.core.arrays import Array, Floats, Ints, Mask, read_only
from elise.streams.schema import Form, Schema

if TYPE_CHECKING:
    import pandas as pd


class BaseView(Protocol):
    """The example base as of now."""

    def examples(self) -> Batch:
        """Return the arrived, unpurged examples of the window, in the order they were learned.

        During an episode, its batch is among them: `new` marks those rows.
        """

    def sql(self, query: str, parameters: Any = ()) -> pd.DataFrame:
        """Query the tables `examples` and `attributes` as of now."""


class Decoded:
    """Labels in the form that a learner asked for, decoded once and only if they are read."""

    def __init__(
        self,
        labels: Labels,
        schema: Schema,
        form: Form,
        base: BaseView,
        predictions: FirstPredictions | None = None,
    ) -> None:
        self.labels, self.schema, self.form, self.base = labels, schema, form, base
        self.predictions = predictions

    @cached_property
    def columns(self) -> Labels:
        return Labels._make(map(read_only, self.labels))

    @cached_property
    def features(self) -> Any:
        return sliceable_features(self.schema, self.labels.codes, self.form)


def sliceable_features(schema: Schema, codes: Array, form: Form) -> Any:
    """Return features from which `[rows]` picks rows that cannot harm the original."""
    features = schema.features(codes, form)
    return features.iloc if form == "frame" else read_only(features)


class Batch:
    """Labelled examples at the time `now`. Writing to its arrays never changes the base."""

    __slots__ = ("_decoded", "_n_old", "_rows", "now")

    def __init__(self, decoded: Decoded, rows: Any, now: float, n_old: int = 0) -> None:
        self._decoded = decoded
        self._rows = rows
        self.now = now
        self._n_old = n_old

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def base(self) -> BaseView:
        return self._decoded.base

    @property
    def ids(self) -> Ints:
        return self._decoded.columns.ids[self._rows]

    @property
    def features(self) -> Any:
        return self._decoded.features[self._rows]

    @property
    def classes(self) -> Array:
        # A class may be filled in late, so its name is not kept.
        return self._named(self._decoded.columns.classes[self._rows])

    @property
    def predicted(self) -> Array:
        """What each example was first classified as: None, or the code -1, if it never was."""
        predictions = self._decoded.predictions
        return self._named(predictions.of(self.ids) if predictions else np.full(len(self), -1))

    @property
    def weights(self) -> Floats:
        """1, or the inverse of the example's chance of being labelled where that is asked for."""
        return self._decoded.columns.weights[self._rows]

    @property
    def classified_at(self) -> Floats:
        return self._decoded.columns.classified_at[self._rows]

    @property
    def arrived_at(self) -> Floats:
        return self._decoded.columns.arrived_at[self._rows]

    @property
    def due_at(self) -> Floats:
        """When each label could first be used: at its arrival, or else once it was mature."""
        columns = self._decoded.columns
        due_at, arrived_at = columns.due_at[self._rows], columns.arrived_at[self._rows]
        return np.where(due_at > arrived_at, np.nextafter(due_at, np.inf), arrived_at)

    @property
    def corrects(self) -> Mask:
        """True where a label replaces a provisional or revised one of the same example."""
        return self._decoded.columns.corrects[self._rows]

    @property
    def new(self) -> Mask:
        """True for the rows that this episode brought. They come last."""
        new = self.ids > 0
        new[: self._n_old] = False
        return new

    def with_labels(self, labels: Labels, form: Form, base: BaseView, n_old: int = 0) -> Batch:
        """Return other labels of the same run and time."""
        own = self._decoded
        decoded = Decoded(labels, own.schema, form, base, own.predictions)
        return Batch(decoded, slice(None), self.now, n_old)

    def _named(self, codes: Ints) -> Array:
        decoded = self._decoded
        return codes if decoded.form == "codes" else decoded.schema.class_names(codes)
