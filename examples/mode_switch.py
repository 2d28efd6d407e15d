"""A controller that changes mode with the contact state, and stops when that is not known."""

import time
from contextlib import suppress

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String

from mixture_nodes.msg import ContactState, InputStatus

MODES = {'approaching': 'move', 'contact': 'press', 'sliding': 'press and move'}


class ModeSwitch(Node):
    def __init__(self) -> None:
        super().__init__('mode_switch')
        self.mode, self.heard_at = 'stop', 0.0
        self.publisher = self.create_publisher(String, 'mode', 10)
        self.create_subscription(ContactState, 'contact_tracker/state', self.listen, 10)
        self.create_timer(0.02, self.control, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(self, message: ContactState) -> None:
        self.heard_at = time.monotonic()
        if message.status.code != InputStatus.OK:
            self.mode = 'stop'
        elif max(message.probabilities) > 0.8:  # In doubt between two states, keep the mode.
            self.mode = MODES.get(message.state, 'stop')

    def control(self) -> None:
        # The tracker cannot report its own death, so its silence must mean stop too.
        if time.monotonic() - self.heard_at > 0.2:
            self.mode = 'stop'
        self.publisher.publish(String(data=self.mode))


if __name__ == '__main__':
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(ModeSwitch())
