"""Hidden Markov models (Rabiner, 1989): the online forward step, smoothing and Viterbi."""

from math import hypot
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, log, log_sums, probabilities
from .gaussians import Gaussians
from .moments import bulk_log_densities

NEVER = -1e200  # The logarithm of zero, kept finite so that it can be multiplied by zero.


class Filtered(NamedTuple):
    """State probabilities given the readings so far, and log p(reading | earlier readings)."""

    state_probs: Array
    log_evidence: Any


class Smoothed(NamedTuple):
    """State probabilities given the whole recording, the future included."""

    smoothed_probs: Array
    transition_counts: Array
    log_likelihood: float


class Hmm:
    """Start chances, (n_states,), transitions whose rows sum to one, and a density a state."""

    def __init__(self, start: Any, transitions: Any, emissions: Gaussians) -> None:
        self.start = probabilities('start', start, (emissions.n,))
        self.transitions = probabilities('transitions', transitions, (emissions.n, emissions.n))
        self.emissions = emissions

    def filter(self, rows: Any) -> Filtered:
        """Run the forward algorithm over one recording. Each answer is causal."""
        return ForwardFilter(self).run(self.emissions.log_densities(rows))

    def smooth(self, rows: Any) -> Smoothed:
        """Run the forward-backward algorithm over one recording."""
        from .recursions import smooth

        return Smoothed(
            *smooth(self.start, self.transitions, bulk_log_densities(self.emissions, rows))
        )

    def viterbi(self, rows: Any) -> Array:
        """The likeliest sequence of states, (n_rows,)."""
        from .recursions import viterbi

        stay = self.transitions.diagonal()[:, None]
        moves = self.transitions - np.diagflat(stay)
        log_likelihoods = bulk_log_densities(self.emissions, rows)
        return viterbi(log(self.start), log(moves), log(stay), np.zeros_like(stay), log_likelihoods)

    def sample(self, n_rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw a recording with Gaussian noise, and its states."""
        states, chances = np.zeros(n_rows, dtype=int), self.start
        for row, draw in enumerate(rng.random(n_rows)):
            states[row] = np.searchsorted(chances.cumsum()[:-1], draw, side='right')
            chances = self.transitions[states[row]]
        noise = rng.standard_normal((n_rows, self.emissions.n_features))
        offsets = np.einsum('nij,nj->ni', self.emissions.factors[states], noise)
        return self.emissions.means[states] + offsets, states


class ForwardFilter:
    """The belief about one running recording.

    It is kept as logarithms, so a state that one wild reading all but ruled out can come back.
    """

    def __init__(self, model: Hmm) -> None:
        self.model = model
        emissions, n = model.emissions, model.emissions.n
        # With a last row of certainties, one sum gives both the prediction and the evidence.
        steps = np.vstack([model.transitions.T, np.ones(n)])
        self._log_arrivals = np.maximum(log(steps), NEVER)
        # A step costs what its NumPy calls cost, so it is two products on buffers: the reading and
        # a one give whitened offsets; their squares, a one and the last sums give the joint.
        matrix, offset, sums = emissions.stacked
        self._whiten = np.vstack([matrix, -offset])
        self._combine = np.vstack([-0.5 * sums, emissions.log_peaks, np.eye(n), -np.ones(n)])
        self._augmented, self._terms = np.ones(len(self._whiten)), np.ones(len(self._combine))
        self._reading, self._squares = self._augmented[:-1], self._terms[: len(offset)]
        self._sums, self._evidence = self._terms[-n - 1 :], self._terms[-1:].reshape(())
        self.reset()

    def reset(self) -> None:
        """Forget every reading."""
        self._sums[:] = np.r_[np.maximum(log(self.model.start), NEVER), 0]

    def step(self, reading: Array) -> Filtered:
        """Take one reading, (n_features,). A missing one only lets time pass."""
        emissions, squares = self.model.emissions, self._squares
        plain = reading.shape == self._reading.shape and hypot(*reading.tolist()) < 1e50
        if not plain or emissions.dof is not None:
            return self.update(emissions.log_densities(reading[None])[0])
        self._reading[...] = reading
        np.square(self._augmented.dot(self._whiten), squares)
        return self._advance(self._terms.dot(self._combine))

    def update(self, log_likelihoods: Array) -> Filtered:
        """Take one reading's log-likelihood under each state, from any emission model."""
        return self._advance(log_likelihoods + (self._sums[:-1] - self._sums[-1]))

    def _advance(self, joint: Array) -> Filtered:
        evidence = log_sums(self._log_arrivals + joint, 1, None, self._sums).item(-1)
        return tuple.__new__(Filtered, (np.exp(joint - self._evidence), evidence))

    def run(self, log_likelihoods: Array) -> Filtered:
        """`update` for each row, stacked."""
        result = Filtered(np.empty_like(log_likelihoods), np.empty(len(log_likelihoods)))
        for row, values in enumerate(log_likelihoods):
            result.state_probs[row], result.log_evidence[row] = self.update(values)
        return result
