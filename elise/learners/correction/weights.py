"""Two ways to let a pending row stand in a training set. All arrays are [row, class].

p is the chance of each class before anything is heard, S its chance of silence at the row's age,
and D = Σ p S the chance that the row is still pending.
"""

import numpy as np

from elise.core.arrays import Floats

_LEAST_SHARE_BACK = 0.25  # so that no row stands for more than four


def soft_weights(prior: Floats, silence: Floats) -> Floats:
    """Return q = p S / D, the chance of each class given that nothing has been heard.

    >>> soft_weights(np.array([[0.8, 0.2]]), np.array([[1.0, 0.5]])).round(3).tolist()
    [[0.889, 0.111]]
    """
    joint = prior * silence
    return joint / joint.sum(axis=1, keepdims=True)


def net_weights(prior: Floats, silence: Floats) -> Floats:
    """Return p (S - min S) / D, which tops up the slow classes to the share back of the quickest.

    The rest of the row is left out, so a wrong p does less harm than with `soft_weights`.

    >>> net_weights(np.array([[0.8, 0.2]]), np.array([[1.0, 0.5]])).round(3).tolist()
    [[0.444, 0.0]]
    """
    return soft_weights(prior, silence) * (1 - silence.min(axis=1, keepdims=True) / silence)


def share_back(silence: Floats) -> Floats:
    """Return the share of such rows that `net_weights` keeps. Dividing by it restores the rest."""
    return np.maximum(1 - silence.min(axis=1), _LEAST_SHARE_BACK)
