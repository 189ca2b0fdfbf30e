"""The rules that always hold. Rule 4 has a file of its own."""

import numpy as np
import pandas as pd
import pytest

import elise
from tests.lifecycle.support import Diary, column, log, play, run

# 1. No label is seen early


def test_label_due_at_an_arrival_is_learned_only_after_that_prediction():
    scenario = {"stream": log("abab"), "verification": 1, "episodes": {"every": "label"}}

    _, learner = play(scenario | {"learner": Diary})

    assert learner.calls == [
        ("learn", 3, [1]), ("classify", [3]),
        ("learn", 4, [2]), ("classify", [4]),
    ]  # fmt: skip


@pytest.mark.parametrize("every", ["label", 7])
@pytest.mark.parametrize(
    "parts",
    [
        {"learner": "cd3"},
        {"learner": "cut-tree"},
        {"learner": "majority", "provisional": {"after": 10, "assume": "a"}},
        {"learner": {"name": "parzen", "window": 120}},
        {
            "learner": {"name": "parzen", "window": 120},
            "active": {"strategy": "pal", "budget": 0.3, "forget": True, "simulate": "fuzzy"},
        },
    ],
    ids=["cd3", "cut-tree", "provisional", "parzen", "FS.F+pal"],
)
def test_classes_still_out_change_nothing_so_far(parts, every):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300)})
    frame["y"] = np.where(frame.x + rng.normal(size=300) > 0, "a", "b")
    now, by_class = 200, {"mean": 45, "cases": [{"when": {"class": "a"}, "mean": 30}]}
    flipped = frame.copy()
    still_out = frame.index + 1 + 30 >= now  # whichever class they have
    flipped.loc[still_out, "y"] = frame.y[still_out].map({"a": "b", "b": "a"})

    first, second = (
        run(stream=data, verification=by_class, episodes={"every": every}, **parts).examples
        for data in (frame, flipped)
    )

    seen = ["predicted_class", "queried", "utility"]
    pd.testing.assert_frame_equal(first[seen][:now], second[seen][:now], check_exact=True)
    assert first.true_class[now - 1] != second.true_class[now - 1]


@pytest.mark.parametrize("every", ["label", 2])
def test_a_learners_sql_shows_only_the_past(every):
    class Spy(Diary):
        def learn(self, batch):
            super().learn(batch)
            if batch.now == 5:
                self.seen = batch.base.sql(
                    "select * from examples join attributes using (example_id)"
                )
                self.tables = set(batch.base.sql("select name from sqlite_master").name)

    stream = log("abbaab", times=[1, 2, 3, 4, 5, 6], label_times=[2, 9, 4, 5, 5, 6])

    _, spy = play({"stream": stream, "learner": Spy, "episodes": {"every": every}})

    assert column(spy.seen, "x") == [1, 2, 3, 4]
    assert column(spy.seen, "true_class") == ["a", None, "b", None]
    assert column(spy.seen, "arrived_at") == [2, None, 4, None]
    assert not {"concept", "verified_at", "run_id"} & set(spy.seen)
    assert "runs" not in spy.tables


# 2. An example's time-stamp is its classification time


def test_window_goes_by_classification_time():
    class Reader(Diary):
        def learn(self, batch):
            super().learn(batch)
            self.window = batch.base.examples()

    stream = log("abab", times=[1, 6, 7, 8], label_times=[10, 10, 9, 8])
    scenario = {"stream": stream, "episodes": {"every": 10}}

    _, by_age = play(scenario | {"learner": {"name": Reader, "window": 5}})
    _, by_count = play(scenario | {"learner": {"name": Reader, "window_examples": 2}})

    assert by_age.window.ids.tolist() == [4, 3, 2]
    assert by_age.window.classified_at.tolist() == [8, 7, 6]
    assert by_count.window.ids.tolist() == [4, 3]


def test_initial_examples_have_time_zero_and_are_not_scored():
    result = run(stream=log("bbab", initial=2), verification=50, learner="majority")

    assert column(result.examples, "classified_at") == [0, 0, 1, 2]
    assert column(result.examples, "arrived_at") == [0, 0, 51, 52]
    assert column(result.examples, "predicted_class") == [None, None, "b", "b"]
    assert result.runs.accuracy[0] == 0.5


def test_initial_rows_of_a_log_wait_for_their_label_times():
    stream = log("bbab", times=[1, 2, 3, 9], label_times=[5, 2, 20, 20], initial=2)

    _, learner = play({"stream": stream, "learner": Diary, "episodes": {"every": 4}})

    assert learner.batches() == [(3, [2]), (7, [1]), (23, [3, 4])]


def test_labels_that_arrive_together_keep_their_classification_order():
    stream = log("abab", times=[2, 1, 2, 1], label_times=[7, 7, 3, 7])

    result, learner = play({"stream": stream, "learner": Diary, "episodes": {"every": 10}})

    assert result.sql("select x from attributes_1").x.tolist() == [2, 4, 1, 3]
    assert learner.batches() == [(11, [4, 1, 2, 3])]


# 3. Every example is accounted for


