"""Arrays to messages and back."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import (
    Point,
    Pose,
    PoseStamped,
    Quaternion,
    Twist,
    Vector3,
    Wrench,
    WrenchStamped,
)
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from ..models.arrays import Array
from ..msg import ImpedanceTarget
from ..trajectory.motion import Target

STREAM_TYPES = {'wrench': WrenchStamped, 'pose': PoseStamped, 'joints': JointState}


def time(stamp: int) -> Time:
    """A stamp in ns as a message."""
    return Time(sec=stamp // 10**9, nanosec=stamp % 10**9)


def header(stamp: int, frame: str = '') -> Header:
    """A header with a stamp in ns."""
    return Header(stamp=time(stamp), frame_id=frame)


def stamp_of(message: Any) -> int:
    """A message's header stamp in ns."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def vector(values: Array, kind: type = Vector3) -> Any:
    """Three values as a `Vector3` or `Point`, or four as a `Quaternion`."""
    return kind(**dict(zip('xyzw', values.tolist())))


def pose(values: Array) -> Pose:
    """Position and quaternion as a message."""
    return Pose(position=vector(values[:3], Point), orientation=vector(values[3:], Quaternion))


def wrench(values: Array, stamped: Header) -> WrenchStamped:
    """Force and, if given, torque as a message."""
    return WrenchStamped(
        header=stamped, wrench=Wrench(force=vector(values[:3]), torque=vector(values[3:]))
    )


def array(*parts: Any) -> Array:
    """Vectors, points and quaternions, end to end."""
    return np.array(
        [getattr(part, axis) for part in parts for axis in 'xyzw' if hasattr(part, axis)]
    )


def target_message(target: Target, stamped: Header) -> ImpedanceTarget:
    """A target as a message."""
    return ImpedanceTarget(
        header=stamped,
        pose=pose(target.pose),
        twist=Twist(linear=vector(target.twist[:3]), angular=vector(target.twist[3:])),
        stiffness=target.stiffness,
        damping=target.damping,
        feed_forward=vector(target.feed_forward),
        phase=target.phase,
        holding=target.holding,
    )


def target_of(message: ImpedanceTarget) -> Target:
    """The inverse of `target_message`."""
    return Target(
        array(message.pose.position, message.pose.orientation),
        array(message.twist.linear, message.twist.angular),
        np.array(message.stiffness),
        np.array(message.damping),
        array(message.feed_forward),
        message.phase,
        message.holding,
    )
