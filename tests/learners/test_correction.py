import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier

import elise
from elise.core.errors import EliseError
from elise.learners.conformance import conformance
from elise.learners.correction.weights import net_weights, share_back, soft_weights
from elise.scenario.learner import Learner

HORIZON, DAYS, DAILY = 10, 50, 100


def one_sided_log(rate_from_day_40=0.3):
    """Positives are reported after 0 to 10 days, evenly. Before day 40 they are 30% of rows."""
    rng = np.random.default_rng(0)
    times = np.arange(DAYS * DAILY + 1) / DAILY
    positive = rng.random(len(times)) < np.where(times < 40, 0.3, rate_from_day_40)
    reported_at = np.where(positive, times + rng.uniform(0, HORIZON, len(times)), np.nan)
    x, colour = rng.normal(size=len(times)), rng.choice(["red", "blue", None], len(times))
    return pd.DataFrame({"x": x, "colour": colour, "time": times, "reported_at": reported_at})


def run(learner, log=None, changes=None):
    stream = {"time": "time", "positive_time": "reported_at", "horizon": HORIZON}
    scenario = {
        "stream": stream | {"file": one_sided_log() if log is None else log, "as_of": 60},
        "learner": {"name": learner, "correct": True},
        "episodes": {"every": 25},
        "until": DAYS,
    }
    return elise.run(scenario, base=":memory:", set=changes or {})


def spy():
    """Return a learner that predicts the weighted shares, and the batches that its copies get."""
    batches = []

    class Shares:
        form, uses_weights = "codes", True

        def learn(self, batch):
            batches.append(batch)
            self.shares = np.bincount(batch.classes, batch.weights, 2) / batch.weights.sum()

        def classify(self, features):
            return np.full(len(features), self.shares.argmax())

        def probabilities(self, features):
            return np.tile(self.shares, (len(features), 1))

    return Shares, batches


def positive_share(batch):
    return np.average(batch.classes, weights=batch.weights)


def notes_of(result):
    return [json.loads(notes) for notes in result.episodes.notes]


def test_weights_give_each_class_its_true_share_in_expectation():
    prior, silence = np.array([[0.5, 0.3, 0.2]]), np.array([[0.9, 0.6, 0.4]])
    reported, pending = prior * (1 - silence), (prior * silence).sum()

    assert reported + pending * soft_weights(prior, silence) == pytest.approx(prior)
    net = reported + pending * net_weights(prior, silence)
    assert net / share_back(silence) == pytest.approx(prior)


@pytest.mark.parametrize("rate", [0.3, 0.6])
def test_a_window_of_immature_rows_has_the_true_positive_rate(rate):
    learner, batches = spy()

    run(learner, one_sided_log(rate), {"learner.window": HORIZON})

    soft, _, net = batches[-3:]  # only half of these positives have been reported
    assert soft.classified_at.min() == 40 and soft.classified_at.max() == 49.99
    assert positive_share(soft) == pytest.approx(rate, abs=0.06)
    assert positive_share(net) == pytest.approx(rate, abs=0.06)


def test_reports_that_come_later_change_nothing():
    log, (learner, batches), (other, others) = one_sided_log(), spy(), spy()

    run(learner, log)
    run(other, log.assign(reported_at=log.reported_at.where(log.reported_at < DAYS)))

    assert len(batches) == len(others) == 6
    for ours, theirs in zip(batches, others, strict=True):
        assert ours.weights.tolist() == theirs.weights.tolist()
        assert ours.classes.tolist() == theirs.classes.tolist()


def test_pending_rows_keep_their_attributes_within_a_window_of_examples():
    log, (learner, batches) = one_sided_log(), spy()
    log.loc[::7, "x"] = np.nan

    run(learner, log, {"learner.window_examples": 200})

    last = batches[-1]
    assert last.ids.tolist() == list(range(4801, 5001))
    np.testing.assert_array_equal(last.features[:, 0], log.x[4800:5000])
    colours = pd.factorize(last.features[:, 1])[0]
    assert colours.tolist() == pd.factorize(log.colour[4800:5000])[0].tolist()


def test_it_waits_for_the_horizon_until_there_is_mature_history():
    learner, batches = spy()

    result = run(learner, changes={"episodes.every": 5.1, "until": 16})

    early, first, corrected = notes_of(result)
    assert early["uncorrected"].startswith("waits for the horizon, since the rows as old as")
    assert "it takes 10" in first["uncorrected"]
    assert batches[0].now == 10.2 and batches[0].classified_at.max() < 0.2
    assert corrected["horizon"] == HORIZON and "uncorrected" not in corrected


def test_simulated_delays_get_a_horizon_from_the_past():
    learner, batches = spy()
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=4001), "class": rng.choice(["no", "yes"], 4001)})
    slow = {"when": {"class": "yes"}, "distribution": "constant", "mean": 500}
    scenario = {
        "stream": {"file": table},
        "verification": {"distribution": "constant", "mean": 10, "cases": [slow]},
        "learner": {"name": learner, "correct": True, "window": 600},
        "episodes": {"every": 2000},
        "until": 4001,
    }

    result = elise.run(scenario, base=":memory:")

    assert notes_of(result)[-1]["horizon"] == 500
    assert positive_share(batches[-1]) == pytest.approx(
        (table["class"][3400:] == "yes").mean(), 0.05
    )


def test_a_run_with_instant_labels_is_not_corrected():
    learner, batches = spy()

    run(learner, changes={"instant": True})

    assert [set(batch.weights) for batch in batches] == [{1}, {1}]


def test_the_cut_finds_a_change_before_its_rows_are_mature():
    log = one_sided_log()
    changed = (log.time >= 42) & (log.x > 0)
    log.loc[changed, "reported_at"] = log.time + np.random.default_rng(1).uniform(0, 10, len(log))

    result = run("tree", log, {"learner.cut": True})

    assert result.runs.learner.item() == "tree+cut+correct"
    assert [notes.get("cut") for notes in notes_of(result)] == [None, pytest.approx(42, abs=1)]


def test_it_keeps_to_the_protocol():
    assert conformance(Learner(name="tree", correct=True).make).passed


@pytest.mark.parametrize(
    ("learner", "changes", "message"),
    [
        (KNeighborsClassifier(), {}, "KNeighborsClassifier takes none"),
        (SGDClassifier(), {"learner.partial_fit": True}, "does not learn that way"),
        ("parzen", {}, "does not learn that way"),
        ("cd3", {}, "nothing to purge"),
        (LogisticRegression(), {"episodes.every": "label"}, "Give a period"),
        ("tree", {"learner.mature_after": 5}, "takes the place of learner.mature_after"),
        ("tree", {"provisional.after": 5}, r"takes the place of \[provisional\]"),
        ("tree", {"filters": [{"kind": "selection", "keep": 0.5}]}, "never have been asked for"),
        ("tree", {"learner.window": 0}, "learner.window is 0"),
    ],
)
def test_what_cannot_be_corrected_is_refused(learner, changes, message):
    with pytest.raises(EliseError, match=message):
        run(learner, changes=changes)


def test_evaluate_corrects_in_place_of_waiting():
    log = one_sided_log()[:2000]
    positive = log.reported_at.notna()
    log = log.assign(label=positive, reported_at=log.time + np.where(positive, 4, 0.1))
    options = {"time": "time", "label_time": "reported_at", "class_": "label", "every": 6}

    result = elise.evaluate(
        log, learner={"name": "tree", "correct": True}, base=":memory:", **options
    )

    assert result.runs.mature_after.isna().all()
    assert "not a fair sample, and training corrects for that" in " ".join(str(result).split())
