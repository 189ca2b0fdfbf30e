import numpy as np
import pytest
from river import drift, naive_bayes

import elise
from elise.core.errors import EliseError
from elise.results.findings import findings
from elise.results.repeats import Repeats
from tests.lifecycle.support import Diary, column, log, play, run


class TwoInARow:
    """Raises an alarm at the second error in a row."""

    drift_detected, n_errors = False, 0

    def update(self, error):
        self.n_errors = self.n_errors + 1 if error else 0
        self.drift_detected = self.n_errors == 2


class Commonest(Diary):
    """Fits the whole base."""

    def learn(self, batch):
        kept = batch.base.examples()
        self.calls.append(("learn", batch.now, kept.ids.tolist()))
        self.last = max("ab", key=kept.classes.tolist().count)


def alarms(result):
    return result.sql("SELECT at FROM alarms ORDER BY position")["at"].tolist()


def changing(on_alarm, every, **more):
    """Times are ids less 1. The class turns at time 6, and labels take 1.5."""
    return {
        "stream": log("a" + "aaaaa" + "b" * 9, initial=1, drift_points=[6]),
        "verification": 1.5,
        "learner": Commonest,
        "episodes": {"every": every},
        "detector": {"name": TwoInARow, "on_alarm": on_alarm, "every": 1} | more,
    }


@pytest.mark.parametrize("every", ["label", 5, "never"])
def test_an_alarm_has_the_time_of_the_label_that_raised_it(every):
    result, _ = play(changing("nothing", every))

    assert alarms(result) == [8.5]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [1, 2.5, 0, 0]),
        ({"detector.within": 2}, [1, None, 1, 1]),
        ({"stream.drift_points": [8]}, [1, None, 1, 1]),  # no label from after it had come
        ({"stream.drift_points": None}, [1, None, None, None]),
    ],
)
def test_alarms_are_scored_against_known_drifts(changes, expected):
    result = elise.run(changing("nothing", "label"), set=changes, base=":memory:")

    scores = result.metrics.query("reading == 'true'").set_index("metric")
    names = ["alarms", "detection_delay", "missed_drifts", "false_alarms"]
    assert column(scores.loc[names], "value") == expected


def test_a_run_says_how_its_detector_did():
    result = elise.run(changing("nothing", "label"), base=":memory:")

    assert findings(Repeats(result.store, result.run_ids))[-1] == (
        "The detector raised 1 alarm, 0 of them false. "
        "It found 1 of 1 drift, with a mean delay of 2.5."
    )


def test_a_reset_starts_from_the_label_that_raised_the_alarm():
    result, restarts = play(changing("reset", "label"))

    assert restarts.learner.batches()[:2] == [(9, [8]), (10, [8, 9])]
    assert "".join(result.examples["predicted_class"][1:]) == "a" * 8 + "b" * 6
    assert column(result.examples, "purged_at")[:8] == [9] * 7 + [None]


def test_a_reset_waits_for_the_next_periodic_episode():
    _, restarts = play(changing("reset", 5))

    assert restarts.learner.batches()[0] == (11, [8, 9, 10])


@pytest.mark.parametrize(("every", "times"), [(5, [1, 6, 9, 11, 16]), ("never", [1, 9])])
def test_a_refit_is_an_episode_at_the_next_check(every, times):
    result, learner = play(changing("refit", every))

    assert result.episodes["at"].tolist() == times
    assert dict(learner.batches())[9] == list(range(1, 9))


def test_a_refit_gives_a_fresh_incremental_learner_the_window():
    class Incremental(Diary):
        incremental, uses_examples = True, False

        def classify(self, features):
            return ["a"] * len(features)

    scenario = changing("refit", "label") | {"learner": {"name": Incremental, "window": 4}}
    _, restarts = play(scenario)

    assert restarts.learner.batches()[:2] == [(9, [6, 7, 8]), (10, [9])]


@pytest.mark.parametrize("latency", [0, 60])
def test_alarms_and_predictions_are_those_of_a_plain_river_loop(latency):
    rng = np.random.default_rng(5)
    x = rng.normal(size=900)
    y = np.where((x + rng.normal(0, 0.3, 900) > 0) == (np.arange(900) < 400), "a", "b")
    stream = log(y)
    stream["file"]["x"] = x
    result = run(
        stream=stream,
        verification=latency,
        learner="river.naive_bayes:GaussianNB",
        detector={"name": "river.drift:ADWIN", "delta": 0.01},
    )

    model, detector, said, raised = naive_bayes.GaussianNB(), drift.ADWIN(delta=0.01), [], []
    for row in range(900):
        if (due := row - latency - 1) >= 0:
            if said[due] is not None:
                detector.update(int(said[due] != y[due]))
            if detector.drift_detected:
                model = naive_bayes.GaussianNB()
                raised.append(row)
            model.learn_one({"x": x[due]}, y[due])
        said.append(model.predict_one({"x": x[row]}))
    assert raised and alarms(result) == raised
    # River's first guesses, with one example of a class, are ties.
    differ = np.flatnonzero(np.array(column(result.examples, "predicted_class")) != said)
    assert all(0 <= min(row - at for at in [latency, *raised] if at <= row) < 6 for row in differ)


