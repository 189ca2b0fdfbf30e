import json
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

import elise
from elise.scenario.loading import load_scenario
from elise.studies.sweeping.sweep import variants_of
from tests.studies.support import LEARNER, SMALL, SMALL_TOML, command, query, write, write_data


def expand(text, typed=None):
    return variants_of(load_scenario(tomllib.loads(text), typed), typed)


def names(variants):
    return [tuple(variant.values.values()) for variant in variants]


def test_a_sweep_is_the_product_of_its_lists_with_the_last_varying_fastest():
    variants = expand('[sweep]\nseed = [1, 2]\n"verification.mean" = [5, 6, 7]')

    assert names(variants) == [(1, 5), (1, 6), (1, 7), (2, 5), (2, 6), (2, 7)]
    assert [(v.scenario.seed, v.scenario.verification.mean) for v in variants] == names(variants)


def test_keys_mean_the_same_with_and_without_quotes():
    quoted = expand('[sweep]\n"learner.window" = [5, 6]')

    assert expand("[sweep]\nlearner.window = [5, 6]") == quoted
    assert expand("[sweep.learner]\nwindow = [5, 6]") == quoted


def test_a_table_replaces_the_whole_table_and_a_bare_learner_keeps_the_window():
    variants = expand("""
        learner = { name = "cd3", window = 9, other = 1 }
        [sweep]
        learner = ["tree", { name = "parzen" }, { name = "tree", window = 5, label = "short" }]
    """)

    assert [variant.scenario.learner.as_table() for variant in variants] == [
        {"name": "tree", "window": 9},
        {"name": "parzen"},
        {"name": "tree", "window": 5},
    ]
    assert names(variants) == [("tree",), ("parzen",), ("short",)]


def test_a_key_inside_a_swept_table_holds_for_each_table_in_either_order():
    lines = ['"active.budget" = [0.2]', 'active = [{ strategy = "pal" }, { strategy = "split" }]']

    for order in (lines, lines[::-1]):
        variants = expand("\n".join(["[sweep]", *order]))
        assert [variant.scenario.active.as_table() for variant in variants] == [
            {"strategy": "pal", "budget": 0.2},
            {"strategy": "split", "budget": 0.2},
        ]


def test_false_is_absence_except_where_it_is_a_value():
    [variant] = expand("""
        active = { budget = 0.1 }
        learner = { window = 5, cut = true, own = true }
        [sweep]
        active = [false]
        learner.window = [false]
        learner.cut = [false]
        learner.own = [false]
    """)

    assert variant.scenario.active is None
    assert variant.scenario.learner.as_table() == {"cut": False, "own": False}
    assert list(variant.values.values()) == ["none", "none", False, False]


def test_a_group_varies_several_keys_together_and_keeps_the_others():
    variants = expand("""
        stream = { universes = ["u1"], examples = 77 }
        [[sweep.drift]]
        label = "no drift"
        [[sweep.drift]]
        stream.universes = ["u1", "u2"]
        stream.drift_points = [30]
        until = 90
    """)

    assert [variant.values for variant in variants] == [
        {"drift": "no drift"},
        {"drift": "stream.universes=[u1, u2] stream.drift_points=[30] until=90"},
    ]
    assert [(v.scenario.stream.as_table(), v.scenario.until) for v in variants] == [
        ({"universes": ["u1"], "examples": 77}, None),
        ({"universes": ["u1", "u2"], "examples": 77, "drift_points": [30]}, 90),
    ]


def test_python_values_get_readable_and_distinct_names():
    from sklearn.naive_bayes import GaussianNB

    sweep = {
        "learner": [GaussianNB, GaussianNB(var_smoothing=0.1)],
        "verification.distribution": [lambda example, rng: 1, lambda example, rng: 2],
        "seed": np.arange(3, 4),
    }

    assert names(variants_of(elise.Scenario(sweep=sweep))) == [
        (learner, delay, 3)
        for learner in ("GaussianNB", "GaussianNB(var_smoothing=0.1)")
        for delay in ("<lambda>", "<lambda> #2")
    ]


def test_what_the_user_sets_wins_over_the_sweep():
    text = '[sweep]\nseed = [1, 2]\nlearner = [{ name = "cd3", window = 5 }, { name = "tree" }]'

    variants = expand(text, {"seed": 7, "learner.window": 9})

    assert [(v.scenario.seed, v.scenario.learner.window) for v in variants] == [(7, 9), (7, 9)]
    assert list(variants[0].values) == ["learner"]


