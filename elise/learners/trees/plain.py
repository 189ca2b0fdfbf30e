"""A tree that is grown afresh on the window in each episode."""

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.learners.protocol import Context
from elise.learners.trees.rules import listing, rules_of
from elise.learners.trees.tree import LEAST_K, ContextAttribute, Grower, Tree, check_criterion


class PlainTree:
    """A pruned tree with no defence against drift but the window.

    `criterion` is "gain" (information gain) or "gain-ratio".
    """

    form = "codes"
    uses_sql = False
    uses_weights = True
    context_attributes: tuple[ContextAttribute, ...] = ()
    least_k = LEAST_K

    def __init__(self, criterion: str = "gain-ratio") -> None:
        self.criterion = check_criterion(criterion)

    def start(self, context: Context) -> None:
        self.grower = Grower(context.schema, self.criterion, self.context_attributes, self.least_k)
        self.tree: Tree

    def learn(self, batch: Batch) -> Ints | None:
        examples = batch.base.examples()
        self.tree = self.grower.grow(examples.features, examples.classes, examples.weights)
        return None

    def classify(self, features: Array) -> Ints:
        return self.tree.classes_at(self.tree.reach(features))

    def probabilities(self, features: Array) -> Floats:
        return self.classify_with_probabilities(features)[1]

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        reached = self.tree.reach(features)
        return self.tree.classes_at(reached), self.tree.probabilities_at(reached)

    def counts(self, features: Array) -> Floats:
        """Return the weight of each class in each row's leaf."""
        return self.tree.counts_at(self.tree.reach(features))

    def describe(self) -> str:
        return self._rules() if hasattr(self, "tree") else "Nothing has been learned."

    def _rules(self) -> str:
        return listing("Rules", list(rules_of(self.tree)))
