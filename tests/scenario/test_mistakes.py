"""A wrong scenario is refused before anything runs, and says what to do."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elise
from elise.core.time import parse_duration
from elise.scenario.changes import parse_assignment
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_plan
from tests.lifecycle.support import log, run

GOOD = '[stream]\nuniverses = ["u1"]\nexamples = 20\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[verification]\nmaen = 5", "verification: unknown key 'maen'.*Did you mean 'mean'"),
        ("[verfication]\nmean = 5", "unknown key 'verfication'. Did you mean 'verification'"),
        ("[episodes]\nevry = 5", "episodes: unknown key 'evry'. Did you mean 'every'"),
        ("[learner]\nwindw = 5", "unknown key 'windw'. Did you mean 'window'"),
        ("[learner]\nname = 'cd4'", "no learner 'cd4'. Did you mean 'cd3'"),
        ("[learner]\nname = 'absent.py:Mine'", "Cannot read .*absent.py"),
        ("[verification]\nmean = -1", "verification.mean: should be .* zero or more; found -1"),
        ("[verification]\nmean = nan", "verification.mean: should be a finite number"),
        ("[verification]\nmean = true", "verification.mean: should be a number"),
        ("[verification]\nmean = '3d'", "verification.mean is the duration '3d'"),
        ("[verification]\ndistribution = 'exponental'", "Did you mean 'exponential'"),
        ("[verification]\ndistribution = 'exponential'", "'exponential' needs mean"),
        ("[verification]\nmean = 5\nsd = 1", "unknown key 'sd' for the distribution 'constant'"),
        ("[verification]\ndistribution = 'gamma'\na = -1", "gamma is not defined"),
        ("[verification]\ndistribution = 'uniform'\nlow = 2\nhigh = 1", "low is above high"),
        ("[[verification.cases]]\nwhen = { class = 'c9' }", "cases.0.when.class names 'c9'"),
        ("[[filters]]\nkind = 'selection'\nkeep = 2", "filters.0.keep: should be a share"),
        ("[[filters]]\nkind = 'selection'\nkeep = 1\nwhen.attributes.a1.min = 1", "is nominal"),
        ("[learner]\nwindow = 5\nmature_after = 6", "before it is mature"),
        ("[episodes]\nevery = 'labels'", "episodes.every: should be 'label' or a length"),
        ("[episodes]\nevery = 0", "episodes.every is 0"),
        ("[arrivals]\ndistribution = 'never'", "gap between examples is infinite"),
        ("[review]\ntop = 3", "top and per go together"),
        ("[verification", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cure(text, message):
    Path("mine.toml").write_text(GOOD + text)

    with pytest.raises(elise.EliseError, match=f"mine.toml: .*{message}"):
        elise.run("mine.toml")

    assert not Path("elise.db").exists()


def test_a_message_names_the_users_model_and_not_its_adapter():
    with pytest.raises(elise.EliseError, match="RidgeClassifier gives neither"):
        run(
            stream=log("ab"),
            learner="sklearn.linear_model:RidgeClassifier",
            active={"strategy": "pal"},
        )


def test_all_mistakes_are_listed_at_once():
    with pytest.raises(elise.EliseError, match=r"seed: .*\n.*repeats: "):
        run(seed=-1, repeats=0)


def test_typed_objects_are_checked_like_files():
    with pytest.raises(elise.EliseError, match="Episodes: unknown key 'evry'"):
        elise.Episodes(evry=5)


@pytest.mark.parametrize(
    "setting", [{"verification": 30}, {"episodes": {"every": 7}}, {"learner": {"window": 500}}]
)
def test_a_bare_number_is_refused_where_times_are_date_times(setting):
    stream = log("ab", times=pd.to_datetime(["2024-03-01", "2024-03-02"]))

    with pytest.raises(elise.EliseError, match="bare number"):
        run(stream=stream, **setting)


def test_two_sources_of_one_time_are_refused():
    stream = log("ab", times=[1, 2], label_times=[3, 4])

    with pytest.raises(elise.EliseError, match=r"Both \[verification\]"):
        run(stream=stream, verification=5)
    with pytest.raises(elise.EliseError, match=r"Both \[arrivals\]"):
        run(stream=stream, arrivals=5)


def test_paths_are_relative_to_the_file_unless_typed():
    Path("study").mkdir()
    Path("study/s.toml").write_text('stream.file = "a.csv"\nlearner.name = "mine.py:Mine"')

    in_file = load_scenario("study/s.toml")
    typed = load_scenario("study/s.toml", {"stream.file": "b.csv"})

    assert in_file.stream.file == Path("study/a.csv").absolute()
    assert typed.stream.file == Path("b.csv").absolute()
    assert typed.learner.name == f"{Path('study/mine.py').absolute()}:Mine"


def test_another_learner_keeps_the_window_and_drops_the_old_options():
    scenario = {"learner": {"name": "tree", "criterion": "gain", "window": 9}}

    changed = load_scenario(scenario, {"learner.name": "majority"})

    assert changed.learner.as_table() == {"name": "majority", "window": 9}


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("30d", 2_592_000), ("1h30m", 5400), (" 1.5 Hours ", 5400), ("2w", 1_209_600)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "30", "-1d", "1M", "1y", "d", "1d,", "1e9d", "9" * 500 + "s"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(elise.EliseError, match="is not a duration"):
        parse_duration(text)


@settings(max_examples=300)
@given(st.text("0123456789.dhmsw in-e٣") | st.text())
def test_any_text_is_a_duration_or_a_clear_error(text):
    try:
        assert 0 <= parse_duration(text) < float("inf")
    except elise.EliseError as error:
        assert "is not a duration" in str(error)


KEYS = """seed until record stream universes examples initial drift_points verification mean sd low
    distribution cases trend when class predicted attributes time min filters keep kind 0 1 learner
    name window window_examples episodes every test arrivals active strategy budget offered review
    staff service provisional after assume noise rate metrics costs threshold processes"""
VALUES = """0 1 -1 2.5 1e308 1e-320 nan inf true 'x' x 3d c1 label [] [1] [[1,2]] {} {a=1} [{}]
    2024-03-01 12:00:00 99999999999999999999 normal gamma a:b " [ \x00"""
ASSIGNMENTS = st.builds(
    "{}={}".format,
    st.lists(st.sampled_from(KEYS.split()), min_size=1, max_size=3).map(".".join),
    st.sampled_from(VALUES.split()),
)


@settings(max_examples=400)
@given(ASSIGNMENTS | st.text())
def test_any_assignment_gives_a_plan_or_a_clear_error(text):
    start = {
        "stream": {"universes": ["u1"], "examples": 20},
        "verification": {"distribution": "normal", "mean": 3},
        "filters": [{"kind": "selection", "keep": 0.5}],
        "learner": "majority",
    }
    try:
        assert build_plan(load_scenario(start, dict([parse_assignment(text)]))).period > 0
    except elise.EliseError as error:
        assert len(str(error)) > 20


def test_log_of_one_class_gets_no_score():
    stream = log("aaa", times=[1, 2, 3], label_times=[2, 3, 4])

    with pytest.raises(elise.EliseError, match="every label is 'a', and one class leaves nothing"):
        run(stream=stream, learner="majority")
