from datetime import UTC, date, datetime

import pytest

import elise
from elise.api.inspection import query_rows
from elise.base.reading.catalogue import PUBLIC
from elise.core.errors import EliseError
from tests.lifecycle.support import log, run
from tests.report.inspection.worlds import BY_HAND, DATED, DRIFTS, FEEDBACK, LOANS


def rows(result, query, at):
    with query_rows(result, query, at=at) as (_, found):
        return list(found)


def test_the_base_at_a_time_worked_out_by_hand():
    query = "SELECT example_id, true_class, fate, arrived_at FROM examples"

    assert rows(run(**BY_HAND), query, at=4) == [
        (1, "a", "arrived", 2),
        (2, None, "pending", None),
        (3, "b", "arrived", 3),
        (4, None, "pending", None),
    ]


@pytest.mark.parametrize("name", FEEDBACK)
def test_as_of_a_time_a_run_is_one_that_was_stopped_then(name):
    whole, stopped = (run(**LOANS | FEEDBACK[name] | more) for more in ({}, {"until": 412}))

    then, end = elise.inspect(whole, at=412), elise.inspect(stopped, 1)

    assert (then.fates, then.episodes, then.spending) == (end.fates, end.episodes, end.spending)
    observed = {(m.metric, m.class_name): m.values.get("observed") for m in end.metrics}
    assert len(then.metrics) > 4
    for metric in then.metrics:
        assert metric.values == {"observed": observed[metric.metric, metric.class_name]}
    if name != "noise":  # which the stopped run sorts by true class
        assert then.latencies == end.latencies
    query = """SELECT example_id, classified_at, predicted_class, fate, verified_at, arrived_at,
        purged_at, episode_at, queued_at, reviewed_at FROM examples"""
    assert rows(whole, query, at=412) == rows(stopped, query, at=None)


def test_a_case_is_pending_until_the_reviewers_have_passed_it_over():
    only_review = {key: value for key, value in LOANS.items() if key != "verification"}
    only_review["review"] = {"top": 5, "per": 25, "score": "default"}

    whole, stopped = run(**only_review), run(**only_review, until=412)

    fates = elise.inspect(whole, at=412).fates
    assert fates == elise.inspect(stopped, 1).fates
    assert fates["pending"] == 12


def test_the_classes_of_labels_still_out_change_nothing():
    times, label_times = [1, 2, 3, 4, 5, 6], [2, 8, 3, 6, 9, 7]
    one, other = (
        run(**BY_HAND | {"stream": log(classes, times, label_times)})
        for classes in ("abbaab", "aabbba")
    )

    assert elise.inspect(one, at=5.5) == elise.inspect(other, at=5.5)
    assert elise.inspect(one, example=2, at=5.5) == elise.inspect(other, example=2, at=5.5)
    assert elise.inspect(one, at=6) != elise.inspect(other, at=6)


def test_no_public_table_holds_a_later_time_and_the_base_is_whole_afterwards():
    result = run(**DRIFTS, repeats=2)
    before = elise.inspect(result, 1)

    for table in PUBLIC:
        with query_rows(result, f"SELECT * FROM {table}", at=650) as (names, found):
            cells = [(name, cell) for row in found for name, cell in zip(names, row, strict=True)]
        assert all(cell <= 650 for name, cell in cells if name.endswith("at") and cell)
        assert all(cell == 1 for name, cell in cells if name == "run_id")
    assert rows(result, "SELECT max(example_id) FROM attributes_1", at=650) == [(950,)]
    assert rows(result, "SELECT accuracy, drift_points FROM runs", at=650) == [(None, "[401.0]")]
    assert [drift.at for drift in elise.inspect(result, at=650).drifts] == [401]
    assert elise.inspect(result, 1) == before


def test_before_the_first_example_there_is_nothing():
    found = elise.inspect(run(**BY_HAND), at=-3)

    assert (found.episodes, found.metrics, found.curve, sum(found.fates.values())) == (
        [],
        [],
        [],
        0,
    )


def test_a_date_time_can_be_given_in_any_usual_form():
    result = run(**DATED)
    forms = ["2024-03-05", "2024-03-05T02:00+02:00", date(2024, 3, 5), "2024-03-05 00:00:00 UTC"]

    first, *others = (elise.inspect(result, at=form) for form in forms)

    assert first.run.as_of == datetime(2024, 3, 5, tzinfo=UTC)
    assert sum(first.fates.values()) == 2 * (4 * 8 + 1)
    assert all(other == first for other in others)


@pytest.mark.parametrize(
    ("world", "at"),
    [(DATED, 1709596800), (DATED, "5/3/2024"), (BY_HAND, "2024-03-05"), (BY_HAND, "nan"),
     (BY_HAND, "1,5"), (BY_HAND, "")],
)  # fmt: skip
def test_a_time_of_the_wrong_kind_is_refused(world, at):
    with pytest.raises(EliseError, match=r"the run's times are"):
        elise.inspect(run(**world), at=at)
