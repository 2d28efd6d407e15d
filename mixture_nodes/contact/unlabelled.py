"""Baum-Welch, for recordings with no labels or a few."""

from dataclasses import replace

import numpy as np

from ..model_file import Signature
from ..models import Gaussians, Hmm, Mixture, baum_welch, count_hmm
from ..models.arrays import Array
from ..models.hmm_training import UNLABELLED
from ..recordings.runs import Runs
from ..settings.parameters import ContactSettings
from ..signals.features import Features
from .model import ContactModel, Expert
from .physical import physical_model
from .recipes import width_floor


def _sticky(emissions: Gaussians, rate_hz: float) -> Hmm:
    """A chain in which any state lasts about a second."""
    n, leave = emissions.n, min(1 / rate_hz, 0.5)
    return Hmm(np.full(n, 1 / n), np.where(np.eye(n), 1 - leave, leave / (n - 1)), emissions)


def _features(runs: Runs, names: tuple[str, ...], rate_hz: float) -> list[Array]:
    return [Features(names, rate_hz)(readings) for readings in runs.readings]


def learn_physical_states(runs: Runs, settings: ContactSettings) -> ContactModel:
    """Start from the physical model, scaled to these recordings, and let Baum-Welch refine it."""
    names = physical_model(settings, runs.needs.motion).signature.features
    recordings = _features(runs, names, settings.rate_hz)
    rows = np.concatenate(recordings)
    rows = rows[np.isfinite(rows).all(axis=1)]
    force = max(settings.contact_force_n, 0.5 * np.quantile(rows[:, 0], 0.95))
    slips = np.r_[0, rows[rows[:, 0] > force, -1]] * runs.needs.motion
    speed = max(settings.sliding_speed_m_s, 0.25 * np.quantile(slips, 0.75))
    scaled = replace(settings, contact_force_n=min(force, 1e3), sliding_speed_m_s=min(speed, 5))
    physical = physical_model(scaled, runs.needs.motion)
    assert physical.ceilings is not None
    recordings = [np.minimum(own, physical.ceilings) for own in recordings]

    # Each component is a state of its own here, so free space may be at rest or on the move.
    parts = [mixture.components for mixture in physical.experts[0].mixtures]
    owner = np.repeat(np.arange(len(parts)), [part.n for part in parts])
    guess = Gaussians(
        np.vstack([p.means for p in parts]), np.vstack([p.covariances for p in parts])
    )
    floor = guess.covariances[0].diagonal()
    fit = baum_welch(recordings, _sticky(guess, settings.rate_hz), diagonal=True, floor=floor)
    learned = fit.model.emissions
    # A state that these recordings lack can drift onto another's readings, under the wrong name.
    strayed = (np.abs(learned.means - guess.means) > 0.4 * physical.ceilings).any(axis=1)
    means = np.where(strayed[:, None], guess.means, learned.means)
    covariances = np.where(strayed[:, None, None], guess.covariances, learned.covariances)
    mixtures = [
        Mixture(old.weights, Gaussians(means[owner == state], covariances[owner == state]))
        for state, old in enumerate(physical.experts[0].mixtures)
    ]
    expert, chain = Expert(names, mixtures), physical.chain
    labels = np.concatenate([chain.viterbi(expert.evidence(own, names)) for own in recordings])
    shares = np.bincount(labels, minlength=len(parts)) / len(labels)
    found = ', '.join(f'{name} {share:.0%}' for name, share in zip(physical.states, shares))
    ending = 'converged' if fit.converged else 'reached its iteration limit without converging'
    notes = (
        f'With no labels, Baum-Welch refined the physical model and {ending}. It found {found}.',
        'The error is unknown. Correct what mixture segment writes, and train again to measure it.',
    )
    signature = Signature(names, settings.rate_hz, runs.needs.frames)
    return replace(physical, signature=signature, experts=[expert], notes=notes)


def fill_labels(
    runs: Runs, labels: list[Array], n_states: int, settings: ContactSettings
) -> list[Array]:
    """Label the rest, by Baum-Welch with the given labels pinned."""
    names = settings.features or ('force', 'slip_speed', 'vz')[: 3 if runs.needs.motion else 1]
    recordings = _features(runs, names, settings.rate_hz)
    rows = np.concatenate(recordings)
    floor = width_floor(rows[np.isfinite(rows).all(axis=1)], 0.15)
    counted = count_hmm(recordings, labels, n_states, floor=floor, diagonal=True).emissions
    guess = _sticky(Gaussians(counted.means, counted.covariances, dof=4), settings.rate_hz)
    model = baum_welch(recordings, guess, labels=labels, floor=floor, diagonal=True).model
    return [
        np.where(own == UNLABELLED, model.viterbi(features), own)
        for own, features in zip(labels, recordings)
    ]
