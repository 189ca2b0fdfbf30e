"""What a scikit-learn model calls the classes, in its training rows and in its settings."""

import copy
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone, metrics

from elise.core.arrays import Array, Ints
from elise.core.errors import EliseError
from elise.learners.adapters.names import as_written, class_one, codes_named
from elise.learners.adapters.sklearn import parts
from elise.learners.protocol import Context

_BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")  # dicts
_IN_CLASS_ORDER = ("priors", "class_prior", "class_weights")  # lists
_ONE_CLASS = ("pos_label", "constant")
_SOME_CLASSES = ("labels", "class_names")


class Labelling:
    """The label that a model knows each class by.

    Labels are numbers that owe nothing to the names: 1 for the positive class, and the others in
    order of appearance. But a fitted model and the user's own code cannot be told of such numbers,
    so a model with either among its parts gets the classes as they are written.
    """

    def __init__(self, codes: Ints, labels: Array, context: Context, numbered: bool) -> None:
        self.codes, self.labels, self.numbered = codes, labels, numbered
        self._context = context
        self._label_of = dict(zip(codes.tolist(), labels.tolist(), strict=True))
        self._code_of = {label: code for code, label in self._label_of.items()}
        self._positions = np.zeros(len(context.classes), int)
        self._positions[codes] = np.arange(len(codes))

    def encode(self, classes: Ints) -> Array:
        positions = self._positions.take(classes)
        return positions if self.numbered else self.labels.take(positions)

    def decode(self, labels: Any) -> Ints:
        labels = np.ravel(labels)
        if self.numbered:
            return self.codes.take(labels.astype(int, copy=False))
        rows, distinct = pd.factorize(labels, use_na_sentinel=False)
        unknown = [label for label in distinct.tolist() if label not in self._code_of]
        named = codes_named(unknown, self._context, "The model's answer")
        code_of = self._code_of | dict(zip(unknown, named, strict=True))
        return np.array([code_of[label] for label in distinct.tolist()], int).take(rows)

    def applied_to(self, model: Any) -> Any:
        """Return a copy of a model whose settings use these labels."""
        model = clone(model, safe=False)
        for part in parts.all_parts(model):
            given = parts.parameters(part)
            for key, value in given.items():
                if key == "class_weights" and "class_names" in given:
                    continue  # CatBoost's list then follows those names
                if (translated := self._translated(key, value)) is not value:
                    part.set_params(**{key: translated})
            for grid in parts.grids(part):
                for key, values in grid.items():
                    if isinstance(values, list | tuple | np.ndarray):
                        grid[key] = [self._translated(key, value) for value in values]
            if "pos_label" in given and given["pos_label"] is None and self._positive is not None:
                part.set_params(pos_label=self._positive)
        if not self.numbered:
            self._refuse_another_class_one(model)
        return model

    @property
    def _positive(self) -> Any:
        """The label of the positive class, where a setting that means class 1 must be told it."""
        if self.numbered or len(self.codes) != 2:
            return None
        return self._label_of[class_one(self._context)]

    def _translated(self, key: str, value: Any) -> Any:
        name = key.rpartition("__")[2]
        is_list = isinstance(value, list | tuple | np.ndarray)
        if name == "scoring":
            scorers = {label: self._scorer(scorer) for label, scorer in scorers_in(value).items()}
            return scorers.get(None, scorers)
        if name in _BY_CLASS and isinstance(value, dict):
            by_code = dict(zip(self._named(key, value), value.values(), strict=True))
            if name == "sampling_strategy":
                return {self._label_of[c]: n for c, n in by_code.items() if c in self._label_of}
            return {label: by_code.get(code, 1) for code, label in self._label_of.items()}
        if name in _IN_CLASS_ORDER and is_list and len(value) == len(self._context.classes):
            by_code = dict(zip(as_written(self._context.classes).argsort(), value, strict=True))
            return [by_code[code] for code in self.codes[self.labels.argsort()]]
        if name in _ONE_CLASS and isinstance(value, str | int | float | np.generic):
            # A class with no rows yet has no label, and the model then fails as it would anywhere.
            return self._label_of.get(self._named(key, [value])[0], len(self.codes))
        if name in _SOME_CLASSES and is_list:
            labels = [self._label_of[c] for c in self._named(key, value) if c in self._label_of]
            return sorted(labels) if name == "labels" and self.numbered else labels
        return value

    def _scorer(self, scorer: Any) -> Any:
        if self._positive is not None and scorer in metrics.get_scorer_names():
            scorer = metrics.get_scorer(scorer)
        if not _is_library_scorer(scorer):
            return scorer
        scorer = copy.deepcopy(scorer)
        scorer._kwargs = {k: self._translated(k, v) for k, v in scorer._kwargs.items()}
        takes_one = "pos_label" in inspect.signature(scorer._score_func).parameters
        if takes_one and self._positive is not None:
            scorer._kwargs.setdefault("pos_label", self._positive)
        return scorer

    def _named(self, key: str, labels: Any) -> list[int]:
        return codes_named(labels, self._context, f"The learner's {key}")

    def _refuse_another_class_one(self, model: Any) -> None:
        if self._positive in (None, max(self.labels.tolist())):
            return
        for key, value in _settings(model):
            if key.endswith("scale_pos_weight") and value not in (None, 1):
                raise EliseError(
                    f"The learner's {key} would weigh {max(self.labels.tolist())!r} and not the "
                    f"positive class {self._positive!r}, because a model with a frozen part or "
                    "code of your own gets the classes as they are written. Use class weights."
                )


