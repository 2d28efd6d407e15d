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


# No fastmath: with it, freshly compiled and cached code round differently, and so would models.
@numba.njit(cache=True, error_model='numpy')
def _smooth(
    start: Array, transitions: Array, log_likelihoods: Array, ahead: Array
) -> tuple[Array, float]:
    """Overwrite `ahead`, the likelihoods, with the smoothed probabilities."""
    n_rows, n = ahead.shape
    counts, shares, total, product = np.zeros((n, n)), np.empty(n), 0.0, 1.0
    arrivals = transitions.T.copy()
    # `later[t]` is how well each state before row t explains the readings from t on. `log_ahead`
    # is filled only in the rows where products would underflow.
    later, log_later, scale = np.empty((n_rows + 1, n)), np.zeros(n), 1.0
    later[n_rows] = 1.0
    log_ahead, in_logs = np.empty((n_rows, n)), np.zeros(n_rows + 1, dtype=np.bool_)
    for t in range(n_rows - 1, -1, -1):
        shrink, scale, least = 1 / scale, 0.0, 1.0
        for j in range(n):
            ahead[t, j] *= later[t + 1, j] * shrink
            scale += ahead[t, j]
            later[t, j] = 0.0
        for j in range(n):
            weight = ahead[t, j]
            for i in range(n):
                later[t, i] += arrivals[j, i] * weight
        for i in range(n):
            least = min(least, later[t, i])
        if least > UNDERFLOW and t > 0:
            product *= scale
            if not 1e-50 < product < 1e50:
                total, product = total + np.log(product), 1.0
            continue
        in_logs[t], peak, scale = True, -np.inf, 1.0
        for j in range(n):
            log_rest = log_later[j] if in_logs[t + 1] else np.log(later[t + 1, j] * shrink)
            log_ahead[t, j] = log_likelihoods[t, j] + log_rest
            peak = max(peak, log_ahead[t, j])
        total += peak
        for j in range(n):
            log_ahead[t, j] -= peak
            ahead[t, j] = np.exp(log_ahead[t, j])
        for i in range(n):
            reach = 0.0
            for j in range(n):
                reach += transitions[i, j] * ahead[t, j]
            later[t, i] = reach
            log_later[i] = (
                np.log(reach)
                if reach > UNDERFLOW
                else _weigh_exactly(transitions[i], log_ahead[t], shares)
            )

    total += np.log(product) + _weigh_exactly(start, log_ahead[0], ahead[0])
    weights, smoothed = np.empty(n), np.empty(n)
    for t in range(1, n_rows):
        for j in range(n):
            weights[j], smoothed[j] = ahead[t, j], 0.0
        for i in range(n):
            here = ahead[t - 1, i]
            if here < 1e-30:
                continue
            if later[t, i] > UNDERFLOW:
                here /= later[t, i]
                for j in range(n):
                    flow = here * weights[j] * transitions[i, j]
                    counts[i, j] += flow
                    smoothed[j] += flow
            else:
                _weigh_exactly(transitions[i], log_ahead[t], shares)
                for j in range(n):
                    counts[i, j] += here * shares[j]
                    smoothed[j] += here * shares[j]
        for j in range(n):
            ahead[t, j] = smoothed[j]
    return counts, total


@numba.njit(cache=True)
def _lower_to_zero(log_likelihoods: Array) -> float:
    """Subtract each row's peak, and return the sum of the peaks."""
    total = 0.0
    for row in log_likelihoods:
        peak = row[0]
        for j in range(len(row)):
            peak = max(peak, row[j])
        for j in range(len(row)):
            row[j] -= peak
        total += peak
    return total


def smooth(start: Array, transitions: Array, log_likelihoods: Array) -> tuple[Array, Array, float]:
    """Return smoothed probabilities, expected transition counts and the log-likelihood.

    The backward pass finds how well each state explains the rest of the recording. Given that, the
    states are again a Markov chain, which the second pass follows from the start. Sums are plain
    products where those are exact, and in logarithms where they would underflow.
    `log_likelihoods` is used as scratch space.
    """
    if not len(log_likelihoods):
        return log_likelihoods, np.zeros_like(transitions), 0.0
    peaks = _lower_to_zero(log_likelihoods)
    smoothed = np.maximum(log_likelihoods, -650.0)  # Nothing under UNDERFLOW is trusted anyway.
    counts, total = _smooth(start, transitions, log_likelihoods, np.exp(smoothed, out=smoothed))
    return smoothed, counts, peaks + total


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
    leaving, entering = np.empty((n_rows, n)), np.empty(n)
    left_at_age = np.zeros((n_rows if last else 1, n), dtype=np.int32)
    was_old = np.zeros((n_rows, n), dtype=np.bool_)
    for i in range(n):
        best[i, last] = log_start[i] + log_likelihoods[0, i]
    for t in range(1, n_rows):
        for i in range(n):
            way, entering[i] = best[i, 0] + log_leave[i, 0], -np.inf
            for age in range(1, last + 1):
                if best[i, age] + log_leave[i, age] > way:
                    way, left_at_age[t, i] = best[i, age] + log_leave[i, age], age
            leaving[t, i] = way
        for i in range(n):
            way = leaving[t, i]
            for j in range(n):
                entering[j] = max(entering[j], way + log_moves[i, j])
        for j in range(n):
            seen = log_likelihoods[t, j]
            old = best[j, last] + log_stay[j, last] + seen
            for age in range(last, 0, -1):
                best[j, age] = best[j, age - 1] + log_stay[j, age - 1] + seen
            best[j, 0] = entering[j] + seen
            was_old[t, j] = old >= best[j, last]
            best[j, last] = max(old, best[j, last])
    state, age = divmod(np.argmax(best), last + 1)
    for t in range(n_rows - 1, 0, -1):
        path[t] = state
        if age == last and was_old[t, state]:
            continue
        if age > 0:
            age -= 1
            continue
        source = 0
        for i in range(n):
            if leaving[t, i] + log_moves[i, state] > leaving[t, source] + log_moves[source, state]:
                source = i
        state, age = source, left_at_age[t if last else 0, source]
    path[0] = state
    return path
