"""When each label will reach a learner, worked out before anything is played."""

from dataclasses import dataclass

import numpy as np

from elise.base.running.retained import LearnerWindow
from elise.core.arrays import Floats, Ints, Mask
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan
from elise.pending.horizon import common_classes


@dataclass(frozen=True)
class Supply:
    """The first label of each example that gets one, in stream order.

    Nothing is predicted here, so rules that go by the prediction do not apply, and neither a
    strategy nor reviewers hold a label back.
    """

    classified_at: Floats
    arrived_at: Floats
    classes: Ints

    @classmethod
    def of(cls, plan: Plan) -> "Supply":
        stream, feedback, parts = plan.stream, plan.feedback, []
        times = plan.row_times
        for start in range(0, len(times), plan.block_size):
            own = times[start : start + plan.block_size]
            block = Block(start, own, stream.examples(start, own), plan.seeds)
            rows = slice(0, block.size)
            feedback.offer(block)
            feedback.filter(block, rows)
            feedback.verify(block, rows)
            at_once = np.full(block.size, plan.review is not None and plan.review.only_path)
            at_once |= (block.ids <= stream.n_initial) & (stream.times is None)
            at_once &= block.examples.classes >= 0
            block.verified_at[at_once] = own[at_once]
            labels = feedback.administer(block, rows)
            labels = labels.where(~labels.corrects)
            parts.append((labels.classified_at, labels.arrived_at, labels.classes))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def delays(self) -> Floats:
        return self.arrived_at - self.classified_at

    def instant(self) -> "Supply":
        return Supply(self.classified_at, self.classified_at, self.classes)

    def common_classes(self) -> dict[int, Mask]:
        """Return the rows of each class that matters."""
        codes = common_classes(self.classes).tolist() if len(self.classes) else []
        return {code: self.classes == code for code in codes}

    def learned_at(self, plan: Plan) -> Floats:
        """Return the episode that takes each label. With none before the last example, `inf`."""
        due_at = plan.feedback.due_at(self.classified_at, self.arrived_at)
        episodes = plan.timetable[:] if plan.on_every_label else _episodes(plan, np.sort(due_at))
        return np.append(episodes, np.inf)[episodes.searchsorted(due_at, side="right")]

    def shares_in_window(self, plan: Plan) -> dict[int, float]:
        """Return, for each class, the share of its labels that are learned within the window."""
        learned_at = self.learned_at(plan)
        in_time = LearnerWindow(plan.context.window).holds(self.classified_at, learned_at)
        return {
            code: float(in_time[rows].mean())
            for code, own in self.common_classes().items()
            if (rows := own & (learned_at < np.inf)).any()
        }


def _episodes(plan: Plan, due_at: Floats) -> Floats:
    """Return the periodic episodes that take some label. `due_at` is sorted."""
    episodes = [plan.first_at]
    while (n_taken := due_at.searchsorted(episodes[-1])) < len(due_at):
        following = plan.schedule.after(float(due_at[n_taken]))
        if following > plan.last_at:
            break
        episodes.append(following)
    return np.array(episodes)
