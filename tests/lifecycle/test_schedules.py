import numpy as np
import pandas as pd
import pytest

import elise
from tests.lifecycle.support import Diary, log, play, run


def refits(every, **more):
    """The log has a row each day from Wednesday 3 January to 11 April 2024."""
    times = pd.date_range("2024-01-03 12:00", periods=100)
    _, learner = play(
        {"stream": log("ab" * 50, times, **more), "learner": Diary, "episodes": {"every": every}}
    )
    return [f"{pd.Timestamp(now, unit='s'):%d %b %H}" for now, _ in learner.batches()]


def test_episodes_follow_the_calendar():
    assert refits("1mo") == ["01 Feb 00", "01 Mar 00", "01 Apr 00", "01 May 00"]
    assert refits("3 months") == ["01 Apr 00", "01 Jul 00"]
    assert refits("Monday")[:3] == ["08 Jan 00", "15 Jan 00", "22 Jan 00"]
    assert refits("2w wednesday")[:2] == ["17 Jan 00", "31 Jan 00"]


def test_a_month_starts_at_midnight_in_the_zone_of_the_log():
    assert refits("1mo", timezone="Europe/Berlin")[1:3] == ["29 Feb 23", "31 Mar 22"]


@pytest.mark.parametrize(
    "setting",
    [{"verification": "6m"}, {"episodes": {"every": "6M"}}, {"learner": {"window": "6m"}}],
)
def test_m_is_refused_as_a_unit(setting):
    with pytest.raises(elise.EliseError, match=r"'6min' for minutes.*'6mo'"):
        run(stream=log("ab", pd.date_range("2024-01-01", periods=2)), **setting)


def test_the_calendar_needs_dates():
    with pytest.raises(elise.EliseError, match="plain numbers"):
        run(stream=log("ab"), episodes={"every": "1mo"})


@pytest.mark.parametrize("every", ["label", 3])
@pytest.mark.parametrize("scale", [10, 1000])
def test_decimal_times_behave_as_whole_ones(every, scale):
    def batches(unit):
        _, learner = play(
            {
                "stream": log("aabab" * 60, np.arange(7, 307) / unit),
                "verification": {"mean": 1 / unit, "cases": [slow | {"mean": 7 / unit}]},
                "administration": 2 / unit,
                "provisional": {"after": 6 / unit, "assume": "a"},
                "learner": {"name": Diary, "window": 11 / unit, "mature_after": 4 / unit},
                "episodes": {"every": every if every == "label" else every / unit},
            }
        )
        return [(round(now * unit), ids) for now, ids in learner.batches()]

    slow = {"when": {"class": "b"}}

    assert batches(scale) == batches(1)


@pytest.mark.parametrize(
    ("stream", "episodes", "batches"),
    [
        (log("ab" * 10), {}, [(5, [1, 2, 3])]),
        (log("ab" * 10), {"start": 7.5}, [(7.5, [1, 2, 3, 4, 5, 6])]),
        (log("ab" * 3), {"every": 2, "start": 7}, [(7, [1, 2, 3, 4, 5]), (9, [6])]),
        (log("ab" * 10, initial=2), {}, [(1, [1, 2])]),
    ],
)
def test_episodes_can_start_late_and_never_recur(stream, episodes, batches):
    episodes = {"every": "never"} | episodes
    _, learner = play({"stream": stream, "verification": 1, "learner": Diary, "episodes": episodes})

    assert learner.batches() == batches


def test_a_learner_that_is_never_refitted_is_still_tested():
    result = elise.run("one-drift", set={"episodes.every": "never"}, base=":memory:")

    episodes = result.episodes
    assert (episodes["batch_size"] > 0).sum() == 1
    assert episodes["test_accuracy"].nunique() == 2  # one value for each concept
