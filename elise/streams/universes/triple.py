"""Fresh sets of three universes with Tables 2 and 3 of Marrs, Hickey and Black (2010)."""

from dataclasses import replace
from functools import lru_cache

from elise.streams.universes.drift import drift_universe
from elise.streams.universes.generate import generate_universe
from elise.streams.universes.universe import Universe

NAMES = ("u1", "u2", "u3")


@lru_cache(maxsize=128)
def generate_triple(seed: int) -> tuple[Universe, ...]:
    """Return u1, u2 and u3 with the paper's rule counts and lengths, Bayes rates and XCRs.

    >>> generate_triple(7)[1]
    <Universe u2: 88 rules, Bayes rate 80.5%>
    """
    u1 = generate_universe(rules=60, length=4.2, bayes_rate=0.786, seed=seed)
    u2 = drift_universe(u1, rules=88, length=4.3, bayes_rate=0.805, xcr=0.321, seed=seed)
    u3 = drift_universe(
        u2, rules=82, length=4.3, bayes_rate=0.779, xcr=0.268, against={u1: 0.336}, seed=seed
    )
    return tuple(replace(u, name=name) for u, name in zip((u1, u2, u3), NAMES, strict=True))
