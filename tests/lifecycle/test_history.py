"""Attributes made from the labels back so far."""

import numpy as np
import pandas as pd
import pytest

import elise
from tests.lifecycle.support import play, run
from tests.lifecycle.test_against_naive_model import CHANCES, PARTS, Draft


class Watcher:
    """Goes by the history, and writes down the features that it is shown."""

    def __init__(self):
        self.classified, self.learned = [], []

    def learn(self, batch):
        self.learned += zip(batch.ids.tolist(), batch.features.tolist(), strict=True)
        kept = batch.base.examples()
        self.learned += zip(kept.ids.tolist(), kept.features.tolist(), strict=True)

    def classify(self, features):
        self.classified += features.tolist()
        return ["abc"[int(row @ np.arange(1, len(row) + 1)) % 3] for row in np.nan_to_num(features)]

    def probabilities(self, features):
        return [CHANCES[int(np.nansum(row)) % 4] for row in features]


def counted(rows, deliveries, row, key, span, class_):
    held = {}
    for id_, arrived_at, said in sorted(deliveries, key=lambda delivery: delivery[1]):
        if arrived_at < row["time"]:
            held[id_] = said
    return sum(
        other[key] == row[key] and other["time"] >= row["time"] - span and held.get(id_) == class_
        for id_, other in enumerate(rows, 1)
    )


@pytest.mark.parametrize("always", [None, *PARTS])
def test_a_history_counts_the_labels_that_were_back_and_no_others(always):
    n_counted = 0
    for seed in range(12):
        draft = Draft(f"history {always} {seed}")
        for part in PARTS:
            if part == always or draft.pick([True, False, False, False]):
                getattr(draft, f"add_{part}")()
        rows = [row | {"card": draft.pick([1, 2, 3, 4, 5, np.nan])} for row in draft.rows]
        span, stream = draft.pick([3, 14, 40]), draft.scenario["stream"]
        stream["file"] = stream["file"].assign(card=[row["card"] + 0.0 for row in rows])
        stream["history"] = draft.pick([[f"card={span}"], [f"card={span}", "x=all"]])
        stream |= {"ignore": ["card"], "initial": draft.pick([0, 0, 2])}
        draft.scenario["learner"]["name"] = Watcher()

        result, learner = play(draft.scenario, block_size=draft.pick([1, 4, 1000, 1000]))

        stored = result.sql("SELECT * FROM attributes_1 ORDER BY example_id").iloc[:, 1:]
        deliveries = result.deliveries[["example_id", "arrived_at", "class"]].to_numpy().tolist()
        for name in stored.columns[1:]:
            key, class_, length = name.split("_")
            length = np.inf if length == "all" else int(length)
            expected = [counted(rows, deliveries, row, key, length, class_) for row in rows]
            assert stored[name].tolist() == expected, (seed, name)
            n_counted += sum(expected)
        warm = result.examples["predicted_class"].notna().to_numpy()
        assert learner.classified == stored[warm].to_numpy().tolist(), seed
        assert all(row == stored.iloc[id_ - 1].tolist() for id_, row in learner.learned), seed
    assert n_counted > 50


CARDS = pd.DataFrame(
    {
        "card": ["A", "A", "B", "A", "A", "A", "B"],
        "day": [1, 2, 3, 5, 6, 12, 13],
        "known_on": [5, 3, 4, 20, 20, 20, 20],
        "size": [3, 1, 4, 1, 5, 9, 2],
        "y": ["bad", "ok", "bad", "ok", "ok", "ok", "ok"],
    }
)
LOG = {"file": CARDS, "class": "y", "time": "day", "label_time": "known_on", "horizon": 0.5 + 19}
LOG |= {"as_of": 100, "history": "card=10"}


def attributes(result, run_id):
    view = result.runs.set_index("run_id").loc[run_id, "attributes_view"]
    return result.sql(f"SELECT * FROM {view} ORDER BY example_id")


def test_each_run_stores_the_history_of_its_own_labels(tmp_path):
    for changes in ({}, {"instant": True}, {"verification.speed": 2}, {"learner.mature_after": 9}):
        scenario = {"stream": LOG, "learner": {"name": "majority"}}
        result = elise.run(scenario, set=changes, base=tmp_path / "runs.db")
    result = elise.open(tmp_path / "runs.db")

    bad = [attributes(result, run_id)["card_bad_10"].tolist() for run_id in (1, 2, 3, 4)]

    assert bad[0] == [0, 0, 0, 0, 1, 0, 1]  # day 5 is too soon, and by day 12 it is too old
    assert bad[1] == [0, 1, 0, 1, 1, 0, 1]
    assert bad[2] == [0, 0, 0, 1, 1, 0, 1]
    assert bad[3] == bad[0]  # only the learner waits
    assert attributes(result, 1)["card_ok_10"].tolist() == [0, 0, 0, 1, 1, 1, 0]


@pytest.mark.parametrize(
    "cards",
    [
        ["4000000000000000001", "4000000000000000001", "4000000000000000002"],
        ["1.10", "1.10", "1.1"],
        ["007", "007", "7"],
    ],
)
def test_keys_that_look_like_one_number_stay_apart(cards, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("card,x,y\n" + "".join(f"{c},{n},{'ab'[n % 2]}\n" for n, c in enumerate(cards)))

    result = run(stream={"file": path, "history": "card=all", "ignore": "card"}, learner="majority")

    assert attributes(result, 1)["card_a_all"].tolist() == [0, 1, 0]


def test_renaming_the_classes_keeps_the_order_of_the_attributes():
    renamed = LOG | {"file": CARDS.replace({"bad": "worse"})}

    first, second = (attributes(run(stream=s, learner="majority"), 1) for s in (LOG, renamed))

    assert first.to_numpy().tolist() == second.to_numpy().tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"history": "card"}, "a column and a span, such as 'card=90d'"),
        ({"history": "crad=9"}, "Did you mean 'card'"),
        ({"history": "card=9d"}, "stream.history.card is the duration '9d'"),
        ({"history": "card=0"}, "no label could count"),
        ({"history": "y=9"}, "comes with the label"),
        ({"score": "size"}, "with score there is none"),
        ({"file": CARDS.rename(columns={"size": "card_ok_10"})}, "is there already"),
    ],
)
def test_a_history_that_cannot_work_is_refused(changes, message):
    with pytest.raises(elise.EliseError, match=message):
        run(stream=LOG | changes)


def test_an_evaluation_shows_what_faster_labels_are_worth_to_a_history():
    rng = np.random.default_rng(0)
    time, card = np.arange(3_000), rng.integers(20, size=3_000)
    # A card is bad for a spell of 300, which is over before a label that takes 300 can tell.
    bad = (rng.random((20, 11)) < 0.3)[card, (time + 15 * card) // 300]
    log = pd.DataFrame({"time": time, "card": card, "x": rng.random(3_000), "y": bad})

    result = elise.evaluate(
        log,
        time="time",
        delay=300,
        ignore="card",
        history="card=60",
        learner="sklearn.naive_bayes:GaussianNB",
        every=500,
        costs=(4, 1),
        decision="least-cost",
        base=":memory:",
    )

    delayed, instant = result.summary["cost"][:2]
    assert instant < 0.6 * delayed
    assert result.reading.left_out == []
    assert "It decided by least expected cost." in result.verdict
