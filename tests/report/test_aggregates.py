import numpy as np
import pytest

import elise
from elise.results.stored_lives import StoredLives

LATE = {"distribution": "exponential", "mean": 80}
LINE = {"synthetic": "line", "examples": 600, "initial": 20}
WORLD = {"stream": LINE, "verification": LATE, "learner": {"name": "majority"}}


def lives_of(scenario, **changes):
    result = elise.run(scenario, base=":memory:", set=changes)
    return result, StoredLives(result.store, result.run_ids[0])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"episodes.every": "label"},
        {"learner.window": 60, "episodes.test": 0},
        {"learner.mature_after": 100},
        {"learner.mature_after": 100, "instant": True},
        {"provisional": {"after": 50, "assume": "0"}, "noise": {"rate": 0.2}},
        {"until": 400, "filters": {"kind": "trackability", "keep": 0.5}},
    ],
    ids=str,
)
def test_the_make_up_of_a_batch_adds_up_to_the_size_that_the_engine_counted(changes):
    result, lives = lives_of(WORLD, **changes)
    assert lives.batches().counts.sum(axis=1).tolist() == result.episodes["batch_size"].tolist()


def test_a_batch_holds_the_concepts_that_were_classified_one_latency_earlier():
    changes = {"verification": {"distribution": "constant", "mean": 50}, "episodes.every": 200}
    batches = lives_of(WORLD, **changes)[1].batches()

    # The drift is at 301. The episode at 401 takes the examples 151 to 350.
    assert batches.at.tolist() == [1, 201, 401, 601, 801]
    assert batches.concepts == [1, 2]
    assert batches.counts.tolist() == [[20, 0], [150, 0], [150, 50], [0, 200], [0, 50]]


def test_fates_and_latencies_agree_with_the_examples_view():
    result, lives = lives_of(WORLD, until=500, filters={"kind": "selection", "keep": 0.7})
    quantiles = lives.latency_quantiles([0.1, 0.5])

    for name, rows in result.examples.query("initial == 0").groupby("true_class"):
        assert {fate: n for fate, n in lives.fates()[name].items() if n} == dict(
            rows["fate"].value_counts()
        )
        latencies = (rows["arrived_at"] - rows["classified_at"]).dropna()
        assert quantiles[name].n_labels == len(latencies)
        assert np.allclose(quantiles[name].quantiles, latencies.quantile([0.1, 0.5]))


def test_purges_are_counted_by_episode_and_concept():
    result, lives = lives_of("two-drifts", **{"episodes.test": 0})
    purges = lives.purges()
    purged = result.examples.dropna(subset="purged_at")

    assert len(purged) > 1000
    assert purges.counts.sum(axis=1).tolist() == result.episodes["purged"].tolist()
    assert purges.counts.sum(axis=0).tolist() == [(purged["concept"] == c).sum() for c in (1, 2, 3)]


def test_a_summary_has_no_examples_to_count():
    _, lives = lives_of(WORLD, record="summary")
    assert (lives.fates(), lives.latency_quantiles([0.5])) == ({}, {})
    assert lives.batches().concepts == lives.purges().concepts == []
