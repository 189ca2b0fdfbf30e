"""How strongly the labels say that the concept changed at some classification time.

Late labels make the newest examples an unfair sample: if defaults are reported sooner than
repayments, the newest loans are all defaults. So an example is compared only with its *peers*:
the examples in the same leaf, no newer than itself, whose labels came quickly enough that they
would be here too had they been classified when it was. Without drift, its class is a draw from
its peers' classes, however latency and filters depend on class and attributes. This is the
log-rank test for truncated data, run backwards in time.
"""

from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.core.compiled import allocating_kernel

_DEGREES_OF_FREEDOM = 12  # as in a table of four classes, for which 30 nats was chosen
_BLOCKS = 64  # candidate cuts are first tried this far apart, and closer among the newest examples
_GROWTH = 1.12
_FINE_BLOCKS = 256  # then this many are tried around the best


class Cases(NamedTuple):
    """Labelled examples in classification order."""

    ids: Ints
    n_initial: int
    ages: Floats
    latencies: Floats
    corrected: Mask  # the label replaced a provisional one
    weights: Floats
    leaves: Ints  # peers share one
    predicted: Ints
    outcomes: Ints  # equal to `predicted` where the tree is right
    n_outcomes: int


class Tables(NamedTuple):
    """Counts of [block, group of leaves, predicted, outcome]."""

    observed: Floats
    expected: Floats


def find_change(cases: Cases, evidence: float) -> int:
    """Return how many cases come before a change of concept, or 0 without enough evidence."""
    by_latency = cases.latencies.argsort()
    starts = _coarse_starts(cases.ages)
    any_change, fall = _scores(tabulate(cases, starts, by_latency))
    if max(any_change.max(initial=0), 2 * fall.max(initial=0)) < evidence:
        return cases.n_initial if _excess_over_initial(cases) >= evidence else 0
    best = 1 + int((any_change + fall).argmax())
    low, high = np.append(starts, [len(cases.ages) - 1] * 2)[[max(best - 2, 0), best + 2]]
    near = np.linspace(low, high, _FINE_BLOCKS).astype(np.intp)
    starts = _whole_times(cases.ages, np.append(near, [0, starts[best]]))
    any_change, fall = _scores(tabulate(cases, starts, by_latency))
    return int(starts[1 + (any_change + fall).argmax()])


