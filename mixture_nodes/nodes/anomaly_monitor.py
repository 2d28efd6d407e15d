"""Publishes how surprising each reading is."""

from std_msgs.msg import Bool, Float64

from ..anomaly.monitor import AnomalyMonitor
from ..msg import Anomaly
from ..settings.config import Overrides
from ..settings.parameters import AnomalySettings
from ..signals.samples import Readings, Status
from ..signals.watchdog import Verdict
from .base import ReadingNode, status_message
from .inbox import RELIABLE


class AnomalyMonitorNode(ReadingNode):
    """The plain topics cost nothing until someone subscribes."""

    serve_every_s = 0.25

    def __init__(self, name: str, overrides: Overrides) -> None:
        super().__init__(name, overrides)
        self._anomaly = self.create_publisher(Anomaly, '~/anomaly', RELIABLE)
        self._ok = self.create_publisher(Bool, '~/ok', RELIABLE)
        self._score = self.create_publisher(Float64, '~/score', RELIABLE)
        self._message = Anomaly(threshold=1.0)
        self.offer('~/tare', self.tare)
        self.offer('~/reset', self._reset)

    def make_job(self, settings: AnomalySettings) -> AnomalyMonitor:
        return AnomalyMonitor(settings)

    def job_changed(self) -> None:
        self.job.reason = self._message.reason  # A new model does not acknowledge an alarm.

    def on_tare(self) -> None:
        self.job.forget()

    def on_readings(self, readings: Readings, first_to_publish: int) -> None:
        _, scores, thresholds, reasons, shares = self.job.step(readings)
        for row in range(first_to_publish, len(readings)):
            self._message.threshold = float(thresholds[row])
            status = readings.codes[row], readings.reasons[row]
            self._publish(
                int(readings.stamps[row]),
                status,
                float(scores[row]),
                reasons[row],
                shares[row].tolist(),
            )

    def on_no_reading(self, verdict: Verdict) -> None:
        n = len(self.job.features)
        self._publish(self.last_stamp, verdict, 0.0, self.job.reason, [1 / n] * n)

    def _publish(
        self, stamp: int, status: Verdict, score: float, reason: str, shares: list[float]
    ) -> None:
        message = self._message
        if reason and not message.reason:
            self.get_logger().warning(f'Anomaly: {reason}', throttle_duration_sec=2)
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        message.status = status_message(*status)
        message.anomalous, message.score, message.reason = bool(reason), score, reason
        message.features, message.shares = self.job.features, shares
        self._anomaly.publish(message)
        if self._ok.get_subscription_count():
            self._ok.publish(Bool(data=bool(status[0] == Status.OK and not reason)))
        if self._score.get_subscription_count():
            self._score.publish(Float64(data=score / message.threshold))

    def _reset(self) -> str:
        self.job.reset()
        self.intake.pipeline.accept_new_frames()
        return 'the alarm is cleared; it returns if its cause is still there'


create = AnomalyMonitorNode
