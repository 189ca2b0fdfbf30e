import numpy as np
import pandas as pd
import pytest

import elise


@pytest.fixture
def blobs():
    """Make a stream of three overlapping classes whose centres swap half way."""

    def make(n_rows=400, n_classes=3, seed=0):
        rng = np.random.default_rng(seed)
        classes = rng.integers(n_classes, size=n_rows)
        centres = (classes + (np.arange(n_rows) > n_rows / 2)) % n_classes
        return pd.DataFrame(
            {
                "x": centres + rng.normal(0, 0.5, n_rows),
                "y": rng.normal(0, 1, n_rows),
                "class": [f"c{class_}" for class_ in classes],
            }
        )

    return make


@pytest.fixture
def play():
    """Play a stream with a strategy, and return its examples."""

    def play(stream, latency=20, learner=None, tables=None, **active):
        scenario = {
            "stream": stream if isinstance(stream, dict) else {"file": stream},
            "learner": learner or {"name": "parzen", "window": 100},
            "active": {"budget": 0.2} | active,
        }
        if latency is not None:
            constant = {"distribution": "constant", "mean": latency}
            scenario["verification"] = latency if isinstance(latency, dict) else constant
        return elise.run(scenario | (tables or {}), base=":memory:").examples

    return play
