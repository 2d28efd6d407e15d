"""Learning a path and its spread from a few demonstrations."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..models import Gaussians, Mixture, Regression
from ..models.arrays import Array
from ..recordings.runs import Progress, Runs
from ..settings.parameters import TrajectorySettings
from ..signals import rotations
from .adaptation import bent
from .alignment import PHASES, align, consensus, strays
from .model import Band, TrajectoryModel

COMPONENT_COUNTS = (3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 40, 50, 64)
LEAST_SPREAD = np.repeat([1e-4, 1e-3], 3)  # m and rad: about what an arm can repeat.
POOLED_DOF = 2.0  # Borrowing variance makes each demonstration count about this many times.
MARGIN = 1.1  # Demonstrations given one after another are more alike than later ones will be.


def train_trajectory(
    runs: Runs, settings: TrajectorySettings, progress: Progress = lambda _: None
) -> TrajectoryModel:
    """The same recordings always give the same model."""
    n = len(runs.readings)
    if n < 3:
        raise InputError(f'a spread needs at least 3 demonstrations, not {n}; record more')
    demonstrations = [align(readings, name) for readings, name in zip(runs.readings, runs.names)]
    poses = np.array([demonstration.poses for demonstration in demonstrations])
    typical = consensus(demonstrations)
    # Each phase has its own tangent space, so the tool may turn by any amount on the way.
    orientations, times = typical.poses[:, 3:], typical.times
    offsets = rotations.pose_offset(typical.poses, poses)
    outputs = offsets - offsets.mean(axis=0) + np.pad(typical.poses[:, :3], ((0, 0), (0, 3)))
    mixture = _fewest_components(outputs[:, :, : 6 if runs.has_orientation else 3], progress)

    # What the tool presses with is the opposite of what it feels. Free space has none.
    pressing = -typical.forces
    pressing *= rotations.norm(pressing)[:, None] > settings.contact_force_n / 2
    model = TrajectoryModel(
        runs.needs.frames,
        mixture,
        _band(n),
        (times + 0.01 * PHASES).round(6),
        orientations.round(9) if runs.has_orientation else None,
        pressing.round(3) + 0.0 if runs.needs.wrench else None,
        np.ones((len(PHASES), 2)),
    )
    path = model.path
    before, after = (
        np.mean(rotations.sizes(rotations.pose_offset(means, poses)) ** 2, axis=0)
        + LEAST_SPREAD[2:4] ** 2
        for means in (path.poses, bent(path, poses[:, 0], poses[:, -1]))
    )
    length = rotations.norm(np.diff(path.poses[:, :3], axis=0)).sum()
    notes = [
        f'Aligned {n} demonstrations, and chose {mixture.components.n} components.',
        f'The path is {length:.2f} m long and takes {times[-1]:.1f} s. Expect a new demonstration '
        f'to deviate by {1000 * path.deviations[:, :3].mean():.1f} mm on each axis.',
    ]
    notes += [
        f'{runs.names[index]} {how}, and may not belong. '
        'It was used; train without it if it was a mistake.'
        for index, how in strays(demonstrations).items()
    ]
    return replace(model, pinned=np.sqrt(after / before).round(6), notes=tuple(notes))


def _band(n: int) -> Band:
    """Two deviations should hold 95% of new demonstrations, though both moments are estimates."""
    from scipy.special import stdtrit

    quantile = stdtrit(POOLED_DOF * (n - 1), 0.97725)
    return Band(float(np.sqrt((n + 1) / (n - 1)) * quantile / 2 * MARGIN), 1.0, 0.05)


def _fewest_components(outputs: Array, progress: Progress) -> Mixture:
    """The smallest mixture whose path is everywhere near the demonstrations' mean.

    Near means well inside their spread, so the fit is tight just where they agreed.
    """
    d = outputs.shape[2]
    allowed = np.sqrt(
        outputs.var(axis=0)
        + (3 * LEAST_SPREAD[:d]) ** 2
        + (0.002 * np.ptp(outputs.mean(axis=0), axis=0)) ** 2
    )
    tried = []
    for k in COMPONENT_COUNTS:
        mixture = _fit(outputs, k)
        means = Regression(mixture, [0], range(1, d + 1)).predict(PHASES[:, None]).mean
        misfit = np.abs(means - outputs.mean(axis=0)) / allowed
        tried.append((max(np.sqrt(np.mean(misfit**2)) / 0.025, misfit.max()), mixture))
        progress(len(tried) / len(COMPONENT_COUNTS))
        if tried[-1][0] < 1:
            break
    return min(tried, key=lambda each: each[0])[1]


def _fit(outputs: Array, k: int) -> Mixture:
    """Components at equal steps of phase, each fitted to all demonstrations there.

    Left to EM, components settle on single demonstrations and the path zigzags between them.
    Mirroring through both ends keeps the path from stopping short.
    """
    overhang = len(PHASES) // (k - 1) * 2 - 1
    padding = {'mode': 'reflect', 'reflect_type': 'odd'}
    phases = np.pad(PHASES, overhang, **padding)  # type: ignore[call-overload]
    outputs = np.pad(outputs, ((0, 0), (overhang, overhang), (0, 0)), **padding)  # type: ignore[call-overload]
    rows = np.column_stack([np.tile(phases, len(outputs)), np.vstack(outputs)])
    floor = np.diag(np.r_[0, LEAST_SPREAD[: outputs.shape[2]] ** 2])
    shares = np.exp(-2 * (rows[:, 0] * (k - 1) - np.arange(k)[:, None]) ** 2)
    means = np.array([np.average(rows, axis=0, weights=share) for share in shares])
    covariances = [np.cov(rows.T, aweights=share, ddof=0) + floor for share in shares]
    # Averaging cuts every corner. Move the components out until their blend meets the mean path.
    blend = Mixture(np.full(k, 1 / k), Gaussians(means, covariances))
    predicted = Regression(blend, [0], range(1, rows.shape[1])).predict(PHASES[:, None]).mean
    parts = blend.components.marginal([0])
    weights = Mixture(blend.weights, parts).responsibilities(PHASES)
    misfit = outputs[:, overhang:-overhang].mean(axis=0) - predicted
    care = np.where(PHASES % 1 == 0, 100.0, 1.0)[:, None]  # The ends must be met exactly.
    means[:, 1:] += np.linalg.lstsq(care * weights, care * misfit, rcond=None)[0]
    return Mixture(blend.weights, Gaussians(means, covariances))
