"""How the lives of a block's examples stand when the run ends."""

import numpy as np

from elise.base.storing.record import ARRIVED, PENDING, UNSELECTED, UNTRACKABLE
from elise.core.arrays import Mask
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan
from elise.results.lives import Deliveries, Lives


class BlockLives(Lives):
    def __init__(self, block: Block, plan: Plan) -> None:
        self.block = block
        self.classified_at, self.true_classes = block.times, block.examples.classes
        self.predicted, self.probabilities = block.predicted, block.probabilities
        self.chance, self.amounts = block.chance, block.examples.columns
        self.arrived_at, self.oracle_classes = block.arrived_at, block.oracle_classes
        self.scoring, self.true_until = plan.scoring, plan.stream.true_until
        self.mature_after = plan.feedback.mature_after
        self.interim = []
        if block.provisional_at is not None and plan.feedback.provisional is not None:
            assumed = np.full(block.size, plan.feedback.provisional.assumed)
            self.interim.append(Deliveries(np.arange(block.size), block.provisional_at, assumed))
        self._revised = []
        if block.revised_at is not None and (revised := block.examples.revised) is not None:
            self._revised.append(Deliveries(revised.rows, block.revised_at, revised.classes))
        self.interim += self._revised

        self.bought = block.selected & block.queried
        passed_over = ~self.bought
        if plan.review is not None and plan.review.only_path:
            passed_over |= block.tracked & (block.verified_at == np.inf)
        self.fates = np.full(block.size, PENDING, np.int8)
        self.fates[~block.tracked] = UNTRACKABLE
        self.fates[passed_over] = UNSELECTED
        self.fates[block.awaits_review | (block.verified_at < np.inf)] = PENDING
        self.fates[self.first_arrived_at <= min(plan.until, np.finfo(float).max)] = ARRIVED
        self.sent: Mask = (self.fates == ARRIVED) | (self.fates == PENDING)
        self.fates[(self.true_classes < 0) & ~self.sent] = PENDING  # though no label is on its way

    @property
    def reports(self) -> list[Deliveries]:
        """The labels that are not merely assumed: revised ones, and then the verified one."""
        verified = Deliveries(np.arange(self.block.size), self.arrived_at, self.oracle_classes)
        return [*self._revised, verified]
