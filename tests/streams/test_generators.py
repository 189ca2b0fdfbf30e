"""Streams from River, from a user's function, and from examples that are already there."""

import random
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from river import datasets
from river.datasets import synth

import elise
from elise.core.errors import EliseError
from elise.scenario.planning import build_stream
from elise.scenario.scenario import Scenario
from elise.streams.generators import pairs

SEA = {"generator": "river.datasets.synth:SEA", "examples": 300}


def rows_of(stream, repeat=0):
    built = build_stream(Scenario(stream=stream), repeat)
    examples = built.examples(0, np.arange(1.0, built.n_rows + 1))
    classes = built.schema.class_names(examples.classes)
    return built.schema.features(examples.codes).tolist(), classes.tolist()


def as_rows(examples):
    xs, ys = zip(*examples, strict=True)
    return [list(x.values()) for x in xs], list(map(str, ys))


def endless():
    return (({"size": n % 7, "colour": "rgb"[n % 3]}, n % 7 > 2) for n in count())


@pytest.mark.parametrize(
    ("stream", "own"),
    [
        (SEA | {"seed": 4, "noise": 0.1}, synth.SEA(noise=0.1, seed=4).take(300)),
        ({"generator": synth.Agrawal(2, seed=5), "examples": 50}, synth.Agrawal(2, 5).take(50)),
        ({"generator": {"name": synth.Mixed, "seed": 1}, "examples": 9}, synth.Mixed(0, 1).take(9)),
        ({"generator": "river.datasets:Phishing"}, datasets.Phishing()),
    ],
)
def test_the_examples_are_those_that_river_gives(stream, own):
    features, classes = rows_of(stream)

    expected_features, expected_classes = as_rows(own)
    assert features == expected_features
    assert classes == expected_classes


@pytest.mark.parametrize(
    "generator",
    [
        synth.SEA,
        synth.RandomRBF(n_features=2),
        synth.ConceptDriftStream(synth.SEA(0), synth.SEA(2), position=10, width=5),
    ],
)
def test_a_repeat_fixes_the_examples_and_the_next_has_others(generator):
    stream = {"generator": generator, "examples": 30}

    assert rows_of(stream, 1) == rows_of(stream, 1) != rows_of(stream, 0)
    assert rows_of(stream | {"seed": 3}, 1) == rows_of(stream | {"seed": 3}, 0)


def test_the_concept_changes_at_each_drift_point_and_no_example_comes_twice():
    concepts = [{"variant": 2}, {"variant": 3}, {"variant": 2}]
    stream = SEA | {"initial": 10, "drift_points": [101, 201], "concepts": concepts}
    features, classes = rows_of(stream)

    thresholds = np.repeat([7, 9.5, 7], [110, 100, 100])
    assert classes == [str(x[0] + x[1] > at) for x, at in zip(features, thresholds, strict=True)]
    assert len(np.unique(features)) == 3 * 310
    result = elise.run({"stream": stream, "learner": "majority"})
    assert result.sql("SELECT drift_points FROM runs").drift_points[0] == "[101.0, 201.0]"
    firsts = result.sql("SELECT MIN(classified_at) AS at FROM examples GROUP BY concept")
    assert firsts["at"].tolist() == [0, 101, 201]


def test_a_new_concept_keeps_the_seed_of_the_model():
    def rule(seed_model, seed_sample, flipped=False):
        return (([seed_model, seed_sample], n % 2 == flipped) for n in count())

    concepts = [{}, {"flipped": True}]
    features, _ = rows_of(
        {"generator": rule, "examples": 4, "drift_points": [3], "concepts": concepts}
    )

    assert [len(set(seeds)) for seeds in zip(*features, strict=True)] == [1, 2]


def test_a_named_generator_is_replayed_and_its_variants_are_one_data_set():
    scenario = {"stream": SEA, "learner": "majority", "repeats": 2}
    sweep = {"stream.variant": [0, 1], "learner": ["majority", "latest-label"]}
    result = elise.run(scenario, sweep=sweep, jobs=1)

    assert result.sql("SELECT DISTINCT stream, data FROM runs").to_numpy().tolist() == [
        ["SEA", None]
    ]
    assert elise.replay("elise.db", 2).runs.accuracy.tolist() == [result.runs.accuracy[1]]


