"""The posterior of the parameters, averaged over the stories of `drift`.

Near its peak the likelihood is that of one normal observation of the parameters,

    y = θ + J⁻¹ g,  with covariance J⁻¹,

for the gradient g and the information J at θ. Under a prior with covariance K the evidence is then
N(y; 0, K + J⁻¹), the mean is K (K + J⁻¹)⁻¹ y, and the covariance is K - K (K + J⁻¹)⁻¹ K. Moving θ
to that mean is a step of Newton's method. One expansion serves every story, which is what makes
dozens of them affordable.
"""

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.special import softmax

from elise.core.arrays import Floats
from elise.pending.drift import N_BLOCKS, N_PARAMETERS, Stories, Story
from elise.pending.likelihood import Likelihood

N_DRAWS = 200
_MOST_STEPS = 25
_LONGEST_STEP = 1.0
_SETTLED = 0.03
_LEAST_INFORMATION = 1e-3
_NEGLIGIBLE = 1e-4  # a story's weight


class _Expansion:
    """The likelihood about some parameters, as a normal observation of them."""

    def __init__(self, likelihood: Likelihood, parameters: Floats) -> None:
        gradient, information = likelihood.derivatives(parameters)
        # Away from its peak the likelihood of a mixture need not be concave.
        values, vectors = np.linalg.eigh(information)
        values = np.maximum(np.abs(values), _LEAST_INFORMATION)
        self._noise = block_diag(*(vectors / values[:, None, :]) @ vectors.transpose(0, 2, 1))
        self._y = parameters.ravel() + self._noise @ gradient.ravel()

    def under(self, prior: Floats) -> tuple[float, Floats]:
        """Return the log evidence and the posterior mean."""
        factor = cho_factor(prior + self._noise, lower=True, check_finite=False)
        solved = cho_solve(factor, self._y, check_finite=False)
        return -self._y @ solved / 2 - np.log(factor[0].diagonal()).sum(), prior @ solved

    def weigh(self, stories: list[Story]) -> tuple[Floats, Floats]:
        """Return each story's posterior weight, and its mean."""
        evidence, means = zip(*(self.under(story.covariance) for story in stories), strict=True)
        return softmax(np.add(evidence, [story.log_prior for story in stories])), np.array(means)

    def deviations(self, prior: Floats, n_draws: int, rng: np.random.Generator) -> Floats:
        """Return draws from the posterior, less its mean."""
        covariance = prior - prior @ cho_solve(cho_factor(prior + self._noise), prior)
        root = np.linalg.cholesky(covariance + 1e-7 * np.eye(len(prior)))
        return rng.standard_normal((n_draws, len(prior))) @ root.T


def draw_parameters(
    likelihood: Likelihood, stories: Stories, start: Floats, rng: np.random.Generator
) -> Floats:
    """Return draws from the posterior, as [draw, block, parameter]."""
    loose = stories.wandering()
    parameters, expansion, _ = _climb(likelihood, [Story(0.0, stories.for_a_start())], start)
    noises = list(stories.noises())
    weights, _ = expansion.weigh([Story(prior, loose + noise) for prior, noise in noises])
    noise = noises[weights.argmax()].covariance

    _, expansion, likely = _climb(likelihood, list(stories.all(noise)), parameters)
    weights, means = expansion.weigh(likely)
    draws = [
        mean + expansion.deviations(story.covariance, n_draws, rng)
        for story, mean, n_draws in zip(likely, means, _shares(weights), strict=True)
        if n_draws
    ]
    return rng.permutation(np.vstack(draws)).reshape(N_DRAWS, N_BLOCKS, N_PARAMETERS)


def _climb(
    likelihood: Likelihood, stories: list[Story], parameters: Floats
) -> tuple[Floats, _Expansion, list[Story]]:
    """Move to the posterior mean until it stays put, and drop the stories that have no weight."""
    for _ in range(_MOST_STEPS):
        expansion = _Expansion(likelihood, parameters)
        weights, means = expansion.weigh(stories)
        stories = [story for story, w in zip(stories, weights, strict=True) if w > _NEGLIGIBLE]
        step = (weights @ means).reshape(parameters.shape) - parameters
        length = np.abs(step).max()
        if length < _SETTLED:
            break
        parameters = parameters + step * min(1, _LONGEST_STEP / length)
    return parameters, expansion, stories


def _shares(weights: Floats) -> list[int]:
    """Return how many of the draws fall to each story."""
    return np.diff(np.round(weights.cumsum() * N_DRAWS), prepend=0).astype(int).tolist()
