"""Every node that a tree of bounded depth could have, and the Bayesian average over such trees.

A *cell* is a set of tests, attribute = value. The cells of one set of attributes form a table.
A tree's prior makes each node a leaf with chance 1/2, and otherwise picks an unused attribute at
random. Leaves have a Dirichlet prior. The sum over trees then factors over cells (Buntine 1992).
"""

import math
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.compiled import allocating_kernel

DIRICHLET = 0.5
SPLIT = 0.5
NEGLIGIBLE = 0.005  # cells with less posterior probability are left out of the average
_MOST_COUNTS = 400_000  # cells times classes
_MOST_TABLES = 2_000


class Lattice(NamedTuple):
    """Tables, the shallowest first, and the splits that lead from each to deeper ones."""

    first_cell: Ints  # [table], and one past the last cell
    strides: Ints  # [table, attribute]; 0 where the table does not test it
    first_split: Ints  # [table], and one past the last split
    splits: Ints  # [split]: the deeper table, the attribute's stride in it, and its values


@lru_cache(maxsize=4)
def lattice_for(sizes: tuple[int, ...], n_classes: int) -> Lattice:
    """Return the deepest lattice that fits the limits, and one of depth 1 at least."""
    usable = [attribute for attribute, size in enumerate(sizes) if size > 1]
    cells: dict[tuple[int, ...], int] = {(): 1}
    for depth in range(1, len(usable) + 1):
        if depth > 1 and len(cells) + math.comb(len(usable), depth) > _MOST_TABLES:
            break
        deeper = {t: math.prod(sizes[a] for a in t) for t in combinations(usable, depth)}
        if depth > 1 and (sum(cells.values()) + sum(deeper.values())) * n_classes > _MOST_COUNTS:
            break
        cells |= deeper
    number = {tested: table for table, tested in enumerate(cells)}
    strides = np.zeros((len(cells), len(sizes)), np.intp)
    for tested, table in number.items():
        strides[table, list(tested)] = np.cumprod([1, *(sizes[a] for a in tested)])[:-1]
    splits, first_split = [], [0]
    for tested in cells:
        for attribute in usable:
            if (longer := tuple(sorted((*tested, attribute)))) in number:
                table = number[longer]
                splits.append((table, strides[table, attribute], sizes[attribute]))
        first_split.append(len(splits))
    first_cell = np.cumsum([0, *cells.values()])
    return Lattice(
        first_cell, strides, np.array(first_split), np.array(splits, np.intp).reshape(-1, 3)
    )


@allocating_kernel
def count(lattice: Lattice, columns: Array, classes: Ints, weights: Floats, counts: Floats) -> None:
    """Count each class in each cell: from the examples, or else from a deeper table."""
    first_cell, strides, first_split, splits = lattice
    n_classes, flat = counts.shape[1], counts.reshape(-1)
    places = np.empty(len(classes), np.uint32)
    for table in range(len(strides) - 1, -1, -1):
        own = flat[first_cell[table] * n_classes : first_cell[table + 1] * n_classes]
        if first_split[table] < first_split[table + 1]:
            deeper, stride, size = splits[first_split[table + 1] - 1]
            run, at = stride * n_classes, first_cell[deeper] * n_classes
            for start in range(0, len(own), run):
                for _ in range(size):
                    for step in range(run):
                        own[np.uintp(start + step)] += flat[np.uintp(at + step)]
                    at += run
            continue
        for row in range(len(classes)):
            places[row] = classes[row]
        for attribute in range(len(columns)):
            step_size = np.uint32(strides[table, attribute] * n_classes)
            if step_size > 0:
                for row in range(len(classes)):
                    places[row] += step_size * columns[attribute, row]
        for row in range(len(classes)):
            own[places[row]] += weights[row]


