"""Targets in the form, axes and limits that each real controller takes."""

from dataclasses import replace
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Float64MultiArray, Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ..errors import InputError
from ..models.arrays import Array
from ..settings.parameters import TrajectorySettings
from ..signals.pipeline import Pipeline
from ..signals.rotations import matrices
from ..trajectory.joint_path import check_joint_path, next_joints
from ..trajectory.motion import Target
from ..trajectory.plan import Plan
from . import convert

DEPTH = 10  # Reliable and volatile, which all of these controllers match.


class Controller:
    """The plain topics, for any controller that takes a pose and six stiffnesses."""

    usual_name = ''
    usual_axes = 'base'
    most_stiffness = np.inf, np.inf
    pose_topic, wrench_topic, stiffness_topic = (
        '~/target_pose',
        '~/target_wrench',
        '~/target_stiffness',
    )

    def __init__(self, node: Node, settings: TrajectorySettings) -> None:
        self.node, self.settings = node, settings
        self.name = settings.controller_name or self.usual_name
        axes = settings.controller_axes
        self._in_tool_axes = (self.usual_axes if axes == 'default' else axes) == 'tool'
        self._connect()

    def _publisher(self, kind: type, topic: str) -> Any:
        return self.node.create_publisher(kind, topic.format(self.name), DEPTH)

    def _connect(self) -> None:
        self._reference = self._publisher(PoseStamped, self.pose_topic)
        self._wrench = self._publisher(WrenchStamped, self.wrench_topic)
        self._connect_stiffness()

    def _connect_stiffness(self) -> None:
        self._stiffness = self._publisher(Float64MultiArray, self.stiffness_topic)

    def limited(self, settings: TrajectorySettings) -> TrajectorySettings:
        """The settings with no more stiffness than the controller will apply."""
        names = 'min_stiffness', 'max_stiffness'
        limits = {
            name: np.minimum(getattr(settings, name), self.most_stiffness).tolist()
            for name in names
        }
        return replace(settings, **limits)

    def prepare(self, plan: Plan, pipeline: Pipeline, joints: Array) -> None:
        """Refuse a plan that this controller cannot follow now."""
        topic = self._reference.topic_name
        if not self._reference.get_subscription_count():
            raise InputError(
                f'nothing listens on {topic}; start the controller, or set controller_name'
            )
        if self.node.count_publishers(topic) > 1:
            raise InputError(f'something else also publishes on {topic}; stop it first')

    def send(self, target: Target, stamped: Header, dt: float, last: bool) -> None:
        """Command one target. Raises `InputError` if the controller cannot be told it."""
        stiffness, force = target.stiffness, target.feed_forward
        if self._in_tool_axes:
            to_tool = matrices(target.pose[3:]).T
            stiffness, force = (stiffness.reshape(2, 3) @ (to_tool**2).T).ravel(), to_tool @ force
        if self.settings.feed_forward:
            frame = self.settings.tool_frame if self._in_tool_axes else stamped.frame_id
            self._wrench.publish(convert.wrench(force, Header(stamp=stamped.stamp, frame_id=frame)))
        try:
            self._send_reference(target, stamped, dt)
        finally:  # An arm that cannot be led any further must still go soft.
            self._send_stiffness(np.minimum(stiffness, np.repeat(self.most_stiffness, 3)), last)

    def _send_reference(self, target: Target, stamped: Header, dt: float) -> None:
        self._reference.publish(PoseStamped(header=stamped, pose=convert.pose(target.pose)))

    def _send_stiffness(self, stiffness: Array, last: bool) -> None:
        self._stiffness.publish(Float64MultiArray(data=stiffness.tolist()))


class InRootFrame(Controller):
    """A controller that takes commands in the URDF's root frame."""

    def prepare(self, plan: Plan, pipeline: Pipeline, joints: Array) -> None:
        from ..signals.kinematics import is_off_root

        super().prepare(plan, pipeline, joints)
        if pipeline.urdf and is_off_root(pipeline.urdf, pipeline.frames.base):
            raise InputError(
                f"{self.settings.controller} works in the URDF's root frame, and the path is in "
                f'{pipeline.frames.base}; train and run with base_frame at the root'
            )


class Crisp(InRootFrame):
    """CRISP's Cartesian controller. Its topics are in the namespace, not under its name."""

    most_stiffness = 900.0, 60.0
    pose_topic, wrench_topic, stiffness_topic = 'target_pose', 'target_wrench', 'target_stiffness'


class Mayr(InRootFrame):
    """Mayr's Cartesian impedance controller, which takes stiffness as a wrench."""

    usual_name = 'cartesian_impedance_controller'
    most_stiffness = 2000.0, 300.0
    pose_topic, wrench_topic = '{}/reference_pose', '{}/set_cartesian_wrench'

    def _connect_stiffness(self) -> None:
        self._stiffness = self._publisher(WrenchStamped, '{}/set_cartesian_stiffness')

    def _send_stiffness(self, stiffness: Array, last: bool) -> None:
        self._stiffness.publish(convert.wrench(stiffness, Header()))


