import json
import shutil

import pandas as pd
import pytest

import elise
from elise.cli.main import main
from elise.core.errors import EliseError
from elise.scenario.planning import build_stream
from elise.studies.papers import marrs2010, pham2021
from elise.studies.papers.catalogue import findings_in
from elise.studies.papers.pham2021_published import RANKS

ON_D0 = {"stream.synthetic": "d0"}
SHORT = {"stream.examples": 300, "repeats": 2, "active.budget": 0.08}


def reproduce(paper, **options):
    return elise.reproduce(paper, jobs=1, **options)


def largest_gaps(findings, figure):
    table = findings.exhibits[f"figure-{figure}"].table
    return (table["mean_rank"] - table["published"]).abs().groupby(table["data_set"]).max().dropna()


def test_the_published_ranks_are_typed_in_correctly(shared):
    published = pd.read_csv(shared / "reference/fs/published-ranks.csv")
    names = {"rand": "random", "var_uncer": "var-uncertainty"}
    cells = published.replace(names, regex=True).melt(["figure", "algorithm"]).to_numpy()

    assert len(cells) == len(RANKS[6]) + len(RANKS[9])
    assert all(RANKS[figure][label, name] == rank for figure, name, label, rank in cells)


def test_the_grids_are_the_papers():
    def n_runs(variants):
        return sum(variant.scenario.repeats for variant in variants)

    every = pham2021.variants([], None, {})
    grid = [each for each in every if each.scenario.name != "pham2021-line"]

    assert n_runs(marrs2010.variants([], None, {})) == 210
    assert n_runs(grid) == (47_880 + 3_600) // 4  # three of the twelve data sets
    assert [each.values for each in marrs2010.variants([2], None, {})] == [
        {"drifts": "no drift", "latency": "zero"}
    ]
    assert len(every) - len(grid) == 3
    assert all(each.values["active"] == each.scenario.active.label() for each in grid)
    assert n_runs(pham2021.variants([4], None, {})) == 3 * 7 * 3 * 4 * 10


def test_figures_6_and_9_are_met_on_d0():
    findings = reproduce("pham2021", figures=[6, 9], set=ON_D0, base=":memory:").findings

    assert largest_gaps(findings, 6)["D0"] <= 0.4
    assert largest_gaps(findings, 9)["D0"] <= 0.6
    assert any(note.startswith("Absent: D1, D2, D3 (phoneme)") for note in findings.notes)


def test_figure_6_is_met_on_a_static_set_and_a_real_stream(shared, tmp_path):
    for name in ("mfeat-morphological", "luxembourg"):
        shutil.copy(shared / f"data/streams/{name}.csv.gz", tmp_path)

    done = reproduce(
        "pham2021", figures=[6], data=".", set={"sweep.stream.synthetic": ["d1"]}, base=":memory:"
    )

    gaps = largest_gaps(done.findings, 6)
    assert list(gaps.index) == ["D1", "D4", "D9"]  # the paper prints no average of these
    assert (gaps <= 0.4).all()


def test_each_real_data_set_gets_the_papers_seed(shared):
    variants = pham2021.variants([9], shared / "data/streams", {})

    scenarios = {id(each.scenario.stream): each.scenario for each in variants}.values()
    seeds = {}
    for scenario in scenarios:
        stream = build_stream(scenario)
        seeds[stream.name] = scenario.seed if stream.seed is None else stream.seed

    assert list(seeds.values()) == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1]


def test_nothing_stands_in_for_a_data_set(tmp_path):
    with pytest.raises(EliseError, match="holds none of the paper's data sets"):
        reproduce("pham2021", data=tmp_path)
    (tmp_path / "phoneme.csv").write_text("x,y,class\n1.5,2,a\n2.5,3,b\n")
    with pytest.raises(EliseError, match=r"has 2 rows.*but D3 \(phoneme\) has 5,404 rows"):
        reproduce("pham2021", data=tmp_path)
    assert not (tmp_path / "elise.db").exists()


def test_ranks_are_taken_within_a_repeat_among_the_algorithms_of_a_figure():
    changes = SHORT | {"sweep.verification.mean": [0, 50], "sweep.stream.synthetic": ["d0", "d1"]}

    done = reproduce("pham2021", figures=[4], set=changes, base=":memory:")

    runs = done.result.runs
    runs["latency"] = [json.loads(variant)["verification.mean"] for variant in runs["variant"]]
    runs["rank"] = runs.groupby(["stream", "latency", "repeat"])["accuracy"].rank(ascending=False)
    by_data_set = runs.groupby(["latency", "strategy", "stream"])["rank"].mean().unstack()
    table = done.findings.exhibits["figure-4"].table.set_index(["latency", "algorithm"])
    expected = by_data_set.loc[table.index]
    assert list(done.findings.exhibits) == ["figure-4"]
    assert table["mean_rank"].tolist() == pytest.approx(expected.mean(axis=1).tolist())
    assert table["rank_error"].tolist() == pytest.approx(expected.sem(axis=1).tolist())


