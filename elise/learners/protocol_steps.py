"""`Steps` for a learner that has only the ordinary protocol."""

import numpy as np

from elise.base.running.batch import Batch
from elise.learners.classifier import Classifier
from elise.learners.steps import Stretch

_ROWS = (list, np.ndarray, tuple)


class ProtocolSteps:
    """Calls a Python learner once a step. Rows and labels are decoded once for the stretch."""

    def __init__(self, classifier: Classifier, stretch: Stretch, certain: bool) -> None:
        self._classifier, self._stretch = classifier, stretch
        self._learner = classifier.learner
        self._features = classifier.features(stretch.codes)
        self._labels = classifier.base.decoded(stretch.labels)
        self._taken = None if certain else stretch.taken
        self._predicted = stretch.predicted.data
        self._codes = classifier.codes
        self._warm = classifier.is_warm()
        self._may_cool = classifier.capabilities.may_be_cold
        self._ask, self._probabilities = classifier.ask, stretch.probabilities
        # How far the stretch has come, for when the learner looks at the base
        self.now = float(stretch.times[0])
        self.n_learned = 0
        self.purged: dict[float, int] = {}
        self.notes: dict[float, str] = {}
        self._takes_notes = classifier.capabilities.takes_notes

    def learn(self, now: float, first: int, last: int) -> None:
        self.now, self.n_learned = now, last
        rows = slice(first, last) if self._taken is None else self._taken[first:last]
        try:
            answer = self._learner.learn(Batch(self._labels, rows, now))
        except Exception as error:
            raise self._classifier.failed("learn", error) from error
        if self._may_cool or not self._warm:
            self._classifier.note_learned(now)
            self._warm = self._classifier.is_warm()
        if answer is not None:
            self._classifier.base.bring_up_to_date()
            self.purged[now] = self._classifier.purge(answer, now)
        if self._takes_notes:
            self._classifier.note_learned(now)
            if notes := self._classifier.notes():
                self.notes[now] = notes

    def classify(self, start: int, stop: int) -> None:
        features = self._features[start:stop]
        if self._warm:
            answers, probabilities = self._ask(features, self._probabilities is not None)
        else:
            self._stretch.predicted[start:stop], probabilities = self._classifier.classify(
                features, True
            )
        if self._probabilities is not None:
            self._probabilities[start:stop] = probabilities
        if not self._warm:
            return
        if stop - start == 1 and type(answers) in _ROWS:  # NumPy would treble the cost of a step
            try:
                if len(answers) == 1:
                    self._predicted[start] = self._codes[answers[0]]
                    return
            except TypeError:
                pass  # the full check explains it
        self._stretch.predicted[start:stop] = self._codes.of(answers, stop - start)

    def observe(self, start: int, stop: int) -> None:
        self.now = float(self._stretch.times[start])
        try:
            self._learner.observe(self._features[start:stop], self.now)
        except Exception as error:
            raise self._classifier.failed("observe", error) from error
