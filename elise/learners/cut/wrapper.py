"""The cut as a wrapper around any learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from elise.base.running.batch import BaseView, Batch, Decoded, sliceable_features
from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats, Ints
from elise.learners.answers import ClassCodes
from elise.learners.cut.mix import Mix, lots
from elise.learners.cut.search import EVIDENCE, CutSearch, check_evidence
from elise.learners.protocol import Context, name_of
from elise.streams.schema import Form


class Cut:
    """Shows a learner only the examples classified since the latest change of concept.

    Each time the cut moves, a fresh learner from `make_learner` takes over. The change is sought
    with a pruned tree, never with the learner's own predictions: a model that remembers its
    training rows would be right about old and new alike, and so hide the drift.
    """

    form = "codes"

    def __init__(self, make_learner: Callable[[], Any], evidence: float = EVIDENCE) -> None:
        self.make_learner, self.evidence = make_learner, check_evidence(evidence)
        self.learner = make_learner()
        self.uses_sql = getattr(self.learner, "uses_sql", True)
        self.uses_weights = getattr(self.learner, "uses_weights", False)
        self._form: Form = getattr(self.learner, "form", "array")
        self._refits = getattr(self.learner, "uses_examples", True)
        # The engine looks for these methods, so only those that the learner has may exist.
        for name in (
            "probabilities",
            "classify_with_probabilities",
            "can_classify",
            "counts",
            "observe",
            "describe",
        ):
            if getattr(self.learner, name, None):
                setattr(self, name, getattr(self, f"_{name}"))

    def start(self, context: Context) -> None:
        self._context = context
        self._search = CutSearch(context, self.evidence)
        self._codes = ClassCodes(context.classes, self._form, name_of(self.learner))
        self._start_learner()

    def learn(self, batch: Batch) -> Any:
        examples, earlier_cut = batch.base.examples(), self._search.cut
        rows, _, mix = self._search.update(examples)
        weights = examples.weights
        if mix is not None and self._refits:
            rows, weights = self._mixed(examples, mix)
        rows = np.sort(rows)
        n_old = int(np.count_nonzero(~examples.new[rows]))
        if self._search.cut != earlier_cut:
            self.learner, n_old = self.make_learner(), 0
            self._start_learner()
        if n_old == len(rows):
            return None
        labels = _labels(examples, weights).take(rows)
        view = _CutBase(labels, n_old, batch, self._context, self._form)
        return self.learner.learn(view.batch())

    def classify(self, features: Array) -> Ints:
        return self._codes.of(self.learner.classify(self._features(features)), len(features))

    def notes(self) -> dict[str, Any]:
        own = self.learner.notes() if hasattr(self.learner, "notes") else None
        return (own or {}) | self._search.notes()

    def _start_learner(self) -> None:
        if hasattr(self.learner, "start"):
            self.learner.start(self._context)

    def _mixed(self, examples: Batch, mix: Mix) -> tuple[Ints, Floats]:
        """Return the rows and all weights. Without weights, the quick classes are thinned out."""
        weights = examples.weights.copy()
        if self.uses_weights:
            weights[mix.rows] *= mix.factors
            return mix.rows, weights
        kept = lots(examples.ids[mix.rows]) < mix.factors / mix.factors.max()
        return mix.rows[kept], weights

    def _features(self, codes: Array) -> Any:
        return sliceable_features(self._context.schema, codes, self._form)[:]

    def _probabilities(self, features: Array) -> Floats:
        return self.learner.probabilities(self._features(features))

    def _classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        answers, probabilities = self.learner.classify_with_probabilities(self._features(features))
        return self._codes.of(answers, len(features)), probabilities

    def _can_classify(self) -> bool:
        return self.learner.can_classify()

    def _counts(self, features: Array) -> Floats:
        return self.learner.counts(self._features(features))

    def _observe(self, features: Array, at: Any) -> None:
        self.learner.observe(self._features(features), at)

    def _describe(self) -> str:
        return self.learner.describe()


class _CutBase:
    """The base as the wrapped learner sees it. Its SQL still sees the whole past."""

    def __init__(
        self, labels: Labels, n_old: int, batch: Batch, context: Context, form: Form
    ) -> None:
        self._labels, self._n_old, self._now = labels, n_old, batch.now
        self._schema, self._form = context.schema, form
        self._base: BaseView = batch.base

    def batch(self) -> Batch:
        return self._decoded(self._labels.part(self._n_old, self._labels.size), n_old=0)

    def examples(self) -> Batch:
        return self._decoded(self._labels, self._n_old)

    def sql(self, query: str, parameters: Any = ()) -> Any:
        return self._base.sql(query, parameters)

    def _decoded(self, labels: Labels, n_old: int) -> Batch:
        return Batch(Decoded(labels, self._schema, self._form, self), slice(None), self._now, n_old)


def _labels(examples: Batch, weights: Floats) -> Labels:
    return Labels(
        ids=examples.ids,
        codes=examples.features,
        classes=examples.classes,
        weights=weights,
        classified_at=examples.classified_at,
        arrived_at=examples.arrived_at,
        due_at=examples.arrived_at,
        corrects=examples.corrects,
    )
