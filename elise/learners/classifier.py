"""The engine's side of a learner: it calls the protocol, and trusts no answer unchecked."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from elise.base.running.batch import Batch, sliceable_features
from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError, plugin_failed
from elise.learners.answers import ClassCodes, notes_as_json, purged_ids, shaped_probabilities
from elise.learners.capabilities import capabilities_of, has_method
from elise.learners.protocol import Context
from elise.learners.steps import COLD
from elise.streams.stream import HeldOut

# From the learner's answers, its probabilities and the rows' columns of costs, to decisions
Decide: TypeAlias = Callable[[Ints, Floats, dict[str, Floats]], Ints]


def start(part: Any, context: Context) -> None:
    """Call the optional `start` of a learner, or of a part of a strategy."""
    if has_method(part, "start"):
        try:
            part.start(context)
        except Exception as error:
            raise plugin_failed(f"{capabilities_of(part).name}.start", error) from error


class Classifier:
    """The current classifier of a run. It speaks in codes, whatever form its learner takes."""

    def __init__(
        self, learner: Any, context: Context, base: LiveBase, guesses: bool = False
    ) -> None:
        self.learner, self.base = learner, base
        self._decide: Decide | None = None
        self.capabilities = capabilities = capabilities_of(learner)
        self.name, self.observes = capabilities.name, capabilities.observes
        self.gives_probabilities = capabilities.gives_probabilities
        self.codes = ClassCodes(context.classes, base.form, self.name)
        self.first_learned_at = np.inf
        self.on_purge: Callable[[Ints], None] | None = None
        self.before_change: Callable[[float], None] = lambda now: None
        self.guesses = guesses
        self._cold_class = context.tie_order[0] if guesses else COLD
        self._accuracies: dict[HeldOut, float] = {}

    def decide_by(self, rule: Decide, now: float) -> None:
        """Let a rule choose each class from now on, in place of the learner's own answer."""
        self.before_change(now)
        self._decide = rule
        self._accuracies.clear()

    def learn(self, labels: Labels, now: float) -> int:
        """Give the learner a batch, and return the number of examples that it purged."""
        self.before_change(now)
        self.base.retain(labels, now, labels.due_at[0])
        self.note_learned(now)
        try:
            answer = self.learner.learn(Batch(self.base.decoded(labels), slice(None), now))
        except Exception as error:
            raise self.failed("learn", error) from error
        return 0 if answer is None else self.purge(answer, now)

    def is_warm(self) -> bool:
        """Tell whether the learner has anything to go on."""
        if not self.capabilities.may_be_cold:
            return self.first_learned_at < np.inf
        try:
            return bool(self.learner.can_classify())
        except Exception as error:
            raise self.failed("can_classify", error) from error

    def answers(self) -> bool:
        return self.guesses or self.is_warm()

    def note_learned(self, now: float) -> None:
        self.first_learned_at = min(self.first_learned_at, now)
        self._accuracies.clear()

    def purge(self, answer: Any, now: float) -> int:
        ids = purged_ids(answer, self.name)
        if not ids.size:
            return 0
        if self.on_purge is not None:
            self.on_purge(ids)
        return self.base.purge(ids, now)

    def features(self, codes: Array) -> Any:
        return sliceable_features(self.base.schema, codes, self.base.form)

    def classify(
        self, features: Any, with_probabilities: bool, amounts: dict[str, Floats] | None = None
    ) -> tuple[Ints, Floats | None]:
        """Return the predicted classes of some rows, and their probabilities if asked."""
        shape = (len(features), len(self.codes))
        if not self.is_warm():
            uniform = np.full(shape, 1 / shape[1]) if with_probabilities else None
            return np.full(shape[0], self._cold_class), uniform
        answers, probabilities = self.ask(features, with_probabilities or bool(self._decide))
        predicted = self.codes.of(answers, shape[0])
        if self._decide and probabilities is not None:
            predicted = self._decide(predicted, probabilities, amounts or {})
        return predicted, probabilities

    def ask(self, features: Any, with_probabilities: bool) -> tuple[Any, Floats | None]:
        """Return the learner's own answers, and its probabilities in the right shape."""
        method = "classify"
        try:
            if not with_probabilities:
                return self.learner.classify(features), None
            if self.capabilities.both_at_once:
                answers, probabilities = self.learner.classify_with_probabilities(features)
            else:
                answers, method = self.learner.classify(features), "probabilities"
                probabilities = self.capabilities.probabilities(self.learner, features)
            shape = (len(features), len(self.codes))
            return answers, shaped_probabilities(probabilities, shape, self.name)
        except Exception as error:
            raise self.failed(method, error) from error

    def test(self, held_out: HeldOut) -> float:
        """Return the accuracy on a test set. It is only computed again after a change."""
        if self.observes or held_out not in self._accuracies:
            predicted, _ = self.classify(self.features(held_out.codes)[:], False)
            right = np.count_nonzero(predicted == held_out.classes)
            self._accuracies[held_out] = right / np.count_nonzero(held_out.classes >= 0)
        return self._accuracies[held_out]

    def notes(self) -> str | None:
        if not self.capabilities.takes_notes or self.first_learned_at == np.inf:
            return None
        try:
            notes = self.learner.notes()
        except Exception as error:
            raise self.failed("notes", error) from error
        return None if notes is None else notes_as_json(notes, self.name)

    def failed(self, method: str, error: Exception) -> EliseError:
        return plugin_failed(f"{self.name}.{method}", error)
