"""The forest's parts beside their formulas. They are read after it has learned as a whole."""

import pickle

import numpy as np
import pytest
from scipy.special import softmax

from elise.base.running.batch import Batch, Decoded
from elise.base.running.labels import Labels
from elise.learners.forest import experts, ledger, store
from elise.learners.forest.grove import N_TREES
from elise.learners.forest.learner import Forest
from elise.learners.forest.splitting import ATTRIBUTE, FIRST_CHILD, HIGH, LEAF, LOW
from elise.learners.protocol import Context
from elise.streams.schema import Attribute, Schema

SCHEMA = Schema((Attribute("x"), Attribute("y")), ("a", "b"))
CODES = np.random.default_rng(0).random((4000, 2))
CLASSES = (CODES.sum(axis=1) + np.random.default_rng(1).normal(0, 0.2, 4000) > 1).astype(int)
CLASSES[:2] = 0, 1  # so that a class's rank is its code


def started(**context):
    forest = Forest()
    forest.start(Context(SCHEMA, np.random.default_rng(0), (0, 1), **context))
    return forest


def teach(forest, rows, classes=CLASSES, weight=1.0, corrects=False):
    """Row i has the id i + 1, and was classified at time i."""
    rows = np.asarray(rows)
    times, each = rows.astype(float), np.ones(len(rows))
    labels = Labels(
        rows + 1, CODES[rows], classes[rows], weight * each, times, times, times, each == corrects
    )
    forest.learn(Batch(Decoded(labels, SCHEMA, "codes", None), slice(None), rows.max() + 1.0))


def play(forest, rows, lag, size=50):
    for start in range(rows.start, rows.stop, size):
        seen = np.arange(start, start + size)
        forest.observe(CODES[seen], seen.astype(float))
        if start >= lag:
            teach(forest, seen - lag)
    return forest


def path_of(grove, tree, x):
    nodes, path = grove.nodes[tree * grove.room :], [0]
    while (node := nodes[path[-1]])[FIRST_CHILD] != LEAF:
        passes = node[LOW] <= x[int(node[ATTRIBUTE])] <= node[HIGH]
        path.append(int(node[FIRST_CHILD]) + (0 if passes else 1))
    return path


def test_trees_give_the_faded_counts_of_their_labels_after_weights_and_corrections():
    forest, x, rows = started(), CODES[-1], np.r_[0, 1, np.arange(3, 3900, 20)]
    wrong = CLASSES.copy()
    wrong[rows[-30:]] ^= 1
    for batch in np.array_split(rows, 40):
        teach(forest, batch, wrong, weight=2.0)
    for row in rows[-30:]:
        teach(forest, [row], weight=2.0, corrects=True)

    forest.classify(x[None])

    grove = forest.experts.middle
    for memory, (half_life, mass) in enumerate([(256, 1), (8, 0.5)]):
        weights, expected = 2 * 0.5 ** ((rows[-1] - rows) / half_life), np.zeros(2)
        for tree in range(N_TREES):
            paths = [path_of(grove, tree, CODES[row]) for row in rows]
            inside = [[node in path for path in paths] for node in path_of(grove, tree, x)]
            counts = np.array([np.bincount(CLASSES[rows], weights * at, 2) for at in inside])
            totals = counts.sum(axis=1)
            trust = np.append(totals / (totals + mass), 0)
            expected += ((1 - trust[0]) / 2 - np.diff(trust) / totals @ counts) / N_TREES
        rates = (counts[0] + mass / 2) / (totals[0] + mass)
        lifts = (expected + 1e-4) / (rates + 1e-4)
        said = forest.experts.opinions[experts.MIDDLE + memory]
        np.testing.assert_allclose(said, np.log(lifts + 0.05), atol=1e-9)


def test_the_mixer_takes_a_newton_step_on_what_was_said_at_classification():
    forest = play(started(), range(300), lag=0)
    mixer = forest.experts.mixer
    forest.observe(CODES[300:301], 300.0)
    said, trust = forest.experts.opinions.copy(), mixer.trust.copy()
    curvature = mixer.curvature + np.tril(mixer.curvature, -1).T

    teach(forest, [300])

    kept, weight, chances = 0.5 ** (1 / 1500), (300 / 301) ** 2, softmax(trust @ said)
    centred = said - (said @ chances)[:, None]
    gradient = weight * centred[:, CLASSES[300]] - 20 * (1 - kept) * (trust - mixer.prior)
    chances[CLASSES[300]] += 0.02
    curvature = kept * curvature + weight * (centred * chances) @ centred.T
    step = np.linalg.solve(curvature + 20 * np.eye(len(trust)), gradient)
    np.testing.assert_allclose(mixer.trust - trust, step, atol=1e-12)


def test_the_nearest_eight_of_the_latest_512_vote():
    forest, x = started(), CODES[-1]
    teach(forest, np.r_[0, 1, np.random.default_rng(0).permutation(np.arange(2, 700))])

    forest.classify(x[None])

    latest = np.arange(700 - 512, 700)
    distances = ((CODES[latest] - x) ** 2 / CODES[:700].var(axis=0)).sum(axis=1)
    votes = np.bincount(CLASSES[latest[distances.argsort()[:8]]], 2 / np.arange(2, 10), 2)
    rates = (np.bincount(CLASSES[latest]) + 0.15) / 512.3
    lifts = ((votes + 0.3 * rates) / (votes.sum() + 0.3) + 1e-4) / (rates + 1e-4)
    np.testing.assert_allclose(forest.experts.opinions[experts.NEIGHBOURS], np.log(lifts + 0.05))


def test_the_network_alone_finds_a_slanting_boundary():
    forest = started()
    teach(forest, np.arange(1000))
    lifts = []

    for x in CODES[-200:]:
        forest.classify(x[None])
        lifts.append(np.diff(forest.experts.opinions[experts.NETWORK])[0])

    assert np.mean((np.array(lifts) > 0) == (CODES[-200:].sum(axis=1) > 1)) > 0.92


def test_a_forest_that_starts_in_mid_stream_finds_its_own_examples():
    forest = play(started(), range(1000, 1500), lag=100)

    assert forest.experts.ledger.first_id == 1001
    assert forest.experts.ledger.n_back == 400
    assert forest.experts.mixer.evidence > 50


def test_memory_is_bounded_and_the_mixer_still_learns_when_labels_outlast_it(monkeypatch):
    monkeypatch.setattr(store, "MOST_EXAMPLES", 300)
    monkeypatch.setattr(ledger, "MOST_ENTRIES", 100)

    forest = play(started(), range(2000), lag=300)

    kept, _ = forest.experts.store.latest(10_000)
    assert kept.ids.tolist() == list(range(1401, 1701))
    assert forest.experts.ledger.stride == 4
    assert forest.experts.mixer.evidence > 50


@pytest.mark.parametrize("window", [{"window": 100.0}, {"window_examples": 100}])
def test_a_window_limits_the_examples_that_it_keeps(window):
    kept, _ = play(started(**window), range(500), lag=0).experts.store.latest(10_000)

    assert kept.ids.tolist() == list(range(401, 501))


def test_a_pickled_forest_goes_on_as_the_original_does():
    forest = play(started(), range(200), lag=50)
    copy = pickle.loads(pickle.dumps(forest))

    answers = [play(f, range(200, 400), lag=50).probabilities(CODES[-9:]) for f in (forest, copy)]

    np.testing.assert_array_equal(*answers)
