"""What was known when: in the recorder, in a stored run, and in the SQL view of the past."""

import numpy as np
import pandas as pd
import pytest

import elise
from elise.api.inspection import query_rows
from elise.results import stored_lives
from elise.results.stored_lives import StoredLives
from tests.lifecycle.support import column, run
from tests.report.inspection.worlds import BY_HAND, DATED, FEEDBACK, LOANS

# Case 007 is called b, then a, then b again. Case c is not heard of until 9.
REVISED = {
    "stream": {
        "file": pd.DataFrame({"case": ["007", "b", "c", "d"], "at": [1, 2, 3, 10], "x": [1.5] * 4}),
        "labels": pd.DataFrame(
            {
                "case": ["007", "007", "007", "b", "c", "d"],
                "told": [1.5, 4, 7, 2.5, 9, 10],
                "y": list("babaab"),
            }
        ),
        "on": "case",
        "id": "case",
        "class": "y",
        "time": "at",
        "label_time": "told",
    },
    "provisional": {"after": 2, "assume": "b"},
    "learner": "latest-label",
}


def test_an_example_has_a_row_for_each_delivery():
    result = run(**REVISED)

    deliveries = result.deliveries[["example_id", "arrived_at", "class", "provisional"]]

    assert deliveries.to_numpy().tolist() == [
        [1, 1.5, "b", 0],
        [2, 2.5, "a", 0],
        [1, 4, "a", 0],
        [3, 5, "b", 1],
        [1, 7, "b", 0],
        [3, 9, "a", 0],
        [4, 10, "b", 0],
    ]
    assert column(result.examples, "arrived_at") == [1.5, 2.5, 5, 10]


@pytest.mark.parametrize(
    ("at", "known"), [(1, "----"), (3, "ba--"), (5, "aab-"), (8, "bab-"), (np.inf, "baab")]
)
def test_the_latest_label_so_far_is_what_is_known(at, known):
    lives = StoredLives(run(**REVISED).store, 1)

    assert "".join("ab-"[code] for code in lives.known_at(at)) == known


@pytest.mark.parametrize(
    ("scenario", "times"),
    [
        (REVISED, (1, 3, 4, 5, 8, 10)),
        *((LOANS | FEEDBACK[name], (90, 412)) for name in ("noise", "review", "untrackable")),
    ],
)
def test_the_sql_view_of_the_past_shows_what_was_known(scenario, times):
    result = run(**scenario)
    lives = StoredLives(result.store, 1)
    names = [*lives.run.classes, None]

    for at in times:
        expected = [(names[code],) for code in lives.known_at(at)[lives.classified_at <= at]]
        with query_rows(result, "SELECT true_class FROM examples", at=at) as (_, rows):
            assert list(rows) == expected


def test_predictions_go_by_a_logs_own_ids():
    result = run(**REVISED)

    found = result.predictions()

    assert list(found) == ["id", "time", "score", "prediction", "label", "scored"]
    assert column(found, "id") == ["007", "b", "c", "d"]
    assert column(found, "prediction") == [None, "b", "a", "a"]
    assert column(found, "label") == list("baab")
    result.export("rows.csv")
    assert column(pd.read_csv("rows.csv", dtype=str), "id") == column(found, "id")


def test_predictions_have_date_times_and_the_probability_of_the_positive_class():
    result = run(**DATED | {"metrics": {"positive": "kept"}})
    kept = result.probabilities.query("`class` == 'kept'").set_index("example_id")["probability"]

    found = result.predictions().set_index("id")

    assert (
        found["time"].tolist() == DATED["stream"]["file"]["ordered"].dt.tz_localize("UTC").tolist()
    )
    assert found["score"].dropna().to_dict() == kept.to_dict()
    assert found["score"].isna().sum() == result.runs["cold"][0] > 0


def test_predictions_of_a_run_that_is_not_there_or_has_no_examples_are_refused():
    with pytest.raises(elise.EliseError, match="There is no run 2 here"):
        run(**BY_HAND).predictions(2)
    with pytest.raises(elise.EliseError, match="summary"):
        run(**BY_HAND, record="summary").predictions()


def test_amounts_that_are_no_attribute_give_costs_over_time():
    frame = DATED["stream"]["file"].fillna({"amount": 7})
    stream = DATED["stream"] | {"file": frame, "ignore": ["amount"]}
    result = run(
        **DATED | {"stream": stream, "metrics": {"costs": {"kept": {"returned": "amount"}}}}
    )
    rows = result.predictions()

    windows = result.metrics_over_time(windows=3).query("reading == 'true'")

    wrong = (rows["label"] == "kept") & (rows["prediction"] == "returned")
    assert "amount" not in result.attributes()
    assert windows.query("metric == 'total_cost'")["value"].sum() == pytest.approx(
        frame["amount"][wrong].sum()
    )


@pytest.mark.parametrize("scenario", [REVISED, BY_HAND], ids=["revised", "by hand"])
def test_counting_a_run_in_parts_changes_nothing(scenario, monkeypatch):
    store = run(**scenario).store

    def counts():
        lives = StoredLives(store, 1)
        waits = lives.latency_quantiles([0.1, 0.5])
        return (
            lives.fates(),
            lives.batches().counts.tolist(),
            [w.quantiles.tolist() for w in waits.values()],
        )

    at_once = counts()
    monkeypatch.setattr(stored_lives, "_ROWS_IN_A_PART", 3)
    assert counts() == at_once
