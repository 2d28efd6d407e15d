"""Puts demonstrations on a common phase: the share of the way that lies behind."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..signals.rotations import continuous, interpolated, mean, norm, pose_offset
from ..signals.samples import AT_BASE_FORCE, AT_POSE, Readings

PHASES = np.linspace(0, 1, 201)
# Counts a turn as the travel of a point 10 cm from the tool, so turning in place is progress too.
METRIC = np.repeat([1.0, 0.1], 3)
SMOOTHING_S = 0.1
LEAST_TRAVEL_M = 0.002


@dataclass(frozen=True)
class Demonstration:
    """Seconds since it began to move, poses, and the force on the tool, at each of `PHASES`."""

    times: Array
    poses: Array
    forces: Array

    def at(self, phases: Array) -> 'Demonstration':
        """The same, sampled at other phases."""
        return _sampled(phases, PHASES, self.times, self.poses, self.forces)


def _sampled(at: Array, phases: Array, times: Array, poses: Array, forces: Array) -> Demonstration:
    return Demonstration(
        np.interp(at, phases, times),
        interpolated(at, phases, poses),
        np.column_stack([np.interp(at, phases, axis) for axis in forces.T]),
    )


def align(readings: Readings, name: str) -> Demonstration:
    """Resample by distance travelled, which drops idle ends and ignores pace and pauses."""
    values, times = readings.values[readings.ok], readings.stamps[readings.ok]
    times = (times - times[0]) / 1e9
    if (np.diff(times) <= 0).any():
        raise InputError(f'{name} goes back in time; give each demonstration its own recording')
    poses = np.hstack([values[:, AT_POSE][:, :3], continuous(values[:, AT_POSE][:, 3:])])
    reach = int(np.searchsorted(times, SMOOTHING_S / 2))
    # Quaternions that are close lie half their angle apart.
    points = poses * np.repeat([METRIC[0], 2 * METRIC[3]], [3, 4])
    calm = _averaged(points, reach)
    extent = norm(calm - calm[0]).max()
    if extent < LEAST_TRAVEL_M:
        raise InputError(f'the tool does not move in {name}; leave that recording out')

    # Keep a pose only once it is clear of the last one kept, so that jitter adds no distance.
    step = min(max(extent / 400, 2 * np.median(norm(points - calm))), extent / 20)
    kept = [0]
    for row in range(1, len(calm)):
        if (offset := calm[row] - calm[kept[-1]]) @ offset > step * step:
            kept.append(row)
    seconds = times[kept]
    seconds[0] = max(seconds[0], seconds[1] - 3 * (times[kept[2]] - seconds[1]))
    kept[-1] = len(calm) - 1  # The pose where it came to rest, at the time of arrival.
    forces = _averaged(np.nan_to_num(values[:, AT_BASE_FORCE]), reach)[kept]
    travel = np.r_[0, np.cumsum(norm(np.diff(calm[kept], axis=0)) + 1e-12)]
    return _sampled(PHASES, travel / travel[-1], seconds - seconds[0], poses[kept], forces)


def consensus(demonstrations: list[Demonstration]) -> Demonstration:
    """The typical demonstration: mean poses, and median times and forces.

    One with a longer approach reaches each corner at a later phase, so a plain mean would round
    the corner where the tool meets the table. Dynamic time warping matches like with like first.
    """
    typical = _typical(demonstrations)
    briefest = np.diff(typical.times).min()
    for _ in range(2):
        typical = _typical([own.at(_warp(typical.poses, own.poses)) for own in demonstrations])
    # Warping can squeeze a stretch into an instant. Keep to a speed that was really shown.
    return replace(typical, times=np.r_[0, np.cumsum(np.maximum(np.diff(typical.times), briefest))])


def _typical(demonstrations: list[Demonstration]) -> Demonstration:
    poses = np.array([own.poses for own in demonstrations])
    return Demonstration(
        np.median([own.times for own in demonstrations], axis=0),
        np.hstack([poses[:, :, :3].mean(axis=0), continuous(mean(poses[:, :, 3:]))]),
        np.median([own.forces for own in demonstrations], axis=0),
    )


def _warp(reference: Array, poses: Array) -> Array:
    """For each phase of `reference`, the matching one of `poses` (Sakoe and Chiba, 1978)."""
    n = len(PHASES)
    # The squared angle between two rotations is close to 8 (1 - |q . r|).
    costs = 8 * METRIC[3] ** 2 * (1 - np.abs(reference[:, 3:] @ poses[:, 3:].T))
    costs += sum((reference[:, None, axis] - poses[:, axis]) ** 2 for axis in range(3))
    totals = np.full((n + 1, n + 1), np.inf)
    totals[0, 0] = 0
    for i, row in enumerate(costs):
        along = np.cumsum(row)
        entering = np.minimum(totals[i, :-1], totals[i, 1:]) + row
        totals[i + 1, 1:] = np.minimum.accumulate(entering - along) + along
    sums, counts = np.zeros((2, n))
    i = j = n
    while i and j:
        sums[i - 1] += PHASES[j - 1]
        counts[i - 1] += 1
        steps = (i - 1, j - 1), (i - 1, j), (i, j - 1)
        i, j = min(steps, key=totals.__getitem__)
    matched = _averaged((sums / counts)[:, None], 2)[:, 0]
    return np.r_[0, matched[1:-1], 1]


def _averaged(rows: Array, reach: int) -> Array:
    sums = np.cumsum(np.pad(rows, ((reach + 1, reach), (0, 0)), 'edge'), axis=0)
    return (sums[2 * reach + 1 :] - sums[: len(rows)]) / (2 * reach + 1)


def strays(demonstrations: list[Demonstration]) -> dict[int, str]:
    """Those much further from the rest than is usual, or much longer or shorter."""
    poses = np.array([demonstration.poses for demonstration in demonstrations])
    apart = np.array(
        [np.sqrt(np.mean(norm(pose_offset(own, poses) * METRIC) ** 2, axis=1)) for own in poses]
    )
    lengths = norm(pose_offset(poses[:, :-1], poses[:, 1:]) * METRIC).sum(axis=1)
    found = {}
    for index, (own, ratio) in enumerate(zip(apart, lengths / np.median(lengths))):
        others = np.delete(np.delete(apart, index, 0), index, 1)
        usual = np.median(others[np.triu_indices(len(others), 1)])
        distance = float(np.quantile(np.delete(own, index), 0.25))
        if distance > max(3 * usual, 0.01):
            found[index] = f'lies {1000 * distance:.0f} mm from the others'
        elif not 0.5 < ratio < 2:
            found[index] = f'travels {ratio:.1f} times as far as the others'
    return found
