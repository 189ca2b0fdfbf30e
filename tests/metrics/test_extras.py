"""The metrics that are given on request: faded ones, recall at a rate, and a user's own."""

import numpy as np
import pytest
from river import metrics as river
from sklearn import metrics as sk

from elise.core.errors import PluginError
from elise.metrics.formulas import part_and_whole
from elise.metrics.over_time import over_time
from elise.metrics.own import OwnMetric
from elise.metrics.tally import Extras, Tally

NAMES = np.array(["a", "b"])
BLOCKS = np.arange(600) // 100


def rows(seed=0, n_rows=600):
    rng = np.random.default_rng(seed)
    chance = rng.beta(1, 2, n_rows)
    classes = (rng.random(n_rows) < chance).astype(int)
    return classes, (chance > 0.5).astype(int), np.column_stack([1 - chance, chance])


def tallied(extras, classes, predicted, chances=None, weights=None, blocks=None):
    tally = Tally("ab", n_blocks=1 if blocks is None else blocks[-1] + 1, extras=extras)
    for start in range(0, len(classes), 170):
        columns = classes, predicted, chances, weights, None, blocks
        tally.add(*(None if c is None else np.asarray(c)[start : start + 170] for c in columns))
    return tally


def last(function, *columns):
    return tallied(Extras(own=(OwnMetric("my_score", function),)), *columns).scores()[-1]


def test_faded_accuracy_follows_gamas_recursion_over_the_known_rows_in_every_window():
    classes, predicted, _ = rows()
    classes[::7] = -1
    right, seen, expected = 0.0, 0.0, []
    for true, said in zip(classes, predicted, strict=True):
        if true >= 0:
            right, seen = (true == said) + 0.99 * right, 1 + 0.99 * seen
        expected.append(right / seen if seen else None)

    edges, times = np.array([0.0, 50, 300, 599]), np.arange(600.0)
    windows = over_time("ab", edges, times, classes, predicted, extras=Extras(0.99))
    whole = tallied(Extras(0.99), classes, predicted).scores()

    scores = [score for listed in (*(w.scores for w in windows), whole) for score in listed]
    found = [score.value for score in scores if score.metric == "faded_accuracy"]
    assert found == pytest.approx([expected[row] for row in (49, 299, 599, 599)])


def test_other_faded_metrics_equal_rivers_with_faded_weights():
    classes, predicted, _ = rows()
    peers = {
        ("faded_mcc", None): river.MCC(pos_val=1),
        ("faded_g_mean", None): river.GeometricMean(),
        ("faded_kappa", None): river.CohenKappa(),
        ("faded_recall", "b"): river.Recall(pos_val=1),
    }
    for row, (true, said) in enumerate(zip(classes.tolist(), predicted.tolist(), strict=True)):
        for peer in peers.values():
            peer.update(true, said, 0.98 ** (599 - row))

    found = {s[:2]: s.value for s in tallied(Extras(0.98), classes, predicted).scores()}

    assert [found[key] for key in peers] == pytest.approx([peer.get() for peer in peers.values()])


@pytest.mark.parametrize("rate", [0.001, 0.05, 0.5])
@pytest.mark.parametrize("digits", [1, 9])
@pytest.mark.parametrize("weighted", [False, True])
def test_recall_at_a_rate_is_the_best_point_of_the_roc_curve_within_it(rate, digits, weighted):
    classes, predicted, chances = rows()
    chances = chances.round(digits)
    weights = np.random.default_rng(1).uniform(1, 9, 600) if weighted else None
    rates, recalls, _ = sk.roc_curve(
        classes, chances[:, 1], sample_weight=weights, drop_intermediate=False
    )
    tally = tallied(Extras(false_positive_rate=rate), classes, predicted, chances, weights)
    (found,) = (score.value for score in tally.scores() if score.metric == "recall_at_fpr")
    assert found == pytest.approx(recalls[rates <= rate].max())


def test_blocks_tell_how_much_recall_at_a_rate_varies_between_samples():
    values, variances = [], []
    for seed in range(150):
        blocks = np.arange(3000) // 250
        tally = Tally("ab", n_blocks=12, extras=Extras(false_positive_rate=0.05))
        tally.add(*rows(seed, 3000), blocks=blocks)
        for score, sums in zip(tally.scores(), tally.by_block(), strict=True):
            if score.metric == "recall_at_fpr":
                without = np.divide(*part_and_whole(score.metric, sums @ (1 - np.eye(12))))
                values.append(score.value)
                variances.append(11 * without.var())
    assert np.sqrt(np.mean(variances)) == pytest.approx(np.std(values), rel=0.15)


def test_an_own_metric_gets_names_in_stream_order_and_only_known_rows():
    calls = []

    def note(true, predicted, probabilities):
        calls.append((true.tolist(), predicted.tolist(), probabilities["b"].tolist()))
        return 7

    chances = [[0.9, 0.1], [0.5, 0.5], [np.nan, np.nan], [0.2, 0.8]]
    score = last(note, [1, -1, 0, 0], [0, 0, 0, 1], chances)

    assert calls == [(["b", "a"], ["a", "b"], [0.1, 0.8])]
    assert score == ("my_score", None, 7, 0.5, None)


def test_an_own_metric_that_cannot_be_given_says_why():
    classes, predicted, _ = rows()
    reasons = [
        last(lambda true, said: 1, classes, predicted, None, np.ones(600)).reason,
        last(lambda true, said, probabilities: 1, classes, predicted).reason,
        last(lambda true, said: 1 / 0, classes, predicted).reason,
    ]
    assert reasons == [
        "the function takes no sample_weight",
        "the learner gave no probabilities",
        "the function gave no finite number",
    ]
    with pytest.raises(PluginError, match=r"my_score returned .* one number"):
        last(lambda true, said: true == said, classes, predicted)


@pytest.mark.parametrize(
    ("function", "tolerance"),
    [
        (sk.accuracy_score, 1e-12),
        (lambda t, p: (t == p).mean(), 1e-12),
        (sk.matthews_corrcoef, 0.01),
    ],
)
def test_the_blocks_of_an_own_metric_give_its_value_on_their_rows(function, tolerance):
    classes, predicted, _ = rows()
    extras = Extras(own=(OwnMetric("my_score", function),))
    sums = tallied(extras, classes, predicted, blocks=BLOCKS).by_block()[-1]
    kept = BLOCKS >= 2
    expected = function(NAMES[classes[kept]], NAMES[predicted[kept]])
    assert np.divide(*sums[:, 2:].sum(axis=1)) == pytest.approx(expected, abs=tolerance)
