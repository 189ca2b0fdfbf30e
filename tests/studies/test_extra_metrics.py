"""The metrics that are given on request, from a scenario to a comparison and a verdict."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import elise
from elise.core.errors import EliseError


def miss(true, predicted):
    return (true != predicted).mean()


F2 = {"name": "sklearn.metrics:fbeta_score", "beta": 2, "pos_label": "yes"}
METRICS = {"fading": 0.99, "false_positive_rate": 0.1, "own": {"miss_loss": miss, "f2_score": F2}}
SCENARIO = {"verification": 20, "episodes": {"every": 100}, "metrics": METRICS}


@pytest.fixture(scope="module")
def frame():
    x = np.random.default_rng(0).normal(size=(2, 2000))
    return pd.DataFrame({"x": x[0], "class": np.where(x[0] + x[1] > 0.5, "yes", "no")})


@pytest.fixture(scope="module")
def result(frame):
    sweep = {"sweep": {"learner.name": ["tree", "majority"]}, "record": "examples"}
    return elise.run(SCENARIO | sweep, stream=frame, base=":memory:")


def test_a_run_stores_them_and_one_window_gives_them_again(result):
    run = result.where(run_id=1)
    rows = run.examples.dropna(subset="predicted_class")
    true, said = rows["true_class"].astype(str), rows["predicted_class"].astype(str)
    expected = {
        "miss_loss": miss(true, said),
        "f2_score": sk.fbeta_score(true, said, beta=2, pos_label="yes"),
        "faded_accuracy": (true == said).ewm(alpha=0.01).mean().iloc[-1],
    }
    rates, recalls, _ = sk.roc_curve(
        true == "yes", run.predictions().dropna(subset="score")["score"]
    )
    expected["recall_at_fpr"] = recalls[rates <= 0.1].max()

    for table in (run.metrics, run.metrics_over_time(windows=1, own=METRICS["own"])):
        values = table.query("reading == 'true'").set_index("metric")["value"]
        assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert "miss_loss" not in set(run.metrics_over_time()["metric"])


def test_the_first_bin_of_a_reevaluation_has_them_as_the_run_does(frame):
    scenario = SCENARIO | {"metrics": METRICS | {"reevaluate": 1}}
    run = elise.run(scenario, stream=frame, learner="tree", base=":memory:")
    asked = "metric in ('f2_score', 'faded_mcc', 'recall_at_fpr') order by metric"
    first = run.sql(f"select value from reevaluations where bin = 0 and {asked}")["value"]
    true = run.sql(f"select value from metrics where reading = 'true' and {asked}")["value"]
    assert len(first) == 3 and first.tolist() == pytest.approx(true.tolist())


def test_an_own_loss_compares_as_the_accuracy_that_it_mirrors(result):
    own, accuracy = (result.compare(metric=name).pairs for name in ("miss_loss", "accuracy"))
    assert own["first"].tolist() == accuracy["first"].tolist() == ["tree"]
    assert np.log(own["p"][0]) == pytest.approx(np.log(accuracy["p"][0]), rel=1e-4)


@pytest.mark.parametrize("metric", ["mcc", "g_mean", "kappa_m", "recall_at_fpr", "f2_score"])
def test_they_are_tested_on_blocks_of_time(result, metric):
    assert "tree ranks first" in result.compare(metric=metric).verdict


def test_a_faded_metric_gets_no_test_on_one_log(result):
    assert "last rows alone" in result.compare(metric="faded_recall:yes").verdict


def test_evaluate_can_ask_for_them(frame):
    tests = ["miss_loss<0.01", "mcc>0.1", "faded_accuracy>0.5", "recall_at_fpr>0.1"]
    changes = {f"metrics.{key}": value for key, value in METRICS.items()} | {"verification": 20}
    options = {"learner": "tree", "set": changes, "base": ":memory:"}
    found = elise.evaluate(frame, metric="f2_score", require=tests, **options)
    assert len(found.unmet) == 1 and "miss loss" in found.unmet[0]
    assert "f2 score" in found.verdict and "95% interval" in found.verdict
    with pytest.raises(EliseError, match=r"Set metrics\.fading"):
        elise.evaluate(frame, metric="faded_accuracy", base=":memory:")


@pytest.mark.parametrize("name", ["brier", "log_loss", "My_score", "observed_hit_score"])
def test_the_name_of_an_own_metric_must_be_new_and_tell_its_direction(frame, name):
    with pytest.raises(EliseError, match=f"metrics.own.{name}: "):
        elise.run({"metrics": {"own": {name: miss}}}, stream=frame, base=":memory:")
