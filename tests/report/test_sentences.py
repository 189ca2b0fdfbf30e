import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from elise.report.sentences import sentences
from elise.report.study import Study, read_studies

QUICK = {"learner": {"name": "tree", "window": 250}, "episodes.every": 100}


def said(result):
    (runs,) = read_studies(result.store)
    return " ".join(sentences(Study(result.store, runs)))


def test_the_cost_of_latency_is_the_paired_difference_from_the_instant_twin(play):
    result = play(QUICK | {"repeats": 5, "sweep": {"instant": [False, True]}})
    late, instant = result.runs["accuracy"].to_numpy().reshape(2, 5)
    low, high = stats.ttest_rel(instant, late).confidence_interval()

    assert (
        f"Late labels cost tree {100 * (instant - late).mean():.1f} points of accuracy "
        f"(95% interval {100 * low:.1f} to {100 * high:.1f}): "
        f"{late.mean():.1%} against {instant.mean():.1%} with instant labels."
    ) in said(result)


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

    assert "1 earlier run with the same settings scored differently" in text
    assert "What latency cost is not known" in text


def test_biased_labels_are_pointed_out_with_the_weighted_accuracy(play):
    filters = {"kind": "trackability", "when": {"attributes": {"x": {"min": 0.3}}}, "keep": 0.2}
    result = play(QUICK | {"filters": filters})
    readings = result.metrics.query("metric == 'accuracy'").set_index("reading")["value"]

    assert not np.isclose(readings["true"], readings["observed"], atol=0.02)
    text = said(result)
    assert f"seemed {readings['observed']:.1%} accurate, when it was {readings['true']:.1%}" in text
    assert f"by its chance gives {readings['weighted']:.1%}" in text
