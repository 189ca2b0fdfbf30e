"""The learner `parzen`."""

from dataclasses import replace
from numbers import Real

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.core.parts import floats
from elise.learners.capabilities import Capabilities, own_steps
from elise.learners.parzen.window import ParzenWindow
from elise.learners.protocol import Context
from elise.learners.steps import Stretch
from elise.learners.wrapper import labels_of


class Parzen:
    """The Parzen window classifier of Chapelle (2005), on a sliding window (Pham et al. 2021).

    `bandwidth` is the kernel's standard deviation; by default it follows the spread of the window.
    `scale` divides each attribute by its standard deviation over the window, which holds only the
    past. With no window set, the 500 latest labels are kept.
    """

    form = "codes"
    uses_sql = False
    uses_examples = False
    uses_weights = True
    incremental = True
    state: ParzenWindow  # from `start`

    def __init__(self, bandwidth: float | None = None, scale: bool = False) -> None:
        is_number = isinstance(bandwidth, Real) and not isinstance(bandwidth, bool)
        if bandwidth is not None and not (is_number and 1e-100 < bandwidth < 1e100):
            raise EliseError(
                f"learner.bandwidth is {bandwidth!r}. Give a positive number, "
                "or leave it out to have it follow the data."
            )
        if not isinstance(scale, bool):
            raise EliseError(f"learner.scale is {scale!r}. Give true or false.")
        self.bandwidth, self.scale = bandwidth, scale

    def __elise_capabilities__(self, found: Capabilities) -> Capabilities:
        if found.steps is None:  # a subclass answers in its own way
            return found
        return replace(found, parzen_window=lambda: self.state)

    def start(self, context: Context) -> None:
        self.state = ParzenWindow(context, self.bandwidth, self.scale)

    @own_steps
    def steps(self, stretch: Stretch) -> ParzenWindow:
        self.state.reserve(stretch.labels.size, len(stretch.times))
        self.state.labels.hold(stretch.labels, stretch.taken)
        self.state.stretch.hold(stretch)
        return self.state

    def learn(self, batch: Batch) -> None:
        state, times = self.state, floats(batch.classified_at)
        codes = self._codes(batch.features)
        state.reserve(len(batch), len(batch))
        if not state.n_seen:  # initial examples are never observed, yet they set the bandwidth
            for row in times.argsort(kind="stable"):
                state.spread.add(codes[row], times[row])
        state.labels.hold(labels_of(batch)._replace(codes=codes, classified_at=times))
        state.learn(batch.now, 0, len(batch))
        state.move_to(batch.now)

    def observe(self, features: Array, at: float | Floats) -> None:
        times = floats(np.broadcast_to(at, len(features)))
        if len(times):
            self.state.reserve(0, len(times))
            self.state.observe_rows(self._codes(features), times)
            self.state.move_to(times[-1])

    def classify(self, features: Array) -> Ints:
        return self._answers(features)[0]

    def probabilities(self, features: Array) -> Floats:
        return self._answers(features)[1]

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        return self._answers(features)[:2]

    def counts(self, features: Array) -> Floats:
        """Return the kernel-weighted number of labels of each class near each row."""
        return self._answers(features)[2]

    def notes(self) -> dict[str, float]:
        gamma = self.state.gamma
        return {"bandwidth": (2 * gamma) ** -0.5} if gamma else {}

    def _answers(self, features: Array) -> tuple[Ints, Floats, Floats]:
        predicted = np.empty(len(features), dtype=np.int64)
        probabilities, counts = np.empty((2, len(features), len(self.state.counts)))
        self.state.classify_rows(self._codes(features), predicted, probabilities, counts)
        return predicted, probabilities, counts

    def _codes(self, features: Array) -> Floats:
        codes, width = floats(features), len(self.state.metric.scales)
        if codes.ndim != 2 or codes.shape[1] != width:
            raise EliseError(
                f"parzen was given features of shape {codes.shape}. Give rows of {width} values."
            )
        return codes
