"""The trees beside scikit-learn's. Real data comes from the folder in ELISE_DATA, if set."""

import os

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import elise
from benchmarks.studies.cut_tree import real_streams
from benchmarks.timing import Row, best_of, show
from elise.learners.trees.cd3 import CURRENT, STAMP
from elise.learners.trees.tree import Grower
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_stream


def episode_row(work, scenario, n_rows, target=2, rounds=3):
    """Fit CD3's stamped tree on the first rows, find those to purge, and classify as many."""
    stream = build_stream(load_scenario(scenario))
    examples = stream.examples(0, np.arange(1.0, min(2 * n_rows, stream.n_rows) + 1))
    known = examples.classes >= 0
    codes, classes = examples.codes[known], examples.classes[known]
    training, classes, cases = codes[:n_rows], classes[:n_rows], codes[-n_rows:]
    new, weights = np.arange(n_rows) >= 0.95 * n_rows, np.ones(n_rows)
    grower = Grower(stream.schema, "gain", [STAMP], least_k=1)
    stamped = np.c_[training, new].astype(np.float32), np.c_[cases, weights].astype(np.float32)

    def ours():
        tree = grower.grow(training, classes, weights, [new])
        tree.rows_under(codes.shape[1], CURRENT)
        tree.classes_at(tree.reach(cases))

    def theirs():
        DecisionTreeClassifier(criterion="entropy").fit(stamped[0], classes).predict(stamped[1])

    costs = (1000 * best_of(side, rounds) for side in (ours, theirs))
    return Row(
        f"a CD3 episode, {n_rows:,} {work}", "scikit-learn's entropy tree", *costs, target, "ms"
    )


def run_rows():
    def cost(learner):
        return 1000 * best_of(lambda: elise.run("two-drifts", base=":memory:", learner=learner), 7)

    cd3 = cost("cd3")
    yield Row(
        "a `two-drifts` run with `cut-tree`", "with `cd3`", cost("cut-tree"), cd3, 1 / 3, "ms"
    )
    averaged = cost({"name": "cut-tree", "averaged": True})
    yield Row("the same with averaged trees", "with `cd3`", averaged, cd3, None, "ms")


def rows():
    universe = {"stream": {"universes": ["u1"], "examples": 400_000}}
    yield episode_row("nominal examples", universe, 10_000, target=10, rounds=20)
    yield episode_row("nominal examples", universe, 200, rounds=20)
    yield episode_row("nominal examples", universe, 200_000)
    yield episode_row("loans", {"stream": {"synthetic": "loans", "examples": 20_000}}, 10_000)
    if "ELISE_DATA" in os.environ:
        streams = real_streams()
        yield episode_row("rows of electricity", streams["electricity, latency 0"], 40_000)
        yield episode_row("flights", streams["flights"], 300_000, rounds=2)
    yield from run_rows()


if __name__ == "__main__":
    show(rows())
