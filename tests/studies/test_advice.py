import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import elise
from elise import EliseError
from tests.cli.support import command
from tests.studies.advice_worlds import READING, log_loss, moments, plain_loop, world

MODEL = LogisticRegression(solver="newton-cholesky", tol=1e-10)
LISTS = {"every": ["14d", "28d", "never"], "window": ["25d", "60d", "all"], "wait": ["7d", "30d"]}
CURRENT = {"episodes.every": "28d", "provisional.after": "30d"}
ONLY_PERIODS = {"window": "all", "wait": "30d", "speeds": []}
FLAGS = ["--time", "ts", "--positive-time", "chargeback_at", "--horizon", "30d"]


@pytest.fixture(scope="module")
def log():
    return world("fast", rows=6_000)[0]


def advise(log, **options):
    usual = {"learner": MODEL, "metric": "log_loss", "current": CURRENT, "base": ":memory:"}
    return elise.advise(log, **READING | usual | {"jobs": 1} | options)


@pytest.fixture(scope="module")
def advice(log):
    return advise(log, **LISTS)


def by_loop(log, advice, part, every, window, wait, speed=1):
    once_at = moments(advice.parts["choice"])[0]
    rows = moments(advice.parts[part])
    return plain_loop(log, MODEL, every, window, wait, *rows, once_at, speed)


def loss_by_loop(log, *policy, **options):
    return log_loss(log.chargeback_at.notna(), by_loop(log, *policy, **options))


def test_under_fast_drift_it_recommends_fresh_rows_and_a_sure_gain(advice):
    assert advice.recommended == {
        "episodes.every": "14d",
        "learner.window": "25d",
        "provisional.after": "7d",
    }
    assert 0 < advice.gain.low < advice.gain.value < advice.gain.high
    assert advice.verdict.startswith("Recommended: retrain every 14d, learn from the last 25d")


def test_every_score_of_the_choice_equals_that_of_a_plain_loop(log, advice):
    played = advice.policies.query("status == 'played'")

    expected = [
        loss_by_loop(log, advice, "choice", row.every, row.window, row.wait)
        for row in played.itertuples()
    ]

    assert len(played) > 10
    assert played.score.tolist() == pytest.approx(expected, rel=1e-6)


def test_the_gain_and_each_choice_alone_equal_those_of_a_plain_loop(log, advice):
    current = loss_by_loop(log, advice, "gain", "28d", "all", "30d")
    changed = [("14d", "all", "30d"), ("28d", "all", "7d")]

    assert advice.scores["current"] == pytest.approx(current)
    assert advice.gain.value == pytest.approx(
        current - loss_by_loop(log, advice, "gain", "14d", "25d", "7d")
    )
    assert advice.alone.change.tolist() == ["every", "window", "wait"]
    assert "leave the window" in advice.alone.reason[1]  # 25d is less than the current wait
    assert advice.alone.gain[[0, 2]].tolist() == pytest.approx(
        [current - loss_by_loop(log, advice, "gain", *policy) for policy in changed], rel=1e-4
    )


def test_faster_labels_are_scored_with_their_own_best_wait(log, advice):
    halved = {
        wait: loss_by_loop(log, advice, "choice", "14d", "25d", wait, speed=2)
        for wait in ("3.5d", "15d")
    }
    best = min(halved, key=halved.get)
    expected = [
        loss_by_loop(log, advice, "gain", "14d", "25d", wait, speed=speed)
        for wait, speed in (("7d", 1), (best, 2), ("0d", 1e12))
    ]

    found = advice.faster_labels
    assert found.wait.tolist() == ["7d", best, "none"]
    assert found.score.tolist() == pytest.approx(expected)
    assert 0 == found.gain[0] < found.gain[1] < found.gain[2]


def test_a_wait_beyond_the_horizon_is_played_in_full(log):
    current = {"every": "28d", "wait": "75d"}

    advice = advise(log, every="28d", current=current, **ONLY_PERIODS)

    assert advice.scores == pytest.approx(
        {
            "current": loss_by_loop(log, advice, "gain", "28d", "all", "75d"),
            "recommended": loss_by_loop(log, advice, "gain", "28d", "all", "30d"),
        }
    )


