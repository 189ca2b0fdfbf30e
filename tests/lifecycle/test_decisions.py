"""Decision rules, against plain loops over what a run stored."""

import numpy as np
import pandas as pd
import pytest

import elise
from tests.lifecycle.support import column, play, run

COSTS = {"positive": "bad", "costs": "amount,5"}


class Scores:
    """Its chance of `bad` is the first attribute, a little higher after every other episode."""

    uses_examples = uses_sql = False
    n_episodes = 0

    def learn(self, batch):
        self.n_episodes += 1

    def probabilities(self, features):
        chances = features[:, 0] * (0.9, 1.0)[self.n_episodes % 2]
        return np.column_stack([chances, 1 - chances])

    def classify(self, features):
        return np.where(self.probabilities(features)[:, 0] > 0.5, "bad", "ok")


def payments(n_rows, seed=0, decimals=2):
    rng = np.random.default_rng(seed)
    chance = rng.beta(1, 4, n_rows).round(decimals)
    return pd.DataFrame(
        {
            "chance": chance,
            "amount": rng.lognormal(2.5, 1, n_rows).round(2),
            "time": np.sort(rng.integers(0, n_rows, n_rows)),
            "y": np.where(rng.random(n_rows) < chance, "bad", "ok"),
        }
    )


def scenario(table, decision, **more):
    stream = {"file": table, "class": "y", "time": "time"}
    return {"stream": stream, "learner": Scores, "decision": decision, "metrics": COSTS} | more


def stored(result, table):
    chances = result.probabilities.query("`class` == 'bad'").set_index("example_id")["probability"]
    rows = result.examples.assign(amount=table["amount"])
    rows["score"] = rows["example_id"].map(chances).fillna(0).where(rows["predicted_class"].notna())
    return rows


def known_before(deliveries, now):
    back = deliveries[deliveries["arrived_at"] < now].sort_values("arrived_at", kind="stable")
    return back.groupby("example_id")["class"].last()


def cheapest(rows, by_mean_costs):
    """Try a cut at each score and just above it, and of the cheapest take the nearest."""
    if min((rows["label"] == "bad").sum(), (rows["label"] == "ok").sum()) < 30:
        return by_mean_costs
    score, bad, weight = rows["score"].to_numpy(), rows["label"] == "bad", 1 / rows["chance"]
    miss, alarm = (rows["amount"] * weight * bad).to_numpy(), (5 * weight * ~bad).to_numpy()

    def cost(cut):
        return round(miss[score < cut].sum() + alarm[score >= cut].sum(), 6)

    cuts = {by_mean_costs, *score, *np.nextafter(score, 2)}
    best = min(cuts, key=lambda cut: (cost(cut), abs(cut - by_mean_costs)))
    changed = (score >= best) != (score >= by_mean_costs)
    error = np.sqrt(((miss + alarm)[changed] ** 2).sum())
    return best if cost(by_mean_costs) - cost(best) > 2 * error else by_mean_costs


def above(share, rows):
    scores = sorted(rows["score"], reverse=True)
    if not (place := int(share * (len(scores) + 1) + 1e-9)):
        return None
    passed = scores[place - 1]
    middle = (passed + min([score for score in scores if score > passed], default=1)) / 2
    return max(middle, np.nextafter(passed, 2))


def plain_threshold(rule, rows, deliveries, now, refitted):
    past = rows[rows["classified_at"] < now]
    scored = past.dropna(subset="score")
    settled = scored.assign(label=scored["example_id"].map(known_before(deliveries, now)))
    settled = settled[settled["classified_at"].between(now - 330, now - 30)].dropna(subset="label")
    if rule == "tuned":
        return cheapest(settled, 5 / (5 + past["amount"].mean())) if len(past) else None
    share, bad = 0.1, settled["label"] == "bad"
    if rule == "fpr=10%" and (threshold := above(0.1, settled[~bad])):
        if not refitted:
            return threshold
        share = 0.1 * (~bad).mean() + (bad & (settled["score"] >= threshold)).mean()
    return above(share, scored[scored["classified_at"] >= now - 300])


