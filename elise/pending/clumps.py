"""Reports that come in clumps: a tour that cancels as one, or a clerk who clears a backlog.

Ten of those say little more than one does. Taken as independent, each clump would pass for a change
in the outcomes.
"""

import numpy as np

from elise.core.arrays import Floats

_N_BINS = 4  # of the delays
_FEWEST_IN_A_COHORT = 20
_FEWEST_COHORTS = 3
# Quartiles see only a part of it, and none that hits all delays alike. Chosen on real logs.
_UNSEEN = 2.0


def dispersion(times: Floats, ranks: Floats, window: float) -> float:
    """Return how many reports count as one. `ranks` orders their delays, given their rows.

    It is Pearson's χ² for each degree of freedom, in a table of cohorts by quartile of the delay.
    Only neighbouring cohorts are compared, so that a lasting change is not counted. A standard
    error is taken off, so that independent reports nearly always get 1.
    """
    cohorts = np.unique((times - times[0]) // window, return_inverse=True)[1]
    bins = ranks.argsort().argsort() * _N_BINS // len(ranks)
    table = np.zeros((cohorts[-1] + 1, _N_BINS))
    np.add.at(table, (cohorts, bins), 1)
    n_before = np.append(0, table.sum(axis=1).cumsum()[:-1])
    starts = np.unique(n_before // _FEWEST_IN_A_COHORT, return_index=True)[1]
    if len(starts) < _FEWEST_COHORTS:
        return 1.0
    table = np.add.reduceat(table, starts)
    sizes = table.sum(axis=1)
    steps = np.square(np.diff(table / sizes[:, None], axis=0)).sum(axis=1)
    chi_square = np.sum(steps * _N_BINS / (1 / sizes[1:] + 1 / sizes[:-1]))
    degrees = len(steps) * (_N_BINS - 1)
    error = np.sqrt(3 / degrees)  # not 2, since two steps share each cohort
    return float(1 + _UNSEEN * max(chi_square / degrees - error - 1, 0))
