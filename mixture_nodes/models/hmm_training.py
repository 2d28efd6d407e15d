"""Training hidden Markov models, by counting from labels and by Baum-Welch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import Array, as_rows, usable_rows
from .gaussians import Gaussians, fit_groups, floored, variance_floor
from .hmm import Hmm
from .moments import Moments, blocks, has_converged

UNLABELLED = -1


@dataclass(frozen=True)
class HmmFit:
    """A trained model. `history` runs from the guess's log-likelihood to this model's."""

    model: Hmm
    history: list[float]
    converged: bool
    notes: list[str]


def count_transitions(labels: Sequence[Array], n_states: int) -> Array:
    """Count steps between labelled readings, never from one recording into the next."""
    counts = np.zeros((n_states, n_states))
    for states in labels:
        known = (states[:-1] != UNLABELLED) & (states[1:] != UNLABELLED)
        np.add.at(counts, (states[:-1][known], states[1:][known]), 1)
    return counts


def count_hmm(
    recordings: Sequence[Any],
    labels: Sequence[Any],
    n_states: int,
    *,
    pseudocount: float = 0.0,
    diagonal: bool = False,
    floor: Array | None = None,
) -> Hmm:
    """Train from each reading's state index, or -1 where that is unknown.

    `pseudocount` is added to every start and transition. A state that is never left stays put.
    """
    labels = [np.asarray(states, dtype=int) for states in labels]
    rows, states = np.concatenate([as_rows(r) for r in recordings]), np.concatenate(labels)
    if [len(r) for r in recordings] != [len(s) for s in labels] or states.max() >= n_states:
        raise InputError(f'every reading needs one label, from -1 to {n_states - 1}')
    groups = [rows[states == state] for state in range(n_states)]
    groups = [group[usable_rows(group)] for group in groups]
    for state, group in enumerate(groups):
        if not len(group):
            raise InputError(f'state {state} has no readings; label some, or drop the state')
    floor = variance_floor(np.concatenate(groups)) if floor is None else floor
    firsts = [s[s != UNLABELLED][0] for s in labels if (s != UNLABELLED).any()]
    starts = np.bincount(firsts, minlength=n_states) + pseudocount
    transitions = _normalised(count_transitions(labels, n_states) + pseudocount, np.eye(n_states))
    return Hmm(starts / starts.sum(), transitions, fit_groups(groups, floor, diagonal))


def baum_welch(
    recordings: Sequence[Any],
    guess: Hmm,
    *,
    labels: Sequence[Array] | None = None,
    diagonal: bool = False,
    floor: Array | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 100,
) -> HmmFit:
    """Improve `guess` on several recordings. Transitions of zero stay zero.

    `labels`, as for `count_hmm`, pin the readings whose state is known. Wild and incomplete rows
    count as missing.
    """
    from .recursions import smooth

    n, n_features = guess.emissions.means.shape
    recordings = [as_rows(rows, n_features) for rows in recordings if len(rows)]
    rows = np.concatenate(recordings) if recordings else np.empty((0, n_features))
    usable = usable_rows(rows)
    if usable.sum() < n:
        raise InputError(f'{n} states need more than {usable.sum()} complete readings')
    missing = np.flatnonzero(~usable)
    floor = variance_floor(rows[usable]) if floor is None else floor
    rows[missing] = rows[usable.argmax()]
    columns, ends = np.ascontiguousarray(rows.T), np.cumsum([len(r) for r in recordings])
    ruled_out = None
    if labels is not None:
        known = np.concatenate(labels)[:, None]
        ruled_out = (known != UNLABELLED) & (known != np.arange(n))

    parts = guess.emissions
    parts = Gaussians(parts.means, floored(parts.covariances, floor, diagonal), parts.dof)
    model, per_row = Hmm(guess.start, guess.transitions, parts), np.empty((len(rows), n))
    history: list[float] = []
    while True:
        moments = Moments(model.emissions, np.zeros(n))
        for block in blocks(*rows.shape):
            per_row[block] = moments.log_densities(moments.products(columns[:, block])).T
        per_row[missing] = 0
        if ruled_out is not None:
            per_row[ruled_out] = -1e9
        starts, counts, total = np.zeros(n), np.zeros((n, n)), 0.0
        for recording in np.split(per_row, ends[:-1]):
            recording[:], steps, log_likelihood = smooth(model.start, model.transitions, recording)
            starts, counts, total = starts + recording[0], counts + steps, total + log_likelihood
        history.append(total)
        per_row[missing] = 0
        for block in blocks(*rows.shape):
            moments.add(moments.products(columns[:, block]), per_row[block].T)
        converged = has_converged(history, tolerance, len(rows))
        if converged or len(history) > max_iterations:
            return HmmFit(
                model, history, converged, _notes(moments.unvisited, counts, len(missing))
            )
        transitions = _normalised(counts, model.transitions)
        model = Hmm(starts / starts.sum(), transitions, moments.estimate(floor, diagonal))


def _normalised(counts: Array, unseen: Array) -> Array:
    """Counts as chances, with the rows of `unseen` where nothing was counted."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 1e-8, counts / np.maximum(totals, 1e-8), unseen)


def _notes(unvisited: Array, counts: Array, n_missing: int) -> list[str]:
    never_left = ~unvisited & (counts.sum(axis=1) - counts.diagonal() < 1e-8)
    notes = [f'state {k} was never visited, and keeps its guess' for k in np.flatnonzero(unvisited)]
    notes += [f'state {k} was never left' for k in np.flatnonzero(never_left)]
    return notes + [f'{n_missing} readings were missing or wild'] * bool(n_missing)
