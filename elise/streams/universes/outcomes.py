"""The class probabilities of rules: drawn to a Bayes rate, then shuffled to wanted XCRs."""

from collections.abc import Sequence

import numpy as np

from elise.core.arrays import Floats

_SPREAD = 0.15
_DECIMALS = 6
_STEPS = 3_000


def rounded(rows: Floats) -> Floats:
    """Return distributions, one a row, in numbers short enough to read in a file.

    >>> rounded(np.array([[1, 1, 1]]) / 3).tolist()
    [[0.333333, 0.333334, 0.333333]]
    """
    units = np.diff(np.rint(rows.cumsum(axis=1) * 10**_DECIMALS), prepend=0)
    return units / 10**_DECIMALS


def draw_outcomes(
    coverage: Floats, n_classes: int, bayes_rate: float, rng: np.random.Generator
) -> Floats:
    """Return class probabilities for rules whose largest ones average to the Bayes rate."""
    offsets = rng.uniform(-_SPREAD, _SPREAD, len(coverage))
    offsets -= coverage @ offsets
    room_up, room_down = 1 - bayes_rate, 0.9 * (bayes_rate - 1 / n_classes)
    offsets *= min(1, room_up / max(offsets.max(), 1e-9), room_down / max(-offsets.min(), 1e-9))
    majority = np.minimum(bayes_rate + offsets, 1)[:, None]

    # Under one half, a majority could be overtaken. The rest are then drawn towards their mean.
    even = (1 - majority) / (n_classes - 1)
    uneven = (1 - majority) * rng.dirichlet(np.ones(n_classes - 1), len(coverage)) - even
    excess = np.maximum(uneven.max(axis=1, keepdims=True), 1e-12)
    rest = even + uneven * np.minimum(1, 0.99 * (majority - even) / excess)
    return rng.permuted(rounded(np.hstack([majority, rest])), axis=1)


def shuffle_outcomes(
    outcomes: Floats,
    answers: Floats,
    wanted: Floats,
    tolerance: float,
    twigs: Sequence[Sequence[int]],
    rng: np.random.Generator,
) -> tuple[Floats, bool]:
    """Shuffle the classes of one rule at a time, keeping each change unless the cost rises.

    The cost is the error in the XCRs beyond the tolerance, plus one point for each twig whose
    rules share a best class, since that split would be idle. `answers` holds `rates.answers` for
    each earlier universe. Return the outcomes, and whether the cost fell to nothing.
    """
    outcomes = outcomes.copy()
    best = outcomes.argmax(axis=1).tolist()
    parts = np.einsum("urc,rc->ru", answers, outcomes).tolist()
    errors = (np.sum(parts, axis=0) - wanted).tolist()
    twig_of = {rule: twig for twig in twigs for rule in twig}

    def miss(errors: list[float]) -> float:
        return sum(max(abs(error) - tolerance, 0) for error in errors)

    def idle(twig: Sequence[int]) -> bool:
        return len({best[rule] for rule in twig}) == 1

    steps = max(_STEPS, 10 * len(outcomes))
    rules = rng.integers(len(outcomes), size=steps)
    proposals = rng.permuted(outcomes[rules], axis=1)
    new_parts = np.einsum("usc,sc->su", answers[:, rules], proposals).tolist()
    new_best = proposals.argmax(axis=1).tolist()
    missed, n_idle = miss(errors), sum(map(idle, twigs))
    for step, rule in enumerate(rules.tolist()):
        if missed == 0 and n_idle == 0:
            break
        twig, former = twig_of.get(rule, ()), best[rule]
        was_idle, best[rule] = idle(twig), new_best[step]
        more_idle = idle(twig) - was_idle
        moves = zip(errors, parts[rule], new_parts[step], strict=True)
        moved = [error - old + new for error, old, new in moves]
        if miss(moved) + 0.01 * more_idle <= missed:
            errors, missed, n_idle = moved, miss(moved), n_idle + more_idle
            outcomes[rule], parts[rule] = proposals[step], new_parts[step]
        else:
            best[rule] = former
    return outcomes, missed == 0 and n_idle == 0
