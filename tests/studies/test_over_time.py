import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

import elise
from elise.studies.over_time import metrics_over_time


def run(**tables):
    rng = np.random.default_rng(0)
    amount = rng.exponential(10, 250)
    outcome = np.where(amount + rng.normal(0, 8, 250) > 15, "bad", "good")
    log = pd.DataFrame({"at": range(250), "amount": amount, "outcome": outcome})
    stream = {"file": log, "time": "at", "keep": ["amount"], "initial": tables.pop("initial", 0)}
    scenario = {"stream": stream, "verification": 30, "episodes": {"every": 25}} | tables
    return log, elise.run(scenario, learner=GaussianNB, base=":memory:")


def test_true_windows_go_by_classification_and_observed_ones_by_arrival():
    log, result = run()
    found = metrics_over_time(result.store, None, every=100)
    found = found.query("metric == 'roc_auc' and reading != 'estimated'")
    chances, positive = result.predictions()["score"], result.runs["positive"][0]
    # The first label comes at 30, and is learned at 50.
    rows = [(50, 100), (100, 200), (200, 250), (50, 70), (70, 170), (170, 220)]
    expected = [roc_auc_score(log["outcome"][a:b] == positive, chances[a:b]) for a, b in rows]

    assert found["reading"].tolist() == ["true"] * 3 + ["observed"] * 3
    assert found["value"].tolist() == pytest.approx(expected)
    assert found["coverage"].tolist() == pytest.approx([1, 1, 1, 20 / 50, 120 / 150, 170 / 200])
    assert found["partial"].tolist() == [False, False, True] * 2


def test_only_a_window_that_the_rows_do_not_fill_is_partial():
    _, result = run(metrics={"score_from": 60})

    found = result.metrics_over_time(every=50).query("reading == 'true' and metric == 'accuracy'")

    assert found["rows"].tolist() == [40, 50, 50, 50]
    assert found["partial"].tolist() == [True, False, False, False]


def test_with_corrections_the_windows_add_up_as_the_curve_does():
    _, result = run(provisional={"after": 10, "assume": "good"})

    windows = result.metrics_over_time(windows=5).query("reading == 'observed'")
    windows, curve = windows.query("metric == 'accuracy'"), result.curves.dropna(subset="observed")
    counts = result.sql("SELECT sum(observed_correct) AS n_right FROM curve_counts")

    assert windows["rows"].sum() == curve["observed"].sum()
    assert (windows["value"] * windows["rows"]).sum() == pytest.approx(counts["n_right"][0])
    assert counts["n_right"][0] / windows["rows"].sum() == result.runs["observed_accuracy"][0]


def test_with_corrections_a_hundred_windows_are_the_curve():
    _, result = run(provisional={"after": 10, "assume": "good"})

    windows = result.metrics_over_time(windows=100).query("metric == 'accuracy' and rows > 0")

    for reading, name in (("true", "accuracy"), ("observed", "observed_accuracy")):
        found = windows[windows["reading"] == reading]["value"].tolist()
        assert found == pytest.approx(result.curves[name].dropna().tolist())


@pytest.mark.parametrize(
    "tables",
    [
        {"initial": 20, "metrics": {"score_from": 60, "costs": {"bad": {"good": "amount"}}}},
        {"provisional": {"after": 10, "assume": "good"}},
        {"learner": {"mature_after": 45}},
        {"learner": {"mature_after": 45}, "instant": True},
        {"filters": [{"kind": "selection", "when": {"predicted": "bad"}, "keep": 0.5}]},
    ],
)
def test_one_window_gives_the_scores_of_the_whole_run(tables):
    _, result = run(**tables)
    keys = ["reading", "metric", "class"]
    whole = result.metrics.query("metric not in ('accuracy_low', 'accuracy_high')")
    found = metrics_over_time(result.store, None, windows=1)
    assert found[keys].fillna("").to_numpy().tolist() == whole[keys].fillna("").to_numpy().tolist()
    for column in ("value", "coverage"):
        assert found[column].tolist() == pytest.approx(whole[column].tolist())


def test_a_summary_has_no_examples_to_score():
    with pytest.raises(elise.EliseError, match="examples stored"):
        metrics_over_time(run(record="summary")[1].store, None)
