"""A River model is taught the rows that it classified, unless a user's code may change them."""

import numpy as np
import pytest
from river import compose, naive_bayes

import elise


def doubled_in_place(row):
    row["0"] *= 2
    return row


@pytest.mark.parametrize("changes_rows", [False, True])
def test_late_labels_meet_their_own_rows_across_stretches(changes_rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1))
    y = x[:, 0] + rng.normal(size=200) > 1
    model = naive_bayes.GaussianNB()
    if changes_rows:
        model = compose.FuncTransformer(doubled_in_place) | model

    def tick(clock, base):  # each event ends a stretch
        while True:
            yield clock.timeout(20)

    scenario = {"verification": 7, "processes": [tick]}
    result = elise.run(scenario, stream=(x, y), learner=model, base=":memory:")

    expected, own = [], model.clone()
    for row in range(8, 200):
        own.learn_one({"0": x[row - 8, 0]}, y[row - 8])
        expected.append(own.predict_proba_one({"0": x[row, 0]}).get(True, 0))
    assert result.predictions().score[50:].tolist() == pytest.approx(expected[42:])