def test_paths_are_relative_to_the_file_unless_they_were_typed():
    write("study/s.toml", '[sweep]\nstream = ["a.csv"]')
    typed = {"sweep.stream": ["b.csv"]}

    [written] = variants_of(load_scenario("study/s.toml"))
    [given] = variants_of(load_scenario("study/s.toml", typed), typed)

    assert written.scenario.stream.file == Path("study/a.csv").absolute()
    assert given.scenario.stream.file == Path("b.csv").absolute()


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"seed": 5}, r"seed is 5\. Give a list"),
        ({"seed": []}, r"Give a list"),
        ({"seed": [1, 2, 1]}, r"lists 1 twice"),
        ({"verificaton.mean": [1]}, r"Did you mean 'verification'"),
        ({"episodes.evry": [1]}, r"Did you mean 'every'"),
        ({"learner.window": [1], "learner": {"window": [2]}}, r"is there twice"),
        ({"seed": [1], "world": [{"seed": 2}]}, r"both seed and world set seed"),
        ({"seed": [1, -1]}, r"(?s)seed: .*variant with seed = -1"),
        ({"learner": ["majority", "majorty"]}, r"(?s)no learner 'majorty'.*learner = majorty"),
        ({"verification.mean": [1, "3d"]}, r"(?s)plain numbers.*verification.mean = 3d"),
        ({"seed": range(300), "learner.window": [5, 0]}, r"(?s)window is 0.*variant with"),
        ({"stream": ["absent.csv"]}, r"no file .*absent\.csv"),
    ],
)
def test_a_mistake_in_any_variant_is_refused_before_a_base_is_made(sweep, message):
    with pytest.raises(elise.EliseError, match=message):
        elise.run(SMALL, sweep=sweep)

    assert not list(Path().iterdir())


def test_a_mistake_outside_a_sweep_leaves_no_base_either():
    with pytest.raises(elise.EliseError, match=r"no learner"):
        elise.run(SMALL, learner="majorty")

    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "sweep",
    [
        {"seed": range(10**12)},
        {"seed": range(2000), "until": range(1, 2000)},
        {"repeats": [600_000, 700_000]},
    ],
)
def test_a_sweep_past_the_limit_is_refused_before_it_is_expanded(sweep):
    started = time.process_time()

    with pytest.raises(elise.EliseError, match=r"the limit is 1,000,000"):
        elise.run(SMALL, sweep=sweep)

    assert time.process_time() - started < 5


def test_a_sweep_stores_summaries_of_the_very_runs_that_its_variants_give_alone():
    result = elise.run(SMALL | {"repeats": 2}, sweep={"verification": [0, 150]})
    alone = [
        elise.run(SMALL | {"repeats": 2, "verification": v}, base=":memory:") for v in (0, 150)
    ]

    assert result.runs.accuracy.tolist() == [a for one in alone for a in one.runs.accuracy]
    assert [json.loads(text)["verification"] for text in result.runs.variant] == [0, 0, 150, 150]
    assert (set(result.runs.record), len(result.examples)) == ({"summary"}, 0)
    assert result.runs.study.nunique() == 1


def test_a_sweep_records_examples_if_it_is_told_to():
    result = elise.run(SMALL | {"record": "examples"}, sweep={"seed": [1, 2]})

    assert len(result.examples.query("initial == 0")) == 600


def test_streams_can_be_swept():
    streams = [write_data("few.csv", 4), write_data("many.csv", 10)]
    scenario = {"learner": write("mine.py", LEARNER) + ":Constant"}

    result = elise.run(scenario, sweep={"stream": streams}, jobs=1)

    assert result.runs.accuracy.tolist() == [35 / 39, 29 / 39]


def test_a_dry_run_counts_and_estimates_but_stores_nothing(capsys):
    write("s.toml", f"repeats = 30\n{SMALL_TOML}[sweep]\nlearner = ['majority', 'latest-label']")
    assert command("run", "s.toml", "--dry-run") == 0
    assert "Runs:                 60" in capsys.readouterr().out
    assert not Path("elise.db").exists()
    elise.run("s.toml", set={"repeats": 5})
    before = Path("elise.db").stat().st_size

    estimate = elise.dry_run("s.toml")

    assert query("elise.db", "SELECT count(*) FROM runs") == [(10,)]
    assert (estimate.variants, estimate.runs, estimate.finished) == (2, 60, 10)
    elise.run("s.toml", jobs=1)
    assert estimate.bytes == pytest.approx(Path("elise.db").stat().st_size - before, rel=0.3)
    assert estimate.seconds > 0


def test_a_list_may_supply_a_key_that_a_distribution_needs():
    scenario = SMALL | {"verification": {"distribution": "uniform", "low": 3}}

    swept = elise.run(scenario, sweep={"verification.high": [3]}, jobs=1, base=":memory:")

    assert (
        swept.runs.pending.tolist() == elise.run(SMALL | {"verification": 3}).runs.pending.tolist()
    )
    with pytest.raises(elise.EliseError, match="'uniform' needs high"):
        elise.run(scenario, sweep={"seed": [1]}, jobs=1)


def test_a_list_may_supply_a_key_that_a_filter_needs():
    scenario = SMALL | {"filters": [{"kind": "selection"}]}

    result = elise.run(scenario, sweep={"filters.0.keep": [0, 1]}, jobs=1)

    assert result.runs.unselected.tolist() == [300, 0]
