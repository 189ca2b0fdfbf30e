"""A model that cannot be fitted is an error, unless that passes with more rows."""

import numpy as np
import pandas as pd
import pytest
from river import imblearn, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

import elise
from elise.core.errors import EliseError
from tests.learners.rehearsing import last_tenth, rehearsal_of, said, trained

CLASSES = np.arange(1_000) % 2
FRAME = pd.DataFrame({"x": CLASSES * 9 + np.random.default_rng(0).random(1_000)})


def run(model, classes=CLASSES, **settings):
    stream = {"file": FRAME.assign(y=classes), "class": "y"}
    scenario = {"stream": stream, "episodes": {"every": 100}}
    return elise.run(scenario, learner=model, base=":memory:", set=settings)


@pytest.mark.parametrize(
    ("model", "too_few"),
    [
        (LogisticRegression(), 1),
        (KNeighborsClassifier(20), 3),
        (KNeighborsClassifier(601), 600),
        (CalibratedClassifierCV(GaussianNB()), 3),
        (QuadraticDiscriminantAnalysis(), 2),
    ],
)
def test_a_model_with_too_few_rows_makes_no_prediction_until_it_has_enough(model, too_few):
    rehearsal = rehearsal_of(model, FRAME, CLASSES)

    rehearsal.learn(np.arange(too_few))
    assert set(said(rehearsal)) == {None}
    assert "fit_failed" in rehearsal.learner.notes()

    rehearsal.learn(np.arange(too_few, 900))
    assert said(rehearsal) == last_tenth(CLASSES)
    assert rehearsal.learner.notes() == {"classes_fitted": 2}


def test_those_rows_are_cold_and_not_scored():
    with run(KNeighborsClassifier(251)) as result:
        assert (result.runs.cold[0], result.runs.accuracy[0]) == (300, 1)


def test_partial_fit_makes_no_prediction_while_its_probabilities_are_nan():
    rehearsal = rehearsal_of(GaussianNB(), FRAME, CLASSES, partial_fit=True)

    rehearsal.learn(np.arange(1))
    assert set(said(rehearsal)) == {None}

    rehearsal.learn(np.arange(1, 900))
    assert said(rehearsal) == last_tenth(CLASSES)


def test_a_river_model_that_has_been_passed_nothing_makes_no_prediction():
    sampler = imblearn.RandomSampler(tree.HoeffdingTreeClassifier(), {0: 0.5, 1: 0.5}, 1e-9)

    assert set(said(trained(sampler, FRAME, CLASSES))) == {None}


def test_the_last_good_fit_answers_while_the_window_has_one_class():
    classes = np.where(np.arange(1_000) < 500, CLASSES, 0)

    with run(LogisticRegression(), classes, **{"learner.window_examples": 100}) as result:
        assert result.examples.predicted_class[100:].tolist() == list(map(str, CLASSES[100:]))


def test_one_row_of_a_rare_class_does_not_stop_the_model():
    rehearsal = trained(QuadraticDiscriminantAnalysis(), FRAME, np.r_[2, CLASSES[1:]])

    assert said(rehearsal) == last_tenth(CLASSES)
    assert rehearsal.learner.notes()["classes_fitted"] == 2


def broken_scorer(model, rows, classes):
    raise KeyError("amount")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "frame", "n_rows", "message"),
    [
        (LogisticRegression(C=-1), FRAME, 10, "'C' parameter"),
        (MultinomialNB(), -FRAME, 10, "Negative values"),
        (GridSearchCV(GaussianNB(), {}, scoring=broken_scorer), FRAME, 50, "scored no candidate"),
        (GaussianNB(), FRAME * 0, 300, "probabilities are NaN"),
    ],
)
def test_a_failure_that_more_rows_would_not_mend_is_an_error(model, frame, n_rows, message):
    with pytest.raises(EliseError, match=message):
        rehearsal_of(model, frame, CLASSES).learn(np.arange(n_rows))


class NeedsFullRank(GaussianNB):
    def fit(self, frame, classes):
        if np.linalg.matrix_rank(frame) < frame.shape[1]:
            raise np.linalg.LinAlgError("collinear")
        return super().fit(frame, classes)


def test_columns_that_stay_collinear_are_an_error_once_chance_is_ruled_out():
    rehearsal = rehearsal_of(NeedsFullRank(), FRAME.assign(twice=2 * FRAME.x), CLASSES)
    rehearsal.learn(np.arange(10))

    with pytest.raises(EliseError, match="collinear"):
        rehearsal.learn(np.arange(10, 200))


def test_a_window_that_can_never_hold_enough_rows_is_an_error():
    with pytest.raises(EliseError, match="n_neighbors = 50"):
        run(KNeighborsClassifier(50), **{"learner.window_examples": 30})
