"""Drawing examples from universes, beside River's generator and plain NumPy and pandas."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from river.datasets import synth

from benchmarks.timing import Row, best_of, show
from elise.core.seeds import Seeds
from elise.scenario.sources.universes import Universes
from elise.streams.universes.files import read_universe
from elise.streams.universes.generate import generate_universe
from elise.streams.universes.samples import sample_csv, sample_universe
from elise.streams.universes.universe import Universe

_STRETCH = 50_000


def _draw(source: Universes) -> None:
    stream = source.build(Seeds(1))
    for start in range(0, stream.n_rows, _STRETCH):
        stream.examples(start, np.arange(start, min(start + _STRETCH, stream.n_rows)) + 1.0)


def _river_tree(attributes: int, seed: int = 1) -> synth.RandomTree:
    return synth.RandomTree(
        seed_tree=seed,
        seed_sample=seed,
        n_classes=4,
        n_num_features=0,
        n_cat_features=attributes,
        n_categories_per_feature=3,
    )


def _beside_river(work: str, source: Universes, peer: synth.RandomTree, count: int) -> Row:
    ours = best_of(lambda: _draw(source)) / source.examples
    theirs = best_of(lambda: deque(peer.take(count), maxlen=0)) / count
    return Row(f"{work}, per example", "River's RandomTree", ours * 1e9, theirs * 1e9, unit="ns")


def _joint_table(universe: Universe) -> tuple[np.ndarray, np.ndarray]:
    """Return every description with every class, and the chance of each."""
    cells = np.indices([*universe.sizes, len(universe.schema.classes)], dtype=np.uint8)
    cells = cells.reshape(len(cells), -1)
    covers = np.all([mask[:, cells[a]] for a, mask in enumerate(universe.allowed)], axis=0)
    chances = universe.outcomes[covers.argmax(axis=0), cells[-1]]
    for factor in universe.factors:
        chances *= factor.table[tuple(cells[list(factor.columns)])]
    return cells.T.copy(), chances


def rows() -> Iterator[Row]:
    million = Universes(universes=["u1"], examples=1_000_000)
    yield _beside_river("drawing from u1", million, _river_tree(10), 20_000)

    gradual = Universes(
        universes=["u1", "u2"], drift_points=[1], drift_width=1_000_000, examples=1_000_000
    )
    mixed = synth.ConceptDriftStream(
        _river_tree(10), _river_tree(10, seed=2), position=10_000, width=20_000, seed=1
    )
    yield _beside_river("drawing during a gradual drift", gradual, mixed, 20_000)

    wide = generate_universe(attributes=98, values=3, rules=501)
    source = Universes(universes=[wide], examples=200_000)
    yield _beside_river("drawing 100 attributes under 501 rules", source, _river_tree(100), 5_000)

    cells, chances = _joint_table(read_universe("u1"))
    rng = np.random.default_rng(1)
    yield Row(
        "a million examples of u1",
        "NumPy's `choice` on the joint table, built beforehand",
        best_of(lambda: _draw(million)),
        best_of(lambda: cells.take(rng.choice(len(cells), 1_000_000, p=chances), axis=0)),
    )

    frame = sample_universe("u1", 500_000)
    yield Row(
        "500,000 examples of u1 as CSV",
        "pandas' `to_csv`, drawn beforehand",
        best_of(lambda: b"".join(sample_csv("u1", 500_000))),
        best_of(lambda: frame.to_csv(index=False)),
    )


if __name__ == "__main__":
    show(rows())
