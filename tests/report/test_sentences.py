import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import elise
from elise.report.page import build_report
from elise.report.sentences import sentences
from elise.report.study import Study, read_studies

QUICK = {"learner": {"name": "tree", "window": 250}, "episodes.every": 100}


def said(result):
    (runs,) = read_studies(result.store)
    return " ".join(sentences(Study(result.store, runs)))


def test_the_cost_of_latency_is_the_paired_difference_from_the_instant_twin(play):
    slow = {"verification.mean": 200, "stream.initial": 100}
    result = play(QUICK | slow | {"repeats": 5, "sweep": {"instant": [False, True]}})
    late, instant = result.runs["accuracy"].to_numpy().reshape(2, 5)
    low, high = stats.ttest_rel(instant, late).confidence_interval()

    assert (
        f"Late labels cost tree {100 * (instant - late).mean():.1f} points of accuracy "
        f"(95% interval {100 * low:.1f} to {100 * high:.1f}): "
        f"{late.mean():.1%} against {instant.mean():.1%} with instant labels."
    ) in said(result)


@pytest.mark.parametrize("metrics", [{}, {"costs": {"1": {"0": 1}, "0": {"1": 4}}}])
def test_a_twin_that_answers_sooner_is_compared_on_the_same_examples(play, metrics):
    changes = {
        "verification.mean": 250,
        "learner.window": 500,
        "metrics": metrics,
        "record": "examples",
    }
    result = play(QUICK | changes | {"sweep": {"instant": [False, True]}})
    late, instant = (result.predictions(run_id)[300:] for run_id in (1, 2))

    def lost(rows):
        wrong = rows["prediction"] != rows["label"]
        return (wrong * (rows["label"].map({"1": 1, "0": 4}) if metrics else 100)).mean()

    gap = lost(late) - lost(instant)
    assert result.runs["cold"].tolist() == [300, 100]
    amount = f"{gap:.3g} an example" if metrics else f"{gap:.1f} points of accuracy"
    assert f"cost tree {amount} (one repeat, so no interval), on the examples" in said(result)
    if metrics:  # totals over different examples would favour the run that answered fewest
        assert result.plot.costs().axes[0].get_xlabel() == "Cost per example"


def test_a_twin_that_scores_the_same_is_not_set_against_its_run(play):
    same = {"learner": "majority", "stream.initial": 5000, "stream.drift_points": []}
    same |= {"stream.synthetic": "loans", "stream.examples": 200, "metrics.positive": "default"}
    text = said(play(same | {"metrics.costs.default.repaid": 1, "sweep.instant": [False, True]}))

    assert "Late labels made no difference to the cost per example of majority." in text


def test_where_a_class_is_rare_the_page_speaks_of_ranking_and_draws_it(play):
    result = play(QUICK | {"stream": {"synthetic": "loans", "examples": 2000}})
    auc = result.metrics.query("reading == 'true' and metric == 'roc_auc'")["value"].item()

    report = build_report(result.store)

    assert f"with a ROC AUC of {auc:.3f}" in report.sentences["line"][0]
    assert re.search("<h4>(.*?)</h4>", report.html)[1] == "ROC AUC over time"


def test_an_opening_stands_first_and_stays_text(play):
    report = build_report(play(QUICK).store, opening=["<b>Yes.</b>", "Mostly."])

    assert report.sentences == {"line": ["<b>Yes.</b>", "Mostly."]}
    assert report.html.index("&lt;b&gt;Yes.") < report.html.index("tree classified")


