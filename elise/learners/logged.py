"""The scores of a model in production, in place of a learner."""

from dataclasses import replace

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.capabilities import Capabilities
from elise.learners.protocol import Context


class LoggedScore:
    """Gives the log's own probabilities of the positive class, and learns nothing."""

    form = "codes"
    uses_sql = False
    uses_examples = False

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        return replace(found, fixed=True)

    def start(self, context: Context) -> None:
        if context.score is None or context.positive is None:
            raise EliseError(
                "The learner 'score' needs stream.score, a column of probabilities. "
                "Name it with --score."
            )
        self._column, self._positive = context.score, context.positive

    def can_classify(self) -> bool:
        return True

    def learn(self, batch: Batch) -> None:
        pass

    def classify(self, features: Array) -> Ints:
        return np.where(features[:, self._column] >= 0.5, self._positive, 1 - self._positive)

    def probabilities(self, features: Array) -> Floats:
        probabilities = np.empty((len(features), 2))
        probabilities[:, self._positive] = features[:, self._column]
        probabilities[:, 1 - self._positive] = 1 - features[:, self._column]
        return probabilities
