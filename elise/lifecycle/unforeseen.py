"""Labels whose times are only found while a stretch is played: from functions and reviewers.

Both fill in blank labels, which were set aside for them. They only anticipate: the later stages
of the life cycle go over the same rows, and what they write is what is stored.
"""

from bisect import bisect_right
from math import inf
from typing import Any

import numpy as np

from elise.base.running.labels import Labels, due_at
from elise.core.arrays import Ints
from elise.learners.steps import Stretch
from elise.lifecycle.block import Block
from elise.lifecycle.feedback import Delivery, Feedback
from elise.lifecycle.review import Referral, Reviewers
from elise.streams.stream import UNKNOWN


def blank_labels(feedback: Feedback, block: Block, rows: Ints) -> Labels:
    """Return a label that is never due for each delivery that these examples could make."""
    rows = rows.repeat(feedback.n_deliveries(block, rows))
    return feedback.labels(block, rows, UNKNOWN, np.full(len(rows), inf))


class _Blanks:
    def __init__(self, feedback: Feedback, labels: Labels) -> None:
        self._feedback = feedback
        # Python writes to a memoryview several times faster than to the array behind it.
        views: list[Any] = [column.data for column in labels]
        self._labels = Labels._make(views)

    def fill(self, label: int, block: Block, row: int, deliveries: list[Delivery]) -> None:
        """Write an example's deliveries into the labels from `label` on."""
        feedback, mature_after = self._feedback, self._feedback.mature_after
        labels = self._labels
        for arrived_at, class_, corrects in deliveries:
            labels.classes[label], labels.corrects[label] = class_, corrects
            labels.arrived_at[label] = arrived_at
            labels.due_at[label] = due_at(labels.classified_at[label], arrived_at, mature_after)
            if feedback.weighted:
                labels.weights[label] = feedback.weights(block, row)
            label += 1


class FunctionSteps:
    """Takes each row through the feedback as it is classified, since a function has a say."""

    def __init__(
        self, feedback: Feedback, block: Block, stretch: Stretch, first_of_row: Ints
    ) -> None:
        self._feedback, self._block, self._eligible = feedback, block, stretch.eligible
        self._offset = stretch.first_id - int(block.ids[0])
        self._blanks, self._first_of_row = _Blanks(feedback, stretch.labels), first_of_row.data
        self._has_blanks = stretch.labels.size > 0  # periodic episodes take no label in a stretch

    def select(self, row: int) -> None:
        """Apply the selection filters, ahead of the strategy."""
        self._feedback.select(self._block, self._offset + row)
        self._eligible[row] = self._block.selected[self._offset + row]

    def time_labels(self, row: int) -> None:
        if not self._has_blanks:
            return
        feedback, block, own = self._feedback, self._block, self._offset + row
        feedback.filter(block, own)
        feedback.verify(block, own)
        deliveries = feedback.deliveries(block, own, block.verified_at.item(own))
        self._blanks.fill(self._first_of_row[row], block, own, deliveries)


class ReviewerSteps:
    """Hands cases to the reviewers, and puts their findings in place of the ordinary labels."""

    def __init__(
        self,
        reviewers: Reviewers,
        feedback: Feedback,
        block: Block,
        stretch: Stretch,
        block_on_path: list[Block],
    ) -> None:
        """`block_on_path` has the examples as they are filtered and verified on each path."""
        self._reviewers, self._feedback, self._block = reviewers, feedback, block
        self._block_on_path, self._path_of_class = block_on_path, stretch.path_of_class.tolist()
        self._first_id, self._offset = stretch.first_id, stretch.first_id - int(block.ids[0])
        self._rows = slice(self._offset, self._offset + len(stretch.times))
        self._blanks = _Blanks(feedback, stretch.labels)
        self._ids = stretch.labels.ids.data
        self._due_at: Any = stretch.labels.due_at.data
        self._found: list[int] = []
        self._taken_until = -inf
        self._wanted: list[list[bool]] | None = None  # [path][row], unless functions have a say
        if feedback.predictions is not None:
            wants = reviewers.policy.wants
            self._wanted = [wants(each, self._rows).tolist() for each in block_on_path]
        reviewers.on_finding = self._replace_labels

    def submit(self, row: int, path: int, now: float) -> None:
        verified, own, wanted = self._block_on_path[path], self._offset + row, self._wanted
        if wanted[path][row] if wanted else self._reviewers.policy.wants(verified, own):
            self._reviewers.submit(self._block, own, now, verified.verified_at.item(own))

    def labels_found_before(self, now: float) -> list[int]:
        """Let the reviewers work, and return the labels that their new findings will bring."""
        self._reviewers.work_before(now)
        found, self._found, self._taken_until = self._found, [], now
        return found

    def close(self) -> None:
        self._reviewers.on_finding = None
        # A function is asked about every example, so that its draws never depend on the batches.
        self._block.values(self._reviewers.policy.service, self._rows)

    def _replace_labels(self, case: Referral, verified_at: float) -> None:
        ids, due, taken_until = self._ids, self._due_at, self._taken_until
        id_, block, row = case.id, case.block, case.row
        if id_ >= self._first_id:  # its own block has not been through the stages yet
            block = self._block_on_path[self._path_of_class[block.predicted.item(row)]]
        deliveries = self._feedback.deliveries(block, row, verified_at)

        # An example's labels stand together: the ordinary ones, then the blanks for a review.
        stop = bisect_right(ids, id_)
        first_blank = stop - len(deliveries)
        ordinary = first_blank - 1
        while ordinary >= 0 and ids[ordinary] == id_:
            if due[ordinary] >= taken_until:
                due[ordinary] = inf
            ordinary -= 1
        self._blanks.fill(first_blank, block, row, deliveries)
        for label in range(first_blank, stop):
            if taken_until <= due[label] < inf:
                self._found.append(label)
