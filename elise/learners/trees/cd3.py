"""CD3 (Black and Hickey 1999), as Marrs, Hickey and Black (2010) use it.

The paper does not name its pruning method. We use Niblett and Bratko's.
"""

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Ints
from elise.learners.trees.plain import PlainTree
from elise.learners.trees.rules import listing, rules_of
from elise.learners.trees.tree import ContextAttribute
from elise.streams.schema import Attribute

CURRENT, NEW = 0, 1
STAMP = ContextAttribute(Attribute("[stamp]", ("current", "new")), present=NEW)
LATENCY = ContextAttribute(Attribute("[latency]"), present=0.0)


class CD3(PlainTree):
    """Stamps the batch *new* and older examples *current*, and lets the tree test the stamp.

    A rule that tests for *current* is invalid, and the examples that it covers are purged.
    """

    context_attributes: tuple[ContextAttribute, ...] = (STAMP,)
    least_k = 1

    def __init__(self) -> None:
        # Gain ratio would favour the stamp whenever a batch is small, and purge nearly everything.
        super().__init__(criterion="gain")

    def learn(self, batch: Batch) -> Ints:
        examples = batch.base.examples()
        self.tree = self.grower.grow(
            examples.features, examples.classes, examples.weights, self._context(examples)
        )
        return examples.ids.take(self.tree.rows_under(*self._invalid_test))

    def _context(self, examples: Batch) -> list[Array]:
        return [examples.new]

    @property
    def _invalid_test(self) -> tuple[int, int]:
        return len(self.grower.attributes) - 1, CURRENT

    def _rules(self) -> str:
        rules = list(rules_of(self.tree))
        valid = [rule for rule in rules if self._invalid_test not in rule.tests]
        invalid = [rule for rule in rules if self._invalid_test in rule.tests]
        return f"{listing('Valid rules', valid)}\n{listing('Invalid rules', invalid)}"


class CD3WithLatency(CD3):
    """CD3 with each example's latency as a context attribute, as Marrs et al. propose in closing.

    They leave the details open. Here a case is classified as if its label came at once, since
    such examples are the likeliest to be of the concept in force. Only the stamp purges.
    """

    context_attributes = (LATENCY, STAMP)

    def _context(self, examples: Batch) -> list[Array]:
        return [examples.arrived_at - examples.classified_at, examples.new]
