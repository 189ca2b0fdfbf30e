"""Any scikit-learn classifier or pipeline as a learner, and so LightGBM, XGBoost and CatBoost."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError, plugin_failed
from elise.core.parameters import refuse_unknown
from elise.core.sharing import current_shelf, key_of, shared
from elise.learners.adapters.sklearn import parts
from elise.learners.adapters.sklearn.classes import Labelling, numbered
from elise.learners.adapters.sklearn.failures import FEW_OF_A_CLASS, FailedFits
from elise.learners.adapters.sklearn.fitted import FittedModel, columns_of
from elise.learners.adapters.sklearn.inputs import inputs_for
from elise.learners.adapters.sklearn.own_labels import own_labelling
from elise.learners.adapters.sklearn.raw import RawColumns
from elise.learners.adapters.sklearn.weights import Weighing
from elise.learners.adapters.source_columns import is_time, with_times_as_taken
from elise.learners.adapters.trials import made_up_rows
from elise.learners.capabilities import Capabilities
from elise.learners.protocol import Context
from elise.streams.schema import Schema

_FEW_ROWS = 500  # the warnings of a fit on fewer are dropped
_LEARN_NOTHING = (Pipeline, FixedThresholdClassifier, FunctionTransformer)


def sklearn_learner(
    model: Any,
    options: dict[str, Any],
    partial_fit: bool = False,
    encode: bool | None = None,
    frozen_classes: list[Any] | None = None,
) -> "Adapted":
    name = type(model).__name__
    kind = getattr(parts.tags(model), "estimator_type", None)
    if kind not in (None, "classifier"):
        raise EliseError(f"{name} is a {kind.replace('_', ' ')}. Give a classifier.")
    model = parts.unfitted_copy(model)
    if not hasattr(model, "predict"):
        raise EliseError(f"{name} cannot predict. Give it a classifier as its last part.")
    if options:
        refuse_unknown(options, parts.setting_names(model), name, "learner")
        model.set_params(**options)
    if frozen_classes is not None and not parts.frozen_classifiers(model):
        raise EliseError(f"learner.frozen_classes is set, but {name} is not frozen. Remove it.")
    if all(parts.is_frozen(p) or isinstance(p, _LEARN_NOTHING) for p in parts.all_parts(model)):
        if partial_fit:
            raise EliseError(f"learner.partial_fit is set, but {name} is frozen. Remove it.")
        return Frozen(model, encode, frozen_classes)
    if partial_fit and not hasattr(model, "partial_fit"):
        raise EliseError(f"learner.partial_fit is set, but {name} has no partial_fit. Remove it.")
    return (Updated if partial_fit else Refitted)(model, encode, frozen_classes)


class Adapted:
    """Answers with the latest fit of a model, and cannot until there is one."""

    form = "codes"
    uses_sql = False
    _method = "fit"

    def __init__(
        self, model: Any, encode: bool | None = None, frozen_classes: list[Any] | None = None
    ) -> None:
        self.model, self.model_name = model, type(model).__name__
        self._encode, self._frozen_classes = encode, frozen_classes
        self._weighing = Weighing(model, self._method)
        self._fitted: FittedModel | None = None

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        found = replace(found, name=self.model_name)
        return found if hasattr(self.model, "predict_proba") else found.without_probabilities()

    @property
    def uses_weights(self) -> bool:
        return self._weighing.obstacle is None

    def start(self, context: Context) -> None:
        if not context.attributes:
            raise EliseError("A scikit-learn model needs at least one attribute. Keep a column.")
        self._context = context
        parts.prepare(self.model, context.rng)
        self._set_up(context.schema)
        if any(map(is_time, context.attributes)) and isinstance(self._new_inputs(), RawColumns):
            self._set_up(with_times_as_taken(context.schema, self._try_out))
        # A setting that names no class of the stream is refused before any row is played.
        self._labelling_for(np.arange(len(context.classes))).applied_to(self.model)

    def can_classify(self) -> bool:
        return self._fitted is not None

    def classify(self, features: Array) -> Ints:
        assert self._fitted is not None
        with self._calling("predict"):
            return self._fitted.predict(self._fitted.inputs.rows(features))

    def probabilities(self, features: Array) -> Floats:
        assert self._fitted is not None
        n_classes = len(self._context.classes)
        with self._calling("predict_proba"):
            return self._fitted.predict_proba(self._fitted.inputs.rows(features), n_classes)

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        fitted = self._fitted
        assert fitted is not None
        key = fitted.key and key_of(fitted.key, features)
        return shared(key, partial(self._answers, fitted, features))

    def _answers(self, fitted: FittedModel, features: Array) -> tuple[Ints, Floats]:
        rows = fitted.inputs.rows(features)
        with self._calling("predict"):
            predicted = None if fitted.names_the_likeliest else fitted.predict(rows)
        with self._calling("predict_proba"):
            chances = fitted.predict_proba(rows, len(self._context.classes))
        return fitted.likeliest(chances) if predicted is None else predicted, chances

    def _set_up(self, schema: Schema) -> None:
        growing = self._method == "partial_fit"
        self._new_inputs = inputs_for(self.model, schema, self._encode, growing)
        context = replace(self._context, schema=schema)
        self._own_labelling = own_labelling(
            self.model, context, self._new_inputs, self._frozen_classes
        )

    def _try_out(self, schema: Schema) -> Any:
        self._set_up(schema)
        codes, classes = made_up_rows(self._context.schema)
        labelling = self._labelling_for(pd.unique(classes))
        model = labelling.applied_to(self.model)
        rows = self._new_inputs().learn(codes, classes, None)
        model.fit(rows.copy(), labelling.encode(classes))
        return model.predict(rows)

    def _labelling_for(self, appearing: Ints) -> Labelling:
        return self._own_labelling or numbered(appearing, self._context)

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                yield
        except Exception as error:
            raise plugin_failed(f"{self.model_name}.{method}", error) from error


class Frozen(Adapted):
    """A model that was fitted elsewhere. It answers from the first row, and learns nothing."""

    uses_examples = False

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        return replace(super().__elise_capabilities__(found), fixed=True)

    def start(self, context: Context) -> None:
        super().start(context)
        if self._own_labelling is None:
            raise EliseError("The frozen model has no classes_. Fit it before you freeze it.")
        labelling = self._own_labelling
        classifier = parts.frozen_classifiers(self.model)[0]
        if parts.is_frozen(self.model):
            self.model_name = f"frozen {type(self.model.estimator).__name__}"
        model, columns = labelling.applied_to(self.model), labelling.decode(classifier.classes_)
        self._fitted = FittedModel(model, self._new_inputs(), labelling, columns)

    def learn(self, batch: Batch) -> None:
        pass


class Refitted(Adapted):
    """Fits a fresh copy of the model on the window at each episode.

    If a fit fails for want of rows, the last one that worked stays, as it would in production.
    """

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        return replace(super().__elise_capabilities__(found), memoryless=True)

    def start(self, context: Context) -> None:
        super().start(context)
        self._failed_fits = FailedFits(context)
        self._searches = any(map(parts.grids, parts.all_parts(self.model)))
        self._failure: str | None = None
        self._warned: set[type] = set()
        self._templates: dict[bytes, Any] = {}  # the model with its settings in the latest labels
        self._fewest_answered = np.inf  # the rows of the smallest fit that has been tried out
        self._model_key = self._key_of_the_model()

    def learn(self, batch: Batch) -> None:
        window = batch.base.examples()
        if not len(window):  # the batch was too old for the window
            return
        weights = None if (window.weights == 1).all() else window.weights
        self._failure = None
        with self._calling("fit"), warnings.catch_warnings(record=True) as caught:
            self._fit_what_suffices(window.features, window.classes, weights)
        for warning in caught if len(window) >= _FEW_ROWS else ():
            if warning.category not in self._warned:  # once a run, and not at every episode
                self._warned.add(warning.category)
                once_a_search = key_of("warning", self.model_name, warning.category.__name__)
                shared(once_a_search, partial(warnings.warn, warning.message, stacklevel=1))

    def notes(self) -> dict[str, Any]:
        fitted = {"classes_fitted": 0 if self._fitted is None else len(self._fitted.classes)}
        return fitted if self._failure is None else fitted | {"fit_failed": self._failure}

    def _key_of_the_model(self) -> str | None:
        """Return what a fit depends on beside its rows, where fits are being shared."""
        if current_shelf.get() is None:
            return None
        import cloudpickle

        try:
            model = np.frombuffer(cloudpickle.dumps(self.model), np.uint8)
        except Exception:  # it holds a lock, or the like
            return None
        context = self._context
        return key_of(model, self._encode, self._frozen_classes, context.schema, context.positive)

    def _fit_what_suffices(self, codes: Array, classes: Ints, weights: Floats | None) -> None:
        """Fit all rows. If the model refuses a class for its few rows, fit the other classes."""
        try:
            key = self._model_key and key_of(self._model_key, codes, classes, weights)
            fit = partial(self._fit, codes, classes, weights)
            at_hand = [self._context, self._context.schema, *parts.code_in(self.model)]
            self._fitted = shared(key, fit, at_hand)._replace(key=key)
            return
        except EliseError:
            raise
        except Exception as error:
            self._failed_fits.raise_unless_passing(error, self._fit, codes, classes, weights)
            self._failure = " ".join(str(error).split())[:200]
        is_common = np.bincount(classes) >= FEW_OF_A_CLASS
        rows = is_common[classes]
        if is_common.sum() >= 2 and not rows.all():
            weights = None if weights is None else weights[rows]
            self._fit_what_suffices(codes[rows], classes[rows], weights)

    def _fit(self, codes: Array, classes: Ints, weights: Floats | None = None) -> FittedModel:
        present = pd.unique(classes)
        labelling = self._labelling_for(present)
        if (key := labelling.codes.tobytes()) not in self._templates:
            self._templates = {key: labelling.applied_to(self.model)}
        model = clone(self._templates[key], safe=False)
        inputs = self._new_inputs()
        rows, labels = inputs.learn(codes, classes, weights), labelling.encode(classes)
        if weights is None:
            model.fit(rows, labels)
        else:
            self._weighing.fit(model, rows, labels, weights)
        if self._searches:
            _refuse_a_blind_search(model)
        fitted = FittedModel(model, inputs, labelling, columns_of(model, labelling, present))
        if len(codes) < self._fewest_answered or len(present) < 2 or _may_be_alike(codes):
            if not fitted.answers(codes):
                raise ValueError("Its probabilities are NaN. Does any attribute vary?")
            self._fewest_answered = min(self._fewest_answered, len(codes))
        return fitted


class Updated(Adapted):
    """Keeps one model, and gives each batch to its `partial_fit`."""

    uses_examples = False
    _method = "partial_fit"

    def start(self, context: Context) -> None:
        if context.window is not None or context.window_examples is not None:
            raise EliseError(
                "The learner has a window, but partial_fit cannot unlearn an example. "
                "Remove the window, or learner.partial_fit."
            )
        super().start(context)
        self._growing: FittedModel | None = None
        self._seen: set[int] = set()

    def learn(self, batch: Batch) -> None:
        fit = self._growing = self._growing or self._first(batch.classes)
        rows = fit.inputs.learn(batch.features, batch.classes, batch.weights)
        labels, every_label = fit.labelling.encode(batch.classes), np.sort(fit.labelling.labels)
        with self._calling("partial_fit"):
            if (batch.weights == 1).all():
                fit.model.partial_fit(rows, labels, classes=every_label)
            else:
                self._weighing.fit(fit.model, rows, labels, batch.weights, classes=every_label)
        new_classes = set(batch.classes.tolist()) - self._seen
        self._seen |= new_classes
        if self._fitted is None or new_classes:
            with self._calling("predict"):
                self._fitted = fit if fit.answers(batch.features) else None

    def _first(self, classes: Ints) -> FittedModel:
        every_class = pd.unique(np.r_[classes, np.arange(len(self._context.classes))])
        labelling = self._labelling_for(every_class)
        model = labelling.applied_to(self.model)
        columns = columns_of(model, labelling, every_class)
        return FittedModel(model, self._new_inputs(), labelling, columns)


def _may_be_alike(codes: Array) -> bool:
    """Tell whether rows are few, and have an attribute that does not vary."""
    return len(codes) < _FEW_ROWS and not (np.fmin.reduce(codes) < np.fmax.reduce(codes)).all()


def _refuse_a_blind_search(model: Any) -> None:
    """A search whose scorer fails gives a warning, and takes its first candidate."""
    for part in parts.fitted_parts(model):
        if np.isnan(vars(part).get("best_score_", 0)):
            raise ValueError(
                f"{type(part).__name__} scored no candidate. Set its error_score to 'raise' "
                "to see why."
            )
