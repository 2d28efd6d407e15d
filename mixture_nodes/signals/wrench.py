"""From the sensor's wrench to what the surroundings do to the tool: sign, payload and tare."""

from collections import deque
from math import hypot

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..settings.parameters import Inputs
from .rotations import matrices

GRAVITY = 9.80665
LOADED_N, MOVING_M_S = 5.0, 0.02
TARE_S = 0.5
TARE_SPREAD_N = 2.0


def gravity_in_sensor(orientations: Array) -> Array:
    """Gravity's acceleration in the sensor's axes. The base frame's z must point up."""
    return -GRAVITY * matrices(orientations)[:, 2]


def fit_payload(wrenches: Array, orientations: Array) -> tuple[float, Array, Array, float]:
    """Fit free-motion wrenches. Returns mass, centre of mass, bias and the force left, as RMS."""
    gravity = gravity_in_sensor(orientations)
    spread = np.linalg.svd(gravity - gravity.mean(axis=0), compute_uv=False) / len(gravity) ** 0.5
    if len(spread) < 3 or spread[1] < 0.05 * GRAVITY:
        raise InputError(
            'the tool hardly tilts in this recording, so its weight looks like a bias; '
            'record it tilting slowly by 30 degrees or more, about two axes'
        )
    ones = np.tile(np.eye(3), (len(gravity), 1))
    force_terms = np.column_stack([gravity.ravel(), ones])
    force = np.linalg.lstsq(force_terms, wrenches[:, :3].ravel(), rcond=None)[0]
    levers = np.cross(np.eye(3), gravity[:, None]).swapaxes(1, 2).reshape(-1, 3)
    torque = np.linalg.lstsq(np.hstack([levers, ones]), wrenches[:, 3:].ravel(), rcond=None)[0]
    mass = float(force[0])
    centre = torque[:3] / mass if abs(mass) > 0.01 else np.zeros(3)
    left = float(np.std(wrenches[:, :3].ravel() - force_terms @ force))
    return mass, centre, np.r_[force[1:], torque[3:]], left


class Compensation:
    """Subtracts the payload's weight and a bias, which a tare replaces."""

    def __init__(self, settings: Inputs) -> None:
        self.bias = np.array(settings.wrench_bias)
        self.tare_pending = settings.tare_on_start
        self._sign = settings.wrench_sign
        self._load = None
        if settings.payload_mass_kg:
            levers = np.cross(settings.payload_com_m, np.eye(3))
            self._load = settings.payload_mass_kg * np.hstack([np.eye(3), levers])
        self._recent: deque[Array] = deque(maxlen=max(round(TARE_S * settings.rate_hz), 2))

    def apply(self, wrenches: Array, orientations: Array, ok: Array) -> tuple[Array, int]:
        """Return the compensated wrenches, and how many of them came before a pending tare."""
        wrenches = self._sign * wrenches
        if self._load is not None:
            wrenches -= gravity_in_sensor(orientations) @ self._load
        early, length = 0, self._recent.maxlen or 0
        while self.tare_pending and early < len(ok):
            self._remember(wrenches[early], ok[early])
            early += 1
            if not self._objection():
                self.tare()
        for row in range(max(early, len(ok) - length), len(ok)):
            self._remember(wrenches[row], ok[row])
        return wrenches - self.bias, early

    def _remember(self, wrench: Array, ok: bool) -> None:
        if ok:
            self._recent.append(wrench)
        else:
            self._recent.clear()

    def _objection(self) -> str:
        if len(self._recent) != self._recent.maxlen:
            return f'a tare needs {TARE_S} s of good readings; try again when the status is OK'
        if np.std(self._recent, axis=0)[:3].max() > TARE_SPREAD_N:
            return 'the force is changing; hold the arm still and free, then tare again'
        return ''

    def tare(self) -> None:
        """Take the last half second as zero."""
        if objection := self._objection():
            raise InputError(objection)
        self.bias, self.tare_pending = np.mean(self._recent, axis=0), False


class RepeatWatch:
    """Times exact repeats of the wrench, and says when the sensor has frozen.

    Zero force is a dead band, and a signal that settles smoothly is a filter. A frozen one stops
    in the midst of its noise, or shows a load on every axis that moving the tool does not change.
    """

    def __init__(self, frozen_after_s: float) -> None:
        self._limit = frozen_after_s or np.inf
        self._last: list[float] = []
        self._since = self._stamp = 0
        self._rise = self._jitter = 0.0
        self._frozen = False

    def watch(
        self, stamps: Array, wrenches: Array, twists: Array
    ) -> tuple[list[float], list[bool]]:
        """For each window's last sample: seconds unchanged, and whether that means frozen."""
        seconds, frozen = [], []
        for row, (stamp, wrench) in enumerate(zip(stamps.tolist(), wrenches.tolist())):
            if wrench != self._last or stamp < self._stamp:
                rise = sum(wrench) - sum(self._last or wrench)
                noisy = rise * self._rise < 0 and self._stamp == self._since
                self._jitter += 0.05 * (noisy - self._jitter)
                self._last, self._since, self._rise, self._frozen = wrench, stamp, rise, False
            self._stamp = stamp
            seconds.append((stamp - self._since) / 1e9)
            if seconds[-1] >= self._limit and any(wrench[:3]):
                loaded = all(wrench) and hypot(*wrench[:3]) > LOADED_N
                self._frozen |= self._jitter > 0.2 or (
                    loaded and hypot(*twists[row, :3]) > MOVING_M_S
                )
            frozen.append(self._frozen)
        return seconds, frozen
