"""PAL with a learner that gives probabilities and no counts."""

import numpy as np
import pytest

CHANCES = np.array([0.5, 0.3, 0.2])


class Constant:
    uses_weights = True

    def learn(self, batch):
        pass

    def classify(self, features):
        return ["c0"] * len(features)

    def probabilities(self, features):
        return np.tile(CHANCES, (len(features), 1))


def n_nearby(x, rows, weights):
    """Gaussian kernels on scaled attributes, with the bandwidth of the mean criterion."""
    n, width = rows.shape
    variance = 2 * n * width / ((n - 1) * np.log((n - 1) / 2e-12))
    distances = (((rows - x) / rows.std(axis=0)) ** 2).sum(axis=1)
    return weights @ np.exp(-distances / (2 * variance))


@pytest.mark.parametrize("active", [{}, {"forget": True, "simulate": "fuzzy"}])
def test_counts_are_the_probabilities_times_the_labels_nearby(play, blobs, active):
    found, expected = [], []

    class Spy:
        def utility(self, x, view):
            labelled = view.labelled
            if len(set(labelled.ids)) > 2:
                n = n_nearby(x, labelled.features, labelled.weights)
                found.append([view.counts(x), view.counts(x.copy())])
                expected.append([n * CHANCES] * 2)
            return x[0] % 0.1

    play(blobs(150), 10, {"name": Constant, "window": 60}, strategy=Spy, **active)

    assert len(found) > 100
    assert np.array(found) == pytest.approx(np.array(expected))


def test_pal_does_not_depend_on_the_units_of_an_attribute(play, blobs):
    frame, learner = blobs(200), {"name": Constant}

    plain, stretched = (play(each, 5, learner) for each in (frame, frame.assign(y=frame.y * 1024)))

    assert plain.queried.tolist() == stretched.queried.tolist()
    assert plain.utility.nunique() > 150
