import numpy as np
import pytest

import elise
from elise.results.drift import accuracy_lost, drift_measures
from elise.results.recovery import Course, measure_drifts

LINE = {
    "stream": {"synthetic": "line", "initial": 100, "examples": 2000},
    "learner": {"name": "tree", "window": 300},
    "episodes": {"every": 100, "test": 1000},
}


def held_out(accuracies, bayes_rate=0.9):
    count = len(accuracies)
    return Course(10.0 * np.arange(count), np.array(accuracies), np.ones(count) * bayes_rate)


def test_the_measures_of_a_dip_and_a_recovery():
    late = held_out([0.5, 0.8, 0.3, 0.2, 0.7, 0.77, 0.8])
    twin = held_out([0.5, 0.8, 0.3, 0.8])  # its last classifier stays in force

    [drift] = measure_drifts(late, [20], last_at=55, twin=twin)

    assert drift[:9] == (1, 20, "held-out", 0.8, 0.2, 30, True, 30, 40)
    assert drift.lost_to_twin == pytest.approx((0 + 6 + 1 + 0.03 * 5) / 35)
    assert drift.lost_to_bayes == pytest.approx((6 + 7 + 2 + 0.13 * 5) / 35)


def test_recovery_is_to_the_level_before_the_first_drift_and_may_never_come():
    first, second = measure_drifts(held_out([0.8, 0.3, 0.4, 0.2, 0.5]), [10, 30], last_at=40)

    assert (first.recovered, second.recovered) == (False, False)
    assert np.isnan([first.recovery_time, second.recovery_time, first.lost_to_twin]).all()


def test_a_harder_concept_lowers_the_level_to_come_back_to():
    course = held_out([0.8, 0.3, 0.52], bayes_rate=np.array([0.9, 0.6, 0.6]))

    assert next(measure_drifts(course, [10], last_at=20)).recovery_time == 10


def test_no_recovery_is_claimed_where_missing_every_fraud_would_be_one():
    stream = {"synthetic": "payments", "initial": 500, "examples": 2000, "drift_points": [1000]}
    result = elise.run({"stream": stream, "learner": "majority"}, base=":memory:")

    [drift] = drift_measures(result.store).itertuples()

    assert drift.lowest > 0.95 * drift.before  # as about 2% are fraud
    assert drift.recovered is None and np.isnan(drift.recovery_time)
    assert result.inspect(1).drifts[0].recovered is None


def test_a_harmless_drift_takes_no_time_and_one_after_the_stream_is_not_measured():
    [drift] = measure_drifts(held_out([0.8, 0.8, 0.79]), [10, 99], last_at=20)

    assert (drift.recovered, drift.recovery_time) == (True, 0)


def test_nothing_is_said_of_recovery_where_nothing_came_before():
    [drift] = measure_drifts(held_out([0.5, 0.9]), [0], last_at=10)

    assert drift.recovered is None


def test_a_prequential_curve_is_read_in_windows_of_200_examples():
    course = held_out([0.9, 0.7, 0.2, 0.4, 0.8, 0.8], np.nan)._replace(scored=np.full(6, 100.0))

    [drift] = measure_drifts(course, [10], last_at=50)

    assert drift[2:8] == pytest.approx(("prequential", 0.8, 0.3, 30, True, 40))


@pytest.mark.parametrize("twin", [{"instant": True, "verification": 400}, {"verification": 0}, {}])
def test_a_run_is_measured_against_its_own_twin_in_the_base(twin):
    late = elise.run(LINE, set={"verification": 400, "repeats": 2})
    instant = elise.run(LINE, set={**twin, "repeats": 2})
    elise.run(LINE, set={"learner.window": 900})  # no twin of these

    drifts = drift_measures(late.store, late.run_ids)
    lost = accuracy_lost(late.store, late.run_ids)

    gaps = instant.runs["accuracy"] - late.runs["accuracy"]
    assert lost["lost_to_twin"].tolist() == pytest.approx(gaps.tolist())
    assert (lost["lost_to_bayes"] + late.runs["accuracy"]).tolist() == pytest.approx(
        [0.9445] * 2, abs=1e-3
    )
    assert drifts["at"].tolist() == [1001, 1001]
    assert (drifts["lost_to_twin"] > 0.05).all()
    assert drifts["lowest"].tolist() == pytest.approx([0.7, 0.7], abs=0.06)  # 0.3 of the line flips


def test_a_run_on_an_edited_file_is_not_measured_against_the_old_twin(tmp_path):
    scenario = {"stream": "log.csv", "learner": "latest-label", "verification": 1}
    (tmp_path / "log.csv").write_text("x,class\n1.5,b\n2.5,b\n3.5,a\n4.5,a\n")
    elise.run(scenario)
    elise.run(scenario, set={"instant": True})
    (tmp_path / "log.csv").write_text("x,class\n1.5,a\n2.5,a\n3.5,b\n4.5,a\n")

    lost = accuracy_lost(elise.run(scenario).store)["lost_to_twin"]

    # Of the last two rows, it says b, b and the twin says b, a.
    assert lost.tolist() == pytest.approx([0.5, 0, np.nan], nan_ok=True)
