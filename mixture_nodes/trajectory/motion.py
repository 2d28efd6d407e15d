"""Follows a plan one step at a time, within the limits, and stops softly when told to."""

from typing import NamedTuple

import numpy as np

from ..models.arrays import Array
from ..settings.parameters import TrajectorySettings
from ..signals.rotations import moved, norm, pose_offset, sizes
from .impedance import damping_for, per_axis
from .plan import Plan

SLOWEST_PACE = 0.15  # Never zero: a tool held up by a high table must still get past the touchdown.
FEED_FORWARD_N_S = 60.0
AT_REST = 1e-6
STILL = np.array(
    [1e-3, 1e-2]
)  # A plan that moves less than this, in m and rad, in 0.1 s is pausing.


class Target(NamedTuple):
    """What the controller should follow: the fields of `ImpedanceTarget`."""

    pose: Array
    twist: Array
    stiffness: Array
    damping: Array
    feed_forward: Array
    phase: float
    holding: bool


def _capped(vector: Array, limits: Array | tuple[float, ...]) -> Array:
    """Shorten the linear and the angular half to their limits."""
    return vector * np.minimum(np.divide(limits, sizes(vector) + 1e-300), 1).repeat(3)


def _leashed(load: Array, heading: Array, limits: tuple[float, ...]) -> Array:
    """Cap a spring load. A surface that resists across the way leaves enough to move along it."""
    along = (load * heading).reshape(2, 3).sum(axis=1)
    forward = along.repeat(3) * heading
    spare = np.sqrt(np.square(limits) - np.minimum(along**2, np.square(limits) / 2))
    return _capped(forward + _capped(load - forward, spare), limits)


class Motion:
    """One goal. It starts at the plan's first pose, with the `stiffness` that was last sent."""

    def __init__(
        self, plan: Plan, settings: TrajectorySettings, stiffness: Array | None = None
    ) -> None:
        self.plan, self.settings = plan, settings
        self._soft = per_axis(settings.min_stiffness)
        stiffness = self._soft if stiffness is None else stiffness
        damping = damping_for(stiffness, settings)
        self.target = Target(
            plan.at(0)[0], np.zeros(6), stiffness, damping, np.zeros(3), 0.0, False
        )
        self.stop_reason = ''
        self.done = False
        self.tracking_error = 0.0
        self._time = 0.0
        self._velocity = np.zeros(6)
        self._touching = False

    def stop(self, reason: str) -> None:
        """Brake, then go soft. Nothing undoes this, and the first reason stands."""
        self.stop_reason = self.stop_reason or reason

    def step(self, dt: float, measured: Array, force_n: float = 0.0) -> Target:
        """Advance by `dt` seconds, given the tool's pose and the size of the force on it."""
        settings, old = self.settings, self.target
        here, stiffness, _, _ = self.plan.at(self._time)
        away = sizes(pose_offset(measured, here))
        self.tracking_error = float(away[0])
        if (away > settings.max_tracking_error).any():
            self.stop(f'blocked: the tool is {away[0]:.3f} m and {away[1]:.2f} rad off the path')
        holding, heading = bool(self.stop_reason), None
        velocity, pressing, phase = np.zeros(6), np.zeros(3), old.phase
        if holding:
            stiffness = self._soft
        else:
            velocity, heading = self._advance(
                dt, measured, here, np.maximum(stiffness, old.stiffness)
            )
            _, stiffness, pressing, phase = self.plan.at(self._time)
            stretch = pose_offset(measured, old.pose)
            # The target cannot stop at once, so until it has, the spring itself gives way.
            relief = np.divide(settings.max_spring_load, sizes(stiffness * stretch) + 1e-300)
            stiffness = np.maximum(stiffness * np.minimum(relief, 1).repeat(3), self._soft)
            pressing = self._feed_forward(pressing, (old.stiffness * stretch)[:3], force_n)

        self._velocity += _capped(
            velocity - self._velocity, np.multiply(settings.max_acceleration, dt)
        )
        pose, twist = moved(old.pose, self._velocity * dt), self._velocity.copy()
        if heading is not None:
            # On the leash the target moves with the tool. Reporting that would cancel the damping.
            twist = np.maximum((twist * heading).reshape(2, 3).sum(axis=1), 0).repeat(3) * heading
        change = per_axis(settings.max_stiffness_rate) * dt
        stiffness = np.clip(stiffness, old.stiffness - change, old.stiffness + change)
        if (gap := norm(pressing - old.feed_forward)) > FEED_FORWARD_N_S * dt:
            pressing = (
                old.feed_forward + (pressing - old.feed_forward) * FEED_FORWARD_N_S * dt / gap
            )
        if holding:
            ended = (stiffness == self._soft).all() and np.abs(twist).max() < AT_REST
        else:
            ended = self._time >= self.plan.duration and np.abs(twist).max() < 1e-3
        if ended and not pressing.any():
            self.done, twist = True, np.zeros(6)
        damping = damping_for(stiffness, settings)
        self.target = Target(pose, twist, stiffness, damping, pressing, phase, holding)
        return self.target

    def _advance(
        self, dt: float, measured: Array, here: Array, stiffness: Array
    ) -> tuple[Array, Array | None]:
        """Move on along the plan. Returns the target's velocity and, on the leash, the heading."""
        settings, limit = self.settings, self.settings.max_spring_load
        ahead = pose_offset(here, self.plan.at(self._time + 0.1)[0])
        heading = ahead / (sizes(ahead) + 1e-9).repeat(3)
        # Only lag along the way slows the phase. Waiting would not cure a sideways one.
        drag = (stiffness * pose_offset(measured, here) * heading).reshape(2, 3).sum(axis=1) / limit
        drag *= np.minimum(sizes(ahead) / STILL, 1)
        self._time += dt * float(np.clip(1 - (drag.max() - 0.5) / 0.4, SLOWEST_PACE, 1))
        wanted = self.plan.at(self._time)[0]
        own_speed = sizes(pose_offset(here, wanted)) / dt
        load = stiffness * pose_offset(measured, wanted)
        taut = (sizes(load) > limit).any()
        if taut:
            wanted = moved(measured, _leashed(load, heading, limit) / stiffness)
        way = pose_offset(self.target.pose, wanted)
        can_brake_from = own_speed + np.sqrt(np.multiply(settings.max_acceleration, sizes(way)))
        return _capped(
            way / dt, np.minimum(can_brake_from, settings.max_speed)
        ), heading if taut else None

    def _feed_forward(self, demonstrated: Array, spring: Array, force_n: float) -> Array:
        """What the spring does not already supply of the demonstrated force, while in contact."""
        settings, size = self.settings, norm(demonstrated)
        self._touching = force_n > settings.contact_force_n * (0.25 if self._touching else 0.5)
        if not (
            settings.feed_forward and self._touching and size and self._time < self.plan.duration
        ):
            return np.zeros(3)
        lacking = size - max(float(spring @ demonstrated) / size, 0)
        return demonstrated / size * np.clip(lacking, 0, settings.max_feed_forward_n)