class ByParameter(Controller):
    """A controller whose stiffness is a parameter. One request is under way at a time."""

    usual_axes = 'tool'
    patience = 25  # Targets that may pass before an answer.

    def _connect_stiffness(self) -> None:
        self._client = self.node.create_client(SetParameters, f'{self.name}/set_parameters')
        self._reply: Any = None
        self._waited = 0

    def _parameters(self, stiffness: list[float]) -> dict[str, Any]:
        raise NotImplementedError

    def prepare(self, plan: Plan, pipeline: Pipeline, joints: Array) -> None:
        super().prepare(plan, pipeline, joints)
        if not self._client.service_is_ready():
            raise InputError(f'{self.name} offers no parameters; check controller_name')
        self._reply, self._waited = None, 0

    def _send_stiffness(self, stiffness: Array, last: bool) -> None:
        reply, self._waited = self._reply, self._waited + 1
        if reply is None or reply.done() or last:
            values = self._parameters(stiffness.tolist())
            changes = [
                Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
            ]
            self._reply, self._waited = (
                self._client.call_async(SetParameters.Request(parameters=changes)),
                0,
            )
        if self._waited > self.patience:
            raise InputError(f'{self.name} does not answer changes of stiffness')
        for result in reply.result().results if reply is not None and reply.done() else ():
            if not result.successful:
                raise InputError(f'{self.name} refused a stiffness: {result.reason}')


class Fzi(ByParameter):
    """FZI's Cartesian compliance controller."""

    usual_name = 'cartesian_compliance_controller'
    pose_topic, wrench_topic = '{}/target_frame', '{}/target_wrench'

    def _parameters(self, stiffness: list[float]) -> dict[str, Any]:
        names = [f'stiffness.{kind}_{axis}' for kind in ('trans', 'rot') for axis in 'xyz']
        return dict(zip(names, stiffness))


class InJointSpace(Controller):
    """A controller that takes joint positions, found by inverse kinematics."""

    def __init__(self, node: Node, settings: TrajectorySettings) -> None:
        if settings.pose_topic or settings.feed_forward:
            raise InputError(
                f'controller {settings.controller} needs joint states and takes no force; '
                "set pose_topic to '' and feed_forward to false"
            )
        super().__init__(node, settings)

    def prepare(self, plan: Plan, pipeline: Pipeline, joints: Array) -> None:
        super().prepare(plan, pipeline, joints)
        assert pipeline.kinematics
        self._kinematics, self._joints = pipeline.kinematics, joints
        self._names = self.settings.controller_joints or self._kinematics.joints
        if sorted(self._names) != sorted(self._kinematics.joints):
            raise InputError(
                f'controller_joints must be {", ".join(self._kinematics.joints)} in some order'
            )
        check_joint_path(self._kinematics, plan, joints)

    def _point(self, target: Target, dt: float) -> JointTrajectoryPoint:
        self._joints = next_joints(self._kinematics, target.pose, self._joints, dt)
        by_name = dict(zip(self._kinematics.joints, self._joints.tolist()))
        # No velocities: Jazzy's trajectory controller rejects a last point that has any.
        ahead = Duration(nanosec=min(round(2e9 / self.settings.rate_hz), 999_999_999))
        return JointTrajectoryPoint(
            positions=[by_name[name] for name in self._names], time_from_start=ahead
        )


class Admittance(InJointSpace, ByParameter):
    """ros2_control's admittance controller."""

    usual_name = 'admittance_controller'

    def _connect(self) -> None:
        self._reference = self._publisher(JointTrajectoryPoint, '{}/joint_references')
        self._connect_stiffness()

    def _parameters(self, stiffness: list[float]) -> dict[str, Any]:
        return {'admittance.stiffness': stiffness}

    def _send_reference(self, target: Target, stamped: Header, dt: float) -> None:
        self._reference.publish(self._point(target, dt))


class JointTrajectories(InJointSpace):
    """ros2_control's joint trajectory controller, which cannot give way."""

    usual_name = 'joint_trajectory_controller'

    def _connect(self) -> None:
        if self.settings.robot == 'ur' and not self.settings.controller_name:
            self.name = 'scaled_joint_trajectory_controller'
        self._reference = self._publisher(JointTrajectory, '{}/joint_trajectory')

    def prepare(self, plan: Plan, pipeline: Pipeline, joints: Array) -> None:
        if plan.presses:
            raise InputError(
                'the path makes contact, and the joint trajectory controller cannot give way; '
                'use a compliant controller'
            )
        super().prepare(plan, pipeline, joints)

    def _send_stiffness(self, stiffness: Array, last: bool) -> None:
        pass

    def _send_reference(self, target: Target, stamped: Header, dt: float) -> None:
        # A stamp of zero means now.
        self._reference.publish(
            JointTrajectory(joint_names=self._names, points=[self._point(target, dt)])
        )


CONTROLLERS: dict[str, type[Controller]] = {
    'crisp': Crisp,
    'fzi': Fzi,
    'mayr': Mayr,
    'admittance': Admittance,
    'joint_trajectory': JointTrajectories,
}
