"""Any CapyMOA classifier as a learner. Importing this starts Java."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from capymoa import classifier
from capymoa.base import Classifier
from capymoa.core import Instance, LabeledInstance
from capymoa.stream import Schema

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError, plugin_failed
from elise.core.parameters import check_parameters, made, parameters_of
from elise.learners.capabilities import Capabilities, own_steps
from elise.learners.protocol import Context
from elise.learners.steps import COLD, Stretch

# MOA gives every instance a weight, and many of its learners pass over it without a word.
_HEED_WEIGHTS = (
    classifier.AdaptiveRandomForestClassifier,
    classifier.HoeffdingTree,
    classifier.MajorityClass,
    classifier.NaiveBayes,
)


def capymoa_learner(thing: Any, name: str, options: dict[str, Any]) -> "CapyMoa":
    """`thing` is a class, a function of `schema`, or an instance, whose settings are taken over."""
    if isinstance(thing, Classifier):
        kind, given = type(thing), thing.get_params() | options
        seed = given.pop("random_seed", thing.random_seed)
        check_parameters(kind, given, name, "learner", ["schema"])
        return CapyMoa(lambda schema: kind.from_params(schema, given, seed), name, {})
    check_parameters(thing, options, name, "learner", ["schema"])
    return CapyMoa(thing, name, options)


class CapyMoa:
    """Makes the classifier once the attributes are known, and gives it one instance at a time."""

    form = "codes"
    incremental = True
    uses_examples = uses_sql = False

    def __init__(self, maker: Callable[..., Any], name: str, options: dict[str, Any]) -> None:
        self._maker, self.model_name, self._options = maker, name, options

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        return replace(found, name=self.model_name)

    def start(self, context: Context) -> None:
        if context.window is not None or context.window_examples is not None:
            raise EliseError(
                f"The learner has a window, but CapyMOA's {self.model_name} cannot unlearn. "
                "Remove the window, or choose a model that is refitted."
            )
        self._schema, self._n_classes = _schema_of(context), len(context.classes)
        options = self._options
        if "random_seed" in parameters_of(self._maker):
            options = {"random_seed": int(context.rng.integers(2**31 - 1))} | options

        def with_schema(**given: Any) -> Any:
            return self._maker(schema=self._schema, **given)

        self.model = made(with_schema, options, self.model_name, "learner")
        if not isinstance(self.model, Classifier):
            raise EliseError(f"{self.model_name} is not a CapyMOA classifier. Name one.")
        self.uses_weights = type(self.model) in _HEED_WEIGHTS
        self._decides_itself = type(self.model).predict is not Classifier.predict
        self._latest = COLD
        self._first_guess = context.tie_order[0]  # which the engine makes cold if it must

    def learn(self, batch: Batch) -> None:
        classes, weights = batch.classes.tolist(), batch.weights.tolist()
        for example in zip(batch.features, classes, weights, strict=True):
            self.learn_one(*example)

    def classify(self, features: Array) -> Ints:
        return self.classify_with_probabilities(features)[0]

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        chances = np.empty((len(features), self._n_classes))
        predicted = [self.classify_one(x, chances, row) for row, x in enumerate(features)]
        return np.array(predicted, int), chances

    @own_steps
    def steps(self, stretch: Stretch) -> "_Steps":
        return _Steps(self, stretch)

    def learn_one(self, x: Array, code: int, weight: float) -> None:
        instance = LabeledInstance(self._schema, (x, code))
        if weight != 1:
            if not self.uses_weights:
                raise EliseError(
                    f"The examples have weights, but {self.model_name} may not use them. "
                    "Choose a model that does, or leave the weights off."
                )
            instance.java_instance.getData().setWeight(weight)
        self.model.train(instance)
        self._latest = code

    def classify_one(self, x: Array, chances: Floats, row: int) -> int:
        """Return a row's class, and fill in its probabilities."""
        if self._latest == COLD:
            chances[row] = 1 / self._n_classes
            return self._first_guess
        instance = Instance(self._schema, x)
        answer = self.model.predict_proba(instance)
        if answer is None:  # it has just reset itself, and the latest label stands in
            chances[row] = 1 / self._n_classes
            return self._latest
        chances[row] = answer
        return self.model.predict(instance) if self._decides_itself else answer.argmax()


class _Steps:
    def __init__(self, learner: CapyMoa, stretch: Stretch) -> None:
        assert stretch.probabilities is not None
        self._learner, self._codes, self._chances = learner, stretch.codes, stretch.probabilities
        self._labelled = stretch.labels.codes
        self._classes, self._weights = stretch.labels.classes.data, stretch.labels.weights.data
        self._taken, self._predicted = stretch.taken.data, stretch.predicted

    def learn(self, now: float, first: int, last: int) -> None:
        learner = self._learner
        try:
            for label in self._taken[first:last]:
                learner.learn_one(self._labelled[label], self._classes[label], self._weights[label])
        except Exception as error:
            raise plugin_failed(f"{learner.model_name}.train", error) from error

    def classify(self, start: int, stop: int) -> None:
        learner = self._learner
        try:
            for row in range(start, stop):
                self._predicted[row] = learner.classify_one(self._codes[row], self._chances, row)
        except Exception as error:
            raise plugin_failed(f"{learner.model_name}.predict_proba", error) from error

    def observe(self, start: int, stop: int) -> None:
        """CapyMOA's classifiers learn from labels only."""


def _schema_of(context: Context) -> Any:
    """Attributes are numbered, so that none can share its name with the class."""
    names = [f"{number} {each.name}" for number, each in enumerate(context.attributes)]
    pairs = zip(names, context.attributes, strict=True)
    categories = {name: each.values for name, each in pairs if each.nominal}
    return Schema.from_custom([*names, "class"], "class", categories | {"class": context.classes})
