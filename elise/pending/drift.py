"""How the coefficients of `labels` and the parameters of `delays` may change over time.

History is cut into blocks by age, the youngest first. Each block has its own parameters: the
coefficients, then δ₁, δ₀, γ₁ and γ₀. A story is a normal prior for all of them, with mean 0 and
covariance

    K = Σ (covariance between blocks) ⊗ diag(variance of each parameter).

In one story nothing changes. In others the labels, the delays or both wander, jump at some time, or
have been sliding since some time. The evidence weighs the stories, so a still log gets the
precision of its whole history, and a change is followed as soon as it shows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.pending.labels import N_TERMS

N_BLOCKS = 16
_LEVELS, _LABELS, _DELAYS = np.array(
    [  # The variance of a parameter's level, and its share in a change of labels or of delays.
        (25, 1, 0),  # the intercept
        (9, 0.5, 0),  # z
        (0.25, 0.05, 0),  # |z|
        (1, 0.3, 0),  # w₁
        (1, 0.3, 0),  # w₀
        (0.25, 0, 0),  # (z + 1)₊
        (0.25, 0, 0),  # (z - 1)₊
        (1, 0.1, 0),  # u
        (0.1, 0, 1),  # δ₁
        (0.1, 0, 1),  # δ₀
        (0.01, 0, 0.15),  # γ₁
        (0.01, 0, 0.15),  # γ₀
    ]
).T
N_PARAMETERS = len(_LEVELS)
SLOWDOWNS, SPREADS = [N_TERMS, N_TERMS + 1], [N_TERMS + 2, N_TERMS + 3]  # of each side
# A shift of the base rate, which leaves what the score says nearly as it was.
_SHIFT = np.append(_LABELS[0], 0.12 * _LABELS[1:])

# Standard deviations, in logits for the labels and in normal scores for the delays.
_NOISES = (0.1, 0.25, 0.6)  # of one window about its neighbours
_DELAY_NOISES = (0.0, 0.1, 0.3)
_WALKS = (0.05, 0.15, 0.45)  # per window
_DELAY_WALK = 0.1
_JUMP, _DELAY_JUMP = 0.7, 0.5
_COLLAPSE = 3.5  # times a jump or a slide: the score has lost its meaning
_SLIDE, _BEND = 0.12, 0.07  # per window: a slide, and the walk about it


class Story(NamedTuple):
    log_prior: float
    covariance: Floats


class Blocks:
    """Four blocks in the newest window, then blocks that grow geometrically up to `span`."""

    def __init__(self, window: float, span: float) -> None:
        window = min(window, span / 4)
        self.window = window
        self.edges = np.append(np.arange(4) * window / 4, np.geomspace(window, span, N_BLOCKS - 3))

    def of(self, ages: Floats) -> Ints:
        return self.edges[1:-1].searchsorted(ages, side="right")


class Stories:
    """The priors for one set of blocks. `delay_errors` are the variances of errors in r."""

    def __init__(self, blocks: Blocks, delay_errors: list[float]) -> None:
        self._edges = blocks.edges / blocks.window
        self._ages = (self._edges[1:] + self._edges[:-1]) / 2
        self._still = _over(np.ones((N_BLOCKS, N_BLOCKS)), _LEVELS)
        # The distribution of the delays is itself an estimate, with another error at each age.
        errors = np.zeros(N_PARAMETERS)
        errors[SLOWDOWNS] = delay_errors
        self._still += _over(np.eye(N_BLOCKS), errors)
        elapsed = self._edges[-1] - self._ages
        walk = np.minimum.outer(elapsed, elapsed)
        self._walk = walk - walk.mean(axis=0) - walk.mean(axis=1, keepdims=True) + walk.mean()

    def wandering(self) -> Floats:
        """Return one loose prior, under which to judge the level of noise."""
        return self._still + _over(self._walk, 0.2**2 * _LABELS + 0.2**2 * _DELAYS)

    def for_a_start(self) -> Floats:
        """Return a prior under which missing reports are put down to the labels.

        Slower delays can explain them too, at a peak of their own. From here that peak is found if
        the reports that did come speak for it, but not the other way round.
        """
        return self._still + _over(self._walk, 0.6**2 * _LABELS + 0.12**2 * _DELAYS)

    def noises(self) -> Iterator[Story]:
        """Yield each level of passing noise, as from weekdays or weather, to add to a story."""
        passing = np.diag(1 / np.maximum(np.diff(self._edges), 1))
        passing[:4, :4] = 0.5 + 2 * np.eye(4)  # the quarters of the newest window share some of it
        of_labels = [size**2 * kind for size in _NOISES for kind in (_LABELS, _SHIFT)]
        for labels in (np.zeros(N_PARAMETERS), *of_labels):
            for delays in _DELAY_NOISES:
                variances = labels + delays**2 * _DELAYS
                yield Story(-float(labels.any()) - float(delays > 0), _over(passing, variances))

    def all(self, noise: Floats) -> Iterator[Story]:
        base = self._still + noise
        jumps = [np.outer(self._ages < edge, self._ages < edge) for edge in self._edges[1:-1]]
        # A change is as likely on any day, so an edge counts for the days around it.
        chances = np.diff(self._ages) / np.ptp(self._ages)
        slides = [
            np.maximum(edge - self._ages, 0)
            for edge in self._edges[[4, 6, 8, 9, 10, 11, 12, 13, 14, 16]]
        ]

        labels = [(0.45, np.zeros_like(base))]
        for kind in (_LABELS, _SHIFT):
            labels += [(0.05, _over(self._walk, size**2 * kind)) for size in _WALKS]
        for slide in slides:
            course = _SLIDE**2 * np.outer(slide, slide) + _BEND**2 * np.minimum.outer(slide, slide)
            labels.append((0.25 / len(slides), _over(course, _LABELS)))
            labels.append((0.02 / len(slides), _over(course, _COLLAPSE**2 * _LABELS)))
        label_jumps = [_over(jump, _JUMP**2 * _LABELS) for jump in jumps]
        delay_jumps = [_over(jump, _DELAY_JUMP**2 * _DELAYS) for jump in jumps]
        delay_walk = _over(self._walk, _DELAY_WALK**2 * _DELAYS)

        for chance, change in labels:
            yield Story(np.log(0.75 * chance), base + change)
            yield Story(np.log(0.1 * chance), base + change + delay_walk)
        for chance, of_labels, of_delays in zip(chances, label_jumps, delay_jumps, strict=True):
            yield Story(np.log(0.15 * chance), base + of_labels)
            yield Story(np.log(0.01 * chance), base + _COLLAPSE**2 * of_labels)
            yield Story(np.log(0.3 * chance), base + of_delays)
            yield Story(np.log(0.08 * chance), base + of_labels + of_delays)


def _over(between_blocks: Floats, variances: Floats) -> Floats:
    return np.kron(between_blocks, np.diag(variances)).astype(float, copy=False)
