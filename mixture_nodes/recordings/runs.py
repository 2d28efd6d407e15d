"""Recordings loaded whole, for training."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..model_file import shared_frames
from ..models.arrays import Array
from ..signals.features import needs_of
from ..signals.pipeline import Needs
from ..signals.samples import Frames, Readings
from .recording import Recording

log = logging.getLogger(__name__)

Progress = Callable[[float], None]  # Told the share of a job that is done.


@dataclass(frozen=True)
class Runs:
    """Each recording's name, readings and labels, and what all of them have."""

    names: list[str]
    readings: list[Readings]
    labels: list[Array]
    needs: Needs
    has_orientation: bool = True


def default_needs(recordings: Sequence[Recording], features: Sequence[str]) -> Needs:
    """What those features need or, with none, the wrench and any motion that all have."""
    if features:
        return needs_of(features, Frames())
    without = [recording for recording in recordings if not recording.motion_stream]
    if without:
        remedy = '; give --urdf to use its joints' * ('joints' in without[0].streams)
        log.warning(f'{without[0].path} has no tool motion, so only the wrench is used{remedy}.')
    return Needs(wrench=True, motion=not without)


def load_runs(
    recordings: Sequence[Recording], needs: Needs, progress: Progress = lambda _: None
) -> Runs:
    """Read them all. Their frames must agree."""
    readings, labels = [], []
    for recording in recordings:
        readings.append(recording.whole(needs))
        labels.append(recording.labels(readings[-1].stamps))
        if (lost := 1 - readings[-1].ok.mean()) > 0.02:
            reason = next(filter(None, readings[-1].reasons))
            log.warning(f'{recording.path}: {lost:.0%} of the readings are unusable ({reason}).')
        progress(len(readings) / len(recordings))
    names = [str(recording.path) for recording in recordings]
    frames = shared_frames([recording.frames for recording in recordings], names)
    oriented = all(recording.has_orientation for recording in recordings)
    return Runs(names, readings, labels, replace(needs, frames=frames), oriented)
