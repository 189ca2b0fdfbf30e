"""The average over trees, against a list of every tree."""

import math
from itertools import product

import numpy as np
import pytest

import elise
from elise.learners.trees import lattice
from elise.learners.trees.averaged import AveragedTrees
from elise.streams.schema import Attribute, Schema

SIZES = (2, 3, 2)


def schema_of(sizes):
    attributes = (Attribute(f"a{a}", tuple(map(str, range(size)))) for a, size in enumerate(sizes))
    return Schema(tuple(attributes), ("x", "y", "z"))


def every_tree(tests):
    """Yield each tree's prior and the tests of each of its leaves."""
    unused = [attribute for attribute in range(len(SIZES)) if attribute not in tests]
    yield (0.5 if unused else 1.0), [tests]
    for attribute in unused:
        below = [list(every_tree(tests | {attribute: value})) for value in range(SIZES[attribute])]
        for children in product(*below):
            prior = 0.5 / len(unused) * math.prod(prior for prior, _ in children)
            yield prior, [leaf for _, leaves in children for leaf in leaves]


def passes(codes, tests):
    return (codes[:, list(tests)] == list(tests.values())).all(axis=1)


def sample(n):
    rng = np.random.default_rng(n)
    codes = rng.integers(SIZES, size=(n, 3)).astype(np.uint8)
    return codes, np.where(rng.random(n) < 0.6, codes[:, 0] * codes[:, 1], rng.integers(3, size=n))


@pytest.mark.parametrize(("n", "weight"), [(20, 1.0), (80, 0.7), (900, 1.0)])
def test_probabilities_are_the_posterior_mean_over_every_tree(n, weight):
    codes, classes = sample(n)
    cases = np.array(list(product(*map(range, SIZES))), np.uint8)
    logs, answers = [], []
    for prior, leaves in every_tree({}):
        log_chance, answer = math.log(prior), np.zeros((len(cases), 3))
        for tests in leaves:
            counts = weight * np.bincount(classes[passes(codes, tests)], minlength=3) + 0.5
            log_chance += sum(map(math.lgamma, counts)) - math.lgamma(counts.sum())
            log_chance -= 3 * math.lgamma(0.5) - math.lgamma(1.5)
            answer[passes(cases, tests)] = counts / counts.sum()
        logs.append(log_chance)
        answers.append(answer)
    expected = np.average(answers, axis=0, weights=np.exp(np.array(logs) - max(logs)))

    average = AveragedTrees(schema_of(SIZES), codes, classes, np.full(n, weight))

    np.testing.assert_allclose(average.probabilities(cases), expected, atol=2 * lattice.NEGLIGIBLE)


def test_values_not_yet_seen_change_nothing_and_count_as_the_commonest():
    codes, classes = sample(200)
    commonest = np.bincount(codes[:, 1]).argmax()
    known = AveragedTrees(schema_of(SIZES), codes, classes, np.ones(200))

    wider = AveragedTrees(schema_of((2, 900, 2)), codes.astype(float), classes, np.ones(200))

    expected = known.probabilities(np.array([[1, 0, 0], [1, commonest, 0], [1, commonest, 0]]))
    cases = np.array([[1, 0, 0], [1, 899, 0], [1, np.nan, 0]])
    np.testing.assert_array_equal(wider.probabilities(cases), expected)


def test_numeric_attribute_is_refused_by_name():
    scenario = {"stream": {"synthetic": "loans"}, "learner": {"name": "cut-tree", "averaged": True}}

    with pytest.raises(elise.EliseError, match=r"'amount' is numeric"):
        elise.run(scenario, base=":memory:")