def test_each_example_has_one_fate_and_all_known_classes_are_scored():
    def drop(kind, x):
        return {"kind": kind, "when": {"attributes": {"x": x}}, "keep": 0}

    stream = log(["a", "b", "a", "a", None, "b", "a"], range(1, 8), [1, 2, 3, 99, 5, None, 7])

    result = run(
        stream=stream,
        filters=[drop("trackability", [2, 3]), drop("selection", 2)],
        learner="majority",
        episodes={"every": 2},
        until=50,
    )

    assert column(result.examples, "fate") == [
        "arrived", "unselected", "untrackable", "pending", "pending", "pending", "arrived",
    ]  # fmt: skip
    assert column(result.examples, "true_class") == ["a", "b", "a", "a", None, None, "a"]
    assert column(result.examples, "arrived_at") == [1, None, None, None, None, None, 7]
    totals = result.runs.iloc[0]
    assert totals[["arrived", "unselected", "untrackable", "pending"]].tolist() == [2, 1, 1, 3]
    assert (totals.scored, totals.accuracy, totals.observed_accuracy) == (3, 1.0, 1.0)
    assert totals.cold == 2


@pytest.mark.parametrize("learner", ["cd3", "majority", "parzen", Diary])
def test_cold_rows_get_no_prediction_and_are_counted(learner):
    result = run(stream=log("zzzzm"), verification=2, learner=learner, episodes={"every": 1})

    assert column(result.examples, "predicted_class") == [None, None, None, "z", "z"]
    assert column(result.examples, "episode_at") == [None, None, None, 4, 5]
    assert result.runs.cold[0] == 3


# 5. A seed fixes a run

RANDOM_WORLD = {
    "stream": {"universes": ["u1", "u2"], "drift_points": [300], "examples": 600},
    "arrivals": {"distribution": "exponential", "mean": 1},
    "verification": {"distribution": "normal", "mean": 50},
    "filters": [{"kind": "trackability", "keep": 0.7}],
    "episodes": {"every": 100, "test": 0},
}
WORLD = ["classified_at", "true_class", "fate", "arrived_at"]


class Gambler:
    def start(self, context):
        self.context = context

    def learn(self, batch):
        self.guess = self.context.rng.choice(self.context.classes, len(batch))[-1]

    def classify(self, features):
        return [self.guess] * len(features)


def test_a_seed_fixes_a_run():
    first, again = (run(**RANDOM_WORLD, learner=Gambler).examples for _ in range(2))
    other = run(**RANDOM_WORLD, learner=Gambler, seed=2).examples

    pd.testing.assert_frame_equal(first, again)
    assert not any(first[name].equals(other[name]) for name in WORLD)


def test_two_learners_face_the_same_world_and_two_repeats_do_not():
    gambler, cd3 = (run(**RANDOM_WORLD, learner=x, repeats=2).examples for x in (Gambler, "cd3"))

    pd.testing.assert_frame_equal(gambler[WORLD], cd3[WORLD])
    assert cd3.true_class[:600].tolist() != cd3.true_class[600:].tolist()


def test_a_scenario_object_run_twice_starts_again():
    scenario = elise.Scenario(stream=log("abbab"), learner=Diary(), episodes={"every": 1})

    first, second = (elise.run(scenario, base=":memory:").examples for _ in range(2))

    assert column(first, "predicted_class") == [None, *"abba"]
    pd.testing.assert_frame_equal(first, second)


# 6. The base is the truth


def test_training_again_from_the_stored_file_gives_the_same_episodes():
    elise.run("two-drifts", base="first.db", set={"episodes.test": 0, "until": None})
    stored = elise.open("first.db")
    columns = ", ".join(f"a{number}" for number in range(1, 9))
    frame = stored.sql(
        f"select {columns}, noise1, noise2, classified_at, arrived_at, true_class "
        "from examples join attributes_1 using (example_id) order by example_id"
    )
    stream = {"file": frame, "time": "classified_at", "label_time": "arrived_at", "initial": 1000}

    again = run(stream=stream | {"class": "true_class"}, learner="cd3", episodes={"every": 500})

    pd.testing.assert_frame_equal(again.episodes, stored.episodes)
    for name in ("predicted_class", "purged_at"):
        assert again.examples[name].equals(stored.examples[name])
    assert stored.episodes.purged.sum() == stored.examples.purged_at.count() > 1000


# 7. A run is stored whole or not at all


def test_a_failing_run_leaves_no_row_and_a_second_run_overwrites_nothing():
    class Failing(Diary):
        def learn(self, batch):
            if batch.now > 3:
                raise RuntimeError("out of luck")
            super().learn(batch)

    scenario = {"stream": log("abbab"), "episodes": {"every": 1}}
    first = elise.run(scenario, learner=Diary).examples

    with pytest.raises(elise.PluginError, match=r"Failing.learn raised RuntimeError: out of luck"):
        elise.run(scenario, learner=Failing)
    elise.run(scenario, learner="majority")

    base = elise.open()
    assert base.runs.learner.tolist() == ["Diary", "majority"]
    pd.testing.assert_frame_equal(base.examples[:5], first)
    assert len(base.examples) == 10
    assert "out of luck" in base.failures.error.item()
