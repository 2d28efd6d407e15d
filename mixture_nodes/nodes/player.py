"""Publishes a recording as its driver did, with a clock."""

import heapq
import logging
import time
from collections.abc import Iterator
from functools import partial

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from ..errors import InputError
from ..recordings.recording import Recording
from ..recordings.runs import Progress
from ..signals.samples import Samples
from ..signals.timeline import LONGEST_GAP
from ..signals.wire import encode
from . import convert
from .inbox import LATCHED, QUEUE
from .runner import ANNOUNCEMENTS_S, DISCOVERY_S, refuse_taken

log = logging.getLogger(__name__)

WAIT_FOR_LISTENERS_S = 6.0
BATCH = 256


class Player(Node):
    """Uses the topics that the nodes' configuration names, whatever the recording's were."""

    def __init__(self, recording: Recording) -> None:
        super().__init__('mixture_play')
        self.recording, settings = recording, recording.settings
        topics = {s: topic or s for s, topic in settings.topics.items() if s in recording.streams}
        if not topics:
            raise InputError(recording.lacks('wrench'))
        self._refuse_taken = partial(
            refuse_taken, self, [*topics.values(), '/clock'], 'the recording'
        )
        self._refuse_taken()
        if recording.motion_stream == 'pose' and not settings.pose_topic:
            log.warning('The tool moves on the topic pose; give the nodes pose_topic: pose.')
        self._streams = {
            stream: self.create_publisher(convert.STREAM_TYPES[stream], topic, QUEUE)
            for stream, topic in topics.items()
        }
        self._clock_topic = self.create_publisher(Clock, '/clock', 1)
        urdf = recording.description()
        if urdf and not self.count_publishers(
            self.resolve_topic_name(settings.robot_description_topic)
        ):
            self._description = self.create_publisher(
                String, settings.robot_description_topic, LATCHED
            )
            self._description.publish(String(data=urdf))

    def wait_for_listeners(self) -> None:
        """Wait for a subscriber, and then until no more are joining."""
        time.sleep(ANNOUNCEMENTS_S - DISCOVERY_S)
        count, deadline = 0, time.monotonic() + WAIT_FOR_LISTENERS_S
        while time.monotonic() < deadline:
            time.sleep(DISCOVERY_S / 2)
            before, count = count, sum(p.get_subscription_count() for p in self._streams.values())
            if count == before > 0:
                return
        log.warning('Nothing subscribes to the recording; playing it anyway.')

    def play(self, speed: float, clock_hz: float, progress: Progress) -> None:
        """Publish it once. A jump in its stamps is not waited out."""
        due, clock_due, latest = time.monotonic(), 0.0, None
        for stamp, stream, raw in self._messages():
            if latest is not None and 0 < stamp - latest < LONGEST_GAP:
                due += (stamp - latest) / 1e9 / speed
            if latest is None or stamp > latest or latest - stamp > LONGEST_GAP:
                latest = stamp
            if (wait := due - time.monotonic()) > 0:
                time.sleep(wait)
            if due >= clock_due:
                clock_due = max(clock_due + 1 / clock_hz, due)
                self._clock_topic.publish(Clock(clock=convert.time(latest)))
                self._refuse_taken(own=1)
                progress(self.recording.progress)
            self._streams[stream].publish(raw)
        time.sleep(0.2)  # Lets the last messages leave.

    def _messages(self) -> Iterator[tuple[int, str, bytes]]:
        for block in self.recording.blocks(list(self._streams)):
            feeds = [
                _encoded(stream, [part for name, part in block if name == stream])
                for stream in self._streams
            ]
            yield from heapq.merge(*feeds, key=lambda message: message[0])


def _encoded(stream: str, parts: list[Samples]) -> Iterator[tuple[int, str, bytes]]:
    """A few at a time, so that playing never stalls."""
    for samples in parts:
        for first in range(0, len(samples.stamps), BATCH):
            batch = samples[first : first + BATCH]
            yield from zip(batch.stamps.tolist(), [stream] * BATCH, encode(stream, batch))
