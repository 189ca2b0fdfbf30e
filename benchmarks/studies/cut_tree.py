"""The cut beside other learners: python -m benchmarks.studies.cut_tree [PART]...

docs/trees.md quotes its tables. The parts `real` and `river` read the folder in ELISE_DATA.

- `targets`: test accuracy under abrupt drift, on 10 triples of universes times 10 streams, beside a
  tree that is told the drift points. None of the triples was used in designing the cut.
- `feedback`: 12,000 synthetic loans under nine kinds of uneven feedback. False cuts are counted in
  100 runs of each without drift. In 20 more, a drift is found if a cut falls within 500 of it.
- `worlds`: prequential accuracy in the built-in drift scenarios, on 2 triples times 10 streams.
- `real`: prequential accuracy on electricity, weather, taxis and flights, with about 50 refits.
  Columns that are known only with the label are left out.
- `river`: River's HoeffdingAdaptiveTreeClassifier and ARFClassifier with their defaults, on 2
  triples times 1 stream and on real streams. They learn from each label as it comes. Each learner
  is scored from its first prediction, which for River's comes up to 1,000 rows sooner.
"""

import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.studies.repeated import curves, cuts, over_triples, print_table, run
from elise.learners.trees.plain import PlainTree

TRIPLES = range(101, 111)  # none of these was used in designing the cut
CASES = {
    "two-drifts": ({}, [3001, 6001]),
    "one-drift": ({"verification": 500}, [4501]),
    "no-drift": ({"verification": 0}, []),
}


class ToldTheDrifts(PlainTree):
    """The same tree, on exactly the arrived examples of the newest universe that has any."""

    def __init__(self, drift_points):
        super().__init__()
        self.starts = np.array([0, *drift_points])

    def learn(self, batch):
        examples = batch.base.examples()
        times = examples.classified_at
        kept = times >= self.starts[self.starts <= times.max()].max()
        columns = examples.features, examples.classes, examples.weights
        self.tree = self.grower.grow(*(column[kept] for column in columns))


def window(size, criterion="gain-ratio"):
    return {"name": "tree", "window_examples": size, "criterion": criterion}


def mean_and_final(scenario, learner, triples=TRIPLES, n_streams=10):
    changes, drift_points = CASES[scenario]
    if learner is ToldTheDrifts:
        learner = {"name": learner, "drift_points": drift_points}
    changes = changes | {"learner": learner, "until": 22001}
    curve = curves(over_triples(scenario, changes, triples, n_streams)).mean()
    return curve.mean(), curve.iloc[-1]


def targets():
    learners = {
        "`cd3`": "cd3",
        "`cd3-latency`": "cd3-latency",
        "`tree`, latest 1,000, gain": window(1000, "gain"),
        "`tree`, latest 2,000, gain": window(2000, "gain"),
        "`tree`, latest 2,000": window(2000),
        "`cut-tree`": "cut-tree",
        "`tree`, told the drift points": ToldTheDrifts,
        "`cut-tree`, averaged": {"name": "cut-tree", "averaged": True},
    }
    rows = (
        (label, *("{:.2f} / {:.2f}".format(*mean_and_final(case, learner)) for case in CASES))
        for label, learner in learners.items()
    )
    print_table(["mean / final", *CASES], rows)


def exponential(mean):
    return {"distribution": "exponential", "mean": mean}


def delayed(delay, when, special):
    return {"verification": delay | {"cases": [special | {"when": when}]}}


def filtered(keep, when):
    return {"filters": [{"kind": "trackability", "when": when, "keep": keep}], "verification": 200}


DEFAULT, LARGE = {"class": "default"}, {"attributes": {"amount": {"min": 10_000}}}
FEEDBACK = {
    "defaults after 300, others after 3,000": delayed({"mean": 3000}, DEFAULT, {"mean": 300}),
    "defaults after 3,000, others after 300": delayed({"mean": 300}, DEFAULT, {"mean": 3000}),
    "exponential: defaults 300, others 3,000": delayed(
        exponential(3000), DEFAULT, exponential(300)
    ),
    "large loans after 2,000": delayed(exponential(100), LARGE, {"mean": 2000}),
    "large defaults after 2,000": delayed(exponential(100), DEFAULT | LARGE, {"mean": 2000}),
    "predicted defaults after 50, others after 2,000": delayed(
        exponential(2000), {"predicted": "default"}, {"mean": 50}
    ),
    "a fifth of repayments tracked": filtered(0.2, {"class": "repaid"}),
    "no label if predicted to default": filtered(0, {"predicted": "default"}),
    "taken as repaid after 300, corrected later": {
        "verification": exponential(1000),
        "provisional": {"after": 300, "assume": "repaid"},
    },
}


