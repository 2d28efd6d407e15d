"""What the anomaly monitor has to say to a node that moves the arm."""

from rclpy.node import Node

from ..msg import Anomaly, InputStatus
from ..settings.parameters import TrajectorySettings
from .inbox import SENSOR, Inbox


class MonitorLink:
    """Listens as the parameter `monitor` says."""

    def __init__(self, node: Node, settings: TrajectorySettings) -> None:
        self._inbox = Inbox(node, Anomaly, settings.anomaly_topic, SENSOR)
        self._mode = settings.monitor
        self._heard_at: float | None = None
        self._says = ''

    def objection(self, now: float, patience_s: float) -> str:
        """Why the arm should not move, by anything heard since the last call, or by silence."""
        heard = [_objection(message) for message in self._inbox.take()]
        if heard:
            self._heard_at, self._says = now, heard[-1]
        if self._mode == 'ignore' or (self._mode == 'auto' and self._heard_at is None):
            return ''
        if self._heard_at is None or now - self._heard_at > patience_s:
            return f'the monitor on {self._inbox.topic} is silent'
        return next(filter(None, heard), self._says)


def _objection(message: Anomaly) -> str:
    if message.anomalous:
        return f'anomaly: {message.reason}'
    blind = message.status.code != InputStatus.OK
    return f'the monitor is blind: {message.status.reason}' if blind else ''
