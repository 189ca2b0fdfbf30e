"""Class counts of the Parzen classifier on the training set of an outlook, without a refit."""

import numpy as np

from elise.active.outlook import Outlook
from elise.base.labels import Labels
from elise.core.arrays import Array, Floats, Ints
from elise.core.compiled import Part, Vector, floats, integers, kernel
from elise.learners.parzen.window import ParzenWindow


class ParzenModel(Part):
    parzen: ParzenWindow
    outlook: Outlook
    prior: float  # added to each count when a pending label's class is guessed
    # The program of Pham et al. fits the bandwidth to the shortened window for pal alone.
    refits_bandwidth: bool

    gamma: float
    first: int  # the first slot of the labels that are not forgotten
    real_counts: Vector
    nearness: Vector  # the kernel between the example and each simulated label
    variances: Vector
    distances: Vector

    def __init__(
        self, parzen: ParzenWindow, outlook: Outlook, prior: float, refits_bandwidth: bool
    ) -> None:
        self.parzen, self.outlook = parzen, outlook
        self.prior, self.refits_bandwidth = prior, refits_bandwidth
        self.real_counts = np.zeros(len(parzen.counts))
        self.variances = np.zeros(len(parzen.metric.variances))
        self.nearness, self.distances = np.empty((2, 0))

    def prepare(self, labels: Labels) -> None:
        size = max(len(self.outlook.coming), len(self.parzen.distances))
        if len(self.distances) < size:
            self.nearness, self.distances = np.empty((2, size))

    def purge(self, ids: Ints) -> None:
        """The classifier purges nothing."""

    def labelled(self) -> Labels:
        return self.parzen.labelled.labels(self.first)

    def counts_from(self, labels: Labels, codes: Array) -> Floats:
        metric, distances = self.parzen.metric, np.empty(labels.size)
        rows, weights = floats(labels.codes), floats(labels.weights)
        counts = np.empty((len(codes), len(self.real_counts)))
        for x, row in zip(floats(codes), counts, strict=True):
            metric.measure(x, rows, distances)
            metric.count(distances, integers(labels.classes), weights, self.gamma, row)
        return counts

    def probabilities_from(self, labels: Labels, codes: Array) -> Floats:
        return shares(self.counts_from(labels, codes))

    def probabilities(self) -> Floats:
        self.estimate()
        return shares(self.outlook.counts)

    def counts(self) -> Floats:
        self.estimate()
        return self.outlook.counts.copy()

    @kernel
    def learn(self, now: float, first: int, last: int) -> None:
        """The classifier itself keeps the labels."""

    @kernel
    def focus(self) -> None:
        """Do what all bags of the current example share."""
        parzen, outlook, labelled = self.parzen, self.outlook, self.parzen.labelled
        x = outlook.stretch.codes[outlook.row]
        if parzen.counted_row != outlook.row:
            parzen.count(x)
        self.first = labelled.first_kept(outlook.horizon, outlook.room)
        self.gamma = parzen.gamma
        if self.refits_bandwidth and outlook.horizon > outlook.now - parzen.window:
            parzen.spread.measure(outlook.horizon, self.variances)
            self.gamma = parzen.gamma_for(self.variances)

        if self.first == labelled.start and self.gamma == parzen.gamma:
            for class_ in range(len(self.real_counts)):
                self.real_counts[class_] = parzen.counts[class_]
        else:
            first, stop = self.first, labelled.stop
            parzen.metric.count(
                parzen.distances[first - labelled.start :], labelled.classes[first:stop],
                labelled.weights[first:stop], self.gamma, self.real_counts,
            )  # fmt: skip

        for i in range(outlook.n_simulated):
            slot = outlook.coming[i]
            parzen.metric.measure(x, outlook.pending.codes[slot : slot + 1], self.distances)
            self.nearness[i] = parzen.metric.nearness(self.distances[0], self.gamma)
            self._guess(outlook.pending.codes[slot], outlook.guesses[i])

    @kernel
    def estimate(self) -> None:
        """Fill in the outlook's counts, from the real labels and the simulated ones."""
        outlook, counts, weights = self.outlook, self.outlook.counts, self.outlook.weights
        for class_ in range(len(counts)):
            count = self.real_counts[class_]
            for i in range(outlook.n_simulated):
                count += self.nearness[i] * weights[i, class_]
            counts[class_] = count

    @kernel
    def _guess(self, x: Vector, guess: Vector) -> None:
        """Fill in the class probabilities of a pending example, from all of today's labels."""
        parzen, labelled = self.parzen, self.parzen.labelled
        start, stop = labelled.start, labelled.stop
        parzen.metric.measure(x, labelled.codes[start:stop], self.distances)
        parzen.metric.count(
            self.distances, labelled.classes[start:stop], labelled.weights[start:stop],
            parzen.gamma, guess,
        )  # fmt: skip
        total = self.prior * len(guess)
        for count in guess:
            total += count
        for class_ in range(len(guess)):
            guess[class_] = (guess[class_] + self.prior) / total


def shares(counts: Floats) -> Floats:
    """Return counts as probabilities, which are equal where all counts are zero."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(
        counts, totals, out=np.full(counts.shape, 1 / counts.shape[-1]), where=totals > 0
    )
