"""Labels that a log later revises."""

import pandas as pd
import pytest

from tests.lifecycle.support import play

# Example 1 is called a at 3, b at 5 and a at 8. Example 2 is called b at 7, and never again.
REPORTS = [(1, 3, "a"), (1, 5, "b"), (1, 8, "a"), (2, 7, "b")]


class Listener:
    """Writes down each batch, and what the base then holds."""

    def __init__(self):
        self.heard = []

    def learn(self, batch):
        held = batch.base.examples()
        marks = ["*" if corrects else "" for corrects in batch.corrects]
        labels = zip(batch.ids, batch.classes, marks, strict=True)
        self.heard.append(
            (
                batch.now,
                " ".join(f"{id_}{class_}{mark}" for id_, class_, mark in labels),
                " ".join(map("{}{}".format, held.ids, held.classes)),
            )
        )

    def classify(self, features):
        return ["a"] * len(features)


def heard(every="label", learner=None, **more):
    """Examples 1 and 2 come at those times. Ten more keep time, and get their labels long after."""
    events = pd.DataFrame({"id": range(1, 13), "time": range(1, 13), "x": 0.0})
    late = [(id_, 40, "ab"[id_ % 2]) for id_ in range(3, 13)]
    labels = pd.DataFrame(REPORTS + late, columns=["id", "at", "y"])
    stream = {"file": events, "labels": labels, "on": "id", "horizon": 50, "as_of": 100}
    scenario = {
        "stream": stream | {"time": "time", "label_time": "at", "class": "y", "keep": ["x"]},
        "learner": {"name": Listener} | (learner or {}),
        "episodes": {"every": every},
        "until": 12,
    }
    return play(scenario | more)[1].heard


def at_once(example, rng, predicted_class):
    return 0


@pytest.mark.parametrize("more", [{}, {"administration": at_once}, {"every": 1}])
def test_each_revision_replaces_the_label_before_it(more):
    assert heard(**more) == [
        (4, "1a", "1a"),
        (6, "1b*", "1b"),
        (8, "2b", "1b 2b"),
        (9, "1a*", "2b 1a"),
    ]


def test_revisions_in_one_batch_are_all_given_and_only_the_last_is_kept():
    assert heard(every=10) == [(11, "1a 1b* 2b 1a*", "2b 1a")]


def test_report_that_confirms_a_provisional_label_is_no_news():
    provisional = {"after": 1, "assume": "a"}
    only_the_first = {"kind": "selection", "when": {"time": {"min": 2}}, "keep": 0}

    assert heard(provisional=provisional, filters=[only_the_first]) == [
        (3, "1a", "1a"),
        (6, "1b*", "1b"),
        (9, "1a*", "1a"),
    ]


def test_revision_of_an_example_that_has_left_the_window_is_not_given():
    assert heard(learner={"window": 6}) == [(4, "1a", "1a"), (6, "1b*", "1b"), (8, "2b", "2b")]


def test_revisions_wait_until_their_example_is_mature():
    assert heard(learner={"mature_after": 6}) == [
        (7, "1a 1b*", "1b"),
        (8, "2b", "1b 2b"),
        (9, "1a*", "2b 1a"),
    ]


def test_review_cancels_the_revisions_that_it_overtakes():
    review = {"when": {"time": {"max": 1}}, "service": 3}

    assert heard(review=review) == [(4, "1a", "1a"), (8, "2b", "1a 2b")]
