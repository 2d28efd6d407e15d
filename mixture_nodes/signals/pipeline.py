"""Samples in, readings out."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..files import read_urdf
from ..models.arrays import Array
from ..settings.parameters import Inputs
from .rotations import IDENTITY, pose_offset, rotate
from .samples import (
    AT_BASE_FORCE,
    AT_POSE,
    AT_REPEATED,
    AT_SENSOR,
    AT_TWIST,
    AT_WRENCH,
    COLUMNS,
    JOINT_FIELDS,
    Frames,
    Readings,
    Samples,
    Status,
)
from .sources import NamedSource, PoseSource, Source, WrenchSource
from .windows import Closed, Window, Windows
from .wrench import Compensation, RepeatWatch

if TYPE_CHECKING:
    from .kinematics import Kinematics


@dataclass(frozen=True)
class Needs:
    """What a job wants in its readings. `extra` are joint values or a table's other columns."""

    wrench: bool = False
    motion: bool = False
    extra: tuple[str, ...] = ()
    frames: Frames = field(default_factory=Frames)
    frozen_is_invalid: bool = True


class Pipeline:
    """Give it samples of each of `streams` with `add`, and `take` the readings that they close.

    The streams are 'wrench', 'pose', 'joints' and 'other'. `add` raises `InputError` for input
    that can never fit, such as a wrong frame from the first sample on.
    """

    def __init__(self, settings: Inputs, needs: Needs) -> None:
        self.settings, self.needs = settings, needs
        self._base = _agreed('base_frame', settings.base_frame, needs.frames.base)
        self._tool = _agreed('tool_frame', settings.tool_frame, needs.frames.tool)
        motion = needs.motion or (needs.wrench and settings.payload_mass_kg != 0)
        self.uses_urdf = motion and not settings.pose_topic
        self._joint_extra = [c for c in needs.extra if c.rpartition('/')[2] in JOINT_FIELDS]
        other = [name for name in needs.extra if name not in self._joint_extra]

        self.sources: dict[str, Source] = {}
        if needs.wrench:
            self.sources['wrench'] = WrenchSource(settings, needs.frames.wrench)
        if motion and settings.pose_topic:
            self.sources['pose'] = PoseSource(self._base)
        if self.uses_urdf or self._joint_extra:
            self.sources['joints'] = NamedSource('the joint state', self._joint_extra, [])
        if other:
            self.sources['other'] = NamedSource('the table', other, [])
        self.streams = list(self.sources)
        self.windows = Windows(self.streams, settings.rate_hz, settings.timeout_s)
        self.compensation = Compensation(settings)
        self.kinematics: Kinematics | None = None
        self.columns = (*COLUMNS, *self._joint_extra, *other)
        self._repeats = RepeatWatch(settings.frozen_after_s * needs.frozen_is_invalid)
        self._early_joints: list[Samples] = []
        self._previous = 0, np.full(7, np.nan), np.full(6, np.nan)
        self._has_wrench, self._misfit = False, ''
        self.urdf = read_urdf(settings.urdf) if settings.urdf else ''
        if self.uses_urdf and self.urdf and self._tool:
            self._chain('')  # A wrong link is an error now, not at the first sample.

    @property
    def frames(self) -> Frames:
        """The frames of the readings, as far as they are known."""
        wrench, pose = (self.sources.get(name, Source('')).frame for name in ('wrench', 'pose'))
        if self.kinematics:
            return Frames(wrench, self.kinematics.base_frame, self.kinematics.tool_frame)
        return Frames(wrench, pose)

    def describe(self, urdf: str) -> None:
        """Take the robot's description. A new one replaces the old."""
        if urdf != self.urdf:
            self.urdf = urdf
            self._drop_kinematics()

    def accept_new_frames(self) -> None:
        """Take whichever frames come next, except those that a model or a parameter names."""
        for source in self.sources.values():
            source.reset()
        if self._misfit or self.sources.get('wrench', Source('')).faults[1]:
            self._has_wrench = False
            self._drop_kinematics()

    def _drop_kinematics(self) -> None:
        self.kinematics, self._misfit = None, ''
        if self.uses_urdf:
            self.windows.clear('joints')

    def add(self, stream: str, samples: Samples) -> None:
        """Take samples in order of arrival."""
        if stream == 'joints' and self.uses_urdf and not self.kinematics:
            self._early_joints = [*self._early_joints[-99:], samples]
        else:
            self.windows.timelines[stream].add(*self.sources[stream].check(samples))
            self._has_wrench |= stream == 'wrench'
        can_start = self.urdf and self._has_wrench == self.needs.wrench
        if stream == 'joints' and self._early_joints and can_start:
            self._start_kinematics()

    def take(self, final: bool = False) -> list[Readings]:
        """The readings that have closed. `final` says that no more samples will come."""
        return [self._readings(closed) for closed in self.windows.take(final)]

    def _chain(self, wrench_frame: str) -> 'Kinematics':
        from .kinematics import Kinematics

        return Kinematics(self.urdf, self._base, self._tool, wrench_frame)

    def _start_kinematics(self) -> None:
        if self._misfit:
            raise InputError(self._misfit)
        try:
            self.kinematics = self._chain(self.frames.wrench)
        except InputError as error:
            self._misfit = str(error)  # Parsing the same URDF again for every sample is no use.
            raise
        positions, velocities = (
            [f'{joint}/{part}' for joint in self.kinematics.joints] for part in JOINT_FIELDS[:2]
        )
        source = NamedSource('the joint state', self._joint_extra + positions, velocities)
        self.sources['joints'] = source
        self.windows.clear('joints')
        self.columns = (*self.columns[: len(COLUMNS) + len(self.needs.extra)], *positions)
        early, self._early_joints = self._early_joints, []
        for samples in early:
            self.add('joints', samples)

    def _readings(self, closed: Closed) -> Readings:
        n, windows = len(closed.stamps), closed.windows
        codes, reasons = np.ones(n, dtype=np.uint8), [''] * n
        values = np.full((n, len(self.columns)), np.nan)

        def mark(rows: Array, code: Status, reason: str) -> None:
            for row in np.flatnonzero(rows & (codes == 1)).tolist():
                codes[row], reasons[row] = code, reason

        column = len(COLUMNS)
        for name, window in windows.items():
            source = self.sources[name]
            faults = window.mean[:, -len(source.faults) :]
            if np.count_nonzero(window.stale) or np.count_nonzero(faults):
                mark(window.stale, Status.STALE, f'{source.label} has gone silent')
                for rows, reason in zip(faults.T, source.faults):
                    mark(rows > 0, Status.INVALID, reason)
            if name in ('joints', 'other'):
                width = len(self._joint_extra) if name == 'joints' else window.mean.shape[1] - 2
                values[:, column : column + width] = window.mean[:, :width]
                column += width

        sensor = values[:, AT_SENSOR] = self._fill_motion(values, closed, codes == 1)
        if 'wrench' in windows:
            window = windows['wrench']
            values[:, AT_REPEATED], frozen = self._repeats.watch(
                window.last_stamps, window.last[:, :6], values[:, AT_TWIST]
            )
            if any(frozen):
                mark(np.array(frozen), Status.INVALID, 'the wrench is frozen')
            wrench, early = self.compensation.apply(window.mean[:, :6], sensor, codes == 1)
            if early:
                mark(np.arange(n) < early, Status.WAITING, 'taring; keep the tool still and free')
            values[:, AT_WRENCH], values[:, AT_BASE_FORCE] = wrench, rotate(sensor, wrench[:, :3])
        if any(reasons):
            values[codes != 1, :AT_REPEATED] = values[codes != 1, AT_REPEATED + 1 :] = np.nan
        return Readings(closed.stamps, codes, reasons, self.columns, values, closed.restarted)

    def _fill_motion(self, values: Array, closed: Closed, ok: Array) -> Array:
        """Write the pose and twist, and return the sensor's orientations."""
        if 'pose' in closed.windows:
            window = closed.windows['pose']
            poses, twists = window.last[:, :7], np.full((len(ok), 6), np.nan)
            frames = self.frames
            in_base = frames.wrench and frames.wrench == frames.base
            sensor = np.tile(IDENTITY, (len(ok), 1)) if in_base else poses[:, 3:]
        elif self.kinematics:
            window, count = closed.windows['joints'], len(self.kinematics.joints)
            joints = window.last[:, -2 - 2 * count : -2 - count]
            poses, twists, sensor = self.kinematics.forward(joints, window.mean[:, -2 - count : -2])
            values[:, -count:] = joints
        else:
            return np.tile(IDENTITY, (len(ok), 1))
        if np.count_nonzero(ok) < len(ok):
            poses = np.where(ok[:, None], poses, np.nan)
        if closed.restarted:
            self._previous = 0, np.full(7, np.nan), np.full(6, np.nan)
        if np.count_nonzero(np.isnan(twists)):
            twists = self._differenced(window, poses, twists)
        self._previous = int(window.last_stamps[-1]), poses[-1], twists[-1]
        values[:, AT_POSE], values[:, AT_TWIST] = poses, twists
        return sensor

    def _differenced(self, window: Window, poses: Array, twists: Array) -> Array:
        """Fill unknown twists from consecutive poses. A held pose keeps its twist."""
        stamp, pose, twist = self._previous
        stamps = np.concatenate([[stamp], window.last_stamps])
        elapsed = (stamps[1:] - stamps[:-1]) / 1e9
        offsets = pose_offset(np.concatenate([[pose], poses[:-1]]), poses)
        rates = np.where(np.isnan(twists), offsets / np.maximum(elapsed, 1e-9)[:, None], twists)
        newest = np.maximum.accumulate(np.arange(1, len(stamps)) * (elapsed != 0))
        return np.concatenate([[twist], rates])[newest]


def _agreed(name: str, configured: str, trained: str) -> str:
    if configured and trained and configured != trained:
        raise InputError(
            f'{name} is {configured}, but the model was trained with {trained}; '
            'change the parameter or train again'
        )
    return configured or trained
