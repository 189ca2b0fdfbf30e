"""The compiled tree against ID3 and Niblett-Bratko pruning, written out plainly."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest

from elise.core.errors import EliseError
from elise.learners.trees.growing import MAX_DEPTH
from elise.learners.trees.plain import PlainTree
from elise.learners.trees.rules import rules_of
from elise.learners.trees.tree import Grower
from elise.streams.schema import Attribute, Schema


def schema_of(sizes, n_classes):
    """A size of 0 makes a numeric attribute."""
    attributes = [
        Attribute(f"a{index}", tuple(f"v{value}" for value in range(size)) or None)
        for index, size in enumerate(sizes)
    ]
    return Schema(tuple(attributes), tuple(f"c{label}" for label in range(n_classes)))


def counts_of(examples):
    counts = Counter()
    for _, label, weight in examples:
        counts[label] += weight
    return counts


def entropy(sizes):
    return -sum(size * math.log(size / sum(sizes)) for size in sizes)


def branch_of(value, threshold):
    if math.isnan(value):
        return "missing"
    return value if threshold is None else value > threshold


def try_split(examples, attribute, threshold):
    parts = defaultdict(list)
    for example in examples:
        parts[branch_of(example[0][attribute], threshold)].append(example)
    after = sum(entropy(counts_of(part).values()) for part in parts.values())
    return entropy(counts_of(examples).values()) - after, threshold, parts


def best_split(examples, attribute, numeric):
    if not numeric:
        return try_split(examples, attribute, None)
    values = sorted({x[attribute] for x, _, _ in examples if not math.isnan(x[attribute])})
    cuts = [(low + high) / 2 for low, high in pairwise(values)]
    splits = [try_split(examples, attribute, cut) for cut in [math.inf, *cuts]]
    gain, threshold, parts = max(splits, key=lambda split: round(split[0], 8))
    return gain - math.log(max(len(cuts), 1)), threshold, parts


def id3(examples, sizes, k, ratio, parent_class=None):
    """Return the pruned tree and its expected error."""
    counts = counts_of(examples)
    total, most = sum(counts.values()), max(counts.values())
    tied = sorted(label for label in counts if counts[label] == most)
    leaf = {"class": parent_class if parent_class in tied else tied[0], "counts": counts}
    error = (total - most + k - 1) / (total + k)
    choices = []
    for attribute, size in enumerate(sizes):
        gain, threshold, parts = best_split(examples, attribute, numeric=size == 0)
        spread = entropy([sum(counts_of(part).values()) for part in parts.values()])
        if gain > 1e-8:
            choices.append((gain / spread if ratio else gain, attribute, threshold, parts))
    if not choices:
        return leaf, error
    _, attribute, threshold, parts = max(choices, key=lambda choice: round(choice[0], 8))
    children, backed_up = {}, 0
    for branch, part in parts.items():
        children[branch], child_error = id3(part, sizes, k, ratio, leaf["class"])
        backed_up += child_error * sum(counts_of(part).values()) / total
    if error <= backed_up + 1e-12:
        return leaf, error
    return leaf | {"test": (attribute, threshold), "children": children}, backed_up


def decide(node, x):
    while "test" in node:
        attribute, threshold = node["test"]
        child = node["children"].get(branch_of(x[attribute], threshold))
        if child is None:
            break
        node = child
    return node


def size_of(node):
    return 1 + sum(size_of(child) for child in node.get("children", {}).values())


def sample(rng, sizes, k, n, missing):
    codes = np.column_stack(
        [rng.integers(size, size=n) if size else rng.normal(size=n).round(1) for size in sizes]
    ).astype(float)
    rule = (codes[:, 0] > 0) + (codes[:, 1] > 0.5) * (1 + (codes[:, 2] > 0)) + (codes[:, -1] == 1)
    classes = np.where(rng.random(n) < 0.25, rng.integers(k, size=n), rule % k)
    codes[rng.random(codes.shape) < missing] = np.nan
    return codes, classes


@pytest.mark.parametrize("criterion", ["gain", "gain-ratio"])
@pytest.mark.parametrize("weighing", ["ones", "whole", "fractional"])
@pytest.mark.parametrize(
    ("sizes", "k", "missing"),
    [
        ((2, 3, 2, 5, 4, 3), 4, 0),
        ((2, 2, 2, 2, 2, 2, 2), 2, 0),
        ((3, 2, 2, 60, 3), 14, 0.1),
        ((0, 0, 0), 2, 0),
        ((3, 0, 2, 0, 4), 3, 0.1),
    ],
)
def test_tree_is_the_one_that_plain_id3_grows_and_then_prunes(
    sizes, k, missing, weighing, criterion
):
    rng = np.random.default_rng([k, len(sizes), len(weighing)])
    for n in (1, 7, 40, 120 if 0 in sizes else 400):
        codes, classes = sample(rng, sizes, k, n, missing)
        weights = {
            "ones": np.ones(n),
            "whole": rng.integers(1, 4, n).astype(float),
            "fractional": rng.uniform(0.05, 3, n),
        }[weighing]
        examples = list(zip(codes.tolist(), classes.tolist(), weights.tolist(), strict=True))
        expected, _ = id3(examples, sizes, k, criterion == "gain-ratio")

        tree = Grower(schema_of(sizes, k), criterion, least_k=1).grow(codes, classes, weights)

        cases = np.vstack([codes, sample(rng, sizes, k, 100, missing=0.1)[0]])
        nodes = [decide(expected, x) for x in cases.tolist()]
        counts = np.array([[node["counts"][label] + 1 for label in range(k)] for node in nodes])
        assert len(tree.nodes) == size_of(expected)
        assert tree.classes_at(tree.reach(cases)).tolist() == [node["class"] for node in nodes]
        np.testing.assert_allclose(
            tree.probabilities_at(tree.reach(cases)), counts / counts.sum(axis=1, keepdims=True)
        )


def rules(schema, codes, classes, weights=None):
    weights = np.ones(len(classes)) if weights is None else weights
    tree = Grower(schema).grow(np.asarray(codes), np.asarray(classes), weights)
    return [rule.text for rule in rules_of(tree)]


def test_weight_counts_as_that_many_copies_and_zero_as_none():
    rng = np.random.default_rng(1)
    schema = schema_of((3, 0, 2, 4), 3)
    codes, classes = sample(rng, (3, 0, 2, 4), 3, 300, missing=0.05)
    copies = rng.integers(0, 3, 300)

    weighted = rules(schema, codes, classes, copies.astype(float))

    assert weighted == rules(schema, codes.repeat(copies, axis=0), classes.repeat(copies))


def test_tree_of_no_weight_at_all_predicts_the_first_class():
    assert rules(schema_of((2,), 2), [[0.0], [1.0]], [1, 1], np.zeros(2)) == ["always c0 (0 of 0)"]


def test_values_that_appear_only_later_change_nothing():
    codes, classes = sample(np.random.default_rng(2), (2, 3, 2, 5), 4, 2000, missing=0)

    known = rules(schema_of((2, 3, 2, 5), 4), codes.astype(np.uint8), classes)

    assert len(known) > 5
    assert known == rules(schema_of((2, 5000, 9, 300), 4), codes, classes)


def test_rules_name_bounds_and_missing_values_and_keep_only_the_tighter_bound():
    codes = np.repeat([1.0, 2.0, 3.0, np.nan], [10, 10, 30, 10])[:, None]
    classes = np.repeat([0, 1, 2, 1], [10, 10, 30, 10])

    assert rules(schema_of((0,), 3), codes, classes) == [
        "if a0 <= 1.5 then c0 (10 of 10)",
        "if a0 <= 2.5 and a0 > 1.5 then c1 (10 of 10)",
        "if a0 > 2.5 then c2 (30 of 30)",
        "if a0 is missing then c1 (10 of 10)",
    ]


@pytest.mark.parametrize(
    "pair", [(1.0, np.nextafter(1.0, 2)), (-np.inf, np.inf), (1e308, 1.7e308), (0.0, np.inf)]
)
def test_cut_point_separates_extreme_neighbours(pair):
    codes, classes = np.repeat(pair, 10)[:, None], np.repeat([0, 1], 10)

    tree = Grower(schema_of((0,), 2)).grow(codes, classes, np.ones(20))

    assert tree.classes_at(tree.reach(codes)).tolist() == classes.tolist()


def test_a_thousand_classes_and_many_thousand_values_are_learned():
    values = np.arange(100_000) % 5000
    codes = np.column_stack([np.arange(100_000) % 7, values * 20]).astype(float)

    tree = Grower(schema_of((7, 100_000), 1000)).grow(codes, values % 1000, np.ones(100_000))

    assert (tree.classes_at(tree.reach(codes)) == values % 1000).all()


def test_tree_that_peels_off_one_stripe_at_a_time_stops_at_the_depth_limit():
    stripes = np.arange(500).repeat(40)

    tree = Grower(schema_of((0,), 2)).grow(stripes[:, None] * 1.0, stripes % 2, np.ones(20_000))

    assert MAX_DEPTH - 2 <= max(len(rule.tests) for rule in rules_of(tree)) <= MAX_DEPTH


def test_unknown_criterion_is_refused_with_the_nearest_name():
    with pytest.raises(EliseError, match="Did you mean 'gain-ratio'"):
        PlainTree(criterion="gain_ratio")
