"""Learning what is normal from unlabelled runs, and setting limits on held-out ones."""

from collections import Counter

import numpy as np

from ..errors import InputError
from ..model_file import Signature
from ..models import Gaussians, Hmm, baum_welch, fit_mixture
from ..models.arrays import Array
from ..models.gaussians import floored
from ..models.regression import Conditional
from ..recordings.runs import Progress, Runs
from ..settings.parameters import AnomalySettings
from ..signals.features import Features, unit_of
from ..signals.rotations import norm
from ..signals.samples import AT_REPEATED, TWIST, WRENCH
from .model import AnomalyModel
from .prediction import Comparison, Predictor

MOST_REGIMES = 16
READINGS_PER_REGIME = 100
LEAST_SECONDS = 2.0
N_FOLDS = 5
UNSEEN_STEP = 1e-4
# The least width of a regime, as a share of a feature's range. Torques vary from run to run with
# the point of contact.
WIDTHS = {'Nm': 0.1, 'm/s': 0.05, 'rad/s': 0.05}
SPEEDS = ('m/s', 'rad/s')
USUAL_WIDTH = 0.02
# For the sudden, level and slow tests and the drop: a miss that never matters, in least widths,
# and a margin for how heavy that test's tails are.
SLACK = 1.0, 1.5, 1.0, 0.05
MARGINS = 1.4, 1.1, 1.0, 1.3
NOISE_LEVERS = {'N': 1.0, 'Nm': 0.05}
SPEED_MARGIN = 1.5  # The way to the task's start differs from run to run.
SHARED_WORST = 0.7  # A few runs may by luck show one regime none of the misses seen in others.
LEAST_DEVIATIONS = 3.5


def train_anomaly(
    runs: Runs, settings: AnomalySettings, progress: Progress = lambda _: None
) -> AnomalyModel:
    """The same recordings always give the same model."""
    names = tuple(dict.fromkeys(settings.features or WRENCH + TWIST[:3] * runs.needs.motion))
    features = [Features(names, settings.rate_hz)(run) for run in runs.readings]
    rows = np.concatenate(features)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < max(LEAST_SECONDS * settings.rate_hz, 4 * len(names)):
        raise InputError(f'training needs over {LEAST_SECONDS:g} s of usable readings; record more')
    # However alike the runs were, tomorrow's sensor will have drifted a little.
    noise = [settings.force_noise_n * NOISE_LEVERS.get(unit_of(name), 0) for name in names]
    task = _Task(names, rows, features, noise)
    progress(0.4)

    folds, across = _folds([len(own) for own in features], settings.rate_hz)
    shape = task.n_regimes, 3 * len(names) + 1
    worst, squares, counts = np.zeros((3, *shape))
    for fold in range(N_FOLDS):
        held_out = [own == fold for own in folds]
        predictor = task.predictor(np.concatenate(held_out))
        for own, mask, run in zip(features, held_out, runs.readings):
            if mask.any():
                misses, regimes, _ = Comparison(predictor, settings.rate_hz).step(own)
                misses, cells = misses[mask & run.ok], (regimes[mask & run.ok], np.arange(shape[1]))
                np.maximum.at(worst, cells, np.abs(misses))
                np.add.at(squares, cells, misses**2)
                np.add.at(counts, cells, 1)
        progress(0.4 + 0.6 * (fold + 1) / N_FOLDS)

    slack = np.concatenate([*np.outer(SLACK[:3], np.sqrt(task.floor)), SLACK[3:]])
    deviations = np.sqrt(squares / np.maximum(counts, 1) + (slack / 4) ** 2)
    worst = np.maximum(worst, SHARED_WORST * worst.max(axis=0)) + slack
    worst *= np.r_[
        np.outer(MARGINS[:3], np.where(task.is_speed, SPEED_MARGIN, 1)).ravel(), MARGINS[3]
    ]
    worst[:, : len(names)] = np.maximum(worst, LEAST_DEVIATIONS * deviations)[:, : len(names)]
    regime_of = task.shares.argmax(axis=1)
    repeats = _healthy_repeats(runs, task.shares)
    seconds = len(rows) / settings.rate_hz
    notes = [
        f'Learned {task.n_regimes} regime{"s" * (task.n_regimes > 1)} '
        f'from {seconds:.0f} s, watching {" ".join(names)}.',
        f'Limits come from the worst misses on held-out {across}.',
        *['With under three runs, expect more false alarms than budgeted.'] * (len(features) < 3),
        *['The wrench repeats exactly in places; there it will not count as frozen.']
        * bool(repeats.max() > settings.frozen_after_s),
    ]
    return AnomalyModel(
        Signature(names, settings.rate_hz, runs.needs.frames),
        task.predictor(np.zeros(len(regime_of), dtype=bool)),
        tuple(_regime_name(runs, regime_of == regime) for regime in range(task.n_regimes)),
        deviations,
        worst,
        repeats,
        seconds,
        tuple(notes),
    )


