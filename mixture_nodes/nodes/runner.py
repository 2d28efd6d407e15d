"""Starts nodes and runs them in one loop.

Each node says when it next wants to wake. The executor, which costs more than a reading does, runs
only now and then, for services and slow topics.
"""

import os
import random
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidServiceNameException, InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from ..errors import InputError
from ..settings.config import Overrides, make_settings
from ..settings.parameters import NODES

DISCOVERY_S = 1.0
ANNOUNCEMENTS_S = 3.0  # A node that DDS misses at first announces itself again after this long.
WIND_DOWN_S = 4.0


class TickingNode(Node):
    """A node with checked `settings`, of the kind that its default name says."""

    changeable: tuple[str, ...] = ('model',)
    serve_every_s = 0.09  # How long a service call may wait.
    due = 0.0  # When `tick` is next wanted, by `time.monotonic`.

    def __init__(self, name: str, overrides: Overrides) -> None:
        super().__init__(name)
        values = overrides.for_node(name, self.get_fully_qualified_name())
        self.settings: Any = make_settings(NODES[name], values)
        if not isinstance(use_sim_time := values.get('use_sim_time', False), bool):
            raise InputError('parameter use_sim_time must be true or false')
        self.set_parameters([Parameter('use_sim_time', value=use_sim_time)])
        for declared in fields(self.settings):
            value = getattr(self.settings, declared.name)
            descriptor = ParameterDescriptor(
                description=declared.metadata['description'],
                read_only=declared.name not in self.changeable,
            )
            value = (list(value) or ['']) if isinstance(value, tuple) else value
            self.declare_parameter(declared.name, value, descriptor)

    @property
    def busy(self) -> bool:
        """Whether it needs the executor before every tick, and must not be cut off."""
        return False

    def tick(self, now: float) -> None:
        """Do what is due, and set `due`."""
        raise NotImplementedError

    def offer(self, service: str, action: Callable[[], str]) -> None:
        """Serve a `Trigger`. `action` returns the reply, or raises `InputError`."""

        def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = action(), True
            except InputError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, service, respond)

    def wind_down(self) -> None:
        """Begin whatever has to end before the process does."""


def isolate() -> int:
    """Keep this process and its children on loopback, in a domain other than the user's."""
    domain = random.choice([d for d in range(20, 100) if str(d) != os.environ.get('ROS_DOMAIN_ID')])
    os.environ.update(ROS_DOMAIN_ID=str(domain), ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST')
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    for name in 'ROS_STATIC_PEERS', 'ROS_DISCOVERY_SERVER':
        os.environ.pop(name, None)
    return domain


@contextmanager
def ros(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Have ROS up for the block. It leaves signals to us, so that a node can stop its arm first."""
    try:
        rclpy.init(args=['mixture', *arguments], signal_handler_options=SignalHandlerOptions.NO)
    except (RuntimeError, ValueError) as error:
        raise InputError(f'ROS refused its arguments: {str(error).splitlines()[0]}') from None
    try:
        yield
    except (InvalidTopicNameException, InvalidServiceNameException) as error:
        raise InputError(
            f'{" ".join(str(error).replace("^", "").split())}; mend that parameter'
        ) from None
    finally:
        rclpy.try_shutdown()


def serve(executor: SingleThreadedExecutor) -> None:
    """Run the callbacks that are ready, without waiting for more."""
    for _ in range(100):
        try:
            handler, _, _ = executor.wait_for_ready_callbacks(timeout_sec=0)
        except TimeoutException:
            return
        handler()
        if error := handler.exception():
            raise error


def refuse_taken(node: Node, topics: Sequence[str], who: str, own: int = 0) -> None:
    """Make sure that nobody else publishes those topics, on each of which we have `own` publishers.

    Discovery can take three seconds, so callers go on checking once they have started.
    """
    time.sleep(DISCOVERY_S * (not own))
    for topic in map(node.resolve_topic_name, topics):
        if node.count_publishers(topic) > own:
            raise InputError(
                f'{topic} already has a publisher, which may be a real robot, so {who} will not '
                'run; stop it, or use another ROS_DOMAIN_ID'
            )


def _create(name: str, overrides: Overrides) -> TickingNode:
    factory: Callable = import_module(f'{__package__}.{name}').create
    return factory(name, overrides)


def run_nodes(names: Sequence[str], overrides: Overrides) -> None:
    """Run until Ctrl-C or SIGTERM, and then until every node has wound down."""
    with ros(overrides.ros_arguments):
        nodes, executor = [_create(name, overrides) for name in names], SingleThreadedExecutor()
        signalled: list[float] = []
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: signalled.append(time.monotonic()))
        for node in nodes:
            executor.add_node(node)
        served_at, was_busy, serve_every_s = 0.0, False, min(node.serve_every_s for node in nodes)
        while not signalled or (was_busy and time.monotonic() < signalled[0] + WIND_DOWN_S):
            node = min(nodes, key=lambda each: each.due)
            if (wait := node.due - time.monotonic()) > 0:
                time.sleep(min(wait, serve_every_s))
            if signalled:
                node.wind_down()
            if node.busy:
                serve(executor)
            if (now := time.monotonic()) >= node.due:
                node.tick(now)
            if now - served_at > serve_every_s:
                serve(executor)
                served_at = now
            was_busy = any(each.busy for each in nodes)

        for _ in range(3):  # Lets the last target and result leave.
            serve(executor)
            time.sleep(0.02)
        for node in nodes:
            node.destroy_node()