def test_the_choice_never_sees_the_rows_of_the_gain(log, advice):
    since, _ = moments(advice.parts["gain"])
    spoiled = log.assign(x0=np.where(log.ts < since, log.x0, 0))

    again = advise(spoiled, **LISTS, speeds=[])

    assert moments(advice.parts["choice"])[1] < since
    assert again.policies.equals(advice.policies)
    assert again.challenger.settings == advice.recommended
    assert again.challenger.gain.value != advice.gain.value


def test_the_recommended_settings_play_the_same_in_evaluate(log, advice):
    settings = advice.recommended | {"metrics.score_from": advice.parts["gain"][0]}

    result = elise.evaluate(log, **READING, learner=MODEL, set=settings, base=":memory:")

    assert result.summary.log_loss[0] == pytest.approx(advice.scores["recommended"])


@pytest.mark.parametrize("decision", ["least-cost", "tuned"])
def test_skipped_and_shared_fits_change_nothing_for_a_model_that_heeds_row_order(log, decision):
    cards = log.iloc[::2].assign(card=lambda rows: (rows.index % 50).astype(str) + "c")
    model = RandomForestClassifier(n_estimators=2, max_depth=3)  # its samples go by position
    options = {"metric": None, "costs": ("amount", 3), "history": "card=30d", "speeds": []}
    current = {"every": "28d", "window": "90d", "wait": "7d", "decision": decision}

    advice = advise(cards, learner=model, current=current, **current | {"every": "56d"} | options)

    metrics = elise.run(advice.scenario, base=":memory:").metrics
    in_full = metrics.query("metric == 'cost' and reading == 'true'").value.item()
    assert advice.scores["recommended"] == pytest.approx(in_full, rel=1e-12)


def test_starving_policies_are_named_and_dropped(advice):
    dropped = advice.policies.query("status == 'dropped'")

    assert set(zip(dropped.window, dropped.wait, strict=True)) == {("25d", "30d")}
    assert "3 policies were dropped (window 25d with wait 30d), as every label" in advice.verdict


def test_stopping_early_spares_runs_and_keeps_the_choice(log, advice):
    in_full = advise(log, **LISTS, speeds=[], exhaustive=True)

    assert "stopped early" in set(advice.policies.status) - set(in_full.policies.status)
    assert in_full.recommended == advice.recommended


def test_with_no_drift_the_current_policy_is_kept():
    advice = advise(world("none", rows=4_000)[0], every=["14d", "28d"], window="all", speeds=[])

    assert advice.keeps_current and advice.recommended == CURRENT
    assert advice.gain[:3] == (0, 0, 0)
    assert advice.challenger.gain.low <= 0
    assert advice.verdict.startswith("Keep the current policy, which is to")


def test_among_equals_the_one_with_the_fewest_refits_is_chosen(log):
    constant = DummyClassifier(strategy="uniform")

    advice = advise(log, learner=constant, every=["14d", "28d", "56d"], **ONLY_PERIODS)

    assert advice.challenger.settings["episodes.every"] == "56d"
    assert advice.keeps_current and "never saw, it scored the same." in advice.verdict


def test_costs_and_the_price_of_refits_equal_a_worked_sum(log):
    options = {"metric": None, "costs": ("amount", 3), "every": ["14d", "never"], **ONLY_PERIODS}
    current = CURRENT | {"episodes.every": "14d", "metrics.threshold": 0.1}

    advice = advise(log, **options, current=current, decision="least-cost", retrain_cost=2_000)

    def cost(every, flags):
        chances = by_loop(log, advice, "gain", every, "all", "30d")
        rows, flagged = log.loc[chances.index], flags(chances, log.amount[chances.index])
        is_fraud = rows.chargeback_at.notna()
        return (rows.amount * (is_fraud & ~flagged) + 3 * (flagged & ~is_fraud)).mean(), len(rows)

    since, until = moments(advice.parts["gain"])
    n_refits = pd.date_range(log.ts[0], until, freq="14D").to_series().gt(since).sum()
    was, n_rows = cost("14d", lambda p, _: p >= 0.1)
    now, _ = cost("never", lambda p, amount: p * amount > (1 - p) * 3)
    assert advice.scores == pytest.approx(
        {"current": was + 2_000 * n_refits / n_rows, "recommended": now}
    )
    assert advice.recommended["episodes.every"] == "never"
    assert advice.recommended["decision"] == "least-cost"
    assert "metrics.threshold" not in advice.recommended


