"""Wrappers forward everything, alone and in a stack."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from river.naive_bayes import GaussianNB

from elise.core.errors import EliseError
from elise.learners.adapters.adapt import adapt
from elise.learners.capabilities import capabilities_of
from elise.learners.cut.search import CutSearch
from elise.learners.cut.wrapper import Cut
from elise.learners.logged import LoggedScore
from elise.learners.parzen.learner import Parzen
from elise.learners.wrapper import Wrapper
from tests.lifecycle.support import Diary, log, play, run

STACKS = [(Wrapper,), (Cut,), (Cut, Wrapper), (Wrapper, Cut), (Cut, Cut)]


def stacked(wrappers, learner):
    for wrapper in wrappers:
        learner = partial(wrapper, learner)
    return learner


class Thorough:
    """Each answer depends on all that it has been given."""

    form = "frame"

    def __init__(self):
        self.n_observed = self.n_kept = 0

    def start(self, context):
        self.classes = np.array(context.classes)

    def learn(self, batch):
        kept = batch.base.examples()
        assert kept.ids[kept.new].tolist() == batch.ids.tolist()
        self.n_kept, self.weight = len(kept), kept.weights.sum()
        self.share = kept.weights[kept.classes == "a"].sum() / self.weight
        self.n_stored = len(batch.base.sql("select * from examples"))
        return batch.ids[batch.features["x"].to_numpy() % 5 == 0]

    def can_classify(self):
        return self.n_kept >= 8

    def observe(self, features, at):
        self.n_observed += len(features)

    def probabilities(self, features):
        return np.tile([self.share, 1 - self.share], (len(features), 1))

    def classify(self, features):
        return self.classes[(features["x"].to_numpy(int) + self.n_kept) % 2]

    def notes(self):
        return {"observed": self.n_observed, "weight": self.weight, "stored": self.n_stored}


@pytest.mark.parametrize("wrappers", STACKS)
def test_run_without_drift_is_the_same_inside_any_stack(wrappers):
    bare, wrapped = (
        run(
            stream=log("aab" * 20),
            verification=2,
            filters=[{"kind": "selection", "keep": 0.5}],
            episodes={"every": 10},
            learner={"name": learner, "weighted": True},
        )
        for learner in (Thorough, stacked(wrappers, Thorough))
    )

    pd.testing.assert_frame_equal(wrapped.examples, bare.examples)
    pd.testing.assert_frame_equal(wrapped.episodes, bare.episodes)
    pd.testing.assert_frame_equal(wrapped.probabilities, bare.probabilities)
    assert bare.runs.cold[0] > 10
    assert bare.episodes.purged.sum() > 0
    assert json.loads(bare.episodes.notes.iloc[-1])["weight"] > 30


@pytest.mark.parametrize("wrappers", STACKS)
@pytest.mark.parametrize(
    "learner", [Diary, Parzen, LoggedScore, partial(adapt, GaussianNB, {})], ids=range(4)
)
def test_stack_has_the_capabilities_of_its_learner(wrappers, learner):
    bare, wrapped = capabilities_of(learner()), capabilities_of(stacked(wrappers, learner)())

    assert wrapped.uses_weights() == bare.uses_weights()
    assert wrapped == replace(
        bare,
        form="codes",
        takes_notes=True,
        may_be_cold=True,
        probabilities_alone=bare.gives_probabilities,
        uses_examples=bare.uses_examples or Cut in wrappers,
        rereads_base=bare.rereads_base or Cut in wrappers,
        uses_weights=wrapped.uses_weights,
        steps=None,
        parzen_window=None,
    )


def test_weights_are_refused_by_the_name_of_the_learner_inside():
    class Deaf(Diary):
        uses_weights = False

    with pytest.raises(EliseError, match="but Deaf cannot take weights"):
        run(stream=log("abab"), learner={"name": Deaf, "cut": True, "weighted": True})


def test_incremental_learner_gets_each_label_at_once_and_few_searches(monkeypatch):
    class Quick(Diary):
        incremental, uses_examples = True, False

    sizes, update = [], CutSearch.update

    def noting(search, examples, unseen):
        sizes.append((len(examples), unseen.sum()))
        return update(search, examples, unseen)

    monkeypatch.setattr(CutSearch, "update", noting)
    scenario = {"stream": log("aab" * 22), "verification": 2}

    _, bare = play(scenario | {"learner": Quick})
    _, cut = play(scenario | {"learner": {"name": Quick, "cut": True}})

    assert cut.learner.calls == bare.calls
    assert not capabilities_of(cut).rereads_base
    assert sizes == [(20, 20), (40, 20), (60, 20)]


def test_learner_on_every_label_starts_afresh_at_the_cut():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=600)
    noisy = x + rng.normal(0, 0.1, 600)
    frame = pd.DataFrame({"x": noisy, "class": np.where(np.arange(600) < 400, x, 1 - x)})

    bare, cut = (
        run(stream={"file": frame}, learner={"name": GaussianNB, "cut": cut}).examples[450:550]
        for cut in (False, True)
    )

    assert (bare.predicted_class == bare.true_class).mean() < 0.6
    assert (cut.predicted_class == cut.true_class).all()
