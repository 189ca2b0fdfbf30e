"""Rows to classify and labels to learn, as the compiled experts read them."""

import numpy as np

from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats, Ints
from elise.core.compiled import kernel
from elise.core.parts import Flags, Integers, Matrix, Part, Vector, floats, integers
from elise.learners.forest.experts import Experts
from elise.learners.forest.since_cut import TreeSinceCut


class Questions(Part):
    """Rows, with what the tree since the cut says of them, and room for the answers."""

    experts: Experts
    codes: Matrix
    cut_chances: Matrix
    cut_rates: Vector
    times: Vector  # without any, the rows are not entered in the ledger

    predicted: Integers
    probabilities: Matrix
    near: Vector  # the weight of the labels near each row
    by_rank: Vector

    def __init__(self, experts: Experts, cut: TreeSinceCut, codes: Array, times: Floats) -> None:
        self.experts, self.codes, self.times = experts, floats(codes), floats(times)
        self.cut_chances, self.cut_rates = cut.chances(self.codes), cut.rates
        self.predicted, self.near = np.empty(len(codes), np.int64), np.empty(len(codes))
        self.probabilities, self.by_rank = np.empty_like(self.cut_chances), cut.rates.copy()

    @kernel
    def answer(self, start: int, stop: int) -> None:
        experts, by_rank, class_of_rank = self.experts, self.by_rank, self.experts.class_of_rank
        experience = float(experts.n_labels) if experts.n_classes_seen > 1 else 0.0
        for row in range(start, stop):
            x, best = self.codes[row], 0
            self.near[row] = experts.consult(x, self.cut_chances[row], self.cut_rates)
            experts.mixer.mix(experts.opinions, experts.say, by_rank)
            for rank in range(len(by_rank)):
                self.probabilities[row, class_of_rank[rank]] = by_rank[rank]
                if by_rank[rank] > by_rank[best] and rank < experts.n_classes_seen:
                    best = rank
            self.predicted[row] = class_of_rank[best]
            if len(self.times):
                experts.ledger.enter(x, self.times[row], experts.opinions, experience)


class Lessons(Part):
    """`Labels`, which are read in place, and only in the rows listed in `taken`."""

    experts: Experts
    ids: Integers
    codes: Matrix
    classes: Integers
    weights: Vector
    classified_at: Vector
    arrived_at: Vector
    corrects: Flags
    taken: Integers

    def __init__(self, experts: Experts, labels: Labels, taken: Ints) -> None:
        self.experts, self.taken = experts, taken
        self.ids, self.classes = integers(labels.ids), integers(labels.classes)
        self.codes, self.weights = floats(labels.codes), floats(labels.weights)
        self.classified_at = floats(labels.classified_at)
        self.arrived_at = floats(labels.arrived_at)
        self.corrects = np.ascontiguousarray(labels.corrects)

    @kernel
    def learn(self, now: float, first: int, last: int) -> None:
        n_labels = 0
        for i in self.taken[first:last]:
            if self.weights[i] > 0:
                n_labels += 1
                self.experts.take_label(
                    self.ids[i], self.codes[i], self.classes[i], self.weights[i],
                    self.classified_at[i], self.arrived_at[i], self.corrects[i],
                )  # fmt: skip
        self.experts.end_episode(now, n_labels)