def test_policies_with_the_same_training_rows_share_a_fit(log):

    class Counted(LogisticRegression):
        def fit(self, X, y):
            if len(y) > 500:  # and not a trial of the model
                note(len(y))
            return super().fit(X, y)

    def note(n_rows):
        with open("fits.txt", "a") as file:
            print(n_rows, file=file)

    options = {"metric": None, "costs": (50, 3), "decision": ["least-cost", 0.1], **ONLY_PERIODS}
    advise(log, learner=Counted(), every=["14d", "28d"], **options)

    fitted = Path("fits.txt").read_text().split()
    assert len(fitted) == len(set(fitted)) > 10


def test_without_a_current_policy_the_stand_in_is_on_the_lists_and_is_called_so(log):
    options = {"metric": None, "costs": ("amount", 3), "speeds": []}

    advice = advise(log, current=None, every=["28d", "56d"], window="90d", wait="14d", **options)

    assert advice.current == {
        "episodes.every": "28d",
        "learner.window": "90d",
        "provisional.after": "14d",
        "decision": "tuned",
    }
    assert "stand-in" in advice.verdict.split("\n\n")[0]


def test_a_stand_in_does_not_pay_for_a_refit_on_every_label(log):
    options = {"learner": "forest", "metric": None, "costs": ("amount", 3), "current": None}

    def current_period(price):
        lists = {"wait": "30d", "decision": "least-cost", "every": ["label", "7d"], "speeds": []}
        found = advise(log.iloc[::10], retrain_cost=price, **options, **lists)
        return found.current["episodes.every"]

    assert (current_period(0), current_period(10)) == ("label", "7d")  # a year has 52 weeks


def test_a_model_no_more_accurate_than_one_answer_for_all_is_called_so(log):
    options = {"learner": DummyClassifier(), "metric": "accuracy", "current": {"every": "never"}}

    advice = advise(log, every="56d", window="all", wait="30d", speeds="instant", **options)

    good = log.chargeback_at[log.ts.between(*moments(advice.parts["gain"]))].isna().mean()
    assert f"to say '0' every time is right on {good:.1%} of the later rows" in advice.verdict
    assert "With instant labels, the accuracy would be the same." in advice.verdict
    assert "never refitted has little use for speed" in advice.verdict


def test_the_verdict_counts_the_rows_that_are_too_young(log, advice):
    n_young = (log.ts > log.ts.max() - pd.Timedelta("30D")).sum()

    assert f"leaves out the last {n_young} rows, as too young to score" in advice.verdict


def test_an_unsure_gain_displaces_a_stand_in_but_no_policy_that_is_run(log):
    lists = {"every": "28d", "window": "all", "wait": ["20d", "30d"], "speeds": []}

    free, bound = (advise(log.iloc[::10], current=current, **lists) for current in (None, CURRENT))

    assert free.challenger == bound.challenger and free.gain.low < 0 < free.gain.value
    assert free.recommended == free.challenger.settings != CURRENT
    assert "cannot be told from nothing" in free.verdict.split("\n\n")[0]
    assert bound.recommended == CURRENT


def test_a_scenario_is_chosen_on_some_draws_and_scored_on_others():
    scenario = {
        "stream": {"synthetic": "loans", "initial": 500, "examples": 1_800, "drift_points": [300]},
        "verification": 100,
        "learner": "tree",
        "episodes": {"every": "never", "test": 0},
    }

    advice = elise.advise(scenario, every=400, window=800, speeds=[], base=":memory:", jobs=1)

    def aucs(settings):
        settings = settings | {"repeats": 10, "metrics.score_from": advice.parts["gain"][0]}
        metrics = elise.run(scenario, set=settings, base=":memory:").metrics
        return metrics.query("metric == 'roc_auc' and reading == 'true'").value.to_numpy()[5:]

    gains = aucs(advice.recommended) - aucs({})
    margin = 2.776445 * gains.std(ddof=1) / math.sqrt(5)
    assert advice.gain[:3] == pytest.approx(gains.mean() + np.array([0, -margin, margin]))


