"""A finished run holds no memory. Full collections are rare, so a study would pile it up."""

import gc
import weakref

import pytest

from elise.lifecycle.engine import LifeCycle
from elise.scenario.playing import plan_of
from elise.scenario.scenario import Scenario

DETECTOR = {"detector": "river.drift:ADWIN"}


@pytest.mark.parametrize(
    "tables",
    [
        {"learner": "parzen", "active": {"strategy": "pal", "forget": True}},
        {"learner": "majority", "episodes": {"every": 50}},
        {"learner": "majority", "episodes": {"every": 20}, "until": 50},
        {"learner": "sklearn.naive_bayes:GaussianNB", "episodes": {"every": 50}},
        {"learner": "river.naive_bayes:GaussianNB", "metrics": {"fading": 0.9}},
        {"learner": "river.naive_bayes:GaussianNB", "active": {"strategy": "split"}} | DETECTOR,
        {"learner": "river.naive_bayes:GaussianNB", "metrics": {"reevaluate": 2}},
        {"learner": "sklearn.naive_bayes:GaussianNB", "episodes": {"every": 50}} | DETECTOR,
    ],
)
def test_a_run_is_freed_without_the_garbage_collector(tables):
    stream = {"generator": "river.datasets.synth:SEA", "examples": 100}
    scenario = Scenario(stream=stream, verification=5, **tables)
    LifeCycle(plan_of(scenario)).run()  # compiling and importing may hold on to the first
    plan = plan_of(scenario)
    parts = [weakref.ref(part) for part in (plan, plan.learner)]

    gc.disable()
    try:
        LifeCycle(plan).run()
        del plan
        assert [part() for part in parts] == [None, None]
    finally:
        gc.enable()
