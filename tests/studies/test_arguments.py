"""A whole table in `set` loses no named argument."""

import json

import numpy as np
import pandas as pd
import pytest

import elise

RNG = np.random.default_rng(1)
X, AT = RNG.normal(size=600), np.arange(600.0)
LOG = pd.DataFrame({"y": (X + RNG.normal(size=600) > 0).astype(int), "x": X, "at": AT})
LOG = LOG.assign(back=AT + 5, p=1 / (1 + np.exp(-X)), card=[f"c{n % 7}" for n in range(600)])
READ = {"class_": "y", "time": "at", "label_time": "back"}


def test_evaluate_keeps_its_arguments():
    tables = {
        "metrics": {"fading": 0.9},
        "episodes": {"test": 0},
        "stream": {"ignore": ["p"]},
        "learner": elise.Learner(window=300),
    }
    found = elise.evaluate(
        LOG, **READ, learner="majority", metric="f1", every=50, set=tables, base=":memory:"
    ).scenario
    assert (found.metrics.headline, found.metrics.fading) == ("f1", 0.9)
    assert (found.episodes.every, found.episodes.test) == (50, 0)
    assert (found.stream.time, list(found.stream.ignore)) == ("at", ["p"])
    assert (found.learner.name, found.learner.window) == ("majority", 300)


def test_a_delay_stays_under_a_table_that_refines_it():
    tables = {"verification": {"speed": 2}}
    found = elise.evaluate(
        LOG[["x", "y"]], learner="majority", delay=30, set=tables, base=":memory:"
    ).scenario
    assert (found.verification.mean, found.verification.speed) == (30, 2)


def test_monitor_keeps_its_arguments():
    tables = {"metrics": {"threshold": 0.3}, "stream": {"ignore": ["card"]}}
    found = elise.monitor(LOG, **READ, score="p", metric="recall", set=tables)
    assert (found.metric, found.findings.watch.threshold) == ("recall", 0.3)


@pytest.mark.parametrize("where", ["set", "current"])
def test_advise_keeps_its_arguments(where):
    tables = {where: {"metrics": {"threshold": 0.3}}}
    found = elise.advise(
        LOG, **READ, score="p", metric="f1", decision=[0.5], **tables, base=":memory:", jobs=1
    )
    assert (found.metric, found.current["metrics.threshold"]) == ("f1", 0.3)


def test_in_a_run_a_table_still_takes_the_place_of_the_scenarios_own():
    scenario = {
        "stream": {"file": LOG[["x", "y"]]},
        "learner": {"name": "cd3", "window": 100},
        "metrics": {"fading": 0.9},
    }
    tables = {"metrics": {"score_from": 100}, "learner": {"mature_after": 3}}
    result = elise.run(scenario, learner="majority", costs=(5, 1), set=tables, base=":memory:")
    settings = result.store.rows("SELECT settings FROM runs")[0]["settings"]
    settings = json.loads(settings)
    assert settings["learner"] == {"name": "majority", "mature_after": 3}
    assert settings["metrics"] == {"costs": [5, 1], "score_from": 100}
