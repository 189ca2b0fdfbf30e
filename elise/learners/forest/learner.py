"""The learner `forest`."""

from dataclasses import replace

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.capabilities import Capabilities, own_steps
from elise.learners.forest.experts import Experts
from elise.learners.forest.since_cut import TreeSinceCut
from elise.learners.forest.tables import Lessons, Questions
from elise.learners.protocol import Context
from elise.learners.steps import Steps, Stretch
from elise.learners.wrapper import labels_of

_ROWS_AHEAD = 256  # that go down the tree since the cut together
_NO_TIMES = np.empty(0)


class Forest:
    """Trees with short and long memories, a small network and the cut, mixed by their record.

    It has no options. It learns on every label by default, and its memory is bounded.
    """

    form = "codes"
    uses_sql = False
    uses_examples = False
    uses_weights = True
    incremental = True

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        return replace(found, allows_for_delays=True)

    def start(self, context: Context) -> None:
        self.experts = Experts(context)
        self.cut = TreeSinceCut(context, self.experts)

    @own_steps
    def steps(self, stretch: Stretch) -> Steps:
        return _Steps(self.experts, self.cut, stretch)

    def can_classify(self) -> bool:
        return self.experts.n_labels > 0

    def learn(self, batch: Batch) -> None:
        lessons = Lessons(self.experts, labels_of(batch), np.arange(len(batch)))
        lessons.learn(batch.now, 0, len(batch))
        self.cut.update(batch.now)

    def observe(self, features: Array, at: float | Floats) -> None:
        self._answered(features, np.full(len(features), at))

    def classify(self, features: Array) -> Ints:
        return self._answered(features).predicted

    def probabilities(self, features: Array) -> Floats:
        return self._answered(features).probabilities

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        answers = self._answered(features)
        return answers.predicted, answers.probabilities

    def counts(self, features: Array) -> Floats:
        """Return the mean weight of a row's leaves in the long trees, shared by probability."""
        answers = self._answered(features)
        return answers.probabilities * answers.near[:, None]

    def notes(self) -> dict[str, float]:
        return self.cut.search.notes()

    def _answered(self, features: Array, times: Floats = _NO_TIMES) -> Questions:
        width = self.experts.store.codes.shape[1]
        if np.shape(features)[1:] != (width,):
            raise EliseError(
                f"forest was given features of shape {np.shape(features)}. "
                f"Give rows of {width} values."
            )
        questions = Questions(self.experts, self.cut, features, times)
        questions.answer(0, len(features))
        return questions


class _Steps:
    """Python between the kernels, since the search for a cut is NumPy's work."""

    def __init__(self, experts: Experts, cut: TreeSinceCut, stretch: Stretch) -> None:
        self._experts, self._cut, self._stretch = experts, cut, stretch
        self._lessons = Lessons(experts, stretch.labels, stretch.taken)
        self._first = self._end = 0  # the rows of `_questions`
        self._tree = cut.tree

    def learn(self, now: float, first: int, last: int) -> None:
        self._lessons.learn(now, first, last)
        self._cut.update(now)

    def classify(self, start: int, stop: int) -> None:
        if stop > self._end or self._tree is not self._cut.tree:
            self._look_ahead(start, max(stop, start + _ROWS_AHEAD))
        self._questions.answer(start - self._first, stop - self._first)

    def observe(self, start: int, stop: int) -> None:
        """The rows were entered as they were classified, which changes no answer till a label."""

    def _look_ahead(self, start: int, stop: int) -> None:
        stretch, rows = self._stretch, slice(start, stop)
        self._first, self._end, self._tree = start, stop, self._cut.tree
        questions = Questions(self._experts, self._cut, stretch.codes[rows], stretch.times[rows])
        questions.predicted = stretch.predicted[rows]
        if stretch.probabilities is not None:
            questions.probabilities = stretch.probabilities[rows]
        self._questions = questions
