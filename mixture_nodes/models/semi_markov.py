"""Chains whose states have explicit durations (Yu, 2010), written with hazards."""

import math
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import Array, checked, log, probabilities

LEAST_BELIEF = 1e-200


class SemiMarkov:
    """How states follow one another.

    Parameters
    ----------
    start : (n_states,)
    successors : (n_states, n_states)
        Where a state leads when it ends.
    hazards : (n_states, n_ages)
        The chance that a state ends after its first reading, its second, and so on. The last holds
        for all later ones, so one column gives a plain Markov chain. Nobody knows how long the
        first state of a recording has lasted, so it starts at the last age.
    """

    def __init__(self, start: Any, successors: Any, hazards: Any) -> None:
        self.start = probabilities('start', start, (None,))
        n = len(self.start)
        self.successors = probabilities('successors', successors, (n, n))
        self.hazards = checked('hazards', hazards, (n, None))
        if self.hazards.min() < 0 or self.hazards.max() > 1:
            raise InputError('hazards must lie between 0 and 1')

    def viterbi(self, log_likelihoods: Array) -> Array:
        """The likeliest states, given log-likelihoods of shape (n_rows, n_states)."""
        from .recursions import viterbi

        logs = log(self.start), log(self.successors), log(1 - self.hazards), log(self.hazards)
        return viterbi(*logs, np.ascontiguousarray(log_likelihoods))


class SemiMarkovFilter:
    """The belief about each state and its age. `lead` is the shape of a batch of recordings."""

    def __init__(self, chain: SemiMarkov, lead: tuple[int, ...] = ()) -> None:
        self.chain, self.lead = chain, lead
        self._stay = 1 - chain.hazards
        self.reset()

    def reset(self) -> None:
        """Forget every reading."""
        self._predicted = np.zeros(self.lead + self.chain.hazards.shape)
        self._predicted[..., -1] = self.chain.start + LEAST_BELIEF

    def run(self, log_likelihoods: Array) -> Array:
        """Filtered state probabilities for log-likelihoods of shape (n_rows, *lead, n_states)."""
        result = np.exp(log_likelihoods - log_likelihoods.max(axis=-1, keepdims=True))
        belief, chain, ones = self._predicted, self.chain, np.ones(self.chain.hazards.shape[1])
        for state_probs in result:
            predicted = belief @ ones
            state_probs *= predicted
            state_probs /= state_probs.sum(axis=-1, keepdims=True)
            belief *= (state_probs / predicted)[..., None]
            staying = belief * self._stay
            leaving = (belief * chain.hazards) @ ones
            belief[..., 0] = leaving @ chain.successors + LEAST_BELIEF
            belief[..., 1:] = staying[..., :-1]
            belief[..., -1] += staying[..., -1]
        return result


def log_normal_hazards(median: float, spread: float, n_ages: int) -> Array:
    """Hazards for durations whose logarithm is normal. `median` is in readings.

    A tenth of the durations are taken as geometric instead, so none is ever ruled out.
    """
    ages = np.arange(n_ages + 1)
    scores = log(ages / median) / (spread * math.sqrt(2))
    survival = 0.45 * np.array([math.erfc(score) for score in scores])
    survival += 0.1 * np.exp(-ages / median)
    return 1 - (survival[1:] + 1e-300) / (survival[:-1] + 1e-300)
