"""The tool's pose and velocity from joint values, and back, through Pinocchio."""

from typing import Any

import numpy as np
import pinocchio as pin

from ..errors import InputError, nearest
from ..models.arrays import Array
from .rotations import pose_offset


def _build(urdf: str) -> Any:
    try:
        return pin.buildModelFromXML(urdf)
    except (ValueError, RuntimeError):
        raise InputError('the robot description is not valid URDF; expand any xacro') from None


def is_off_root(urdf: str, frame: str) -> bool:
    """Whether `frame` is a link that is moved or turned from the URDF's root."""
    model = _build(urdf)
    if not model.existBodyName(frame):
        return False
    data = model.createData()
    pin.framesForwardKinematics(model, data, pin.neutral(model))
    return not data.oMf[model.getBodyId(frame)].isIdentity(1e-6)


class Kinematics:
    """The chain of a URDF from `base_frame` to `tool_frame`.

    An empty `base_frame` is the root. An empty `tool_frame` is `wrench_frame` or, with no wrench
    frame, the one link furthest from the root.
    """

    def __init__(self, urdf: str, base_frame: str, tool_frame: str, wrench_frame: str = '') -> None:
        model = self._model = _build(urdf)
        self._data = model.createData()
        links = {f.name: i for i, f in enumerate(model.frames) if f.type == pin.FrameType.BODY}
        self.base_frame = base_frame or next(iter(links))
        self.tool_frame = tool_frame or wrench_frame or self._tip(links)
        for role, frame in ('base_frame', self.base_frame), ('tool_frame', self.tool_frame):
            if frame not in links:
                raise InputError(
                    f'the URDF has no link {frame}; set {role} to a link, such as '
                    f'{nearest(frame, links)}'
                )
        self._tool = links[self.tool_frame]
        self._sensor = links.get(wrench_frame, self._tool)
        above, below = (self._support(links[frame]) for frame in (self.base_frame, self.tool_frame))
        chain = [j for j in below[len(above) :] if model.joints[j].nv == 1]
        if below[: len(above)] != above or not chain:
            raise InputError(
                f'no joints lead from {self.base_frame} down to {self.tool_frame}; '
                'check base_frame and tool_frame'
            )
        self.joints = tuple(model.names[j] for j in chain)
        self._velocity_index = np.array([model.joints[j].idx_v for j in chain])
        self._neutral = pin.neutral(model)
        index = [model.joints[j].idx_q for j in chain]
        endless = np.array([model.joints[j].nq == 2 for j in chain])
        self.lower = np.where(endless, -np.inf, model.lowerPositionLimit[index])
        self.upper = np.where(endless, np.inf, model.upperPositionLimit[index])
        speeds = model.velocityLimit[self._velocity_index]
        self.max_speeds = np.where(speeds > 0, speeds, np.inf)
        pin.framesForwardKinematics(model, self._data, self._neutral)
        self._base_from_world = self._data.oMf[links[self.base_frame]].inverse()
        self._to_base = np.kron(np.eye(2), self._base_from_world.rotation)

    def _support(self, frame: int) -> list[int]:
        entry = self._model.frames[frame]
        # Pinocchio 3 renamed this field.
        joint = entry.parentJoint if hasattr(entry, 'parentJoint') else entry.parent
        return list(self._model.supports[joint])

    def _tip(self, links: dict[str, int]) -> str:
        depth = {name: len(self._support(frame)) for name, frame in links.items()}
        frames = self._model.frames
        field = 'parentFrame' if hasattr(frames[0], 'parentFrame') else 'previousFrame'
        parents = {getattr(frame, field) for frame in frames}
        deepest = max(depth.values())
        tips = [name for name in links if depth[name] == deepest and links[name] not in parents]
        if len(tips) != 1:
            raise InputError(f'the URDF ends in {", ".join(tips)}; set tool_frame to the tool')
        return tips[0]

    def _place(self, frame: int) -> Array:
        placement = pin.updateFramePlacement(self._model, self._data, frame)
        return pin.SE3ToXYZQUAT(self._base_from_world * placement)

    def _configuration(self, positions: Array) -> Array:
        step = np.zeros(self._model.nv)
        step[self._velocity_index] = positions
        return (
            pin.integrate(self._model, self._neutral, step) if self._model.nq > len(step) else step
        )

    def _pose_and_jacobian(self, positions: Array) -> tuple[Array, Array]:
        pin.computeJointJacobians(self._model, self._data, self._configuration(positions))
        jacobian = pin.getFrameJacobian(
            self._model, self._data, self._tool, pin.LOCAL_WORLD_ALIGNED
        )
        return self._place(self._tool), self._to_base.dot(
            jacobian.reshape(6, -1).take(self._velocity_index, axis=1)
        )

    def forward(self, positions: Array, velocities: Array) -> tuple[Array, Array, Array]:
        """For rows of joint values: tool poses, tool twists and the sensor's orientations."""
        result = np.empty((len(positions), 17))
        for row in range(len(positions)):
            pose, jacobian = self._pose_and_jacobian(positions[row])
            result[row, :7], result[row, 7:13] = pose, jacobian.dot(velocities[row])
            result[row, 13:] = (
                pose[3:] if self._sensor == self._tool else self._place(self._sensor)[3:]
            )
        return result[:, :7], result[:, 7:13], result[:, 13:]

    def inverse(self, pose: Array, near: Array) -> Array | None:
        """Joint positions for a tool pose by damped least squares, or None if none is near."""
        positions = near.copy()
        for _ in range(50):
            reached, jacobian = self._pose_and_jacobian(positions)
            error = pose_offset(reached, pose)
            if np.abs(error).max() < 1e-6:
                return positions
            damped = jacobian @ jacobian.T + (1e-8 + 0.1 * error @ error) * np.eye(6)
            positions += jacobian.T @ np.linalg.solve(damped, error)
        return None
