"""Bends a learned path to a new start and end."""

from dataclasses import replace

import numpy as np

from ..models.arrays import Array
from ..signals.rotations import continuous, moved, pose_offset
from .model import LearnedPath


def bent(path: LearnedPath, start: Array, end: Array) -> Array:
    """The poses of the path from `start` to `end`, which may be batches, (..., 7).

    Each end's offset fades along the way, and is gone by the first place where the demonstrations
    agreed. So a higher start does not lift a wipe off its table.
    """
    deviations = path.deviations
    rising = path.phases[:, None]
    from_start = (1 - rising) * np.minimum.accumulate(_kept(deviations / deviations[0]))
    from_end = rising * np.minimum.accumulate(_kept(deviations / deviations[-1])[::-1])[::-1]
    offsets = from_start * pose_offset(path.poses[0], start)[..., None, :]
    return moved(path.poses, offsets + from_end * pose_offset(path.poses[-1], end)[..., None, :])


def _kept(spread_ratios: Array) -> Array:
    """All of the offset while the spread is at least half the end's, and none under a tenth."""
    return np.clip((spread_ratios - 0.1) / 0.4, 0, 1)


def adapted(path: LearnedPath, pinned: Array, start: Array, end: Array) -> LearnedPath:
    """The bent path, with the covariance of demonstrations whose ends are known."""
    poses = bent(path, start, end)
    poses[:, 3:] = continuous(poses[:, 3:])
    scale = pinned.repeat(3, axis=1)
    return replace(
        path, poses=poses, covariances=path.covariances * scale[:, :, None] * scale[:, None]
    )
