"""Each output, against a node with that controller's names, types and QoS."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_system_default
from rig import (
    ARM,
    JOINTS,
    MODELS,
    START_JOINTS,
    URDF,
    Driver,
    creep,
    new_namespace,
    running,
    settled,
)
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mixture_nodes.action import Execute
from mixture_nodes.errors import InputError
from mixture_nodes.msg import ImpedanceTarget, InputStatus
from mixture_nodes.nodes import convert
from mixture_nodes.nodes.client import Client
from mixture_nodes.signals.rotations import matrices, pose_offset
from mixture_nodes.trajectory.model import TrajectoryModel

STIFF = {
    'min_stiffness': [950, 10],
    'max_stiffness': [5000, 100],
    'half_stiff_spread': [0.02, 0.05],
}


@contextmanager
def controlled(controller, name, parameters=(), **values):
    client = Client(namespace := new_namespace())
    client.targets = client.listen(ImpedanceTarget, 'gmr_trajectory/target')
    statuses = client.listen(InputStatus, 'gmr_trajectory/status')
    client.controller = Node(name, namespace=namespace)
    for parameter, default in dict(parameters).items():
        client.controller.declare_parameter(parameter, default)
    client.executor.add_node(client.controller)
    values = {
        'model': MODELS / 'trajectory.yaml',
        'urdf': URDF,
        'timeout_s': 0.4,
        **STIFF,
        **values,
    }
    try:
        with (
            Driver(namespace),
            running(namespace, 'gmr_trajectory', controller=controller, **values),
        ):
            settled(client, statuses)
            yield client
    finally:
        client.controller.destroy_node()
        client.destroy_node()


def move_a_little(client, stiffness=None):
    """`stiffness` reads the controller's parameters, which must catch up with the targets."""
    client.pause(0.3)
    handle = creep(client)
    client.pause(0.8)
    if stiffness:
        client.wait(
            lambda: np.allclose(stiffness(), in_tool_axes(client.targets[-1]), rtol=0.01),
            'the stiffness of the motion',
        )
    handle.cancel_goal_async()
    assert client.finish(handle).message == 'cancelled'
    client.pause(0.2)


def assert_poses_follow(poses, client):
    assert poses[-1].header.frame_id == 'base_link' and poses[-1].pose == client.targets[-1].pose


def in_tool_axes(target):
    turn = matrices(convert.target_of(target).pose[3:])
    return np.concatenate(
        [(turn.T @ np.diag(k) @ turn).diagonal() for k in target.stiffness.reshape(2, 3)]
    )


def test_crisp(ros):
    with controlled('crisp', 'cartesian_impedance_controller', feed_forward=True) as client:
        with pytest.raises(InputError, match='nothing listens'):
            client.start(Execute.Goal())
        poses = client.listen(PoseStamped, 'target_pose', QoSProfile(depth=1))
        stiffness = client.listen(Float64MultiArray, 'target_stiffness', QoSProfile(depth=1))
        wrenches = client.listen(WrenchStamped, 'target_wrench', QoSProfile(depth=1))
        move_a_little(client)
    assert_poses_follow(poses, client)
    values = np.array([message.data for message in stiffness])
    assert values.shape[1] == 6 and values[:, :3].max() == 900 and 10 < values[:, 3:].max() <= 60
    assert wrenches[-1].wrench.force.z == 0


def test_mayr(ros):
    name = 'cartesian_impedance_controller'
    with controlled('mayr', name) as client:
        poses = client.listen(PoseStamped, f'{name}/reference_pose', qos_profile_system_default)
        stiffness = client.listen(
            WrenchStamped, f'{name}/set_cartesian_stiffness', qos_profile_system_default
        )
        move_a_little(client)
    assert_poses_follow(poses, client)
    assert 950 < max(message.wrench.force.x for message in stiffness) <= 2000
    assert (stiffness[-1].wrench.force.z, stiffness[-1].wrench.torque.x) == (950, 10)


def test_fzi(ros):
    name = 'cartesian_compliance_controller'
    keys = [f'stiffness.{kind}_{axis}' for kind in ('trans', 'rot') for axis in 'xyz']
    with controlled('fzi', name, dict.fromkeys(keys, 500.0)) as client:
        poses = client.listen(PoseStamped, f'{name}/target_frame', QoSProfile(depth=3))

        def stiffness():
            return [parameter.value for parameter in client.controller.get_parameters(keys)]

        move_a_little(client, stiffness)
        soft = [950] * 3 + [10] * 3
        client.wait(lambda: np.allclose(stiffness(), soft, rtol=1e-7, atol=0), 'a soft stiffness')
    assert_poses_follow(poses, client)


def test_a_controller_that_refuses_its_stiffness_stops_the_motion(ros):
    with controlled('fzi', 'compliance', controller_name='compliance') as client:
        client.listen(PoseStamped, 'compliance/target_frame')
        client.pause(0.5)
        assert (
            'refused a stiffness'
            in client.finish(client.start(Execute.Goal(speed_factor=0.01))).message
        )


def assert_reaches(positions, target):
    pose = ARM.forward(np.array([positions]), np.zeros((1, 6)))[0][0]
    np.testing.assert_allclose(pose_offset(pose, convert.target_of(target).pose), 0, atol=1e-5)
    np.testing.assert_allclose(positions, START_JOINTS, atol=0.05)


def test_admittance(ros):
    name, key = 'admittance_controller', 'admittance.stiffness'
    with controlled('admittance', name, {key: [0.0] * 6}, controller_joints=JOINTS[::-1]) as client:
        points = client.listen(
            JointTrajectoryPoint, f'{name}/joint_references', qos_profile_system_default
        )
        move_a_little(client, lambda: client.controller.get_parameter(key).value)
    assert_reaches(points[-1].positions[::-1], client.targets[-1])


def test_joint_trajectory_takes_only_a_path_without_contact(ros, tmp_path):
    name = 'joint_trajectory_controller'
    replace(TrajectoryModel.load(MODELS / 'trajectory.yaml'), forces=None).save(
        tmp_path / 'free.yaml'
    )
    with controlled('joint_trajectory', name) as client:
        messages = client.listen(
            JointTrajectory, f'{name}/joint_trajectory', qos_profile_system_default
        )
        with pytest.raises(InputError, match='cannot give way'):
            client.start(Execute.Goal())
        assert client.set('gmr_trajectory', model=str(tmp_path / 'free.yaml')).successful
        move_a_little(client)
    (point,) = messages[-1].points
    assert messages[-1].joint_names == JOINTS and convert.stamp_of(messages[-1]) == 0
    assert point.time_from_start.nanosec > 0 and not point.velocities
    assert_reaches(point.positions, client.targets[-1])
