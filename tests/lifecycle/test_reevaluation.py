import numpy as np
import pytest

import elise
from tests.lifecycle.support import log, play


def by_bin(result, metric="accuracy"):
    query = "SELECT value FROM reevaluations WHERE metric = ? ORDER BY bin"
    return result.sql(query, (metric,))["value"].tolist()


def test_a_case_on_paper():
    """Labels take 4. The learner says the class of the latest label, and starts from an `a`.

    The first `b` is classified at 3, arrives at 7 and is learned at 8. The example of time t has
    bins that end at t + 2 and t + 4, and is right in those that end at 8 or later.
    """
    result, _ = play(
        {
            "stream": log("a" + "aabbbbbbbb", initial=1),
            "verification": 4,
            "learner": "latest-label",
            "metrics": {"reevaluate": 2},
        }
    )

    # Both `a` are always right. Of the `b`: t = 8 to 10, then 6 to 10, then 4 to 10.
    assert by_bin(result) == [0.5, 0.7, 0.9, 0.9]


class Recent:
    """Predicts the class of the latest label that has the same x modulo 3."""

    form = "codes"

    def __init__(self):
        self.known, self.states = {}, []

    def learn(self, batch):
        self.known |= dict(zip(batch.features[:, 0] % 3, batch.classes.tolist(), strict=True))
        self.states.append((batch.now, dict(self.known)))

    def classify(self, features):
        return [self.known.get(x % 3, 0) for x in features[:, 0]]


@pytest.mark.parametrize("every", ["label", 7])
@pytest.mark.parametrize("block_size", [5, 1000])
@pytest.mark.parametrize("by_prediction", [False, True])
def test_each_bin_has_the_classifier_in_force_at_its_end(every, block_size, by_prediction):
    classes = np.random.default_rng(3).choice(["a", "b"], 90)
    delay = {"distribution": "exponential", "mean": 15}
    if by_prediction:
        delay["cases"] = [{"when": {"predicted": "a"}, "mean": 3}]
    scenario = {"stream": log(classes, initial=2), "verification": delay, "learner": Recent}
    result, learner = play(
        scenario | {"episodes": {"every": every}, "metrics": {"reevaluate": 4}}, block_size
    )

    right = []
    for row in result.examples.query("initial == 0").itertuples():
        ends = np.linspace(row.classified_at, row.arrived_at, 5).tolist()
        states = [[known for at, known in learner.states if at <= end][-1] for end in ends]
        said = ["ab"[known.get(row.example_id % 3, 0)] for known in [*states, states[-1]]]
        right.append([answer == row.true_class for answer in said])
    assert by_bin(result) == pytest.approx(np.mean(right, axis=0))


@pytest.mark.parametrize("more", [{}, {"active": {"strategy": "pal", "budget": 0.2}}])
def test_it_changes_no_run_and_starts_from_the_runs_own_scores(more):
    scenario = {"stream": {"synthetic": "line", "examples": 400}, "verification": 30} | more
    scenario["learner"] = "parzen"
    plain, _ = play(scenario)
    again, _ = play(scenario | {"metrics": {"reevaluate": 3}})

    assert again.examples.equals(plain.examples)
    scores = plain.metrics.query("reading == 'true'").set_index("metric")["value"]
    for metric in ("accuracy", "log_loss", "roc_auc"):
        assert by_bin(again, metric)[0] == pytest.approx(scores[metric])
        assert len(by_bin(again, metric)) == 5


def test_reviewers_are_refused():
    with pytest.raises(elise.EliseError, match="reviewers can still"):
        play({"stream": log("abab"), "review": {"service": 1}, "metrics": {"reevaluate": 2}})
