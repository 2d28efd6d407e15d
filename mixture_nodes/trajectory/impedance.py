"""Stiffness from spread, and damping from stiffness. Arrays end in x, y, z, then about x, y, z."""

import numpy as np

from ..models.arrays import Array
from ..settings.parameters import TrajectorySettings


def per_axis(pair: tuple[float, ...]) -> Array:
    """A parameter's linear and angular value, for all six axes."""
    return np.repeat(pair, 3)


def stiffness_for(deviations: Array, settings: TrajectorySettings) -> Array:
    """The maximum where demonstrations agreed, falling as 1 / variance to the minimum."""
    low, high = per_axis(settings.min_stiffness), per_axis(settings.max_stiffness)
    return low + (high - low) / (1 + (deviations / per_axis(settings.half_stiff_spread)) ** 2)


def damping_for(stiffness: Array, settings: TrajectorySettings) -> Array:
    """Damping that keeps the damping ratio, whatever the stiffness."""
    return 2 * settings.damping_ratio * np.sqrt(stiffness * per_axis(settings.inertia))
