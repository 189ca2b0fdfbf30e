"""The base of a learner that goes around another. Wrappers stack."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from elise.base.running.batch import Batch, sliceable_features
from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats, Ints
from elise.learners.answers import ClassCodes
from elise.learners.capabilities import Capabilities, capabilities_of, is_incremental
from elise.learners.classifier import start
from elise.learners.protocol import Context
from elise.streams.schema import Form


class Shown(NamedTuple):
    """The examples of a base, as a wrapped learner is to see them. The new ones come last."""

    labels: Labels
    n_old: int


class Wrapper:
    """Forwards everything to a learner from `make_learner`. A subclass overrides what it changes.

    It speaks in codes, whatever form its learner takes.
    """

    form = "codes"

    def __init__(self, make_learner: Callable[[], Any]) -> None:
        self.make_learner = make_learner
        self.learner = make_learner()

    def __elise_capabilities__(self, own: Capabilities) -> Capabilities:
        inner = capabilities_of(self.learner)
        return replace(
            inner,
            form=own.form,
            probabilities_alone=inner.gives_probabilities and own.probabilities_alone,
            both_at_once=inner.both_at_once and own.both_at_once,
            observes=inner.observes or type(self).observe is not Wrapper.observe,
            takes_notes=True,
            may_be_cold=True,
            memoryless=False,
            steps=None,  # these two would go around the wrapper
            parzen_window=None,
        )

    @property
    def incremental(self) -> bool:
        return is_incremental(self.learner)

    def start(self, context: Context) -> None:
        self.context = context
        self._start_learner()

    def start_afresh(self) -> None:
        """Replace the learner by one that has learned nothing."""
        self.learner = self.make_learner()
        self._start_learner()

    def learn(self, batch: Batch) -> Any:
        return self.teach(labels_of(batch), self.whole_base(batch), batch)

    @staticmethod
    def whole_base(batch: Batch) -> Callable[[], Shown]:
        def shown() -> Shown:
            examples = batch.base.examples()
            return Shown(labels_of(examples), int((~examples.new).sum()))

        return shown

    def teach(self, labels: Labels, shown: Callable[[], Shown], batch: Batch) -> Any:
        """Give the learner `labels` in place of a batch, and return the ids that it purges."""
        if not labels.size:
            return None
        self._has_learned = True
        base = _ShownBase(shown, batch, self.inner.form)
        return self.learner.learn(base.decoded(labels))

    def can_classify(self) -> bool:
        return self.learner.can_classify() if self.inner.may_be_cold else self._has_learned

    def classify(self, features: Array) -> Ints:
        return self._codes.of(self.learner.classify(self._decoded(features)), len(features))

    def probabilities(self, features: Array) -> Floats:
        return self.inner.probabilities(self.learner, self._decoded(features))

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        answers, probabilities = self.learner.classify_with_probabilities(self._decoded(features))
        return self._codes.of(answers, len(features)), probabilities

    def counts(self, features: Array) -> Floats:
        return self.learner.counts(self._decoded(features))

    def observe(self, features: Array, at: Any) -> None:
        if self.inner.observes:
            self.learner.observe(self._decoded(features), at)

    def notes(self) -> dict[str, Any]:
        if self.inner.takes_notes and self._has_learned:
            return self.learner.notes() or {}
        return {}

    def describe(self) -> str:
        return self.learner.describe()

    def _start_learner(self) -> None:
        start(self.learner, self.context)
        self.inner = capabilities_of(self.learner)
        self._codes = ClassCodes(self.context.classes, self.inner.form, self.inner.name)
        self._has_learned = False

    def _decoded(self, codes: Array) -> Any:
        return sliceable_features(self.context.schema, codes, self.inner.form)[:]


class _ShownBase:
    """The base as a wrapped learner sees it. Its SQL still sees the whole past."""

    def __init__(self, shown: Callable[[], Shown], batch: Batch, form: Form) -> None:
        self._shown, self._batch, self._form = shown, batch, form

    def examples(self) -> Batch:
        return self.decoded(*self._shown())

    def sql(self, query: str, parameters: Any = ()) -> Any:
        return self._batch.base.sql(query, parameters)

    def decoded(self, labels: Labels, n_old: int = 0) -> Batch:
        return self._batch.with_labels(labels, self._form, self, n_old)


def labels_of(batch: Batch) -> Labels:
    """Return the columns of a batch that is in codes."""
    return Labels(
        ids=batch.ids,
        codes=batch.features,
        classes=batch.classes,
        weights=batch.weights,
        classified_at=batch.classified_at,
        arrived_at=batch.arrived_at,
        due_at=batch.arrived_at,
        corrects=batch.corrects,
    )
