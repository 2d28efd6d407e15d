"""The recursions that need a whole recording, compiled on first use. No live node imports this."""

import numba
import numpy as np

from .arrays import Array

UNDERFLOW = 1e-250


@numba.njit(cache=True)
def _weigh_exactly(chances: Array, log_values: Array, shares: Array) -> float:
    """Return log(chances @ exp(log_values)), and write each term's share of it."""
    peak, total = -np.inf, 0.0
    for j in range(len(chances)):
        shares[j] = np.log(chances[j]) + log_values[j] if chances[j] > 0 else -np.inf
        peak = max(peak, shares[j])
    for j in range(len(chances)):
        shares[j] = np.exp(shares[j] - peak)
        total += shares[j]
    for j in range(len(chances)):
        shares[j] /= total
    return peak + np.log(total)


@numba.njit(cache=True, error_model='numpy', fastmath={'reassoc', 'contract'})
def smooth(start: Array, transitions: Array, log_likelihoods: Array) -> tuple[Array, Array, float]:
    """Return smoothed probabilities, expected transition counts and the log-likelihood.

    The backward pass finds how well each state explains the rest of the recording. Given that, the
    states are again a Markov chain, which the second pass follows from the start. Sums are plain
    products where those are exact, and in logarithms where they would underflow.
    """
    n_rows, n = log_likelihoods.shape
    log_ahead, ahead = log_likelihoods.copy(), np.empty((n_rows, n))
    onward = np.empty((n_rows, n))
    counts, shares = np.zeros((n, n)), np.empty(n)
    if n_rows == 0:
        return ahead, counts, 0.0
    total = 0.0
    for t in range(n_rows - 1, 0, -1):
        peak = -np.inf
        for j in range(n):
            peak = max(peak, log_ahead[t, j])
        total += peak
        for j in range(n):
            log_ahead[t, j] -= peak
            ahead[t, j] = np.exp(log_ahead[t, j]) if log_ahead[t, j] > -660 else 0.0
        for i in range(n):
            reach = 0.0
            for j in range(n):
                reach += transitions[i, j] * ahead[t, j]
            onward[t, i] = reach
            if reach > UNDERFLOW:
                log_ahead[t - 1, i] += np.log(reach)
            else:
                log_ahead[t - 1, i] += _weigh_exactly(transitions[i], log_ahead[t], shares)
    smoothed = np.zeros((n_rows, n))
    total += _weigh_exactly(start, log_ahead[0], smoothed[0])
    for t in range(1, n_rows):
        for i in range(n):
            here = smoothed[t - 1, i]
            if here < 1e-30:
                continue
            if onward[t, i] > UNDERFLOW:
                here /= onward[t, i]
                for j in range(n):
                    flow = here * ahead[t, j] * transitions[i, j]
                    counts[i, j] += flow
                    smoothed[t, j] += flow
            else:
                _weigh_exactly(transitions[i], log_ahead[t], shares)
                for j in range(n):
                    counts[i, j] += here * shares[j]
                    smoothed[t, j] += here * shares[j]
    return smoothed, counts, total


@numba.njit(cache=True)
def viterbi(
    log_start: Array, log_moves: Array, log_stay: Array, log_leave: Array, log_likelihoods: Array
) -> Array:
    """The likeliest states, where staying and leaving may depend on a state's age.

    `log_stay` and `log_leave` are (n_states, n_ages). The last age stands for all later ones, and
    is where a recording starts. With one age this is plain Viterbi.
    """
    n_rows, n = log_likelihoods.shape
    last = log_stay.shape[1] - 1
    path = np.zeros(n_rows, dtype=np.int64)
    if n_rows == 0:
        return path
    best = np.full((n, last + 1), -np.inf)
    entered_from = np.zeros((n_rows, n), dtype=np.int32)
    left_at_age = np.zeros((n_rows, n), dtype=np.int32)
    was_old = np.zeros((n_rows, n), dtype=np.bool_)
    leaving = np.empty(n)
    for i in range(n):
        best[i, last] = log_start[i] + log_likelihoods[0, i]
    for t in range(1, n_rows):
        for i in range(n):
            leaving[i] = -np.inf
            for age in range(last + 1):
                if best[i, age] + log_leave[i, age] > leaving[i]:
                    leaving[i], left_at_age[t, i] = best[i, age] + log_leave[i, age], age
        for j in range(n):
            entering, source = -np.inf, 0
            for i in range(n):
                if leaving[i] + log_moves[i, j] > entering:
                    entering, source = leaving[i] + log_moves[i, j], i
            entered_from[t, j] = source
            seen = log_likelihoods[t, j]
            old = best[j, last] + log_stay[j, last] + seen
            for age in range(last, 0, -1):
                best[j, age] = best[j, age - 1] + log_stay[j, age - 1] + seen
            best[j, 0] = entering + seen
            was_old[t, j] = old >= best[j, last]
            best[j, last] = max(old, best[j, last])
    state, age = divmod(np.argmax(best), last + 1)
    for t in range(n_rows - 1, -1, -1):
        path[t] = state
        if age == last and was_old[t, state]:
            continue
        if age > 0:
            age -= 1
        else:
            state = entered_from[t, state]
            age = left_at_age[t, state]
    return path
