"""Any scikit-learn classifier or pipeline as a learner, and so LightGBM and XGBoost."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import clone

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError, plugin_failed
from elise.learners.adapters import parts
from elise.learners.adapters.adapt import refuse_unknown
from elise.learners.adapters.encoding import Encoder
from elise.learners.protocol import Context
from elise.streams.schema import Schema

FEW_ROWS = 500  # a model may refuse fewer than these ...
FEW_OF_A_CLASS = 20  # ... or a class with fewer than these


def sklearn_learner(
    model: Any, options: dict[str, Any], partial_fit: bool = False, encode: bool | None = None
) -> "Refitted":
    name = type(model).__name__
    kind = getattr(parts.tags(model), "estimator_type", None)
    if kind not in (None, "classifier"):
        raise EliseError(f"{name} is a {kind.replace('_', ' ')}. Give a classifier.")
    model = clone(model, safe=False)
    if options:
        refuse_unknown(options, parts.parameters(model), name)
        model.set_params(**options)
    if partial_fit and not hasattr(model, "partial_fit"):
        raise EliseError(f"learner.partial_fit is set, but {name} has no partial_fit. Remove it.")
    return (Updated if partial_fit else Refitted)(model, encode)


class _Fit(NamedTuple):
    model: Any
    encoder: Encoder
    classes: Ints  # those it was fitted on, which it knows as 0, 1, ...


class Refitted:
    """Fits a fresh copy of the model on the window at each episode.

    While the window has one class, or too few rows for the model, its commonest class is predicted.
    """

    form = "codes"
    uses_sql = False

    def __init__(self, model: Any, encode: bool | None = None) -> None:
        self.model, self.model_name = model, type(model).__name__
        self._nominal = parts.nominal_form(model, encode)
        self.uses_weights = parts.takes_weights(model)
        self._fit: _Fit | None = None
        self._can_fit = False
        self._warned: set[type] = set()
        if hasattr(model, "predict_proba"):  # the engine looks for these methods
            self.probabilities = self._probabilities
            self.classify_with_probabilities = self._classify_with_probabilities

    def start(self, context: Context) -> None:
        if not context.attributes:
            raise EliseError("A scikit-learn model needs at least one attribute. Keep a column.")
        self._schema = _without(parts.refused_characters(self.model), context.schema)
        self._tie_order = np.array(context.tie_order)
        self._shares: Array = np.ones(len(context.classes))
        parts.prepare(self.model, context.rng)
        self._impute = not parts.takes_missing(self.model)

    def learn(self, batch: Batch) -> None:
        window = batch.base.examples()
        if not len(window):  # the batch was too old for the window
            return
        codes, classes, weights = window.features, window.classes, window.weights
        uneven = None if (weights == 1).all() else weights
        self._shares = np.bincount(classes, uneven, len(self._shares)) + 0.5
        with self._calling("fit"), warnings.catch_warnings(record=True) as caught:
            self._fit = self._fit_what_suffices(codes, classes, uneven)
        for warning in caught if len(classes) >= FEW_ROWS else ():
            if warning.category not in self._warned:  # once a run, and not at every episode
                self._warned.add(warning.category)
                warnings.warn(warning.message, stacklevel=1)

    def classify(self, features: Array) -> Ints:
        return self._classes(self._frame(features), len(features))

    def notes(self) -> dict[str, int]:
        return {"classes_fitted": 0 if self._fit is None else len(self._fit.classes)}

    def _probabilities(self, features: Array) -> Floats:
        return self._chances(self._frame(features), len(features))

    def _classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        frame = self._frame(features)
        return self._classes(frame, len(features)), self._chances(frame, len(features))

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                yield
        except Exception as error:
            raise plugin_failed(f"{self.model_name}.{method}", error) from error

    def _frame(self, codes: Array) -> Any:
        return None if self._fit is None else self._fit.encoder.frame(codes)

    def _classes(self, frame: Any, n_rows: int) -> Ints:
        if self._fit is None:
            return np.full(n_rows, self._tie_order[self._shares[self._tie_order].argmax()])
        with self._calling("predict"):
            return self._fit.classes[np.ravel(self._fit.model.predict(frame)).astype(int)]

    def _chances(self, frame: Any, n_rows: int) -> Floats:
        chances = np.full((n_rows, len(self._shares)), np.nan if self._fit is None else 0.0)
        if self._fit is not None:
            with self._calling("predict_proba"):
                chances[:, self._fit.classes] = self._fit.model.predict_proba(frame)
        if not np.isfinite(chances.sum()):  # naive Bayes, until the attributes have varied
            chances[~np.isfinite(chances).all(axis=1)] = self._shares / self._shares.sum()
        return chances

    def _fit_what_suffices(self, codes: Array, classes: Ints, weights: Any) -> _Fit | None:
        counts = np.bincount(classes)
        present, common = counts.nonzero()[0], (counts >= FEW_OF_A_CLASS).nonzero()[0]
        if len(present) < 2:
            return None
        try:
            return self._fitted(codes, classes, weights, present)
        except ValueError:
            if len(classes) >= FEW_ROWS and len(common) == len(present):
                raise
            if not self._can_fit:
                self._fit_on_stand_ins(codes)
        if len(common) == len(present):
            return None
        rows = np.isin(classes, common)
        weights = None if weights is None else weights[rows]
        return self._fit_what_suffices(codes[rows], classes[rows], weights)

    def _fitted(self, codes: Array, classes: Ints, weights: Any, present: Ints) -> _Fit:
        names = self._schema.classes
        model = parts.with_class_codes(self.model, [names[code] for code in present], names)
        encoder = Encoder(self._schema, self._nominal, self._impute, growing=False)
        if len(present) < len(names):
            classes = present.searchsorted(classes)
        extra = {} if weights is None else {parts.weight_keyword(model): weights.copy()}
        model.fit(encoder.learn(codes), classes.astype(int), **extra)
        if len(codes) < FEW_ROWS:
            model.predict(encoder.frame(codes[:1]))  # nearest neighbours object only here
        self._can_fit = True
        return _Fit(model, encoder, present)

    def _fit_on_stand_ins(self, codes: Array) -> None:
        """Raise unless the model can fit plenty of made-up rows, which are then thrown away.

        Otherwise a broken model would pass for one that is waiting for more labels.
        """
        rng, n_classes = np.random.default_rng(0), len(self._shares)
        n_rows = max(2 * FEW_ROWS, FEW_OF_A_CLASS * n_classes)
        rows = np.take_along_axis(codes, rng.integers(0, len(codes), (n_rows, codes.shape[1])), 0)
        for column, attribute in zip(rows.T, self._schema.attributes, strict=True):
            if attribute.values is None:
                column += rng.random(n_rows)
            elif attribute.values:
                column[:] = rng.integers(0, len(attribute.values), n_rows)
        self._fitted(rows, np.arange(n_rows) % n_classes, None, np.arange(n_classes))


class Updated(Refitted):
    """Keeps one model, and gives each batch to its `partial_fit`."""

    uses_examples = False

    def start(self, context: Context) -> None:
        if context.window is not None or context.window_examples is not None:
            raise EliseError(
                "The learner has a window, but partial_fit cannot unlearn an example. "
                "Remove the window, or learner.partial_fit."
            )
        super().start(context)

    def learn(self, batch: Batch) -> None:
        names = self._schema.classes
        fit = self._fit or _Fit(
            parts.with_class_codes(self.model, list(names), names),
            Encoder(self._schema, self._nominal, self._impute, growing=True),
            np.arange(len(names)),
        )
        weights = batch.weights
        extra = {} if (weights == 1).all() else {parts.weight_keyword(fit.model): weights.copy()}
        frame = fit.encoder.learn(batch.features)
        with self._calling("partial_fit"):
            fit.model.partial_fit(frame, batch.classes.astype(int), classes=fit.classes, **extra)
        self._shares = self._shares + np.bincount(batch.classes, weights, len(names))
        self._fit = fit


def _without(pattern: str | None, schema: Schema) -> Schema:
    """Return the schema with underscores for the characters in a pattern."""
    if pattern is None:
        return schema

    def cleaned(names: Any) -> tuple[str, ...]:
        distinct: dict[str, None] = {}
        for name in names:
            name = re.sub(pattern, "_", name)
            while name in distinct:
                name += "_"
            distinct[name] = None
        return tuple(distinct)

    attributes = [
        replace(attribute, name=name, values=attribute.values and cleaned(attribute.values))
        for attribute, name in zip(schema.attributes, cleaned(schema.names), strict=True)
    ]
    return replace(schema, attributes=tuple(attributes))
