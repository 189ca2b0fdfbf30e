"""On a log, intervals and tests come from blocks of time, and never from seeds."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import elise
from elise.lifecycle.engine import LifeCycle
from elise.scenario.planning import build_plan
from elise.scenario.scenario import Scenario
from elise.studies.statistics.blocks import block_interval

LOG = {"class": "y", "time": "t", "label_time": "known"}


def log(seed=0, n_rows=1280, strength=2.0, share=0.3, memory=0.0, delay=10):
    """The class follows `a` by `strength`, and `b` is noise. All three have a `memory`."""
    draws = np.random.default_rng(seed).normal(size=(3, n_rows))
    a, b, luck = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], draws)
    y = (strength * a + luck) / np.hypot(strength, 1) > stats.norm.isf(share)
    t = np.arange(n_rows)
    return pd.DataFrame({"t": t, "known": t + delay, "a": a, "b": b, "y": y.astype(int)})


def play(frame, sweep=None, base=":memory:", **settings):
    scenario = {"stream": {"file": frame, **LOG}, "record": "summary", "episodes": {"every": 40}}
    return elise.run(scenario | settings, sweep=sweep, base=base, jobs=1)


def interval(result, run_ids, *arguments, **options):
    with result.store as store:
        return block_interval(store, run_ids, *arguments, **options)


@pytest.fixture(scope="module")
def result():
    costs = {"1": {"0": 5}}
    return play(log(), {"learner": ["tree", "majority"]}, metrics={"costs": costs})


def test_the_interval_of_a_gap_is_students_over_the_blocks():
    # 60 scored blocks of 20 rows make 12 of 100. Neighbours are unlike, so nothing is added.
    ones = np.array([90, 70, 85, 60, 95, 75, 80, 55, 90, 65, 85, 70])
    frame = log(delay=0).assign(y=np.append([1] * 80, np.arange(100) < ones[:, None]))
    majority = play(frame, learner="majority", metrics={"score_from": 80})

    found = interval(majority, [1], "accuracy", confidence=0.9)

    expected = stats.ttest_1samp(ones / 100, 0).confidence_interval(0.9)
    assert found[:4] == pytest.approx((ones.mean() / 100, *expected, 12))


@pytest.mark.parametrize(
    "metric",
    ["accuracy", "kappa", "roc_auc", "average_precision", "f1:1", "total_cost", "observed_roc_auc"],
)
def test_one_summary_each_finds_a_real_difference_in_any_metric(result, metric):
    name, _, class_name = metric.partition(":")
    reading = "observed" if name.startswith("observed_") else "true"
    values = result.sql(
        f"""SELECT value FROM metrics WHERE reading = '{reading}'
        AND metric = '{name.removeprefix("observed_")}' AND coalesce(class, '') = '{class_name}'
        ORDER BY run_id"""
    )["value"]

    comparison = result.compare(metric=metric)

    gap = interval(result, [1], name, class_name or None, minus=[2])
    [pair] = comparison.pairs.itertuples()
    assert (pair.first, pair.difference) == ("tree", pytest.approx(values[0] - values[1]))
    assert (pair.difference, pair.low, pair.high) == pytest.approx(gap[:3])
    assert (gap.low + gap.high) / 2 == pytest.approx(gap.value)
    assert "significantly better than majority (paired blocks of time" in comparison.verdict
    assert ("learners with this history" in comparison.notes[-1]) == bool(class_name)


@pytest.mark.parametrize(("memory", "every"), [(0, 100), (0.95, 180)])
def test_noise_is_seldom_significant(memory, every):
    n_tested = n_significant = 0
    for seed in range(25):
        frame = log(seed, strength=0, share=0.5, memory=memory)
        either = play(
            frame, {"stream.ignore": ["a", "b"]}, learner="parzen", episodes={"every": every}
        )
        for metric in ("accuracy", "roc_auc", "log_loss"):
            p = interval(either, [1], metric, minus=[2]).p
            n_tested, n_significant = n_tested + (p >= 0), n_significant + (p < 0.05)

    assert n_tested >= 70
    assert n_significant <= 0.08 * n_tested


def test_the_default_metric_is_the_one_that_matters(result):
    learners = {"learner": ["tree", "majority"]}

    assert result.compare().metric == "cost"
    assert result.compare().verdict.startswith("tree ranks first on cost")
    assert play(log(share=0.1), learners).compare().metric == "roc_auc"
    assert play(log(), learners).compare().metric == "accuracy"
    assert play(log(), learners, metrics={"headline": "recall:1"}).compare().metric == "recall:1"


def test_repeats_are_averaged_and_add_no_evidence(result):
    repeated = play(log(), {"learner": ["tree", "majority"]}, repeats=6).compare()

    columns = ["difference", "low", "high", "p_holm"]
    once = result.compare(metric="accuracy")
    assert repeated.pairs[columns].to_numpy() == pytest.approx(once.pairs[columns])
    assert repeated.unit == "time block"
    assert "repeats are averaged and add no evidence" in repeated.notes[-1]


def test_seeds_need_not_match_on_a_log():
    play(log(), base="a.db", learner="tree", seed=1, repeats=2)
    play(log(), base="a.db", learner="majority", seed=2)

    assert elise.open("a.db").compare().pairs["significant"].all()


def test_few_refits_leave_no_test_but_a_long_wait_does():
    sweep = {"learner": ["tree", "majority"]}

    seldom = play(log(delay=10), sweep, episodes={"every": 400}, repeats=2).compare()
    slow = play(log(delay=360), sweep, episodes={"every": 40}, repeats=2).compare()

    assert seldom.pairs[["low", "p_holm"]].isna().all(axis=None)
    assert "2 blocks of time as long as the time between refits (400)" in seldom.verdict
    assert slow.pairs[["low", "p_holm"]].notna().all(axis=None)


def test_a_method_with_few_refits_leaves_the_tests_among_the_others():
    drifting = log().assign(y=lambda rows: rows["y"] ^ (rows["t"] // 400 % 2))
    sweep = {"episodes.every": [20, 40, 400]}

    comparison = play(drifting, sweep, learner={"name": "tree", "window": 100}).compare()

    tested = comparison.pairs.dropna(subset="p_holm")
    assert [{*pair} for pair in zip(tested["first"], tested["second"], strict=True)] == [
        {"episodes.every=20", "episodes.every=40"}
    ]
    assert comparison.verdict.endswith("No test against episodes.every=400 is possible.")


def test_a_model_that_is_fitted_once_has_an_interval():
    assert interval(play(log(), episodes={"every": 700}), [1], "roc_auc").reason is None


def test_a_class_that_some_blocks_lack_has_an_interval_and_one_that_most_lack_has_none():
    def roc_auc(positives):
        frame = log().assign(y=lambda rows: rows["t"].isin([5, 20, *positives]).astype(int))
        return interval(play(frame, learner="parzen"), [1], "roc_auc")

    assert 0 <= (spread := roc_auc(range(100, 1280, 150))).low < spread.value < spread.high <= 1
    assert "too few blocks of time hold" in roc_auc(range(600, 700, 5)).reason


def test_runs_that_start_at_different_times_are_compared_on_the_rows_that_they_share():
    delays = {"administration": [0, 100]}

    comparison = play(log(), delays).compare()

    alike = play(log(), delays, metrics={"score_from": 120}).runs["accuracy"]
    assert comparison.scores["score"].tolist() == pytest.approx(alike.tolist())
    assert "scored on different rows" in comparison.notes[0]
    assert "leaves out up to 80 rows" in comparison.notes[0]


def test_the_gap_to_the_twin_has_an_interval():
    twins = play(log(), {"instant": [False, True]}, administration=50)

    gap = interval(twins, [2], "accuracy", minus=[1])

    lost = twins.compare(metric="lost_to_twin", where={"instant": False}).ranks
    assert gap.low < gap.value < gap.high
    assert lost.loc[0, ["mean", "low", "high"]].tolist() == pytest.approx(gap[:3])


def test_runs_on_different_data_are_never_paired():
    for learner, seed in (("majority", 0), ("tree", 1)):
        log(seed).to_csv("log.csv", index=False)
        play("log.csv", base="edited.db", learner=learner)
        play(log(seed), base="frames.db", learner=learner)

    edited, frames = elise.open("edited.db"), elise.open("frames.db")

    assert edited.compare().methods == ["tree"]
    assert "Left out 1 run of majority, scored on different data" in edited.compare().notes[1]
    assert frames.compare().verdict.endswith("the runs were scored on different data.")
    assert frames.compare().pairs[["low", "p_holm"]].isna().all(axis=None)
    assert frames.compare(by="learner").verdict.startswith("Nothing can be compared")
    assert "different data" in interval(edited, [1], "accuracy", minus=[2]).reason


def test_tables_from_one_generator_are_samples_of_one_data_set():
    frames = [log(seed, 200) for seed in range(6)]
    learners = {"learner": ["tree", "majority"]}
    other = log(9, 200).rename(columns={"a": "c"})

    one = play(frames[0], {"stream.file": frames, **learners}).compare()
    two = play(frames[0], {"stream.file": [*frames, other], **learners}).compare()

    assert (one.unit, len(one.units)) == ("sample", 6)
    assert (two.unit, len(two.units)) == ("data set", 2)
    assert {part.unit for part in one.per("stream").values()} == {"time block"}


def test_runs_without_blocks_get_no_test_from_their_repeats():
    delays = {"distribution": "exponential", "mean": 9}
    sweep = {"learner": ["tree", "majority"]}
    play(log(n_rows=300), sweep, base="old.db", administration=delays, repeats=6)
    with closing(sqlite3.connect("old.db")) as connection, connection:
        connection.execute("UPDATE runs SET data = NULL, blocks = NULL")

    assert "no test is possible: a run has no blocks" in elise.open("old.db").compare().verdict


def test_blocks_keep_each_time_whole_and_ignore_the_batch_size():
    frame = log().assign(
        t=lambda rows: rows["t"] // 50, known=lambda rows: rows["t"] + rows.index % 3
    )
    scenario = Scenario.model_validate({"stream": {"file": frame, **LOG}, "episodes": {"every": 1}})

    plans = [replace(build_plan(scenario), block_size=size) for size in (77, 5000)]
    cut, whole = (LifeCycle(plan).run().run["blocks"] for plan in plans)

    assert cut == whole
    assert json.loads(whole)["scored"]["true"] == [0] + [50] * 24 + [30]


def test_an_interval_needs_neither_pandas_nor_scipy_at_the_start():
    code = (
        "import sys, elise.studies.statistics.blocks; print({'pandas', 'scipy'} & {*sys.modules})"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