def numbered(appearing: Ints, context: Context) -> Labelling:
    """Return labels 0, 1, ... for some classes, given in their order of appearance."""
    codes = appearing.tolist()
    one = class_one(context) if len(context.classes) == 2 else context.positive
    if one in codes:
        codes.remove(one)
        codes.insert(1, one)
    return Labelling(np.array(codes), np.arange(len(codes)), context, numbered=True)


def own_labelling(model: Any, context: Context) -> Labelling | None:
    """Return the classes as they are written, if the model has a part that needs them so."""
    frozen = parts.frozen_classifiers(model)
    if not frozen and not _reads_labels(model, len(context.classes)):
        return None
    labels = as_written(context.classes).tolist()
    if not frozen and "xgboost" in map(parts.library, parts.all_parts(model)):
        # It takes 0, 1, ... and nothing else, so the code around it is written for those.
        if len(labels) == 2:
            return None
        labels = np.argsort(labels).argsort().tolist()
    for part in frozen:
        own = np.asarray(part.classes_).tolist()
        where = f"The frozen {type(part.estimator).__name__}"
        for code, label in zip(codes_named(own, context, where), own, strict=True):
            labels[code] = label
    has_text = any(isinstance(label, str) for label in labels)
    array = np.array(labels, dtype=object if has_text else None)
    return Labelling(np.arange(len(labels)), array, context, numbered=False)


def scorers_in(scoring: Any) -> dict[str | None, Any]:
    """Return the scorers of a `scoring` setting by name. A single one is under None."""
    if isinstance(scoring, list | tuple | set):
        return {name: name for name in scoring}
    return scoring if isinstance(scoring, dict) else {None: scoring}


def _reads_labels(model: Any, n_classes: int) -> bool:
    """Tell whether a model has code that may look for a certain label, or reckon with labels."""
    if any(hasattr(p, "predict") and parts.library(p) is None for p in parts.all_parts(model)):
        return True
    for key, value in _settings(model):
        if key == "scoring" and any(map(_scorer_reads_labels, scorers_in(value).values())):
            return True
        if key.endswith("objective") and callable(value) and n_classes > 2:
            return True
    return False


def _scorer_reads_labels(scorer: Any) -> bool:
    if scorer in metrics.get_scorer_names():
        scorer = metrics.get_scorer(scorer)
    if not _is_library_scorer(scorer):
        return callable(scorer)
    # An absolute error or a weighted kappa takes the classes for amounts.
    return "regression" in scorer._score_func.__module__ or bool(scorer._kwargs.get("weights"))


def _is_library_scorer(scorer: Any) -> bool:
    return parts.package(getattr(scorer, "_score_func", None)) == "sklearn"


def _settings(model: Any) -> Iterator[tuple[str, Any]]:
    """Yield the settings of all parts, and the candidates of their grids."""
    for part in parts.all_parts(model):
        yield from parts.parameters(part).items()
        for grid in parts.grids(part):
            for key, values in grid.items():
                yield from ((key, value) for value in (values if np.iterable(values) else [values]))
