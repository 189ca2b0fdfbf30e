from dataclasses import astuple
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import elise
from elise.api.compare import drifts
from elise.core.errors import EliseError
from tests.lifecycle.support import run
from tests.report.inspection.worlds import BY_HAND, DATED, DRIFTS, FEEDBACK, LOANS


@pytest.fixture(scope="module")
def drifted():
    return run(**DRIFTS)


def test_a_run_worked_out_by_hand():
    found = elise.inspect(run(**BY_HAND), 1)

    assert found.fates == {"arrived": 5, "unselected": 0, "untrackable": 0, "pending": 1}
    assert [(row["class"], row["arrived"], row["pending"]) for row in found.fates_by_class] == [
        ("a", 2, 0),
        ("b", 3, 0),
        (None, 0, 1),
    ]
    assert astuple(found.latencies["a"]) == pytest.approx((2, 1.5, 1, 1.1, 1.5, 1.9, 1.99, 2))
    assert (found.latencies["b"].least, found.latencies["b"].median) == (0, 0.5)
    assert [(each.at, each.batch_size, each.retained) for each in found.episodes] == [
        (3, 1, 1),
        (5, 1, 2),
        (7, 2, 4),
        (9, 1, 5),
    ]
    # Predicted: - - a a b b. True: a b b a ? b. By time 6, the labels of 1, 3 and 4 are in.
    assert found.metrics[0].metric == "accuracy"
    assert found.metrics[0].values == pytest.approx({"true": 2 / 3, "observed": 1 / 2})


def test_batches_are_made_up_of_the_concepts_that_arrived_in_their_period(drifted):
    examples = drifted.examples
    for episode in elise.inspect(drifted, 1).episodes:
        came = examples["arrived_at"].between(episode.at - 100, episode.at, inclusive="left")
        counts = examples["concept"][came].value_counts()
        assert episode.by_concept == {concept: counts.get(concept, 0) for concept in (1, 2, 3)}


def test_each_drift_has_its_purges_late_labels_and_the_measures_of_compare(drifted):
    examples, found = drifted.examples, elise.inspect(drifted, 1).drifts

    for drift, end, measures in zip(
        found, [801, np.inf], drifts(drifted).itertuples(), strict=True
    ):
        purged = examples["concept"][examples["purged_at"].between(drift.at, end, inclusive="left")]
        came = examples["arrived_at"].between(drift.at, end, inclusive="left")
        assert drift.purged == len(purged) > 0
        assert {c: n for c, n in drift.purged_by_concept.items() if n} == dict(
            purged.value_counts()
        )
        assert drift.late_labels == (came & (examples["concept"] <= drift.drift)).sum()
        assert (drift.before, drift.lowest) == (measures.before, measures.lowest)


def test_episodes_past_the_limit_are_summed_and_none_is_lost(drifted):
    each, summed = (elise.inspect(drifted, 1, limit=limit).episodes for limit in (None, 4))

    assert len(summed) == 4 < len(each)
    assert [row.first for row in summed] == [1, *(row.last + 1 for row in summed[:-1])]
    assert sum(row.batch_size for row in summed) == sum(row.batch_size for row in each) == 1500
    assert all(sum(row.by_concept.values()) == row.batch_size for row in summed)
    assert (summed[-1].at, summed[-1].retained) == (each[-1].at, each[-1].retained)


def test_labels_spent_stand_beside_the_budget():
    result = run(**LOANS | FEEDBACK["strategy"])
    offered, spent = result.examples[["offered", "queried"]].sum()

    assert astuple(elise.inspect(result, 1).spending) == (offered, spent, spent / offered, 0.3)


def test_a_dated_run_has_date_times_and_durations():
    found = elise.inspect(run(**DATED), 1)

    assert found.first_at == datetime(2024, 3, 1, tzinfo=UTC)
    assert found.drifts[0].at == datetime(2024, 3, 10, tzinfo=UTC)
    assert found.latencies["kept"].most == timedelta(hours=87)


def test_a_summary_shows_what_it_has_and_says_how_to_get_the_rest(drifted):
    summary = run(**DRIFTS, record="summary")
    found, full = elise.inspect(summary, 1), elise.inspect(drifted, 1)

    assert (found.fates, found.metrics, found.curve) == (full.fates, full.metrics, full.curve)
    assert [drift.purged for drift in found.drifts] == [drift.purged for drift in full.drifts]
    assert not found.latencies
    assert "elise replay BASE 1" in found.notes[0]
    for asked in ({"example": 1}, {"rules": True}):
        with pytest.raises(EliseError, match=r"summary.*elise replay"):
            elise.inspect(summary, **asked)


def test_a_summary_that_cannot_be_replayed_does_not_offer_it():
    (note,) = elise.inspect(run(**BY_HAND, record="summary"), 1).notes

    assert "replay" not in note
    assert 'record = "examples"' in note


def test_a_run_in_which_no_label_comes_can_be_inspected():
    stream = {"synthetic": "line", "initial": 0, "examples": 5}
    result = run(stream=stream, verification={"distribution": "never"}, episodes={"test": 0})

    found = elise.inspect(result, 1)

    assert (found.episodes, found.latencies, found.fates["pending"]) == ([], {}, 5)
    with pytest.raises(EliseError, match=r"has no episode"):
        elise.inspect(result, rules=True)


def test_a_point_of_the_curve_is_the_accuracy_over_its_interval():
    result = run(**LOANS)
    rows = result.examples.query("initial == 0")

    curve = elise.inspect(result, 1).curve

    right = (rows["predicted_class"] == rows["true_class"]).to_numpy().reshape(10, 70)
    assert [point.accuracy for point in curve] == pytest.approx(right.mean(axis=1))
    assert [point.since for point in curve] == pytest.approx(range(1, 700, 70))
