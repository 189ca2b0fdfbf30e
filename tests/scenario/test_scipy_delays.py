"""Delays from SciPy's families, by name."""

import numpy as np
import pandas as pd
import pytest

import elise
from elise.core.seeds import Seeds
from elise.scenario.planning import build_stream
from elise.scenario.world import World

DAY = 86_400
DRAWS = np.array([0.1, 0.4, 0.6, 0.9])


def source(table, dated=False):
    times = pd.date_range("2024-01-01", periods=2) if dated else [1, 2]
    frame = pd.DataFrame({"t": times, "x": [0.5, 1.5], "y": ["a", "b"]})
    stream = build_stream(elise.Scenario(stream={"file": frame, "time": "t"}))
    return elise.Delay(**table).source(World(stream, Seeds(1), False), "verification")


@pytest.mark.parametrize(
    ("table", "dated", "delays", "mean"),
    [
        ({"distribution": "randint", "low": 2, "high": 6}, False, [2, 3, 4, 5], 3.5),
        # A geometric count with p = 1/2 is at most 1, 2, 3, 4 with chance 1/2, 3/4, 7/8, 15/16.
        (
            {"distribution": "geom", "p": 0.5, "scale": 10, "loc": 0.5},
            False,
            [10.5, 10.5, 20.5, 40.5],
            20.5,
        ),
        ({"distribution": "geom", "p": 0.5, "scale": "1d", "loc": "2d"}, True, [3, 3, 4, 6], 4),
        ({"distribution": "expon", "scale": pd.Timedelta(days=2)}, True, -2 * np.log(1 - DRAWS), 2),
        ({"distribution": "powerlaw", "a": np.int64(1), "scale": np.int64(8)}, False, 8 * DRAWS, 4),
    ],
)
def test_a_family_takes_its_shapes_a_scale_and_a_shift(table, dated, delays, mean):
    found, unit = source(table, dated), DAY if dated else 1

    assert found.quantile(DRAWS) / unit == pytest.approx(delays)
    assert found.mean / unit == pytest.approx(mean)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"distribution": "randint", "low": 2}, "needs high"),
        ({"distribution": "randint", "low": 6, "high": 2}, "not defined"),
        ({"distribution": "randint", "low": "2d", "high": "6d"}, "low should be a number"),
        ({"distribution": "poisson", "mu": [1, 2]}, "not defined"),
        ({"distribution": "poisson", "mu": 1, "scale": 0}, "not defined"),
    ],
)
def test_a_family_that_cannot_be_drawn_from_is_refused(table, message):
    with pytest.raises(elise.EliseError, match=message):
        source(table)
