"""Fresh learners, each fitted on one training set that is in no base."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from elise.base.running.batch import Batch, Decoded, sliceable_features
from elise.base.running.labels import Labels
from elise.core import limits
from elise.core.arrays import Array, Floats
from elise.core.errors import EliseError, plugin_failed
from elise.learners.answers import check_probabilities, shaped_probabilities
from elise.learners.capabilities import Capabilities
from elise.learners.classifier import start
from elise.learners.protocol import Context
from elise.streams.schema import Form, Schema

HEAVIEST = 1e50  # of a count or a weight; McPAL takes the fourth power of their sum
_EXAMPLES_BETWEEN_CHECKS = 500
_TRIAL_ROWS = 20


class Fitted:
    """Asks a learner in codes, and checks its answers. None stands for one with no labels."""

    def __init__(self, learner: Any, capabilities: Capabilities, context: Context) -> None:
        self.learner, self.capabilities, self.context = learner, capabilities, context
        self.name = capabilities.name

    def answer(self, method: str, codes: Array) -> Floats:
        """Return the "counts" or the "probabilities" of each class for some rows."""
        shape = (len(codes), len(self.context.classes))
        learner, capabilities = self.learner, self.capabilities
        try:
            if learner is None or (capabilities.may_be_cold and not learner.can_classify()):
                return np.full(shape, 0.0 if method == "counts" else 1 / shape[1])
            features = sliceable_features(self.context.schema, codes, capabilities.form)[:]
            if method == "counts":
                answer = learner.counts(features)
            else:
                answer = capabilities.probabilities(learner, features)
            answer = np.asarray(answer, dtype=float)
        except Exception as error:
            raise plugin_failed(f"{self.name}.{method}", error) from error
        if method == "probabilities":
            check_probabilities(shaped_probabilities(answer, shape, self.name), self.name)
        elif answer.shape != shape or not (answer.min() >= 0 and answer.max() < HEAVIEST):
            raise EliseError(
                f"{self.name}.counts returned {answer.tolist()!s:.200} for {shape[0]} rows. Return "
                f"a column for each of context.classes, with numbers from 0 to {HEAVIEST:g}."
            )
        return answer


class _OneBatch:
    """The base of a refit, which holds its training set and nothing else."""

    def __init__(self, labels: Labels, schema: Schema, form: Form, now: float) -> None:
        self._contents = labels, schema, form
        self._now = now

    def examples(self) -> Batch:
        return Batch(Decoded(*self._contents, self), slice(None), self._now)

    def sql(self, query: str, parameters: Any = ()) -> Any:
        raise EliseError(
            "Forgetting and simulating refit the learner on labels that are in no base, so it "
            "cannot use batch.base.sql there. Read batch.base.examples() instead."
        )


class Refits:
    """Makes the refits of one run, and refuses a run that would spend hours on them."""

    def __init__(
        self,
        make_learner: Callable[[], Any],
        capabilities: Capabilities,
        n_examples: int,
        n_retained: float,
    ) -> None:
        """`n_retained` is the size of an average training set."""
        self._make_learner, self.capabilities = make_learner, capabilities
        self._n_examples, self._n_retained = n_examples, n_retained
        self._n_refits = self._n_assessed = 0

    def fit(self, labels: Labels, context: Context, now: float) -> Fitted:
        """Start a fresh learner, and teach it one batch."""
        capabilities = self.capabilities
        if not labels.size:
            return Fitted(None, capabilities, context)
        self._n_refits += 1
        learner = self._make_learner()
        start(learner, context)
        try:
            learner.learn(_OneBatch(labels, context.schema, capabilities.form, now).examples())
        except Exception as error:
            raise plugin_failed(f"{capabilities.name}.learn, in a refit,", error) from error
        return Fitted(learner, capabilities, context)

    def note_example(self) -> None:
        """Count an example. How many refits one takes depends on the latency, so it is measured."""
        self._n_assessed += 1
        if self._n_assessed % _EXAMPLES_BETWEEN_CHECKS == 0:
            limits.refuse_above(
                limits.REFITTED_EXAMPLES,
                self._n_refits / self._n_assessed * self._n_examples * self._n_retained,
                "The examples that the strategy's wrappers would refit the learner on",
                "Set a short learner.window or learner.window_examples.",
            )

    def heed_weights(self, context: Context) -> bool:
        """Return whether weights count: as the learner declares, or else as two trial fits show."""
        if (declared := self.capabilities.uses_weights()) is not None:
            return declared
        # As in fuzzy simulation, each row is there once for every class.
        n_classes, rng = len(context.classes), np.random.default_rng(0)
        sizes = [len(a.values) if a.values else _TRIAL_ROWS for a in context.attributes]
        rows = rng.integers(sizes, size=(_TRIAL_ROWS, len(sizes))).astype(float)
        codes, ids = rows.repeat(n_classes, axis=0), np.arange(1, _TRIAL_ROWS * n_classes + 1)
        times, corrects = np.zeros(len(ids)), np.zeros(len(ids), bool)
        method = "counts" if self.capabilities.gives_counts else "probabilities"
        answers = []
        for weights in rng.lognormal(0, 2, size=(2, len(ids))):
            labels = Labels(ids, codes, ids % n_classes, weights, times, times, times, corrects)
            fitted = self.fit(labels, replace(context, rng=np.random.default_rng(0)), now=1.0)
            answers.append(fitted.answer(method, rows))
        return not np.array_equal(answers[0], answers[1])
