"""The cut around other learners."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import elise
from benchmarks.studies.repeated import curves, cuts, run
from elise.learners.capabilities import capabilities_of
from elise.learners.cut.wrapper import Cut
from elise.learners.trees.plain import PlainTree

ONE_DRIFT = {"verification.mean": 500, "until": 9001, "episodes": {"every": 1500, "test": 2000}}


def test_model_that_remembers_its_training_rows_does_not_hide_the_drift():
    learner = {"name": "sklearn.tree:DecisionTreeClassifier"}

    bare, cut = (
        run("one-drift", ONE_DRIFT | {"learner": learner | {"cut": c}}) for c in (False, True)
    )

    assert cuts(cut) == [[pytest.approx(4501, abs=30)]]
    assert curves([cut])[9001].item() > curves([bare])[9001].item() + 10


def test_wrapped_tree_is_the_cut_tree():
    learners = {"name": "tree", "cut": True}, "cut-tree"

    wrapped, own = (run("cut-tree", {"learner": learner}).episodes for learner in learners)

    pd.testing.assert_frame_equal(wrapped, own)


def test_incremental_model_starts_afresh_at_the_cut():
    learner = {"name": "sklearn.naive_bayes:BernoulliNB", "partial_fit": True}

    bare, cut = (
        run("one-drift", ONE_DRIFT | {"learner": learner | {"cut": c}}) for c in (False, True)
    )

    assert curves([cut])[9001].item() > curves([bare])[9001].item() + 3


@pytest.mark.parametrize(("form", "kind"), [("array", np.ndarray), ("frame", pd.DataFrame)])
def test_learner_gets_its_own_form_and_each_example_since_the_cut_once(form, kind):
    made = []

    class Recording:
        def __init__(self):
            self.form, self.given = form, []

        def start(self, context):
            made.append(self)

        def learn(self, batch):
            examples = batch.base.examples()
            self.given += batch.ids.tolist()
            assert examples.ids.tolist() == self.given
            assert examples.ids[examples.new].tolist() == batch.ids.tolist()
            assert isinstance(batch.features, kind)
            self.latest = batch.classes[-1]

        def classify(self, features):
            assert isinstance(features, kind)
            return [self.latest] * len(features)

    changes = {"learner": {"name": Recording, "cut": True}, "record": "examples"}
    result = run("one-drift", ONE_DRIFT | changes)

    query = "select example_id from examples where classified_at >= ? and arrived_at < 9001"
    assert len(made) == 2
    assert sorted(made[1].given) == sorted(result.sql(query, cuts(result)[0])["example_id"])
    assert not capabilities_of(Cut(Recording)).gives_probabilities


@pytest.mark.parametrize("takes_weights", [True, False])
@pytest.mark.parametrize("slow", [1000, 2800, 3000])
def test_class_mix_after_a_cut_is_fair_though_one_class_is_slow(slow, takes_weights):
    """Class c is half of the stream, but at 9001 few or none of its labels since 6001 are back."""
    rng = np.random.default_rng(0)
    x = rng.choice(3, 9000, p=[0.25, 0.25, 0.5])
    classes = np.where((np.arange(9000) >= 6000) & (x < 2), 1 - x, x)
    frame = pd.DataFrame({"x": x, "class": np.array(list("abc"))[classes]})
    shares = []

    class Mix(PlainTree):
        uses_weights = takes_weights

        def learn(self, batch):
            examples = batch.base.examples()
            shares.append(np.average(examples.classes == 2, weights=examples.weights))
            return super().learn(batch)

    scenario = {
        "verification": {"cases": [{"when": {"class": "c"}, "mean": slow}]},
        "episodes": {"every": 1000},
        "until": 9001,
    }
    result = elise.run(scenario, base=":memory:", stream=frame, learner=partial(Cut, Mix))

    assert cuts(result) == [[pytest.approx(6001, abs=10)]]
    assert shares[-1] == pytest.approx(0.5, abs=0.07)
