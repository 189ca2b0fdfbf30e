import json

import pytest
from scipy import stats

import elise
from elise.api.compare import compare
from elise.cli.main import main
from elise.core.errors import EliseError

STUDY = {
    "name": "study",
    "repeats": 6,
    "record": "summary",
    "stream": {"synthetic": "line", "initial": 50, "examples": 400},
    "episodes": {"every": 50, "test": 200},
}


def play(base="elise.db", **changes):
    return elise.run(STUDY, base=base, set={k.replace("__", "."): v for k, v in changes.items()})


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    path = tmp_path_factory.mktemp("compare") / "study.db"
    for learner in ("majority", {"name": "tree", "window": 100}):
        for latency in (0, 80):
            play(path, learner=learner, verification=latency)
    return path


def command(capsys, *arguments):
    try:
        main(["compare", *map(str, arguments)])
    except SystemExit as stop:
        printed = capsys.readouterr()
        return stop.code, printed.out + printed.err


def test_with_no_options_learners_are_compared_on_their_means_in_each_repeat(base, capsys):
    means = elise.open(base).runs.groupby(["learner", "repeat"])["accuracy"].mean()

    found = json.loads(command(capsys, base, "--json")[1])

    assert (found["by"], found["conditions"]) == (["learner"], ["verification.mean"])
    [pair] = found["pairs"]
    interval = stats.ttest_rel(means["tree"], means["majority"]).confidence_interval()
    assert (pair["first"], pair["p_holm"]) == ("tree", 2 / 2**6)
    assert (pair["low"], pair["high"]) == pytest.approx(interval)


def test_any_settings_can_make_the_methods(base):
    result = elise.open(base)

    latencies = compare(result, "mean", where={"learner": "tree"})
    assert latencies.methods == ["verification.mean=0", "verification.mean=80"]
    assert compare(result, ["learner", "verification"]).methods[-1] == "tree, mean=80"
    assert list(compare(result).per("verification")) == [0, 80]


@pytest.mark.parametrize(
    "metric",
    ["kappa", "recall:0", "observed_accuracy", "mean_test_accuracy", "lost_to_bayes"],
)
def test_the_better_learner_is_first_whichever_way_a_metric_points(base, metric):
    assert compare(elise.open(base), metric=metric).ranks["method"][0] == "tree"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "tree ranks first on accuracy over 6 repeats, and is significantly better"),
        (["--per", "verification.mean"], "== verification.mean: 80"),
        (["--where", "repeat=[0,1]", "--where", "repeat=2"], "Too few repeats for a test"),
        (["--by", "learner,verification"], "Friedman: chi-squared"),
        (["--metric", "recall"], "on recall (positive class: 1)"),
        (["--metric", "average_precision"], "on average_precision (positive class: 1)"),
        (["--drift"], "never"),
        (["--metric", "recovery_time"], "never recovered"),
    ],
)
def test_the_terminal_says_it_in_words(base, capsys, options, words):
    status, printed = command(capsys, base, *options)

    assert status == 0
    assert words in " ".join(printed.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--by", "lerner"], "Did you mean 'learner'?"),
        (["--metric", "kapa"], "Did you mean 'kappa'?"),
        (["--metric", "recall:7"], "as in recall:0"),
        (["--metric", "cost"], "Give costs under [metrics]"),
        (["--where", "mean=7"], "The choices are: 0, 80."),
        (["--where", "mean"], "--where 'mean': write KEY=VALUE"),
        (["--per", "seed"], "'seed' is no setting"),
        (["--alpha", "5"], "between 0 and 1"),
    ],
)
def test_a_mistake_is_explained(base, capsys, options, words):
    status, printed = command(capsys, base, *options)

    assert status == 2
    assert words in printed


def test_a_run_stored_twice_counts_once():
    for learner in ("tree", "majority", "tree", "majority"):
        play(learner=learner, repeats=3)

    comparison = compare(elise.open())

    assert len(comparison.units) == 3
    assert "Left out 6 runs stored again later." in comparison.notes


