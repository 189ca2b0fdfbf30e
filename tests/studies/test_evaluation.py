import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from river import evaluate as river_evaluate
from river import metrics, naive_bayes, stream, tree
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import elise
from elise.cli.main import main

COLUMNS = {"class_": "outcome", "time": "at", "label_time": "known"}
FLAGS = ["--class", "outcome", "--time", "at", "--label-time", "known"]


def drifting_log(n_rows=600, mean_delay=80, seed=0):
    """The class is the sign of x, and the other way round in the second half."""
    rng = np.random.default_rng(seed)
    at, x = np.cumsum(rng.exponential(1, n_rows)), rng.normal(size=n_rows)
    high = (x + rng.normal(0, 0.3, n_rows) > 0) ^ (np.arange(n_rows) >= n_rows // 2)
    columns = {"at": at, "x": x, "colour": rng.choice(["red", "green", "blue"], n_rows)}
    known = at + rng.exponential(mean_delay, n_rows)
    return pd.DataFrame(columns | {"known": known, "outcome": np.where(high, "high", "low")})


def evaluated(log, **settings):
    return elise.evaluate(log, base=":memory:", **(COLUMNS | settings))


def spied(log, **settings):
    """Return what the first run's learner was given, as (now, classes), and the evaluation."""
    runs = []

    class Spy:
        def start(self, context):
            self.attributes, self.batches = [a.name for a in context.attributes], []
            runs.append(self)

        def learn(self, batch):
            self.batches.append((batch.now, batch.classes.tolist()))

        def classify(self, features):
            return [self.batches[-1][1][-1]] * len(features)

    evaluation = evaluated(pd.DataFrame(log), learner=Spy, **({"every": "label"} | settings))
    return next(run for run in runs if run.batches), evaluation


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code, *capsys.readouterr()


def test_asked_runs_come_first_then_twins_then_baselines_all_on_the_same_rows():
    log = drifting_log()
    log.loc[::10, "known"] = np.nan
    result = evaluated(log, learner=[GaussianNB, LogisticRegression()], every=25)

    assert result.summary[["learner", "labels"]].to_numpy().tolist() == [
        ["GaussianNB", "delayed"],
        ["LogisticRegression", "delayed"],
        ["GaussianNB", "instant"],
        ["LogisticRegression", "instant"],
        ["majority", "delayed"],
        ["latest-label", "delayed"],
    ]
    assert result.summary["run_id"].tolist() == [1, 2, 3, 4, 5, 6]
    known = log["known"][log["at"] >= result.scenario.metrics.score_from].notna()
    assert set(result.runs["scored"]) == {known.sum()}
    coverage = result.metrics.query("reading == 'true' and value == value")["coverage"]
    assert set(coverage) == {known.mean(), 1}
    episodes = result.episodes.groupby("run_id")["at"].apply(set)
    assert {at for at in episodes[1] if at < log["at"].max()} <= episodes[3]


def test_the_twin_equals_the_same_log_with_no_delay_and_the_verdict_says_the_gap():
    log, window = drifting_log(), {"learner.window_examples": 100, "metrics.score_from": 200}
    result = evaluated(log, learner=GaussianNB, every=10, set=window)
    instant = evaluated(log.assign(known=log["at"]), learner=GaussianNB, every=10, set=window)

    delayed, twin = result.summary["accuracy"][:2]
    assert twin == instant.summary["accuracy"][0]
    assert (
        f"flatters it by {100 * (round(twin, 3) - round(delayed, 3)):.1f} points" in result.verdict
    )


@pytest.mark.parametrize(
    "model",
    [
        tree.HoeffdingTreeClassifier(grace_period=30, delta=0.1, nominal_attributes=["colour"]),
        tree.HoeffdingTreeClassifier(grace_period=30, delta=0.1),
        naive_bayes.GaussianNB(),
    ],
    ids=["mixed", "numeric", "bayes"],
)
def test_predictions_equal_rivers_own_delayed_evaluation(model):
    log = drifting_log()
    if not getattr(model, "nominal_attributes", None):
        log = log.drop(columns="colour")
    rows = log.drop(columns=["at", "known", "outcome"]).to_dict("records")
    examples = list(zip(rows, log["outcome"], strict=True))

    def timing():
        times, delays = iter(log["at"]), iter(log["known"] - log["at"])
        return {"moment": lambda x: next(times), "delay": lambda x, y: next(delays)}

    steps = river_evaluate.iter_progressive_val_score(
        examples, model.clone(), metrics.Accuracy(), yield_predictions=True, **timing()
    )
    answered = [row for row, _, y in stream.simulate_qa(examples, **timing()) if y is not None]
    theirs = {row: step["Prediction"] for row, step in zip(answered, steps, strict=True)}

    ours = evaluated(log, learner=model).examples.query("run_id == 1")["predicted_class"]
    assert ours.fillna("-").tolist() == [theirs[row] or "-" for row in range(len(log))]


def test_the_label_time_is_no_attribute_and_unlabelled_rows_are_never_delivered_or_counted():
    spy, result = spied(
        {
            "at": [1, 2, 3, 4, 9],
            "x": [5, 3, 8, 1, 2],
            "known": [1.5, None, 3.5, 4.5, 50],
            "outcome": ["a", "b", None, "a", "b"],
        },
        every=1,
        set={"metrics.score_from": 3},
    )
    assert spy.attributes == ["x"]
    assert spy.batches == [(2, ["a"]), (5, ["a"]), (51, ["b"])]
    first = result.examples.query("run_id == 1")
    assert first["fate"].tolist() == ["arrived", "pending", "pending", "arrived", "arrived"]
    bounded = result.summary.loc[0, ["accuracy", "accuracy_low", "accuracy_high", "coverage"]]
    assert bounded.tolist() == pytest.approx([1 / 2, 1 / 3, 2 / 3, 2 / 3])
    assert "between 33.3% and 66.7%" in result.verdict


def test_rows_are_played_in_time_order_and_no_label_serves_its_own_instant():
    log = {"at": [2, 1, 1, 3], "x": [5, 3, 8, 1], "known": [2, 1, 1, 3], "outcome": list("abba")}
    spy, result = spied(log)
    assert spy.batches[:2] == [(2, ["b", "b"]), (3, ["a"])]
    assert "".join(result.predictions()["prediction"].fillna("-")) == "--ba"


def test_a_first_batch_of_one_class_crashes_neither_the_fit_nor_the_metrics():
    log = drifting_log(300, mean_delay=1)
    log.loc[:60, "outcome"] = "low"
    result = evaluated(log, learner=LogisticRegression, every=20)
    assert result.predictions()["prediction"][:60].isna().all()
    assert result.runs["scored"].nunique() == 1
    assert result.summary.loc[0, ["roc_auc", "kappa", "log_loss"]].notna().all()


def test_auc_comes_from_probabilities_or_not_at_all():
    log = drifting_log()
    result = evaluated(log, learner=GaussianNB, every=50)
    positive = log["outcome"].value_counts().idxmin()
    late = log["at"] >= result.scenario.metrics.score_from
    chances = result.probabilities.query(f"run_id == 1 and `class` == '{positive}'")["probability"]
    expected = [
        metric(log["outcome"][late] == positive, chances.tail(late.sum()))
        for metric in (roc_auc_score, average_precision_score)
    ]
    assert result.summary.loc[0, ["roc_auc", "average_precision"]].tolist() == pytest.approx(
        expected
    )
    assert result.outcomes[-1].score("roc_auc").reason == "the learner gave no probabilities"


def test_the_last_partial_period_is_learned_and_scored():
    log = drifting_log(105, mean_delay=0).assign(at=range(105), known=range(105))
    result = evaluated(log, learner=GaussianNB, every=50)
    assert result.episodes.query("run_id == 1")["batch_size"].tolist() == [50, 50, 5]
    assert result.curves.query("run_id == 1")["scored"].sum() == 55


def test_a_refitted_model_gets_its_window_and_the_weights_of_explored_examples():
    fits = []

    class Model(GaussianNB):
        def fit(self, frame, classes, sample_weight=None):
            fits.append((frame["x"].tolist(), sample_weight))
            return super().fit(frame, classes, sample_weight)

    log = drifting_log(200).assign(at=range(200), x=range(200), known=range(5, 205))
    log["outcome"] = ["high", "low"] * 100
    explored = [{"kind": "trackability", "when": {"class": "low"}, "keep": 0.5}]
    changes = {"learner.window": 40, "learner.weighted": True, "filters": explored}
    evaluated(log, learner=Model, every=100, set=changes)

    rows, weights = next(fit for fit in fits if fit[0] == sorted(set(fit[0])))  # past the trials
    assert [row for row in rows if row % 2 == 0] == list(range(60, 95, 2))
    assert weights.tolist() == [1 + row % 2 for row in rows]


def test_a_scenario_object_run_twice_starts_afresh():
    scenario = evaluated(drifting_log(200), learner=naive_bayes.GaussianNB()).scenario
    first, second = (elise.run(scenario, base=":memory:").examples for _ in range(2))
    assert len(first) == 200
    pd.testing.assert_frame_equal(first, second)


def test_threshold_costs_and_the_start_of_scoring_hold_for_a_river_learner():
    log = drifting_log(300, mean_delay=5).assign(amount=np.arange(300.0) % 7)
    costs = {"high": {"low": "amount"}, "low": {"high": 1}}
    table = {"positive": "high", "threshold": 0.2, "score_from": 100, "costs": costs}
    result = evaluated(log, learner=naive_bayes.GaussianNB, set={"metrics": table})

    late = (log["at"] >= 100).to_numpy()
    said = result.examples.query("run_id == 1")["predicted_class"].to_numpy()
    chances = result.predictions()["score"]
    assert ((said == "high") == (chances >= 0.2))[late].all()
    paid = np.where(log["outcome"] == said, 0, np.where(said == "low", log["amount"], 1))
    assert result.summary.loc[0, "total_cost"] == pytest.approx(paid[late].sum())
    assert f"decisions that cost {paid[late].mean():.3g} an example" in result.verdict


def loans(n_rows=3000):
    """One loan in ten defaults, and that is known long before a repayment is."""
    rng = np.random.default_rng(1)
    at, bad = np.arange(n_rows, dtype=float), rng.random(n_rows) < 0.1
    known = at + np.where(bad, rng.uniform(20, 100, n_rows), rng.uniform(361, 369, n_rows))
    columns = {"at": at, "x": rng.random(n_rows), "known": known}
    return pd.DataFrame(columns | {"outcome": np.where(bad, "default", "repaid")})


def test_where_delays_differ_by_class_a_learner_waits_and_sees_the_true_rate():
    result = evaluated(loans(), learner="majority", every=100, set={"learner.window": 500})
    assert result.summary["labels"].tolist() == ["delayed", "instant", "delayed", "early"]
    assert result.maturity.mature_after == 370
    rates = result.probabilities.query("example_id > 1000 and `class` == 'default'")
    mature, early = rates.groupby("run_id")["probability"].mean()[[1, 4]]
    assert early == pytest.approx(0.1 * 440 / (0.1 * 440 + 0.9 * 135), abs=0.03)
    assert mature == pytest.approx(0.1, abs=0.02)


def test_simulated_delays_that_differ_by_class_get_the_early_variant_too():
    delay = {"mean": 365, "cases": [{"when": {"class": "default"}, "mean": 30}]}
    result = evaluated(
        loans().drop(columns="known"), label_time=None, delay=delay, learner="majority"
    )
    assert result.maturity.delays_by_class["default"].median == 30
    assert result.summary["labels"].tolist()[-1] == "early"


def test_without_any_delay_there_is_no_twin_and_the_verdict_says_so():
    result = evaluated(drifting_log().drop(columns="known"), label_time=None, learner=GaussianNB)
    assert result.summary["labels"].tolist() == ["instant"] * 3
    assert "No delay was given" in result.verdict


@pytest.mark.parametrize(
    "learners", [["majority"], ["latest-label", "sklearn.naive_bayes:GaussianNB"]]
)
def test_the_written_scenario_gives_the_same_runs(learners, capsys):
    drifting_log().to_csv("log.csv", index=False)
    named = [word for name in learners for word in ("--learner", name)]
    status, out, _ = command(capsys, "evaluate", "log.csv", *FLAGS, *named, "--every", "50")
    assert status == 0
    assert 'label_time = "known"' in out
    assert out.index("600 rows") < out.index("known at the event time") < out.index("True:")

    again = elise.run("log.toml", base=":memory:", jobs=1).examples
    pd.testing.assert_frame_equal(again, elise.open().examples.head(600 * len(learners)))


def test_another_file_is_never_overwritten_and_json_stays_clean(capsys):
    drifting_log(100).to_csv("log.csv", index=False)
    Path("log.toml").write_text("mine")
    Path("noisy.py").write_text(
        "class Noisy:\n"
        "    def learn(self, batch): print('learning')\n"
        "    def classify(self, features): return ['low'] * len(features)\n"
    )
    arguments = "evaluate", "log.csv", *FLAGS, "--learner", "noisy.py:Noisy"
    for _ in range(2):
        printed = json.loads(command(capsys, *arguments, "--json")[1])
        assert printed["scenario_file"] == "log-2.toml"
    assert [row["role"] for row in printed["results"]] == ["asked", "twin", "baseline", "baseline"]
    assert tomllib.loads(Path("log-2.toml").read_text())["learner"] == {"name": "noisy.py:Noisy"}
    assert command(capsys, *arguments, "--scenario", "log.toml")[0] == 2
    assert Path("log.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--class", "outcome", "--time", "known", "--label-time", "at"], "before"),
        ([*FLAGS, "--learner", "majority", "--learner", "cd4"], "Did you mean 'cd3'"),
        ([*FLAGS, "--every", "7d"], "plain numbers"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(arguments, message, capsys):
    drifting_log(50).to_csv("log.csv", index=False)
    status, _, error = command(capsys, "evaluate", "log.csv", *arguments)
    assert (status, message in error) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


def test_check_learner_exits_with_one_and_explains(capsys):
    Path("mine.py").write_text(
        "class Mine:\n"
        "    n = 0\n"
        "    def learn(self, batch): self.last = batch.classes[-1]\n"
        "    def classify(self, features):\n"
        "        self.n += 1\n"
        "        return [self.last] * len(features)\n"
    )
    status, out, _ = command(capsys, "check-learner", "mine.py:Mine")
    assert (status, "self.n" in out) == (1, True)
    drifting_log().to_csv("log.csv", index=False)
    assert command(capsys, "check-learner", "majority", "--data", "log.csv")[0] == 0


def test_an_installed_learner_is_found_by_its_entry_point(monkeypatch, tmp_path):
    Path("plug-1.dist-info").mkdir()
    Path("plug-1.dist-info/METADATA").write_text("Name: plug\nVersion: 1\n")
    points = "[elise.learners]\nbayes = sklearn.naive_bayes:GaussianNB\n"
    Path("plug-1.dist-info/entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    accuracies = evaluated(drifting_log(200), learner=["bayes", GaussianNB]).summary["accuracy"]
    assert accuracies[0] == accuracies[1]


@pytest.mark.parametrize(
    ("settings", "name"),
    [({}, "forest"), ({"learner.window": 400}, "tree"), ({"learner.criterion": "gain"}, "tree")],
)
def test_the_default_learner_is_the_forest_unless_a_setting_asks_for_refits(settings, name):
    assert evaluated(drifting_log(), set=settings).summary.learner[0] == name


def test_the_forest_waits_for_slow_classes_only_beside_a_learner_that_must():
    log = drifting_log(1500)
    log["known"] = log["at"] + np.where(log.outcome == "high", 5, 80) * np.linspace(1, 1.1, 1500)

    alone, beside = evaluated(log), evaluated(log, learner=["forest", "tree"])

    assert alone.runs.mature_after.isna().all() and "too short to wait" not in alone.verdict
    assert "not a fair sample. They are learned as they come" in alone.verdict
    assert beside.summary.query("labels == 'early'").learner.tolist() == ["forest", "tree"]