@allocating_kernel
def log_evidence(counts: Floats, evidence: Floats) -> None:
    """Fill in the log probability of each cell's classes, were the cell a leaf."""
    priors = (DIRICHLET, DIRICHLET * counts.shape[1])
    known = np.zeros((2, 256))
    for n in range(255):
        for kind in range(2):
            known[kind, n + 1] = known[kind, n] + math.log(priors[kind] + n)

    def log_rising(kind: int, n: float) -> float:
        if n < 256 and n == int(n):
            return known[kind, np.uintp(int(n))]
        return math.lgamma(priors[kind] + n) - math.lgamma(priors[kind])

    for cell in range(len(counts)):
        total = log_chance = 0.0
        for label in range(counts.shape[1]):
            total += counts[cell, label]
            log_chance += log_rising(0, counts[cell, label])
        evidence[cell] = log_chance - log_rising(1, total)


@allocating_kernel
def posterior(lattice: Lattice, as_leaf: Floats, as_subtree: Floats, chances: Floats) -> None:
    """Fill in each cell's posterior probability of being a leaf of the tree.

    `as_subtree` starts as a copy of `as_leaf`, the log evidence, and `chances` as zeros.
    """
    first_cell, strides, first_split, splits = lattice
    for table in range(len(strides) - 1, -1, -1):
        own_splits = splits[first_split[table] : first_split[table + 1]]
        first, n_cells = first_cell[table], first_cell[table + 1] - first_cell[table]
        if not len(own_splits):
            continue
        terms = np.full((len(own_splits), n_cells), math.log(SPLIT / len(own_splits)))
        for split in range(len(own_splits)):
            deeper, stride, size = own_splits[split]
            at = first_cell[deeper]
            for start in range(0, n_cells, stride):
                for _ in range(size):
                    for step in range(stride):
                        terms[split, np.uintp(start + step)] += as_subtree[np.uintp(at + step)]
                    at += stride
        for cell in range(n_cells):
            largest = stop = as_leaf[first + cell] + math.log(1 - SPLIT)
            for split in range(len(own_splits)):
                largest = max(largest, terms[split, cell])
            total = math.exp(stop - largest)
            for split in range(len(own_splits)):
                total += math.exp(terms[split, cell] - largest)
            as_subtree[first + cell] = largest + math.log(total)

    chances[0] = 1.0  # of being a node, until the cell's turn comes
    for table in range(len(strides)):
        own_splits = splits[first_split[table] : first_split[table + 1]]
        for cell in range(first_cell[table], first_cell[table + 1] if len(own_splits) else 0):
            if chances[cell] >= NEGLIGIBLE:
                place = cell - first_cell[table]
                for split in range(len(own_splits)):
                    deeper, stride, size = own_splits[split]
                    child = first_cell[deeper] + place // stride * stride * size + place % stride
                    log_odds = -as_subtree[cell]
                    for value in range(size):
                        log_odds += as_subtree[child + value * stride]
                    chance = chances[cell] * math.exp(log_odds) * SPLIT / len(own_splits)
                    for value in range(size):
                        chances[child + value * stride] += chance
                chances[cell] *= math.exp(as_leaf[cell] - as_subtree[cell]) * (1 - SPLIT)


@allocating_kernel
def add_votes(has_value: Array, tests: Ints, votes: Floats, totals: Floats) -> None:
    """Add each cell's votes to the rows that pass its tests.

    `has_value[test]` has a bit for each row. A negative test is no test.
    """
    passing = np.empty(has_value.shape[1], np.uint64)
    for cell in range(len(tests)):
        for word in range(len(passing)):
            passing[word] = has_value[-1, word]
        for test in tests[cell]:
            for word in range(len(passing) if test >= 0 else 0):
                passing[word] &= has_value[test, word]
        for word in range(len(passing)):
            bits = passing[word]
            while bits:
                lowest = bits & ~(bits - np.uint64(1))
                bits ^= lowest
                place = (np.float64(lowest).view(np.int64) >> 52) - 1023  # the float's exponent
                row = np.uintp(64 * word + place)
                for label in range(votes.shape[1]):
                    totals[row, label] += votes[cell, label]
