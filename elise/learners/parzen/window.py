"""The Parzen classifier's state, and its compiled `Steps`."""

import math

import numpy as np

from elise.core.compiled import inner_kernel, kernel
from elise.core.parts import Integers, Matrix, Part, Vector, integers
from elise.learners.columns import Kept, LabelColumns, StretchColumns, commonest, fill_shares
from elise.learners.parzen.kernels import Metric
from elise.learners.parzen.spread import Spread
from elise.learners.protocol import Context

DEFAULT_LABELS = 500  # kept where no window is set
_NO_LIMIT = 2**62
_TOLERANCE = 2e-12  # twice the square of the mean criterion's delta


class ParzenWindow(Part):
    """The labels and the examples of a sliding window, and the bandwidth that follows from them."""

    window: float
    most: int  # labels kept
    periodic: bool  # stays as it was fitted until the next episode
    tie_order: Integers
    fixed_gamma: float  # NaN for the mean criterion
    labelled_time: float  # budget * (window - mean latency); NaN where that is not known

    labelled: Kept
    spread: Spread
    metric: Metric
    n_seen: int
    first_time: float
    n_expected: float
    gamma_times_variance: float
    gamma: float

    labels: LabelColumns
    stretch: StretchColumns
    # Of the example counted last. A strategy reads them again.
    counted_row: int
    distances: Vector
    counts: Vector

    def __init__(self, context: Context, bandwidth: float | None, scale: bool) -> None:
        self.window = math.inf if context.window is None else context.window
        self.most = context.window_examples or (
            DEFAULT_LABELS if context.window is None else _NO_LIMIT
        )
        self.periodic = context.period is not None
        self.tie_order = integers(context.tie_order)
        self.fixed_gamma = math.nan if bandwidth is None else 1 / (2 * bandwidth**2)
        self.labelled_time = math.nan
        if context.window is not None and context.mean_latency is not None:
            self.labelled_time = context.budget * (context.window - context.mean_latency)

        self.labelled = Kept(len(context.attributes))
        self.spread, self.metric = Spread(context.schema), Metric(context.schema, scale)
        self.labels, self.stretch = LabelColumns(), StretchColumns()
        self.distances, self.counts = np.empty(0), np.zeros(len(context.classes))

    def reserve(self, n_labels: int, n_examples: int) -> None:
        self.labelled.reserve(n_labels)
        self.spread.reserve(n_examples)
        if len(self.distances) < len(self.labelled.ids):
            self.distances = np.empty(len(self.labelled.ids))
        self.counted_row = -1

    @kernel
    def learn(self, now: float, first: int, last: int) -> None:
        self.labelled.put_taken(self.labels, first, last)
        if self.periodic:
            self.fit(now)

    @kernel
    def classify(self, start: int, stop: int) -> None:
        stretch = self.stretch
        self.move_to(stretch.times[start])
        for row in range(start, stop):
            self.count_row(row)
            stretch.predicted[row] = commonest(self.counts, self.tie_order)
            if len(stretch.probabilities):
                self.normalise(self.counts, stretch.probabilities[row])

    @kernel
    def observe(self, start: int, stop: int) -> None:
        stretch = self.stretch
        for row in range(start, stop):
            self._see(stretch.codes[row], stretch.times[row], stretch.offered[row])

    @kernel
    def observe_rows(self, codes: Matrix, times: Vector) -> None:
        for row in range(len(codes)):
            self._see(codes[row], times[row], True)

    @kernel
    def classify_rows(
        self, codes: Matrix, predicted: Integers, probabilities: Matrix, counts: Matrix
    ) -> None:
        self.counted_row = -1
        for row in range(len(codes)):
            self.count(codes[row], self.distances, counts[row])
            predicted[row] = commonest(counts[row], self.tie_order)
            self.normalise(counts[row], probabilities[row])

    @kernel
    def move_to(self, now: float) -> None:
        """Slide the window. Between periodic episodes, the classifier stays as it is."""
        if self.periodic and self.labelled.n_changes:  # simulated labels need a bandwidth sooner
            self.spread.slide(now - self.window, self.most)
        else:
            self.fit(now)

    @kernel
    def fit(self, now: float) -> None:
        metric = self.metric
        self.labelled.slide(now - self.window, self.most)
        self.spread.slide(now - self.window, self.most)
        self.spread.measure(-math.inf, metric.variances)
        metric.rescale()
        n = self._expected_labels(now)
        if n != self.n_expected:
            self.n_expected = n
            self.gamma_times_variance = (n - 1) * math.log((n - 1) / _TOLERANCE) / (4 * n)
        self.gamma = self.gamma_for(metric.variances)

    @kernel
    def gamma_for(self, variances: Vector) -> float:
        """Return 1 / (2 * bandwidth^2), by the mean criterion of Chaudhuri et al. (2017)."""
        if not math.isnan(self.fixed_gamma):
            return self.fixed_gamma
        total = self.metric.total(variances)
        return self.gamma_times_variance / total if total > 1e-300 else 0.0

    @inner_kernel
    def count(self, x: Vector, distances: Vector, counts: Vector) -> None:
        """Fill in the squared distance from `x` to each label, and the count of each class."""
        labelled, start, stop = self.labelled, self.labelled.start, self.labelled.stop
        self.metric.measure(x, labelled.columns, start, stop, distances)
        self.metric.count(
            distances, labelled.classes[start:stop], labelled.weights[start:stop],
            self.gamma, counts,
        )  # fmt: skip

    @kernel
    def count_row(self, row: int) -> None:
        self.count(self.stretch.codes[row], self.distances, self.counts)
        self.counted_row = row

    @kernel
    def _expected_labels(self, now: float) -> float:
        """Return the N of the mean criterion, which must exceed 1."""
        rate = self.n_seen / (now - self.first_time) if self.n_seen and now > self.first_time else 0
        expected = min(self.labelled_time * rate, self.most)
        if self.labelled_time * rate > 1 + 1e-9 and expected > 1:
            return expected
        return max(self.labelled.stop - self.labelled.start, 2)

    @kernel
    def _see(self, x: Vector, time: float, offered: bool) -> None:
        if self.n_seen == 0:
            self.first_time = time
        self.n_seen += 1
        if offered:
            self.spread.add(x, time)

    @inner_kernel
    def normalise(self, counts: Vector, probabilities: Vector) -> None:
        fill_shares(counts, probabilities)
