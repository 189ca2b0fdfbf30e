import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import make_blobs
from sklearn.tree import DecisionTreeClassifier

from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.scenario.sources.synthetic import Synthetic

GENERATED = ["line", "moving", "loans", "payments"]


def build(name, repeat=0, **options):
    return Synthetic(synthetic=name, **options).build(Seeds(1, repeat))


def first(stream, count, at=None):
    return stream.examples(0, np.arange(1.0, count + 1) if at is None else np.full(count, at))


@pytest.mark.parametrize("number", [0, 1, 2])
def test_the_papers_streams_are_rebuilt_bit_for_bit(shared, number):
    published = pd.read_csv(shared / f"data/streams/d{number}.csv.gz")
    stream = build(f"d{number}", repeat=3)

    examples = first(stream, stream.n_rows)

    assert stream.seed == number
    assert [*stream.schema.names, "class"] == list(published)
    assert (examples.codes == published[["x0", "x1"]].to_numpy()).all()
    assert list(stream.schema.class_names(examples.classes)) == list(published["class"].astype(str))


def test_blobs_of_any_shape_are_those_of_scikit_learn():
    stream = build("d0", examples=1001, classes=3, attributes=5, centres=4, spread=0.5)

    examples = first(stream, 1001)

    for concept, size in [(1, 500), (2, 501)]:
        points, blobs = make_blobs(size, 5, centers=12, cluster_std=0.5, random_state=concept - 1)
        assert (examples.codes[examples.concepts == concept] == points).all()
        assert (examples.classes[examples.concepts == concept] == blobs % 3).all()
    assert stream.drift_rows == (500,)


def test_a_data_set_is_built_once_for_all_repeats():
    assert build("d1", repeat=0) is build("d1", repeat=1)


@pytest.mark.parametrize("name", ["blobs", *GENERATED])
def test_repeats_differ_unless_the_stream_has_its_own_seed(name):
    def codes(repeat, **options):
        return first(build(name, repeat, **options), 20).codes.tolist()

    assert codes(0) != codes(1)
    assert codes(0, seed=5) == codes(1, seed=5) != codes(0, seed=6)


@pytest.mark.parametrize("name", ["d0", *GENERATED])
def test_a_row_is_the_same_however_the_stream_is_cut(name):
    stream, times = build(name), np.arange(1.0, 1201)

    whole = stream.examples(0, times)
    parts = [stream.examples(a, times[a:b]) for a, b in [(0, 1), (1, 1), (1, 1003), (1003, 1200)]]

    assert (np.concatenate([part.codes for part in parts]) == whole.codes).all()
    assert (np.concatenate([part.classes for part in parts]) == whole.classes).all()


def test_the_end_of_a_very_long_stream_is_reached_without_its_start():
    stream = build("payments", examples=2_000_000_000)

    assert stream.examples(1_999_999_998, np.array([1.0, 2.0])).codes.shape == (2, 7)


def test_examples_are_counted_after_the_initial_ones():
    assert build("loans", initial=100, examples=50).n_rows == 150
    assert build("d0", initial=100).n_rows == 4000


def test_the_lines_boundary_jumps_at_the_drift_point():
    stream = build("line", examples=100)
    codes = np.array([[0.3], [0.5], [0.7]])

    assert stream.drift_points == (51,)
    assert stream.best_classes(codes, np.full(3, 50)).tolist() == [0, 1, 1]
    assert stream.best_classes(codes, np.full(3, 51)).tolist() == [0, 0, 1]
    assert first(stream, 100).concepts.tolist() == [1] * 50 + [2] * 50


def test_bayes_rates_meet_their_closed_forms():
    # On the line, the error is the logistic curve's tail on both sides: 2 * spread * ln 2.
    assert build("line").bayes_rate(1) == pytest.approx(1 - 2 * 0.04 * math.log(2), abs=2e-4)
    assert build("moving", spread=2.0).bayes_rate(777) == pytest.approx(norm.cdf(1), abs=2e-4)


@pytest.mark.parametrize("name", GENERATED)
@pytest.mark.parametrize("at", [1.0, 5000.0])
def test_the_best_classifier_scores_the_bayes_rate_on_held_out_examples(name, at):
    stream = build(name) if name == "moving" else build(name, drift_points=[100])

    [(share, held_out)] = stream.held_out(at, 40_000)

    right = stream.best_classes(held_out.codes, np.full(40_000, at)) == held_out.classes
    assert share == 1
    assert right.mean() == pytest.approx(stream.bayes_rate(at), abs=0.004)
    assert stream.held_out(at, 40_000)[0][1] is held_out
    assert (held_out.codes[:50] != first(stream, 50, at).codes).any()


def test_moving_classes_turn_a_quarter_in_a_quarter_of_the_period():
    stream = build("moving", period=400.0)

    for at, centre in [(0, [2, 0]), (100, [0, 2])]:
        examples = first(stream, 20_000, at)
        assert examples.codes[examples.classes == 0].mean(axis=0) == pytest.approx(centre, abs=0.05)


@pytest.mark.parametrize(("name", "rare_share"), [("loans", 0.1), ("payments", 0.02)])
def test_each_pattern_of_risk_is_as_rare_and_has_to_be_learned_anew(name, rare_share):
    stream = build(name, drift_points=[10, 20])
    samples = [first(stream, 20_000, at) for at in (1, 10, 20)]

    for sample, following in zip(samples, samples[1:] + samples[:1], strict=True):
        tree = DecisionTreeClassifier(criterion="entropy", max_depth=7, min_samples_leaf=10)
        tree.fit(sample.codes[:10_000], sample.classes[:10_000])
        assert (sample.classes == 0).mean() == pytest.approx(rare_share, rel=0.15)
        assert 1 - tree.score(sample.codes[10_000:], sample.classes[10_000:]) < 0.6 * rare_share
        assert 1 - tree.score(following.codes[10_000:], following.classes[10_000:]) > rare_share


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"synthetic": "loans", "classes": 3}, "'loans' has no option 'classes'"),
        ({"synthetic": "line", "drift_points": [5, 5]}, "should rise"),
        ({"synthetic": "d0", "initial": 4000}, "leaves none"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(EliseError, match=message):
        Synthetic(**options)


def test_blobs_too_large_for_memory_are_refused():
    with pytest.raises(EliseError, match="the limit is 200,000,000"):
        build("blobs", examples=1_000_000_000)


def test_a_numeric_attribute_can_be_the_column_of_a_cost():
    source = Synthetic(synthetic="payments")

    examples = first(source.build(Seeds(1), ["amount"]), 5)

    assert (examples.columns["amount"] == examples.codes[:, 0]).all()
    assert first(source.build(Seeds(1)), 5).columns == {}
    with pytest.raises(EliseError, match=r"no numeric attribute.*Did you mean 'amount'"):
        source.build(Seeds(1), ["amuont"])
