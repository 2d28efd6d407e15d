"""What bags and tables have in common: samples that a pipeline turns into readings."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import read_urdf
from ..models.arrays import Array
from ..settings.parameters import Inputs
from ..signals.pipeline import Needs, Pipeline
from ..signals.samples import Frames, Readings, Samples, Status, joined
from .labels import Labels, labels_path, read_intervals

log = logging.getLogger(__name__)

Block = list[tuple[str, Samples]]


class Recording(ABC):
    """One run of the arm. `streams` are those of `Pipeline` that it can supply."""

    def __init__(self, path: Path, settings: Inputs) -> None:
        self.path, self.settings = path, settings
        self.streams: list[str] = []
        self.topics: dict[str, str] = {}
        self.urdf = ''
        self.has_orientation = True
        self.frames = Frames()  # Known once readings have been taken.
        self.progress = 0.0  # The share that `blocks` has gone through.

    @abstractmethod
    def blocks(self, streams: Sequence[str]) -> Iterator[Block]:
        """The samples of those streams, a few thousand at a time."""

    @abstractmethod
    def lacks(self, stream: str) -> str:
        """Say that a stream is missing, what there is instead, and what to do."""

    @abstractmethod
    def own_labels(self) -> Labels | None:
        """The labels inside the recording."""

    def targets(self) -> tuple[Array, Array] | None:
        """If `gmr_trajectory` was recorded: stamps, and rows of its phase and three stiffnesses."""
        return None

    @property
    def motion_stream(self) -> str | None:
        """Where the tool's motion comes from, if anywhere."""
        by_joints = 'joints' in self.streams and (self.urdf or self.settings.urdf)
        if 'pose' in self.streams and (self.settings.pose_topic or not by_joints):
            return 'pose'
        return 'joints' if by_joints else None

    def write_part(self, path: Path, first: int, last: int) -> None:
        """Write the samples between two stamps as a bag, with the robot's description."""
        from .bag_writer import write_bag

        with write_bag(path) as bag:
            if urdf := self.description():
                bag.text('/robot_description', first, urdf)
            for block in self.blocks(self.streams):
                parts = [
                    (s, part[(part.stamps >= first) & (part.stamps <= last)]) for s, part in block
                ]
                bag.samples([(self.topics[stream], stream, part) for stream, part in parts])

    def description(self) -> str:
        """The URDF that the settings name, or else the recording's own."""
        return read_urdf(self.settings.urdf) if self.settings.urdf else self.urdf

    def start(self) -> int:
        """The first stamp, from which a labels file counts."""
        block = next(self.blocks(self.streams), [])
        return min(
            (int(samples.stamps[0]) for _, samples in block if len(samples.stamps)), default=0
        )

    def labels(self, stamps: Array) -> Array:
        """The state's name at each stamp, or ''. A labels file outranks labels inside."""
        beside = labels_path(self.path)
        labels = read_intervals(beside, self.start()) if beside.exists() else self.own_labels()
        return labels.at(stamps) if labels else np.full(len(stamps), '', dtype=object)

    def pipeline(self, needs: Needs) -> Pipeline:
        """A pipeline for this recording's streams."""
        pose_topic = 'pose' if self.motion_stream == 'pose' else ''
        pipeline = Pipeline(replace(self.settings, pose_topic=pose_topic), needs)
        for stream in pipeline.streams:
            if stream not in self.streams:
                raise InputError(self.lacks(stream))
        if pipeline.uses_urdf and not self.motion_stream:
            raise InputError(
                f"{self.path} has joint states but no robot description, and the tool's motion "
                'is needed; give the URDF with --urdf'
            )
        if self.settings.payload_mass_kg and needs.wrench and not self.has_orientation:
            raise InputError(f'{self.path} has no qx qy qz qw, which payload_mass_kg needs')
        pipeline.describe(pipeline.urdf or self.urdf)
        return pipeline

    def readings(self, needs: Needs) -> Iterator[Readings]:
        """The readings in batches, in constant memory."""
        pipeline, count = self.pipeline(needs), 0
        for block in self.blocks(pipeline.streams):
            try:
                for stream, samples in block:
                    pipeline.add(stream, samples)
            except InputError as error:
                raise InputError(f'{self.path}: {error}') from None
            for readings in pipeline.take():
                count, self.frames = count + len(readings), pipeline.frames
                yield readings
        if not count:
            hints = [source.hint for source in pipeline.sources.values() if source.hint]
            for stream, line in pipeline.windows.timelines.items():
                if line.last is None and not hints:
                    raise InputError(self.lacks(stream))
            cause = hints[0] if hints else 'its stamps do not advance, or do not overlap'
            raise InputError(f'{self.path} gives no readings: {cause}')
        yield from pipeline.take(final=True)
        for stream, line in pipeline.windows.timelines.items():
            if line.dropped > 0.05 * line.accepted:
                log.warning(
                    f'{self.path}: {line.dropped} {stream} samples had repeated or disordered '
                    'stamps, and were left out.'
                )

    def whole(self, needs: Needs) -> Readings:
        """All the readings at once. Where time jumped, one is marked stale to show the break."""
        batches = list(self.readings(needs))
        for before, after in pairwise(batches):
            if after.restarted:
                before.codes[-1], before.values[-1] = Status.STALE, np.nan
                before.reasons[-1] = 'the stamps jump'
        readings = joined(batches)
        if not readings.ok.any():
            raise InputError(f'{self.path} has no usable reading: {readings.reasons[0]}')
        return readings