def loans(feedback, repeats, drift_points=(), learner="cut-tree"):
    stream = {"synthetic": "loans", "initial": 1000, "examples": 12_000}
    scenario = FEEDBACK[feedback] | {
        "stream": stream | {"drift_points": list(drift_points)},
        "episodes": {"every": 500, "test": 2000 if drift_points else 0},
        "until": 12_001,
    }
    return run(scenario, {"learner": learner, "repeats": repeats, "seed": 101})


def feedback():
    def row(name):
        false_cuts = sum(map(bool, cuts(loans(name, 100))))
        drifting = [loans(name, 20, [4001], learner) for learner in ("cut-tree", "tree")]
        found = sum(any(abs(cut - 4001) < 500 for cut in made) for made in cuts(drifting[0]))
        after = (curves([result]).mean().loc[4501:].mean() for result in drifting)
        return name, false_cuts, found, *after

    header = ["feedback", "false cuts in 100", "drifts found in 20", "`cut-tree`", "`tree`"]
    print_table(header, map(row, FEEDBACK))
    results = over_triples("no-drift", {"learner": "cut-tree", "episodes.test": 0}, TRIPLES, 30)
    print("False cuts in 300 runs of no-drift:", sum(bool(c) for r in results for c in cuts(r)))


OURS = {
    "`cd3`": "cd3",
    "`cd3-latency`": "cd3-latency",
    "`tree`": "tree",
    "latest 2,000": window(2000),
    "`cut-tree`": "cut-tree",
}
RIVER = {
    "adaptive tree": "river.tree:HoeffdingAdaptiveTreeClassifier",
    "adaptive forest": "river.forest:ARFClassifier",
}
WORLDS = {
    "two drifts": ("two-drifts", {}),
    "gradual": ("gradual-drift", {}),
    "partial, 30%": ("partial-drift", {}),
    "partial, 10%": ("partial-drift", {"stream.universes": ["u1", {"share": 0.1}]}),
    "recurring": ("recurring-concepts", {}),
    "evolutionary": ("evolutionary-drift", {}),
    "population": ("population-drift", {}),
}


def prequential(results):
    return float(100 * np.mean([result.runs["accuracy"].mean() for result in results]))


def worlds(learners=OURS, names=WORLDS, n_streams=10, every=500):
    def accuracy(scenario, changes, learner):
        changes = changes | {"learner": learner, "episodes": {"every": every, "test": 0}}
        return prequential(over_triples(scenario, changes, TRIPLES[:2], n_streams))

    rows = (
        (name, *(accuracy(*WORLDS[name], learner) for learner in learners.values()))
        for name in names
    )
    print_table(["drift", *learners], rows)


def real_streams():
    data = Path(os.environ["ELISE_DATA"])

    def late(name, latency):
        return {"stream": {"file": data / f"streams/{name}.csv.gz"}, "verification": latency}

    def log(name, *columns, ignore=""):
        named = dict(zip(("class", "time", "label_time"), columns, strict=True))
        return {
            "stream": named | {"file": data / f"delayed/{name}.csv.gz", "ignore": ignore.split()}
        }

    return {
        "electricity, latency 0": late("electricity", 0),
        "electricity, latency 2,000": late("electricity", 2000),
        "weather, latency 0": late("noaa-weather", 0),
        "weather, latency 2,000": late("noaa-weather", 2000),
        "taxis": log(
            "taxis-nyc-2019-03",
            "payment",
            "pickup",
            "dropoff",
            ignore="distance fare tip tolls total",
        ),
        "flights": log(
            "flights-nyc-2013",
            *("status", "scheduled_departure", "actual_arrival"),
            ignore="dep_delay arr_delay air_time",
        ),
    }


def real(learners=OURS | {"`majority`": "majority"}, names=None):
    streams = real_streams()
    rows = (
        (name, *(prequential([run(streams[name], {"learner": x})]) for x in learners.values()))
        for name in names or streams
    )
    print_table(["stream", *learners], rows)


def river():
    """River is slow, so it gets fewer runs. It learns from every label as it comes."""
    worlds(RIVER, ["two drifts", "gradual", "partial, 30%", "recurring"], 1, every="label")
    real(RIVER, [name for name in real_streams() if not name.startswith(("weather", "flights"))])


PARTS = {part.__name__: part for part in (targets, feedback, worlds, real, river)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