def test_runs_with_other_settings_are_named_and_never_mixed_in():
    reproduce("pham2021", figures=[6], set=ON_D0 | SHORT)
    later = reproduce("pham2021", figures=[6], set=ON_D0 | SHORT | {"learner.window": 400})

    [found] = findings_in(elise.open().store)

    assert found.exhibits["figure-6"].table.equals(later.findings.exhibits["figure-6"].table)
    assert "not the paper's settings: learner.window = 400, stream.examples" in " ".join(
        found.notes
    )


def test_figure_8_ranks_the_six_versions_of_each_strategy_apart():
    changes = SHORT | ON_D0 | {"sweep.verification.mean": [0, 50], "repeats": 1}

    done = reproduce("pham2021", figures=[8], set=changes, base=":memory:")

    runs = done.result.runs
    late = runs[runs["variant"].str.contains('"verification.mean": ?50')].set_index("strategy")
    expected = late.groupby(lambda name: name.rpartition("+")[2])["accuracy"].rank(ascending=False)
    table = done.findings.exhibits["figure-8"].table.set_index(["latency", "algorithm"])
    assert table["mean_rank"][50].to_dict() == expected.to_dict()
    assert table["mean_rank"][0].tolist() == [3.5] * 18
    assert [len(plot.axes[0].lines) for plot in done.result.plot.paper(8)] == [6, 6, 6]


@pytest.mark.parametrize(
    "changes",
    [
        {"until": 1001},
        {"sweep.drifts": [{"stream": {"universes": ["u1", "u2"], "drift_points": [4001]}}]},
    ],
)
def test_marrs_claims_are_judged_on_the_papers_experiments_alone(changes):
    quick = {"repeats": 1, "episodes.test": 100, "learner": "majority"}

    findings = reproduce("marrs2010", set=quick | changes, base=":memory:").findings

    assert findings.claims.empty
    assert any(note.startswith("No claim is judged") for note in findings.notes)


def test_the_command_prints_and_saves_marrs_tables_and_then_resumes(capsys, tmp_path):
    def run(*options):
        arguments = ["marrs2010", "--figure", "4", "--jobs", "1", "--set", "repeats=2", *options]
        with pytest.raises(SystemExit, match="0"):
            main(["reproduce", *arguments])
        return capsys.readouterr()

    printed = run().out
    again = run("--json")

    exhibits = json.loads(again.out)["exhibits"]
    assert "XCR from u1 to u2, %  32.1       32.1" in printed
    assert "All 14 runs are already in the base" in again.err
    assert list(exhibits) == ["table-3", "table-8", "figure-4"]
    # The shares that follow from the exponential distribution; two repeats give about 950 rows.
    expected = [16.04, 71.89, 12.07, 12.37, 55.42, 32.21]
    assert [row["ours"] for row in exhibits["table-8"]["rows"]] == pytest.approx(expected, abs=4)
    saved = pd.read_csv("reproduced/marrs2010-figure-4.csv").set_index(["latency", "at"])
    assert saved.loc[("constant 2000", 5001), "accuracy"] == pytest.approx(0.321, abs=0.015)
    assert saved.loc[("zero", 3001), ["concept", "bayes_rate"]].tolist() == pytest.approx(
        [2, 0.805], abs=1e-3
    )
    assert saved["published"].dropna().to_dict() == {("exponential 2000", 17001): 0.54}
    assert "Figure 4" in (tmp_path / "reproduced/marrs2010.html").read_text()


@pytest.mark.parametrize(
    ("paper", "options", "words"),
    [
        ("pham2012", {}, "Did you mean 'pham2021'"),
        ("pham2021", {"figures": [3]}, "Choose from 4, 5, 6, 7, 8, 9"),
        ("pham2021", {"figures": [6], "set": {"active.budget": 0.5}}, "leave none of the runs"),
        ("pham2021", {"data": "nowhere"}, "Cannot read the folder"),
        ("marrs2010", {"data": "."}, "takes no folder of data"),
    ],
)
def test_a_mistake_is_explained(paper, options, words):
    with pytest.raises(EliseError, match=words):
        reproduce(paper, **options)
