import json
import os
import re
import shutil
import subprocess
import sys
from html import escape
from pathlib import Path

import pytest

import elise
from elise.cli.main import main
from elise.report.contents import paper_chapter
from elise.report.provenance import provenance
from elise.report.study import Study, read_studies
from elise.studies.papers.catalogue import findings_in

BRIEF = {"record": "summary", "learner": "majority", "verification.mean": 0}
MINE = """
class Mine:
    def learn(self, batch): self.last = batch.classes[-1]
    def classify(self, features): return [self.last] * len(features)
"""


class Failing:
    def learn(self, batch):
        raise ValueError("<b>broken</b>")

    def classify(self, features):
        return []


def test_the_same_base_gives_the_same_bytes_anywhere_and_runs_no_code_of_the_user(play, tmp_path):
    Path("mine.py").write_text(MINE)
    sweep = {"learner.name": ["mine.py:Mine", "majority"], "verification.mean": [0, 50]}
    play({"sweep": sweep}, base="elise.db").close()
    Path("mine.py").write_text("raise SystemExit('a report ran this')")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    shutil.copy("elise.db", elsewhere / "copy.db")
    (elsewhere / "matplotlibrc").write_text("font.size: 20\ntimezone: Asia/Tokyo\n")

    elise.open("elise.db").report("here.html")
    command = [sys.executable, "-m", "elise", "report", "copy.db", "--out", "there.html", "--json"]
    environment = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    printed = subprocess.run(
        command, cwd=elsewhere, env=environment, capture_output=True, check=True
    )

    assert (elsewhere / "there.html").read_bytes() == Path("here.html").read_bytes()
    assert "Late labels" in " ".join(json.loads(printed.stdout)["sentences"]["line"])


def test_a_report_replaces_a_report_but_no_other_file_and_never_the_base(play, capsys):
    result = play(BRIEF, base="elise.db")
    Path("notes.html").write_text("mine")
    base = Path("elise.db").read_bytes()
    report = result.report()

    report.save("report.html")
    with pytest.raises(elise.EliseError, match=r"exists already"):
        result.report("notes.html")
    with pytest.raises(SystemExit, match=r"2"):
        main(["report", "elise.db", "--out", "elise.db", "--overwrite"])
    assert "is the base itself" in capsys.readouterr().err
    assert (Path("notes.html").read_text(), Path("elise.db").read_bytes()) == ("mine", base)
    report.save("notes.html", overwrite=True)
    assert Path("notes.html").read_bytes() == report.html.encode()


def test_unrelated_runs_are_separate_studies_and_are_never_averaged(play):
    for changes in (
        {},
        {"name": "other"},
        {"stream.synthetic": "moving", "learner": "latest-label"},  # the same name, another thing
        {"learner": "tree"},
        {"name": "other", "stream.synthetic": "moving"},  # the same thing on another data set
    ):
        play(BRIEF | changes, base="elise.db")
    everything = elise.open("elise.db")

    studies = read_studies(everything.store)
    assert [[run.id for run in study] for study in studies] == [[3], [1, 4], [2, 5]]
    with pytest.raises(elise.EliseError, match=r"several studies"):
        everything.plot.accuracy()
    assert everything.where(scenario="line", stream="line").run_ids == [1, 4]


def test_failures_are_reported_even_where_nothing_was_stored(play):
    with pytest.warns(RuntimeWarning):
        play({"learner": Failing, "sweep": {"verification.mean": [0, 50]}}, base="elise.db")
    html = elise.open("elise.db").report(None).html
    assert "2 runs failed" in html
    assert escape("<b>broken</b>") in html
    assert not Path("report.html").exists()


def test_the_settings_in_a_report_run_it_again(one_run):
    found = provenance(Study(one_run.store, read_studies(one_run.store)[0]))
    Path("again.toml").write_text(found.settings)
    assert elise.run("again.toml", base=":memory:").episodes.equals(one_run.episodes)
    assert f"elise {elise.__version__}" in dict(found.facts.rows)["versions"]


def test_a_result_shows_itself_in_a_notebook_with_its_names_as_text(hostile_log):
    html = hostile_log._repr_html_()
    assert html.count("<svg") == html.count("<table") == 1
    assert "<script" not in html
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in html


def test_a_result_prints_as_one_line(one_run):
    accuracy = one_run.runs["accuracy"][0]
    assert repr(one_run) == f"<Result: 1 run of two-drifts in memory with accuracy {accuracy:.1%}>"


@pytest.mark.parametrize(
    "changes",
    [
        {"stream.examples": 1},
        {"verification": {"distribution": "never"}, "metrics.score_from": 5000},
        {"arrivals": {"distribution": "exponential", "mean": 2}, "until": 120, "repeats": 3},
    ],
    ids=["one example", "no label and no score", "repeats of unequal length"],
)
@pytest.mark.filterwarnings("error")
def test_runs_with_little_in_them_still_give_a_report(play, changes):
    html = play({"learner": "majority"} | changes).report(None).html
    assert "The fate of examples" in html
    assert "nan" not in html.replace("dominant", "")


def test_figure_7_stands_with_its_paper_for_each_strategy():
    html = elise.run("pham2021-line", base=":memory:", jobs=1).report(None).html
    assert "<h1>Pham, Kottke, Krempl and Sick (2021)</h1>" in html
    drawn = re.findall(r"<h4>Figure 7: the labels that (\S+) bought at latency (\d+)", html)
    assert drawn == [("pal", "0"), ("pal", "200"), ("FS.B+pal", "200")]


def test_a_reproduced_paper_gets_its_figures_and_the_published_values():
    result = elise.run(
        "marrs2010", base=":memory:", jobs=1, set={"repeats": 1, "episodes.test": 200}
    )
    (plot,) = result.plot.paper(4)
    hardest = result.where(drifts="two drifts", latency="exponential 2000").episodes
    drawn = plot.axes[1].lines[3]

    assert drawn.get_ydata()[-1] == hardest["test_accuracy"].iloc[-1]
    claims, exhibits = paper_chapter(*findings_in(result.store)).sections
    assert [plot.heading[:8] for plot in exhibits.plots] == ["Figure 2", "Figure 3", "Figure 4"]
    assert [text.get_text() for text in exhibits.plots[0].axes[0].get_legend().texts] == [
        "zero",
        "Bayes rate",
    ]
    assert [row[2] for row in claims.tables[0].rows if row[2] != "-"] == ["54 near 17000"]
