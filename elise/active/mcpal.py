"""The probabilistic gain of McPAL (Kottke et al. 2016), for up to three more labels.

The gain is max over m of (R_m - R_0) / m, where R_m is the expected accuracy after m more labels
under a Dirichlet posterior. The paper sums over every way to share m labels among the classes.
We use an equal form that needs neither gamma functions nor a subtraction of near-equal numbers.

The leading class's expected share does not change with more labels. So R_m - R_0 is the expected
amount by which another class overtakes it, divided by the new total. With at most three labels
there are only a few patterns in which that can happen.
"""

import numpy as np

from elise.core.compiled import kernel
from elise.core.parts import Part, Vector


class McPal(Part):
    prior: float
    ranked: Vector

    def __init__(self, n_classes: int, prior: float) -> None:
        self.prior, self.ranked = prior, np.empty(n_classes)

    @kernel
    def gain(self, counts: Vector) -> float:
        """Return the most accuracy to be gained per label, given the counts of each class."""
        ranked = self.ranked
        total = self._rank(counts)
        leader = ranked[0]
        one = two = three = 0.0  # the overtaking, times the numerator of its probability
        behind = pairs_behind = 0.0  # over the classes that rank after c: their sum, and of pairs
        for c in range(len(ranked) - 1, 0, -1):
            once, gap = ranked[c], leader - ranked[c]
            twice = once * (once + 1)
            by_one, by_two, by_three = max(1 - gap, 0.0), max(2 - gap, 0.0), max(3 - gap, 0.0)
            one += once * by_one
            two += twice * by_two + 2 * once * behind * by_one
            three += twice * (once + 2) * by_three
            three += 3 * twice * (leader * by_one + (total - leader - once) * by_two)
            three += 6 * once * pairs_behind * by_one
            for closer in range(1, c):  # c gets two labels, yet a class that gets one ends ahead
                ahead = 1 - (leader - ranked[closer]) - by_two
                if ahead <= 0:
                    break
                three += 3 * twice * ranked[closer] * ahead
            pairs_behind += once * behind
            behind += once
        one /= total * (total + 1)
        two /= total * (total + 1) * (total + 2) * 2
        three /= total * (total + 1) * (total + 2) * (total + 3) * 3
        return max(one, two, three)

    @kernel
    def _rank(self, counts: Vector) -> float:
        """Fill `ranked` with the counts plus the prior, largest first, and return their sum."""
        ranked, total = self.ranked, 0.0
        for n_ranked in range(len(counts)):
            value, place = counts[n_ranked] + self.prior, n_ranked
            while place > 0 and ranked[place - 1] < value:
                ranked[place] = ranked[place - 1]
                place -= 1
            ranked[place] = value
            total += value
        return total
