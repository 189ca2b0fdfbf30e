import numpy as np
import pytest

import elise
from elise.core.errors import EliseError
from tests.lifecycle.support import log, run


class Kernel:
    """A Parzen classifier with a fixed bandwidth, as a user would write it."""

    def start(self, context):
        self.classes = np.array(context.classes)

    def learn(self, batch):
        known = batch.base.examples()
        self.rows = known.features
        self.votes = (known.classes[:, None] == self.classes) * known.weights[:, None]

    def counts(self, features):
        return np.exp(-((features[:, None] - self.rows) ** 2).sum(axis=2) / 2) @ self.votes

    def probabilities(self, features):
        counts = self.counts(features)
        return counts / counts.sum(axis=1, keepdims=True)

    def classify(self, features):
        return self.classes[self.counts(features).argmax(axis=1)]


class Bare:
    def learn(self, batch):
        self.latest = batch.classes[-1]

    def classify(self, features):
        return [self.latest] * len(features)


class Unweighted(Bare):
    def probabilities(self, features):
        return np.tile([0.5, 0.3, 0.2], (len(features), 1))


class OnlyLooksAtWeights(Unweighted):
    def learn(self, batch):
        super().learn(batch)
        self.total = batch.weights.sum()


@pytest.mark.parametrize("every", ["label", 25])
@pytest.mark.parametrize("simulate", ["none", "bagging", "fuzzy"])
@pytest.mark.parametrize("strategy", ["pal", "var-uncertainty"])
def test_refitting_a_plug_in_gives_the_decisions_of_parzen(play, blobs, strategy, simulate, every):
    own, built_in = (
        play(
            blobs(250), 20, learner | {"window_examples": 15}, {"episodes": {"every": every}},
            strategy=strategy, forget=True, simulate=simulate,
        )
        for learner in ({"name": Kernel}, {"name": "parzen", "bandwidth": 1.0})
    )  # fmt: skip

    assert own.queried.equals(built_in.queried)
    assert own.predicted_class.equals(built_in.predicted_class)
    np.testing.assert_allclose(own.utility, built_in.utility, rtol=0, atol=1e-12)


def test_refit_leaves_out_what_the_learner_has_purged(play, blobs):
    class PurgesEven(Kernel):
        def learn(self, batch):
            super().learn(batch)
            return batch.ids[batch.ids % 2 == 0]

    class EvenLabels:
        def utility(self, x, view):
            return sum(view.labelled.ids % 2 == 0) + len(view.labelled.ids) / 100

    examples = play(blobs(13), 2, {"name": PurgesEven}, strategy=EvenLabels, budget=1.0)

    assert examples.utility.iloc[-1] == 0.05


@pytest.mark.parametrize(
    ("learner", "strategy", "simulate", "n_rows"),
    [
        ("tree", "pal", "fuzzy", 600),
        ("sklearn.naive_bayes:GaussianNB", "split", "fuzzy", 100),
        ("river.naive_bayes:GaussianNB", "var-uncertainty", "none", 300),
    ],
)
def test_other_learners_learn_from_the_labels_that_a_strategy_buys(
    play, blobs, learner, strategy, simulate, n_rows
):
    stream = blobs(2 * n_rows, n_classes=2)[:n_rows]

    examples = play(stream, 5, {"name": learner}, strategy=strategy, simulate=simulate)

    assert (examples.predicted_class == examples.true_class)[n_rows // 2 :].mean() > 0.7
    assert examples.utility.nunique() > 5


def test_cd3_spends_the_budget_with_both_wrappers_on_a_nominal_stream(play):
    stream = {"universes": ["u1"], "initial": 500, "examples": 1500}
    episodes = {"episodes": {"every": 250, "test": 0}}

    examples = play(
        stream, 100, {"name": "cd3", "window": 1000}, episodes, forget=True, simulate="fuzzy"
    )[500:]

    assert examples.queried.mean() == pytest.approx(0.2, abs=0.02)
    assert examples.utility[examples.queried == 1].mean() > 2 * examples.utility.mean()


def test_random_needs_nothing_of_a_learner(play, blobs):
    examples = play(blobs(1000), 20, {"name": Bare}, strategy="random", forget=True)

    assert examples.queried.mean() == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("learner", "active", "reason"),
    [
        (Bare, {"strategy": "pal"}, "needs class probabilities or counts, and Bare gives neither"),
        (Bare, {"strategy": "split"}, "needs class probabilities, and Bare gives none"),
        (Kernel, {"forget": True}, "Kernel has no window"),
        (Unweighted, {"strategy": "split", "simulate": "fuzzy"}, "does not use batch.weights"),
        (OnlyLooksAtWeights, {"strategy": "split", "simulate": "fuzzy"}, "does not use batch"),
        (
            "sklearn.neighbors:KNeighborsClassifier",
            {"strategy": "split", "simulate": "fuzzy"},
            "Choose 'bagging'",
        ),
    ],
)
def test_combination_that_cannot_work_is_refused_with_the_reason(
    play, blobs, learner, active, reason
):
    with pytest.raises(EliseError, match=reason):
        play(blobs(), 20, {"name": learner}, **active)


def test_refits_that_would_take_hours_are_refused_early():
    scenario = {
        "stream": {"synthetic": "payments", "examples": 1_000_000},
        "verification": 200,
        "active": {"strategy": "var-uncertainty", "simulate": "bagging"},
        "episodes": {"test": 0},
    }
    fits = []

    class Counted(Bare):
        def start(self, context):
            fits.append(self)

        def probabilities(self, features):
            return np.full((len(features), 2), 0.5)

    with pytest.raises(EliseError, match=r"refit the learner on: found .* learner\.window"):
        elise.run(scenario | {"learner": Counted}, base=":memory:")
    assert len(fits) <= 1500


class PurgesTheSecond(Bare):
    def learn(self, batch):
        super().learn(batch)
        return [2] if 2 in batch.ids and not batch.corrects.any() else None


def last_training_set(stream, learner, **tables):
    """Return the ids that a strategy which buys every label sees at the last example."""
    seen = []

    class Looking:
        def utility(self, x, view):
            seen.append(view.labelled.ids.tolist())
            return 0.0

    active = {"strategy": Looking, "budget": 1}
    run(stream=stream, learner={"name": PurgesTheSecond} | learner, active=active, **tables)
    return seen[-1]


@pytest.mark.parametrize("every", ["label", 1])
def test_a_correction_brings_no_purged_example_back_into_the_view(every):
    stream = log("bbab", times=[1, 2, 5, 20], label_times=[10, 10, 50, 50])
    tables = {"provisional": {"after": 1, "assume": "a"}, "episodes": {"every": every}}

    assert last_training_set(stream, {}, **tables) == [1, 3]


def test_a_purged_example_leaves_room_in_the_view_as_it_does_in_the_base():
    stream = log("abab", times=[1, 2, 3, 20], label_times=[5, 7, 9, 50])

    assert last_training_set(stream, {"window_examples": 2}, episodes={"every": 1}) == [1, 3]
