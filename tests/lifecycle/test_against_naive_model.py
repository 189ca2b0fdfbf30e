"""Rule 4: batch size never changes a result."""

import random
import zlib
from math import inf

import numpy as np
import pandas as pd
import pytest

from tests.lifecycle import naive
from tests.lifecycle.support import column, play, run

DELAYS = [0, 0, 1, 2, 3, 12]
CHANCES = [(0.5, 0.25, 0.25), (0.125, 0.5, 0.375), (0.25, 0.125, 0.625), (0.375, 0.375, 0.25)]


class Chaotic:
    """Any difference in what it is told, or when, changes its later predictions and purges."""

    def __init__(self, purges, threshold=None):
        self.state, self.purges, self.threshold = 0, purges, threshold

    def update(self, now, batch, retained):
        self.state = zlib.crc32(repr((self.state, int(now), batch, retained)).encode())
        return [id_ for id_, _ in retained if self.purges and (id_ + self.state) % 5 == 0]

    def predict(self, x):
        """Return the class, and the probability of b. Only the naive model sets `threshold`."""
        class_, (a, b, c) = "abc"[(self.state + int(x)) % 3], self.probabilities([[x]])[0]
        if self.threshold is not None and b >= self.threshold:
            class_ = "b"
        elif self.threshold is not None and class_ == "b":
            class_ = "a" if a >= c else "c"
        return class_, b

    def learn(self, batch):
        kept = batch.base.examples()
        retained = list(zip(kept.ids.tolist(), kept.classes, strict=True))
        return self.update(batch.now, told(batch), retained)

    def classify(self, features):
        return [self.predict(x)[0] for x in features[:, 0]]

    def probabilities(self, features):
        return [CHANCES[(self.state // 3 + int(row[0])) % 4] for row in features]


class Blind(Chaotic):
    """Never looks at the base, so the engine brings it up to date only after a stretch."""

    def update(self, now, batch, retained):
        return super().update(now, batch, [])

    def learn(self, batch):
        self.update(batch.now, told(batch), [])


def told(batch):
    columns = batch.ids, batch.classes, batch.arrived_at.astype(int), batch.corrects
    return list(zip(*(values.tolist() for values in columns), strict=True))


class Fickle:
    """A strategy and a budget manager that go by which labels the learner holds."""

    def utility(self, x, view):
        return (x[0] + view.labelled.ids.sum()) % 3

    def query(self, utility):
        return utility > 0


class Draft:
    """One random world, written twice: as a scenario, and for the naive model."""

    def __init__(self, seed):
        self.pick = pick = random.Random(seed).choice
        times = 5 + np.cumsum([pick([0, 0, 1, 1, 2, 9]) for _ in range(pick(range(4, 30)))])
        self.rows = [
            {"time": time, "x": pick(range(4)), "y": "abc"[n] if n < 3 else pick("abc")}
            for n, time in enumerate(times.tolist())
        ]
        every, window = pick(["label", "label", "label", 1, 3, 7]), pick([None, 6, 15])
        mature_after, threshold = pick([None, None, 4]), pick([None, 0.25, 0.5])
        kind, purges = pick([(Chaotic, True), (Chaotic, False), (Blind, False)])
        self.learner = kind(purges, threshold)
        self.functions = pick([False, False, True])
        stream = {"file": pd.DataFrame(self.rows), "class": "y", "time": "time", "keep": ["x"]}
        self.scenario = {
            "stream": stream,
            "learner": {"name": kind(purges), "window": window, "mature_after": mature_after},
            "episodes": {"every": every},
            "metrics": {"positive": "b", "threshold": threshold},
            "filters": [],
        }
        self.scenario["verification"], latency = self.delay([*DELAYS, inf])
        self.world = naive.World(every, latency, window=window or inf)
        self.world.mature_after = mature_after or 0
        if pick([False, True]):
            self.scenario["administration"], self.world.admin = self.delay([0, 2])

    def delay(self, lengths):
        """Return a delay that goes by x, and perhaps by the prediction."""
        by_x, if_b = [self.pick(lengths) for _ in range(4)], self.pick([None, *lengths])

        def of_row(row):
            return if_b if if_b is not None and row["predicted"] == "b" else by_x[row["x"]]

        def function(example, rng, predicted_class):
            return of_row({"x": int(example.attributes["x"]), "predicted": predicted_class})

        cases = [] if if_b is None else [({"predicted": "b"}, if_b)]
        cases += [({"attributes": {"x": x}}, by_x[x]) for x in range(4)]
        cases = [
            {"when": when} | ({"mean": length} if length < inf else {"distribution": "never"})
            for when, length in cases
        ]
        if self.functions:  # for all examples, or for those that the first cases leave
            return {"distribution": function, "cases": cases[: self.pick([0, 2])]}, of_row
        return {"cases": cases}, of_row

    def stop(self, kind, predicted, class_):
        """Add a filter, and return it for the naive model."""

        def keep(example, rng, predicted_class):
            return predicted_class != predicted

        rule = {"when": {"predicted": predicted, "class": class_}, "keep": 0}
        if self.functions:
            rule = {"when": {"class": class_}, "keep": keep}
        self.scenario["filters"].append({"kind": kind} | rule)
        return lambda row: (row["predicted"], row["y"]) != (predicted, class_)

    def add_filters(self):
        self.world.selects = self.stop("selection", "a", "b")
        self.world.tracks = self.stop("trackability", "c", "a")

    def add_noise(self):
        self.scenario["noise"] = {"rate": 1, "when": {"predicted": "a"}, "to": "c"}
        self.world.oracle = lambda row: "c" if row["predicted"] == "a" else row["y"]

    def add_provisional(self):
        provisional = {"after": self.pick([1, 2, 5]), "assume": "a"}
        self.scenario["provisional"] = self.world.provisional = provisional

    def add_revisions(self):
        """Make the stream a log, in which an example has up to four labels, or none."""
        reports = {}
        for id_, row in enumerate(self.rows, 1):
            time, class_, reports[id_] = row["time"] + self.pick([12, 15]), row["y"], []
            for _ in range(self.pick([1, 1, 2, 3, 4] if id_ < 4 else [0, 1, 1, 2, 3, 4])):
                reports[id_].insert(0, (time, class_))
                time, class_ = time - self.pick([1, 4]), self.pick("abc".replace(class_, ""))
            if not reports[id_]:
                row["y"] = None
        events = pd.DataFrame(self.rows).drop(columns="y").assign(id=list(reports))
        lines = [(id_, *report) for id_ in reports for report in reports[id_]]
        labels = pd.DataFrame(lines, columns=["id", "at", "y"])
        self.scenario["stream"] |= {"file": events, "labels": labels, "on": "id"}
        self.scenario["stream"] |= {"label_time": "at", "horizon": 100, "as_of": 1000}
        del self.scenario["verification"]
        self.world.latency = lambda row: reports[row["id"]][-1][0] - row["time"]
        self.world.revisions = lambda row: reports[row["id"]][:-1]

    def add_reviewers(self):
        pick = self.pick
        queue = {"staff": pick([1, 2])} | pick([{}, {"longest_wait": 3}])
        review = pick([{}, queue, queue, queue | {"order": "score"}])
        review |= pick([{}, {}, {"top": 2, "per": 5}]) | {"untrackable": pick([False, True])}
        scored = "top" in review or "order" in review
        service, length = self.delay([0, 1, 2, 4])
        wanted = pick([None, None, ["b", "c"]])
        self.scenario["review"] = review | {"service": service, "score": "b" if scored else None}
        if wanted:
            self.scenario["review"]["when"] = {"predicted": wanted}

        def when(row):
            if wanted:
                return row["predicted"] in wanted
            return not scored or row["predicted"] is not None

        self.world.review = review | {"service": length, "when": when}

    def add_strategy(self):
        active = {"strategy": Fickle, "budget_manager": Fickle}
        self.scenario["active"] = active | {"budget": 0.75, "strict_budget": True}
        decisions = []

        def buys(row, retained):
            affordable = 0.75 * (len(decisions) + 1) - sum(decisions) >= 1
            decisions.append(affordable and (row["x"] + sum(retained)) % 3 > 0)
            return decisions[-1]

        self.world.buys = buys


PARTS = ("filters", "noise", "provisional", "revisions", "reviewers", "strategy")


@pytest.mark.parametrize("always", [None, *PARTS[2:]])
def test_engine_equals_one_process_for_each_example(always):
    for seed in range(40):
        check(f"{always} {seed}", always)


def check(seed, always):
    draft = Draft(seed)
    for part in PARTS:
        if part == always or draft.pick([True, False, False]):
            getattr(draft, f"add_{part}")()

    result, _ = play(draft.scenario, block_size=draft.pick([1, 4, 1000]))

    model = naive.Model(draft.rows, draft.learner, draft.world)
    examples = result.examples.rename(columns={"predicted_class": "predicted"})
    for name in ("predicted", "verified_at", "queued_at", "reviewed_at", "purged_at"):
        expected = [None if row[name] == inf else row[name] for row in model.examples]
        assert column(examples, name) == expected, (seed, name)
    assert rows_of(result.episodes, "at", "batch_size", "retained", "purged") == model.episodes
    deliveries = rows_of(result.deliveries, "example_id", "arrived_at", "class")
    assert sorted(deliveries) == sorted(model.deliveries), seed


def rows_of(frame, *names):
    return list(frame[list(names)].itertuples(index=False, name=None))


def drawn(example, rng, predicted_class):
    return rng.exponential(5 if predicted_class == "default" else 20)


RANDOM = {"distribution": "exponential", "mean": 40}
EXPLORING = {"kind": "trackability", "when": {"predicted": "default"}, "keep": 0.5}
REVIEW = {"staff": 2, "service": RANDOM | {"mean": 3}, "order": "score", "score": "default"}
WORLDS = {
    "filters and noise": {"filters": [EXPLORING], "noise": {"rate": 0.1}, "arrivals": RANDOM},
    "tied arrivals": {"arrivals": {"distribution": "exponential", "mean": 0.5, "round": True}},
    "functions": {
        "administration": lambda example, rng: rng.exponential(9),
        "filters": [EXPLORING, {"kind": "selection", "keep": lambda example, rng: rng.random()}],
    },
    "provisional labels": {"provisional": {"after": 20, "assume": "repaid"}},
    "a queue": {"review": REVIEW | {"longest_wait": 9}},
    "functions of the prediction": {
        "review": {"staff": 1, "when": {"predicted": "default"}, "service": drawn},
        "verification": {"distribution": drawn, "round": True, "trend": [[50, 1], [150, 3]]},
    },
    "two paths": {
        "review": {"top": 3, "per": 25, "score": "default", "service": 2},
        "provisional": {"after": 20, "assume": "repaid"},
    },
    "a strategy": {
        "active": {"strategy": "split", "budget": 0.3, "offered": 0.8},
        "filters": [{"kind": "selection", "keep": lambda example, rng: rng.random()}],
    },
}


@pytest.mark.parametrize("every", ["label", 30])
@pytest.mark.parametrize("world", WORLDS)
def test_random_worlds_do_not_depend_on_the_batches(world, every):
    scenario = {
        "stream": {"synthetic": "loans", "examples": 240, "initial": 30},
        "verification": RANDOM,
        "administration": {"distribution": "uniform", "low": 0, "high": 5},
        "learner": {"name": "tree", "window": 100},
        "episodes": {"every": every, "test": 0},
    } | WORLDS[world]

    def ticking(env, base):
        while True:
            yield env.timeout(7)

    whole = run(**scenario)
    for cut in (play(scenario, block_size=17)[0], run(**scenario, processes=[ticking])):
        for table in ("examples", "episodes", "deliveries", "probabilities", "curves", "metrics"):
            pd.testing.assert_frame_equal(getattr(cut, table), getattr(whole, table), rtol=1e-12)
