"""Any River classifier as a learner."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from river import base, tree

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.core.parameters import refuse_unknown
from elise.core.seeds import library_seed
from elise.learners.adapters.names import class_one, codes_named
from elise.learners.adapters.river import parts
from elise.learners.adapters.river.rows import fitted_to
from elise.learners.adapters.row_steps import RowSteps, classify_rows, learn_rows
from elise.learners.capabilities import Capabilities, own_steps
from elise.learners.protocol import Context
from elise.learners.steps import COLD, Stretch

_PICK_THE_LIKELIEST = (base.Classifier.predict_one, tree.HoeffdingTreeClassifier.predict_one)


def river_learner(model: Any, options: dict[str, Any], encode: bool | None = None) -> "River":
    name = type(parts.last_step(model)).__name__
    if not isinstance(parts.last_step(model), base.Classifier):
        raise EliseError(f"{name} is not a River classifier. Give a river.base.Classifier.")
    if options:
        refuse_unknown(options, model._get_params(), type(model).__name__, "learner")
    return River(model.clone(options), encode)


class River:
    """Gives a River classifier one example at a time."""

    form = "codes"
    incremental = True
    uses_examples = uses_sql = False

    def __init__(self, model: Any, encode: bool | None = None) -> None:
        self.model = model
        last = parts.last_step(model)
        self.model_name = type(last).__name__
        self.learning_call = f"{self.model_name}.learn_one"
        self.predicting_call = f"{self.model_name}.predict_one"
        self._encode, self._as_given = encode, model
        self._decides_itself = type(last).predict_one not in _PICK_THE_LIKELIEST
        self._gives_probabilities = parts.gives_probabilities(model)
        self._keeps_rows = not any(map(parts.runs_users_code, parts.all_parts(model)))

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        found = replace(found, name=self.model_name)
        return found if self._gives_probabilities else found.without_probabilities()

    @cached_property
    def uses_weights(self) -> bool:
        return parts.uses_weights(self._as_given)

    def start(self, context: Context) -> None:
        if context.window is not None or context.window_examples is not None:
            raise EliseError(
                f"The learner has a window, but River's {self.model_name} cannot unlearn. "
                "Remove the window, or choose a model that is refitted."
            )
        model = self._as_given.clone()
        self._name_the_classes(model, context)
        for part in parts.all_parts(model):
            if getattr(part, "seed", 0) is None:
                part.seed = library_seed(context.rng)
        model, self._rows = fitted_to(model, context.schema, self._encode)
        self.model = model.clone()  # built anew from the settings just made
        self._answers = False
        self._fallback = context.tie_order[0]  # a guess, which the engine makes cold if it must

    def can_classify(self) -> bool:
        return self._answers

    def learn(self, batch: Batch) -> None:
        learn_rows(self, batch)

    def classify(self, features: Array) -> Ints:
        return np.array([self.classify_one(row) for row in self.rows(features)], int)

    @own_steps
    def steps(self, stretch: Stretch) -> RowSteps:
        return RowSteps(self, stretch, reuse=self._keeps_rows)

    def rows(self, codes: Array) -> list[dict[str, Any]]:
        return self._rows.of(codes)

    def learn_one(self, row: dict[str, Any], code: int, weight: float) -> None:
        label = self._labels[code]
        if label is None:
            label = self._new_label(code)
        if weight == 1:
            self.model.learn_one(row, label)
        elif self.uses_weights:
            self.model.learn_one(row, label, w=weight)
        else:
            raise EliseError(
                f"The examples have weights, but {self.model_name} does not use them throughout. "
                "Choose a model that does, or leave the weights off."
            )
        if not self._answers:  # a sampler may have passed nothing on yet
            self._answers = self.model.predict_one(row) is not None
        self._fallback = code if self._answers else COLD

    def classify_one(self, row: dict[str, Any], out: Any = None, at: int = 0) -> int:
        """Return a row's class. Its probabilities go to `out`, which is zero from `at`."""
        codes = self._codes
        if out is None:
            # A model that has just reset itself gives None, and the latest label stands in.
            label = self.model.predict_one(row) if self._answers else None
            return self._fallback if label is None else codes[label]
        chances = self.model.predict_proba_one(row) if self._answers else {}
        total = sum(chances.values())
        if not total > 0:
            for code in range(len(self._labels)):
                out[at + code] = 1 / len(self._labels)
            return self.classify_one(row)
        best = -1.0
        for label, chance in chances.items():
            out[at + codes[label]] = chance / total
            if chance > best:
                best, likeliest = chance, label
        return self.classify_one(row) if self._decides_itself else codes[likeliest]

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        return classify_rows(self, features, len(self._labels))

    def _name_the_classes(self, model: Any, context: Context) -> None:
        """Two classes are False and True. More are numbered as they come, so names break no tie."""
        n_classes = len(context.classes)
        self._labels: list[Any] = [None] * n_classes
        self._codes: dict[Any, int] = {}
        if n_classes == 2:
            self._labels = [code == class_one(context) for code in (0, 1)]
            self._codes = {label: code for code, label in enumerate(self._labels)}
        elif n_classes > 2 and not parts.last_step(model)._multiclass:
            raise EliseError(
                f"River's {self.model_name} takes two classes, but the stream has {n_classes}. "
                "Wrap it in river.multiclass.OneVsRestClassifier."
            )
        for part in parts.all_parts(model):
            if shares := getattr(part, "desired_dist", None):
                codes = codes_named(shares, context, "The learner's desired_dist")
                labels = [
                    self._new_label(code) if self._labels[code] is None else self._labels[code]
                    for code in codes
                ]
                part.desired_dist = dict(zip(labels, shares.values(), strict=True))

    def _new_label(self, code: int) -> int:
        label = self._labels[code] = len(self._codes)
        self._codes[label] = code
        return label