def test_repeats_from_before_an_edit_count_neither_in_the_page_nor_in_compare(play):
    learner = "class Mine:\n  def learn(self, batch): pass\n  def classify(self, rows): return {}\n"
    sweep = {"sweep.learner": ["mine.py:Mine", "majority"], "episodes.test": 0}
    for answer, repeats in (("['0'] * len(rows)", 4), ("[str(int(x > 0.5)) for x, in rows]", 2)):
        Path("mine.py").write_text(learner.format(answer))
        result = play(sweep | {"repeats": repeats}, base="elise.db")
    edited = result.runs.query("learner == 'Mine'")["accuracy"].mean()

    base = elise.open("elise.db")

    assert base.compare().scores.query("method == 'Mine'")["score"].mean() == edited
    assert f"Mine classified {edited:.1%} of" in said(base)
    assert "Left out 2 runs from before a file was edited." in said(base)


def test_without_a_twin_the_cost_of_latency_is_not_guessed(play):
    text = said(play(QUICK))
    assert "What latency cost is not known" in text
    assert "labels cost" not in text


def test_nothing_is_said_of_latency_where_there_is_none(play):
    assert "latency" not in said(play(QUICK | {"verification.mean": 0})).lower()


def test_a_twin_that_also_lifts_a_filter_is_not_taken_for_latency_alone(play):
    filters = {"kind": "trackability", "keep": 0.1}
    text = said(play(QUICK | {"filters": filters, "sweep": {"instant": [False, True]}}))
    assert "Late or missing labels cost tree" in text
    assert "one repeat, so no interval" in text


def test_recovery_is_the_first_episode_back_at_95_percent_after_the_fall(play):
    result = play(QUICK)
    accuracy = result.episodes.set_index("at")["test_accuracy"]
    after = accuracy.loc[501:]
    back = after.loc[after.idxmin() :].ge(0.95 * accuracy[401]).idxmax()

    assert back > 501
    assert (
        f"After the drift at 501, tree fell to {after.min():.1%} and recovered, "
        f"taking {back - 501:.0f} time units."
    ) in said(result)


def test_a_run_that_never_recovers_is_given_no_time(one_run):
    assert re.search(r"drift at 6,001, cd3 fell to \S+ and had not recovered 16,000", said(one_run))


@pytest.mark.parametrize(
    ("repeats", "verdict"),
    [(6, "is significantly better than majority"), (2, "no test is possible")],
)
def test_a_winner_is_only_called_significant_with_enough_repeats(play, repeats, verdict):
    text = said(play({"repeats": repeats, "sweep": {"learner.name": ["majority", "tree"]}}))
    assert re.search(f"tree ranks first on accuracy over {repeats} repeats, .*{verdict}", text)
    assert ("significantly" in text) == (repeats == 6)


def test_a_run_that_was_stored_twice_is_not_a_second_repeat(play):
    once = said(play(QUICK, base="elise.db"))
    assert said(play(QUICK, base="elise.db")) == once
    assert "repeats" not in once


def test_runs_of_an_edited_learner_are_not_mixed_with_the_earlier_ones(play):
    learner = "class Mine:\n  def learn(self, batch): pass\n  def classify(self, rows): return {}\n"
    Path("mine.py").write_text(learner.format("['0'] * len(rows)"))
    for instant in (False, True):
        play({"learner": "mine.py:Mine", "instant": instant}, base="elise.db")
    Path("mine.py").write_text(learner.format("['1' if x > 0.5 else '0' for x, in rows]"))
    text = said(play({"learner": "mine.py:Mine", "instant": False}, base="elise.db"))

    assert "1 of them scored differently under the same settings" in text
    assert "What latency cost is not known" in text


def test_biased_labels_are_pointed_out_with_the_weighted_accuracy(play):
    filters = {"kind": "trackability", "when": {"attributes": {"x": {"min": 0.3}}}, "keep": 0.2}
    result = play(QUICK | {"filters": filters})
    readings = result.metrics.query("metric == 'accuracy'").set_index("reading")["value"]

    assert not np.isclose(readings["true"], readings["observed"], atol=0.02)
    text = said(result)
    assert f"seemed {readings['observed']:.1%}, when it was {readings['true']:.1%}" in text
    assert f"by its chance gives {readings['weighted']:.1%}" in text
