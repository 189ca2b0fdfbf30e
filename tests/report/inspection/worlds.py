"""Small scenarios that between them use every kind of feedback."""

import numpy as np
import pandas as pd

from tests.lifecycle.support import log

DRIFTS = {
    "stream": {
        "universes": ["u1", "u2", "u3"],
        "drift_points": [401, 801],
        "initial": 300,
        "examples": 1200,
    },
    "verification": {"distribution": "exponential", "mean": 150},
    "learner": {"name": "cd3"},
    "episodes": {"every": 100, "test": 300},
}
LOANS = {
    "stream": {"synthetic": "loans", "initial": 100, "examples": 700},
    "verification": {"distribution": "exponential", "mean": 60, "round": True},
    "learner": {"name": "tree"},
    "episodes": {"every": 50, "test": 0},
}
FEEDBACK = {
    "plain": {},
    "window": {"learner": {"name": "tree", "window": 120}},
    "window of examples": {"learner": {"name": "cd3", "window_examples": 150}},
    "maturity": {"learner": {"name": "tree", "mature_after": 80}},
    "provisional": {"provisional": {"after": 30, "assume": "repaid"}, "learner": {"name": "cd3"}},
    "noise": {"noise": [{"rate": 0.2}], "provisional": {"after": 40, "assume": "repaid"}},
    "weights": {
        "filters": [{"kind": "selection", "when": {"predicted": "default"}, "keep": 0.3}],
        "learner": {"name": "tree", "weighted": True},
    },
    "untrackable": {"filters": [{"kind": "trackability", "keep": 0.6}], "administration": 7},
    "review": {"review": {"top": 5, "per": 25, "score": "default", "staff": 1, "service": 3}},
    "threshold": {"metrics": {"positive": "default", "threshold": 0.2, "score_from": 100}},
    "strategy": {"active": {"strategy": "random", "budget": 0.3, "offered": 0.8}},
    "instant": {"instant": True, "learner": {"name": "tree", "mature_after": 80}},
}

# Episodes fall at 1, 3, 5, 7 and 9. The label of example 5 never comes.
BY_HAND = {
    "stream": log("abbaab", [1, 2, 3, 4, 5, 6], [2, 8, 3, 6, None, 6.5]),
    "learner": {"name": "latest-label"},
    "episodes": {"every": 2},
}


def dated_log(n_rows=300):
    """Orders of March 2024 with gaps among the attributes, and labels that are not back yet."""
    rng = np.random.default_rng(1)
    ordered = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(n_rows) // 2 * 3, "h")
    frame = pd.DataFrame(
        {
            "amount": rng.normal(50, 20, n_rows),
            "shop": rng.choice(["north", "east", "west"], n_rows),
            "ordered": ordered,
            "settled": ordered + pd.to_timedelta(rng.integers(0, 30, n_rows) * 3, "h"),
        }
    )
    risky = (frame["amount"] + rng.normal(0, 10, n_rows) > 60) | (frame["shop"] == "west")
    frame["outcome"] = np.where(risky, "returned", "kept")
    for name in ("amount", "shop", "settled"):
        frame[name] = frame[name].mask(rng.random(n_rows) < 0.1)
    return {"file": frame, "class": "outcome", "time": "ordered", "label_time": "settled"}


DATED = {
    "stream": dated_log() | {"drift_points": ["2024-03-10"]},
    "learner": {"name": "cut-tree", "window": "10d"},
    "episodes": {"every": "1d"},
}
