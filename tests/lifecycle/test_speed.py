import numpy as np
import pandas as pd
import pytest

from tests.lifecycle.support import Diary, column, log, run


@pytest.mark.parametrize("every", ["label", 3])
@pytest.mark.parametrize("delay", [{"mean": 3}, {"distribution": lambda example, rng: 3}])
def test_speed_divides_a_simulated_delay(delay, every):
    verification = delay | {"speed": 2}
    result = run(
        stream=log("aba"), verification=verification, learner=Diary, episodes={"every": every}
    )

    assert column(result.examples, "arrived_at") == [2.5, 3.5, 4.5]


def test_speed_divides_the_delays_of_a_log():
    stream = log("abab", [1, 2, 3, 20], [5, 12, 3, 21], horizon=15)
    result = run(stream=stream, verification={"speed": 2}, learner=Diary)

    assert column(result.examples, "arrived_at") == [3, 7, 3, 20.5]


def test_silence_counts_sooner_too_and_the_same_rows_are_scored():
    times = np.arange(100.0)
    events = pd.DataFrame(
        {"x": times % 7, "t": times, "at": np.where(times % 5, np.nan, times + 4)}
    )
    stream = {"file": events, "time": "t", "positive_time": "at", "horizon": 10}
    logged, sped = (
        run(stream=stream, verification={"speed": speed}, learner=Diary) for speed in (1, 2)
    )

    assert column(sped.examples, "arrived_at")[:2] == [2, 6]
    assert sped.runs["mature_after"][0] == pytest.approx(5)
    assert sped.runs["true_until"][0] == logged.runs["true_until"][0] == 89