def test_a_model_that_finds_and_flags_nothing_is_called_so(log):
    options = {"metric": None, "costs": ("amount", 3), "decision": "least-cost", **ONLY_PERIODS}

    advice = advise(log, learner=DummyClassifier(), every=["28d", "56d"], **options)

    assert "DummyClassifier ranks little or no better" in advice.verdict
    assert "The current policy never predicts the positive class" in advice.verdict


def test_a_logged_score_is_searched_for_its_decision_rule_alone():
    log, chances = world("none", rows=3_000)

    options = {"learner": None, "current": None, "metric": None, "speeds": []}
    advice = advise(log.assign(p=chances), score="p", costs=("amount", 3), threshold=0.5, **options)

    assert advice.recommended == {"decision": "least-cost", "metrics.threshold": None}
    assert set(advice.policies.decision) == {"0.5", "least-cost", "tuned"}
    assert "stand-in" not in advice.verdict


def test_a_detector_can_set_the_schedule(log):
    current = {"every": "never"}

    advice = advise(log.iloc[::3], every="alarm", current=current, **ONLY_PERIODS)

    assert set(advice.policies.query("status == 'played'").every) == {"alarm", "never"}
    assert advice.periods.period.tolist() == ["never", "alarm"]


def test_the_command_resumes_and_writes_json_a_page_and_a_scenario(log, capsys):
    log.to_csv("log.csv", index=False)
    lists = ["--every", "28d,never", "--window", "60d", "--wait", "7d", "--speeds", "instant"]
    model = ["--learner", "sklearn.naive_bayes:GaussianNB", "--metric", "log_loss", "--jobs", 1]
    arguments = ["advise", "log.csv", *FLAGS, *lists, *model, "--current", "every=28d,wait=30d"]

    _, said, _ = command(capsys, *arguments, "--out", "page.html")
    n_runs = len(elise.open().runs)
    status, text, notes = command(capsys, *arguments, "--json")

    found = json.loads(text)
    assert status == 0 and len(elise.open().runs) == n_runs
    assert f"{n_runs} of the {n_runs} runs were in the base already" in notes
    assert " ".join(found["verdict"].split()) in " ".join(said.split())
    page = Path("page.html").read_text()
    order = [
        found["verdict"][:20],
        "worth alone",
        "against period",
        "against label speed",
        "[stream]",
    ]
    assert [page.index(words) for words in order] == sorted(map(page.index, order))
    metrics = elise.run(found["scenario_file"], base=":memory:").metrics
    played = metrics.query("metric == 'log_loss' and reading == 'true'").value.item()
    assert played == pytest.approx(found["scores"]["recommended"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": ["soon"]}, "window has the value 'soon'"),
        ({"wait": [30]}, "wait is the bare number 30"),
        ({"every": []}, "The list every is empty"),
        ({"retrain_cost": 5}, "A retrain cost cannot be set against log loss"),
        ({"decision": [0.1, 0.2]}, "No decision rule changes the log loss"),
        ({"decision": "tuned"}, "needs costs"),
        ({"current": {"window": "20d"}}, r"The current policy \(.*\) cannot be played"),
        ({"every": "28d", **ONLY_PERIODS}, "There is nothing to choose"),
        ({"learner": "forest", "window": "60d", "every": "28d"}, "no window can make it forget"),
        ({"current": {"evry": "7d"}}, "unknown key 'evry'. Did you mean 'every'"),
        ({"speeds": [0.5]}, "speeds has the value 0.5"),
    ],
)
def test_mistakes_are_refused_before_anything_is_played(log, options, message):
    with pytest.raises(EliseError, match=message):
        advise(log, **{"every": "28d", "window": "all", "wait": "7d"} | options, base="new.db")

    assert not Path("new.db").exists()


def test_a_log_too_short_for_a_fair_score_is_refused_with_what_to_do():
    rng, at = np.random.default_rng(0), np.arange(1_000.0)
    is_slow = rng.random(1_000) < 0.5
    known = at + rng.exponential(np.where(is_slow, 3_000, 20))
    log = pd.DataFrame({"at": at, "x": rng.normal(size=1_000), "known": known, "y": is_slow})
    log.loc[known > 999, "known"] = np.nan

    with pytest.raises(EliseError, match=r"too short to give any policy a fair score.*--horizon"):
        elise.advise(log, class_="y", time="at", label_time="known", base="new.db")

    assert not Path("new.db").exists()
