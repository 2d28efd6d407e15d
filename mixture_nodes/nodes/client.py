"""A client of the running system: it listens, calls services and sends goals."""

import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from std_srvs.srv import Trigger

from ..action import Execute
from ..errors import InputError
from ..msg import InputStatus
from .inbox import QUEUE, Inbox
from .runner import serve

POLL_S = 0.005
KEEP_ALL = QoSProfile(depth=QUEUE)


class Client(Node):
    """Everything happens while it waits. `on_poll` is called then, too."""

    def __init__(self, namespace: str = '', trajectory: str = 'gmr_trajectory') -> None:
        super().__init__('mixture_client', namespace=namespace)
        self.on_poll: Callable[[], None] = lambda: None
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self._logs: list[tuple[Inbox, list]] = []
        self._service_clients: dict[str, Any] = {}
        self._action = ActionClient(self, Execute, f'{trajectory}/execute')
        self._refusals = self.listen(InputStatus, f'{trajectory}/refusal')
        self._met_server = False
        self.feedback: list[Execute.Feedback] = []

    def listen(self, kind: type, topic: str, qos: QoSProfile = KEEP_ALL, raw: bool = False) -> list:
        """A list that fills with a topic's messages."""
        self._logs.append((Inbox(self, kind, topic, qos, raw), []))
        return self._logs[-1][1]

    def forget(self) -> None:
        """Empty all of those lists."""
        for _, messages in self._logs:
            messages.clear()

    def poll(self) -> None:
        """Take what has come."""
        serve(self._executor)
        for inbox, messages in self._logs:
            messages += inbox.take()
        self.on_poll()

    def wait(self, condition: Callable[[], Any], what: str, timeout_s: float = 15.0) -> Any:
        """Return the condition's first true value."""
        deadline = time.monotonic() + timeout_s
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise InputError(
                    f'gave up waiting for {what} after {timeout_s:g} s; check that it runs'
                )
            time.sleep(POLL_S)
            self.poll()
        return value

    def pause(self, seconds: float) -> None:
        """Go on listening for a while."""
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end, 'time to pass', seconds + 60)

    def _answer(self, future: Any, what: str, timeout_s: float = 15.0) -> Any:
        self.wait(future.done, what, timeout_s)
        return future.result()

    def call(self, service: str, request: Any = None, kind: Any = Trigger) -> Any:
        """Call a service, a `Trigger` by default, and return its response."""
        if service not in self._service_clients:
            self._service_clients[service] = self.create_client(kind, service)
        client = self._service_clients[service]
        self.wait(client.service_is_ready, service)
        return self._answer(client.call_async(request or kind.Request()), service)

    def set(self, node: str, **values: Any) -> Any:
        """Set a node's parameters. Returns the first failure, or else the last result."""
        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        request = SetParameters.Request(parameters=changes)
        results = self.call(f'{node}/set_parameters', request, SetParameters).results
        return min(results, key=lambda result: result.successful)

    def has_server(self) -> bool:
        """Whether `gmr_trajectory` is there."""
        return self._action.server_is_ready() and bool(
            self.count_publishers(self._logs[0][0].topic)
        )

    def wait_for_server(self) -> None:
        """Wait until it is, and has had time to find this client."""
        if not self._met_server:
            self.wait(self.has_server, 'gmr_trajectory')
            self.pause(0.3)
        self._met_server = True

    def start(self, goal: Execute.Goal) -> Any:
        """Send a goal and return its handle. A refusal raises `InputError` with the reason."""
        self.wait_for_server()
        self.feedback.clear()
        self._refusals.clear()
        sent = self._action.send_goal_async(
            goal, lambda message: self.feedback.append(message.feedback)
        )
        handle = self._answer(sent, 'an answer to the goal')
        if not handle.accepted:
            reason = self.wait(lambda: self._refusals, 'the reason for refusing the goal', 2)[
                0
            ].reason
            raise InputError(f'the goal was refused: {reason}')
        handle.outcome = handle.get_result_async()
        return handle

    def finish(self, handle: Any, timeout_s: float = 60.0) -> Execute.Result:
        """Wait for a goal to end."""
        return self._answer(handle.outcome, 'the motion to end', timeout_s).result
