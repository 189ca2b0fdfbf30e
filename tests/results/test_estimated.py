"""The reading `estimated`."""

import numpy as np
import pandas as pd
import pytest

import elise
from elise.core.errors import EliseError
from elise.lifecycle.recording.estimate import is_estimated
from elise.results.findings import findings
from elise.results.repeats import Repeats
from elise.results.runs import stored_runs
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_plan
from elise.studies.statistics.scores import read_scores
from tests.lifecycle.support import play, run

N_ROWS = 4000


def world(seed=0):
    """Positives show after about 100 rows, and negatives after about 900."""
    rng = np.random.default_rng(seed)
    p, times = rng.beta(2, 4, N_ROWS), np.arange(1.0, N_ROWS + 1)
    positive = rng.random(N_ROWS) < p
    delays = np.where(positive, rng.exponential(100, N_ROWS), rng.uniform(800, 1000, N_ROWS))
    classes = np.where(positive, "yes", "no")
    return pd.DataFrame({"t": times, "p": p, "y": classes, "back": times + delays.round() + 1})


def logged(frame, **stream):
    table = {"file": frame, "time": "t", "class": "y", "label_time": "back", "score": "p"}
    return {"seed": 1, "stream": table | stream, "learner": "score"}


def simulated(frame=None, **more):
    frame = (world() if frame is None else frame).drop(columns="back")
    quick = {"when": {"class": "yes"}, "distribution": "exponential", "mean": 100}
    return {
        "seed": 1,
        "stream": {"file": frame, "time": "t", "class": "y", "score": "p"},
        "learner": "score",
        "verification": {"distribution": "uniform", "low": 800, "high": 1000, "cases": [quick]},
        "metrics": {"estimate": True, "costs": {"yes": {"no": 5}, "no": {"yes": 1}}},
    } | more


def reading(result, name="estimated"):
    rows = result.metrics.query("reading == @name").fillna({"class": ""})
    return rows.drop(columns=["run_id", "reading"]).set_index(["metric", "class"])


def errors(result, metric):
    true = reading(result, "true").value[metric, ""]
    return [abs(reading(result, r).value[metric, ""] - true) for r in ("estimated", "observed")]


def test_the_estimate_is_far_nearer_the_truth_than_the_observed_reading():
    result = run(**simulated())
    for metric in ("accuracy", "log_loss", "cost"):
        estimated, observed = errors(result, metric)
        assert estimated < observed / 4
    found = reading(result)
    assert ((found.low <= found.value) & (found.value <= found.high)).all()
    assert (found.coverage == 1).all()
    assert "Estimating the missing labels gives" in " ".join(findings(Repeats(result.store, [1])))


def test_with_every_label_back_it_is_the_true_reading():
    result = run(**simulated(until=2 * N_ROWS))
    found = reading(result)
    true = reading(result, "true").value[found.index].tolist()
    assert len(found) == 16
    for column in ("value", "low", "high"):
        assert found[column].tolist() == pytest.approx(true)


def test_classes_and_label_times_that_had_not_arrived_change_nothing():
    frame, until = world(), 3500
    other = frame.copy()
    out = other.back > until
    other.loc[out, "y"] = np.where(other.y[out] == "yes", "no", "yes")
    other.loc[out, "back"] += 700
    more = {"until": until, "metrics": {"estimate": True}}
    one, two = (reading(run(**logged(each) | more)) for each in (frame, other))
    assert one.value.notna().all()
    pd.testing.assert_frame_equal(one, two)


def test_a_simulation_hides_the_classes_that_are_still_out():
    frame = world()
    other = frame.assign(y=frame.y.where(frame.t <= N_ROWS - 500, "no"))
    results = [run(**simulated(each, verification={"mean": 500})) for each in (frame, other)]
    assert not reading(results[0], "true").equals(reading(results[1], "true"))
    assert reading(results[0]).value.notna().all()
    pd.testing.assert_frame_equal(*map(reading, results))


def test_the_size_of_a_block_changes_nothing():
    one, two = (reading(play(simulated(), block_size=size)[0]) for size in (333, 5000))
    pd.testing.assert_frame_equal(one, two)


def test_labels_that_a_filter_stopped_are_estimated_from_those_that_it_let_through():
    blocked = {"kind": "trackability", "when": {"predicted": "no"}, "keep": 0.4}
    result = run(**simulated(filters=[blocked], verification={"mean": 50}))
    true, observed, found = (reading(result, r) for r in ("true", "observed", "estimated"))
    recall = "recall", "yes"
    assert found.low[recall] < true.value[recall] < found.high[recall] < observed.value[recall]


def test_a_provisional_label_is_not_taken_for_a_real_one():
    slow = {"when": {"class": "yes"}, "distribution": "exponential", "mean": 400}
    never = {"distribution": "never", "cases": [slow]}
    result = run(**simulated(verification=never, provisional={"after": 10, "assume": "no"}))
    estimated, observed = errors(result, "cost")
    assert estimated < observed / 2


