import numpy as np
import pandas as pd
import pytest

import elise
from benchmarks.studies.cut_tree import FEEDBACK, TRIPLES, ToldTheDrifts, loans, mean_and_final
from benchmarks.studies.repeated import curves, cuts, over_triples, run


def test_under_two_drifts_and_late_labels_it_nearly_matches_a_tree_told_the_drifts():
    mean, final = mean_and_final("two-drifts", "cut-tree", n_streams=3)

    assert final >= 75
    assert mean >= 69
    assert mean >= mean_and_final("two-drifts", ToldTheDrifts, n_streams=3)[0] - 0.5


def test_averaging_beats_a_single_tree_that_is_told_the_drifts():
    averaged = {"name": "cut-tree", "averaged": True}

    ours, told = (
        mean_and_final("two-drifts", x, TRIPLES[:3], 1) for x in (averaged, ToldTheDrifts)
    )

    assert ours[0] > told[0] + 0.5


def test_without_drift_there_is_no_cut():
    results = over_triples("no-drift", {"learner": "cut-tree", "episodes.test": 0}, TRIPLES, 1)

    assert [cuts(result) for result in results] == [[[]]] * 10


@pytest.mark.parametrize("feedback", FEEDBACK)
def test_uneven_feedback_is_not_taken_for_drift_and_does_not_hide_one(feedback):
    assert cuts(loans(feedback, repeats=2)) == [[], []]
    assert cuts(loans(feedback, repeats=1, drift_points=[4001]))[0][-1] == pytest.approx(
        4001, abs=500
    )


def test_change_straight_after_the_initial_examples_is_found():
    changes = {"learner": "cut-tree", "stream.drift_points": [1], "verification": 0, "until": 2001}

    result = run("one-drift", changes)

    assert cuts(result) == [[1]]
    assert curves([result])[2001].item() > 70


def rules_with(flipped, n_classes=2):
    """A stream in which the class is the group, moved on by one on the `flipped` rows."""
    rng = np.random.default_rng(0)
    group, kind = rng.integers(n_classes, size=len(flipped)), rng.integers(20, size=len(flipped))
    classes = (group + flipped) % n_classes
    return pd.DataFrame({"group": group, "kind": kind, "class": classes}).astype(str).radd("v")


def cut_at_each_episode(frame, every):
    scenario = {"stream": frame, "learner": "cut-tree", "episodes": {"every": every}}
    notes = run(scenario, {}).sql("select at, notes ->> 'cut' as cut from episodes")
    return notes.set_index("at")["cut"].dropna().to_dict()


def test_drift_among_many_classes_is_found():
    frame = rules_with(np.arange(6000) >= 4000, n_classes=100)

    assert cut_at_each_episode(frame, 1000)[5001] == pytest.approx(4001, abs=20)


def test_cut_that_predicts_worse_than_a_longer_memory_is_set_aside():
    frame = rules_with((np.arange(4000) >= 2900) & (np.arange(4000) < 3000))

    made = cut_at_each_episode(frame, 500)

    assert made == {3001: pytest.approx(2901, abs=5)}


@pytest.mark.parametrize(
    ("option", "message"),
    [({"evidence": 0}, "positive number"), ({"averaged": "yes"}, "true or false")],
)
def test_wrong_option_is_refused(option, message):
    with pytest.raises(elise.EliseError, match=message):
        run("cut-tree", {"learner": {"name": "cut-tree"} | option})
