"""The learned path, latched, for controllers and for RViz."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ..msg import ImpedancePath, ImpedancePoint
from ..settings.parameters import TrajectorySettings
from ..signals.rotations import from_matrix
from ..trajectory.impedance import damping_for, stiffness_for
from ..trajectory.model import LearnedPath
from . import convert
from .inbox import LATCHED

MARKER_EVERY = 8


class PathDisplay:
    """Owns the three latched topics."""

    def __init__(self, node: Node) -> None:
        self._path = node.create_publisher(Path, '~/path', LATCHED)
        self._impedance = node.create_publisher(ImpedancePath, '~/impedance_path', LATCHED)
        self._markers = node.create_publisher(MarkerArray, '~/covariance', LATCHED)

    def show(self, path: LearnedPath, settings: TrajectorySettings, stamped: Header) -> None:
        """Publish a path."""
        poses = [convert.pose(pose) for pose in path.poses]
        stiffness = stiffness_for(path.deviations, settings)
        columns = path.times.tolist(), path.phases.tolist(), poses, path.covariances, stiffness
        points = [
            ImpedancePoint(
                time=time,
                phase=phase,
                pose=pose,
                covariance=covariance.ravel(),
                stiffness=k,
                damping=damping_for(k, settings),
            )
            for time, phase, pose, covariance, k in zip(*columns)
        ]
        self._path.publish(
            Path(header=stamped, poses=[PoseStamped(header=stamped, pose=p) for p in poses])
        )
        self._impedance.publish(ImpedancePath(header=stamped, points=points))
        markers = [
            _ellipsoid(path, row, stamped.frame_id) for row in range(0, len(poses), MARKER_EVERY)
        ]
        self._markers.publish(MarkerArray(markers=markers))


def _ellipsoid(path: LearnedPath, row: int, frame: str) -> Marker:
    """Two standard deviations of position."""
    variances, axes = np.linalg.eigh(path.covariances[row, :3, :3])
    return Marker(
        header=Header(frame_id=frame),
        id=row,
        type=Marker.SPHERE,
        pose=convert.pose(np.r_[path.poses[row, :3], from_matrix(axes * np.linalg.det(axes))]),
        scale=convert.vector(4 * np.sqrt(variances)),
        color=ColorRGBA(r=0.2, g=0.5, b=0.9, a=0.25),
    )