@pytest.mark.parametrize(("no", "yes", "assume"), [(0, 1, 0), ("No", "Yes", "no")])
def test_the_assumed_class_may_be_written_in_any_way_that_a_run_takes(no, yes, assume):
    frame = world()[["p", "y"]].assign(y=lambda rows: rows["y"].map({"no": no, "yes": yes}))

    def estimate(assume):
        stream, provisional = {"file": frame, "score": "p"}, {"after": 10, "assume": assume}
        scenario = {"stream": stream, "verification": 50, "provisional": provisional}
        metrics = elise.run(scenario, base=":memory:").metrics
        return metrics.query("reading == 'estimated' and metric == 'accuracy'")["value"].item()

    assert estimate(assume) == estimate(str(no))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (
            {"filters": [{"kind": "selection", "when": {"predicted": "yes"}, "keep": 0}]},
            "no chance",
        ),
        ({"filters": [{"kind": "selection", "when": {"class": "yes"}, "keep": 0.5}]}, "more than"),
        ({"active": {"strategy": "random", "budget": 0.5}}, "a strategy"),
        ({"verification": {"mean": 10 * N_ROWS}}, "too few labels"),
        ({"verification": {"mean": N_ROWS - 10}}, "few labels|rarer class"),
        (
            {
                "learner": "latest-label",
                "stream": {"synthetic": "loans", "examples": 99},
                "verification": {"mean": 9},
                "metrics": {"estimate": True},
            },
            "no probabilities",
        ),
    ],
)
def test_where_nothing_can_be_estimated_the_reading_says_why(changes, reason):
    found = reading(run(**simulated(**changes)))
    assert found.value.isna().tolist() == [True]
    assert found.reason.str.contains(reason).all()


def test_a_log_with_labels_still_out_is_estimated_unasked():
    frame = world()
    evaluation = elise.evaluate(
        frame, time="t", class_="y", label_time="back", score="p", as_of=N_ROWS, base=":memory:"
    )
    true = ((frame.p >= 0.5) == (frame.y == "yes")).mean()
    assert evaluation.outcomes[0].value("accuracy", "estimated") == pytest.approx(true, abs=0.005)
    assert "young examples included, the accuracy is estimated at" in evaluation.verdict


def test_a_simulation_is_estimated_as_it_is_played_only_on_request():
    def plan(**changes):
        return build_plan(load_scenario("loans", changes))

    assert not is_estimated(plan())
    assert is_estimated(plan(**{"metrics.estimate": True}))


SLOW_YES = {"when": {"class": "yes"}, "distribution": "exponential", "mean": 400}


@pytest.mark.parametrize(
    "changes",
    [
        {"until": 3900},
        {"filters": [{"kind": "trackability", "when": {"predicted": "no"}, "keep": 0.6}]},
        {
            "verification": {"distribution": "never", "cases": [SLOW_YES]},
            "provisional": {"after": 10, "assume": "no"},
        },
    ],
)
def test_a_stored_simulation_gives_the_same_estimate_unasked(changes):
    asked = simulated(**changes)
    unasked = asked | {"metrics": {"costs": asked["metrics"]["costs"]}}

    one, two = (reading(run(**each))[["value", "low", "high"]] for each in (asked, unasked))

    assert one.value.notna().all()
    pd.testing.assert_frame_equal(one, two, rtol=1e-3)


def one_sided():
    frame = world().assign(back=lambda rows: rows.back.where(rows.y == "yes")).drop(columns="y")
    stream = {"file": frame, "time": "t", "positive_time": "back", "score": "p"}
    return {"seed": 1, "stream": stream | {"horizon": 1200, "as_of": N_ROWS}, "learner": "score"}


@pytest.mark.parametrize(
    "scenario", [simulated(metrics={}), logged(world(), as_of=N_ROWS), one_sided()]
)
def test_over_time_old_windows_are_exact_and_the_windows_add_up_to_the_run(scenario):
    result, frame = run(**scenario), world()

    windows = result.metrics_over_time(every=500).query("reading == 'estimated'")

    found = windows.query("metric == 'accuracy'")
    truths = ((frame.p >= 0.5) == (frame.y == "yes")).groupby((frame.t - 1) // 500).mean()
    assert found.rows.tolist() == [500] * 8
    for column in ("low", "value", "high"):
        assert found[column][:5].tolist() == pytest.approx(truths[:5].tolist())
    assert found.low.iloc[-1] < truths.iloc[-1] < found.high.iloc[-1] < found.low.iloc[-1] + 0.15
    assert found.value.mean() == pytest.approx(reading(result).value["accuracy", ""], abs=0.001)


def test_runs_are_compared_on_an_estimate_or_told_how_to_get_one():
    result = run(**simulated())
    found = read_scores(result.store, stored_runs(result.store), "estimated_log_loss")
    assert found.values.tolist() == [reading(result).value["log_loss", ""]]
    assert found.lower_is_better
    result = run(**simulated(metrics={}))
    unasked = read_scores(result.store, stored_runs(result.store), "estimated_log_loss")
    assert unasked.values.tolist() == pytest.approx(found.values.tolist())
    result = run(**simulated(metrics={}, record="summary"))
    with pytest.raises(EliseError, match=r"metrics\.estimate = true"):
        read_scores(result.store, stored_runs(result.store), "estimated_log_loss")
