import numpy as np
import pandas as pd
import pytest

from elise.pending.horizon import HorizonFit, fit_horizon

N, SPAN = 20_000, 1_000


def world(means, seed=1):
    """Return events over 1,000 days, with exponential delays of a mean for each class."""
    rng = np.random.default_rng(seed)
    times, classes = rng.uniform(0, SPAN, N), rng.integers(0, len(means), N)
    return times, times + rng.exponential(np.take(means, classes)), classes


def fit(times, label_times, classes, as_of=SPAN, **keys):
    known = np.where(label_times <= as_of, label_times, np.inf)
    return fit_horizon(times, known, classes, as_of, dated=False, **keys)


@pytest.mark.parametrize("kind", ["waiting", "dropped", "some never come", "one-sided"])
def test_the_slowest_class_decides_and_labels_still_out_are_allowed_for(kind):
    times, label_times, classes = world([10, 150])
    if kind == "some never come":
        label_times[::4] = np.inf
    if kind == "one-sided":
        label_times[classes == 0] = np.inf
    rows = label_times <= SPAN if kind == "dropped" else slice(None)

    found = fit(times[rows], label_times[rows], classes[rows], one_sided=kind == "one-sided")

    # 95% are back after 150 ln 20 = 449 days. Of those that the log shows, after 370.
    assert found == HorizonFit(pytest.approx(450, abs=20), complete=False)


@pytest.mark.parametrize("one_sided", [False, True])
def test_a_log_that_ends_before_the_delays_do_is_too_short(one_sided):
    assert fit(*world([900]), one_sided=one_sided) == HorizonFit(None, complete=False)


def test_old_rows_that_all_have_labels_show_the_horizon_of_a_short_log():
    times, _, classes = world([1])

    assert fit(times, times + 700 + times % 1 * 100, classes) == HorizonFit(800, complete=False)


@pytest.mark.parametrize("seed", range(5))
def test_a_log_that_waited_for_every_label_is_complete_even_if_some_are_lost(seed):
    times, label_times, classes = world([10, 150], seed)
    as_of = label_times[1::2].max()
    label_times[::2] = np.inf

    assert fit(times, label_times, classes, as_of) == HorizonFit(
        pytest.approx(450, abs=30), complete=True
    )


def test_a_log_that_ends_with_a_batch_of_labels_is_complete():
    times, _, classes = world([1])

    assert fit(times, np.ceil(times / 50) * 50, classes) == HorizonFit(48, complete=True)


@pytest.mark.parametrize(
    ("means", "true_until"), [([100, 900], -np.inf), ([900, 900], np.inf), ([1, 1], 997)]
)
def test_the_true_reading_ends_where_the_sample_stops_being_fair(read, means, true_until):
    times, label_times, classes = world(means)
    frame = pd.DataFrame({"at": times, "known": label_times, "x": 1, "y": classes})

    stream = read(frame, time="at", label_time="known", as_of=SPAN)

    assert stream.true_until == pytest.approx(true_until, abs=0.2)
    assert stream.reading.too_short is not np.isfinite(true_until).item()
