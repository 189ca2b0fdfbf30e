"""The experts together: what they make of an example, and how they take in a label."""

import math

import numpy as np

from elise.core.compiled import kernel
from elise.core.parts import Integers, Matrix, Part, Vector, integers
from elise.learners.forest.dice import Dice
from elise.learners.forest.grove import Fading, Grove
from elise.learners.forest.ledger import OpinionLedger
from elise.learners.forest.mixer import Mixer
from elise.learners.forest.neighbours import Neighbours
from elise.learners.forest.network import Network
from elise.learners.forest.rates import Rates, fill_rates
from elise.learners.forest.splitting import Splitter
from elise.learners.forest.store import MOST_EXAMPLES, NOWHERE, ExampleStore
from elise.learners.protocol import Context

# The first row of each expert's opinions, and the trust that each row starts with
OVERALL, RECENT, SHORT, MIDDLE, LONG, NETWORK, NEIGHBOURS, CUT = 0, 1, 3, 4, 6, 8, 9, 10
_PRIOR = (1.0, 0.0, 0.0, 0.16, 0.16, 0.0, 0.16, 0.16, 0.2, 0.1, 0.1)

_REPLAYS = 4  # stored examples that the network sees again, for each label
_LEAST_LIFT = 0.05  # no expert can rule a class out
_LEAST_RATE = 1e-4
_TRIAL = 20.0  # ripe labels


class Experts(Part):
    """The overall rates give their logarithm. Every other expert gives that of its *lift*: its
    probability of a class, over that class's rate among the labels that it learned from. So an
    expert that has mostly seen the quickest class does not pass that bias on.

    Classes are numbered as their first labels come, so that their names decide nothing.
    """

    store: ExampleStore
    dice: Dice
    rates: Rates
    short: Grove
    middle: Grove
    long: Grove
    network: Network
    neighbours: Neighbours
    mixer: Mixer
    ledger: OpinionLedger

    window: float
    budget: float
    class_of_rank: Integers
    n_classes_seen: int
    n_labels: int
    say: float  # of the lifts, from 0 to 1
    unknown: float  # the share of examples that may be of classes which have not come back yet

    # Scratch
    opinions: Matrix
    base_rates: Matrix

    def __init__(self, context: Context) -> None:
        schema, n_classes = context.schema, len(context.classes)
        self.store = ExampleStore(len(schema.attributes), context.window_examples)
        self.dice, self.rates = Dice(context.rng), Rates(n_classes)
        splitter = Splitter(schema, self.store, self.dice)
        self.short = Grove(splitter, 256, 2, Fading(64, 1))
        self.middle = Grove(splitter, 2048, 8, Fading(256, 1), Fading(8, 0.5))
        self.long = Grove(splitter, MOST_EXAMPLES, 4, Fading(1024, 1), Fading(math.inf, 2))
        self.network = Network(schema, context.rng)
        self.neighbours = Neighbours(self.network)
        self.mixer = Mixer(np.array(_PRIOR), n_classes)
        self.ledger = OpinionLedger(self.mixer, first_id=context.n_initial + 1)
        self.window = math.inf if context.window is None else context.window
        self.budget = context.budget
        self.class_of_rank = integers(context.tie_order)
        self.opinions, self.base_rates = np.zeros((2, len(_PRIOR), n_classes))

    @kernel
    def consult(self, x: Vector, cut_chances: Vector, cut_rates: Vector) -> float:
        """Fill in `opinions`, and return the weight of the labels near `x`."""
        said, base, n_classes = self.opinions, self.base_rates, len(self.class_of_rank)
        for expert in range(len(said)):
            for rank in range(n_classes):
                said[expert, rank] = base[expert, rank] = 0
        fill_rates(self.rates.overall, said[OVERALL])
        fill_rates(self.rates.recent[0], said[RECENT])
        fill_rates(self.rates.recent[1], said[RECENT + 1])
        self.short.estimate(x, said[SHORT:], base[SHORT:])
        self.middle.estimate(x, said[MIDDLE:], base[MIDDLE:])
        near = self.long.estimate(x, said[LONG:], base[LONG:])
        self.network.estimate(x, said[NETWORK])
        self.neighbours.estimate(x, self.store.oldest(), said[NEIGHBOURS], base[NEIGHBOURS])
        for rank in range(n_classes):
            overall = said[OVERALL, rank]
            base[RECENT, rank] = base[RECENT + 1, rank] = base[NETWORK, rank] = overall
            said[CUT, rank], base[CUT, rank] = cut_chances[rank], cut_rates[rank]
            said[OVERALL, rank] = math.log((1 - self.unknown) * overall + self.unknown / n_classes)
            for expert in range(RECENT, len(said)):
                lift = (said[expert, rank] + _LEAST_RATE) / (base[expert, rank] + _LEAST_RATE)
                said[expert, rank] = math.log(lift + _LEAST_LIFT) if self.n_classes_seen > 1 else 0
        return near

    @kernel
    def take_label(
        self, id_: int, x: Vector, class_: int, weight: float, classified_at: float,
        arrived_at: float, corrects: bool,
    ) -> None:  # fmt: skip
        store, rank = self.store, self._rank(class_)
        self.n_labels += 1
        self.ledger.settle(id_, x, classified_at, rank, weight, corrects, float(self.n_labels))
        slot = store.find(id_) if corrects else NOWHERE
        if slot == NOWHERE:
            slot = store.add(id_, x, classified_at)
            self.network.measure(x)
        else:
            self._count(id_, x, store.classes[slot], -store.weights[slot])
        store.label(slot, rank, weight, arrived_at, corrects)
        self._count(id_, x, rank, weight)
        self.neighbours.put(id_, x, rank, weight, corrects)
        for replay in range(_REPLAYS + 1):
            seen = store.order[store.start + self.dice.below(store.stop - store.start)]
            seen = slot if replay == _REPLAYS else seen
            self.network.train(store.codes[seen], store.classes[seen], store.weights[seen])
        store.forget(-math.inf)

    @kernel
    def end_episode(self, now: float, n_labels: int) -> None:
        self.store.forget(now - self.window)
        self.short.regrow(n_labels)
        self.middle.regrow(n_labels)
        self.long.regrow(n_labels)
        ledger, evidence = self.ledger, self.mixer.evidence
        # Where classes come back at different paces, an attribute that tells the time seems to
        # tell the class. So lifts count only once the mixer has tried them.
        self.say = evidence / (evidence + _TRIAL) if ledger.pace.differs else 1.0
        self.unknown = 0.0
        if self.n_classes_seen < 2 and ledger.n_back:
            self.unknown = max(0.0, 1 - ledger.n_back / (self.budget * (ledger.last_back + 1)))

    @kernel
    def _count(self, id_: int, x: Vector, rank: int, weight: float) -> None:
        self.rates.count(id_, rank, weight)
        self.short.count(id_, x, rank, weight)
        self.middle.count(id_, x, rank, weight)
        self.long.count(id_, x, rank, weight)

    @kernel
    def _rank(self, class_: int) -> int:
        order, rank = self.class_of_rank, 0
        while order[rank] != class_:
            rank += 1
        if rank >= self.n_classes_seen:
            order[rank], order[self.n_classes_seen] = order[self.n_classes_seen], class_
            rank = self.n_classes_seen
            self.n_classes_seen += 1
        return rank
