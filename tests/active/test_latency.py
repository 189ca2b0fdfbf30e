import numpy as np
import pytest

from elise.active.latency import LatencyEstimate
from elise.core.errors import EliseError

BY_CLASS = {
    "distribution": "constant",
    "mean": 150,
    "cases": [{"when": {"class": "c1"}, "distribution": "constant", "mean": 250}],
}
LONG_WINDOW = {"name": "parzen", "window": 500}


def estimate(window, back, waits):
    latency = LatencyEstimate(window)
    for value in back:
        latency.add(value)
    latency.update(0.0, -np.array(waits, dtype=float))
    return latency.mean


def test_labels_still_out_count_as_censored():
    # Survival is 3/4 after 10. The one out for 20 then leaves, so it is 3/8 after 30, up to 50.
    assert estimate(100, back=[10, 30], waits=[20, 50]) == pytest.approx(
        10 + 20 * 3 / 4 + 20 * 3 / 8
    )


def test_estimate_before_any_label_is_the_longest_wait():
    assert estimate(100, back=[], waits=[7, 3]) == 7


def test_estimate_is_unbiased_while_the_quick_labels_alone_are_back():
    rng = np.random.default_rng(0)
    latencies, ages = rng.exponential(200, 20_000), rng.uniform(0, 500, 20_000)
    back = latencies < ages

    restricted_mean = 200 * (1 - np.exp(-500 / 200))
    assert latencies[back].mean() < 0.65 * restricted_mean
    assert estimate(500, latencies[back], ages[~back]) == pytest.approx(restricted_mean, rel=0.02)


def test_forgetting_cannot_read_the_class_from_the_latency(play, blobs):
    stream = blobs(4000, n_classes=2).assign(x=lambda frame: frame.y.to_numpy()[::-1])

    examples = play(stream, BY_CLASS, LONG_WINDOW, budget=0.08, forget=True, simulate="fuzzy")

    assert (examples.true_class[examples.queried == 1] == "c1").mean() == pytest.approx(
        0.5, abs=0.08
    )


@pytest.mark.parametrize("simulate", ["bagging", "fuzzy"])
def test_changing_the_classes_still_out_changes_no_earlier_decision(play, blobs, simulate):
    stream = blobs(1000, n_classes=2)
    changed = stream.copy()
    changed.loc[850:, "class"] = stream["class"][850:].map({"c0": "c1", "c1": "c0"})

    first, second = (
        play(frame, BY_CLASS, LONG_WINDOW, forget=True, simulate=simulate)[
            ["predicted_class", "utility", "queried"]
        ]
        for frame in (stream, changed)
    )

    assert first.equals(second)


def test_asking_to_be_told_a_telling_latency_is_refused(play, blobs):
    with pytest.raises(EliseError, match="could give its class away"):
        play(blobs(), BY_CLASS, tables={"active": {"latency": "told"}})


class Foresight:
    def utility(self, x, view):
        return view.due_at - view.now


@pytest.mark.parametrize(("mode", "expected"), [("estimated", 20), (35, 35), ("told", 20)])
def test_strategy_sees_the_latency_of_its_mode(play, blobs, mode, expected):
    examples = play(blobs(), 20, tables={"active": {"strategy": Foresight, "latency": mode}})

    assert examples.utility[40:].to_numpy() == pytest.approx(expected)
    assert (examples.utility[5] < 20) == (mode == "estimated")


def test_labels_that_never_come_count_as_a_whole_window(play, blobs):
    lost = {"filters": [{"kind": "trackability", "keep": 0.5}]}
    active = {"strategy": Foresight, "latency": "estimated", "budget": 1.0}

    examples = play(blobs(3000), 20, tables=lost | {"active": active})

    assert examples.utility.iloc[-1] == pytest.approx((20 + 100) / 2, abs=3)


@pytest.mark.parametrize("memory", [{}, {"window_examples": 30}])
def test_a_users_strategy_gets_an_estimate_without_a_window_of_time(play, blobs, memory):
    expected = []

    class Asking:
        def utility(self, x, view):
            expected.append(view.due_at - view.now)
            return 0.0

    active = {"active": {"strategy": Asking, "latency": "estimated"}}
    play(blobs(100), 20, {"name": "majority"} | memory, active)

    assert expected[0] == 0
    assert expected[-50:] == [20] * 50
