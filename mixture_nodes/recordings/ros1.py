"""ROS 1 bags, read front to back, so that one left unindexed by a crash still reads."""

import bz2
import struct
from collections.abc import Collection, Iterator
from io import BytesIO
from typing import BinaryIO

from lz4.frame import LZ4FrameDecompressor
from rosbags.rosbag1.reader import Header, ReaderError, RecordType, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from ..errors import InputError
from .storage import Messages, Storage

MAGIC = b'#ROSBAG V2.0\n'
DECOMPRESSORS = {'bz2': bz2.BZ2Decompressor, 'lz4': LZ4FrameDecompressor}


class Ros1(Storage):
    """rosbags parses the records; its own reader insists on an index."""

    ros1 = True

    def types(self) -> dict[str, str]:
        self._connections: dict[int, tuple[str, str]] = {}
        with open(self.path, 'rb') as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError(f'{self.name} is not a ROS 1 bag')
            try:
                index = Header.read(file).get_uint64('index_pos')
            except ReaderError:
                raise InputError(f'{self.name} is cut off before its first message') from None
        if 0 < index < self.path.stat().st_size:
            list(self._walk(index, ()))
        if not self._connections or self._said_cut:
            list(self._walk(len(MAGIC), ()))
        return dict(self._connections.values())

    def messages(self, topics: Collection[str], bodies: bool = True) -> Iterator[Messages]:
        for found in self._walk(len(MAGIC), topics):
            yield found if bodies else {topic: (times, []) for topic, (times, _) in found.items()}

    def _walk(self, start: int, topics: Collection[str]) -> Iterator[Messages]:
        size = self.path.stat().st_size
        with open(self.path, 'rb') as file:
            file.seek(start)
            while file.tell() < size:
                found: Messages = {topic: ([], []) for topic in topics}
                try:
                    stop = min(file.tell() + (1 << 20), size)
                    while file.tell() < stop:
                        self._record(file, found)
                except (ReaderError, struct.error, OSError, RuntimeError, KeyError, ValueError):
                    self.note_cut()
                    file.seek(size)
                self.progress = file.tell() / size
                yield found

    def _record(self, source: BinaryIO, found: Messages) -> None:
        header = Header.read(source)
        kind, length = header.get_uint8('op'), read_uint32(source)
        if kind == RecordType.CHUNK:
            data = source.read(length)
            if decompressor := DECOMPRESSORS.get(header.get_string('compression')):
                data = decompressor().decompress(data)
            chunk = BytesIO(data)
            while chunk.tell() < len(data):
                self._record(chunk, found)
            return
        data = read_bytes(source, length)
        if kind == RecordType.MSGDATA:
            if sink := found.get(self._connections[header.get_uint32('conn')][0]):
                sink[0].append(header.get_time('time'))
                sink[1].append(data)
        elif kind == RecordType.CONNECTION:
            details = Header.read(BytesIO(length.to_bytes(4, 'little') + data))
            topic = '/' + header.get_string('topic').lstrip('/')
            self._connections[header.get_uint32('conn')] = (
                topic,
                normalize_msgtype(details.get_string('type')),
            )
