"""What a picture of a run shows, apart from how it is drawn."""

from dataclasses import dataclass, field

import numpy as np

from ..contact.recipes import stretches
from ..models.arrays import Array
from ..settings.parameters import TrajectorySettings
from ..signals.rotations import norm
from ..signals.samples import POSITION, TWIST, WRENCH, Readings
from ..trajectory.impedance import stiffness_for
from ..trajectory.model import LearnedPath
from .replay import Answers, Replay

COLOURS = ('#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#8c6d31', '#6a3d9a')
GREY, RED = '#666666', '#d62728'
STIFFNESS = ('k_x', 'k_y', 'k_z')
MOST_POINTS = 20_000


def colour(index: int) -> str:
    """The colour of a state or an axis."""
    return COLOURS[index % len(COLOURS)]


@dataclass(frozen=True)
class Line:
    """A curve over time or, with `spread`, a band of that half width around it."""

    name: str
    times: Array
    values: Array
    colour: str
    spread: Array | None = None
    dashed: bool = False


@dataclass(frozen=True)
class Shade:
    """Stretches of time, (n, 2), and a note on each."""

    name: str
    spans: Array
    colour: str
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Panel:
    """One plot. All share their time axis."""

    title: str
    lines: list[Line]
    shades: list[Shade] = field(default_factory=list)


def _thinned(name: str, times: Array, values: Array, colour: str) -> Line:
    """Keep each stretch's extremes, so that no spike is lost from a long run."""
    size = 2 * len(times) // MOST_POINTS
    if size > 2:
        groups = np.nan_to_num(np.resize(values, (len(times) // size, size)))
        firsts = size * np.arange(len(groups))
        kept = np.unique([firsts + groups.argmin(axis=1), firsts + groups.argmax(axis=1)])
        times, values = times[kept], values[kept]
    return Line(name, times, values, colour)


def _axes(names: tuple[str, ...], times: Array, values: Array) -> list[Line]:
    return [
        _thinned(name, times, own, colour(i)) for i, (name, own) in enumerate(zip(names, values.T))
    ]


def run_panels(replay: Replay, answers: Answers, start: int) -> list[Panel]:
    """Force, speed, probabilities and score, in seconds after the stamp `start`."""
    readings, contacts, anomalies = answers.readings, answers.contacts, answers.anomalies
    times = (readings.stamps - start) / 1e9
    edges = np.r_[times, times[-1] + 1 / replay.settings.rate_hz]

    def shade(name: str, mask: Array, colour: str, notes: list[str]) -> Shade:
        firsts, sizes = stretches(mask)
        firsts, sizes = firsts[mask[firsts]], sizes[mask[firsts]]
        return Shade(
            name,
            edges[np.column_stack([firsts, firsts + sizes])],
            colour,
            [notes[i] for i in firsts if notes],
        )

    names = replay.tracker.model.states if replay.tracker else ()
    states = np.array(contacts.states if contacts else [], dtype=object)
    shades = [shade(name, states == name, colour(i), []) for i, name in enumerate(names)]
    shades.append(shade('bad input', ~readings.ok, GREY, readings.reasons))
    panels = []
    if replay.needs.wrench:
        panels.append(
            Panel('Force (N)', _axes(WRENCH[:3], times, readings.select(WRENCH[:3])), shades)
        )
    if replay.needs.motion:
        speed = _thinned('speed', times, 1000 * norm(readings.select(TWIST[:3])), GREY)
        panels.append(Panel('Speed (mm/s)', [speed], shades))
    if contacts:
        panels.append(Panel('Probability', _axes(names, times, contacts.state_probs)))
    if anomalies:
        lines = [
            _thinned('score', times, anomalies.scores / anomalies.thresholds, GREY),
            Line('threshold', times[[0, -1]], np.ones(2), RED, dashed=True),
        ]
        alarms = shade('alarm', np.array(anomalies.anomalous), RED, anomalies.reasons)
        panels.append(Panel('Score / threshold', lines, [alarms]))
    return panels


def _bands(path: LearnedPath, rows: Array, times: Array, dashed: bool) -> list[Line]:
    means, spreads = 1000 * (path.poses[rows, :3] - path.poses[0, :3]), 2000 * path.deviations[rows]
    return [
        Line(f'{name} ± 2 sd', times, means[:, i], colour(i), spreads[:, i], dashed)
        for i, name in enumerate(POSITION)
    ]


def path_panels(path: LearnedPath, settings: TrajectorySettings) -> list[Panel]:
    """The path, its band and its stiffness, over its own time."""
    stiffness = _axes(STIFFNESS, path.times, stiffness_for(path.deviations, settings))
    bands = _bands(path, np.arange(len(path.times)), path.times, False)
    return [Panel('From the start (mm)', bands), Panel('Stiffness (N/m)', stiffness)]


def following_panels(
    path: LearnedPath,
    settings: TrajectorySettings,
    poses: Readings,
    targets: tuple[Array, Array] | None,
    start: int,
) -> list[Panel]:
    """A run against the path: at the recorded phase or, with no `targets`, at the nearest point."""
    kept = np.flatnonzero(poses.ok)[:: len(poses) // MOST_POINTS + 1]
    stamps, positions, points = poses.stamps[kept], poses.select(POSITION)[kept], path.poses[:, :3]
    if targets is None:
        rows = (np.square(points).sum(axis=1) - 2 * positions @ points.T).argmin(axis=1)
        title, stiffness = 'Learned stiffness (N/m)', stiffness_for(path.deviations[rows], settings)
    else:
        sent = targets[1][np.maximum(targets[0].searchsorted(stamps, 'right') - 1, 0)]
        rows = np.round(np.clip(sent[:, 0], 0, 1) * (len(points) - 1)).astype(int)
        title, stiffness = 'Stiffness sent (N/m)', sent[:, 1:]
    times = (stamps - start) / 1e9
    lines = _bands(path, rows, times, True) + _axes(POSITION, times, 1000 * (positions - points[0]))
    return [Panel('From the start (mm)', lines), Panel(title, _axes(STIFFNESS, times, stiffness))]