ONCE = {"every": "never", "start": 1_000}
LATE = {"distribution": "exponential", "mean": 25, "round": True}
WORLDS = {
    "late labels": {},
    "provisional labels": {"provisional": {"after": 10, "assume": "ok"}, "noise": {"rate": 0.1}},
    "a holdout": {"filters": {"kind": "selection", "when": {"predicted": "bad"}, "keep": 0.5}},
    "reviewers": {"review": {"staff": 1, "service": 4, "order": "score", "score": "bad"}},
}


@pytest.mark.parametrize("every", ["label", 70, "never"])
@pytest.mark.parametrize(
    ("rule", "world"),
    [
        *(("tuned", world) for world in WORLDS),
        ("alerts=10%", "a holdout"),
        ("fpr=10%", "reviewers"),
    ],
)
def test_a_threshold_is_set_from_what_was_known_before(rule, world, every):
    table = payments(600)
    table["chance"] /= 4 if rule == "tuned" else 1  # so that the mean costs mislead
    decision = {"rule": rule, "every": 100, "window": 300}
    decision |= {} if rule.startswith("alerts") else {"wait": 30}
    settings = scenario(table, decision, verification=LATE, episodes={"every": every})

    result, _ = play(settings | WORLDS[world], block_size=137)

    rows, deliveries = stored(result, table), result.deliveries
    expected, threshold, period = [], None, None
    for row in rows.itertuples():
        if period != (period := (row.classified_at - table["time"][0]) // 100):
            now, refitted = row.classified_at, every != "never"
            threshold = plain_threshold(rule, rows, deliveries, now, refitted) or threshold
        flagged = row.score > 0.5 if threshold is None else row.score >= threshold
        expected.append(None if np.isnan(row.score) else "bad" if flagged else "ok")
    assert column(rows, "predicted_class") == expected


@pytest.mark.parametrize("every", ["label", 70])
@pytest.mark.parametrize("learner", [Scores, "majority"])
def test_least_cost_flags_a_row_whose_expected_loss_is_above_a_false_alarm(learner, every):
    table = payments(200)

    result = run(**scenario(table, "least-cost", learner=learner, episodes={"every": every}))

    rows = stored(result, table).dropna(subset="score")
    flagged = rows["score"] * rows["amount"] > (1 - rows["score"]) * 5
    assert flagged.tolist() == (rows["predicted_class"] == "bad").tolist()
    assert 0 < flagged.mean() < 1


def test_least_cost_chooses_among_many_classes():
    class Unsure(Scores):
        def probabilities(self, features):
            return np.tile([0.5, 0.3, 0.2], (len(features), 1))

        def classify(self, features):
            return ["a"] * len(features)

    table = pd.DataFrame({"loss": [1, 1, 10, 2, np.nan], "y": list("abcab")})
    costs = {"a": {"b": 1, "c": 2}, "b": {"a": 3, "c": 1}, "c": {"a": "loss", "b": "loss"}}

    result = run(
        stream={"file": table},
        learner=Unsure,
        episodes={"every": 1},
        decision="least-cost",
        metrics={"costs": costs},
    )

    # Saying a costs 0.9 + 0.2 loss, b costs 0.5 + 0.2 loss, and c costs 1.3.
    assert column(result.examples, "predicted_class") == [None, "b", "c", "b", "a"]


@pytest.mark.parametrize("slow", ["ok", "bad"])
def test_a_class_that_comes_back_sooner_does_not_move_a_tuned_threshold(slow):
    table = payments(12_000, decimals=4).assign(amount=15.0)
    table["chance"] /= 2
    delays = {"mean": 1, "cases": [{"when": {"class": slow}, "mean": 3_000}]}

    def threshold(decision):
        result = run(
            **scenario(table, decision, verification=delays, episodes=ONCE | {"start": 3_500})
        )
        rows = stored(result, table).query("classified_at > 7_000 and predicted_class == 'bad'")
        return rows.groupby(rows["classified_at"] // 500)["score"].min().median()

    best = 5 / (5 + 15) / 2
    assert threshold("tuned") == pytest.approx(best, rel=0.2)
    assert threshold({"rule": "tuned", "wait": 0}) != pytest.approx(best, rel=0.4)


def test_rates_are_met_with_the_default_settings():
    table = payments(20_000, decimals=6)
    for decision, among in (("alerts=2%", ["ok", "bad"]), ("fpr=2%", ["ok"])):
        rows = run(**scenario(table, decision, verification=300, episodes=ONCE)).examples
        rows = rows[(rows["classified_at"] > 2_000) & rows["true_class"].isin(among)]
        assert (rows["predicted_class"] == "bad").mean() == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize("decision", ["tuned", "alerts=5%", "fpr=5%"])
def test_a_score_that_is_the_same_for_all_and_creeps_up_flags_nothing(decision):
    table = payments(4_000).assign(amount=5.0)
    table["chance"] = 0.2 + (table["time"] - table["time"][0]) // 400 / 1_000

    decision = {"rule": decision, "every": 100}

    result = run(**scenario(table, decision, verification=130, episodes={"every": 400}))

    assert set(result.examples["predicted_class"].dropna()) == {"ok"}


def test_a_false_positive_rate_holds_when_each_fit_scores_higher_than_the_last():
    class Rising(Scores):
        def probabilities(self, features):
            chances = features[:, 0] * (1 + self.n_episodes) / 30
            return np.column_stack([chances, 1 - chances])

    table = payments(12_000, decimals=6)
    settings = scenario(table, "fpr=5%", verification=3_000, episodes={"every": 500})

    rows = run(**settings | {"learner": Rising}).examples

    negatives = rows.query("classified_at > 7_000 and true_class == 'ok'")
    assert (negatives["predicted_class"] == "bad").mean() == pytest.approx(0.05, rel=0.25)


def test_a_threshold_is_the_same_under_either_name():
    table = payments(200)

    first = run(**scenario(table, 0.2))
    second = run(**scenario(table, None, metrics=COSTS | {"threshold": 0.2}))

    pd.testing.assert_frame_equal(first.examples, second.examples)
    rows = stored(first, table)
    assert ((rows["score"] >= 0.2) == (rows["predicted_class"] == "bad")).all()


def test_short_costs_are_those_of_a_miss_and_of_a_false_alarm():
    table = payments(200)

    result = run(**scenario(table, 0.2))

    rows = stored(result, table).dropna(subset="score")
    missed = rows.query("true_class == 'bad' and predicted_class == 'ok'")
    n_false = len(rows.query("true_class == 'ok' and predicted_class == 'bad'"))
    total = result.metrics.query("reading == 'true' and metric == 'total_cost'")["value"].item()
    assert total == pytest.approx(missed["amount"].sum() + 5 * n_false)


BLOCKED = {"kind": "trackability", "when": {"predicted": "bad"}, "keep": 0}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"decision": "cheap"}, "should be 'least-cost', 'tuned', 'alerts=1%'"),
        ({"decision": "alerts=5"}, "below 100%"),
        ({"decision": {"rule": 0.1, "every": 5}}, "has no use for every"),
        ({"metrics": {}}, "needs costs"),
        ({"metrics": {"costs": "amount"}}, "the cost of a miss and of a false alarm"),
        ({"metrics": COSTS | {"threshold": 0.1}}, "Both decision and metrics.threshold"),
        ({"learner": "latest-label"}, "needs probabilities"),
        ({"filters": BLOCKED}, "a fair sample of labels"),
        (
            {"stream": {"synthetic": "blobs", "classes": 3}, "decision": 0.1, "metrics": {}},
            "metrics.positive",
        ),
    ],
)
def test_a_rule_that_cannot_work_is_refused(changes, message):
    with pytest.raises(elise.EliseError, match=message):
        run(**scenario(payments(50), "tuned") | changes)


@pytest.mark.parametrize("decision", ["least-cost", "alerts=10%"])
def test_waiting_examples_are_decided_again_by_the_same_rule(decision):
    settings = scenario(payments(300), decision, verification=20, episodes={"every": 30})

    again = run(**settings | {"metrics": COSTS | {"reevaluate": 2}})

    pd.testing.assert_frame_equal(again.examples, run(**settings).examples)
    recalls = again.sql("SELECT value FROM reevaluations WHERE metric = 'recall' AND class = 'bad'")
    assert recalls["value"].tolist() == pytest.approx([recalls["value"][0]] * 4, abs=0.1)


def test_a_decision_given_to_run_takes_the_place_of_the_scenarios_threshold():
    table = payments(200)
    settings = scenario(table, None, metrics={"positive": "bad", "threshold": 0.9})

    result = elise.run(settings, costs=("amount", 5), decision="least-cost", base=":memory:")

    pd.testing.assert_frame_equal(result.examples, run(**scenario(table, "least-cost")).examples)