def test_the_latest_study_with_something_to_compare_is_taken():
    for name, learner in [
        ("old", "cd3"),
        ("old", "majority"),
        ("new", "tree"),
        ("new", "majority"),
    ]:
        play(name=name, learner=learner, repeats=1)
    play(name="lone", stream__synthetic="moving", repeats=1)

    assert compare(elise.open()).methods == ["tree", "majority"]
    assert "also holds lone, old" in compare(elise.open()).notes[0]
    assert compare(elise.open(), where={"scenario": "old"}).methods == ["cd3", "majority"]


def test_a_sweep_is_not_pooled_with_the_one_that_it_replaced():
    sweep = {"learner": ["tree", "majority"]}
    play(sweep=sweep, verification=10, repeats=2)
    latest = play(sweep=sweep, verification=80, repeats=1)

    assert compare(elise.open()).scores["run_id"].tolist() == latest.run_ids


def test_repeats_from_before_an_edit_are_left_out():
    for repeats in (2, 1):
        with open("d.csv", "w") as file:
            file.write("x,y\n" + "1,a\n2,b\n" * 10 * repeats)
        for learner in ("tree", "majority"):
            elise.run({"stream": {"file": "d.csv"}, "repeats": repeats}, learner=learner)

    assert compare(elise.open()).scores["run_id"].tolist() == [5, 6]


def test_methods_with_a_scenario_each_are_compared_and_other_differences_named():
    play(name="a", learner="tree", repeats=1)
    play(name="b", learner="majority", verification=99, repeats=1)

    comparison = compare(elise.open())

    assert comparison.methods == ["tree", "majority"]
    assert "also differ in verification.mean" in comparison.notes[1]


def test_one_source_cut_in_several_ways_is_one_data_set():
    for learner in ("tree", "majority"):
        for examples in range(100, 106):
            play(learner=learner, stream__examples=examples, repeats=1)

    comparison = compare(elise.open())

    assert (comparison.unit, len(comparison.units)) == ("repeat", 1)


def test_twins_with_instant_labels_are_not_mixed_with_the_real_runs():
    for learner in ("tree", "majority"):
        real = play(learner=learner, verification=80, repeats=1).runs["accuracy"][0]
        play(learner=learner, verification=80, instant=True, repeats=1)

    assert compare(elise.open()).units["majority"].tolist() == [real]
    assert len(compare(elise.open(), by="instant").methods) == 2


def test_a_result_compares_only_its_own_runs():
    play(learner="tree", repeats=1)

    assert compare(play(learner="majority", repeats=1)).verdict.startswith("There is only majority")
    with pytest.raises(EliseError, match="It needs held-out examples"):
        compare(play(episodes__test=0, repeats=1), metric="test_accuracy")


def test_a_sweeps_groups_go_by_their_names_and_labels():
    policies = [
        {"label": "eager", "learner.name": "tree", "episodes.every": 20},
        {"label": "lazy", "learner.name": "majority", "episodes.every": 200},
    ]
    delays = [{"label": "soon", "verification": 5}, {"label": "late", "verification": 90}]
    result = elise.run(
        STUDY, sweep={"policy": policies, "delay": delays}, set={"repeats": 2}, jobs=1
    )

    comparison = compare(result, by="policy")

    assert comparison.methods == compare(result).methods == ["eager", "lazy"]
    assert list(comparison.per("delay")) == ["soon", "late"]
    assert len(compare(result, by="delay", where={"policy": "lazy"}).scores) == 4


def test_streams_in_a_group_can_be_what_is_compared():
    worlds = [{"label": name, "stream.synthetic": name} for name in ("line", "moving")]
    result = elise.run(STUDY, sweep={"world": worlds}, set={"repeats": 2}, jobs=1)

    assert compare(result, by="world").units.shape == compare(result).units.shape == (2, 2)


def test_a_data_file_that_changed_between_runs_is_named(tmp_path):
    for learner, last in (("tree", "a"), ("majority", "b")):
        (tmp_path / "log.csv").write_text(f"x,class\n1.5,a\n2.5,b\n3.5,{last}\n")
        elise.run({"stream": "log.csv", "learner": learner})

    assert "the same contents of" in compare(elise.open()).notes[0]
