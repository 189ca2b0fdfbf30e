import io
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from elise.core.seeds import Seeds
from elise.streams.universes import sampling
from elise.streams.universes.document import from_document
from elise.streams.universes.drift import drift_universe
from elise.streams.universes.files import read_universe
from elise.streams.universes.generate import generate_universe
from elise.streams.universes.samples import sample_csv, sample_universe
from elise.streams.universes.stream import UniverseStream
from tests.streams.universes import by_enumeration

U1, U2, U3 = map(read_universe, ["u1", "u2", "u3"])
BY_HAND = read_universe(Path(__file__).with_name("format-1.toml"))
SCATTERED = from_document(
    {
        "format": 1,
        "classes": ["x", "y"],
        "attributes": {"a": [0, 1], "b": [0, 1, 2], "c": [0, 1, 2]},
        "factors": [{"attributes": ["c", "a"], "probabilities": [[0.5, 0.1], [0, 0], [0, 0.4]]}],
        "rules": [{"when": {"c": c}, "then": {"x": c / 2, "y": 1 - c / 2}} for c in range(3)],
    },
    "scattered",
)


def stream(universes, drift_points=(), widths=(), repeat=0):
    return UniverseStream(universes, Seeds(1, repeat), 10**9, 0, drift_points, widths)


def assert_drawn_from(table, sizes, codes, classes):
    cells = np.ravel_multi_index((*codes.T, classes), (*sizes, table.shape[1]))
    counts, expected = np.bincount(cells, minlength=table.size), table.ravel() * len(classes)
    assert not counts[expected == 0].any()
    pools = np.where(expected < 5, 0, np.arange(1, table.size + 1))
    counts, expected = np.bincount(pools, counts), np.bincount(pools, expected)
    assert chisquare(counts[expected > 0], expected[expected > 0]).pvalue > 0.001


@pytest.mark.parametrize("most_entries", [1, 500, 20_000])
@pytest.mark.parametrize("universe", [U2, BY_HAND, SCATTERED], ids=lambda u: u.name)
def test_examples_follow_the_joint_distribution_however_the_tables_are_split(
    universe, most_entries, monkeypatch
):
    monkeypatch.setattr(sampling, "_MOST_ENTRIES", most_entries)
    tables = sampling.Sampler(universe)
    codes, classes = tables.draw(list(np.random.default_rng(1).random((tables.n_draws, 10**6))))

    assert (codes.dtype, codes.flags.c_contiguous) == (np.uint8, True)
    assert_drawn_from(by_enumeration.joint(universe), universe.sizes, codes, classes)


