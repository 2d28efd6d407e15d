"""What the three nodes share: intake, status, tare, and changing the model."""

import time
from dataclasses import replace
from functools import lru_cache
from typing import Any

from geometry_msgs.msg import WrenchStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import Bool

from ..errors import InputError
from ..msg import InputStatus
from ..settings.config import Overrides
from ..signals.samples import Readings, Status
from ..signals.watchdog import Verdict
from . import convert
from .diagnostics import Diagnostics
from .inbox import LATCHED, Inbox
from .intake import Intake
from .runner import TickingNode

# The nodes of one namespace serve one arm, and tell each other these.
BIAS_TOPIC, MOTION_TOPIC = 'wrench_bias', 'motion_active'


@lru_cache(maxsize=32)
def status_message(code: int, reason: str) -> InputStatus:
    """A status as a message."""
    return InputStatus(code=int(code), reason=reason)


class ReadingNode(TickingNode):
    """Feeds readings to a `job`, which has the `needs` of its model."""

    def __init__(self, name: str, overrides: Overrides) -> None:
        super().__init__(name, overrides)
        self.job = self.make_job(self.settings)
        self.period = 1 / self.settings.rate_hz
        self.intake = Intake(self, self.settings, self.job.needs)
        self.status: Verdict = Status.WAITING, 'starting'
        self.last_stamp = 0
        self._ticked_at: float | None = None
        self._announced = False
        self._diagnostics = Diagnostics(self, self.intake, time.monotonic())
        self._bias_stamp, self._moving = 0, False
        self._bias = self.create_publisher(WrenchStamped, BIAS_TOPIC, LATCHED)
        self.create_subscription(WrenchStamped, BIAS_TOPIC, self._take_bias, LATCHED)
        self._motion_flag = Inbox(self, Bool, MOTION_TOPIC, LATCHED)
        self.add_on_set_parameters_callback(self._change_model)

    def make_job(self, settings: Any) -> Any:
        """Load the model. Raises `InputError`."""
        raise NotImplementedError

    def job_changed(self) -> None:
        """A new model has taken over."""

    def on_readings(self, readings: Readings, first_to_publish: int) -> None:
        """Step through all the readings, and publish from that one on."""
        raise NotImplementedError

    def on_no_reading(self, verdict: Verdict) -> None:
        """Publish that there is no answer."""
        raise NotImplementedError

    def on_tare(self) -> None:
        """The wrench has just jumped, through no event of the task."""

    def tick(self, now: float) -> None:
        worked_before = time.thread_time()
        batches, verdict = self.intake.take(now, now - (self._ticked_at or now))
        for readings in batches:
            first = len(readings) if verdict else 0
            # The readings of a silence that was announced as it happened are old news.
            while (
                self._announced and first < len(readings) and readings.codes[first] == Status.STALE
            ):
                first += 1
            self.on_readings(readings, first)
            if first < len(readings):
                self._announced, self.last_stamp = False, int(readings.stamps[-1])
                self.status = Status(readings.codes[-1]), readings.reasons[-1]
        if verdict:
            self.status, self._announced = verdict, True
            self.on_no_reading(verdict)
            self.due = max(self.due + self.period, now + self.period / 2)
        else:
            self.due = now + self.intake.watchdog.until_next_reading(now, bool(batches))
        # Only work is excused, so that a suspension in the middle of a tick counts as a stall too.
        self._ticked_at = now + time.thread_time() - worked_before
        self._diagnostics.update(now, self.status, sum(map(len, batches)), time.monotonic() - now)

    def tare(self) -> str:
        """Take the present wrench as zero, here and in the other nodes."""
        self._refuse_if_moving('a tare')
        if self.status[0] not in (Status.OK, Status.WAITING):
            raise InputError(f'cannot tare: {self.status[1]}')
        compensation = self.intake.pipeline.compensation
        compensation.tare()
        self.on_tare()
        self._bias_stamp = time.time_ns()
        self._bias.publish(convert.wrench(compensation.bias, convert.header(self._bias_stamp)))
        return f'wrench_bias is now {compensation.bias.round(3).tolist()}'

    def _take_bias(self, message: WrenchStamped) -> None:
        bias = convert.array(message.wrench.force, message.wrench.torque)
        if convert.stamp_of(message) > self._bias_stamp and (abs(bias) < 1e6).all():
            compensation = self.intake.pipeline.compensation
            compensation.bias, compensation.tare_pending = bias, False
            self._bias_stamp = convert.stamp_of(message)
            self.on_tare()

    def _refuse_if_moving(self, what: str) -> None:
        for message in self._motion_flag.take():
            self._moving = message.data
        if self.busy or (self._moving and self.count_publishers(self._motion_flag.topic)):
            raise InputError(f'{what} is refused during a motion; wait for the goal to end')

    def _change_model(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == 'model':
                    self._refuse_if_moving('a change of model')
                    settings = replace(self.settings, model=parameter.value)
                    job = self.make_job(settings)
                    self.intake.change_needs(job.needs)
                    self.settings, self.job, self._ticked_at = settings, job, None
                    self.job_changed()
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
