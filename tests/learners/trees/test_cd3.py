import numpy as np
import pandas as pd
import pytest

import elise
from elise.learners.trees.cd3 import CD3, CD3WithLatency

SHAPES_AND_COLOURS = [("box", "red"), ("box", "blue"), ("ball", "red"), ("ball", "blue")]


def toys(*concepts):
    """Forty toys of each concept, which gives the class of a box, a red ball and a blue one."""
    rows = [
        (shape, colour, concept[0 if shape == "box" else 1 + (colour == "blue")])
        for concept in concepts
        for shape, colour in SHAPES_AND_COLOURS * 10
    ]
    return pd.DataFrame(rows, columns=["shape", "colour", "class"])


def play(kind, frame, **scenario):
    """Return the result, and the learner's description after each episode."""
    descriptions = []

    class Described(kind):
        def learn(self, batch):
            purged = super().learn(batch)
            descriptions.append(self.describe())
            return purged

    scenario |= {"episodes": {"every": 40}}
    return elise.run(scenario, base=":memory:", learner=Described, stream=frame), descriptions


def test_only_the_rules_that_changed_lose_their_examples():
    result, descriptions = play(CD3, toys("kpq", "kpr", "kpr"))

    assert descriptions[1].splitlines() == [
        "Valid rules (3):",
        "  if shape = box then k (40 of 40)",
        "  if shape = ball and colour = red then p (20 of 20)",
        "  if shape = ball and colour = blue and [stamp] = new then r (10 of 10)",
        "Invalid rules (1):",
        "  if shape = ball and colour = blue and [stamp] = current then q (10 of 10)",
    ]
    examples = result.examples
    purged = examples[examples["purged_at"].notna()]
    assert purged["example_id"].tolist() == list(range(4, 41, 4))
    assert set(purged["purged_at"]) == {81}
    assert (examples["predicted_class"] == examples["true_class"])[80:].all()


def test_latency_separates_late_examples_of_an_old_concept_within_one_batch():
    frame = toys("ppp", "qqq", "qqq")
    frame["at"] = np.r_[np.zeros(40), np.full(40, 30), np.full(40, 50)]
    frame["known"] = np.r_[np.full(80, 35), np.full(40, np.nan)]
    stream = {"file": frame, "class": "class", "time": "at", "label_time": "known"}

    result, descriptions = play(CD3WithLatency, stream)

    assert "if [latency] <= 20 then q (40 of 40)" in descriptions[0]
    assert set(result.examples["predicted_class"][80:]) == {"q"}


def test_learner_that_has_seen_nothing_says_so():
    assert CD3().describe() == "Nothing has been learned."


@pytest.mark.parametrize("latency", [0, 2000])
def test_cd3_beats_the_majority_class_on_electricity(shared, latency):
    scenario = {"verification": latency, "record": "summary", "episodes": {"every": 2000}}
    file = shared / "data/streams/electricity.csv.gz"

    run = elise.run(scenario, base=":memory:", learner="cd3", stream=file).runs.iloc[0]

    commonest = pd.read_csv(file)["class"].value_counts(normalize=True).max()
    assert (run["scored"], run["arrived"]) == (45_312 - 2000 - latency, 45_312)
    assert run["accuracy"] > commonest + 0.05
    assert run["purged"] > 0