def test_the_smallest_and_largest_random_numbers_give_possible_examples(monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_ENTRIES", 1)
    tables = sampling.Sampler(SCATTERED)

    codes, classes = tables.draw([np.array([0, 1 - 2.0**-53])] * tables.n_draws)

    assert (codes.tolist(), classes.tolist()) == ([[0, 0, 0], [1, 2, 2]], [1, 0])


@given(st.lists(st.integers(0, 300), max_size=6))
def test_examples_do_not_depend_on_how_the_stream_is_cut(cuts):
    world, times = stream([U1, U2, U3], [100, 200], [80, 0]), np.arange(300.0)
    edges = [0, *sorted(cuts), 300]

    pieces = [world.examples(a, times[a:b]) for a, b in pairwise(edges)]

    whole = world.examples(0, times)
    for column in ("codes", "classes", "concepts"):
        joined = np.concatenate([getattr(piece, column) for piece in pieces])
        assert np.array_equal(joined, getattr(whole, column))


def test_a_universe_takes_over_at_its_drift_point_and_keeps_its_number_when_it_recurs():
    world = stream([U1, U2, read_universe("u1"), U3], [3, 5, 6])

    assert world.examples(0, np.arange(8.0)).concepts.tolist() == [1, 1, 1, 2, 2, 1, 3, 3]
    rates = [world.bayes_rate(at) for at in (2.9, 3, 5, 99)]
    assert rates == pytest.approx([0.786, 0.805, 0.786, 0.779], abs=1e-5)
    assert world.held_out(5, 10) == world.held_out(0, 10) != world.held_out(3, 10)


def test_test_sets_come_from_their_universe_and_are_apart_from_the_stream_and_other_repeats():
    world = stream([BY_HAND, new := drift_universe(BY_HAND, share=0.5)], [10])
    [(share, held)] = world.held_out(10, 20_000)

    assert share == 1
    assert_drawn_from(by_enumeration.joint(new), new.sizes, held.codes, held.classes)
    others = [world.examples(0, np.full(20_000, 10.0)), world.held_out(0, 20_000)[0][1]]
    others.append(stream([BY_HAND, new], [10], repeat=1).held_out(10, 20_000)[0][1])
    for other in others:
        assert abs(np.corrcoef(held.codes[:, 0], other.codes[:, 0])[0, 1]) < 0.03


def test_a_gradual_drift_mixes_in_a_straight_line_and_leaves_no_old_example():
    new = drift_universe(BY_HAND, change="both")
    world = stream([BY_HAND, new], [100], [40])

    drawn = {at: world.examples(0, np.full(50_000, float(at))) for at in (99, 100, 110, 140)}

    shares = [np.mean(examples.concepts == 2) for examples in drawn.values()]
    assert shares == [0, 0, pytest.approx(0.25, abs=0.01), 1]
    mixed = 0.75 * by_enumeration.joint(BY_HAND) + 0.25 * by_enumeration.joint(new)
    assert_drawn_from(mixed, new.sizes, drawn[110].codes, drawn[110].classes)
    [(_, first)], [(_, second)] = world.held_out(100, 5), world.held_out(140, 5)
    assert world.held_out(110, 5) == [(0.75, first), (0.25, second)]


@pytest.mark.parametrize("change", ["rules", "population", "both"])
@pytest.mark.parametrize("old", [U1, SCATTERED], ids=lambda u: u.name)
def test_the_bayes_rate_of_a_mixture_is_that_of_its_joint_distribution(old, change):
    new = drift_universe(old, change=change)
    tables = by_enumeration.joint(old), by_enumeration.joint(new)
    world = stream([old, new], [10], [10])

    for share in (0.1, 0.5, 0.8):
        expected = by_enumeration.bayes_rate((1 - share) * tables[0] + share * tables[1])
        assert world.bayes_rate(10 + 10 * share) == pytest.approx(expected)


def test_a_mixture_of_two_huge_populations_has_no_known_bayes_rate_but_one_of_rules_has():
    old = generate_universe(attributes=60, values=2, rules=200)

    assert stream([old, drift_universe(old, change="both")], [1], [2]).bayes_rate(2) is None
    assert 0.786 / 2 < stream([old, drift_universe(old)], [1], [2]).bayes_rate(2) < 0.7


def test_reading_a_long_stream_keeps_nothing():
    world, times = stream([U1]), np.ones(20_000)
    world.examples(0, times)
    tracemalloc.start()
    for start in range(0, 2_000_000, len(times)):
        world.examples(start, times)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 3_000_000


def test_a_sample_is_the_same_as_a_frame_as_csv_and_as_a_stream():
    frame = sample_universe(BY_HAND, 70_000)
    drawn = stream([BY_HAND]).examples(0, np.ones(70_000))

    assert b"".join(sample_csv(BY_HAND, 70_000)).decode() == frame.to_csv(index=False)
    assert (frame.iloc[:, :3].to_numpy() == BY_HAND.schema.features(drawn.codes)).all()
    assert frame["class"].tolist() == BY_HAND.schema.class_names(drawn.classes).tolist()


def test_odd_names_stay_text_in_a_csv_sample():
    values = ['a"b', "x,y", "two\nlines", "é", "=1+1", "-1"]
    rules = [{"when": {}, "then": "x"}]
    document = {"format": 1, "classes": ["x", "y"], "attributes": {"class": values}, "rules": rules}

    frame = pd.read_csv(io.BytesIO(b"".join(sample_csv(from_document(document, "odd"), 200))))

    assert list(frame) == ["class", "class_"]
    assert set(frame["class"]) == {'a"b', "x,y", "two\nlines", "é", "'=1+1", "-1"}
