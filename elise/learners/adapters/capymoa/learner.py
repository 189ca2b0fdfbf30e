"""Any CapyMOA classifier as a learner."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any

from capymoa import classifier
from capymoa.base import Classifier
from capymoa.stream import Schema

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.core.parameters import check_parameters, made, parameters_of
from elise.core.seeds import library_seed
from elise.learners.adapters.capymoa.calls import calls_to
from elise.learners.adapters.row_steps import RowSteps, classify_rows, learn_rows
from elise.learners.capabilities import Capabilities, own_steps
from elise.learners.protocol import Context
from elise.learners.steps import Stretch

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
        self.learning_call, self.predicting_call = f"{name}.train", f"{name}.predict_proba"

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
            options = {"random_seed": library_seed(context.rng)} | options

        def with_schema(**given: Any) -> Any:
            return self._maker(schema=self._schema, **given)

        self.model = made(with_schema, options, self.model_name, "learner")
        if not isinstance(self.model, Classifier):
            raise EliseError(f"{self.model_name} is not a CapyMOA classifier. Name one.")
        self.uses_weights = type(self.model) in _HEED_WEIGHTS
        self._calls: Any = calls_to(self.model, self._schema)
        self._has_learned = False
        self._stand_in = context.tie_order[0]  # a guess, which the engine makes cold if it must

    def learn(self, batch: Batch) -> None:
        learn_rows(self, batch)

    def classify(self, features: Array) -> Ints:
        return self.classify_with_probabilities(features)[0]

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        return classify_rows(self, features, self._n_classes)

    @own_steps
    def steps(self, stretch: Stretch) -> RowSteps:
        return RowSteps(self, stretch)

    def rows(self, codes: Array) -> Any:
        return self._calls.rows(codes)

    def learn_one(self, row: Any, code: int, weight: float) -> None:
        if weight != 1 and not self.uses_weights:
            raise EliseError(
                f"The examples have weights, but {self.model_name} may not use them. "
                "Choose a model that does, or leave the weights off."
            )
        self._calls.train(row, code, weight)
        self._stand_in, self._has_learned = code, True

    def classify_one(self, row: Any, out: Any, at: int) -> int:
        """Return a row's class. Its probabilities go to `out`, which is zero from `at`."""
        votes = self._calls.votes(row) if self._has_learned else ()
        total = sum(votes)
        if not 0 < total < inf:  # as in a young leaf, and the latest label stands in
            for code in range(self._n_classes):
                out[at + code] = 1 / self._n_classes
            return self._stand_in
        for place, vote in enumerate(votes, at):  # MOA leaves out the last classes until they come
            out[place] = vote / total
        return self._calls.predict(row) if self._calls.decides_itself else votes.index(max(votes))


def _schema_of(context: Context) -> Any:
    """Attributes are numbered, so that none can share its name with the class."""
    names = [f"{number} {each.name}" for number, each in enumerate(context.attributes)]
    pairs = zip(names, context.attributes, strict=True)
    categories = {name: each.values for name, each in pairs if each.nominal}
    return Schema.from_custom([*names, "class"], "class", categories | {"class": context.classes})
