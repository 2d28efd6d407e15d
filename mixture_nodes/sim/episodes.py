"""Whole runs of the simulated arm with no ROS, as fast as they compute, and their bags."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..recordings.bag_writer import write_bag
from ..settings.parameters import SimSettings, TrajectorySettings
from ..signals.pipeline import Needs, Pipeline
from ..signals.rotations import norm
from ..signals.samples import AT_POSE, Samples
from ..trajectory.model import TrajectoryModel
from ..trajectory.motion import Motion, Target
from ..trajectory.plan import make_plan, path_for_goal
from .arm import STEP_S, Arm
from .teacher import TICK_S

TICK_STEPS = round(TICK_S / STEP_S)
LONGEST_S = 120


def varied_settings(seed: int, table_m: float = 0.002) -> SimSettings:
    """A cell with its own table height, friction and noise."""
    height, friction, noise = np.random.default_rng([seed, 1]).uniform(
        [-1, 0.3, 0.1], [1, 0.5, 0.3]
    )
    return SimSettings(seed=seed, table_offset_m=height * table_m, friction=friction, noise_n=noise)


@dataclass
class Episode:
    """Everything that one run gave, a tick at a time."""

    arm: Arm
    ticks: list[dict[str, Samples]] = field(default_factory=list)
    states: list[str] = field(default_factory=list)

    def play(self, script: Callable[['Episode'], Iterator[Target]]) -> 'Episode':
        """Follow a script's targets to their end."""
        for target in script(self):
            self.arm.command(target)
            samples, states = self.arm.run(TICK_STEPS)
            self.ticks.append(samples)
            self.states += states
        return self

    def samples(self, stream: str) -> Samples:
        """One stream, whole."""
        parts = [tick[stream] for tick in self.ticks if stream in tick]
        stamps, values = (
            np.concatenate([getattr(p, name) for p in parts]) for name in ('stamps', 'values')
        )
        return Samples(stamps, parts[0].columns, values, parts[0].frame)

    def write(self, folder: Path, labelled: bool = True) -> None:
        """Write a bag like one recorded from the live node."""
        joints = self.samples('joints')
        with write_bag(folder) as bag:
            bag.text('/robot_description', int(joints.stamps[0]), self.arm.urdf)
            bag.samples(
                [('/wrench', 'wrench', self.samples('wrench')), ('/joint_states', 'joints', joints)]
            )
            for stamp, state, before in zip(
                joints.stamps.tolist(), self.states, ['', *self.states]
            ):
                if labelled and state != before:
                    bag.text('/sim_arm/true_state', stamp, state)


def rehearsal(
    model: TrajectoryModel, settings: TrajectorySettings
) -> Callable[[Episode], Iterator[Target]]:
    """A script that follows a learned path in closed loop, as `gmr_trajectory` does."""

    def script(episode: Episode) -> Iterator[Target]:
        pipeline = Pipeline(settings, Needs(wrench=True, motion=True, frames=model.frames))
        pipeline.describe(episode.arm.urdf)
        measured, force = episode.arm.pose, 0.0
        motion = Motion(
            make_plan(path_for_goal(model, settings, measured), settings, measured), settings
        )
        yield from [motion.target] * 15
        while not motion.done and len(episode.ticks) * TICK_S < LONGEST_S:
            for stream, samples in episode.ticks[-1].items():
                pipeline.add(stream, samples)
            for readings in pipeline.take():
                if readings.ok[-1]:
                    measured, force = (
                        readings.values[-1, AT_POSE],
                        float(norm(readings.values[-1, :3])),
                    )
            yield motion.step(TICK_S, measured, force)
        yield from [motion.target] * 15

    return script
