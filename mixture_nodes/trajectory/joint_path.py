"""Joint positions for a plan, for controllers that take no poses."""

from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from .plan import Plan

if TYPE_CHECKING:
    from ..signals.kinematics import Kinematics

CHECK_EVERY_S = 0.02
MOST_CHECKS = 1500
LIMIT_MARGIN = 0.01


def next_joints(kinematics: 'Kinematics', pose: Array, previous: Array, dt: float) -> Array:
    """The solution for `pose` that follows on from `previous` within the joints' limits."""
    positions = kinematics.inverse(pose, previous)
    if positions is None:
        raise InputError("the path leaves the arm's reach")
    for name, now, before, low, high, fastest in zip(
        kinematics.joints,
        positions,
        previous,
        kinematics.lower,
        kinematics.upper,
        kinematics.max_speeds,
    ):
        if (
            not min(low + LIMIT_MARGIN, before) - 1e-6
            <= now
            <= max(high - LIMIT_MARGIN, before) + 1e-6
        ):
            raise InputError(f'the path meets the limit of {name}')
        if abs(now - before) > min(fastest * max(dt, CHECK_EVERY_S), 0.5):
            raise InputError(f'the path makes {name} jump, as near a singularity')
    return positions


def check_joint_path(kinematics: 'Kinematics', plan: Plan, start: Array) -> None:
    """Refuse a plan that the joints cannot follow from `start`."""
    count = int(np.clip(plan.duration / CHECK_EVERY_S, 2, MOST_CHECKS))
    for time in np.linspace(0, plan.duration, count):
        pose, _, _, phase = plan.at(time)
        try:
            start = next_joints(kinematics, pose, start, plan.duration / count)
        except InputError as error:
            raise InputError(
                f'{error} at {phase:.0%} of the way; start from another posture'
            ) from None
