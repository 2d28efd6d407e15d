"""The simulated arm, published as a real driver would."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from ..errors import InputError
from ..msg import ContactState, ImpedanceTarget
from ..settings.config import Overrides
from ..signals.samples import Status
from ..signals.wire import encode
from ..sim.arm import FAULTS, STEP_S, Arm
from . import convert
from .base import status_message
from .inbox import LATCHED, RELIABLE, Inbox
from .runner import TickingNode, refuse_taken

TOPICS = {'wrench': 'wrench', 'joints': 'joint_states'}
CLOCK_EVERY_NS = 10_000_000
MOST_STEPS = 10  # Further behind than this, simulated time slows instead of leaping.


class SimArmNode(TickingNode):
    """Runs in real time. Changed parameters take effect at the next `~/reset`."""

    changeable = ('seed', 'table_offset_m', 'friction', 'noise_n')

    def __init__(self, name: str, overrides: Overrides) -> None:
        super().__init__(name, overrides)
        self.arm = Arm(self.settings)
        refuse_taken(self, list(TOPICS.values()), 'the simulated arm')
        self._streams = {
            stream: self.create_publisher(convert.STREAM_TYPES[stream], topic, RELIABLE)
            for stream, topic in TOPICS.items()
        }
        # Each arm has its own time, so a namespace has its own clock.
        self._clock_topic = self.create_publisher(Clock, 'clock', 1)
        self._label = self.create_publisher(String, '~/true_state', LATCHED)
        self._truth = self.create_publisher(ContactState, '~/truth', RELIABLE)
        self._description = self.create_publisher(String, 'robot_description', LATCHED)
        self._description.publish(String(data=self.arm.urdf))
        self._targets = Inbox(self, ImpedanceTarget, self.settings.target_topic, RELIABLE)
        self._state = ''
        for fault in FAULTS:
            self.offer(f'~/{fault}', partial(self._act, self.arm.inject, fault))
        self.offer('~/clear', partial(self._act, self.arm.clear))
        self.offer('~/reset', lambda: self._act(self.arm.reset, self.settings))
        self.add_on_set_parameters_callback(self._change)
        self._viewer: Any = None
        if self.settings.viewer:
            from mujoco import viewer

            self._viewer = viewer.launch_passive(self.arm.model, self.arm.data)

    def _act(self, action: Any, *arguments: Any) -> str:
        action(*arguments)
        return f'done at {self.arm.stamp / 1e9:.3f}'

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {p.name: p.value for p in parameters if p.name in self.changeable}
            self.settings = replace(self.settings, **changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def tick(self, now: float) -> None:
        for target in map(convert.target_of, self._targets.take()[-1:]):
            if np.isfinite(np.concatenate(target[:5])).all():
                self.arm.command(target)
        n_steps = min(int((now - self.due) / STEP_S) + 1, MOST_STEPS)
        self.due = max(self.due + n_steps * STEP_S, now)
        samples, states = self.arm.run(n_steps)
        for stream, part in samples.items():
            for raw in encode(stream, part):
                self._streams[stream].publish(raw)
        for stamp, state in zip(samples['joints'].stamps.tolist(), states):
            if state != self._state:
                self._state = state
                self._label.publish(String(data=state))
                ok = status_message(Status.OK, '')
                self._truth.publish(
                    ContactState(header=convert.header(stamp), status=ok, state=state)
                )
            if stamp % CLOCK_EVERY_NS == 0:
                refuse_taken(self, list(TOPICS.values()), 'the simulated arm', own=1)
                self._clock_topic.publish(Clock(clock=convert.time(stamp)))
            if self._viewer and stamp % (4 * CLOCK_EVERY_NS) == 0:
                self._viewer.sync()


create = SimArmNode
