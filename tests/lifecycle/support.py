"""Small streams and learners whose behaviour can be worked out on paper."""

from dataclasses import replace

import pandas as pd

import elise
from elise.api.result import Result
from elise.base.store import Store
from elise.lifecycle.engine import LifeCycle
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_plan
from elise.scenario.playing import settings_json


def log(classes, times=None, label_times=None, **more):
    """A [stream] table whose one attribute, x, is the example's id."""
    columns = {"x": [float(n) for n in range(1, len(classes) + 1)], "y": list(classes)}
    table = {"class": "y"}
    for key, values in (("time", times), ("label_time", label_times)):
        if values is not None:
            columns[key], table[key] = values, key
            table["keep"] = ["x"]
    return table | {"file": pd.DataFrame(columns)} | more


def run(**scenario):
    return elise.run(scenario, base=":memory:")


def play(scenario, block_size=None, repeat=0):
    """Return the result and the learner, which `elise.run` would not hand back."""
    loaded = load_scenario(scenario)
    plan = build_plan(loaded, repeat)
    store = Store(":memory:")
    record = LifeCycle(replace(plan, block_size=block_size or plan.block_size)).run()
    record.run |= {"seed": loaded.seed, "settings": settings_json(loaded)[0]}
    return Result(store, store.add_runs([record])), plan.learner


def column(frame, name):
    return [None if pd.isna(value) else value for value in frame[name]]


class Diary:
    """Writes down every call, and predicts the class that it learned last."""

    def __init__(self):
        self.calls = []

    def learn(self, batch):
        self.calls.append(("learn", batch.now, batch.ids.tolist()))
        self.last = batch.classes[-1]

    def classify(self, features):
        self.calls.append(("classify", features[:, 0].tolist()))
        return [self.last] * len(features)

    def batches(self):
        return [call[1:] for call in self.calls if call[0] == "learn"]
