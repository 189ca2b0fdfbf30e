"""Class counts of the Parzen classifier on the training set of an outlook, without a refit."""

import numpy as np

from elise.active.outlook import Outlook
from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats, Ints
from elise.core.compiled import kernel
from elise.core.parts import Part, Vector, floats, integers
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
    pending_x: Vector
    distances: Vector

    def __init__(
        self, parzen: ParzenWindow, outlook: Outlook, prior: float, refits_bandwidth: bool
    ) -> None:
        self.parzen, self.outlook = parzen, outlook
        self.prior, self.refits_bandwidth = prior, refits_bandwidth
        self.real_counts = np.zeros(len(parzen.counts))
        self.variances, self.pending_x = np.zeros((2, len(parzen.metric.variances)))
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
        columns, weights = floats(labels.codes.T), floats(labels.weights)
        counts = np.empty((len(codes), len(self.real_counts)))
        for x, row in zip(floats(codes), counts, strict=True):
            metric.measure(x, columns, 0, labels.size, distances)
            metric.count(distances, integers(labels.classes), weights, self.gamma, row)
        return counts

    def probabilities_from(self, labels: Labels, codes: Array) -> Floats:
        shares = self.counts_from(labels, codes)
        for row in shares:
            self.parzen.normalise(row, row)
        return shares

    def probabilities(self) -> Floats:
        self.estimate_shares()
        return self.outlook.counts.copy()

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
        if parzen.counted_row != outlook.row:
            parzen.count_row(outlook.row)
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

        if outlook.n_simulated:
            self._simulate(outlook.stretch.codes[outlook.row])

    @kernel
    def estimate(self) -> None:
        """Fill in the outlook's counts, from the real labels and the simulated ones."""
        outlook, counts, nearness = self.outlook, self.outlook.counts, self.nearness
        for class_ in range(len(counts)):
            count = self.real_counts[class_]
            for i in range(0 if outlook.bagging else outlook.n_simulated):
                count += nearness[i] * outlook.guesses[i, class_]
            counts[class_] = count
        for i in range(outlook.n_simulated if outlook.bagging else 0):
            counts[outlook.drawn[i]] += nearness[i]

    @kernel
    def estimate_shares(self) -> None:
        self.estimate()
        self.parzen.normalise(self.outlook.counts, self.outlook.counts)

    @kernel
    def _simulate(self, x: Vector) -> None:
        """Guess the class of each coming label from all of today's, and weigh it by nearness."""
        parzen, outlook, pending = self.parzen, self.outlook, self.outlook.pending
        first = outlook.coming[0]
        parzen.metric.measure(x, pending.columns, first, pending.stop, self.distances)
        for i in range(outlook.n_simulated):
            distance = self.distances[outlook.coming[i] - first]
            self.nearness[i] = parzen.metric.nearness(distance, self.gamma)
        for i in range(outlook.n_simulated):
            guess = outlook.guesses[i]
            for j in range(len(x)):
                self.pending_x[j] = pending.columns[j, outlook.coming[i]]
            parzen.count(self.pending_x, self.distances, guess)
            for class_ in range(len(guess)):
                guess[class_] += self.prior
            parzen.normalise(guess, guess)
