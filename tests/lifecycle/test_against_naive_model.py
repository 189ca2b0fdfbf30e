"""Rule 4: batch size never changes a result."""

import zlib

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lifecycle import naive
from tests.lifecycle.support import column, play, run


class Chaotic:
    """Any difference in what it is told, or when, changes its later predictions and purges."""

    def __init__(self, purges):
        self.state, self.purges = 0, purges

    def update(self, now, batch, retained):
        self.state = zlib.crc32(repr((self.state, int(now), batch, retained)).encode())
        return [id_ for id_ in retained if self.purges and (id_ + self.state) % 5 == 0]

    def predict(self, x):
        return "abc"[(self.state + int(x)) % 3]

    def learn(self, batch):
        return self.update(batch.now, batch.ids.tolist(), batch.base.examples().ids.tolist())

    def classify(self, features):
        return [self.predict(x) for x in features[:, 0]]


class Blind(Chaotic):
    """Never looks at the base, so the engine brings it up to date only after a stretch."""

    def update(self, now, batch, retained):
        return super().update(now, batch, [])

    def learn(self, batch):
        self.update(batch.now, batch.ids.tolist(), [])


@st.composite
def streams(draw):
    gaps = draw(st.lists(st.sampled_from([0, 0, 1, 1, 2, 9]), min_size=3, max_size=30))
    classes = draw(st.permutations(("abc" * 10)[: len(gaps)]))
    xs = draw(st.lists(st.integers(0, 3), min_size=len(gaps), max_size=len(gaps)))
    return [{"time": 5 + sum(gaps[: n + 1]), "x": xs[n], "y": classes[n]} for n in range(len(gaps))]


@settings(max_examples=150)
@given(
    rows=streams(),
    every=st.sampled_from(["label", "label", 1, 3, 7]),
    delays=st.lists(st.sampled_from([0, 0, 1, 2, 3, 12]), min_size=5, max_size=5),
    admin=st.sampled_from([0, 2]),
    feedback=st.sampled_from(["attribute", "predicted", "function"]),
    window=st.sampled_from([None, 4, 15]),
    learner=st.sampled_from([Chaotic(True), Chaotic(False), Blind(False)]),
    block_size=st.sampled_from([1, 4, 1000]),
)
def test_engine_equals_one_process_for_each_example(
    rows, every, delays, admin, feedback, window, learner, block_size
):
    one_sided = feedback != "attribute"

    def latency(row):
        return delays[4] if one_sided and row["predicted"] == "b" else delays[row["x"]]

    def keep(row):
        return not (one_sided and row["predicted"] == "c" and row["y"] == "a")

    def function(example, rng, predicted_class):
        return latency({"x": int(example.attributes["x"]), "predicted": predicted_class})

    cases = [{"when": {"predicted": "b"}, "mean": delays[4]}] * one_sided
    cases += [{"when": {"attributes": {"x": x}}, "mean": delays[x]} for x in range(4)]
    lost = {"kind": "trackability", "when": {"predicted": "c", "class": "a"}, "keep": 0}
    scenario = {
        "stream": {"file": pd.DataFrame(rows), "class": "y", "time": "time"},
        "verification": function if feedback == "function" else {"cases": cases},
        "administration": admin,
        "filters": [lost] * one_sided,
        "learner": {"name": learner, "window": window},
        "episodes": {"every": every},
    }

    result, _ = play(scenario, block_size)

    examples, episodes = naive.simulate(
        rows,
        type(learner)(learner.purges),
        every,
        lambda row: latency(row) + admin,
        keep,
        window or float("inf"),
    )
    for ours, theirs in (
        ("predicted_class", "predicted"),
        ("arrived_at", "arrived_at"),
        ("purged_at", "purged_at"),
    ):
        assert column(result.examples, ours) == [row[theirs] for row in examples]
    stored = result.episodes[["at", "batch_size", "retained", "purged"]]
    assert list(stored.itertuples(index=False, name=None)) == episodes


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
