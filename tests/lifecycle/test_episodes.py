import numpy as np
import pytest

import elise
from tests.lifecycle.support import Diary, column, log, play, run

U1 = {"universes": ["u1"], "examples": 10}


def test_periodic_episodes_go_on_until_the_last_label_is_learned():
    result = run(stream=U1, verification=12, episodes={"every": 5, "test": 10})

    assert column(result.episodes, "at") == [1, 6, 11, 16, 21, 26]
    assert column(result.episodes, "batch_size") == [0, 0, 0, 3, 5, 2]


@pytest.mark.parametrize(("until", "last", "pending"), [(16, 16, 6), (20, 16, 2), (41, 41, 0)])
def test_until_includes_its_own_time(until, last, pending):
    result = run(stream=U1, verification=12, episodes={"every": 5, "test": 10}, until=until)

    assert result.episodes["at"].max() == last
    assert result.runs.pending[0] == pending


def test_examples_after_until_are_never_classified():
    assert column(run(stream=U1, until=3.5).examples, "classified_at") == [1, 2, 3]


def test_quiet_stretches_cost_no_episodes():
    stream = log("ab", times=[0, 1e12], label_times=[5e11, 2e12])

    result = run(stream=stream, learner="majority", episodes={"every": 1})

    assert column(result.episodes, "at") == [5e11 + 1, 2e12 + 1]


def test_ties_survive_times_that_binary_cannot_hold():
    times = (np.arange(1, 200) / 10).tolist()
    stream = log("ab" * 99 + "a", times=times, label_times=[*times[1:], 99.0])

    _, learner = play({"stream": stream, "learner": Diary, "episodes": {"every": "label"}})

    assert learner.batches() == [(now, [n]) for n, now in enumerate(times[2:], 1)]


def test_tests_on_every_label_change_no_prediction():
    scenario = {"stream": U1 | {"examples": 200}, "verification": 7, "arrivals": 0.75}

    tested = run(**scenario, episodes={"every": "label", "test": 50, "test_every": 40})
    untested = run(**scenario, episodes={"every": "label", "test": 0})

    assert tested.examples.equals(untested.examples)
    assert tested.episodes.dropna(subset="bayes_rate")["at"].tolist() == [1, 41.5, 81.25, 121]
    assert tested.episodes.dropna(subset="test_accuracy")["at"].tolist() == [41.5, 81.25, 121]


def test_labels_that_cannot_be_foreseen_give_the_same_episodes_and_tests():
    scenario = {
        "stream": U1 | {"examples": 200},
        "learner": "cut-tree",
        "episodes": {"every": "label", "test": 50, "test_every": 40},
    }

    foreseen = run(**scenario, verification=7)
    stepped = run(**scenario, verification=lambda example, rng, predicted_class: 7)

    assert stepped.examples.equals(foreseen.examples)
    assert stepped.episodes.equals(foreseen.episodes)
    assert stepped.runs.test_accuracy[0] == foreseen.episodes.test_accuracy.dropna().iloc[-1]


def test_immature_labels_are_withheld_from_the_learner_and_from_observed_metrics():
    scenario = {"stream": log("aaabb"), "episodes": {"every": 1}}

    result, learner = play(scenario | {"learner": {"name": Diary, "mature_after": 2}})

    assert learner.batches() == [(3, [1]), (4, [2]), (5, [3]), (6, [4]), (7, [5])]
    assert column(result.examples, "arrived_at") == [1, 2, 3, 4, 5]
    assert (result.runs.accuracy[0], result.runs.observed_accuracy[0]) == (1 / 3, 1.0)


@pytest.mark.parametrize("every", ["label", 100])
def test_an_observer_gets_one_time_step_at_a_time(every):
    class Observer(Diary):
        def observe(self, features, at):
            self.calls.append(("observe", at, features[:, 0].tolist()))

    stream = log("abab", times=[0, 1, 1, 2], label_times=[0, 500, 500, 500], initial=1)

    _, learner = play({"stream": stream, "learner": Observer, "episodes": {"every": every}})

    assert learner.calls[:5] == [
        ("learn", 1, [1]),
        ("classify", [2, 3]), ("observe", 1, [2, 3]),
        ("classify", [4]), ("observe", 2, [4]),
    ]  # fmt: skip


def test_a_users_process_acts_between_the_right_examples():
    latency, seen = [1], []

    def outage(env, base):
        yield env.timeout(3)
        latency[0] = 50
        seen.append(base.examples().ids.tolist())

    result = run(
        stream=log("ababab"),
        verification=lambda example, rng: latency[0],
        processes=[outage],
        learner="majority",
        episodes={"every": 3},
    )

    assert column(result.examples, "arrived_at") == [2, 3, 4, 54, 55, 56]
    assert seen == [[1, 2]]


def test_the_curve_counts_by_interval():
    result = run(stream=log("ab" * 100), verification=3, learner="majority", until=200)

    first, last = result.curves.iloc[0], result.curves.iloc[-1]
    assert (first.since, first["at"], first.examples, first.observed) == (1, 3, 2, 0)
    assert (first.scored, first.in_flight, last.in_flight, last.spent) == (0, 2, 3, 200)
    assert (last.scored, last.accuracy) == (2, 0.5)
    assert result.curves.observed.sum() == 200 - 5 - 3  # less the cold rows and those in flight


def test_a_run_that_would_take_hours_is_refused():
    endless = {"stream": U1, "verification": 1e12, "episodes": {"every": 1, "test": 10}}
    refitting = {"stream": U1 | {"examples": 10**6}, "episodes": {"every": 1, "test": 0}}

    with pytest.raises(elise.EliseError, match="Set `until`"):
        run(**endless)
    with pytest.raises(elise.EliseError, match=r"Make episodes.every longer"):
        run(**refitting)
