import numpy as np
import pandas as pd
import pytest

from elise.active.mcpal import McPal
from elise.core.errors import EliseError
from elise.lifecycle.plan import Plan

VARIABLE = {"distribution": "uniform", "low": 0, "high": 120}  # some come too late
WRAPPERS = [(False, "none"), (True, "none"), (False, "fuzzy"), (True, "fuzzy")]


def plain_utilities(stream, examples, due_at, strategy, forget, simulate):
    """The paper's formulas, one step at a time, given which labels were bought."""
    x, y = stream[["x", "y"]].to_numpy(), np.eye(3)[stream["class"].str[1].astype(int)]
    time, n = examples.classified_at.to_numpy(), 0.2 * (100 - 60)
    offered, bought = examples.offered.to_numpy() == 1, examples.queried.to_numpy() == 1

    def gamma(rows):
        variance = x[rows].var(axis=0).sum() if rows.sum() > 1 else 0
        return variance and (n - 1) * np.log((n - 1) / 2e-12) / (4 * n * variance)

    def counts(at, rows, weights, gamma):
        return np.exp(-gamma * ((x[rows] - at) ** 2).sum(axis=1)) @ weights

    for row, now in enumerate(time):
        window = offered & (now - 100 <= time) & (time < now)
        kept = window & (time >= due_at[row] - 100) if forget else window
        known = window & bought & (due_at < now)
        own_gamma = gamma(kept if strategy == "pal" else window)
        k = counts(x[row], known & kept, y[known & kept], own_gamma)
        coming = kept & bought & (now <= due_at) & (due_at < due_at[row])
        if simulate == "fuzzy" and coming.any():
            guesses = np.array([counts(at, known, y[known], gamma(window)) + 1 for at in x[coming]])
            k = k + counts(x[row], coming, guesses / guesses.sum(axis=1)[:, None], own_gamma)
        if strategy == "pal":
            yield McPal(3, 0.001).gain(k)
        else:
            yield 1 - (k.max() / k.sum() if k.sum() else 1 / 3)


class DueAt:
    def utility(self, x, view):
        return view.due_at


@pytest.mark.parametrize(("forget", "simulate"), WRAPPERS)
@pytest.mark.parametrize("strategy", ["pal", "var-uncertainty"])
def test_utilities_equal_the_plain_formulas(play, blobs, strategy, forget, simulate):
    stream = blobs()
    due_at = play(stream, VARIABLE, strategy=DueAt).utility.to_numpy()

    examples = play(
        stream, VARIABLE, strategy=strategy, offered=0.7, forget=forget, simulate=simulate
    )

    expected = list(plain_utilities(stream, examples, due_at, strategy, forget, simulate))
    np.testing.assert_allclose(examples.utility, expected, rtol=0, atol=1e-12)


class Total:
    def utility(self, x, view):
        return view.counts(x).sum()


def totals(play, times=range(1, 9), learner=None, tables=None, latency=2, **wrappers):
    """Every label is bought and all rows are alike, so a count is a number of labels."""
    stream = pd.DataFrame({"t": list(times), "x": 0.0, "class": ["a", "b"] * 4})
    learner = learner or {"name": "parzen", "window": 4}
    examples = play(
        {"file": stream, "time": "t"}, latency, learner, tables,
        strategy=Total, budget=1.0, **wrappers,
    )  # fmt: skip
    return examples.utility.round(9).tolist()


def test_wrappers_on_a_stream_worked_by_hand(play):
    # At time 8, labels 4 and 5 are known and 6 and 7 are out. At time 10 the window starts at 6.
    assert totals(play) == [0, 0, 0, 1, 2, 2, 2, 2]
    assert totals(play, forget=True) == [0] * 8
    assert totals(play, simulate="fuzzy") == [0, 1, 2, 3, 4, 4, 4, 4]
    assert totals(play, forget=True, simulate="bagging") == [0, 1, 2, 2, 2, 2, 2, 2]


def test_forgetting_in_a_window_of_rows_makes_room_for_the_coming_labels(play):
    learner = {"name": "parzen", "window_examples": 4}

    assert totals(play, learner=learner) == [0, 0, 0, 1, 2, 3, 4, 4]
    assert totals(play, learner=learner, forget=True) == [0, 0, 0, 1, 1, 1, 1, 1]


def test_labels_bought_at_the_same_time_are_simulated(play):
    assert totals(play, times=[1] * 4 + [9] * 4, simulate="fuzzy") == [0, 1, 2, 3] * 2


def test_with_periodic_episodes_wrappers_look_to_the_episode_that_learns_the_label(play):
    periodic = {"tables": {"episodes": {"every": 4}}, "latency": 0}  # episodes at 1, 5 and 9

    assert totals(play, **periodic) == [0, 0, 0, 0, 4, 4, 4, 4]
    assert totals(play, **periodic, simulate="fuzzy") == [0, 1, 2, 3, 4, 5, 6, 7]
    assert totals(play, **periodic, forget=True, simulate="fuzzy") == [0, 1, 2, 3] * 2


@pytest.mark.parametrize("strategy", ["pal", "split"])
@pytest.mark.parametrize("simulate", ["bagging", "fuzzy"])
def test_without_latency_no_wrapper_changes_anything(play, blobs, strategy, simulate):
    wrapped = play(blobs(), 0, strategy=strategy, forget=True, simulate=simulate)

    assert wrapped.equals(play(blobs(), 0, strategy=strategy))


