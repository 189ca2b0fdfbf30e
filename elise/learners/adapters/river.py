"""Any River classifier as a learner."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from river import base, compose, tree

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError, plugin_failed
from elise.learners.adapters.adapt import refuse_unknown
from elise.learners.protocol import Context
from elise.learners.steps import Stretch
from elise.streams.schema import Schema

# Of one attribute. Some models visit every key that they have seen, for every row.
ONE_HOT_KEYS = 1_000
_PICK_THE_LIKELIEST = (base.Classifier.predict_one, tree.HoeffdingTreeClassifier.predict_one)


def river_learner(model: Any, options: dict[str, Any], encode: bool | None = None) -> "River":
    name = type(_last_step(model)).__name__
    if not isinstance(_last_step(model), base.Classifier):
        raise EliseError(f"{name} is not a River classifier. Give a river.base.Classifier.")
    if options:
        refuse_unknown(options, model._get_params(), type(model).__name__)
    return River(model.clone(options), encode)


class River:
    """Gives a River classifier one example at a time, as a dict that leaves out missing values."""

    form = "codes"
    incremental = True
    uses_examples = uses_sql = False

    def __init__(self, model: Any, encode: bool | None = None) -> None:
        self.model = model
        last = _last_step(model)
        self.model_name = type(last).__name__
        self._one_hot = not _takes_text(model) if encode is None else encode
        arguments = inspect.signature(last.learn_one).parameters.values()
        self.uses_weights = any(p.name == "w" or p.kind == p.VAR_KEYWORD for p in arguments)
        self._gives_chances = _gives_probabilities(model)
        self._decides_itself = type(last).predict_one not in _PICK_THE_LIKELIEST
        if self._gives_chances:  # the engine looks for these methods
            self.classify_with_probabilities = self._classify_with_probabilities
            self.probabilities = self._probabilities

    def start(self, context: Context) -> None:
        if context.window is not None or context.window_examples is not None:
            raise EliseError(
                f"The learner has a window, but River's {self.model_name} cannot unlearn. "
                "Remove the window, or choose a model that is refitted."
            )
        self._schema, self._cold_class = context.schema, context.tie_order[0]
        self._labels = self._labels_for(context.classes)
        self._codes = {label: code for code, label in enumerate(self._labels)}
        nominal = [a.name for a in context.attributes if a.nominal and not self._one_hot]
        for part in _parts(self.model):
            if getattr(part, "seed", 0) is None:
                part.seed = int(context.rng.integers(2**31 - 1))
            if nominal and getattr(part, "nominal_attributes", ()) is None:
                part.nominal_attributes = nominal
        self.model = self.model.clone()  # built anew from the settings just made
        self.warm = False

    def learn(self, batch: Batch) -> None:
        for example in self.examples(batch.features, batch.classes, batch.weights):
            self.learn_one(*example)

    def classify(self, features: Array) -> Ints:
        return np.array([self.classify_one(row) for row in self.rows(features)], int)

    def steps(self, stretch: Stretch) -> "_Steps":
        return _Steps(self, stretch)

    def rows(self, codes: Array) -> list[dict[str, Any]]:
        return _rows(self._schema, codes, self._one_hot)

    def examples(self, codes: Array, classes: Ints, weights: Floats) -> list[tuple]:
        labels = map(self._labels.__getitem__, classes.tolist())
        return list(zip(self.rows(codes), labels, weights.tolist(), strict=True))

    def learn_one(self, row: dict[str, Any], label: Any, weight: float) -> None:
        self.warm = True
        if weight == 1:
            self.model.learn_one(row, label)
        elif self.uses_weights:
            self.model.learn_one(row, label, w=weight)
        else:
            raise EliseError(
                f"The examples have weights, but {self.model_name}.learn_one takes no w. "
                "Choose a model that does, or leave the weights off."
            )

    def classify_one(self, row: dict[str, Any], out: Any = None, at: int = 0) -> int:
        """Return a row's class. Its probabilities go to `out`, which is zero from `at`."""
        codes = self._codes
        if out is None:
            label = self.model.predict_one(row) if self.warm else None
            return self._cold_class if label is None else codes[label]
        chances = self.model.predict_proba_one(row) if self.warm else {}
        total = sum(chances.values())
        if not total > 0:
            for code in range(len(codes)):
                out[at + code] = 1 / len(codes)
            return self.classify_one(row)
        best = -1.0
        for label, chance in chances.items():
            out[at + codes[label]] = chance / total
            if chance > best:
                best, likeliest = chance, label
        return self.classify_one(row) if self._decides_itself else codes[likeliest]

    def failed(self, method: str, error: Exception) -> EliseError:
        return plugin_failed(f"{self.model_name}.{method}", error)

    def _classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        chances = np.zeros((len(features), len(self._codes)))
        out, width = chances.ravel().data, len(self._codes)
        rows = enumerate(self.rows(features))
        return np.array([self.classify_one(row, out, at * width) for at, row in rows], int), chances

    def _probabilities(self, features: Array) -> Floats:
        return self._classify_with_probabilities(features)[1]

    def _labels_for(self, classes: tuple[str, ...]) -> list[Any]:
        """Return what the model calls each class. Text would make ties depend on string hashes."""
        for part in _parts(self.model):
            if set(getattr(part, "desired_dist", ())) & set(classes):  # a sampler names them
                return list(classes)
        if len(classes) == 2:
            return [False, True]
        if len(classes) > 2 and not _last_step(self.model)._multiclass:
            raise EliseError(
                f"River's {self.model_name} takes two classes, but the stream has {len(classes)}. "
                "Wrap it in river.multiclass.OneVsRestClassifier."
            )
        return list(range(len(classes)))


