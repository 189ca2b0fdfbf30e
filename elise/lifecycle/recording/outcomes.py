"""How the lives of a block's examples stand when the run ends."""

from typing import NamedTuple

import numpy as np

from elise.base.storing.record import FATES
from elise.core.arrays import Floats, Ints, Mask
from elise.learners.steps import COLD
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan

ARRIVED, UNSELECTED, UNTRACKABLE, PENDING = range(len(FATES))


class Delivery(NamedTuple):
    """One delivery for each example. `usable_at` is `inf` where there is none."""

    usable_at: Floats
    classes: Ints


class Outcomes:
    def __init__(self, block: Block, plan: Plan) -> None:
        self.block = block
        known = block.examples.classes >= 0
        self.scored: Mask = (block.times >= plan.scoring.score_from) & (block.predicted != COLD)
        self.in_cohort: Mask = self.scored & (block.times <= plan.stream.true_until)
        self.first_arrived_at = block.arrived_at
        due_at = plan.feedback.due_at
        self.verified = Delivery(due_at(block.times, block.arrived_at), block.oracle_classes)
        self.provisional = None
        if block.provisional_at is not None and plan.feedback.provisional is not None:
            self.first_arrived_at = np.minimum(block.provisional_at, block.arrived_at)
            assumed = np.full_like(block.oracle_classes, plan.feedback.provisional.assumed)
            self.provisional = Delivery(due_at(block.times, block.provisional_at), assumed)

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
        self.fates[~known & ~self.sent] = PENDING  # though no label is on its way

    def observed_classes(self, at: float) -> Ints:
        """Return the classes as the owner knows them at a time, with -1 for those still out."""
        classes = np.where(self.verified.usable_at <= at, self.verified.classes, -1)
        if self.provisional is None:
            return classes
        assumed = (classes < 0) & (self.provisional.usable_at <= at)
        return np.where(assumed, self.provisional.classes, classes)
