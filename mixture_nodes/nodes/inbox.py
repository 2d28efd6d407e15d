"""Subscriptions that are emptied in bulk, since a callback a message costs far more."""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

QUEUE = 4000
# Best effort matches every publisher, and can never hold up a driver.
SENSOR = QoSProfile(depth=QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=200)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class _Unscheduled(ReentrantCallbackGroup):
    """Keeps its members out of the executor's wait set."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """One topic. With `raw`, messages stay serialised."""

    def __init__(
        self, node: Node, kind: type, topic: str, qos: QoSProfile, raw: bool = False
    ) -> None:
        self._kind, self._raw, self._group = kind, raw, _Unscheduled()
        self.subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group, raw=raw
        )
        self.topic: str = self.subscription.topic_name

    def take_with_info(self) -> list[tuple[Any, dict]]:
        """Each waiting message, oldest first, and the middleware's record of it."""
        # take_message is not a public interface of rclpy. This is its only use.
        handle, taken = self.subscription.handle, []
        with handle:
            take, kind, raw = handle.take_message, self._kind, self._raw
            for _ in range(QUEUE):
                if (message := take(kind, raw)) is None:
                    break
                taken.append(message)
        return taken

    def take(self) -> list[Any]:
        """Each waiting message, oldest first."""
        return [message for message, _ in self.take_with_info()]
