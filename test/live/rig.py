"""A driver on real DDS that tests can make misbehave, and nodes in real processes."""

import itertools
import os
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from synthetic import JOINTS, ROOT, URDF

from mixture_nodes.action import Execute
from mixture_nodes.msg import InputStatus
from mixture_nodes.nodes import convert, processes
from mixture_nodes.nodes.inbox import RELIABLE
from mixture_nodes.signals.kinematics import Kinematics
from mixture_nodes.trajectory.model import TrajectoryModel

MODELS = ROOT / 'resource' / 'models'
ARM = Kinematics(URDF.read_text(), '', 'tool')
START = TrajectoryModel.load(MODELS / 'trajectory.yaml').path.poses[0]
START_JOINTS = ARM.inverse(START, np.array([-0.5, -1.5, 2.0, -2.1, -1.57, -2.1]))
_numbers = itertools.count()


def new_namespace():
    return f'/test{os.getpid()}_{next(_numbers)}'


@contextmanager
def running(namespace, *words, **values):
    """`mixture run WORDS` in a namespace. It must end with status 0 and no traceback."""
    options = [
        word
        for name, value in values.items()
        for word in ('-p', f'{name.replace("__", ":")}:={value}')
    ]
    with tempfile.TemporaryFile('w+') as log:
        arguments = 'run', *words, *options, '--ros-args', '-r', f'__ns:={namespace}'
        try:
            with processes.started(*arguments, stdout=log, stderr=subprocess.STDOUT) as process:
                yield process
        finally:
            log.seek(0)
            print(output := log.read())
        assert process.returncode == 0 and 'Traceback' not in output


class Driver(Node):
    """An arm at rest at the shipped path's start, at 200 Hz.

    `fault(topic, message)` returns the messages to publish in place of each one.
    """

    def __init__(self, namespace):
        super().__init__('driver', namespace=namespace)
        self.fault, self.force, self.joints = None, np.zeros(6), START_JOINTS.copy()
        self._lock, self._done, self._outlets = threading.Lock(), threading.Event(), {}
        self.connect()
        self._thread = threading.Thread(target=self._run)

    def connect(self, qos=RELIABLE, order=JOINTS):
        """Replace the publishers. With no QoS, just let them die."""
        with self._lock:
            for publisher in self._outlets.values():
                self.destroy_publisher(publisher)
            kinds = {'wrench': WrenchStamped, 'joint_states': JointState} if qos else {}
            self._outlets = {
                topic: self.create_publisher(kind, topic, qos) for topic, kind in kinds.items()
            }
            self._order = order

    def _run(self):
        rng = np.random.default_rng(0)
        while not self._done.wait(0.005):
            stamp = time.time_ns()
            with self._lock:
                positions = [float(self.joints[JOINTS.index(name)]) for name in self._order]
                messages = {
                    'wrench': convert.wrench(
                        self.force + rng.normal(0, [0.2] * 3 + [0.008] * 3),
                        convert.header(stamp, 'tool'),
                    ),
                    'joint_states': JointState(
                        header=convert.header(stamp), name=self._order, position=positions
                    ),
                }
                for topic, publisher in self._outlets.items():
                    fault = self.fault or (lambda topic, message: [message])
                    for message in fault(topic, messages[topic]):
                        publisher.publish(message)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self.destroy_node()


def settled(client, *logs, count=15):
    """Wait until that many new messages in a row are OK in each log."""
    marks = [len(log) for log in logs]

    def good(log, mark):
        codes = [getattr(message, 'status', message).code for message in log[mark:][-count:]]
        return codes == [InputStatus.OK] * count

    client.wait(lambda: all(map(good, logs, marks)), 'good input', 30)


def creep(client):
    """Start a goal so slow that an arm at rest keeps up, and wait until it streams."""
    handle = client.start(Execute.Goal(speed_factor=0.01))
    client.wait(lambda: len(client.feedback) > 5, 'feedback')
    return handle
