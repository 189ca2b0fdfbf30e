"""What a learner is taken to be able to do, and what is left alone."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

import elise
from elise.core.errors import EliseError
from elise.learners.adapters.adapt import adapt
from elise.learners.baselines import Majority
from elise.learners.capabilities import capabilities_of, own_steps
from elise.learners.logged import LoggedScore
from elise.learners.parzen.learner import Parzen
from elise.learners.trees.plain import PlainTree
from tests.lifecycle.support import log, play, run

NAMES = [
    "steps", "counts", "form", "notes", "start", "observe", "probabilities", "model_name",
    "incremental", "classify_with_probabilities", "can_classify", "describe", "fixed",
    "uses_sql", "uses_examples", "uses_weights",
]  # fmt: skip
STREAM = log("abbabaabbbab" * 5)


class Latest:
    def learn(self, batch):
        self.latest = batch.base.examples().classes[-1]

    def classify(self, features):
        return [self.latest] * len(features)


def outcome(learner, every=None, cut=False, **more):
    episodes = {} if every is None else {"every": every}
    learner = {"name": learner, "cut": cut}
    result = run(stream=STREAM, verification=2, learner=learner, episodes=episodes, **more)
    return pd.concat([result.examples, result.episodes], axis=1)


@pytest.mark.parametrize("data", [10, np.zeros(3), Counter("ab")], ids=type)
@pytest.mark.parametrize(
    "settings",
    [{}, {"every": "label"}, {"cut": True, "every": 20}, {"active": {"strategy": "random"}}],
    ids=str,
)
def test_plain_data_under_any_name_changes_nothing(data, settings):
    learner = Latest()
    vars(learner).update(dict.fromkeys(NAMES, data))

    pd.testing.assert_frame_equal(outcome(learner, **settings), outcome(Latest, **settings))


def test_nothing_beyond_the_manual_is_inferred_from_a_name():
    class Stepping(Latest):
        fixed, model_name = True, "mine"

        def steps(self):
            return 3

        @property
        def probabilities(self):
            return 1 / 0

    found = capabilities_of(Stepping())

    assert (found.name, found.fixed, found.steps) == ("Stepping", False, None)
    assert not found.gives_probabilities


def test_form_that_is_unknown_text_is_explained():
    learner = Latest()
    learner.form = "linear"

    with pytest.raises(EliseError, match=r"Latest\.form is 'linear'.*or rename the attribute"):
        outcome(learner)


def test_data_that_hides_an_inherited_start_is_explained():
    learner = Majority()
    learner.start = 0.5

    with pytest.raises(EliseError, match=r"is 0\.5, which hides the method Majority\.start"):
        outcome(learner)


@pytest.mark.parametrize("every", ["label", 5])
@pytest.mark.parametrize("built_in", [Parzen, Majority, PlainTree])
class TestSubclassOfBuiltIn:
    def test_classify_gives_the_predictions(self, built_in, every):
        class AlwaysFirst(built_in):
            def classify(self, features):
                return np.zeros(len(features), int)

        assert set(outcome(AlwaysFirst, every).predicted_class.dropna()) == {"a"}

    def test_probabilities_are_stored(self, built_in, every):
        class Even(built_in):
            def probabilities(self, features):
                return np.full((len(features), 2), 0.5)

        result = run(stream=STREAM, learner=Even, episodes={"every": every})

        assert set(result.probabilities.probability) == {0.5}

    def test_learn_gets_every_label(self, built_in, every):
        class Counting(built_in):
            n_labels = 0

            def learn(self, batch):
                self.n_labels += len(batch)
                return super().learn(batch)

        scenario = {"stream": STREAM, "learner": Counting, "episodes": {"every": every}}
        result, learner = play(scenario)

        assert learner.n_labels == result.episodes.batch_size.sum() > 50


def test_strategy_asks_a_subclass_of_parzen_for_its_counts():
    class Unmoved(Parzen):
        def counts(self, features):
            return np.zeros((len(features), 2))

    utilities = outcome(Unmoved, active={"strategy": "pal", "budget": 0.5}).utility

    assert utilities.nunique() == 1


def test_own_steps_stay_unless_a_subclass_overrides_what_they_replace():
    class Annotated(Parzen):
        steps = 10

        def notes(self):
            return {"steps": self.steps}

    class Helped(Parzen):
        def _answers(self, features):
            return super()._answers(features)

    class Stepped(Helped):
        @own_steps
        def quickly(self, stretch):
            return "mine"

    assert capabilities_of(Annotated()).steps.__func__ is Parzen.steps
    assert capabilities_of(Helped()).steps is None
    assert capabilities_of(Stepped()).steps(None) == "mine"


def test_logged_scores_and_frozen_models_are_fixed():
    model = GaussianNB().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    learners = LoggedScore, FrozenEstimator(model), model, Majority

    fixed = [capabilities_of(adapt(learner, {})).fixed for learner in learners]

    assert fixed == [True, True, False, False]
    assert {check.outcome for check in elise.conformance(LoggedScore).checks} == {"passed"}
