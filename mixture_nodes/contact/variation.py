"""Recordings as they might have been on another day: pressing harder, faster, or elsewhere.

Runs of one afternoon agree so well that any model passes cross-validation on them. Training on
varied copies, and judging on others, favours what will still hold when the set-up moves.
"""

from dataclasses import replace

import numpy as np

from ..models.arrays import Array
from ..signals.features import Features
from ..signals.rotations import norm
from ..signals.samples import AT_BASE_FORCE, AT_TWIST, AT_WRENCH, Readings

FORCE_FACTOR = 1.4
SPEED_FACTOR = 1.25
AXIS_GAIN_SD = 0.15
BIAS_SD = 0.1  # As a share of the recording's RMS force or torque.
LEVER_SD_M = 0.03
TRAINING_DRAWS = 6
JUDGING_PAIRS = 3
TRAINING_COPIES, JUDGING_COPIES = [0, 1, 2], [0, *range(3, 3 + 2 * JUDGING_PAIRS)]


def _could_idle(readings: Readings) -> int:
    """How many first readings might as well be at rest: a quarter of those before any touch.

    A recording that starts on the move would otherwise teach that standing still means contact.
    """
    force = np.nan_to_num(norm(readings.values[:, AT_WRENCH][:, :3]))
    return int(np.argmax(force > 0.15 * np.quantile(force, 0.95))) // 4


def varied(readings: Readings, rng: np.random.Generator) -> list[Readings]:
    """Two copies, changed in opposite ways."""
    gains, lever, bias = rng.normal(size=6), rng.normal(size=3), rng.normal(size=6)
    faster, copies = rng.choice([-1.0, 1.0]), []
    idle = _could_idle(readings)
    for sign in 1, -1:
        values = readings.values.copy()
        wrench = values[:, AT_WRENCH]
        if not np.isnan(wrench).all():
            sizes = np.sqrt(np.nanmean(wrench.reshape(-1, 2, 3) ** 2, axis=(0, 2))).repeat(3)
            wrench *= (FORCE_FACTOR * np.exp(AXIS_GAIN_SD * gains)) ** sign
            wrench[:, 3:] += np.cross(sign * LEVER_SD_M * lever, wrench[:, :3]) * (sizes[3] > 0)
            wrench += sign * BIAS_SD * bias * sizes
            values[:, AT_BASE_FORCE] *= FORCE_FACTOR**sign
        values[:, AT_TWIST] *= SPEED_FACTOR ** (sign * faster)
        values[:idle, AT_TWIST] = 0
        copies.append(replace(readings, values=values))
    return copies


def varied_features(readings: Readings, features: Features, rng: np.random.Generator) -> Array:
    """Features by (copy, reading, feature): as recorded, two to train on, and several to judge by.

    Training needs no continuity, so each of its rows comes from one of many variations.
    """

    def pair() -> Array:
        return np.array([computed(copy) for copy in varied(readings, rng)])

    def computed(copy: Readings) -> Array:
        features.reset()
        return features(copy)

    training, draws = pair(), rng.integers(TRAINING_DRAWS, size=len(readings))
    for draw in range(1, TRAINING_DRAWS):
        training[:, draws == draw] = pair()[:, draws == draw]
    return np.concatenate(
        [computed(readings)[None], training, *(pair() for _ in range(JUDGING_PAIRS))]
    )
