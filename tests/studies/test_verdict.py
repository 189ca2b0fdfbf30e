"""The headline of an evaluation: which rows it covers, and what it says of them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import elise
from elise.report.study import Study, read_studies
from tests.studies.test_evaluation import command, loans

DAY = pd.Timedelta("1D")
END = pd.Timestamp("2026-01-01")


def payments(n_rows=6000, rarity=3.0, seed=0):
    """A year without drift. Only chargebacks are reported, within 50 days, and none after END."""
    rng = np.random.default_rng(seed)
    ts = pd.Series(END - pd.to_timedelta(np.sort(rng.uniform(0, 365, n_rows))[::-1], "D"))
    x, amount = rng.normal(size=n_rows), rng.lognormal(3, 1, n_rows).round(2)
    p = 1 / (1 + np.exp(rarity - 1.5 * x))
    fraud = rng.random(n_rows) < p
    reported = (ts + rng.uniform(1, 50, n_rows) * DAY).dt.floor("s").where(fraud)
    columns = {"ts": ts.dt.floor("s"), "x": x, "amount": amount, "p": p}
    return pd.DataFrame(columns | {"reported": reported.where(reported <= END)})


def evaluated(log, **settings):
    columns = {"time": "ts", "positive_time": "reported", "as_of": END, "base": ":memory:"}
    if "score" not in settings:
        columns["ignore"] = "p"
    return elise.evaluate(log, **(columns | settings))


def test_logged_scores_get_scikit_learns_metrics_on_the_rows_that_are_old_enough():
    log = payments().assign(key=lambda log: [f"p{n:05}" for n in range(len(log))])

    result = evaluated(log, score="p", horizon="30d", threshold=0.2, id="key")

    old = log[log.ts <= END - 30 * DAY]
    fraud, flagged = old.reported - old.ts <= 30 * DAY, old.p >= 0.2
    (row,) = result.summary.to_dict("records")
    assert [row[name] for name in ("accuracy", "roc_auc", "average_precision", "log_loss")] == (
        pytest.approx(
            [
                metrics.accuracy_score(fraud, flagged),
                metrics.roc_auc_score(fraud, old.p),
                metrics.average_precision_score(fraud, old.p),
                metrics.log_loss(fraud, old.p),
            ]
        )
    )
    assert (result.runs.cold[0], result.runs.scored[0]) == (0, len(old))
    assert result.verdict.startswith(
        f"The column p, as the chance of '1', ranked {len(old):,} examples with a ROC AUC of"
    )
    assert (
        f"{metrics.precision_score(fraud, flagged):.1%} of those that it flagged" in result.verdict
    )
    predictions = result.predictions()
    assert predictions["id"].tolist() == log.key.tolist()
    assert predictions["score"].tolist() == log.p.tolist()
    assert predictions["scored"].tolist() == log.index.isin(old.index).tolist()


def test_predictions_join_to_a_log_with_numbers_for_ids():
    log = payments(500).assign(key=np.arange(500)[::-1])

    joined = log.merge(
        evaluated(log, score="p", id="key").predictions(), left_on="key", right_on="id"
    )

    assert joined.p.tolist() == joined.score.tolist() == log.p.tolist()


def test_one_mistyped_year_moves_no_score():
    log = payments(3000)
    last = log.reported.last_valid_index()
    late = log.assign(reported=log.reported.mask(log.index == last, END + 300 * DAY))
    ancient = log.assign(ts=log.ts.mask(log.index == 0, pd.Timestamp("1970-01-01")))

    clean, slipped = (evaluated(x, score="p", horizon="50d", as_of=None) for x in (log, late))

    assert slipped.runs.scored[0] == clean.runs.scored[0]
    assert "count as slips" in slipped.verdict
    assert evaluated(ancient, horizon="50d", learner="majority").runs.period[0] == 7 * 86_400


def test_rows_of_one_class_get_no_score_and_pass_no_gate():
    log = payments(2000)
    log["reported"] = log.reported.where(log.ts > END - 40 * DAY)

    for settings in ({"score": "p"}, {"learner": "majority"}):
        result = evaluated(log, horizon="50d", require="accuracy>0.9", **settings)

        assert result.summary.accuracy.isna().all()
        assert "gets no score" in result.verdict
        assert len(result.unmet) == 1


def test_a_score_that_may_be_of_the_other_class_is_refused():
    log = two_sided(2, names=("paid", "default"), n_rows=1000)
    log["p"] = 1 / (1 + np.exp(1.5 * log.a + log.b - 2))  # of "paid"

    with pytest.raises(elise.EliseError, match="may be the chance of 'paid'"):
        replayed(log, None, score="p")
    assert replayed(log, None, score="p", set={"metrics.positive": "paid"}).summary.roc_auc[0] > 0.8


def test_a_horizon_that_drops_the_slow_class_is_refused():
    with pytest.raises(elise.EliseError, match=r"biased sample.*reported = 'fraud'"):
        replayed(two_sided(1, n_rows=2000), "majority", horizon=150)


def test_polars_and_arrow_tables_give_what_pandas_gives():
    log = payments(1500)

    verdicts = {
        evaluated(table, score="p").verdict
        for table in (log, pl.from_pandas(log), pl.from_pandas(log).to_arrow())
    }

    assert len(verdicts) == 1


def test_in_a_one_sided_log_a_learner_gets_whole_cohorts_only():
    ages = []

    class Spy:
        def learn(self, batch):
            ages.extend((batch.now - batch.classified_at) / 86_400)

        def classify(self, features):
            return ["0"] * len(features)

    log = payments(2000).assign(ts=lambda log: log.ts.dt.floor("D"))
    stream = {"file": log, "time": "ts", "positive_time": "reported", "horizon": "55d"}
    for wait, changes in ((55, {}), (14, {"provisional.after": "14d"})):
        ages.clear()
        scenario = {"stream": stream, "learner": Spy, "episodes": {"every": "1d"}}
        elise.run(scenario, base=":memory:", set=changes)
        assert min(ages) == wait + 1


def two_sided(rarity, names=("ok", "fraud"), n_rows=6000):
    """Every class is reported, and fraud four times as soon."""
    rng = np.random.default_rng(3)
    x = rng.normal(size=(n_rows, 2))
    fraud = rng.random(n_rows) < 1 / (1 + np.exp(rarity - 1.5 * x[:, 0] - x[:, 1]))
    known = np.arange(n_rows) + rng.uniform(0.5, 1.5, n_rows) * np.where(fraud, 0.025, 0.1) * n_rows
    columns = {"t": np.arange(n_rows), "a": x[:, 0], "b": x[:, 1], "known": known}
    log = pd.DataFrame(columns | {"y": np.where(fraud, names[1], names[0])})
    return log.assign(known=log.known.where(log.known < n_rows))


def replayed(log, learner, **settings):
    columns = {"class_": "y", "time": "t", "label_time": "known", "base": ":memory:"}
    return elise.evaluate(log, learner=learner, **columns, **settings)


@pytest.mark.parametrize("rarity", [0.5, 3])
def test_without_drift_delays_that_differ_by_class_cost_under_a_point(rarity):
    result = replayed(two_sided(rarity), LogisticRegression, every=300)

    (answer,) = result.answers
    assert answer.measure.metric == ("accuracy" if rarity < 1 else "roc_auc")
    assert abs(answer.twin.lead.value) < 0.01
    assert result.summary.labels.tolist() == ["delayed", "instant", "delayed", "delayed", "early"]
    assert result.runs.scored.nunique() == 1
    assert f"{result.runs.cold[0]:,} that came before the learner could answer" in result.verdict


@pytest.mark.parametrize(
    "learner",
    [
        "tree",
        "cd3",
        "cut-tree",
        {"name": "parzen", "window": 1000},
        "majority",
        "latest-label",
        "sklearn.tree:DecisionTreeClassifier",
        "river.naive_bayes:GaussianNB",
    ],
    ids=str,
)
def test_renaming_the_classes_moves_no_headline(learner):
    first, second = (
        replayed(two_sided(1, names, 2000), learner, set={"record": "summary"}).summary
        for names in (("ok", "fraud"), ("0", "1"))
    )

    for metric in ("accuracy", "roc_auc"):
        assert first[metric].tolist() == pytest.approx(second[metric], abs=0.002, nan_ok=True)


def test_a_window_that_starves_the_learner_is_refused_or_named():
    with pytest.raises(elise.EliseError, match="Give a longer window"):
        evaluated(payments(1500), horizon="50d", set={"learner.window": "50d"})
    with pytest.raises(elise.EliseError, match="nearly all labels of 'ok'"):
        replayed(two_sided(1, n_rows=2000), "majority", set={"learner.window": 100})

    result = replayed(two_sided(1, n_rows=2000), "majority", set={"learner.window": 180})

    assert re.search(r"window starves it: only \d+% of the labels of 'ok'", result.verdict)


def test_a_learner_that_is_fitted_once_waits_for_fair_labels_and_is_scored_from_that_fit():
    log = loans()

    result = elise.evaluate(
        log, time="at", label_time="known", learner="majority", every="never", base=":memory:"
    )

    # The one fit comes a fifth of the way in, and takes the rows that are 370 old by then.
    assert result.summary["labels"].tolist() == ["delayed", "instant", "delayed", "early"]
    assert result.scenario.metrics.score_from == 600
    bad = log.outcome == "default"
    rates = result.probabilities.query("example_id > 600 and `class` == 'default'")
    waiting, early = rates.groupby("run_id")["probability"].mean()[[1, 4]]
    assert waiting == pytest.approx(bad[:230].mean(), abs=0.005)
    assert early == pytest.approx(bad[log.known < 600].mean(), abs=0.005)


def test_the_gap_of_one_fit_on_few_labels_is_not_called_a_cost_of_delay():
    log, settings = two_sided(rarity=1), {"every": "never", "metric": "log_loss"}

    soon = replayed(log, GaussianNB(), set={"episodes.start": 900}, **settings)
    later = replayed(log, GaussianNB(), set={"episodes.start": 2500}, **settings)

    assert soon.scenario.metrics.score_from == 900
    assert "its one fit came while it was still short of labels" in soon.verdict
    assert later.scenario.metrics.score_from == 2500
    assert "short of labels" not in later.verdict


def test_no_variant_is_played_that_cannot_differ():
    log = two_sided(1, n_rows=1000).assign(known=lambda log: log.t + 0.5)

    result = replayed(log, GaussianNB, every=100)

    assert result.summary.learner.tolist() == ["GaussianNB", "majority", "latest-label"]
    assert "instant labels would change no fit" in result.verdict


def test_no_figure_is_set_against_itself():
    log = two_sided(3, n_rows=2000)

    verdict = replayed(log, ["majority", "majority"], metric="accuracy").verdict

    assert "majority 1 and majority 2 are level in accuracy" in verdict
    assert "Instant labels would make no difference" in verdict
    assert "would score" not in verdict


def test_a_log_that_is_too_short_gets_bounds_and_no_score():
    rng = np.random.default_rng(0)
    t, slow = np.arange(1500.0), rng.random(1500) < 0.7
    known = t + np.where(slow, rng.exponential(1000, 1500), rng.uniform(20, 150, 1500))
    log = pd.DataFrame(
        {"t": t, "x": rng.random(1500), "known": np.where(known < 1500, known, None)}
    )

    result = replayed(log.assign(y=np.where(slow, "repaid", "default")), "majority")

    assert result.summary.accuracy.isna().all()
    assert result.verdict.startswith("The log is too short to give majority a fair score.")
    assert "its accuracy lies between" in result.verdict


def test_a_learner_that_answers_late_is_said_to():
    class Late:
        now = 0

        def learn(self, batch):
            self.now = batch.now

        def can_classify(self):
            return self.now >= 1500

        def classify(self, features):
            return ["ok"] * len(features)

    result = replayed(two_sided(1, n_rows=2000), [Late, GaussianNB], every=100)

    assert re.search(r"Late could not answer [\d,]+ later examples", result.verdict)


def test_a_fit_that_fails_for_a_while_is_quoted():
    log = two_sided(0, n_rows=1500).assign(known=lambda log: log.t + 5)
    log.loc[900:1200, "y"] = "ok"

    result = replayed(log, LogisticRegression, every=100, set={"learner.window": 150})

    assert re.search(r"At 2 refits it could not be fitted .* at least 2 classes", result.verdict)


def test_a_cost_column_changes_the_headline_and_not_the_model():
    log, costs = payments(3000), {"1": {"0": "amount"}, "0": {"1": 5}}

    plain = evaluated(log, learner=GaussianNB)
    costed = evaluated(log, learner=GaussianNB, set={"metrics.costs": costs})

    assert plain.summary.roc_auc[0] == costed.summary.roc_auc[0]
    assert [result.answers[0].measure.metric for result in (plain, costed)] == ["roc_auc", "cost"]


def test_a_misspelt_cost_column_is_laid_to_the_costs():
    with pytest.raises(elise.EliseError, match=r"costs names 'amout'.*Did you mean 'amount'"):
        evaluated(payments(500), costs="amout,5")


def test_a_model_that_costs_more_than_flagging_everything_is_told_so():
    costs = {"fraud": {"ok": 10}, "ok": {"fraud": 1}}
    log = two_sided(1, n_rows=2000)

    result = replayed(log, GaussianNB, set={"metrics.costs": costs})

    rows = result.predictions().query("scored")
    assert f"'fraud' would cost less: {(rows.label == 'ok').mean():.3g}." in result.verdict


def test_a_dominant_class_among_three_is_judged_by_ranking():
    log = two_sided(3.5, n_rows=2000)
    log.loc[(log.y == "fraud") & (log.index % 2 == 0), "y"] = "error"

    assert replayed(log, GaussianNB).answers[0].measure.metric == "roc_auc"


def test_run_and_evaluate_pick_the_same_positive_class_and_name_it(capsys):
    two_sided(2, names=("legit", "fraud"), n_rows=600)[["a", "y"]].to_csv("log.csv", index=False)
    Path("log.toml").write_text("[stream]\nfile = 'log.csv'\n[learner]\nname = 'majority'\n")

    assert "fraud" in command(capsys, "run", "log.toml")[1]
    assert "fraud (positive)" in command(capsys, "evaluate", "log.csv", "--learner", "majority")[1]
    assert set(elise.open().runs.positive) == {"fraud"}


def test_require_is_a_gate_and_the_page_opens_with_the_verdict(capsys):
    payments(2000).to_csv("log.csv", index=False)
    log = "evaluate", "log.csv", "--time", "ts", "--positive-time", "reported", "--score", "p"

    passed = command(capsys, *log, "--require", "roc_auc>=0.7", "--out", "page.html", "--json")
    failed = command(capsys, *log, "--require", "accuracy > 50%", "--require", "recall>=0.9")

    assert (passed[0], failed[0]) == (0, 1)
    assert re.fullmatch(r"score fails recall>=0.9: its recall for '1' is [\d.]+%.\n", failed[2])
    opening = re.search(r"ROC AUC of [\d.]+ \(95% interval", json.loads(passed[1])["verdict"])[0]
    assert opening in Path("page.html").read_text().partition("<svg")[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"require": "roc_auc"}, "Write a metric"),
        ({"require": "auc>=0.7"}, "Did you mean 'roc_auc'"),
        ({"require": "accuracy>=90"}, "Write 0.9 or 90%"),
        ({"metric": "cost"}, "needs costs"),
        ({"metric": "recall:2"}, "not a class"),
        ({"learner": "tree"}, "in place of a learner"),
    ],
)
def test_a_mistaken_question_is_refused(settings, message):
    with pytest.raises(elise.EliseError, match=message):
        evaluated(payments(500), score="p", **settings)


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        ("taxis-nyc-2019-03", "payment pickup dropoff"),
        ("flights-nyc-2013", "status scheduled_departure actual_arrival"),
    ],
)
def test_the_latest_label_of_a_real_log_scores_what_pandas_says(shared, file, columns):
    class_, time, label_time = columns.split()
    path = shared / "data" / "delayed" / f"{file}.csv.gz"
    settings = {"class_": class_, "time": time, "label_time": label_time, "base": ":memory:"}

    changes = {"record": "summary", "learner.mature_after": 0}

    result = elise.evaluate(path, learner="latest-label", set=changes, **settings)

    log = pd.read_csv(path, usecols=[class_, time, label_time]).dropna()
    log = log.assign(**{name: pd.to_datetime(log[name], utc=True) for name in (time, label_time)})
    log = log.sort_values(time, kind="stable", ignore_index=True)
    back = log.sort_values(label_time)
    n_back = back[label_time].searchsorted(log[time])
    latest = log[class_].to_numpy()[np.maximum.accumulate(back.index.to_numpy())[n_back - 1]]
    scored = log[time] >= pd.Timestamp(result.scenario.metrics.score_from, tz="UTC")
    assert set(result.runs.scored) == {scored.sum()}
    assert result.summary.accuracy[0] == pytest.approx((latest == log[class_])[scored].mean())


def test_the_sba_loans_show_their_defaults_and_are_not_scored_through_their_status(shared):
    path = shared / "data" / "delayed" / "loans-sba-california.csv.gz"
    columns = {"class_": "Default", "time": "ApprovalDate", "label_time": "ChgOffDate"}

    result = elise.evaluate(path, learner="majority", base=":memory:", **columns)

    assert f"for {pd.read_csv(path).Default.mean():.1%} of the rows" in result.verdict
    assert re.search(r"not known at the event: .*MIS_Status", result.verdict)


def test_the_page_and_compare_speak_of_the_metric_of_the_verdict():
    result = evaluated(payments(1500), learner=GaussianNB(), horizon="30d", every="60d")

    assert result.answers[0].measure.metric == result.compare().metric == "roc_auc"
    assert Study(result.store, read_studies(result.store)[0]).metric == "roc_auc"


def test_reports_after_a_fitted_horizon_are_said_to_count():
    log = payments()

    result = evaluated(log, score="p")

    n_late = (log.reported - log.ts > pd.Timedelta(seconds=result.reading.horizon)).sum()
    assert f"a later report still counts, which goes for {n_late} rows" in result.verdict
