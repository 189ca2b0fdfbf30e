"""Class counts or probabilities of any learner on the training set of an outlook."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from elise.active.outlook import Outlook
from elise.base.batch import Batch, Decoded, sliceable_features
from elise.base.labels import Labels
from elise.core.arrays import Array, Floats
from elise.core.errors import EliseError, plugin_failed
from elise.learners.answers import check_probabilities, shaped_probabilities
from elise.learners.classifier import start
from elise.learners.columns import Kept
from elise.learners.protocol import Context
from elise.streams.schema import Form

HEAVIEST = 1e50  # of a count or a weight; McPAL takes the fourth power of their sum
_LONGEST_BLOCK = 256


class Fitted:
    """Asks a learner in codes, and checks its answers. None stands for one with no labels."""

    def __init__(self, learner: Any, context: Context) -> None:
        self.learner, self.context = learner, context
        self.name = type(learner).__name__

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


class OneBatch:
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


def refit(learner: Any, context: Context, batch_of: Callable[[Any], Batch]) -> Fitted:
    """Start a fresh learner, and teach it one batch."""
    start(learner, context)
    try:
        learner.learn(batch_of(learner))
    except Exception as error:
        raise plugin_failed(f"{type(learner).__name__}.learn, in a refit,", error) from error
    return Fitted(learner, context)


class RefittedModel:
    """Asks the run's learner while the wrappers change nothing, and otherwise a fresh one."""

    def __init__(
        self,
        learner: Any,
        make_learner: Callable[[], Any],
        context: Context,
        outlook: Outlook,
        prior: float,
        needs: str,
    ) -> None:
        """`needs` is the method whose answer `estimate` gives: "counts" or "probabilities"."""
        self._learner, self._make_learner, self._context = learner, make_learner, context
        self._outlook, self._prior, self._needs = outlook, prior, needs
        self._gives_counts = getattr(learner, "counts", None) is not None
        self._observes = hasattr(learner, "observe")
        self._kept = Kept(len(context.attributes))
        self._purged: list[int] = []
        self._current = Fitted(None, context)
        self._state: Any = None  # what the training set depends on
        self._fitted: Fitted | None = None
        self._answers: dict[str, tuple[int, Floats]] = {}  # the first row, and a block from there

    def prepare(self, labels: Labels) -> None:
        self._kept.reserve(labels.size)
        self._code_type = labels.codes.dtype
        self._answers.clear()

    def learn(self, now: float, first: int, last: int) -> None:
        if last > first:
            self._kept.put_taken(self._outlook.labels, first, last)
            self._kept.slide(now - self._outlook.window, self._outlook.most)
            self._current = Fitted(self._learner, self._context)

    def purge(self, ids: Array) -> None:
        self._purged += ids.tolist()  # their batch may not have reached `learn` yet

    def focus(self) -> None:
        outlook, kept = self._outlook, self._kept
        for id_ in sorted(self._purged):
            kept.remove(id_)
        self._purged.clear()
        if not outlook.period:
            kept.slide(outlook.now - outlook.window, outlook.most)
        self._first = kept.first_kept(outlook.horizon, outlook.room)
        coming = outlook.coming[: outlook.n_simulated]
        state = (
            self._current, kept.n_changes, self._first, self._observes and outlook.now,
            outlook.pending.ids[coming].tobytes(),
        )  # fmt: skip
        if state != self._state:
            self._state, self._fitted = state, None
            self._answers.clear()
            if len(coming):
                self._guesses = self._guess(outlook.pending.codes(coming))
        if len(coming):
            outlook.guesses[: len(coming)] = self._guesses

    def estimate(self) -> None:
        self._outlook.counts[:] = self._here(self._needs)

    def counts(self) -> Floats:
        return self._here("counts").copy()

    def probabilities(self) -> Floats:
        return self._here("probabilities").copy()

    def labelled(self) -> Labels:
        return self._kept.labels(self._first)

    def counts_from(self, labels: Labels, codes: Array) -> Floats:
        return self._ask(self._refit(labels), "counts", codes)

    def probabilities_from(self, labels: Labels, codes: Array) -> Floats:
        return self._ask(self._refit(labels), "probabilities", codes)

    def _guess(self, codes: Array) -> Floats:
        """Return class probabilities for pending examples: from counts, where there are any."""
        if not self._gives_counts:
            return self._ask(self._current, "probabilities", codes)
        counts = self._ask(self._current, "counts", codes) + self._prior
        return counts / counts.sum(axis=1, keepdims=True)

    def _here(self, method: str) -> Floats:
        """Return an answer for the current example.

        A call costs most learners far more than a row does. So while the training set stays
        the same, ever longer blocks of the examples ahead are asked for.
        """
        outlook, row = self._outlook, self._outlook.row
        if outlook.bagging and outlook.n_simulated:
            self._fitted = None
            self._answers.clear()
        if self._fitted is None:
            unchanged = self._first == self._kept.start and not outlook.n_simulated
            training = None if unchanged else outlook.with_simulated(self.labelled())
            self._fitted = self._current if training is None else self._refit(training)
        classified = outlook.stretch.probabilities
        if self._fitted is self._current and method == "probabilities" and len(classified):
            return classified[row]
        first, block = self._answers.get(method, (row, np.empty(0)))
        if row - first >= len(block):
            size = 1 if self._observes else min(max(4 * len(block), 4), _LONGEST_BLOCK)
            codes = outlook.stretch.codes[row : row + size]
            first, block = self._answers[method] = row, self._ask(self._fitted, method, codes)
        return block[row - first]

    def _ask(self, fitted: Fitted, method: str, codes: Array) -> Floats:
        return fitted.answer(method, codes.astype(self._code_type, copy=False))

    def _refit(self, labels: Labels) -> Fitted:
        if not labels.size:
            return Fitted(None, self._context)
        labels = labels._replace(codes=labels.codes.astype(self._code_type, copy=False))
        context, now = self._context, self._outlook.now
        return refit(
            self._make_learner(),
            context,
            lambda learner: OneBatch(labels, context, learner, now).examples(),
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

    class WatchedBase(OneBatch):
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
    fitted = refit(learner, trial, lambda fresh: WatchedBase(labels, trial, fresh, 1.0).examples())
    if not seen:  # a lazy learner reads them when it is asked
        fitted.answer("counts" if hasattr(learner, "counts") else "probabilities", codes[:1])
    return bool(seen)
