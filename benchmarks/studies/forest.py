"""`forest` beside its peers: python -m benchmarks.studies.forest [PART]...

It prints the tables of docs/forest.md. The parts are `streams`, `slow`, `rare`, `drifts` and
`speed`. All but `rare` and `drifts` read the folder in ELISE_DATA.
"""

import sys

import numpy as np
import pandas as pd

import elise
from benchmarks.studies.forest_runs import (
    BASELINES,
    LIGHTGBM,
    PEERS,
    accuracy,
    common_rows,
    log_loss,
    play,
    play_once,
    roc_auc,
)
from benchmarks.studies.forest_streams import ASIDE, LOGS, STREAMS, settings
from benchmarks.studies.monitor_logs import read
from benchmarks.studies.repeated import curves, over_triples, print_table
from elise.core.seeds import Seeds

FOREST = {"name": "forest"}


def compared(name, latency, scenario):
    """Return the scores of one setting. The best peer is picked afterwards, for each score."""
    ours = play(scenario, FOREST)
    peers = {peer: play_once(name, latency, PEERS[peer], scenario) for peer in PEERS}
    baselines = [play_once(name, latency, each, scenario) for each in BASELINES.values()]
    rows = common_rows([ours, *peers.values(), *baselines])
    best = max(peers, key=lambda peer: accuracy(peers[peer], rows))
    return {
        "stream": name,
        "latency": latency,
        "aside": name in ASIDE,
        "baseline": max(accuracy(each, rows) for each in baselines),
        "best peer": best,
        "its accuracy": accuracy(peers[best], rows),
        "accuracy": accuracy(ours, rows),
        "peers' log loss": min(log_loss(each, rows) for each in peers.values()),
        "log loss": log_loss(ours, rows),
        "times River": peers["River"].seconds / ours.seconds,
    }


def streams():
    play({"stream": {"synthetic": "d0"}}, FOREST)  # so that no setting is charged for compiling
    table = pd.DataFrame(compared(*setting) for setting in settings([*STREAMS, *LOGS]))
    print(table.round(3).to_string(index=False), end="\n\n")
    summaries = []
    for aside, rows in table.groupby("aside"):
        lead, over_baseline = rows.accuracy - rows["its accuracy"], rows.accuracy - rows.baseline
        n_better = (rows["log loss"] < rows["peers' log loss"]).sum()
        summaries.append(
            ("set aside" if aside else "designed on", len(rows), lead.mean(), (lead > 0).sum(),
             n_better, over_baseline.min(), rows["times River"].median())
        )  # fmt: skip
    header = ["streams", "settings", "mean lead", "leads", "better log loss", "worst on a baseline"]
    print_table([*header, "times as quick as River"], summaries)


def _by_class(class_, own, others):
    return {"mean": others, "cases": [{"when": {"class": class_}, "mean": own}]}


def slow():
    """Delays that depend on the class, with no label made to wait. All were used in the design."""
    electricity = read("electricity", "streams")[:15_000]
    first = str(electricity["class"][0])
    loans = {"synthetic": "loans", "examples": 10_000}
    cases = {
        "electricity, 1,000 and 50": ({"file": electricity}, _by_class(first, 1000, 50)),
        "loans, defaults 300 and others 3,000": (loans, _by_class("default", 300, 3000)),
        "loans, defaults 3,000 and others 300": (loans, _by_class("default", 3000, 300)),
        "commits, reports at once": (LOGS["commits"](), None),
    }
    learners, rows = (FOREST, PEERS["River"], LIGHTGBM, *BASELINES.values()), []
    for name, (stream, delay) in cases.items():
        scenario = {"stream": stream, "seed": 1} | ({"verification": delay} if delay else {})
        answers = [play(scenario, learner | {"mature_after": 0}) for learner in learners]
        rows.append((name, *(accuracy(each, common_rows(answers)) for each in answers)))
    print_table(["delays", "forest", "River", "LightGBM", *BASELINES], rows)


def _thinned_payments(seed, n_rows=100_000):
    """Return payments with frauds left out at random, until about 0.3% remain."""
    stream = elise.Synthetic(synthetic="payments", examples=n_rows).build(Seeds(seed))
    examples = stream.examples(0, np.arange(1.0, n_rows + 1))
    frame = stream.schema.features(examples.codes, "frame")
    frame["class"] = stream.schema.class_names(examples.classes)
    fraud = frame["class"] == "fraud"
    return frame[~fraud | (np.random.default_rng(seed).random(n_rows) < 0.003 / fraud.mean())]


def rare():
    """LightGBM's defaults are unstable on so rare a class, so a penalised one runs too."""
    learners, rows = (FOREST, LIGHTGBM, LIGHTGBM | {"reg_lambda": 10, "num_leaves": 8}), []
    for seed in (1, 2):
        scenario = {"stream": {"file": _thinned_payments(seed)}, "verification": 500, "seed": seed}
        answers = [play(scenario, learner) for learner in learners]
        rows.append((seed, *(f"{roc_auc(each, common_rows(answers)):.3f}" for each in answers)))
    print_table(["ROC AUC, seed", "forest", "LightGBM", "LightGBM, penalised"], rows)


def drifts():
    rows = []
    for learner in ("forest", "cut-tree"):
        changes = {"learner": learner, "episodes.test": 2000}
        curve = curves(over_triples("two-drifts", changes, range(104, 109), n_streams=1)).mean()
        rows.append((learner, curve.mean(), curve.iloc[-1]))
    print_table(["two-drifts", "mean test accuracy", "final"], rows)


def speed():
    """CPU microseconds an example through `elise.run`, on up to 5,000 rows and with latency 50."""
    learners = FOREST, PEERS["River"], {"name": PEERS["ARF"]["name"]}
    for learner in learners:  # start Numba and Java
        play({"stream": {"synthetic": "line", "examples": 1000}, "episodes": {"test": 0}}, learner)
    rows = []
    for name in ("d0", "electricity", "noaa-weather", "segment", "luxembourg"):
        scenario = {"stream": STREAMS[name](), "verification": 50, "until": 5000}
        play(scenario, BASELINES["majority"])  # reads the file
        answers = [play(scenario, learner) for learner in learners]
        rows.append((name, *(1e6 * each.seconds / len(each.classes) for each in answers)))
    print_table(["stream", "forest", "River", "CapyMOA, 100 trees"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (streams, slow, rare, drifts, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
