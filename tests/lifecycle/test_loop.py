import subprocess
import sys

import pandas as pd
import pytest

import elise
from elise.learners.baselines import LatestLabel, Majority
from elise.learners.capabilities import own_steps
from tests.lifecycle.support import play, run

PYTHON_PARTS = """
import sys
import elise

class First:
    def start(self, context): self.first = context.classes[0]
    def learn(self, batch): pass
    def classify(self, features): return [self.first] * len(features)

scenario = {"stream": {"synthetic": "line", "examples": 50}, "episodes": {"every": "label"}}
elise.run(scenario, learner=First, base=":memory:")
print("numba" in sys.modules)
"""
SECOND_PROCESS = """
import elise
from elise.core.compiling import announced

with announced(lambda: print("compiling")):
    elise.run("active-learning", base=":memory:", set={"repeats": 1})
print("done")
"""


def output_of(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def test_python_parts_never_import_numba():
    assert output_of(PYTHON_PARTS) == "False"


def test_second_process_compiles_nothing():
    elise.run("active-learning", base=":memory:", set={"repeats": 1})

    assert output_of(SECOND_PROCESS) == "done"


class PlainMajority(Majority):
    def classify(self, features):
        return super().classify(features)


class PlainLatestLabel(LatestLabel):
    def classify(self, features):
        return super().classify(features)


def chance(example, rng, predicted_class):
    return 0.5 if predicted_class == "default" else 0.9


LOANS = {
    "stream": {"synthetic": "loans", "examples": 300},
    "verification": {"distribution": "exponential", "mean": 30},
    "episodes": {"every": "label", "test": 0},
}
LOST = {"kind": "trackability", "when": {"predicted": "default"}, "keep": 0.5}
LATE_LABELS = {
    "sure to come": {},
    "foreseen": {"filters": [LOST], "learner.weighted": True},
    "from a function": {"filters": [LOST | {"keep": chance}], "learner.weighted": True},
    "from reviewers": {"review": {"staff": 1, "service": 3, "when": {"predicted": "repaid"}}},
}


def assert_same_rows(one, other):
    for table in ("examples", "episodes", "probabilities"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(other, table), rtol=1e-12)


@pytest.mark.parametrize("labels", LATE_LABELS)
@pytest.mark.parametrize("plain", [PlainMajority, PlainLatestLabel])
def test_baselines_own_steps_agree_with_their_ordinary_methods(plain, labels):
    changes = LATE_LABELS[labels] | {"noise": {"rate": 0.3}}

    own, ordinary = (
        elise.run(LOANS | {"learner": {"name": learner}}, base=":memory:", set=changes)
        for learner in (plain.__base__, plain)
    )

    assert_same_rows(own, ordinary)


def test_river_model_is_given_the_classes_and_weights_that_are_found_during_a_stretch():
    from river.tree import HoeffdingTreeClassifier

    scenario = LOANS | {"learner": {"name": HoeffdingTreeClassifier(), "weighted": True}}

    foreseen, asked = (
        run(**scenario, filters=[LOST | {"when": {"predicted": "repaid"}, "keep": keep}])
        for keep in (0.5, lambda example, rng: 0.5)
    )

    assert set(asked.examples.chance) == {0.5, 1}
    assert_same_rows(asked, foreseen)


def test_compiled_loop_applies_the_threshold_before_the_filters():
    scenario = LOANS | {"learner": "parzen", "filters": [LOST | {"keep": 0}]}

    result = run(**scenario, metrics={"positive": "default", "threshold": 0.2})

    examples = result.examples.set_index("example_id").dropna(subset="predicted_class")
    chances = result.probabilities.query("`class` == 'default'").set_index("example_id").probability
    chances = chances.reindex(examples.index, fill_value=0)
    assert chances.between(0.2, 0.5).any()
    assert (examples.predicted_class == "default").tolist() == (chances >= 0.2).tolist()
    assert (examples.fate == "untrackable").tolist() == (chances >= 0.2).tolist()


def test_stretch_sets_no_labels_aside_for_a_backlog_that_it_cannot_reach():
    sizes = []

    class Measuring(Majority):
        @own_steps
        def steps(self, stretch):
            sizes.append(stretch.labels.size)

    review = {"staff": 1, "service": 10, "order": "score", "score": "default"}
    scenario = LOANS | {"verification": None, "review": review, "learner": {"name": Measuring}}

    play(scenario, block_size=20)

    # The stretch's own 20, the 4 that twice its time would cover, and one review under way
    assert max(sizes) <= 25
