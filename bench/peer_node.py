"""The node that a user would write: a callback for each message, empty or computing."""

import sys

import numpy as np
import rclpy
from geometry_msgs.msg import WrenchStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from mixture_nodes.msg import ContactState, InputStatus

rclpy.init()
node, latest = rclpy.create_node('peer'), {}
publisher = node.create_publisher(ContactState, 'contact_tracker/state', 100)
if sys.argv[1] == 'computing':
    from .library import peer_hmm, random_hmm

    model = peer_hmm(random_hmm(np.random.default_rng(0), 3, 3))


def on_wrench(message: WrenchStamped) -> None:
    latest['force'] = [getattr(message.wrench.force, axis) for axis in 'xyz']


def on_joints(message: JointState) -> None:
    if message.header.stamp.nanosec % 20_000_000 == 0 and latest:
        chances = model.predict_proba([latest['force']])[0]
        model.startprob_ = chances @ model.transmat_
        publisher.publish(
            ContactState(
                header=message.header, status=InputStatus(code=1), probabilities=chances.tolist()
            )
        )


for kind, topic, callback in (
    (WrenchStamped, 'wrench', on_wrench),
    (JointState, 'joint_states', on_joints),
):
    node.create_subscription(
        kind,
        topic,
        callback if sys.argv[1] == 'computing' else lambda _: None,
        qos_profile_sensor_data,
    )
rclpy.spin(node)
