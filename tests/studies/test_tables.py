"""Tables for a paper, what strategies spent, and the names that a sweep gives."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

import elise
from elise.core.errors import EliseError
from elise.studies.statistics.comparison import Comparison
from tests.studies.support import command

NAMES = ["R&D_1 50%", "#{x}$^~\\", "[a]|<b>", "*a--b*", '`"α≤β"', "=1+1", "\\input{x}", "é\nnew"]
SMALL = {
    "stream": {"synthetic": "line", "examples": 400},
    "learner": {"name": "parzen", "window": 200},
    "metrics": {"score_from": 100},
}
# Over seven repeats, the mean is 0 and the standard deviation is 2.160.
STEPS = np.arange(-3, 4)


def comparison(means, **options):
    """`means` has the score in per cent of each method, for each latency."""
    rows = [
        (method, "d", latency, 1, repeat, (mean + step * (1 + place)) / 100)
        for latency, own in means.items()
        for place, (method, mean) in enumerate(own.items())
        for repeat, step in enumerate(STEPS)
    ]
    scores = pd.DataFrame(
        rows, columns=["method", "data_set", "latency", "seed", "repeat", "score"]
    )
    return Comparison(scores, conditions=["latency"], **options)


def cells(markdown):
    """Return the rows as a Markdown parser reads them, and the kinds of markup in them."""
    rows, kinds = [], set()
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append("".join(child.content for child in token.children))
            kinds |= {child.type for child in token.children}
    return rows, kinds


def play(sweep, base=":memory:", **changes):
    return elise.run(SMALL | changes, sweep=sweep, base=base, jobs=1)


def test_a_table_has_means_spreads_the_best_marks_and_ranks():
    worked = comparison({50: {"a": 70, "b": 71}, 0: {"a": 80, "b": 60}})

    lines = worked.to_markdown(per="latency").splitlines()

    # t(6) = 2.447, and 2.447 * 2.160 / sqrt(7) = 2.0. Seven wins of seven give p = 2 / 128.
    assert lines[:5] == [
        "| latency | a | b |",
        "| --- | --: | --: |",
        "| 0 | **80.0 ± 2.0** | 60.0 ± 4.0 • |",
        "| 50 | 70.0 ± 2.0 | **71.0 ± 4.0** |",
        "| Mean rank | **1.00** | 2.00 |",
    ]
    assert "mean over 7 repeats ± half the width of its 95% confidence interval" in lines[-1]
    assert "• marks a result significantly worse than the best (Wilcoxon" in lines[-1]
    by_sd = worked.to_markdown(per="latency", spread="sd")
    assert "| **80.0 ± 2.2** | 60.0 ± 4.3 • |" in by_sd
    assert "± the standard deviation" in by_sd


def test_the_lowest_cost_is_best_and_marks_can_refer_to_one_method():
    costs = comparison(
        {0: {"a": 50, "b": 20, "c": 90}}, metric="cost", lower_is_better=True, against="a"
    )
    assert "| Mean | 0.500 ± 0.020 | **0.200 ± 0.040** ◦ | 0.900 ± 0.060 • |" in costs.to_markdown()
    assert "worse than a, and ◦ one significantly better" in costs.to_markdown()


def test_the_interval_of_a_share_ends_at_all_and_its_margin_stays_whole():
    near_all = comparison({0: {"a": 99, "b": 50}})
    assert near_all.ranks["high"][0] == 1
    assert "**99.0 ± 2.0**" in near_all.to_markdown()


def test_a_caption_says_where_no_mark_was_possible():
    many = comparison({0: {"a": 90, "b": 60, "c": 40, "d": 20}})  # six pairs need eight repeats
    assert "•" not in many.to_markdown()
    assert "with Holm's correction, that takes 8 repeats" in many.to_markdown()


def test_csv_holds_the_unrounded_figures():
    text = comparison({0: {"a": 80, "=b": 60}}).to_csv(per="latency")

    first, second = csv.DictReader(io.StringIO(text))

    interval = stats.ttest_1samp(0.6 + STEPS / 50, 0).confidence_interval()
    assert [float(second[key]) for key in ("low", "high")] == pytest.approx(list(interval))
    assert float(second["p_holm"]) == 2 / 128
    assert (first["latency"], first["best"], second["significantly"]) == ("0", "True", "worse")
    assert second["method"] == "'=b"


def test_names_stay_text_in_markdown():
    names = [*NAMES, "~~a~~ &amp; <i>", "[a](b) _c_"]
    text = comparison({name: dict.fromkeys(names, 50) for name in names}).to_markdown("latency")

    rows, kinds = cells(text)

    shown = [name.replace("\n", " ") for name in names]
    assert rows[0][1:] == [row[0] for row in rows[1:-1]] == shown
    assert kinds == {"text", "strong_open", "strong_close"}


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no TeX")
def test_latex_compiles_fits_the_page_and_prints_names_as_they_are():
    means = {name: {m: 90 - 9 * i for i, m in enumerate(NAMES)} for name in NAMES}
    table = comparison(means, against=NAMES[1]).to_latex(per="latency")
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{table}\\end{{document}}", encoding="utf-8")

    options = {"capture_output": True, "text": True, "errors": "replace"}
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], input="", **options)

    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    printed = subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], **options).stdout
    # In TeX's first fonts an underscore is a rule, and so not read back.
    for name in ["R&D 1 50%", "#{x}", "[a]|<b>", "*a--b*", "α", "=1+1", "\\input{x}", "± 2.0"]:
        assert name in printed


class Greedy:
    def query(self, utility):
        return True


@pytest.fixture(scope="module")
def buyers():
    active = [
        {"label": "greedy", "strategy": "random", "budget": 0.05, "budget_manager": Greedy},
        {"label": "ours", "strategy": "pal", "budget": 0.05, "strict_budget": True},
        {"strategy": "random", "budget": 0.05, "strict_budget": True},
    ]
    return play({"active": active}, repeats=7)


def test_a_strategy_that_overspent_is_shown_and_not_crowned(buyers):
    compared = buyers.compare()

    ranks = compared.ranks.set_index("method")
    assert ranks["mean"].idxmax() == ranks.index[-1] == "greedy"
    assert ranks.loc["greedy", ["spent", "budget", "overspent"]].tolist() == [
        1,
        pytest.approx(0.05),
        True,
    ]
    assert compared.verdict.startswith(f"{ranks.index[0]} ranks first")
    assert "greedy bought 100.0% of the labels on a budget of 5.0%" in compared.verdict
    rows = compared.to_markdown().splitlines()
    assert rows[0] == "|  | greedy | ours | random |"
    for row in rows[2:5]:
        assert "*" not in row.split("|")[2]
        assert "†" in row.split("|")[2]
    assert rows[4].startswith("| Bought (%) | 100.0 † |")


def test_one_method_within_budget_is_no_winner(buyers):
    verdict = buyers.where(active=["greedy", "ours"]).compare().verdict
    assert verdict.startswith("There is no winner on accuracy, since all but ours overspent")


def test_the_report_does_not_crown_it_either(buyers):
    (sentences,) = buyers.report(None).sentences.values()

    assert "greedy" not in sentences[0].partition("With more labels than the budget allows")[0]
    assert "greedy (over budget)" in sentences[0]
    assert buyers.compare().verdict in sentences


def test_the_figures_of_ranks_do_not_put_it_on_top(buyers):
    diagram = buyers.plot.critical_difference()

    names = [label.get_text() for label in diagram.axes[0].get_yticklabels()]
    assert names[-1].startswith("greedy (over budget)")
    assert "Methods over budget come last" in diagram.caption


def test_the_line_of_a_strategy_that_overspent_is_dotted():
    active = [
        {"label": "greedy", "strategy": "random", "budget_manager": Greedy},
        {"strategy": "random", "strict_budget": True},
    ]
    plot = play({"active": active, "verification.mean": [0, 9]}).plot.rank_against()

    assert [line.get_linestyle() for line in plot.axes[0].lines] == [":", "-"]
    assert "Dotted lines with hollow points went over budget" in plot.caption


def test_a_replay_takes_no_run_from_the_comparison_in_a_report():
    verdict = play({"learner.window": [20, 200]}, base="a.db", repeats=3).compare().verdict

    elise.replay("a.db", 2)

    (sentences,) = elise.open("a.db").report(None).sentences.values()
    assert "over 3 repeats" in verdict
    assert verdict in sentences


def test_overspending_at_one_budget_is_not_hidden_by_another():
    sweep = {"active.strategy": ["random", "var-uncertainty"], "active.budget": [0.02, 0.9]}
    compared = play(sweep).compare()

    assert compared.ranks["spent"].iloc[-1] < compared.ranks["budget"].iloc[-1]
    assert list(compared.overspent) == ["var-uncertainty"]
    assert [list(p.overspent) for p in compared.per("budget").values()] == [["var-uncertainty"], []]
    assert "| Bought (%), budget 2.0 |" in compared.to_markdown("budget")


def test_learners_that_overspent_alike_under_one_strategy_are_compared():
    active = {"strategy": "random", "budget_manager": Greedy}
    compared = play({"learner.window": [20, 200]}, active=active).compare()

    assert "ranks first" in compared.verdict
    assert any("overspent alike, buying up to 100.0%" in note for note in compared.notes)


def test_given_labels_name_methods_rows_and_streams():
    sweep = {
        "stream": [{"synthetic": s, "examples": 200, "label": s.upper()} for s in ("line", "d0")],
        "learner": [{"name": "parzen", "label": "KDE"}, {"name": "tree"}],
        "active": [{"strategy": "random", "label": "by luck"}, {"strategy": "split"}],
        "verification": [{"mean": 0, "label": "at once"}, {"mean": 9, "label": "late"}],
    }
    result = play(sweep)

    rows, _ = cells(result.compare().to_markdown(per=["stream", "verification"]))

    assert rows[0][2:] == ["KDE, by luck", "KDE, split", "tree, by luck", "tree, split"]
    assert [row[:2] for row in rows[1:5]] == [
        [stream, latency] for stream in ("LINE", "D0") for latency in ("at once", "late")
    ]
    rows, _ = cells(result.compare().to_markdown(per="learner"))
    assert [rows[0], rows[1][0], rows[2][0]] == [["learner", "by luck", "split"], "KDE", "tree"]


@pytest.mark.parametrize("label", ["split", "forget=true", "luck", "α=1"])
def test_a_label_that_looks_like_the_settings_is_kept(label):
    first = {"strategy": "split", "forget": True, "label": label}
    methods = play({"active": [first, {"strategy": "pal", "forget": True}]}).compare().methods
    assert methods == [first["label"], "F+pal"]


def test_a_table_can_be_split_by_a_setting_of_the_method(capsys):
    sweep = {"learner.name": ["parzen", "majority"], "learner.window": [300, 100]}
    result = play(sweep, base="elise.db")

    assert command("compare", "--format", "markdown", "--per", "window") == 0

    printed = capsys.readouterr().out
    assert printed == result.compare().to_markdown("window")
    rows, _ = cells(printed)
    assert rows[0] == ["window", "parzen", "majority"]
    assert rows[1][:2] == ["100", f"{100 * result.runs.accuracy[1]:.1f}"]
    with pytest.raises(EliseError, match="one or two settings"):
        result.compare().to_latex(per=["window", "stream", "learner.name"])


def test_processor_time_is_compared_and_less_is_better(buyers):
    compared = buyers.compare(metric="cpu_seconds")

    means = buyers.runs.groupby("variant")["cpu_seconds"].mean()
    assert sorted(compared.ranks["mean"]) == pytest.approx(sorted(means))
    assert "CPU seconds (lower is better)" in compared.to_markdown()


def test_only_a_large_lead_in_memory_wins():
    def memory(megabytes):
        means = {0: {"a": 200e8, "b": megabytes * 1e8}}
        return comparison(means, metric="peak_memory", lower_is_better=True)

    assert memory(230).verdict.startswith("There is no winner")
    assert "**" not in memory(230).to_markdown()
    assert memory(500).verdict.startswith("a ranks first")
    assert "| **200.00 ± 0.00** | 500.00 ± 0.00 • |" in memory(500).to_markdown()
