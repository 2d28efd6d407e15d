"""The live part of the demo: wipe, wipe again and get bumped, and keep it all as a bag."""

import shutil
import sys
import time
from pathlib import Path

from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ..action import Execute
from ..errors import InputError
from ..msg import Anomaly, ContactState, ImpedanceTarget, InputStatus
from ..recordings.bag_writer import write_bag
from ..settings.parameters import MODEL_KINDS
from ..signals.rotations import norm
from ..signals.samples import Status
from ..signals.wire import TYPES
from . import convert
from .client import Client
from .inbox import LATCHED
from .processes import started
from .runner import isolate, ros

BUMP_AT_PHASE = 0.55


def node_words(folder: Path, config: Path) -> list[object]:
    """The command for the three nodes, with the three models in that folder."""
    models = [
        word
        for node, kind in MODEL_KINDS.items()
        for word in ('-p', f'{node}:model:={folder / kind}.yaml')
    ]
    return [
        'run',
        *MODEL_KINDS,
        '--config',
        config,
        *models,
        '-p',
        'use_sim_time:=true',
        '-p',
        'monitor:=obey',
    ]


class Cell(Client):
    """A client that keeps everything that the simulated cell says."""

    def __init__(self, namespace: str = '') -> None:
        super().__init__(namespace)
        self.states = self.listen(ContactState, 'contact_tracker/state')
        self.anomalies = self.listen(Anomaly, 'anomaly_monitor/anomaly')
        self.targets = self.listen(ImpedanceTarget, 'gmr_trajectory/target')
        self.wrenches = self.listen(
            convert.STREAM_TYPES['wrench'], 'contact_tracker/compensated_wrench'
        )
        self.truths = self.listen(ContactState, 'sim_arm/truth')
        self._statuses = self.listen(InputStatus, 'gmr_trajectory/status')

    def wait_until_ready(self) -> None:
        """Wait for all three nodes to have good input, and no alarm."""

        def ready() -> bool:
            statuses = [
                m.status for m in self.states[-10:] + self.anomalies[-10:]
            ] + self._statuses[-10:]
            return [s.code for s in statuses] == [Status.OK] * 30 and not self.anomalies[
                -1
            ].anomalous

        self.wait(ready, 'the nodes and the simulated arm', 30)


class View:
    """One line that shows the live system. In a log it is a line a second."""

    def __init__(self, cell: Cell) -> None:
        self._cell, self._shown_at, self._live = cell, 0.0, sys.stdout.isatty()
        names = ' '.join(f'{name[:11]:11}' for name in cell.states[-1].names)
        print(f'{names} {"force":>6} {"stiffness x y z"} score/threshold')

    def __call__(self) -> None:
        cell = self._cell
        if time.monotonic() - self._shown_at < (0.05 if self._live else 1) or not (
            cell.wrenches and cell.targets
        ):
            return
        self._shown_at, anomaly = time.monotonic(), cell.anomalies[-1]
        bars = ' '.join(f'{"#" * round(6 * p):6}{p:5.0%}' for p in cell.states[-1].probabilities)
        force = norm(convert.array(cell.wrenches[-1].wrench.force))
        stiffness = ' '.join(f'{k:4.0f}' for k in cell.targets[-1].stiffness[:3])
        score = f'{anomaly.score:5.1f}/{anomaly.threshold:<4.1f}{" ALARM" * anomaly.anomalous:6}'
        line = f'{bars} {force:4.1f} N {stiffness} {score}'
        print(
            line[: shutil.get_terminal_size().columns - 1],
            end='\r' if self._live else '\n',
            flush=True,
        )


def showcase(folder: Path) -> None:
    """Run the cell with the folder's models, and write `run/` there."""
    print(
        f'\nStarting the arm and the three nodes, on loopback, in ROS domain {isolate()}.',
        flush=True,
    )
    patient = '-p', 'timeout_s:=0.4'  # A busy laptop may pause the simulator for a moment.
    quiet = '--ros-args', '--log-level', 'error'
    with (
        started('run', 'sim_arm', '-p', 'seed:=100', *quiet),
        started(*node_words(folder, folder / 'sim.yaml'), *patient, *quiet),
        ros(),
    ):
        cell = Cell()
        joints = cell.listen(JointState, 'joint_states')
        description = cell.listen(String, 'robot_description', LATCHED)
        cell.wait_until_ready()
        print('\nWiping the table.')
        cell.on_poll = View(cell)
        result = cell.finish(cell.start(Execute.Goal()))
        if not result.success:
            raise InputError(f'the wipe stopped early: {result.message}')
        print('\nWiping again, with a bump.')
        handle = cell.start(Execute.Goal())
        cell.wait(
            lambda: (
                handle.outcome.done() or (cell.feedback and cell.feedback[-1].phase > BUMP_AT_PHASE)
            ),
            'the wipe',
            60,
        )
        cell.call('sim_arm/bump')
        result = cell.finish(handle)
        cell.pause(1)
        if not result.message.startswith('anomaly'):
            raise InputError(f'the bump did not stop the arm: {result.message}')
        print(f'\nThe arm is holding, softly. Its reason: {result.message}.')
    _write_run(folder / 'run', cell, joints, description[-1].data)


def _write_run(path: Path, cell: Cell, joints: list, urdf: str) -> None:
    topics = {
        '/joint_states': (TYPES['joints'], joints),
        '/contact_tracker/compensated_wrench': (TYPES['wrench'], cell.wrenches),
        '/contact_tracker/state': ('mixture_nodes/msg/ContactState', cell.states),
        '/anomaly_monitor/anomaly': ('mixture_nodes/msg/Anomaly', cell.anomalies),
        '/gmr_trajectory/target': ('mixture_nodes/msg/ImpedanceTarget', cell.targets),
    }
    rows = [
        (convert.stamp_of(m), topic, kind, m)
        for topic, (kind, messages) in topics.items()
        for m in messages
    ]
    first = convert.stamp_of(cell.wrenches[0])
    texts = [(first, '/robot_description', urdf), (first, '/sim_arm/true_state', 'approaching')]
    texts += [(convert.stamp_of(m), '/sim_arm/true_state', m.state) for m in cell.truths]
    rows += [
        (stamp, topic, 'std_msgs/msg/String', String(data=text)) for stamp, topic, text in texts
    ]
    with write_bag(path) as bag:
        for stamp, topic, kind, message in sorted(rows, key=lambda row: row[0]):
            if stamp >= first:
                bag.raw(topic, kind, stamp, serialize_message(message))
