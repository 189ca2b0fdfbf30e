"""What a scikit-learn model calls the classes, in its training rows and in its settings."""

import copy
import inspect
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone, metrics

from elise.core.arrays import Array, Ints
from elise.core.errors import EliseError
from elise.learners.adapters.names import class_one, codes_named
from elise.learners.adapters.sklearn import parts
from elise.learners.protocol import Context
from elise.streams.schema import as_written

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
        binary = {id(part): self._of_binary_parts() for part in parts.binary_parts(model)}
        for part in parts.all_parts(model):
            if labelling := binary.get(id(part), self):
                labelling._translate_settings(part)
            for grid in parts.grids(part):
                for key, values in grid.items():
                    labelling = binary.get(id(parts.owner_of(key, part)), self)
                    if labelling and isinstance(values, list | tuple | np.ndarray):
                        grid[key] = [labelling._translated(key, value) for value in values]
        if not self.numbered:
            self._refuse_another_class_one(model)
        return model

    def _of_binary_parts(self) -> "Labelling | None":
        """Inside one-against-rest and its like, 0 and 1 are classes only if there are just two."""
        if len(self._context.classes) > 2:
            return None
        codes = self.codes[self.labels.argsort()]
        return Labelling(codes, np.arange(len(codes)), self._context, numbered=True)

    def _translate_settings(self, part: Any) -> None:
        given = parts.parameters(part)
        for key, value in given.items():
            if key == "class_weights" and "class_names" in given:
                continue  # CatBoost's list then follows those names
            if (translated := self._translated(key, value)) is not value:
                part.set_params(**{key: translated})
        if "pos_label" in given and given["pos_label"] is None and self._positive is not None:
            part.set_params(pos_label=self._positive)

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
        if name == "outlier_label" and np.isscalar(value) and value != "most_frequent":
            if (code := self._named(key, [value])[0]) not in self._label_of:
                raise ValueError(f"No row has the class {value!r}, which is the outlier_label.")
            return self._label_of[code]
        if name in _SOME_CLASSES and is_list:
            labels = [self._label_of[c] for c in self._named(key, value) if c in self._label_of]
            return sorted(labels) if name == "labels" and self.numbered else labels
        return value

    def _scorer(self, scorer: Any) -> Any:
        if self._positive is not None and scorer in metrics.get_scorer_names():
            scorer = metrics.get_scorer(scorer)
        if not is_library_scorer(scorer):
            return scorer
        scorer = copy.deepcopy(scorer)
        scorer._kwargs = {k: self._translated(k, v) for k, v in scorer._kwargs.items()}
        takes_one = "pos_label" in inspect.signature(scorer._score_func).parameters
        if takes_one and self._positive is not None:
            scorer._kwargs.setdefault("pos_label", self._positive)
        return scorer

    def _named(self, key: str, labels: Any) -> list[int]:
        if not self.numbered and all(label in self._code_of for label in labels):
            return [self._code_of[label] for label in labels]  # as a frozen part knows them
        return codes_named(labels, self._context, f"The learner's {key}")

    def _refuse_another_class_one(self, model: Any) -> None:
        if self._positive in (None, max(self.labels.tolist())):
            return
        for key, value in parts.settings(model):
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


def scorers_in(scoring: Any) -> dict[str | None, Any]:
    """Return the scorers of a `scoring` setting by name. A single one is under None."""
    if isinstance(scoring, list | tuple | set):
        return {name: name for name in scoring}
    return scoring if isinstance(scoring, dict) else {None: scoring}


def is_library_scorer(scorer: Any) -> bool:
    return parts.package(getattr(scorer, "_score_func", None)) == "sklearn"