def test_more_bags_come_closer_to_fuzzy_labels(play, blobs):
    class FirstCount:
        def utility(self, x, view):
            return view.counts(x)[0]

    def counts(**simulating):
        return play(blobs(120), strategy=FirstCount, budget=1.0, **simulating).utility

    errors = [
        (counts(simulate="bagging", bags=n) - counts(simulate="fuzzy")).std() for n in (1, 49)
    ]

    assert errors[0] / errors[1] == pytest.approx(7, rel=0.4)


def test_priors_are_settings(play, blobs):
    assert play(blobs(n_classes=2), pal_prior=1.0).utility[0] == pytest.approx(1 / 6)

    class Lead:
        def utility(self, x, view):
            return view.counts(x)[0] - view.counts(x)[1]

    stream = pd.DataFrame({"x": 0.0, "class": ["a", "b", "b"]})
    examples = play(stream, 1, strategy=Lead, budget=1.0, simulate="fuzzy", simulation_prior=2.0)
    assert examples.utility[2] == pytest.approx(1 + (3 - 2) / 5)


@pytest.mark.parametrize("latency", [100, 150])
def test_latency_at_or_above_the_window_leaves_the_learner_cold(play, blobs, latency):
    examples = play(blobs(), latency, forget=True, simulate="fuzzy")

    assert examples.predicted_class.isna().all()
    assert examples.queried.sum() == pytest.approx(80, abs=1)


@pytest.mark.parametrize("strategy", ["pal", "var-uncertainty"])
def test_one_class_is_always_predicted_and_never_worth_a_label(play, blobs, strategy):
    examples = play(
        {"file": blobs(n_classes=1), "class": "class"},
        strategy=strategy,
        forget=True,
        simulate="bagging",
    )

    assert set(examples.predicted_class.dropna()) == {"c0"}
    assert set(examples.utility) == {0}


def test_constant_attribute_changes_nothing(play, blobs):
    stream, wrappers = blobs(), {"forget": True, "simulate": "fuzzy"}
    padded = stream.copy()
    padded.insert(0, "constant", 1.7e9 + 0.1)

    assert play(padded, **wrappers).equals(play(stream, **wrappers))


def test_fifty_classes_give_finite_utilities(play, blobs):
    examples = play(blobs(n_classes=50), forget=True, simulate="bagging")

    assert examples.utility.between(0, 1).all()
    assert examples.queried.sum() == pytest.approx(80, abs=8)


def test_only_offered_examples_that_pass_the_filters_are_bought_and_budgeted(play, blobs):
    stream = {"file": blobs(3000).assign(asked=[1, 1, 0] * 1000), "class": "class"}
    rule = {"kind": "selection", "when": {"predicted": "c1"}, "keep": 0.0}

    examples = play(stream, tables={"filters": [rule]}, offered="asked")

    eligible = (examples.example_id % 3 > 0) & (examples.predicted_class != "c1")
    assert not examples.queried[~eligible].any()
    assert examples.queried[eligible].mean() == pytest.approx(0.2, abs=0.01)


def test_dated_log_gives_the_result_of_the_same_log_in_plain_numbers(play, blobs):
    rng = np.random.default_rng(1)
    hours = np.sort(rng.integers(300, size=400))
    times = {"at": hours, "back": hours + rng.integers(40, size=400)}
    dates = {name: pd.Timestamp(2024, 1, 1) + pd.to_timedelta(h, "h") for name, h in times.items()}

    def played(columns, window):
        stream = {
            "file": blobs().assign(**columns),
            "class": "class",
            "time": "at",
            "label_time": "back",
        }
        learner = {"name": "parzen", "window": window}
        return play(stream, None, learner, forget=True, simulate="fuzzy")

    plain, dated = played(times, 128), played(dates, "128h")

    assert dated.queried.equals(plain.queried)
    assert dated.predicted_class.equals(plain.predicted_class)


def test_lifetime_weighs_a_utility_by_the_labels_time_in_the_window(play, blobs):
    life = (100 - play(blobs(), VARIABLE, strategy=DueAt).utility + np.arange(1, 401)).clip(0)

    plain, weighed = (play(blobs(), VARIABLE, budget=1.0, lifetime=p).utility for p in (0, 2))

    np.testing.assert_allclose(weighed, plain * (life / life.cummax()).fillna(0) ** 2, atol=1e-12)


def test_lifetime_needs_a_window_of_time(play, blobs):
    with pytest.raises(EliseError, match="no window of time"):
        play(blobs(), learner={"name": "parzen", "window_examples": 50}, lifetime=8)


def test_wrappers_work_beside_a_function_as_a_filter(play, blobs):
    class Wait:
        def utility(self, x, view):
            return view.due_at - view.now

    rule = {"kind": "trackability", "keep": lambda examples, rng: 1.0}

    examples = play(blobs(), tables={"filters": [rule]}, strategy=Wait, forget=True)

    assert examples.utility[50:].to_numpy() == pytest.approx(20)


@pytest.mark.parametrize("learner", ["parzen", "tree"])
def test_batch_size_changes_no_result(play, blobs, monkeypatch, learner):
    by_class = VARIABLE | {"cases": [{"when": {"class": "c1"}, "mean": 30}]}

    def played(block_size):
        monkeypatch.setattr(Plan, "block_size", block_size)
        windowed = {"name": learner, "window": 100}
        return play(blobs(200), by_class, windowed, offered=0.8, forget=True, simulate="bagging")

    assert played(7).equals(played(1000))
