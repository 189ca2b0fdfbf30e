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
from elise.learners.classifier import start
from elise.learners.protocol import Context, name_of
from elise.streams.schema import Form

HEAVIEST = 1e50  # of a count or a weight; McPAL takes the fourth power of their sum
_EXAMPLES_BETWEEN_CHECKS = 500


class Fitted:
    """Asks a learner in codes, and checks its answers. None stands for one with no labels."""

    def __init__(self, learner: Any, context: Context) -> None:
        self.learner, self.context = learner, context
        self.name = name_of(learner)

    def answer(self, method: str, codes: Array) -> Floats:
        """Return the "counts" or the "probabilities" of each class for some rows."""
        shape = (len(codes), len(self.context.classes))
        if self.learner is None:
            return np.full(shape, 0.0 if method == "counts" else 1 / shape[1])
        form: Form = getattr(self.learner, "form", "array")
        features = sliceable_features(self.context.schema, codes, form)[:]
        try:
            if method == "probabilities" and not getattr(self.learner, method, None):
                answer = self.learner.classify_with_probabilities(features)[1]
            else:
                answer = getattr(self.learner, method)(features)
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

    def __init__(self, labels: Labels, context: Context, learner: Any, now: float) -> None:
        form: Form = getattr(learner, "form", "array")
        self._contents = labels, context.schema, form
        self._now = now

    def examples(self) -> Batch:
        return Batch(Decoded(*self._contents, self), slice(None), self._now)

    def sql(self, query: str, parameters: Any = ()) -> Any:
        raise EliseError(
            "Forgetting and simulating refit the learner on labels that are in no base, so it "
            "cannot use batch.base.sql there. Read batch.base.examples() instead."
        )


def _refit(learner: Any, context: Context, batch_of: Callable[[Any], Batch]) -> Fitted:
    """Start a fresh learner, and teach it one batch."""
    start(learner, context)
    try:
        learner.learn(batch_of(learner))
    except Exception as error:
        raise plugin_failed(f"{name_of(learner)}.learn, in a refit,", error) from error
    return Fitted(learner, context)


class Refits:
    """Makes the refits of one run, and refuses a run that would spend hours on them."""

    def __init__(self, make_learner: Callable[[], Any], n_examples: int, n_retained: float) -> None:
        """`n_retained` is the size of an average training set."""
        self.make_learner = make_learner
        self._n_examples, self._n_retained = n_examples, n_retained
        self._n_refits = self._n_assessed = 0

    def fit(self, labels: Labels, context: Context, now: float) -> Fitted:
        if not labels.size:
            return Fitted(None, context)
        self._n_refits += 1
        return _refit(
            self.make_learner(),
            context,
            lambda learner: _OneBatch(labels, context, learner, now).examples(),
        )

    def note_example(self) -> None:
        """Count an example. How many refits one takes depends on the latency, so it is measured."""
        self._n_assessed += 1
        if self._n_assessed % _EXAMPLES_BETWEEN_CHECKS == 0:
            limits.refuse_above(
                limits.REFITTED_EXAMPLES,
                self._n_refits / self._n_assessed * self._n_examples * self._n_retained,
                "The examples that the strategy's wrappers would refit the learner on",
                "Set a short learner.window or learner.window_examples, or use parzen.",
            )


def reads_weights(learner: Any, context: Context) -> bool:
    """Return whether a fresh learner says that it uses weights, or else is seen to read them."""
    if hasattr(learner, "uses_weights"):
        return bool(learner.uses_weights)
    seen = []

    class Watched(Batch):
        @property
        def weights(self) -> Floats:
            seen.append(True)
            return super().weights

    class WatchedBase(_OneBatch):
        def examples(self) -> Batch:
            return Watched(Decoded(*self._contents, self), slice(None), self._now)

    n_rows, rng = 10 * len(context.classes), np.random.default_rng(0)
    sizes = [len(attribute.values or "..") for attribute in context.attributes]
    codes, times = rng.integers(sizes, size=(n_rows, len(sizes))).astype(float), np.zeros(n_rows)
    ids = np.arange(1, n_rows + 1)
    labels = Labels(
        ids, codes, ids % len(context.classes), times + 0.5, times, times, times, ids < 0
    )
    trial = replace(context, rng=rng)
    fitted = _refit(learner, trial, lambda fresh: WatchedBase(labels, trial, fresh, 1.0).examples())
    if not seen:  # a lazy learner reads them when it is asked
        fitted.answer("counts" if hasattr(learner, "counts") else "probabilities", codes[:1])
    return bool(seen)
