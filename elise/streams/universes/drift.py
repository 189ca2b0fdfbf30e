"""New universes from old ones: other rules, another population, or a few rules relabelled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError, suggest
from elise.core.seeds import Seeds
from elise.streams.universes import rates
from elise.streams.universes.files import UniverseLike, read_universe
from elise.streams.universes.generate import (
    CONCENTRATION,
    check_between,
    check_whole,
    draw_factors,
    with_new_outcomes,
    with_new_rules,
)
from elise.streams.universes.outcomes import rounded, shuffle_outcomes
from elise.streams.universes.universe import (
    Factor,
    Universe,
    check_alike,
    check_cells,
    check_size,
)

Change: TypeAlias = Literal["rules", "population", "both"]

_XCR_TOLERANCE = 0.0002
_SHARE_TOLERANCE = 0.005
_ATTEMPTS = 12
_TILTS = 40
_TILT_STRENGTH = 10


def drift_universe(
    universe: UniverseLike,
    *,
    change: Change = "rules",
    xcr: float | None = None,
    against: Mapping[UniverseLike, float] | None = None,
    share: float | None = None,
    relabel: int | None = None,
    rules: int | None = None,
    length: float | None = None,
    bayes_rate: float | None = None,
    concentration: float | None = None,
    tolerance: float | None = None,
    seed: int = 1,
) -> Universe:
    """Return a universe with the same attributes and classes, after a drift.

    `change` says what drifts: the rules, the population (the chances of descriptions), or both.
    New rules are a fresh tree, with the old number of `rules` and `bayes_rate` unless given.
    `xcr` is the wanted accuracy of the old best classifier in the new universe, and `against`
    gives the same for earlier universes. A partial drift instead gives another best class to the
    rules that cover a `share` of the cases, or to `relabel` rules, and leaves the rest.

    >>> round(rates.xcr(read_universe("u1"), drift_universe("u1", xcr=0.4)), 3)
    0.4
    """
    old = read_universe(universe)
    targets = [(old, xcr)] if xcr is not None else []
    targets += [(read_universe(earlier), rate) for earlier, rate in (against or {}).items()]
    check_alike([old, *(earlier for earlier, _ in targets)])
    for _, rate in targets:
        check_between(0, 1, xcr=rate)
    check_between(0, 1, tolerance=tolerance or 0)
    check_whole(0, seed=seed)
    # Drifts of different universes differ, though they have one seed.
    rng = Seeds(seed).rng(f"drift {old.fingerprint}")
    shape = {"against": against or None, "rules": rules, "length": length, "bayes_rate": bayes_rate}

    new = replace(old, name=f"{old.name.removesuffix(' drifted')} drifted")
    if change not in get_args(Change):
        raise EliseError(f"change is {change!r}. {suggest(str(change), get_args(Change))}")
    if change == "rules":
        _refuse("A drift of the rules alone", concentration=concentration)
    else:
        new = _repopulated(new, CONCENTRATION if concentration is None else concentration, rng)
    if change == "population":
        _refuse("A drift of the population alone", share=share, relabel=relabel, **shape)
        return new if xcr is None else _tilted(new, xcr, _or(tolerance, _XCR_TOLERANCE))
    if share is not None:
        _refuse("A partial drift by share", xcr=xcr, relabel=relabel, **shape)
        return _relabelled(new, _covering(new, share, _or(tolerance, _SHARE_TOLERANCE), rng), rng)
    if relabel is not None:
        _refuse("A partial drift", xcr=xcr, **shape)
        check_whole(1, relabel=relabel)
        check_between(1, new.n_rules, relabel=relabel)
        return _relabelled(new, rng.choice(new.n_rules, relabel, replace=False), rng)
    candidates = _candidates(new, rules, length, bayes_rate, old.bayes_rate, rng)
    return _tuned(candidates, targets, _or(tolerance, _XCR_TOLERANCE), rng)


def _or(given: float | None, default: float) -> float:
    return default if given is None else given


def _refuse(what: str, **settings: object) -> None:
    for key, value in settings.items():
        if value is not None:
            raise EliseError(f"{what} has no use for {key}. Leave it out, or drift twice.")


def _candidates(
    universe: Universe,
    n_rules: int | None,
    length: float | None,
    bayes_rate: float | None,
    old_bayes_rate: float,
    rng: np.random.Generator,
) -> Iterator[tuple[Universe, list[list[int]]]]:
    """Yield fresh trees with their twigs, then the old conditions, which a mild drift needs."""
    count = universe.n_rules if n_rules is None else n_rules
    check_whole(1, rules=count)
    check_size(0, 0, 0, count)
    check_cells([factor.columns for factor in universe.factors], universe.sizes, count)
    relevant = {column: universe.sizes[column] for column in universe.relevant}
    rate = _or(bayes_rate, min(max(old_bayes_rate, 1 / len(universe.schema.classes)), 1))
    same_shape = count == universe.n_rules and length is None
    try:
        for _ in range(_ATTEMPTS if same_shape else 4 * _ATTEMPTS):
            yield with_new_rules(universe, relevant, count, length, rate, rng)
    except EliseError:
        if not same_shape:  # otherwise the old rules were written by hand, and are no tree
            raise
    for _ in range(_ATTEMPTS * same_shape):
        redrawn = with_new_outcomes(universe, rate, rng)
        ranks = np.argsort(np.argsort(-universe.outcomes, axis=1, kind="stable"), axis=1)
        outcomes = np.take_along_axis(-np.sort(-redrawn.outcomes, axis=1), ranks, axis=1)
        yield replace(redrawn, outcomes=outcomes), []


def _tuned(
    candidates: Iterator[tuple[Universe, list[list[int]]]],
    targets: Sequence[tuple[Universe, float]],
    tolerance: float,
    rng: np.random.Generator,
) -> Universe:
    """Return the first candidate whose classes can be shuffled to the wanted XCRs."""
    wanted = np.array([rate for _, rate in targets])
    misses = []
    for candidate, twigs in candidates:
        if wanted.max(initial=0) > candidate.bayes_rate + tolerance:
            raise EliseError(
                f"An XCR of {wanted.max():.4g} is out of reach: no classifier can pass the new "
                f"Bayes rate, {candidate.bayes_rate:.4g}. Ask for less, or raise that rate."
            )
        answers = np.array([rates.answers(earlier, candidate) for earlier, _ in targets])
        answers = answers.reshape(len(targets), *candidate.outcomes.shape)
        outcomes, met = shuffle_outcomes(candidate.outcomes, answers, wanted, tolerance, twigs, rng)
        if met:
            return replace(candidate, outcomes=outcomes)
        reached = (answers * outcomes).sum(axis=(1, 2))
        misses.append((np.abs(reached - wanted).max(initial=0), reached, candidate, outcomes))
    error, reached, candidate, outcomes = min(misses, key=lambda miss: miss[0])
    if error > tolerance:
        why = "Only whole rules change their class, and a mild drift cannot change rules or length"
        raise _out_of_reach("An XCR", wanted, reached, why)
    return replace(candidate, outcomes=outcomes)


def _out_of_reach(what: str, wanted: Floats | float, found: Floats | float, why: str) -> EliseError:
    asked, nearest = (" and ".join(f"{x:.4g}" for x in np.ravel(xs)) for xs in (wanted, found))
    return EliseError(
        f"{what} of {asked} is out of reach: the nearest found was {nearest}. {why}. "
        "Ask for another, or give a wider tolerance."
    )


def _repopulated(universe: Universe, concentration: float, rng: np.random.Generator) -> Universe:
    """Redraw each factor that holds a relevant attribute."""
    groups = [f.columns for f in universe.factors if set(f.columns) & set(universe.relevant)]
    drawn = {f.columns: f for f in draw_factors(groups, universe.sizes, concentration, rng)}
    return replace(universe, factors=tuple(drawn.get(f.columns, f) for f in universe.factors))


def _tilted(universe: Universe, wanted: float, tolerance: float) -> Universe:
    """Move the population towards clearer or noisier rules, until the Bayes rate is as wanted.

    With the rules unchanged the old best classifier is still the best, so that is the XCR.
    """
    clarity = universe.outcomes.max(axis=1)
    tables = [factor.table.ravel() for factor in universe.factors]
    covers = [universe.covers(factor) for factor in universe.factors]
    masses = np.array([cover @ table for cover, table in zip(covers, tables, strict=True)])
    for index in [*range(len(tables))] * _TILTS:
        # The rate is linear in one factor's table, so a step never goes the wrong way or too far.
        rate_of_cell = np.delete(masses, index, axis=0).prod(axis=0) * clarity @ covers[index]
        table, gap = tables[index], wanted - rate_of_cell @ tables[index]
        leaning = table * np.exp(np.sign(gap) * _TILT_STRENGTH * rate_of_cell)
        step = leaning / leaning.sum() - table
        if abs(gain := rate_of_cell @ step) > 1e-12:
            tables[index] = rounded((table + min(gap / gain, 1) * step)[None])[0]
            masses[index] = covers[index] @ tables[index]
    pairs = zip(universe.factors, tables, strict=True)
    factors = tuple(Factor(f.columns, table.reshape(f.table.shape)) for f, table in pairs)
    tilted = replace(universe, factors=factors)
    if abs(tilted.bayes_rate - wanted) > tolerance:
        why = "While the rules stay, the old classifier is still the best"
        raise _out_of_reach("An XCR", wanted, tilted.bayes_rate, why)
    return tilted


def _covering(universe: Universe, share: float, tolerance: float, rng: np.random.Generator) -> Ints:
    """Return rules, taken in a random order, that together cover a share of the cases."""
    check_between(0, 1, share=share)
    orders = [rng.permutation(universe.n_rules) for _ in range(50)]
    coverage, choices = universe.coverage.tolist(), []
    for order in orders:
        chosen, left = [], share
        for rule in order.tolist():
            if coverage[rule] <= left + tolerance / 10 + 1e-12 and (left > 1e-12 or share == 1):
                chosen.append(rule)
                left -= coverage[rule]
        choices.append((abs(left), share - left, chosen))
    error, covered, chosen = min(choices)
    if error > tolerance + 1e-12:
        raise _out_of_reach("A share", share, covered, "Only whole rules change their class")
    return np.array(chosen, dtype=int)


def _relabelled(universe: Universe, rules: Ints, rng: np.random.Generator) -> Universe:
    """Swap the probability of each rule's best class with that of a less likely class."""
    outcomes = universe.outcomes.copy()
    for row in (outcomes[rule] for rule in rules):
        if len(others := np.flatnonzero(row < row.max())):
            pair = [row.argmax(), rng.choice(others)]
            row[pair] = row[pair[::-1]]
    return replace(universe, outcomes=outcomes)
