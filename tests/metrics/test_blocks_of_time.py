import numpy as np
import pytest
from sklearn import metrics as sk

from elise.metrics.formulas import part_and_whole
from elise.metrics.tally import Tally

BLOCKS = np.repeat([0, 1, 3, 4], [300, 500, 200, 200])  # the third is empty


def rows(n_classes, kind="distinct"):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(n_classes), len(BLOCKS))
    if kind == "runs":
        chances = chances[np.arange(len(BLOCKS)) // 70]
    classes = (rng.random((len(BLOCKS), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return classes, chances.argmax(axis=1), chances


def by_block(classes, predicted, chances, costs=None, batch=10**9):
    tally = Tally("abc"[: chances.shape[1]], n_blocks=5)
    for start in range(0, len(classes), batch):
        some = slice(start, start + batch)
        some_costs = None if costs is None else costs[some]
        tally.add(classes[some], predicted[some], chances[some], None, some_costs, BLOCKS[some])
    pairs = zip(tally.scores(), tally.by_block(), strict=True)
    return {(score.metric, score.class_name): sums for score, sums in pairs}


@pytest.mark.parametrize("kind", ["distinct", "runs"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_sums_of_some_blocks_give_scikit_learns_scores_on_their_rows(n_classes, kind):
    classes, predicted, chances = rows(n_classes, kind)
    costs = np.arange(len(BLOCKS)) % 7.0
    classes[::9] = -1
    kept = np.isin(BLOCKS, [1, 4])
    known = kept & (classes >= 0)
    true, said = classes[known], predicted[known]
    expected = {
        ("accuracy", None): sk.accuracy_score(true, said),
        ("accuracy_low", None): (classes == predicted)[kept].mean(),
        ("balanced_accuracy", None): sk.balanced_accuracy_score(true, said),
        ("kappa", None): sk.cohen_kappa_score(true, said),
        ("mcc", None): sk.matthews_corrcoef(true, said),
        ("g_mean", None): sk.recall_score(true, said, average=None).prod() ** (1 / n_classes),
        ("kappa_m", None): 1 - (true != said).sum() / (len(true) - np.bincount(true).max()),
        ("f1", "b"): sk.f1_score(true, said, average=None)[1],
        ("log_loss", None): sk.log_loss(true, chances[known]),
        ("cost", None): costs[known].mean(),
        ("total_cost", None): costs[known].sum(),
    }

    sums = by_block(classes, predicted, chances, costs, batch=177)

    found = {key: part_and_whole(key[0], sums[key][:, [1, 4]].sum(axis=1)) for key in expected}
    assert {key: np.divide(*pair) for key, pair in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["distinct", "runs"])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_block_bears_on_an_area_as_a_small_change_in_its_weight_does(metric, n_classes, kind):
    classes, predicted, chances = rows(n_classes, kind)
    area = getattr(sk, f"{metric}_score")

    def with_more_weight(block):
        weights = 1 + 1e-6 * np.equal(BLOCKS, block)
        ranked = [1] if n_classes == 2 else range(n_classes)
        return np.mean([area(classes == c, chances[:, c], sample_weight=weights) for c in ranked])

    slopes = [(with_more_weight(block) - with_more_weight(-1)) / 1e-6 for block in range(5)]

    sums = by_block(classes, predicted, chances)[metric, None]

    assert sums[0] + sums[2] == pytest.approx(slopes, abs=1e-6)
    assert np.array_equal(sums, by_block(classes, predicted, chances, batch=99)[metric, None])
