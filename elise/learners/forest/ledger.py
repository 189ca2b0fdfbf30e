"""What the experts said of each example, kept until its label can teach the mixer."""

import math

import numpy as np

from elise.core.compiled import helper, kernel
from elise.core.parts import Integers, Matrix, Part, Vector
from elise.learners.forest.mixer import NO_CLASS, Mixer
from elise.learners.forest.pace import ClassLags
from elise.learners.forest.store import NOWHERE

MOST_ENTRIES = 2**17
_MOST_OPINIONS = 2**22
_COHORT = 50  # entries


class OpinionLedger(Part):
    """A ring of entries. An example's *place* is the number of those that were seen before it.

    The mixer learns from what was said at classification, since an expert that is asked again
    when the label comes has seen the example's neighbours. Where some classes come back sooner,
    it waits until a label is *ripe*: until the cohort that ends with it, or a later one, has at
    least the whole stream's share of its labels back.
    """

    mixer: Mixer
    pace: ClassLags
    n_experts: int

    opinions: Matrix  # `n_experts` rows for each entry
    places: Integers
    times: Vector
    marks: Vector  # tell examples of one time apart
    experience: Vector  # the number of labels that had been learned
    classes: Integers
    weights: Vector
    taught: Integers  # the class that the mixer was given

    n_seen: int
    n_back: int
    last_back: int  # the highest place whose label is back
    first_time: float
    first_id: int  # of place 0, as far as labels have shown
    stride: int  # only its multiples are entered, once labels outlast the ring
    ripe_until: int

    def __init__(self, mixer: Mixer, first_id: int) -> None:
        n_experts, n_classes = len(mixer.trust), len(mixer.chances)
        self.mixer, self.pace, self.n_experts = mixer, ClassLags(n_classes), n_experts
        # It is odd, so that the multiples of any stride go round all entries.
        size = min(MOST_ENTRIES, _MOST_OPINIONS // (n_experts * n_classes)) | 1
        self.opinions = np.zeros((size * n_experts, n_classes))
        self.places, self.classes, self.taught = np.zeros((3, size), np.int64)
        self.times, self.marks, self.experience, self.weights = np.zeros((4, size))
        self.first_time, self.first_id, self.stride = math.inf, first_id, 1

    @kernel
    def enter(self, x: Vector, time: float, opinions: Matrix, experience: float) -> None:
        place, entry = self.n_seen, self.n_seen % len(self.places)
        self.n_seen += 1
        self.first_time = min(self.first_time, time)
        if place % self.stride:
            return
        self.places[entry], self.times[entry], self.marks[entry] = place, time, _mark(x)
        self.experience[entry] = experience
        self.classes[entry] = self.taught[entry] = NO_CLASS
        for expert in range(self.n_experts):
            for class_ in range(opinions.shape[1]):
                self.opinions[entry * self.n_experts + expert, class_] = opinions[expert, class_]

    @kernel
    def settle(
        self, id_: int, x: Vector, time: float, class_: int, weight: float, corrects: bool,
        experience: float,
    ) -> None:  # fmt: skip
        """Take in a label, and teach the mixer all that is now ripe."""
        if time < self.first_time:
            return
        entry = self._find(id_, time, _mark(x))
        place = id_ - self.first_id
        if not corrects and 0 <= place < self.n_seen:
            self.n_back, self.last_back = self.n_back + 1, max(self.last_back, place)
            self.pace.note(class_, self.n_seen - place)
            if self.n_seen - place > self.stride * len(self.places):
                self.stride *= 2
        if entry == NOWHERE:
            return
        self.classes[entry], self.weights[entry] = class_, weight
        if self.pace.n_classes < 2:  # the others may only be slower
            return
        first = place
        if self.pace.differs and place >= self.ripe_until:
            if not self._is_ripe(place):
                return
            first = max(self.ripe_until, place - self.stride * len(self.places))
            self.ripe_until = place + 1
        for ripe in range(first, place + 1):
            self._teach(ripe, experience)

    @kernel
    def _find(self, id_: int, time: float, mark: float) -> int:
        """Return the entry of an example. A learner that starts in mid-stream is not told the
        ids of what it sees, so until the ring is full, it also looks among those of that time."""
        entry = self._entry(id_ - self.first_id)
        if entry != NOWHERE and self.times[entry] == time and self.marks[entry] == mark:
            return entry
        low, high = 0, self.n_seen if self.n_seen <= len(self.places) else 0
        end = high
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.times[middle] < time else (low, middle)
        while low < end and self.times[low] == time:
            if self.marks[low] == mark:
                self.first_id = id_ - low
                return low
            low += 1
        return NOWHERE

    @kernel
    def _entry(self, place: int) -> int:
        entry = place % len(self.places)
        return entry if 0 <= place < self.n_seen and self.places[entry] == place else NOWHERE

    @kernel
    def _is_ripe(self, place: int) -> bool:
        n_back = 0
        for back in range(_COHORT):
            entry = self._entry(place - back * self.stride)
            n_back += entry != NOWHERE and self.classes[entry] != NO_CLASS
        return n_back * self.n_seen >= _COHORT * self.n_back

    @kernel
    def _teach(self, place: int, experience: float) -> None:
        """What the experts said when they knew far less than now counts for little."""
        entry = self._entry(place)
        if entry == NOWHERE or self.classes[entry] == self.taught[entry]:
            return
        if self.experience[entry] > 0:
            weight = self.weights[entry] * (self.experience[entry] / experience) ** 2
            said = self.opinions[entry * self.n_experts : (entry + 1) * self.n_experts]
            class_, was = self.classes[entry], self.taught[entry]
            self.mixer.learn(place, said, class_, was, weight)
        self.taught[entry] = self.classes[entry]


@helper
def _mark(x: Vector) -> float:
    mark = 0.0
    for j in range(len(x)):
        if math.isfinite(x[j]):
            mark += x[j] / (j + math.pi) / len(x)
    return mark
