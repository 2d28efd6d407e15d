"""Hidden Markov models (Rabiner, 1989): the online forward step, smoothing and Viterbi."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, log, probabilities
from .gaussians import Gaussians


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

        return Smoothed(*smooth(self.start, self.transitions, self.emissions.log_densities(rows)))

    def viterbi(self, rows: Any) -> Array:
        """The likeliest sequence of states, (n_rows,)."""
        from .recursions import viterbi

        stay = self.transitions.diagonal()[:, None]
        moves = self.transitions - np.diagflat(stay)
        log_likelihoods = self.emissions.log_densities(rows)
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
        # With a last row of certainties, one sum gives both the prediction and the evidence.
        self._log_arrivals = log(np.vstack([model.transitions.T, np.ones_like(model.start)]))
        self._matrix, self._offset, sums = model.emissions.stacked
        self._sums = -0.5 * sums
        self.reset()

    def reset(self) -> None:
        """Forget every reading."""
        self._log_predicted = log(self.model.start)

    def step(self, reading: Array) -> Filtered:
        """Take one reading, (n_features,). A missing one only lets time pass."""
        emissions = self.model.emissions
        if emissions.dof is None and sum(map(abs, reading.tolist())) < 1e100:
            white = reading.dot(self._matrix)
            white -= self._offset
            white *= white
            return self.update(white.dot(self._sums) + emissions.log_peaks)
        return self.update(emissions.log_densities(reading)[0])

    def update(self, log_likelihoods: Array) -> Filtered:
        """Take one reading's log-likelihood under each state, from any emission model."""
        joint = log_likelihoods + self._log_predicted
        sums = np.logaddexp.reduce(self._log_arrivals + joint, 1)
        evidence = sums[-1]
        self._log_predicted = sums[:-1] - evidence
        return Filtered(np.exp(joint - evidence), evidence)

    def run(self, log_likelihoods: Array) -> Filtered:
        """`update` for each row, stacked."""
        result = Filtered(np.empty_like(log_likelihoods), np.empty(len(log_likelihoods)))
        for row, values in enumerate(log_likelihoods):
            result.state_probs[row], result.log_evidence[row] = self.update(values)
        return result
