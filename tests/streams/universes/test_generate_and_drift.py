from pathlib import Path

import numpy as np
import pytest

from elise.core.errors import EliseError
from elise.streams.universes.drift import drift_universe
from elise.streams.universes.files import format_universe, parse_universe, read_universe
from elise.streams.universes.generate import generate_universe
from elise.streams.universes.rates import xcr
from elise.streams.universes.triple import generate_triple
from tests.streams.universes import by_enumeration

BY_HAND = Path(__file__).with_name("format-1.toml")


def relabelled(old, new):
    return old.outcomes.argmax(axis=1) != new.outcomes.argmax(axis=1)


@pytest.mark.parametrize("seed", ["shipped", *range(10)])
def test_a_triple_has_tables_2_and_3_of_the_paper(seed):
    triple = map(read_universe, ["u1", "u2", "u3"]) if seed == "shipped" else generate_triple(seed)
    u1, u2, u3 = triple = list(triple)
    lengths = [universe.tests.sum(axis=1) for universe in triple]

    assert [len(length) for length in lengths] == [60, 88, 82]
    assert [length.mean() for length in lengths] == pytest.approx([4.2, 4.3, 4.3], abs=0.05)
    assert {(length.min(), length.max()) for length in lengths} == {(2, 5)}
    assert [u.bayes_rate for u in triple] == pytest.approx([0.786, 0.805, 0.779], abs=1e-4)
    rates = [xcr(u1, u2), xcr(u2, u3), xcr(u1, u3)]
    assert rates == pytest.approx([0.321, 0.268, 0.336], abs=2.001e-4)
    assert all(universe.relevant == list(range(8)) for universe in triple)
    assert len({universe.factors[0].table.tobytes() for universe in triple}) == 1
    assert (sorted(u1.sizes[:8]), u1.sizes[8:]) == ([2, 2, 2, 3, 3, 3, 4, 5], [3, 4])


def test_the_rates_agree_with_a_sum_over_all_descriptions():
    old = read_universe("u1")
    new = drift_universe(old, change="both", concentration=1, xcr=0.3, bayes_rate=0.7)

    assert by_enumeration.bayes_rate(by_enumeration.joint(new)) == pytest.approx(new.bayes_rate)
    assert by_enumeration.xcr(old, new) == pytest.approx(xcr(old, new))
    assert (new.bayes_rate, xcr(old, new)) == pytest.approx((0.7, 0.3), abs=2e-4)


def test_a_seed_fixes_a_universe():
    assert generate_universe(seed=3) == generate_universe(seed=3) != generate_universe(seed=4)
    assert drift_universe("u1") == drift_universe("u1") != drift_universe("u1", seed=2)


@pytest.mark.parametrize(
    ("attributes", "values", "classes", "rules", "bayes_rate"),
    [
        (1, 2, 2, 2, 1.0),
        (3, 3, 3, 1, 0.5),
        (4, 2, 2, 16, 0.51),
        (6, [2, 7], 12, 100, 0.2),
        (2, 200, 3, 200, 0.9),
        (120, 2, 5, 500, 0.99),
    ],
)
def test_any_shape_gives_a_valid_universe(attributes, values, classes, rules, bayes_rate):
    universe = generate_universe(
        attributes=attributes, values=values, classes=classes, rules=rules, bayes_rate=bayes_rate
    )

    assert (len(universe.sizes), universe.outcomes.shape) == (attributes + 2, (rules, classes))
    assert universe.bayes_rate == pytest.approx(bayes_rate, abs=1e-5)
    assert parse_universe(format_universe(universe).encode(), "checked") == universe


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"values": 3, "rules": 60}, "exactly 60 rules.*Ask for 61"),
        ({"attributes": 2, "values": 2}, "exactly 60 rules.*Ask for 4"),
        ({"length": 1.5}, "mean length of 1.5"),
        ({"bayes_rate": 78.6}, "write 0.8 for 80%"),
        ({"bayes_rate": 0.2}, "from 0.25 to 1"),
        ({"concentration": float("nan")}, "concentration is nan"),
        ({"classes": 1}, "classes is 1"),
        ({"values": [2, 2.5]}, "values is 2.5"),
        ({"seed": -1}, "seed is -1"),
        ({"attributes": 10**12}, "limit is 200"),
        ({"classes": 10**400}, "far too large"),
        ({"rules": 10**9}, "limit is 2,000"),
    ],
)
def test_an_impossible_shape_is_refused(settings, message):
    with pytest.raises(EliseError, match=message):
        generate_universe(**settings)


