"""Publishes the learned path, and streams targets along it when asked to."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future
from std_msgs.msg import Bool

from ..action import Execute
from ..errors import InputError
from ..msg import ImpedanceTarget, InputStatus
from ..settings.config import Overrides
from ..settings.parameters import TrajectorySettings
from ..signals.pipeline import Needs
from ..signals.rotations import norm
from ..signals.samples import AT_POSE, COLUMNS, Readings, Status
from ..signals.watchdog import Verdict
from ..trajectory.model import TrajectoryModel
from ..trajectory.motion import Motion
from ..trajectory.plan import make_plan, path_for_goal
from . import convert
from .base import MOTION_TOPIC, ReadingNode, status_message
from .controllers import CONTROLLERS, Controller
from .inbox import LATCHED, RELIABLE
from .intake import STALL_S
from .monitor_link import MonitorLink
from .path_display import PathDisplay

SLOWEST_CLOCK_S = 0.25
LONGEST_STEP = 3  # Periods. After a hiccup the path goes on from where it was, and does not leap.


@dataclass(frozen=True)
class Job:
    """The model, and the input that following it needs."""

    model: TrajectoryModel
    needs: Needs


class GmrTrajectoryNode(ReadingNode):
    """Streams at `rate_hz` by the node's clock. A hold runs on the steady clock."""

    def __init__(self, name: str, overrides: Overrides) -> None:
        super().__init__(name, overrides)
        self._outputs = [Controller(self, self.settings)]
        if self.settings.controller != 'none':
            self._outputs.append(CONTROLLERS[self.settings.controller](self, self.settings))
        self.settings = self._outputs[-1].limited(self.settings)
        self._target = self.create_publisher(ImpedanceTarget, '~/target', RELIABLE)
        self._status = self.create_publisher(InputStatus, '~/status', RELIABLE)
        self._refusal = self.create_publisher(InputStatus, '~/refusal', RELIABLE)
        self._active = self.create_publisher(Bool, MOTION_TOPIC, LATCHED)
        self._active.publish(Bool(data=False))
        self._display = PathDisplay(self)
        self._monitor = MonitorLink(self, self.settings)
        self._reading = np.full(len(COLUMNS), np.nan)
        self._motion: Motion | None = None
        self._goal: Any = None
        self._stiffness: np.ndarray | None = None
        self._clock_at, self._clock_moved_at, self._stepped_at = 0, 0.0, 0.0
        self._closing = False
        self.job_changed()
        self._server = ActionServer(
            self,
            Execute,
            '~/execute',
            self._see_through,
            goal_callback=self._consider,
            cancel_callback=self._cancel,
        )

    def make_job(self, settings: TrajectorySettings) -> Job:
        if not settings.model:
            raise InputError('gmr_trajectory needs a model; make one with mixture train trajectory')
        model = TrajectoryModel.load(settings.model)
        if settings.feed_forward and model.forces is None:
            raise InputError('feed_forward needs demonstrations with a wrench; turn it off')
        return Job(model, Needs(wrench=settings.feed_forward, motion=True, frames=model.frames))

    def job_changed(self) -> None:
        self._objection = 'the model has only just been loaded; try again'
        self._shown_in = self._frame
        self._display.show(self.job.model.path, self.settings, self._header())

    @property
    def busy(self) -> bool:
        return self._motion is not None

    def wind_down(self) -> None:
        self._closing = True

    @property
    def _frame(self) -> str:
        return (
            self.intake.pipeline.frames.base
            or self.settings.base_frame
            or self.job.model.frames.base
            or 'base_link'
        )

    def _header(self) -> Any:
        return convert.header(self.get_clock().now().nanoseconds, self._frame)

    def on_readings(self, readings: Readings, first_to_publish: int) -> None:
        if not readings.reasons[-1]:
            self._reading = readings.values[-1]
        if self._motion and (reason := next(filter(None, readings.reasons), '')):
            self._motion.stop(f'bad input: {reason}')
        if self._motion and readings.restarted:
            self._motion.stop('bad input: the stamps jumped')

    def on_no_reading(self, verdict: Verdict) -> None:
        pass

    def tick(self, now: float) -> None:
        due = max(self.due + self.period, now + self.period / 2)
        super().tick(now)
        self.due = due
        if (clock := self.get_clock().now().nanoseconds) != self._clock_at:
            self._clock_moved_at = now
        self._objection = self._find_objection(now)
        if self._motion:
            self._stream(self._motion, now, clock)
        self._clock_at, self._stepped_at = clock, now
        self._status.publish(status_message(*self.status))
        if self._frame != self._shown_in:
            self.job_changed()

    def _find_objection(self, now: float) -> str:
        """Why the arm should not be moving."""
        lines = self.intake.pipeline.windows.timelines.values()
        patience = max(line.patience for line in lines) / 1e9
        from_monitor = self._monitor.objection(now, patience)
        if self._closing:
            return 'the node is shutting down'
        if self.status[0] != Status.OK:
            return f"the tool's state is unknown: {self.status[1]}"
        if now - self._clock_moved_at > max(patience, SLOWEST_CLOCK_S) or not self._clock_at:
            return 'use_sim_time is set, and /clock stands still'
        return from_monitor

    def _stream(self, motion: Motion, now: float, clock: int) -> None:
        if self._objection:
            motion.stop(self._objection)
        dt = now - self._stepped_at if motion.stop_reason else (clock - self._clock_at) / 1e9
        if dt <= 0:
            return
        dt = min(dt, LONGEST_STEP * self.period)
        target = motion.step(
            dt, self._reading[AT_POSE], float(np.nan_to_num(norm(self._reading[:3])))
        )
        stamped = convert.header(clock, self._frame)
        self._target.publish(convert.target_message(target, stamped))
        for output in self._outputs:
            try:
                output.send(target, stamped, dt, motion.done)
            except InputError as error:
                motion.stop(str(error))
        self._stiffness = target.stiffness
        if self._goal:
            feedback = {
                'phase': target.phase,
                'tracking_error': motion.tracking_error,
                'holding': target.holding,
            }
            self._goal.publish_feedback(Execute.Feedback(**feedback))
        if motion.done:
            self._goal = self._motion = None
            self._active.publish(Bool(data=False))
            self._finished.set_result(motion)

    def _consider(self, goal: Execute.Goal) -> GoalResponse:
        try:
            self._start(goal)
        except InputError as error:
            self.get_logger().warning(f'Goal refused: {error}')
            self._refusal.publish(status_message(Status.INVALID, str(error)))
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    def _start(self, goal: Execute.Goal) -> None:
        if self._motion:
            raise InputError('a motion is running; cancel it first')
        if time.monotonic() - self._stepped_at > STALL_S:
            raise InputError('the node was held up, so its pose is old; try again')
        if self._objection:
            raise InputError(self._objection)
        end, frame = None, goal.end_pose.header.frame_id
        if goal.use_end_pose:
            if frame not in ('', self._frame):
                raise InputError(
                    f'end_pose is in {frame}, and the path in {self._frame}; transform it'
                )
            end = convert.array(goal.end_pose.pose.position, goal.end_pose.pose.orientation)
        elif frame or convert.array(goal.end_pose.pose.position).any():
            raise InputError(
                'end_pose is filled in, but use_end_pose is false; set it or clear end_pose'
            )
        measured, pipeline = self._reading[AT_POSE], self.intake.pipeline
        path = path_for_goal(self.job.model, self.settings, measured, end)
        plan = make_plan(path, self.settings, measured, goal.speed_factor)
        for output in self._outputs[1:]:
            output.prepare(plan, pipeline, self._reading[len(COLUMNS) :])
        self._display.show(path, self.settings, self._header())
        self._motion = Motion(plan, self.settings, self._stiffness)
        self._finished = Future(executor=self.executor)
        self._clock_at, self._ticked_at = self.get_clock().now().nanoseconds, None
        self._active.publish(Bool(data=True))

    def _cancel(self, _: Any) -> CancelResponse:
        if self._motion:
            self._motion.stop('cancelled')
        return CancelResponse.ACCEPT

    async def _see_through(self, goal: Any) -> Execute.Result:
        self._goal = goal
        motion = await self._finished
        if not motion.stop_reason:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            self.get_logger().warning(f'Holding: {motion.stop_reason}')
            goal.abort()
        message = motion.stop_reason or 'reached the end'
        return Execute.Result(
            success=not motion.stop_reason, message=message, phase=motion.target.phase
        )


create = GmrTrajectoryNode
