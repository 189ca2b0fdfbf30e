"""A few trees on one window, whose counts fade with the age of their examples."""

import math
from typing import NamedTuple

import numpy as np

from elise.core.compiled import helper, kernel
from elise.core.parts import Integers, Matrix, Part, Vector
from elise.learners.forest.splitting import (
    ATTRIBUTE,
    FIRST_CHILD,
    HIGH,
    LEAF,
    LOW,
    MOST_DEPTH,
    MOST_NODES,
    Splitter,
    passes,
)

N_TREES = 6
_REGROWN_IN_A_WINDOW = 6
_MOST_COUNTS = 2**19  # of a tree and a memory
_MOST_DOUBLINGS = 400  # of a new label's weight, before all counts are scaled back


class Fading(NamedTuple):
    """One way to count a grove's examples, which makes one expert."""

    half_life: float  # in examples classified
    mass: float  # a node of this weight is trusted by half, and its parent has the rest


class Grove(Part):
    """Every label is counted at once, and the trees are regrown in turn as labels come.

    Rather than fade all counts, it gives later examples more weight: 1 at the id `origin`.
    """

    splitter: Splitter
    window: int
    least: int  # examples in a node that is split
    half_lives: Vector
    masses: Vector
    n_classes: int

    room: int  # rows for each tree, in both tables
    nodes: Matrix
    counts: Matrix  # for each memory, a column for each class and one for their total
    sizes: Integers
    oldest: Integers  # a tree counts the examples from this id on
    origin: int
    newest: int
    n_owed: float  # trees to regrow
    next_tree: int

    # Scratch
    weights: Vector
    path: Integers

    def __init__(self, splitter: Splitter, window: int, least: int, *memories: Fading) -> None:
        self.splitter, self.window, self.least = splitter, window, least
        self.half_lives, self.masses = np.array(memories, float).T.copy()
        self.n_classes = len(splitter.totals)
        self.room = min(window, MOST_NODES, _MOST_COUNTS // self.n_classes)
        self.nodes = np.zeros((N_TREES * self.room, 4))
        self.counts = np.zeros((N_TREES * self.room, len(memories) * (self.n_classes + 1)))
        self.sizes, self.oldest = np.ones(N_TREES, np.int64), np.zeros(N_TREES, np.int64)
        self.weights, self.path = np.zeros(len(memories)), np.zeros(MOST_DEPTH + 1, np.int64)

    @kernel
    def count(self, id_: int, x: Vector, class_: int, weight: float) -> None:
        """Count an example in every tree. A negative weight takes it out again."""
        self.newest = max(self.newest, id_)
        for memory in range(len(self.weights)):
            if id_ - self.origin > _MOST_DOUBLINGS * self.half_lives[memory]:
                self._move_origin(id_)
        self._weigh(id_, weight)
        for tree in range(N_TREES):
            if id_ >= self.oldest[tree]:
                for node in self.path[: self._walk(tree, x)]:
                    _add(self.counts[node], class_, self.weights, self.n_classes)

    @kernel
    def regrow(self, n_labels: int) -> None:
        """Regrow the trees whose turn has come, now that so many more labels are in."""
        store = self.splitter.store
        n_examples = min(self.window, store.stop - store.start + 8)  # not all trees for one label
        self.n_owed = min(self.n_owed + n_labels * _REGROWN_IN_A_WINDOW / n_examples, N_TREES)
        while self.n_owed >= 1 and store.stop > store.start:
            self._regrow(self.next_tree, max(store.start, store.stop - self.window))
            self.next_tree = (self.next_tree + 1) % N_TREES
            self.n_owed -= 1

    @kernel
    def estimate(self, x: Vector, chances: Matrix, rates: Matrix) -> float:
        """Add each memory's probabilities for `x` to `chances`, and those of the root to `rates`.

        A node of weight N is trusted by N / (N + mass), and each node on the path gets the trust
        that its child lacks. Return the mean weight of a leaf in the last memory.
        """
        n_classes, path, leaf_weight = self.n_classes, self.path, 0.0
        self._weigh(self.newest, 1.0)
        for tree in range(N_TREES):
            depth = self._walk(tree, x)
            for memory in range(len(self.weights)):
                unit, first = self.weights[memory], memory * (n_classes + 1)
                mass, trusted = self.masses[memory] * unit, 0.0
                for level in range(depth - 1, -1, -1):
                    counts = self.counts[path[level], first:]
                    total = counts[n_classes]
                    if total > 0:
                        trust = max(trusted, total / (total + mass))
                        share, trusted = (trust - trusted) / (total * N_TREES), trust
                        for class_ in range(n_classes):
                            chances[memory, class_] += share * counts[class_]
                root = self.counts[path[0], first:]
                share, even = 1 / (root[n_classes] + mass), (1 - trusted) / n_classes
                for class_ in range(n_classes):
                    chances[memory, class_] += even / N_TREES
                    rates[memory, class_] += (share * root[class_] + even) / N_TREES
            leaf_weight += self.counts[path[depth - 1], -1] / self.weights[-1]
        return leaf_weight / N_TREES

    @kernel
    def _walk(self, tree: int, x: Vector) -> int:
        """Fill `path` with the rows of the nodes that `x` passes, and return their number."""
        nodes, path, root = self.nodes, self.path, tree * self.room
        node, depth = root, 1
        path[0] = root
        while nodes[node, FIRST_CHILD] != LEAF:
            is_in = passes(x[int(nodes[node, ATTRIBUTE])], nodes[node, LOW], nodes[node, HIGH])
            node = path[depth] = root + int(nodes[node, FIRST_CHILD]) + 1 - is_in
            depth += 1
        return depth

    @kernel
    def _regrow(self, tree: int, first: int) -> None:
        store, root = self.splitter.store, tree * self.room
        nodes, counts = self.nodes[root : root + self.room], self.counts[root:]
        size = self.sizes[tree] = self.splitter.grow(nodes, first, self.least)
        self.oldest[tree] = store.ids[store.order[first]] if first > store.start else 0
        for node in range(size):
            for column in range(counts.shape[1]):
                counts[node, column] = 0
        for slot in store.order[first : store.stop]:
            depth = self._walk(tree, store.codes[slot])
            self._weigh(store.ids[slot], store.weights[slot])
            leaf = self.counts[self.path[depth - 1]]
            _add(leaf, store.classes[slot], self.weights, self.n_classes)
        for node in range(size - 1, -1, -1):
            child = int(nodes[node, FIRST_CHILD])
            if child != LEAF:
                for column in range(counts.shape[1]):
                    counts[node, column] = counts[child, column] + counts[child + 1, column]

    @kernel
    def _weigh(self, id_: int, weight: float) -> None:
        for memory in range(len(self.weights)):
            doublings = (id_ - self.origin) / self.half_lives[memory]
            self.weights[memory] = weight * math.exp(math.log(2) * doublings)

    @kernel
    def _move_origin(self, id_: int) -> None:
        earlier, self.origin = self.origin, id_
        self._weigh(earlier, 1.0)
        for tree in range(N_TREES):
            for node in range(tree * self.room, tree * self.room + self.sizes[tree]):
                for column in range(self.counts.shape[1]):
                    self.counts[node, column] *= self.weights[column // (self.n_classes + 1)]


@helper
def _add(counts: Vector, class_: int, weights: Vector, n_classes: int) -> None:
    """Add to a node's counts. Rounding never takes a count below zero."""
    for memory in range(len(weights)):
        first = memory * (n_classes + 1)
        added = max(weights[memory], -counts[first + class_])
        counts[first + class_] += added
        counts[first + n_classes] += added
