"""A universe in figures and words."""

from collections.abc import Iterable
from typing import Any

from elise.streams.universes.files import UniverseLike, read_universe
from elise.streams.universes.rates import xcr
from elise.streams.universes.universe import Universe, check_alike


def describe_universe(
    universe: UniverseLike, against: Iterable[UniverseLike] = ()
) -> dict[str, Any]:
    """Return the exact rates and the rules of a universe, as plain values.

    `noise` is the error of the best classifier, and `default_rate` the accuracy of always giving
    the commonest class. `xcr` lists the accuracy here of the best classifier for each universe
    in `against`.

    >>> facts = describe_universe("u2", against=["u1"])
    >>> round(facts["bayes_rate"], 3), round(facts["xcr"][0]["rate"], 3), len(facts["rules"])
    (0.805, 0.321, 88)
    """
    new = read_universe(universe)
    earlier = [read_universe(other) for other in against]
    check_alike([new, *earlier])
    schema, lengths, shares = new.schema, new.tests.sum(axis=1), new.coverage @ new.outcomes
    return {
        "name": new.name,
        "attributes": {a.name: list(a.values or ()) for a in schema.attributes},
        "relevant": [schema.names[column] for column in new.relevant],
        "classes": dict(zip(schema.classes, shares.tolist(), strict=True)),
        "bayes_rate": new.bayes_rate,
        "noise": max(1 - new.bayes_rate, 0.0),
        "default_rate": float(shares.max()),
        "xcr": [{"from": old.name, "rate": xcr(old, new)} for old in earlier],
        "rule_length": {
            "shortest": int(lengths.min()),
            "mean": float(lengths.mean()),
            "longest": int(lengths.max()),
        },
        "rules": [_rule(new, rule) for rule in range(new.n_rules)],
    }


def _rule(universe: Universe, rule: int) -> dict[str, Any]:
    classes, outcome = universe.schema.classes, universe.outcomes[rule]
    return {
        "when": universe.conditions(rule),
        "then": dict(zip(classes, outcome.tolist(), strict=True)),
        "best": classes[outcome.argmax()],
        "coverage": float(universe.coverage[rule]),
    }
