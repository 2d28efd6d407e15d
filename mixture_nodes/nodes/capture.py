"""A few seconds of a live system, as a recording that can be checked."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from std_msgs.msg import String

from ..recordings.labels import Labels
from ..recordings.recording import Block, Recording
from ..settings.parameters import TOPIC_PARAMETERS, Inputs
from ..signals.timeline import MOST_SKEW
from ..signals.wire import TYPES, Decoder
from ..workbench.preflight import Finding
from .convert import STREAM_TYPES
from .inbox import LATCHED, SENSOR, Inbox
from .intake import decoded
from .runner import ANNOUNCEMENTS_S, DISCOVERY_S


class Capture(Recording):
    """Listens as the nodes would. It publishes nothing."""

    def __init__(self, settings: Inputs, seconds: float) -> None:
        super().__init__(Path('the live system'), settings)
        self._node = node = Node('mixture_check')
        wanted = {stream: topic for stream, topic in settings.topics.items() if topic}
        inboxes = {
            s: Inbox(node, STREAM_TYPES[s], topic, SENSOR, True) for s, topic in wanted.items()
        }
        self._description = Inbox(node, String, settings.robot_description_topic, LATCHED)
        self.topics = {stream: inbox.topic for stream, inbox in inboxes.items()}
        self._block: Block = []
        end = time.monotonic() + ANNOUNCEMENTS_S + DISCOVERY_S + seconds
        while time.monotonic() < end:
            time.sleep(0.1)
            for stream, inbox in inboxes.items():
                parts = decoded(Decoder(stream), inbox.take_with_info(), settings)
                self._block += [(stream, part) for part in parts]
            if {stream for stream, _ in self._block} == set(inboxes):
                end = min(end, time.monotonic() + DISCOVERY_S + seconds)
        self.streams = list(dict.fromkeys(stream for stream, _ in self._block))
        self.urdf = ''.join(message.data for message in self._description.take()[-1:])

    def blocks(self, streams: Sequence[str]) -> Iterator[Block]:
        yield [(stream, samples) for stream, samples in self._block if stream in streams]

    def own_labels(self) -> Labels | None:
        return None

    def lacks(self, stream: str) -> str:
        if stream not in self.topics:
            return "the model needs a table's column, and no topic carries that"
        topic = self.topics[stream]
        if kinds := {info.topic_type for info in self._node.get_publishers_info_by_topic(topic)}:
            if TYPES[stream] in kinds:
                return f'{topic} has a publisher but no messages; start or activate the driver'
            return f'{topic} is not a {TYPES[stream]}; set {TOPIC_PARAMETERS[stream]}'
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if TYPES[stream] in types and self._node.count_publishers(name)
        ]
        remedy = (
            f'set {TOPIC_PARAMETERS[stream]} to {" or ".join(others)}, or choose a robot preset'
        )
        remedy = remedy if others else 'start the driver, and check ROS_DOMAIN_ID'
        return f'nothing publishes {topic}; {remedy}'

    def findings(self) -> Iterator[Finding]:
        """What only a live system shows: QoS, second publishers, and clocks."""
        for stream in self.streams:
            topic = self.topics[stream]
            publishers = self._node.get_publishers_info_by_topic(topic)
            if any(p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in publishers):
                yield Finding(
                    True, f'{topic} is best effort: fine here, but reliable subscribers get nothing'
                )
            if len(publishers) > 1 and stream != 'joints':
                yield Finding(False, f'{topic} has {len(publishers)} publishers; stop all but one')
        topic = self._description.topic
        for info in self._node.get_publishers_info_by_topic(topic):
            if info.qos_profile.durability == DurabilityPolicy.VOLATILE and not self.settings.urdf:
                yield Finding(
                    False, f'{topic} is not latched; give it the QoS transient local, or set urdf'
                )
        newest = {stream: int(samples.stamps[-1]) for stream, samples in self._block}
        if (skew := max(newest.values(), default=0) - min(newest.values(), default=0)) > MOST_SKEW:
            yield Finding(
                False,
                f"the topics' stamps are {skew / 1e9:.1f} s apart; "
                'use one clock, or set stamps to arrival',
            )