def test_a_data_set_is_judged_by_stretches_of_its_rows():
    result = elise.run({"stream": datasets.Phishing(), "learner": "majority"})

    run = result.sql("SELECT stream, replayable, blocks FROM runs").iloc[0]
    assert (run.stream, run.replayable) == ("Phishing", 1)
    assert run.blocks is not None


def test_arrays_and_pairs_give_the_same_stream():
    x = np.random.default_rng(0).normal(size=(40, 2))
    y = (x[:, 0] > 0).astype(int)
    expected = x.tolist(), list(map(str, y))

    for given in [(x, y), (x.tolist(), y.tolist()), zip(x, y, strict=True), lambda: (x, y)]:
        assert rows_of(given) == expected


def test_an_endless_iterator_serves_every_run_of_a_sweep():
    sweep = {"verification": [0, 5], "stream.initial": [0, 1]}
    streams = {"stream": [{"generator": endless(), "examples": 30, "initial": 1}]}
    scenario = {"learner": "majority", "record": "examples"}

    given = elise.run(scenario, stream=endless(), set={"stream.examples": 30}, base="a.db")
    swept = elise.run(scenario, sweep=sweep | streams, jobs=1, base="b.db")

    query = "SELECT DISTINCT example_id, true_class FROM examples WHERE example_id <= 30 ORDER BY 1"
    expected = [str(n % 7 > 2) for n in range(30)]
    assert given.sql(query).true_class.tolist() == expected
    assert swept.sql(query).true_class.tolist() == expected


def test_a_stream_table_that_names_no_data_is_about_the_stream_that_is_given():
    scenario = {"learner": "majority", "stream": {"examples": 30, "initial": 2}}
    arrays = np.zeros((50, 1)), np.arange(50) % 2

    for stream in (synth.SEA(), endless(), arrays):
        assert elise.run(scenario, stream=stream, base=":memory:").runs.examples[0] == 30

    scenario["stream"] |= {"synthetic": "line"}  # and one that does is replaced
    assert elise.run(scenario, stream=arrays, base=":memory:").runs.examples[0] == 50


def by_chance():
    return (([random.random()], n % 2) for n in count())


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        (synth.SEA(), "SEA never ends. Set stream.examples"),
        (endless, "has not ended after 100 examples"),
        (iter([]), "An iterator can be read only once"),
        (SEA | {"varient": 1}, "stream.varient is not a setting of SEA. Did you mean 'variant'"),
        (SEA | {"drift_points": [9]}, "not what changes in SEA"),
        (SEA | {"drift_points": [9], "concepts": [{}]}, "so 2 with these drift_points, but has 1"),
        (SEA | {"drift_points": [9], "concepts": [{}, {"v": 1}]}, "stream.concepts.1.v is not"),
        ({"generator": datasets.Phishing, "examples": 2000}, "ends after 1,250 examples"),
        (datasets.TrumpApproval(), "is for regression"),
        (datasets.Elec2(), "is not on this machine, and ELISE downloads nothing"),
        (by_chance, "other examples each time"),
        ([1, 2, 3], r"example 1 is 1. Give a pair \(x, y\)"),
        ((np.zeros((3, 2)), [0, 1]), "X has 3 rows"),
    ],
)
def test_what_is_no_stream_of_classes_is_refused(stream, message, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_UNASKED", 100)
    monkeypatch.setenv("RIVER_DATA", str(Path("river").absolute()))

    with pytest.raises(EliseError, match=message):
        rows_of(stream)


def test_a_gap_is_a_missing_value_and_an_example_with_no_class_is_not_scored():
    def gappy():
        return [({"size": [1, None][n % 2]}, ["a", "b", None][n % 3]) for n in range(9)]

    examples = elise.run({"stream": gappy, "learner": "majority"}).examples

    assert np.isnan(rows_of(gappy)[0]).sum() == 4
    assert examples.fate.tolist() == ["arrived", "arrived", "pending"] * 3