@pytest.mark.parametrize("wanted", [0.08, 0.25, 0.5, 0.7, 0.786])
def test_a_drift_reaches_severe_and_mild_xcrs_and_keeps_the_bayes_rate(wanted):
    new = drift_universe("u1", xcr=wanted)

    assert xcr(read_universe("u1"), new) == pytest.approx(wanted, abs=2e-4)
    assert new.bayes_rate == pytest.approx(0.786, abs=1e-5)


@pytest.mark.parametrize("wanted", [None, 0.7, 0.76, 0.81, 0.86])
def test_a_population_drift_keeps_the_rules_and_the_noise_attributes(wanted):
    old = read_universe("u1")
    new = drift_universe(old, change="population", xcr=wanted)

    assert (
        format_universe(new).partition("[[rules]]")[2]
        == format_universe(old).partition("[[rules]]")[2]
    )
    same = [np.array_equal(a.table, b.table) for a, b in zip(old.factors, new.factors, strict=True)]
    assert same == [False, False, False, True, True]
    assert xcr(old, new) == pytest.approx(wanted or new.bayes_rate, abs=2e-4)
    assert drift_universe(new, change="population").coverage != pytest.approx(new.coverage)


@pytest.mark.parametrize("share", [0, 0.02, 0.1, 0.3, 1])
def test_a_partial_drift_relabels_that_share_of_cases_and_leaves_the_rest(share):
    old = read_universe("u1")
    new = drift_universe(old, share=share)
    changed = relabelled(old, new)

    assert old.coverage[changed].sum() == pytest.approx(share, abs=0.005)
    assert (new.outcomes[~changed] == old.outcomes[~changed]).all()
    assert new.bayes_rate == pytest.approx(old.bayes_rate)


def test_relabelling_changes_exactly_that_many_rules():
    assert relabelled(read_universe("u1"), drift_universe("u1", relabel=7)).sum() == 7


def test_rules_written_by_hand_drift_too():
    old = read_universe(BY_HAND)

    assert relabelled(old, drift_universe(old, share=0.2)).tolist() == [False, True, False]
    assert drift_universe(old).bayes_rate == pytest.approx(0.87, abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"xcr": 0.9}, "XCR of 0.9 is out of reach.*Bayes rate, 0.786"),
        ({"xcr": 0.0}, "XCR of 0 is out of reach: the nearest found was 0.0"),
        ({"xcr": 0.7, "against": {"u2": 0.7}}, "XCR of 0.7 and 0.7 is out of reach"),
        ({"xcr": 0.3, "change": "population"}, "out of reach.*still the best"),
        ({"xcr": 32.1}, "write 0.8 for 80%"),
        ({"share": 0.3, "xcr": 0.5}, "no use for xcr"),
        ({"concentration": 1}, "no use for concentration"),
        ({"change": "populaton"}, "Did you mean 'population'"),
        ({"relabel": 61}, "from 1 to 60"),
        ({"against": {BY_HAND: 0.5}}, "differ in the classes"),
        ({"universe": BY_HAND, "share": 0.1}, "share of 0.1 is out of reach"),
    ],
)
def test_an_impossible_drift_is_refused(settings, message):
    with pytest.raises(EliseError, match=message):
        drift_universe(**{"universe": "u1"} | settings)
