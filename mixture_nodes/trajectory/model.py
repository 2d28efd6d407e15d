"""A trajectory model, and its file."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..model_file import ModelFile, Section, mixture_entries, read_frames
from ..models import Mixture, Regression
from ..models.arrays import Array
from ..signals.rotations import IDENTITY, continuous, norm, turned
from ..signals.samples import Frames
from .alignment import PHASES

POSE_NAMES = ('x', 'y', 'z', 'rx', 'ry', 'rz')
UNITS = ('', 'm', 'm', 'm', 'rad', 'rad', 'rad')


@dataclass(frozen=True)
class LearnedPath:
    """At each phase: seconds, pose, 6 x 6 covariance, and the force to press with."""

    phases: Array
    times: Array
    poses: Array
    covariances: Array
    forces: Array

    @property
    def deviations(self) -> Array:
        """Standard deviations along and about each axis, (n, 6)."""
        return np.sqrt(self.covariances.diagonal(axis1=1, axis2=2))


@dataclass(frozen=True)
class Band:
    """Widens the demonstrations' own covariance into a prediction for a new one.

    A few demonstrations often agree by chance. So no axis is narrower than it is on average within
    `reach` of that phase, nor than `pooling` times all three axes' average there. Deviations are
    then multiplied by `inflation`.
    """

    inflation: float
    pooling: float
    reach: float

    def __call__(self, covariances: Array) -> Array:
        """Apply to the covariances at each of `PHASES`."""
        variances = covariances.diagonal(axis1=1, axis2=2)
        # Means are geometric, so that what a surface holds fast stays narrow.
        near = np.exp(-0.5 * ((PHASES[:, None] - PHASES) / self.reach) ** 2)
        along = np.exp(near @ np.log(variances) / near.sum(axis=1, keepdims=True))
        across = np.cbrt(variances.reshape(-1, 2, 3).prod(axis=2)).repeat(3, axis=1)
        extra = np.maximum(np.maximum(along, self.pooling * across) - variances, 0)
        return self.inflation**2 * (covariances + extra[:, :, None] * np.eye(6))


@dataclass(frozen=True)
class TrajectoryModel(ModelFile):
    """A mixture over phase, position and, where demonstrated, a turn away from `orientations`.

    `times`, `orientations` and `forces` are given at equal steps of phase. `pinned` is the spread
    that is left once the start and the end are known, as a share of the whole.
    """

    kind = 'trajectory'

    frames: Frames
    mixture: Mixture
    band: Band
    times: Array
    orientations: Array | None
    forces: Array | None
    pinned: Array
    notes: tuple[str, ...] = ()

    @cached_property
    def path(self) -> LearnedPath:
        """The regression at each of `PHASES`."""
        d = self.mixture.components.n_features - 1
        means, spreads = Regression(self.mixture, [0], range(1, d + 1), [[0], [1]]).predict(
            PHASES[:, None]
        )
        covariances = np.tile(1e-8 * np.eye(6), (len(PHASES), 1, 1))
        covariances[:, :d, :d] = spreads
        rotations = np.tile(IDENTITY, (len(PHASES), 1))
        if self.orientations is not None:
            rotations = continuous(turned(self.orientations, means[:, 3:]))
        forces = np.zeros((len(PHASES), 3)) if self.forces is None else self.forces
        poses = np.hstack([means[:, :3], rotations])
        return LearnedPath(PHASES, self.times, poses, self.band(covariances), forces)

    def entries(self) -> dict[str, Any]:
        d = self.mixture.components.n_features
        return {
            'notes': self.notes,
            'features': ('phase', *POSE_NAMES)[:d],
            'units': UNITS[:d],
            'frames': asdict(self.frames),
            **asdict(self.band),
            **mixture_entries(self.mixture),
            **{name: getattr(self, name) for name in ('times', 'orientations', 'forces', 'pinned')},
        }

    @classmethod
    def read(cls, file: Section) -> 'TrajectoryModel':
        n, times = len(PHASES), file.array('times', len(PHASES), low=0)
        if np.diff(times).min() <= 0 or times[-1] > 36_000:
            raise InputError('times must rise, to ten hours at most')
        orientations = (
            None if file.take('orientations') is None else file.array('orientations', n, 4)
        )
        if orientations is not None and np.abs(norm(orientations) - 1).max() > 1e-3:
            raise InputError('orientations must be unit quaternions')
        d = 4 if orientations is None else 7
        if [file.take('features'), file.take('units')] != [
            ['phase', *POSE_NAMES][:d],
            list(UNITS[:d]),
        ]:
            raise InputError(f'features must be phase and {POSE_NAMES[: d - 1]}, in m and rad')
        model = cls(
            read_frames(file),
            file.mixture(d),
            Band(
                file.number('inflation', 0.1, 100),
                file.number('pooling', 0, 1),
                file.number('reach', 1e-3, 1),
            ),
            times,
            orientations,
            None if file.take('forces') is None else file.array('forces', n, 3),
            file.array('pinned', n, 2, low=1e-6),
            file.texts('notes', 1000, distinct=False),
        )
        if (
            not np.abs(model.path.poses).max() < 100
            or not np.isfinite(model.path.covariances).all()
        ):
            raise InputError('the path must stay within 100 m')
        return model