class _Steps:
    """A stretch with its rows made into dicts at once, so that a step touches no array."""

    def __init__(self, learner: River, stretch: Stretch) -> None:
        labels = stretch.labels
        self._learner = learner
        self._rows = learner.rows(stretch.codes)
        self._examples = learner.examples(labels.codes, labels.classes, labels.weights)
        self._taken, self._predicted = stretch.taken.data, stretch.predicted.data
        self._chances, self._width = None, 0
        if stretch.probabilities is not None:
            stretch.probabilities[:] = 0
            self._chances = stretch.probabilities.reshape(-1, copy=False).data
            self._width = stretch.probabilities.shape[1]

    def learn(self, now: float, first: int, last: int) -> None:
        try:
            for label in self._taken[first:last]:
                self._learner.learn_one(*self._examples[label])
        except Exception as error:
            raise self._learner.failed("learn_one", error) from error

    def classify(self, start: int, stop: int) -> None:
        classify_one = self._learner.classify_one
        try:
            for at in range(start, stop):
                self._predicted[at] = classify_one(self._rows[at], self._chances, at * self._width)
        except Exception as error:
            raise self._learner.failed("predict_one", error) from error

    def observe(self, start: int, stop: int) -> None:
        """River's classifiers learn from labels only."""


def _rows(schema: Schema, codes: Array, one_hot: bool) -> list[dict[str, Any]]:
    names = schema.names
    # Filling copies of one dict, a column at a time, takes half as long as dict(zip(...)).
    blank = dict.fromkeys(names)
    rows = [blank.copy() for _ in range(len(codes))]
    if len(codes):
        for name, column in zip(names, schema.features(codes).T.tolist(), strict=True):
            for row, value in zip(rows, column, strict=True):
                row[name] = value
    left_out = np.isnan(codes)
    if one_hot:  # values are numbered as they first appear
        left_out |= (codes >= np.float64(ONE_HOT_KEYS)) & np.array(
            [a.nominal for a in schema.attributes], bool
        )
    for at, index in np.argwhere(left_out).tolist():
        del rows[at][names[index]]
    for name in (a.name for a in schema.attributes if one_hot and a.nominal):
        for row in rows:
            if name in row:
                row[f"{name}={row.pop(name)}"] = 1.0
    return rows


def _last_step(model: Any) -> Any:
    return _last_step(model[len(model) - 1]) if isinstance(model, compose.Pipeline) else model


def _parts(thing: Any) -> Iterator[Any]:
    """Yield a model and the River objects among its settings, however deep."""
    inner: Any = ()
    if isinstance(thing, compose.Pipeline):
        inner = thing.steps.values()
    elif isinstance(thing, compose.TransformerUnion):
        inner = thing.transformers.values()
    elif isinstance(thing, base.Base):
        yield thing
        inner = [getattr(thing, name, None) for name in inspect.signature(type(thing)).parameters]
    elif isinstance(thing, list | tuple):
        inner = thing
    for part in inner:
        yield from _parts(part)


def _takes_text(model: Any) -> bool:
    """Tell whether a model has a step that may encode text, or is made of trees alone."""
    parts = list(_parts(model))
    if any(hasattr(p, "transform_one") and "Scaler" not in type(p).__name__ for p in parts):
        return True
    classifiers = [part for part in parts if isinstance(part, base.Classifier)]
    members = [
        p for p in classifiers if sum(isinstance(q, base.Classifier) for q in _parts(p)) == 1
    ]
    return all(hasattr(part, "nominal_attributes") for part in members)


def _gives_probabilities(model: Any) -> bool:
    try:
        model.clone().predict_proba_one({})
    except Exception as error:  # any other error is about the empty row
        return not isinstance(error, NotImplementedError | AttributeError)
    return True
