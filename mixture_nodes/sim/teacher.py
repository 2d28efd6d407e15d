"""Scripted targets that stand in for a person guiding the arm."""

from collections.abc import Iterator

import numpy as np

from ..models.arrays import Array
from ..signals.rotations import moved, pose_offset
from ..trajectory.motion import Target
from .arm import HOME, Arm

TICK_S = 0.02
STIFFNESS, DAMPING = np.repeat([4000.0, 150.0], 3), np.repeat([300.0, 7.0], 3)
WIPE_START, WIPE_LENGTH_M = np.array([0.5, -0.1]), 0.2
PRESS_N = 7.0
DESCENT_M_S = 0.04


def _target(pose: Array, twist: Array) -> Target:
    return Target(pose, twist, STIFFNESS, DAMPING, np.zeros(3), 0.0, False)


def _move(start: Array, end: Array, seconds: float, bow: float = 0.0) -> Iterator[Target]:
    """A move that eases in and out, and bows along x by `bow` metres."""
    times = np.linspace(0, 1, round(seconds / TICK_S) + 1)
    speeds = np.sin(np.pi / 2 * np.minimum(np.minimum(times, 1 - times) / 0.2, 1)) ** 2
    shares = np.cumsum(speeds)[:, None] / speeds.sum()
    offsets = shares * pose_offset(start, end) + bow * np.sin(np.pi * shares) ** 2 * np.eye(6)[0]
    for offset, step in zip(offsets, np.diff(offsets, axis=0, append=offsets[-1:])):
        yield _target(moved(start, offset), step / TICK_S)


def wipe(arm: Arm) -> Iterator[Target]:
    """Come in from anywhere to one spot, press, wipe with some wander, and lift away."""
    rng, start = arm.rng, arm.pose
    pace = rng.uniform(0.85, 1.2)
    pose = np.r_[WIPE_START + rng.normal(0, 0.0005, 2), 0.04, HOME[3:]]
    yield from _move(start, start, rng.uniform(0.3, 0.7))
    yield from _move(start, pose, 1.3 * pace)
    speed = 0.0
    while arm.contact_force < PRESS_N and pose[2] > -0.06:
        speed = min(speed + 0.3 * TICK_S, DESCENT_M_S)
        yield _target(pose, -speed * np.eye(6)[2])
        pose = moved(pose, -speed * TICK_S * np.eye(6)[2])
    end = moved(pose, np.array([rng.normal(0, 0.006), WIPE_LENGTH_M, 0, 0, 0, 0]))
    away = moved(end, np.array([*rng.normal(0, 0.004, 2), rng.uniform(0.05, 0.07), 0, 0, 0]))
    yield from _move(pose, pose, 0.6 * pace)
    yield from _move(pose, end, 2.5 * pace, bow=rng.normal(0, 0.012))
    yield from _move(end, end, 0.5 * pace)
    yield from _move(end, away, 1.0 * pace)
    yield from _move(away, away, 0.4)


def tilt(arm: Arm) -> Iterator[Target]:
    """Turn the tool every way in free space, which shows its weight."""
    pose = arm.pose
    for turn in (0.8, 0), (0, 0.8), (-0.8, 0), (0, -0.8), (0, 0):
        goal = moved(HOME, np.array([0, 0, 0.1, *turn, 0]))
        yield from _move(pose, goal, 2.0)
        pose = goal
