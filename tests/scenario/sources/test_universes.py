import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import elise
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.core.shipped import shipped
from elise.scenario.sources.universes import Drift, Universes
from elise.streams.universes.files import read_universe, write_universe
from elise.streams.universes.generate import generate_universe
from elise.streams.universes.triple import generate_triple

TIMES = np.arange(1.0, 201)


def drawn(seeds=None, **keys):
    examples = Universes(**keys).build(seeds or Seeds(1)).examples(0, TIMES)
    return np.column_stack([examples.codes, examples.classes, examples.concepts]).tolist()


def test_names_paths_and_objects_give_the_same_stream():
    shutil.copy(shipped("universes")["u2"], "copy.toml")
    seconds = ["u2", "copy.toml", Path("copy.toml"), read_universe("u2")]

    streams = [drawn(universes=["u1", second], drift_points=[101]) for second in seconds]

    assert all(stream == streams[0] for stream in streams)
    assert streams[0][:100] == drawn(universes=["u1"])[:100]


def test_the_stream_has_the_initial_rows_and_the_examples():
    stream = Universes(universes=["u1", "u2"], drift_points=[5], initial=3, examples=9).build(
        Seeds(1)
    )

    assert (stream.n_initial, stream.n_rows, stream.drift_points) == (3, 12, (5,))


def test_a_changed_file_changes_the_next_run():
    source = Universes(universes=["mine.toml", {"share": 0.5}], drift_points=[5])
    rates = []
    for rate in (0.6, 0.9):
        write_universe(generate_universe(bayes_rate=rate), "mine.toml", overwrite=True)
        rates.append(source.build(Seeds(1)).bayes_rate(9))

    assert rates == pytest.approx([0.6, 0.9], abs=1e-5)


def test_triple_swaps_in_generated_universes_for_all_repeats_or_for_each():
    assert drawn(universes=["u3"], triple=7) == drawn(universes=[generate_triple(7)[2]])
    fresh = Universes(universes=["u1"], triple="fresh")
    schemas = [fresh.build(Seeds(1, repeat)).schema for repeat in (0, 0, 1)]
    assert schemas[0] == schemas[1] != schemas[2]


def test_each_step_of_an_evolution_is_a_drift_point_and_a_concept():
    source = Universes(
        universes=["u1", Drift(relabel=2, steps=3, every=2), "u1"], drift_points=[3, 9]
    )
    stream = source.build(Seeds(1))

    assert stream.drift_points == (3, 5, 7, 9)
    assert stream.examples(0, TIMES[:10]).concepts.tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 1, 1]


def run(stream, **tables):
    scenario = {"stream": stream, "learner": {"name": "majority"}} | tables
    return elise.run(scenario, base=":memory:")


def test_the_stored_settings_of_a_run_on_a_python_universe_play_it_again():
    universes = [generate_universe(seed=5), Drift(xcr=0.4)]
    first = run({"universes": universes, "drift_points": [50], "examples": 200})

    again = elise.run(json.loads(first.runs["settings"][0]), base=":memory:")

    assert again.examples.equals(first.examples)


def test_runs_that_differ_in_latency_share_their_examples():
    stream = {"universes": ["u1", "u2"], "drift_points": [50], "drift_width": 99, "examples": 200}
    delays = [0, {"distribution": "exponential", "mean": 20}]

    prompt, late = (run(stream, verification=delay).examples for delay in delays)

    assert prompt[["true_class", "concept"]].equals(late[["true_class", "concept"]])
    assert not prompt["arrived_at"].equals(late["arrived_at"])


def test_test_accuracy_and_the_bayes_rate_of_episodes_follow_the_mixture_in_force():
    """The class is x before the drift and y after it, and the learner has seen only x."""
    document = {"format": 1, "classes": ["x", "y"], "attributes": {"a": [0, 1]}}
    universes = [document | {"rules": [{"when": {}, "then": name}]} for name in "xy"]
    stream = {"universes": universes, "drift_points": [11], "drift_width": 40}
    stream |= {"initial": 100, "examples": 60}

    episodes = run(stream, episodes={"every": 10, "test": 20}, until=51).episodes

    assert episodes["test_accuracy"].tolist() == pytest.approx([1, 1, 0.75, 0.5, 0.25, 0])
    assert episodes["bayes_rate"].tolist() == pytest.approx([1, 1, 0.75, 0.5, 0.75, 1])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"drift_points": []}, "2 universes and 0 drift_points"),
        ({"drift_points": [0]}, "drift_points.*greater than 0"),
        ({"universes": ["u1", "u2", "u3"], "drift_points": [9, 5]}, "in order"),
        ({"universes": ["u1", "u2", "u3"], "drift_points": [5, 9], "drift_width": 5}, "ends at 10"),
        ({"drift_width": [1, 2]}, "one for each drift point"),
        ({"universes": [{"share": 0.1}, "u1"]}, "first universe cannot be a drift"),
        ({"universes": ["u1", {"shar": 0.1}]}, "Did you mean 'share'"),
        ({"universes": ["u1", {"steps": 3}]}, "steps needs `every`"),
        ({"universes": ["u1", {"xcr": 0.99}]}, "entry 2: An XCR of 0.99 is out of reach"),
        ({"universes": ["u1", "u4"]}, "u4.*The choices are: u1, u2, u3"),
        ({"universes": ["u1", 2]}, "should be a built-in name"),
        ({"universes": ["u1", generate_universe(attributes=9)]}, "differ in the attributes"),
        ({"universes": ["a.toml", "b.toml"], "triple": 1}, "none of them"),
        ({"triple": "new"}, "should be a seed"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(keys, message):
    with pytest.raises(EliseError, match=message):
        drawn(**{"universes": ["u1", "u2"], "drift_points": [5]} | keys)


@pytest.mark.parametrize(
    ("name", "n_concepts", "n_drift_points"),
    [
        ("gradual-drift", 2, 1),
        ("evolutionary-drift", 25, 24),
        ("recurring-concepts", 2, 3),
        ("population-drift", 2, 1),
        ("partial-drift", 2, 1),
    ],
)
def test_each_built_in_world_shows_all_of_its_concepts(name, n_concepts, n_drift_points):
    table = tomllib.loads(shipped("scenarios")[name].read_text())["stream"]
    stream = Universes(**table).build(Seeds(1))

    concepts = stream.examples(0, np.arange(1.0, table["examples"] + 1)).concepts

    assert (len(set(concepts)), len(stream.drift_points)) == (n_concepts, n_drift_points)


def test_a_stream_of_universes_needs_no_slow_import():
    code = (
        "import sys, numpy; from elise.core.seeds import Seeds;"
        "from elise.scenario.sources.universes import Universes;"
        "Universes(universes=['u1']).build(Seeds(1)).examples(0, numpy.ones(5));"
        "print({'numba', 'pandas', 'scipy'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
