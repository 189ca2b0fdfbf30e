"""What a user's strategy or wrapper sees."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from elise.active.outlook import Outlook
from elise.active.refits import HEAVIEST
from elise.base.running.batch import sliceable_features
from elise.base.running.labels import Labels, join
from elise.core.arrays import Array, Floats, Ints, read_only
from elise.core.errors import EliseError, suggest
from elise.streams.schema import Form, Schema


class Labelled(NamedTuple):
    """A training set. An example with a fuzzy simulated label has a row for each class."""

    ids: Ints
    features: Any
    classes: Array
    weights: Floats
    classified_at: Floats


class PendingLabels(NamedTuple):
    """Examples whose label has been bought and is still out."""

    ids: Ints
    features: Any
    classified_at: Floats
    due_at: Floats  # as the strategy was told, or as it was estimated when the label was bought


class Scene:
    """What all views of one part share."""

    def __init__(self, outlook: Outlook, model: Any, schema: Schema, form: Form) -> None:
        self.outlook, self.model, self.schema, self.form = outlook, model, schema, form
        self.x: Any = None  # the current example, in this form
        self.turn = 0

    def features(self, codes: Array) -> Any:
        return sliceable_features(self.schema, codes, self.form)[:]

    def codes(self, features: Any) -> Floats:
        """Return the codes of one row of features, or of several."""
        rows = np.atleast_2d(np.asarray(features, dtype=object))
        if rows.shape[1:] != (len(self.schema.attributes),):
            raise EliseError(
                f"A view was given features of shape {np.shape(features)}. "
                f"Give rows of {len(self.schema.attributes)} values."
            )
        codes = np.empty(rows.shape)
        for j, attribute in enumerate(self.schema.attributes):
            if attribute.values is None or self.form == "codes":
                codes[:, j] = rows[:, j]
            else:
                codes[:, j] = [
                    _index(value, attribute.values) if isinstance(value, str) else np.nan
                    for value in rows[:, j]
                ]
        return codes

    def class_codes(self, classes: Any) -> Ints:
        known = range(len(self.schema.classes)) if self.form == "codes" else self.schema.classes
        return np.array([_index(class_, known) for class_ in classes], dtype=np.int64)


def _index(value: Any, values: Any) -> int:
    if value not in values:
        raise EliseError(f"A view was given {value!r}. {suggest(str(value), map(str, values))}")
    return int(values.index(value))


class View:
    """The training set as the wrappers leave it, and a learner fitted on it.

    A view is read on demand, so it can only be used during the call that it was given to.
    """

    __slots__ = ("_changed", "_labels", "_scene", "_turn")

    def __init__(self, scene: Scene, labels: Labels | None = None) -> None:
        self._scene, self._labels, self._turn = scene, labels, scene.turn
        self._changed = labels is not None

    @property
    def now(self) -> float:
        return self._open().outlook.now

    @property
    def due_at(self) -> float:
        """When this example's label would arrive: as told, as stated or as estimated."""
        return self._open().outlook.due_at

    @property
    def labelled(self) -> Labelled:
        scene, labels = self._open(), self._training_set()
        classes = labels.classes
        return Labelled(
            read_only(labels.ids),
            scene.features(labels.codes),
            read_only(classes if scene.form == "codes" else scene.schema.class_names(classes)),
            read_only(labels.weights),
            read_only(labels.classified_at),
        )

    @property
    def pending(self) -> PendingLabels:
        """The labels in flight that are not forgotten, whether or not they are also simulated."""
        scene = self._open()
        kept = scene.outlook.pending
        out = kept.labels(kept.first_kept(scene.outlook.horizon, scene.outlook.most))
        return PendingLabels(out.ids, scene.features(out.codes), out.classified_at, out.due_at)

    def probabilities(self, x: Any = None) -> Floats:
        """Return the class probabilities at the current example, at another row, or at several."""
        scene = self._open()
        if not self._changed and (x is None or x is scene.x):
            return scene.model.probabilities()
        return self._ask(scene.model.probabilities_from, x)

    def counts(self, x: Any = None) -> Floats:
        """Return the weighted numbers of labels of each class, likewise."""
        scene = self._open()
        if not self._changed and (x is None or x is scene.x):
            return scene.model.counts()
        return self._ask(scene.model.counts_from, x)

    def reweighted(self, weights: Any) -> View:
        """Return a view with new weights for the rows of `labelled`. A weight of 0 forgets."""
        labels = self._training_set()
        labels = labels._replace(weights=_weights(weights, labels.size))
        return View(self._scene, labels.where(labels.weights > 0))

    def adding(self, features: Any, classes: Any, weights: Any = 1.0) -> View:
        """Return a view with more labelled rows. They have the id 0 and are classified now."""
        scene = self._open()
        codes, classes = scene.codes(features), scene.class_codes(classes)
        if len(classes) != len(codes):
            raise EliseError(f"A view was given {len(classes)} classes for {len(codes)} rows.")
        ids, now = np.zeros(len(codes), dtype=np.int64), np.full(len(codes), self.now)
        added = Labels(ids, codes, classes, _weights(weights, len(codes)), now, now, now, ids > 0)
        return View(scene, join([self._training_set(), added.where(added.weights > 0)]))

    def _ask(self, method: Any, x: Any) -> Floats:
        scene, row = self._scene, self._scene.outlook.row
        if x is None or x is scene.x:
            return method(self._training_set(), scene.outlook.stretch.codes[row : row + 1])[0]
        answers = method(self._training_set(), scene.codes(x))
        return answers[0] if np.ndim(x) == 1 else answers

    def _training_set(self) -> Labels:
        scene = self._open()
        if self._labels is None:
            self._labels = scene.outlook.with_simulated(scene.model.labelled())
        return self._labels

    def _open(self) -> Scene:
        if self._turn != self._scene.turn:
            raise EliseError(
                "A view was used after the call that it was given to. "
                "Keep what you need of it, such as view.labelled, instead."
            )
        return self._scene


def _weights(weights: Any, n_rows: int) -> Floats:
    checked = np.array(weights, dtype=float)
    if checked.shape not in ((), (n_rows,)) or not ((checked >= 0) & (checked < HEAVIEST)).all():
        raise EliseError(
            f"A view was given the weights {weights!r:.100} for {n_rows} rows. "
            f"Give one number from 0 to {HEAVIEST:g}, or one for each row."
        )
    return checked if checked.ndim else np.full(n_rows, checked)
