import numpy as np
import pandas as pd
import pytest
from scipy import stats

import elise
from tests.lifecycle.support import column, log, run

MANY = {"stream": log("ab" * 2500), "learner": "majority"}


def latencies(**scenario):
    examples = run(**MANY | scenario).examples
    return (examples.arrived_at - examples.classified_at).to_numpy()


@pytest.mark.parametrize(
    ("delay", "expected"),
    [
        ({"distribution": "exponential", "mean": 2000}, stats.expon(scale=2000)),
        ({"distribution": "normal", "mean": 500}, stats.norm(500, 96)),
        ({"distribution": "normal", "mean": 2000}, stats.norm(2000, 516)),
        ({"distribution": "normal", "mean": 500, "spread": "wide"}, stats.norm(500, 129)),
        ({"distribution": "normal", "mean": 50, "sd": 2}, stats.norm(50, 2)),
        ({"distribution": "uniform", "low": 50, "high": 300}, stats.uniform(50, 250)),
        ({"distribution": "gamma", "a": 2, "scale": 9}, stats.gamma(2, scale=9)),
        (stats.lognorm(1), stats.lognorm(1)),
        (lambda example, rng: rng.weibull(2), stats.weibull_min(2)),
    ],
)
def test_latency_follows_its_distribution(delay, expected):
    assert stats.kstest(latencies(verification=delay), expected.cdf).pvalue > 0.01


def test_arrival_gaps_follow_their_distribution_and_are_independent_of_latency():
    random = {"distribution": "exponential", "mean": 3}

    examples = run(**MANY, arrivals=random, verification=random, administration=random).examples

    gaps = examples.classified_at.diff()
    assert examples.classified_at[0] == 1
    assert stats.kstest(gaps[1:], stats.expon(scale=3).cdf).pvalue > 0.01
    waits = [
        examples.verified_at - examples.classified_at,
        examples.arrived_at - examples.verified_at,
    ]
    assert abs(pd.concat([gaps, *waits], axis=1).corr() - np.eye(3)).max(axis=None) < 0.05


def test_a_function_for_arrivals_gets_the_time_before():
    result = run(stream=log("abab"), arrivals=lambda time, rng: time, learner="majority")

    assert column(result.examples, "classified_at") == [1, 2, 4, 8]


def test_delays_are_cut_off_at_zero_and_rounded_only_on_request():
    wide = {"distribution": "normal", "mean": 1, "sd": 5}

    plain, rounded = latencies(verification=wide), latencies(verification=wide | {"round": True})

    assert plain.min() == 0
    assert (plain == 0).mean() == pytest.approx(stats.norm(1, 5).cdf(0), abs=0.02)
    assert (plain % 1).any()
    assert rounded.tolist() == plain.round().tolist()


def test_the_first_case_that_matches_wins():
    frame = pd.DataFrame(
        {
            "amount": [2000, 2000, 1000, 999, None],
            "region": ["north", "west", "east", "east", "east"],
            "outcome": ["default", "default", "default", "repaid", "default"],
        }
    )
    large = {"amount": {"min": 1000}, "region": ["north", "east"]}
    cases = [
        {"when": {"class": "default", "attributes": large}, "mean": 3},
        {"when": {"class": "default"}, "mean": 5},
    ]

    assert latencies(stream=frame, verification={"mean": 9, "cases": cases}).tolist() == [
        3,
        5,
        3,
        9,
        5,
    ]


def test_latency_can_change_over_time():
    rising = {"mean": 10, "trend": [[2, 1], [4, 3]]}
    stepped = {"mean": 10, "cases": [{"when": {"time": {"min": 4}}, "mean": 1}]}

    assert latencies(stream=log("ababa"), verification=rising).tolist() == [10, 10, 20, 30, 30]
    assert latencies(stream=log("ababa"), verification=stepped).tolist() == [10, 10, 10, 1, 1]


def test_administration_adds_to_a_logs_label_time():
    days = pd.to_datetime(["2024-03-01", "2024-03-02"])
    stream = log("ab", times=days, label_times=days + pd.Timedelta("1D"))

    assert latencies(stream=stream, administration="12h").tolist() == [129_600, 129_600]


def test_every_filter_that_matches_applies():
    filters = [
        {"kind": "selection", "keep": 0.5},
        {"kind": "trackability", "when": {"class": "a"}, "keep": 0.4},
        {"kind": "trackability", "keep": lambda example, rng: example.id > 1000},
    ]

    examples = run(**MANY, filters=filters).examples

    later = examples[1000:]
    assert (examples.fate[:1000] != "arrived").all()
    assert (later.fate == "unselected").mean() == pytest.approx(0.5, abs=0.03)
    assert later.groupby("true_class").chance.mean().tolist() == pytest.approx([0.2, 0.5])
    arrived = (later.fate == "arrived").groupby(later.true_class).mean()
    assert arrived.tolist() == pytest.approx([0.2, 0.5], abs=0.03)


@pytest.mark.parametrize("answer", [-1, float("nan"), None, "5"])
def test_a_function_must_give_a_real_delay(answer):
    with pytest.raises(elise.EliseError, match=f"verification returned {answer!r} for example 1"):
        latencies(verification=lambda example, rng: answer)


@pytest.mark.parametrize(("short", "last"), [("never", None), (lambda example, rng: 7, 9)])
def test_a_delay_written_short_can_be_given_cases(short, last):
    scenario = {"stream": log("ab"), "learner": "majority", "verification": short}
    cases = [{"when": {"class": "a"}, "mean": 3}]

    result = elise.run(scenario, base=":memory:", set={"verification.cases": cases})

    assert column(result.examples, "arrived_at") == [4, last]
