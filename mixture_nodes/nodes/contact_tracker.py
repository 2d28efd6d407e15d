"""Publishes the contact state."""

from geometry_msgs.msg import WrenchStamped
from std_msgs.msg import Float64MultiArray, String

from ..contact.model import UNKNOWN
from ..contact.tracker import ContactTracker
from ..msg import ContactState
from ..settings.config import Overrides
from ..settings.parameters import ContactSettings
from ..signals.samples import AT_WRENCH, Readings
from ..signals.watchdog import Verdict
from . import convert
from .base import ReadingNode, status_message
from .inbox import RELIABLE


class ContactTrackerNode(ReadingNode):
    """The plain topics cost nothing until someone subscribes."""

    serve_every_s = 0.25

    def __init__(self, name: str, overrides: Overrides) -> None:
        super().__init__(name, overrides)
        self._state = self.create_publisher(ContactState, '~/state', RELIABLE)
        self._name = self.create_publisher(String, '~/state_name', RELIABLE)
        self._probabilities = self.create_publisher(Float64MultiArray, '~/probabilities', RELIABLE)
        self._wrench = self.create_publisher(WrenchStamped, '~/compensated_wrench', RELIABLE)
        self._message = ContactState()
        self.offer('~/tare', self.tare)
        self.offer('~/reset', self._reset)

    def make_job(self, settings: ContactSettings) -> ContactTracker:
        return ContactTracker(settings)

    def on_tare(self) -> None:
        self.job.reset()

    def on_readings(self, readings: Readings, first_to_publish: int) -> None:
        state_probs, states, times = self.job.step(readings)
        for row in range(first_to_publish, len(readings)):
            stamp, status = int(readings.stamps[row]), (readings.codes[row], readings.reasons[row])
            self._publish(stamp, status, state_probs[row].tolist(), states[row], times[row])
            if self._wrench.get_subscription_count() and self.job.needs.wrench and not status[1]:
                stamped = convert.header(stamp, self.intake.pipeline.frames.wrench)
                self._wrench.publish(convert.wrench(readings.values[row, AT_WRENCH], stamped))

    def on_no_reading(self, verdict: Verdict) -> None:
        n = len(self.job.model.states)
        self._publish(self.last_stamp, verdict, [1 / n] * n, UNKNOWN, 0.0)

    def _publish(
        self, stamp: int, status: Verdict, chances: list[float], state: str, time: float
    ) -> None:
        message = self._message
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        message.status = status_message(*status)
        message.names, message.probabilities = self.job.model.states, chances
        message.state, message.time_in_state = state, time
        self._state.publish(message)
        if self._name.get_subscription_count():
            self._name.publish(String(data=state))
        if self._probabilities.get_subscription_count():
            self._probabilities.publish(Float64MultiArray(data=chances))

    def _reset(self) -> str:
        self.job.reset()
        self.intake.pipeline.accept_new_frames()
        return 'the belief starts afresh; the tare is kept'


create = ContactTrackerNode