def tabulate(cases: Cases, starts: Ints, by_latency: Ints) -> Tables:
    """Count the outcomes in blocks that begin at `starts`, and those that peers would give."""
    k = cases.n_outcomes
    # With few classes there is room to keep leaves apart, whose changes might otherwise cancel.
    n_groups = max(1, _DEGREES_OF_FREEDOM // max(k * (k - 1), 1))
    tables = Tables(*np.zeros((2, len(starts), n_groups, k, k)))
    n_leaves = cases.leaves.max() + 1
    groups = (np.bincount(cases.leaves) > 0).cumsum() % n_groups
    peers = np.zeros((n_leaves, k + 1))
    _sweep(cases, by_latency, starts, groups, *_provisional(cases), peers, *tables)
    return tables


def _provisional(cases: Cases) -> tuple[float, int]:
    """Return the wait before a provisional label, and its class. No first label comes later."""
    if not cases.corrected.any():
        return np.inf, 0
    latest = np.where(cases.corrected, -1, cases.latencies).argmax()
    return float(cases.latencies[latest]), int(cases.outcomes[latest])


@allocating_kernel
def _sweep(
    cases: Cases,
    by_latency: Ints,
    starts: Ints,
    groups: Ints,
    wait: float,
    assumed: int,
    peers: Floats,
    observed: Array,
    expected: Array,
) -> None:
    """Go from the oldest case to the newest, keeping count of each leaf's peers.

    A peer whose correction would not be here yet moves to the last column of `peers`, which
    counts for the assumed class for as long as the provisional label would be here.
    """
    _, _, ages, latencies, corrected, weights, leaves, predicted, outcomes, k = cases
    n_joined, slowest, block = 0, len(ages) - 1, 0
    for row in range(len(ages)):
        while slowest >= 0 and latencies[by_latency[slowest]] >= ages[row]:
            peer = by_latency[slowest]
            if peer < n_joined:
                peers[leaves[peer], outcomes[peer]] -= weights[peer]
                peers[leaves[peer], k] += weights[peer] * corrected[peer]
            slowest -= 1
        while n_joined < len(ages) and ages[n_joined] >= ages[row]:
            peers[leaves[n_joined], outcomes[n_joined]] += weights[n_joined]
            n_joined += 1
        if block + 1 < len(starts) and row == starts[block + 1]:
            block += 1
        leaf, group = leaves[row], groups[leaves[row]]
        total = n_assumed = peers[leaf, k] * (ages[row] > wait)
        for outcome in range(k):
            total += peers[leaf, outcome]
        share = weights[row] / total
        for outcome in range(k):
            expected[block, group, predicted[row], outcome] += share * peers[leaf, outcome]
        expected[block, group, predicted[row], assumed] += share * n_assumed
        observed[block, group, predicted[row], outcomes[row]] += weights[row]


def _coarse_starts(ages: Floats) -> Ints:
    """Return the first rows of blocks, which grow finer towards the end."""
    step = max(len(ages) / _BLOCKS, 1)
    near_end = _GROWTH ** np.arange(np.log(step / (_GROWTH - 1)) / np.log(_GROWTH))
    rows = np.concatenate([np.arange(0, len(ages), step), np.maximum(len(ages) - near_end, 0)])
    return _whole_times(ages, rows.astype(np.intp))


def _whole_times(ages: Floats, rows: Ints) -> Ints:
    """Return the first row of each row's time, once each. No cut falls within a time."""
    return np.unique(len(ages) - ages[::-1].searchsorted(ages[rows], side="right"))


def _scores(tables: Tables) -> tuple[Floats, Floats]:
    """Return two log-likelihood ratios, in nats, for a cut before each block but the first.

    The first is for any change in the table of predicted against true class. The second is for
    a fall in accuracy alone: it has one degree of freedom, and so needs fewer examples.
    """
    observed, expected = (table[:0:-1].cumsum(axis=0)[::-1] for table in tables)
    total = observed.sum(axis=(1, 2, 3))
    right, hoped = (np.einsum("bgcc->b", table) for table in (observed, expected))
    fall = _deviance(right, hoped) + _deviance(total - right, total - hoped)
    return _deviance(observed, expected).sum(axis=(1, 2, 3)), np.where(right < hoped, fall, 0.0)


def _excess_over_initial(cases: Cases) -> float:
    """Return the evidence, in nats, that the stream differs from the initial examples.

    Delays and filters only take labels away. So the evidence is in those pairs of predicted and
    true class that have come back *more* often, for each example classified, than at first.
    """
    n_initial, ages = cases.n_initial, cases.ages
    if n_initial in (0, len(ages)) or ages[n_initial - 1] == ages[n_initial]:
        return 0.0
    cells = cases.predicted * cases.n_outcomes + cases.outcomes
    sides = slice(n_initial), slice(n_initial, None)
    counts = np.array([np.bincount(cells[s], cases.weights[s], cases.n_outcomes**2) for s in sides])
    classified = np.array([[cases.ids[side][-1] - cases.ids[side][0] + 1] for side in sides])
    expected = classified * counts.sum(axis=0) / classified.sum()
    return float(_deviance(counts, expected).sum(axis=0)[counts[1] > expected[1]].sum())


def _deviance(observed: Array, expected: Floats) -> Floats:
    tiny = 1e-9  # also covers rounding below zero
    return observed * np.log((observed + tiny) / (np.maximum(expected, 0) + tiny))
