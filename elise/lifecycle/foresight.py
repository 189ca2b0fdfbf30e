"""Working out what will become of a block's examples before they are classified.

Predicted classes that no rule tells apart share a *path*. The stages of the feedback run ahead
on a copy of the block for each path, in NumPy, so that the loop has only to look labels up and
can be compiled. A user's function is asked once for an example, so it cannot be tried out so.
"""

import numpy as np

from elise.base.running.labels import Labels
from elise.core.arrays import Floats, Ints, Mask
from elise.learners.steps import COLD
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan


def paths_of(plan: Plan) -> tuple[Ints, Ints]:
    """Return a predicted class for each path, and the path of each class and lastly of COLD."""
    named = plan.feedback.predictions
    if named is None:
        named = frozenset()
    elif plan.review is not None:
        named |= plan.review.when.predictions
    predictions = [*range(len(plan.context.classes)), COLD]
    told_apart = [code if code in named else COLD for code in predictions]
    class_of_path = sorted(set(told_apart))
    return np.array(class_of_path), np.array([class_of_path.index(code) for code in told_apart])


class Foresight:
    """What each path would mean for the examples of one block, if their labels are bought."""

    def __init__(self, plan: Plan, block: Block, class_of_path: Ints) -> None:
        feedback, rows = plan.feedback, slice(0, block.size)
        self.block = block
        self.block_on_path = [block]
        self.labels: list[Labels] = []  # of each path
        if feedback.predictions is not None and not plan.sends_ahead:
            self.block_on_path = [block.supposing(predicted) for predicted in class_of_path]
            for supposed in self.block_on_path:
                feedback.filter(supposed, rows)
                if plan.on_every_label:
                    feedback.verify(supposed, rows)
                    self.labels.append(feedback.administer(supposed, rows))
        self.eligible: Mask = np.column_stack([each.selected for each in self.block_on_path])
        self.due_at: Floats | None = None
        if plan.tells_latency:
            due_at = [feedback.foreseen_due_at(each, rows) for each in self.block_on_path]
            self.due_at = np.column_stack(due_at)
