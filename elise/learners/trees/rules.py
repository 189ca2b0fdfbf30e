"""A tree as rules for people to read."""

from collections.abc import Iterator
from typing import NamedTuple

from elise.learners.trees.growing import ABOVE, BELOW, LEAF
from elise.learners.trees.tree import Tree


class TreeRule(NamedTuple):
    """The path to one leaf."""

    tests: tuple[tuple[int, int], ...]  # attribute and branch
    text: str


def rules_of(tree: Tree) -> Iterator[TreeRule]:
    """Yield a rule for each leaf, from left to right."""
    paths: list[tuple[int, tuple[tuple[int, int], ...], dict[tuple[int, int], str]]] = [(0, (), {})]
    while paths:
        at, tests, conditions = paths.pop()
        node = tree.nodes[at]
        if node["attribute"] == LEAF:
            premise = f"if {' and '.join(conditions.values())} then" if conditions else "always"
            yield TreeRule(tests, f"{premise} {_conclusion(tree, at)}")
            continue
        for child in reversed(range(node["first_child"], node["first_child"] + node["n_children"])):
            test = int(node["attribute"]), int(tree.nodes["branch"][child])
            # A second bound on the same side of a numeric attribute replaces the first.
            narrowed = conditions | {test: _condition(tree, *test, node["threshold"])}
            paths.append((child, (*tests, test), narrowed))


def listing(title: str, rules: list[TreeRule]) -> str:
    return "\n".join([f"{title} ({len(rules):,}):", *(f"  {rule.text}" for rule in rules)])


def _condition(tree: Tree, index: int, branch: int, threshold: float) -> str:
    attribute = tree.grower.attributes[index]
    if attribute.values is not None:
        if branch < len(attribute.values):
            return f"{attribute.name} = {attribute.values[branch]}"
    elif branch == BELOW and threshold == float("inf"):
        return f"{attribute.name} is known"
    elif branch in (BELOW, ABOVE):
        return f"{attribute.name} {'<=' if branch == BELOW else '>'} {threshold:.12g}"
    return f"{attribute.name} is missing"


def _conclusion(tree: Tree, at: int) -> str:
    node = tree.nodes[at]
    own = slice(node["start"], node["stop"])
    right = tree.weights[own][tree.classes[own] == node["majority"]].sum()
    return f"{tree.grower.classes[node['majority']]} ({right:,.7g} of {node['weight']:,.7g})"
