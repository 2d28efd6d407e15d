"""Finds what would stop the nodes from working on some input, and says how to mend it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..contact.tracker import ContactTracker
from ..errors import InputError
from ..models.arrays import Array
from ..recordings.recording import Recording
from ..settings.parameters import Touch, TrajectorySettings
from ..signals.features import Features
from ..signals.pipeline import Needs
from ..signals.rotations import norm
from ..signals.samples import AT_POSE, AT_REPEATED, AT_SENSOR, AT_WRENCH, Readings
from ..signals.wrench import fit_payload
from ..trajectory.model import TrajectoryModel
from ..trajectory.plan import path_for_goal
from .replay import Replay

SLOWEST_HZ = 9.5
FAR_SD = 3.0  # For each feature, on average.


class Finding(NamedTuple):
    """One line of the verdict."""

    ok: bool
    text: str


def check_input(recording: Recording, settings: Touch) -> Iterator[Finding]:
    """Topics, rates, stamps, frames, joint names and the resting force."""
    stamps: dict[str, list[Array]] = {
        stream: [] for stream in recording.streams if stream != 'other'
    }
    for block in recording.blocks(list(stamps)):
        for stream, samples in block:
            stamps[stream].append(samples.stamps)
    for stream, parts in stamps.items():
        if parts:
            yield from _check_stamps(
                recording.topics.get(stream, stream), np.concatenate(parts), settings
            )
    has_wrench = bool(stamps.get('wrench'))
    if not has_wrench:
        yield Finding(False, recording.lacks('wrench'))
    readings = None
    for motion in (True, False)[: 1 + has_wrench]:
        try:
            readings = readings or recording.whole(Needs(has_wrench, motion))
        except InputError as error:
            yield Finding(False, str(error))
    if readings is None:
        return
    frames = [f'{role} {frame}' for role, frame in vars(recording.frames).items() if frame]
    yield Finding(
        True, f'{len(readings)} readings, in the frames: {", ".join(frames) or "none named"}'
    )
    for reason, count in Counter(filter(None, readings.reasons)).items():
        yield Finding(False, f'{count} readings are unusable: {reason}')
    if has_wrench:
        yield from _check_force(readings.values[readings.ok], settings)


def _check_stamps(name: str, stamps: Array, settings: Touch) -> Iterator[Finding]:
    gaps = np.diff(stamps) / 1e9
    if not (gaps > 0).any():
        yield Finding(
            False, f'the stamps of {name} stand still; mend the driver, or set stamps to arrival'
        )
        return
    rate = 1 / np.median(gaps[gaps > 0])
    slow = '; publish at 10 Hz or more' * bool(rate < SLOWEST_HZ)
    yield Finding(not slow, f'{name}: {len(stamps)} samples at {rate:.0f} Hz{slow}')
    if gaps.max() > max(settings.timeout_s, 3 / rate):
        yield Finding(False, f'{name} pauses for {gaps.max():.2f} s; mend that, or raise timeout_s')
    if (gaps < 0).mean() > 0.05:
        yield Finding(
            False,
            f'{(gaps < 0).mean():.0%} of the stamps of {name} go back; look for a second publisher',
        )


def _check_force(values: Array, settings: Touch) -> Iterator[Finding]:
    wrenches, span = values[:, AT_WRENCH], max(round(settings.rate_hz / 2), 2)
    first, last = wrenches[:span, :3], wrenches[-span:, :3]
    bias, allowed = float(norm(first.mean(axis=0))), settings.contact_force_n * 0.35
    if (values[:, AT_REPEATED] > 0.25)[wrenches.any(axis=1)].sum() > len(
        values
    ) / 2 and settings.frozen_after_s:
        yield Finding(
            False, 'the wrench repeats exactly, so the sensor may be frozen; restart its driver'
        )
    try:
        mass, _, _, left = fit_payload(wrenches, values[:, AT_SENSOR])
        if abs(mass) > 0.1 and left < 0.3 * wrenches[:, :3].std(axis=0).mean():
            yield Finding(
                False,
                f'the force follows the tilt, as a payload of {mass:.2f} kg would; '
                'run mixture payload',
            )
    except InputError:
        pass  # The tool hardly tilts, so a payload does no harm that a tare cannot mend.
    remedy = '; if the tool was free, call ~/tare or run mixture payload' * (bias > allowed)
    yield Finding(not remedy, f'the force at the start is {bias:.1f} N{remedy}')
    drift = float(norm(last.mean(axis=0) - first.mean(axis=0)))
    if drift > allowed and last.std(axis=0).max() < settings.force_noise_n:
        yield Finding(
            False,
            f'the resting force ends {drift:.1f} N from where it began; '
            'if the tool was free, the sensor drifts, so tare before each task',
        )


def check_models(recording: Recording, replay: Replay) -> Iterator[Finding]:
    """Whether the tracker's and the monitor's models know this input."""
    try:
        readings = recording.whole(replay.needs)
    except InputError as error:
        yield Finding(False, f'the model does not fit: {error}')
        return
    if replay.tracker:
        far = _unfamiliar(replay.tracker, readings)
        remedy = '; check the tare and wrench_sign, or train on this set-up' * (far > 0.2)
        yield Finding(
            not remedy,
            f'{far:.0%} of the readings are unlike any state of the contact model{remedy}',
        )
    if anomalies := replay.step(readings).anomalies:
        share, reason = np.mean(anomalies.anomalous), next(filter(None, anomalies.reasons), '')
        remedy = f' ({reason}); if this is normal, train on it too' * bool(reason)
        yield Finding(not remedy, f'{share:.0%} of the readings raise an alarm{remedy}')


def _unfamiliar(tracker: ContactTracker, readings: Readings) -> float:
    model = tracker.model
    names = model.signature.features
    rows = model.capped(Features(names, model.signature.rate_hz)(readings))
    rows = rows[np.isfinite(rows).all(axis=1)]
    return float(np.mean([expert.distances(rows, names) > FAR_SD for expert in model.experts]))


def check_trajectory(
    recording: Recording, model: TrajectoryModel, settings: TrajectorySettings
) -> Finding:
    """Whether a goal would be accepted from the first pose."""
    try:
        readings = recording.whole(Needs(motion=True, frames=model.frames))
        path_for_goal(model, settings, readings.values[readings.ok.argmax(), AT_POSE])
    except InputError as error:
        return Finding(False, f'a goal would be refused: {error}')
    return Finding(True, "the tool is near enough to the path's start")
