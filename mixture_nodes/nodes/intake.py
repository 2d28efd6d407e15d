"""From the driver's topics to readings, and a verdict on whether they can be trusted."""

from dataclasses import replace

import numpy as np
from rclpy.node import Node
from std_msgs.msg import String

from ..errors import InputError
from ..settings.parameters import Inputs
from ..signals.pipeline import Needs, Pipeline
from ..signals.samples import Readings, Samples, Status
from ..signals.watchdog import Verdict, Watchdog
from ..signals.wire import Decoder
from .convert import STREAM_TYPES
from .inbox import LATCHED, SENSOR, Inbox

STALL_S = 0.5
BACKLOG_S = 0.1  # After a stall, the time that old samples take to come through.


def decoded(
    decoder: Decoder, messages: list[tuple[bytes, dict]], settings: Inputs
) -> list[Samples]:
    """Raw messages as samples, with the stamps that the settings ask for."""
    parts = decoder([raw for raw, _ in messages])
    if settings.stamps == 'header':
        return parts
    times = [info['received_timestamp'] or info['source_timestamp'] for _, info in messages]
    pieces = np.split(np.array(times), np.cumsum([len(part.stamps) for part in parts]))
    return [replace(part, stamps=stamps) for part, stamps in zip(parts, pieces)]


class Intake:
    """Subscribes to what a job needs, and to nothing else."""

    def __init__(self, node: Node, settings: Inputs, needs: Needs) -> None:
        self._node, self._settings = node, settings
        self.inboxes: dict[str, Inbox] = {}
        self._decoders = {stream: Decoder(stream) for stream in STREAM_TYPES}
        self.urdf = ''
        self._discard_until = 0.0
        self._start(needs)
        if not settings.urdf:
            node.create_subscription(
                String, settings.robot_description_topic, self._describe, LATCHED
            )

    def change_needs(self, needs: Needs) -> None:
        """Serve another model. The tare carries over."""
        if needs != self.pipeline.needs:
            compensation = self.pipeline.compensation
            self._start(needs)
            self.pipeline.compensation = compensation

    def take(self, now: float, idle_s: float) -> tuple[list[Readings], Verdict | None]:
        """Empty the queues. `idle_s` is how long the node has not been running."""
        pipeline = self.pipeline
        if idle_s > STALL_S:
            self._discard_until = now + BACKLOG_S
        if now < self._discard_until:
            for inbox in self.inboxes.values():
                inbox.take()
            pipeline.windows.clear(*pipeline.streams)
            return [], (Status.STALE, 'the node was held up, and is dropping old samples')
        for stream in pipeline.streams:
            if messages := self.inboxes[stream].take_with_info():
                try:
                    for samples in decoded(self._decoders[stream], messages, self._settings):
                        pipeline.add(stream, samples)
                    self.watchdog.heard(stream, now)
                except InputError as error:
                    self.watchdog.heard(stream, now, str(error))
        batches = pipeline.take()
        return batches, self.watchdog.verdict(now, bool(batches))

    def _start(self, needs: Needs) -> None:
        pipeline, topics = Pipeline(self._settings, needs), self._settings.topics
        if 'other' in pipeline.streams:
            raise InputError(
                f"the model needs a table's column, of {', '.join(needs.extra)}, and no topic "
                'carries that; train without it'
            )
        pipeline.describe(pipeline.urdf or self.urdf)
        for stream in set(self.inboxes) - set(pipeline.streams):
            self._node.destroy_subscription(self.inboxes.pop(stream).subscription)
        for stream in set(pipeline.streams) - set(self.inboxes):
            self.inboxes[stream] = Inbox(
                self._node, STREAM_TYPES[stream], topics[stream], SENSOR, True
            )
        names = {stream: inbox.topic for stream, inbox in self.inboxes.items()}
        names['urdf'] = self._node.resolve_topic_name(self._settings.robot_description_topic)
        self.pipeline, self.watchdog = pipeline, Watchdog(pipeline, names)

    def _describe(self, message: String) -> None:
        self.urdf = message.data
        self.pipeline.describe(message.data)
