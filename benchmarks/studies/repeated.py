"""Running a scenario on many triples of universes, for the studies behind the docs."""

import json

import pandas as pd

import elise


def run(scenario, changes):
    return elise.run(scenario, base=":memory:", set={"record": "summary"} | changes, jobs=1)


def over_triples(scenario, changes, triples, n_streams=10):
    """Return one result for each triple. Each has its own examples and latencies."""
    return [
        run(scenario, {"stream.triple": triple, "seed": triple, "repeats": n_streams} | changes)
        for triple in triples
    ]


def curves(results):
    """Return test accuracy in percent, with a row for each run and a column for each time."""
    episodes = pd.concat([result.episodes for result in results], keys=range(len(results)))
    by_run = episodes.set_index(["run_id", "at"], append=True).droplevel(1)
    return 100 * by_run["test_accuracy"].unstack("at")


def cuts(result):
    """Return the distinct cuts of each run, in the order in which they were made."""
    return [
        list(dict.fromkeys(n["cut"] for n in map(json.loads, notes.dropna()) if "cut" in n))
        for _, notes in result.episodes.groupby("run_id")["notes"]
    ]


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
