"""Strategies that keep their own budget, and what a budget manager can see and change."""

import numpy as np
import pytest

from elise.active.adjustable import AdjustableBudget
from elise.core.errors import EliseError


class RightOfZero:
    def query(self, x, view):
        return x[1] > 0


class SpendsOnItsOwn:
    def utility(self, x, view):
        self.now = view.now
        return 1.0

    def query(self, utility):
        return self.now % 10 == 0


def test_a_strategy_decides_by_itself_with_or_without_a_utility(play, blobs):
    frame = blobs(100)

    assert play(frame, strategy=RightOfZero).queried.tolist() == (frame.y > 0).tolist()
    assert play(frame, strategy=SpendsOnItsOwn).queried.tolist() == [0] * 9 + (
        [1] + [0] * 9
    ) * 9 + [1]
    with pytest.raises(EliseError, match="RightOfZero has no method `utility`"):
        play(frame, strategy=RightOfZero, budget_manager="biqf")


class OneInFlight:
    def query(self, utility, view):
        return len(view.pending.ids) == 0


@pytest.mark.parametrize("strategy", ["random", "pal"])
def test_a_manager_sees_the_view(play, blobs, strategy):
    examples = play(blobs(50), 9, strategy=strategy, budget_manager=OneInFlight)

    assert examples.example_id[examples.queried == 1].tolist() == [1, 11, 21, 31, 41]


@pytest.mark.parametrize("every", ["label", 20])
def test_a_manager_is_shown_each_label_when_the_learner_is(play, blobs, every):
    seen = []

    class Listening:
        def query(self, utility):
            return True

        def learn(self, batch):
            assert (batch.arrived_at < batch.now).all()
            seen.extend(zip(batch.ids, batch.classes, batch.predicted, strict=True))

    examples = play(blobs(80), 5, tables={"episodes": {"every": every}}, budget_manager=Listening)

    columns = examples[["example_id", "true_class", "predicted_class"]].astype(object)
    expected = columns.where(columns.notna(), None).itertuples(index=False, name=None)
    assert seen == list(expected)[: 74 if every == "label" else 80]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("strategy", ["pal", "split"])
def test_an_adjustable_budget_that_is_left_alone_is_the_built_in_manager(
    play, blobs, strategy, strict
):
    own, built_in = (
        play(blobs(300), strategy=strategy, strict_budget=strict, budget_manager=manager)
        for manager in (AdjustableBudget, None)
    )

    assert own.queried.tolist() == built_in.queried.tolist()


class Phases(AdjustableBudget):
    def query(self, utility, view):
        self.budget = [0.4, 0, 0.1][int(view.now - 1) // 1000]
        return super().query(utility)


def test_spending_follows_a_changed_budget(play, blobs):
    examples = play(blobs(3000), strategy="random", budget_manager=Phases)

    spent = np.reshape(examples.queried, (3, 1000)).mean(axis=1)
    assert spent == pytest.approx([0.4, 0, 0.1], abs=0.02)
    assert spent[1] == 0
