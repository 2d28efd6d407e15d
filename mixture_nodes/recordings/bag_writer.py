"""MCAP bags that carry their message definitions, written with rosbags."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ..files import shared_file
from ..signals.samples import Samples
from ..signals.wire import TYPES, encode

_NEVER = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _NEVER,
    _NEVER,
    interfaces.QosLiveliness.AUTOMATIC,
    _NEVER,
    False,
)


@cache
def typestore() -> Any:
    """The standard message types, and ours."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for file in shared_file('msg').glob('*.msg'):
        store.register(get_types_from_msg(file.read_text(), f'mixture_nodes/msg/{file.stem}'))
    return store


class BagWriter:
    """Adds each topic as it is first written."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def raw(self, topic: str, kind: str, stamp: int, data: bytes) -> None:
        """Write a serialised message. A robot description is latched, as it is live."""
        if topic not in self._connections:
            qos = [_LATCHED] if topic.endswith('robot_description') else []
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=typestore(), offered_qos_profiles=qos
            )
        self._writer.write(self._connections[topic], max(stamp, 0), data)

    def message(self, topic: str, kind: str, stamp: int, fields: dict[str, Any]) -> None:
        """Write a message given as nested dictionaries."""
        self.raw(topic, kind, stamp, typestore().serialize_cdr(_build(kind, fields), kind))

    def text(self, topic: str, stamp: int, text: str) -> None:
        """Write a `std_msgs/String`."""
        self.message(topic, 'std_msgs/msg/String', stamp, {'data': text})

    def samples(self, streams: list[tuple[str, str, Samples]]) -> None:
        """Write (topic, stream, samples) in order of time."""
        messages = [
            (stamp, topic, TYPES[stream], data)
            for topic, stream, samples in streams
            for stamp, data in zip(samples.stamps.tolist(), encode(stream, samples))
        ]
        for stamp, topic, kind, data in sorted(messages, key=lambda message: message[0]):
            self.raw(topic, kind, stamp, data)


def _build(kind: str, fields: dict[str, Any]) -> Any:
    store, values = typestore(), {}
    for name, (node, detail) in store.fielddefs[kind][1]:
        value = fields[name]
        if node == interfaces.Nodetype.NAME:
            value = _build(detail, value)
        elif node == interfaces.Nodetype.SEQUENCE and detail[0][1][0] == 'float64':
            value = np.array(value, dtype=float)
        values[name] = value
    return store.types[kind](**values)


@contextmanager
def write_bag(folder: Path) -> Iterator[BagWriter]:
    """Create a bag in a new folder."""
    with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        yield BagWriter(writer)
