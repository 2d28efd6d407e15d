"""Turns a goal into a timed plan that starts at the measured pose, or refuses it."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..settings.parameters import TrajectorySettings
from ..signals.rotations import continuous, moved, norm, pose_offset, sizes
from .adaptation import adapted
from .impedance import per_axis, stiffness_for
from .model import LearnedPath, TrajectoryModel

SPEED_FACTORS = 0.01, 10.0
LEAD_IN_SPEED = np.array([0.05, 0.3])  # m/s and rad/s, at the demonstrated pace.
HEADROOM = 0.8  # Of the limits. The rest is for catching up.
STEP_S = 0.01
MOST_STEPS = 50_000


@dataclass(frozen=True)
class Plan:
    """Rows of pose, stiffness, pressing force and phase, `step_s` apart."""

    step_s: float
    rows: Array

    @property
    def duration(self) -> float:
        """Seconds, if the arm keeps up."""
        return self.step_s * (len(self.rows) - 1)

    @property
    def presses(self) -> bool:
        """Whether the demonstrations touched anything."""
        return bool(self.rows[:, 13:16].any())

    def at(self, time: float) -> tuple[Array, Array, Array, float]:
        """Pose, stiffness, pressing force and phase."""
        place = min(time / self.step_s, len(self.rows) - 1)
        first = min(int(place), len(self.rows) - 2)
        row = self.rows[first] + (place - first) * (self.rows[first + 1] - self.rows[first])
        row[3:7] /= norm(row[3:7])
        return row[:7], row[7:13], row[13:16], float(row[16])


def path_for_goal(
    model: TrajectoryModel, settings: TrajectorySettings, measured: Array, end: Array | None = None
) -> LearnedPath:
    """The learned path or, given an `end` pose, that path bent to run from here to there.

    A model with no orientation keeps the measured one.
    """
    path = model.path
    if model.orientations is None:
        path = replace(
            path, poses=np.hstack([path.poses[:, :3], np.tile(measured[3:], (len(path.poses), 1))])
        )
    _refuse_far('the tool', measured, 'start', path.poses[0], settings.max_start_offset)
    if end is not None:
        if not (np.isfinite(end).all() and abs(norm(end[3:]) - 1) < 0.05):
            raise InputError('end_pose must be finite, with a unit quaternion')
        turn = measured[3:] if model.orientations is None else end[3:] / norm(end[3:])
        end = np.r_[end[:3], turn]
        _refuse_far('end_pose', end, 'end', path.poses[-1], settings.max_end_offset)
        path = adapted(path, model.pinned, measured, end)
    return path


def make_plan(
    path: LearnedPath, settings: TrajectorySettings, measured: Array, speed_factor: float = 1.0
) -> Plan:
    """Lead in from the measured pose, then follow the path."""
    if not SPEED_FACTORS[0] <= speed_factor <= SPEED_FACTORS[1]:
        raise InputError('speed_factor must be from {:g} to {:g}'.format(*SPEED_FACTORS))
    lead = pose_offset(measured, path.poses[0])
    shares = np.linspace(0, 1, 20, endpoint=False)
    poses = np.vstack([moved(measured, shares[:, None] * lead), path.poses])
    poses[:, 3:] = continuous(poses[:, 3:])
    rest = np.column_stack([stiffness_for(path.deviations, settings), path.forces, path.phases])
    rest = np.vstack([np.tile(np.r_[rest[0, :6], np.zeros(4)], (len(shares), 1)), rest])
    lead_s = (sizes(lead) / LEAD_IN_SPEED).max() + 1e-3
    durations = (
        np.r_[np.full(len(shares), lead_s / len(shares)), np.diff(path.times)] / speed_factor
    )
    return _timed(np.hstack([poses, rest]), durations, settings)


def _refuse_far(
    what: str, pose: Array, place: str, learned: Array, limits: tuple[float, ...]
) -> None:
    metres, radians = away = sizes(pose_offset(learned, pose))
    if (away > limits).any():
        raise InputError(
            f"{what} is {metres:.3f} m and {radians:.2f} rad from the path's {place}, past "
            f'max_{place}_offset; bring it closer'
        )


def _timed(knots: Array, durations: Array, settings: TrajectorySettings) -> Plan:
    """Slow whatever is too fast, then average over time, which bounds the acceleration."""
    steps = sizes(pose_offset(knots[:-1, :7], knots[1:, :7]))
    durations = np.maximum(durations, (steps / settings.max_speed).max(axis=1) / HEADROOM)
    times = np.r_[0, np.cumsum(durations)]
    fastest = (steps / durations[:, None]).max(axis=0)
    # A mean over this long turns even a reversal at full speed into an allowed acceleration.
    window_s = max((2 * fastest / settings.max_acceleration).max() / HEADROOM, 0.1)
    step_s = max(STEP_S, (times[-1] + 2 * window_s) / MOST_STEPS)
    width = int(np.ceil(window_s / step_s))
    at = step_s * np.arange(-width, np.ceil(times[-1] / step_s) + width + 1)
    sums = np.cumsum(np.column_stack([np.interp(at, times, column) for column in knots.T]), axis=0)
    rows = (sums[width:] - sums[:-width]) / width
    rows[:, 3:7] /= norm(rows[:, 3:7])[:, None]
    rows[:, 7:13] = np.clip(
        rows[:, 7:13], per_axis(settings.min_stiffness), per_axis(settings.max_stiffness)
    )
    rows[:, 13:16][np.abs(rows[:, 13:16]) < 1e-6] = 0
    rows[:, 16] = np.clip(rows[:, 16], 0, 1)
    return Plan(step_s, rows)
