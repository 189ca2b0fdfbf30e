"""The rates of small universes, worked out description by description from their files' tables."""

import itertools
import math

import numpy as np

from elise.streams.universes.document import to_document


def joint(universe):
    """Return P(description, class), one row for each description in the order of its codes."""
    document = to_document(universe)
    attributes = document["attributes"]
    shape = [len(values) for values in attributes.values()]
    codes = dict(zip(attributes, np.array([*itertools.product(*map(range, shape))]).T, strict=True))
    chances = np.ones(math.prod(shape))
    for factor in document["factors"]:
        chances *= np.array(factor["probabilities"])[tuple(codes[a] for a in factor["attributes"])]
    table = np.zeros((len(chances), len(document["classes"])))
    for rule in document["rules"]:
        covered = np.ones(len(chances), bool)
        for name, values in rule["when"].items():
            covered &= np.isin(attributes[name], values)[codes[name]]
        table[covered] += [rule["then"].get(name, 0) for name in document["classes"]]
    return table * chances[:, None] / chances.sum()


def bayes_rate(table):
    return table.max(axis=1).sum()


def xcr(old, new):
    return np.take_along_axis(joint(new), joint(old).argmax(axis=1)[:, None], axis=1).sum()
