"""`elise monitor`, from a log to what it says."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import elise
from elise.cli.main import main

KEYS = {"score": "p", "time": "at", "positive_time": "filed", "horizon": 20, "threshold": 0.3}
OPTIONS = "--score p --time at --positive-time filed --horizon 20 --threshold 0.3 --by 10"
HOSTILE = "<script>$x_$</script>"


def payments(worse_from=np.inf, slower_from=np.inf, n=8_000, days=100, seed=0):
    """Return a one-sided log with every report in it, even those after its last event."""
    rng = np.random.default_rng(seed)
    at, shop = np.sort(rng.uniform(0, days, n)), rng.choice(["a", HOSTILE], n)
    known, new = rng.normal(size=(2, n))
    cause = np.where((at > worse_from) & (shop == HOSTILE), new, known)
    fraud = rng.random(n) < 1 / (1 + np.exp(2.5 - 2 * cause))
    delay = rng.lognormal(np.log(4), 0.5, n) * np.where(at > slower_from, 2, 1)
    log = pd.DataFrame({"at": at, "shop": shop, "amount": rng.integers(1, 99, n).astype(float)})
    filed = np.where(fraud, at + delay.clip(max=19), np.nan)
    return log.assign(p=1 / (1 + np.exp(2.5 - 2 * known)), filed=filed)


def monitor(log, **keys):
    return elise.monitor(log, **KEYS | {"as_of": 100, "by": 10} | keys)


def latest(result, metric):
    return result.windows[result.windows.metric == metric].iloc[-1]


def command(options, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["monitor", *options.split()])
    return stopped.value.code, *capsys.readouterr()


@pytest.fixture(scope="module")
def worse():
    costs = {"metrics.costs": {"1": {"0": "amount"}, "0": {"1": 3}}}
    tests = ["roc_auc>=0.85", "roc_auc>=0.5"]
    return monitor(payments(80), segment="shop", metric="roc_auc", require=tests, set=costs)


def truths(rows):
    y, flagged = rows.filed.notna(), rows.p >= 0.3
    return {
        "positive_rate": y.mean(),
        "accuracy": metrics.accuracy_score(y, flagged),
        "precision": metrics.precision_score(y, flagged),
        "recall": metrics.recall_score(y, flagged),
        "roc_auc": metrics.roc_auc_score(y, rows.p),
        "log_loss": metrics.log_loss(y, rows.p),
        "cost": (rows.amount * (y & ~flagged) + 3 * (~y & flagged)).mean(),
    }


def test_windows_hold_the_values_of_scikit_learn(worse):
    log, windows = payments(80), worse.windows
    old, young = (windows[windows.until == end].set_index("metric") for end in (50, 100))
    so_far = log.assign(filed=log.filed.where(log.filed <= 100))

    assert " ".join(windows) == "since until rows maturity metric observed estimate low high"
    assert windows.until.unique().tolist() == list(range(10, 101, 10))
    for column in ("observed", "estimate", "low", "high"):
        assert dict(old[column]) == pytest.approx(truths(log.query("40 < at <= 50")))
    assert dict(young.observed) == pytest.approx(truths(so_far.query("at > 90")))


def test_the_estimate_is_nearer_the_truth_than_the_labels_so_far(worse):
    truth = truths(payments(80).query("at > 90"))

    for metric in ("positive_rate", "precision", "cost"):
        row = latest(worse, metric)
        assert abs(row.estimate - truth[metric]) < abs(row.observed - truth[metric]) / 2


def test_a_fall_is_dated_and_placed_in_its_segment(worse):
    assert worse.worse_since == 80
    assert worse.verdict.startswith("The model has got worse since about 80: the ROC AUC has fall")
    assert re.findall("Where shop is '(.*?)'", worse.verdict) == [HOSTILE]
    by_segment = worse.segments.query("metric == 'cost' and until == 50").set_index("segment")
    own = payments(80).query("40 < at <= 50 and shop == 'a'")
    assert by_segment.estimate["a"] == pytest.approx(truths(own)["cost"])


def test_a_fall_long_ago_is_still_reported():
    assert monitor(payments(40), by=2, metric="roc_auc").worse_since == pytest.approx(40, abs=2)


def test_slower_labels_are_not_taken_for_a_worse_model():
    result = monitor(payments(slower_from=75), metric="precision")

    assert result.worse_since is None
    assert result.slower_since == pytest.approx(75, abs=10)
    assert "Labels have become slower" in result.verdict


def test_labels_that_stop_are_the_first_thing_said():
    log = payments()
    result = monitor(log.assign(filed=log.filed.where(log.filed < 92)), metric="precision")

    assert result.verdict.startswith("Labels have stopped")
    assert (result.worse_since, round(result.stopped_since)) == (None, 92)


def test_a_test_fails_only_if_the_whole_interval_does(worse, capsys):
    payments(80).to_csv("log.csv", index=False)
    row = latest(worse, "roc_auc")
    inside = f"roc_auc>={(row.estimate + row.high) / 2:.4f}"
    tests = f"--require {inside} --require recall>0.99"

    code, out, err = command(f"log.csv {OPTIONS} --as-of 100 {tests}", capsys)

    assert [sentence.split(":")[0] for sentence in worse.unmet] == ["The model fails roc_auc>=0.85"]
    assert code == 1
    assert err.startswith("The model fails recall>0.99") and "roc_auc" not in err
    assert f"{inside} is in doubt" in out and "The self-check" in out


def test_nothing_later_than_as_of_changes_a_result():
    log = payments(days=130)
    later = (log.filed > 80) | (log["at"] > 80)
    # Only labels after as_of would clear this column of restating the delay.
    log["hint"] = np.where(later, log.amount, log.filed - log["at"])
    log["hint"] = log.hint.fillna(log.amount)
    cut = log[log["at"] <= 80].assign(filed=log.filed.where(log.filed <= 80))

    whole, truncated = (monitor(each, as_of=80, horizon=None) for each in (log, cut))

    pd.testing.assert_frame_equal(whole.windows, truncated.windows, check_exact=True)
    assert whole.verdict == truncated.verdict
    assert "not known at the event: hint" in whole.verdict


def test_a_column_that_foretells_reports_is_not_used():
    log = payments(n=3_000, days=50)
    reason = np.where(log.filed.notna(), np.where(log.filed - log["at"] > 4, "slow", "quick"), None)

    plain, leaky = (monitor(each, as_of=50) for each in (log, log.assign(reason=reason)))

    pd.testing.assert_frame_equal(plain.windows, leaky.windows)


def test_the_names_of_classes_decide_nothing():
    log = payments(n=3_000, days=50)
    named = log.assign(outcome=np.where(log.filed.notna(), "fraud", "ok"))
    keys = {"positive_time": None, "label_time": "filed", "class_": "outcome"}

    coded, worded = monitor(log, as_of=50), monitor(named, as_of=50, **keys)

    pd.testing.assert_frame_equal(coded.windows, worded.windows)


def test_a_log_younger_than_the_horizon_gets_bounds_and_no_base(capsys, tmp_path):
    (tmp_path / "log.csv").write_text(
        "at,p,filed\n2024-01-01,0.9,2024-01-03\n2024-01-02,0.1,\n2024-01-03,0.2,\n2024-01-04,0.6,\n"
    )
    options = "log.csv --score p --time at --positive-time filed --horizon 30d --by 7d"

    code, out, _ = command(f"{options} --json --out page.html", capsys)

    result = json.loads(out)
    assert code == 0
    assert result["windows"][0] == {
        "since": "2023-12-28T00:00:00+00:00",
        "until": "2024-01-04T00:00:00+00:00",
        "rows": 4,
        "maturity": 0.25,
        "metric": "positive_rate",
        "observed": 0.25,
        "estimate": None,
        "low": 0.25,
        "high": 1.0,
    }
    assert result["verdict"].startswith("There is too little history to estimate from: no row is")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "page.html"]


def test_several_classes_take_a_score_each():
    rng = np.random.default_rng(0)
    at, chances = np.sort(rng.uniform(0, 50, 3_000)), rng.dirichlet([2, 1, 0.5], 3_000)
    codes = (rng.random((3_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    log = pd.DataFrame(chances, columns=["px", "py", "pz"]).assign(at=at)
    log = log.assign(back=at + rng.uniform(0, 4 + 6 * codes), y=np.array(list("xyz"))[codes])
    keys = {"time": "at", "label_time": "back", "class_": "y", "horizon": 16, "as_of": 50, "by": 10}

    result = elise.monitor(log, score={"z": "pz", "x": "px", "y": "py"}, metric="recall:y", **keys)

    old = result.windows.query("until == 10").set_index("metric").estimate
    true, said = codes[at <= 10], chances[at <= 10]
    assert old["log_loss"] == pytest.approx(metrics.log_loss(true, said))
    assert old["recall"] == pytest.approx(np.mean(said[true == 1].argmax(axis=1) == 1))
    with pytest.raises(elise.EliseError, match="no column for the class 'z'"):
        elise.monitor(log, score={"x": "px", "y": "py"}, **keys)
    with pytest.raises(elise.EliseError, match="one of two classes"):
        elise.monitor(log, score="px", **keys)


def test_the_page_opens_with_the_estimate_and_keeps_text_as_text(worse):
    html = worse.report().html
    first = html[html.index("<figure>") : html.index("</figure>")]

    assert all(words in first for words in ("ROC AUC", "labels are in", "90% interval"))
    assert "<script" not in html and "&lt;script&gt;$x_$" in html


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"score": None}, "monitor needs score"),
        ({"positive_time": None, "horizon": None}, "when each label came"),
        ({"by": 0}, "Give a longer window"),
        ({"by": "soon"}, "by is 'soon'"),
        ({"metric": "kappa"}, "no metric 'kappa' here"),
        ({"metric": "cost"}, "needs costs"),
        ({"metric": "recall:0", "require": "precision>0.1"}, "one class at a time"),
        ({"segment": "amount"}, "Add a column of bands"),
        ({"segment": "shops"}, "Did you mean 'shop'"),
        ({"set": {"learner.window": 5}}, "plays no run"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(elise.EliseError, match=message):
        monitor(payments(n=300), **keys)
