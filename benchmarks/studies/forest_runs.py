"""Playing a learner on a stream through `elise.run`, and scoring several on the same rows.

The peers take half an hour, so their answers are kept in the folder ELISE_CACHE, if that is set.
"""

import os
import time
from typing import NamedTuple

import joblib
import numpy as np
from sklearn.metrics import roc_auc_score

import elise
from elise.results.stored_lives import StoredLives

FLOOR = 0.001  # under a probability, so that one sure mistake does not decide a log loss
FEWEST_SCORED = 200

LIGHTGBM = {"name": "lightgbm:LGBMClassifier", "verbose": -1, "n_jobs": 1}
PEERS = {
    "River": {"name": "river.forest:ARFClassifier"},
    "LightGBM": LIGHTGBM,
    "LightGBM, window": LIGHTGBM | {"window_examples": "a tenth"},
    "ARF": {"name": "capymoa.classifier:AdaptiveRandomForestClassifier", "ensemble_size": 30},
    "SRP": {"name": "capymoa.classifier:StreamingRandomPatches", "ensemble_size": 30},
}
BASELINES = {"majority": {"name": "majority"}, "latest-label": {"name": "latest-label"}}


class Answers(NamedTuple):
    classes: np.ndarray  # -1 where it is not known
    mature: np.ndarray
    predicted: np.ndarray  # -1 while the learner is cold
    probabilities: np.ndarray | None
    seconds: float


def play(scenario, learner):
    changes = {"record": "examples"}
    if learner["name"] == LIGHTGBM["name"]:
        n_rows = len(play(scenario, BASELINES["majority"]).classes)
        if "window_examples" in learner:
            learner = learner | {"window_examples": max(500, n_rows // 10)}
        if "verification" in scenario:  # or it would be refitted until the last label is back
            changes["until"] = n_rows
    if learner["name"] == "majority":
        changes["episodes.every"] = "label"
    started = time.process_time()
    result = elise.run(scenario, base=":memory:", learner=learner, set=changes, jobs=1)
    seconds = time.process_time() - started
    with result.store:
        lives = StoredLives(result.store, result.run_ids[0])
        columns = lives.true_classes, lives.in_cohort, lives.predicted, lives.probabilities
        return Answers(*columns, seconds)


def _play_setting(name, latency, learner, scenario):
    return play(scenario, learner)


play_once = joblib.Memory(os.environ.get("ELISE_CACHE"), verbose=0).cache(
    _play_setting, ignore=["scenario"]
)


def common_rows(answers):
    """Return the rows of the true reading that all answered.

    Two logs are too short to have such a reading, and are scored on all their labelled rows.
    """
    first = answers[0]
    rows = (first.classes >= 0) & np.all([each.predicted >= 0 for each in answers], axis=0)
    return rows & first.mature if (rows & first.mature).sum() >= FEWEST_SCORED else rows


def accuracy(answers, rows):
    return 100 * np.mean(answers.predicted[rows] == answers.classes[rows])


def log_loss(answers, rows):
    return -np.log(np.maximum(answers.probabilities[rows, answers.classes[rows]], FLOOR)).mean()


def roc_auc(answers, rows):
    return roc_auc_score(answers.classes[rows], answers.probabilities[rows, 1])
