"""How many labels are near an example, for a learner that only gives probabilities."""

from dataclasses import replace

from elise.active.refits import Fitted, Refits
from elise.base.running.labels import Labels
from elise.learners.capabilities import capabilities_of
from elise.learners.parzen.learner import Parzen
from elise.learners.parzen.window import DEFAULT_LABELS
from elise.learners.protocol import Context


class Density:
    """Parzen windows over training sets. Their counts, summed over classes, are the density.

    Attributes are scaled, since the learner may not care about their units. Without a window the
    latest labels count, as for `parzen`, so that time grows no faster than the stream.
    """

    def __init__(self, context: Context) -> None:
        has_window = context.window is not None or context.window_examples is not None
        self.most = None if has_window else DEFAULT_LABELS
        self._context = replace(context, window=None)
        self._refits = Refits(lambda: Parzen(scale=True), capabilities_of(Parzen()), 0, 0)

    def fit(self, labels: Labels, now: float) -> Fitted:
        # A fuzzy label has a row for each class, and the window keeps one row for each id.
        numbered = labels._replace(ids=labels.classified_at.argsort(kind="stable").argsort() + 1)
        context = replace(self._context, window_examples=max(labels.size, 1))
        return self._refits.fit(numbered, context, now)
