"""Alarms and re-evaluations, as a comparison and a report show them."""

import numpy as np
import pandas as pd
import pytest

import elise
from elise.core.errors import EliseError


class AtLabel:
    def __init__(self, number):
        self.left, self.drift_detected = number, False

    def update(self, error):
        self.left -= 1
        self.drift_detected = self.left == 0


@pytest.fixture(scope="module")
def result(play):
    """One alarm each, before the drift at 501 or after it."""
    detectors = [
        {"name": AtLabel, "number": number, "on_alarm": "nothing", "label": label}
        for label, number in {"early": 100, "late": 600}.items()
    ]
    changes = {"stream.drift_points": [501], "episodes.test": 0, "metrics.reevaluate": 2}
    return play(changes | {"repeats": 2, "sweep": {"detector": [False, *detectors]}})


def test_a_comparison_has_the_alarms_of_each_detector(result):
    compared, alarm_at = result.compare(), result.alarms["at"].max()

    assert compared.methods == ["no detector", "early", "late"]
    assert compared.detections.fillna(-1).to_dict("split")["data"] == [
        [1, -1, 1, 1],
        [1, alarm_at - 501, 0, 0],
    ]
    assert "Drift detectors" in result.report(None).html


def test_a_missed_drift_counts_as_the_longest_delay(result):
    compared = result.compare(metric="detection_delay")

    assert compared.ranks[["method", "mean"]].to_numpy().tolist() == [
        ["late", result.alarms["at"].max() - 501],
        ["early", 1000 - 501],
    ]
    assert "Of 4 drifts, 2 went undetected" in compared.to_markdown()


def test_alarms_are_marked_in_the_colour_of_their_line(result):
    lines = result.plot.accuracy().axes[0].lines

    ticks = [line for line in lines if line.get_marker() == "|"]
    assert [at for line in ticks for at in line.get_xdata()] == sorted(result.alarms["at"])
    assert [line.get_color() for line in ticks] == [line.get_color() for line in lines[1:3]]


def test_a_metric_is_shown_against_the_bin_of_the_wait(result):
    stored = result.where(detector="late").reevaluations.query("metric == 'kappa'")
    means = stored.groupby("bin")["value"].mean().tolist()

    drawn = result.plot.reevaluation("kappa").axes[0].lines[-1]

    assert drawn.get_ydata() == pytest.approx(means)
    assert result.compare(metric="kappa").reevaluations.loc["late"].tolist() == pytest.approx(means)
    with pytest.raises(EliseError, match="re-evaluated on cost"):
        result.plot.reevaluation("cost")


def test_recall_during_the_wait_is_that_of_the_positive_class():
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    frame = pd.DataFrame({"x": x, "y": np.where(x + rng.normal(size=300) > 1, "yes", "no")})
    scenario = {"stream": frame, "learner": "tree", "verification": 20}
    result = elise.run(scenario, set={"metrics.reevaluate": 2}, base=":memory:")
    stored = result.reevaluations.query("metric == 'recall' and `class` == 'yes'")

    drawn = result.plot.reevaluation("recall").axes[0].lines[-1]

    assert drawn.get_ydata() == pytest.approx(stored["value"].tolist())
