"""Growing the tests of one randomised tree."""

import math

import numpy as np

from elise.core.compiled import helper, kernel
from elise.core.parts import Flags, Integers, Matrix, Part, Vector
from elise.learners.forest.dice import Dice
from elise.learners.forest.store import ExampleStore
from elise.streams.schema import Schema

MOST_NODES = 4096
MOST_DEPTH = 20
LEAF = 0  # in place of a first child, which the root never is
# The columns of a node. Its test is passed by a value from LOW to HIGH, so never by a missing one.
ATTRIBUTE, LOW, HIGH, FIRST_CHILD = range(4)

_MOST_EXAMPLES = 8192  # of a tree
_JUDGES = 64  # examples of a node, on which its tests are compared
_TESTS = 8
_COMMON_FOR_OTHERS, _COMMON_AT_LEAST = 3, 64


@helper
def passes(value: float, low: float, high: float) -> bool:
    return (value >= low) & (value <= high)


class Splitter(Part):
    """At each node it draws a few tests from the examples, and keeps the best by Gini impurity."""

    store: ExampleStore
    dice: Dice
    nominal: Flags

    # Scratch
    slots: Integers  # of the examples. Each node's are a stretch of these.
    starts: Integers
    stops: Integers
    depths: Integers
    totals: Vector
    passed: Vector
    judges_classes: Integers
    judges_weights: Vector

    def __init__(self, schema: Schema, store: ExampleStore, dice: Dice) -> None:
        self.store, self.dice = store, dice
        self.nominal = np.array([attribute.nominal for attribute in schema.attributes], bool)
        self.slots = np.zeros(store.capacity, np.int64)
        self.starts, self.stops, self.depths = np.zeros((3, MOST_NODES), np.int64)
        self.totals, self.passed = np.zeros((2, len(schema.classes)))
        self.judges_classes, self.judges_weights = np.zeros(_JUDGES, np.int64), np.zeros(_JUDGES)

    @kernel
    def grow(self, nodes: Matrix, first: int, least: int) -> int:
        """Grow a tree on the store from position `first`, and return its number of nodes.

        Nodes of under `least` examples are not split. Children come after their parents.
        """
        starts, stops, depths = self.starts, self.stops, self.depths
        starts[0], stops[0], depths[0] = 0, self._sample(first), 0
        node, n_nodes = 0, 1
        while node < n_nodes:
            start, stop, test = starts[node], stops[node], nodes[node]
            test[FIRST_CHILD] = LEAF
            has_room = n_nodes + 2 <= len(nodes) and depths[node] < MOST_DEPTH
            if has_room and stop - start >= least and self._choose(test, start, stop):
                middle = self._partition(test, start, stop)
                test[FIRST_CHILD] = n_nodes
                starts[n_nodes], stops[n_nodes] = start, middle
                starts[n_nodes + 1], stops[n_nodes + 1] = middle, stop
                depths[n_nodes] = depths[n_nodes + 1] = depths[node] + 1
                n_nodes += 2
            node += 1
        return n_nodes

    @kernel
    def _sample(self, first: int) -> int:
        """Fill `slots`, and return how many. A dominant class is thinned, or it would be all that
        the judges of a node ever show."""
        store, totals = self.store, self.totals
        order, classes = store.order[first : store.stop], store.classes
        for class_ in range(len(totals)):
            totals[class_] = 0
        common = 0
        for slot in order:
            totals[classes[slot]] += 1
            if totals[classes[slot]] > totals[common]:
                common = classes[slot]
        n_others = len(order) - totals[common]
        n_common = min(totals[common], _COMMON_FOR_OTHERS * n_others + _COMMON_AT_LEAST)
        share = _MOST_EXAMPLES / (n_others + n_common)
        common_share = min(share, 1.0) * n_common / totals[common]
        n_taken = 0
        for slot in order:
            self.slots[n_taken] = slot
            n_taken += self.dice.chance(common_share if classes[slot] == common else share)
        return n_taken

    @kernel
    def _choose(self, test: Vector, start: int, stop: int) -> bool:
        """Fill in the best of some random tests. Return False if none divides the classes."""
        n_judges = self._draw_judges(start, stop)
        if n_judges == 0 or len(self.nominal) == 0:
            return False
        codes, slots, dice = self.store.codes, self.slots[start:], self.dice
        classes, weights = self.judges_classes, self.judges_weights
        totals, passed = self.totals, self.passed
        best = 0.0
        for _ in range(_TESTS):
            j, one, other = dice.below(len(self.nominal)), dice.below(n_judges), 0
            for _ in range(4):  # a boundary most likely lies between examples of two classes
                other = dice.below(n_judges)
                if classes[other] != classes[one]:
                    break
            u, v = codes[slots[one], j], codes[slots[other], j]
            if math.isnan(u) or math.isnan(v):
                low, high = -math.inf, math.inf
            elif self.nominal[j]:
                low, high = u, u
            else:
                low, high = -math.inf, u / 2 + v / 2

            for class_ in range(len(passed)):
                passed[class_] = 0
            n_passed = 0
            for judge in range(n_judges):
                is_in = passes(codes[slots[judge], j], low, high)
                passed[classes[judge]] += is_in * weights[judge]
                n_passed += is_in
            purity = _purity(passed, totals)
            if 0 < n_passed < n_judges and purity > best:
                best, test[ATTRIBUTE], test[LOW], test[HIGH] = purity, j, low, high
        return best > 0

    @kernel
    def _draw_judges(self, start: int, stop: int) -> int:
        """Move a sample to the front and total its classes. Return its size, or 0 if pure."""
        store, slots, totals, classes = self.store, self.slots, self.totals, self.judges_classes
        for class_ in range(len(totals)):
            totals[class_] = 0
        n_judges, is_pure = min(stop - start, _JUDGES), True
        for judge in range(n_judges):
            at = start + judge
            if n_judges < stop - start:
                drawn = at + self.dice.below(stop - at)
                slots[at], slots[drawn] = slots[drawn], slots[at]
            classes[judge] = store.classes[slots[at]]
            self.judges_weights[judge] = store.weights[slots[at]]
            totals[classes[judge]] += store.weights[slots[at]]
            is_pure &= classes[judge] == classes[0]
        return 0 if is_pure else n_judges

    @kernel
    def _partition(self, test: Vector, start: int, stop: int) -> int:
        """Move the examples that pass to the front, and return where the others begin."""
        codes, slots = self.store.codes, self.slots
        j, low, high, middle = int(test[ATTRIBUTE]), test[LOW], test[HIGH], start
        for at in range(start, stop):
            slot = slots[at]
            slots[at], slots[middle] = slots[middle], slot
            middle += passes(codes[slot, j], low, high)
        return middle


@helper
def _purity(passed: Vector, totals: Vector) -> float:
    """Return the weight of a node less the weighted Gini impurity of its children."""
    weight_in = weight_out = squares_in = squares_out = 0.0
    for class_ in range(len(totals)):
        inside, outside = passed[class_], totals[class_] - passed[class_]
        weight_in, squares_in = weight_in + inside, squares_in + inside * inside
        weight_out, squares_out = weight_out + outside, squares_out + outside * outside
    return squares_in / weight_in + squares_out / weight_out