class _Task:
    """The regimes of all runs. Folds refit them under the same numbers, so limits carry over."""

    def __init__(
        self, names: tuple[str, ...], rows: Array, runs: list[Array], noise: list[float]
    ) -> None:
        self.names = names
        low, high = np.quantile(rows, [0.01, 0.99], axis=0)
        # Features in one unit share a range: a quiet axis is no more precise than a busy one.
        units = [unit_of(name) or name for name in names]
        self.ranges = np.array(
            [max((high - low)[np.array(units) == unit].max(), 1e-6) for unit in units]
        )
        # A position that jumps once would give a speed that swamps every regime.
        self.is_speed = np.isin(units, SPEEDS)
        reach = np.where(self.is_speed, 0.1 * self.ranges, 1e20)
        self.bounds = np.array([low - reach, high + reach])
        # Narrower than the noise, regimes would tell runs apart instead of steps of the task.
        widths = self.ranges * [WIDTHS.get(unit, USUAL_WIDTH) for unit in units]
        self.floor = np.maximum(widths, noise) ** 2
        runs = [np.clip(own, *self.bounds) for own in runs]

        k = self.n_regimes = int(
            np.clip(len(rows) // max(READINGS_PER_REGIME, 4 * len(names)), 1, MOST_REGIMES)
        )
        sample = np.clip(rows[:: max(len(rows) // 3000, 1)], *self.bounds)
        rng = np.random.default_rng(0)
        mixture = fit_mixture(
            sample, k, rng, floor=self.floor, max_iterations=20, n_starts=2
        ).mixture
        guess = Hmm(np.full(k, 1 / k), 0.95 * np.eye(k) + 0.05 / k, mixture.components)
        fitted = baum_welch(runs, guess, floor=self.floor, max_iterations=10).model
        self.shares = np.concatenate([fitted.smooth(own).smoothed_probs for own in runs])
        steps = fitted.transitions + UNSEEN_STEP / READINGS_PER_REGIME
        self.transitions = steps / steps.sum(axis=1, keepdims=True)
        padded = [np.vstack([np.full((2, len(names)), np.nan), own]) for own in runs]
        self.histories = np.concatenate([np.hstack([p[:-2], p[1:-1], p[2:]]) for p in padded])

    def predictor(self, hidden: Array) -> Predictor:
        """Fit each regime's densities to the readings that are not hidden."""
        usable = ~hidden & np.isfinite(self.histories).all(axis=1)
        if not usable.any():
            raise InputError('the recordings have too few consecutive usable readings; record more')
        histories, d = self.histories[usable], len(self.names)

        means, covariances = [], []
        for shares in self.shares[usable].T:
            members = shares > 1e-3 if shares.sum() > 1 else np.ones(len(shares), dtype=bool)
            weights = shares[members] if shares.sum() > 1 else None
            means.append(np.average(histories[members], axis=0, weights=weights))
            covariances.append(np.cov(histories[members].T, aweights=weights, ddof=0))
        centres, spreads = np.array(means), np.array(covariances)
        ridge = 0.003 * np.diag(np.tile(self.floor, 3))
        moving = Conditional(Gaussians(centres, spreads + ridge), range(2 * d), range(2 * d, 3 * d))
        levels = Gaussians(
            centres[:, 2 * d :], floored(spreads[:, 2 * d :, 2 * d :], self.floor), 4
        )
        regimes = Hmm(np.full(self.n_regimes, 1 / self.n_regimes), self.transitions, levels)
        dynamics = np.concatenate([moving.slopes, moving.intercepts[:, :, None]], axis=2)
        return Predictor(self.names, self.bounds, self.ranges, regimes, dynamics)


def _folds(lengths: list[int], rate_hz: float) -> tuple[list[Array], str]:
    """Each reading's fold."""
    if len(lengths) > 2:
        return [np.full(length, run % N_FOLDS) for run, length in enumerate(lengths)], 'runs'
    block = max(min(round(rate_hz), sum(lengths) // (2 * N_FOLDS)), 1)
    return [np.arange(length) // block % N_FOLDS for length in lengths], 'blocks of time'


def _healthy_repeats(runs: Runs, shares: Array) -> Array:
    """Twice a usual run's longest repeat outside a dead band, or no limit where they are common."""
    repeats = [np.nan_to_num(run.values[:, AT_REPEATED]) for run in runs.readings]
    longest = [
        (own * run.select(WRENCH[:3]).any(axis=1)).max() for own, run in zip(repeats, runs.readings)
    ]
    common = (np.concatenate(repeats) > 0.12) @ shares > 0.02 * shares.sum(axis=0)
    return np.where(common, 1e9, 2 * np.median(longest))


def _regime_name(runs: Runs, members: Array) -> str:
    """The commonest label there or, with none, what force and speed suggest."""
    labels = Counter(filter(None, np.concatenate(runs.labels)[members]))
    if labels:
        return labels.most_common(1)[0][0]
    values = np.concatenate([run.select(WRENCH[:3] + TWIST[:3]) for run in runs.readings])
    force, speed = np.nan_to_num(norm(values.reshape(-1, 2, 3))).T
    if not (runs.needs.wrench and members.any()):
        return 'running'
    if np.median(force[members]) < max(2.0, 0.25 * np.quantile(force, 0.95)):
        return 'free'
    return 'sliding' if np.median(speed[members]) > 0.008 else 'in contact'
