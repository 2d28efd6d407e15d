"""Tells people how a node is doing: /diagnostics, and a log that does not repeat itself."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..signals.samples import Status
from ..signals.watchdog import Verdict
from .intake import Intake

REPORT_S = 1.0
LOG_S = 5.0
LEVELS = {Status.OK: DiagnosticStatus.OK, Status.WAITING: DiagnosticStatus.WARN}


class Diagnostics:
    """Reports once a second."""

    def __init__(self, node: Node, intake: Intake, now: float) -> None:
        self._node, self._intake = node, intake
        self._publisher = node.create_publisher(DiagnosticArray, '/diagnostics', 10)
        self._reported_at, self._logged_at = now, now + REPORT_S - LOG_S
        self._logged: Verdict = Status.OK, ''
        self._accepted: dict[str, int] = {}
        self._readings = 0
        self._steps: list[float] = []

    def update(self, now: float, status: Verdict, n_readings: int, step_s: float) -> None:
        """Note one wake of the node."""
        self._readings += n_readings
        if n_readings:
            self._steps.append(step_s)
        if status != self._logged and now - self._logged_at >= LOG_S:
            self._logged, self._logged_at = status, now
            if status[0] == Status.OK:
                self._node.get_logger().info('The input is OK.')
            else:
                self._node.get_logger().warning(f'{status[0].name}: {status[1]}')
        if now - self._reported_at >= REPORT_S:
            self._report(now, status)

    def _report(self, now: float, status: Verdict) -> None:
        elapsed, intake = now - self._reported_at, self._intake
        values = {'readings rate (Hz)': self._readings / elapsed}
        values['longest step time (ms)'] = 1000 * max(self._steps, default=0)
        for stream, line in intake.pipeline.windows.timelines.items():
            values[f'{stream} rate (Hz)'] = (
                max(line.accepted - self._accepted.get(stream, 0), 0) / elapsed
            )
            values[f'{stream} dropped'] = line.dropped
            if stream in intake.watchdog.progressed_at:
                values[f'{stream} age (s)'] = now - intake.watchdog.progressed_at[stream]
            self._accepted[stream] = line.accepted
        entry = DiagnosticStatus(
            level=LEVELS.get(status[0], DiagnosticStatus.ERROR),
            name=self._node.get_fully_qualified_name(),
            message=status[1] or 'OK',
            hardware_id=intake.pipeline.settings.robot,
            values=[KeyValue(key=key, value=f'{value:.6g}') for key, value in values.items()],
        )
        message = DiagnosticArray(status=[entry])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self._reported_at, self._readings, self._steps = now, 0, []
