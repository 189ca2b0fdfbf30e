import numpy as np
import pandas as pd
import pytest

import elise

HOSTILE = ["<script>alert(1)</script>", 'a"b', "$x_$", "[red]", "=1+1", "_under", "数据"]
LINE = {
    "name": "line",
    "stream": {"synthetic": "line", "examples": 1000},
    "verification": {"distribution": "constant", "mean": 100},
    "learner": {"name": "parzen", "window": 250},
    "episodes": {"every": 50, "test": 500},
}


def run(scenario, **options):
    return elise.run(scenario, **{"base": ":memory:", "jobs": 1} | options)


@pytest.fixture(scope="session")
def play():
    """Run a small drifting stream, with changes by dotted keys."""
    return lambda changes=None, **options: run(LINE, set=changes, **options)


@pytest.fixture(scope="session")
def hostile_names():
    return HOSTILE


@pytest.fixture(scope="session")
def one_run():
    return run("two-drifts", set={"episodes.test": 1000})


@pytest.fixture(scope="session")
def nineteen():
    """The 19 algorithms of Pham et al., at two latencies."""
    wrappers = [
        {"forget": f, "simulate": s} for f in (False, True) for s in ("none", "bagging", "fuzzy")
    ]
    algorithms = [{"strategy": "random"}]
    algorithms += [
        {"strategy": s} | w for s in ("var-uncertainty", "split", "pal") for w in wrappers
    ]
    sweep = {"active": algorithms, "active.budget": [0.1], "verification.mean": [0, 60]}
    changes = {"stream.examples": 300, "learner.window": 100, "episodes": {"test": 0}}
    return run(LINE, set=changes | {"name": "nineteen", "repeats": 6, "sweep": sweep})


@pytest.fixture(scope="session")
def hostile_log():
    """A date-time log with every kind of feedback, in which no name can be trusted."""
    rng, n_rows = np.random.default_rng(0), 600
    times = pd.date_range("2024-01-01", periods=n_rows, freq="4h")
    log = pd.DataFrame(
        {
            "at": times,
            "back": times + pd.to_timedelta(rng.exponential(5, n_rows), "D").round("s"),
            "$x_$ </svg><script>": rng.normal(size=n_rows),
            "class": rng.choice(HOSTILE, n_rows),
        }
    )
    scenario = {
        "name": "</title><script>alert('name')</script> $x_$",
        "stream": {"file": log, "time": "at", "label_time": "back", "class": "class"},
        "learner": {"name": "parzen", "window": "20d"},
        "active": {"strategy": "random", "budget": 0.5},
        "noise": {"rate": 0.1},
        "provisional": {"after": "12h", "assume": HOSTILE[0]},
        "metrics": {"costs": {HOSTILE[1]: {HOSTILE[0]: 5}}},
        "review": {"staff": 1, "service": {"distribution": "exponential", "mean": "7h"}},
        "record": "examples",
        "sweep": {
            "learner": [
                {"name": "parzen", "window": f"{days}d", "label": name}
                for days, name in zip((10, 20, 30), HOSTILE[:3], strict=True)
            ]
        },
    }
    return run(scenario)