@pytest.mark.parametrize("block_size", [3, 1000])
def test_watching_changes_no_periodic_run(block_size):
    scenario = {
        "stream": log(np.random.default_rng(1).choice(["a", "b"], 80)),
        "verification": {"distribution": "exponential", "mean": 9},
        "provisional": {"after": 5, "assume": "a"},
        "learner": {"name": Commonest, "window": 20},
        "episodes": {"every": 7},
    }
    plain, _ = play(scenario)
    watched, _ = play(
        scenario | {"detector": {"name": TwoInARow, "on_alarm": "nothing"}}, block_size
    )

    assert alarms(watched)
    assert watched.examples.equals(plain.examples) and watched.episodes.equals(plain.episodes)


def test_a_fresh_learner_gets_no_correction_of_a_label_that_it_never_had():
    class Strict(Diary):
        incremental = True

        def learn(self, batch):
            had = {id_ for _, ids in self.batches() for id_ in ids} | {*batch.ids[~batch.corrects]}
            assert had >= {*batch.ids[batch.corrects]}
            super().learn(batch)

    result, _ = play(
        {
            "stream": log(np.random.default_rng(2).choice(["a", "b"], 80)),
            "verification": {"distribution": "uniform", "low": 3, "high": 15},
            "provisional": {"after": 2, "assume": "a"},
            "learner": Strict,
            "detector": TwoInARow,
        }
    )

    assert len(alarms(result)) > 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"detector": "collections:Counter"}, "no drift detector"),
        ({"detector": {"name": "river.drift:ADWIN", "delat": 1}}, "delat"),
        ({"episodes": {"every": "never"}}, "nothing to learn from"),
    ],
)
def test_what_cannot_work_is_refused(changes, message):
    with pytest.raises(elise.EliseError, match=message):
        play(changing("reset", 5) | changes)


@pytest.mark.parametrize("every", ["label", 4])
@pytest.mark.parametrize("block_size", [3, 1000])
def test_a_batch_has_the_first_predictions(every, block_size):
    class Noting(Diary):
        def learn(self, batch):
            super().learn(batch)
            kept = batch.base.examples()
            self.predicted = dict(zip(kept.ids.tolist(), kept.predicted, strict=True))
            assert [self.predicted[id_] for id_ in batch.ids] == batch.predicted.tolist()

    scenario = {"stream": log("abbabaabbbab" * 2, initial=1), "verification": 2, "learner": Noting}
    result, learner = play(scenario | {"episodes": {"every": every}}, block_size)

    stored = column(result.examples, "predicted_class")
    assert len(learner.predicted) > 20
    assert learner.predicted == {id_: stored[id_ - 1] for id_ in learner.predicted}


@pytest.mark.parametrize("record", ["examples", "summary"])
def test_no_note_is_lost_with_an_episode_on_every_label(record):
    class Noting(Diary):
        def notes(self):
            return {"seen": len(self.batches())} if len(self.batches()) % 3 == 0 else {}

    result = run(stream=log("ab" * 6), learner=Noting, episodes={"every": "label"}, record=record)

    noted = result.sql(
        "SELECT at, json_extract(notes, '$.seen') AS seen FROM episodes WHERE notes IS NOT NULL"
    )
    assert noted.to_numpy().tolist() == [[4, 3], [7, 6], [10, 9]]


def test_notes_may_hold_arrays_and_what_cannot_be_stored_is_named():
    class Noting(Diary):
        def notes(self):
            return {"weights": np.array([0.5, 2]), "counts": {np.int64(1): np.int64(3)}}

    class Dated(Diary):
        def notes(self):
            return {"at": np.datetime64("2020-01-02")}

    notes = run(stream=log("ab" * 6), learner=Noting).episodes.notes.dropna()
    assert set(notes) == {'{"weights": [0.5, 2.0], "counts": {"1": 3}}'}
    with pytest.raises(EliseError, match=r"Dated.notes returned datetime.date.* cannot be stored"):
        run(stream=log("ab" * 6), learner=Dated)


@pytest.mark.parametrize(
    "stream",
    [
        {"generator": "river.datasets.synth:SEA", "examples": 50},
        {"file": (np.eye(50), [0, 1] * 25)},
    ],
)
def test_an_empty_list_of_drift_points_makes_every_alarm_false(stream):
    def false_alarms(stream):
        detector = {"name": drift.DummyDriftDetector, "t_0": 20}
        result = run(stream=stream, learner=naive_bayes.GaussianNB(), detector=detector)
        return result.metrics.query("metric == 'false_alarms'").value.item()

    assert false_alarms(stream | {"drift_points": []}) == 2
    assert np.isnan(false_alarms(stream))
