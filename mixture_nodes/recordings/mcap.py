"""MCAP files, read front to back, so that one with no index or no end still reads."""

import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from ..errors import InputError
from .storage import Messages, Storage, zstd

MAGIC = b'\x89MCAP0\r\n'
SCHEMA, CHANNEL, MESSAGE, CHUNK = 3, 4, 5, 6
READ_BYTES = 1 << 20
MAX_CHUNK_BYTES = 1 << 30
_HEAD = struct.Struct('<BQ')
# A record's head and, if it is a message, its channel and time of recording.
_PEEK = struct.Struct('<BQH4xQ')


def _text(data: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + struct.unpack_from('<I', data, at)[0]
    return data[at + 4 : end].decode(), end


class Mcap(Storage):
    """Walks records in one tight loop: rosbags' reader is slower than all the rest of replay."""

    def __init__(self, path: Path, name: Path) -> None:
        super().__init__(path, name)
        self._schemas: dict[int, str] = {}
        self._channels: dict[int, tuple[str, int]] = {}

    def types(self) -> dict[str, str]:
        with open(self.path, 'rb') as file:
            if not MAGIC.startswith(file.read(8)):
                raise InputError(f'{self.name} is not an MCAP file')
            file.seek(max(self.path.stat().st_size - 28, 0))
            end = file.read()
        summary = int.from_bytes(end[:8], 'little') if end.endswith(MAGIC) else 0
        for start in (summary, len(MAGIC)):
            if 0 < start < 1 << 62 and not (self._channels and self._schemas):
                for _ in self._walk(start, (), False):
                    pass
        return {topic: self._schemas.get(schema, '') for topic, schema in self._channels.values()}

    def messages(self, topics: Collection[str], bodies: bool = True) -> Iterator[Messages]:
        return self._walk(len(MAGIC), topics, bodies)

    def _walk(self, start: int, topics: Collection[str], bodies: bool) -> Iterator[Messages]:
        size, rest = self.path.stat().st_size, b''
        with open(self.path, 'rb') as file:
            file.seek(start)
            while True:
                needed = _HEAD.unpack_from(rest)[1] if len(rest) >= _HEAD.size else 0
                more = file.read(min(max(READ_BYTES, needed), MAX_CHUNK_BYTES, size))
                found: Messages = {topic: ([], []) for topic in topics}
                data, ended = rest + more, not more
                try:
                    rest = data[self._scan(data, found) :]
                    if ended and rest[:1] == bytes([CHUNK]):
                        self._scan(self._unpack(rest, _HEAD.size, False), found)
                except (ValueError, struct.error, zstd.ZstdError, RuntimeError):
                    ended = True
                self.progress = file.tell() / size if size else 1.0
                yield found if bodies else {t: (times, []) for t, (times, _) in found.items()}
                if ended or needed > MAX_CHUNK_BYTES:
                    if rest != MAGIC:
                        self.note_cut()
                    return

    def _scan(self, data: bytes, found: Messages) -> int:
        """Take in the whole records of `data`, and return where they end."""

        def sinks() -> dict:
            lists = {key: found.get(topic) for key, (topic, _) in self._channels.items()}
            return {key: (both[0].append, both[1].append) for key, both in lists.items() if both}

        at, size, peek, sink_of = 0, len(data), _PEEK.unpack_from, sinks().get
        data += bytes(_PEEK.size)
        while True:
            kind, length, key, time = peek(data, at)
            end = at + 9 + length
            if end > size:
                return at
            if kind == MESSAGE:
                if sink := sink_of(key):
                    sink[0](time)
                    sink[1](data[at + 31 : end])
            elif kind == CHUNK:
                self._scan(self._unpack(data, at + 9, True), found)
                sink_of = sinks().get
            elif kind == SCHEMA:
                self._schemas[key] = _text(data, at + 11)[0]
            elif kind == CHANNEL:
                schema = struct.unpack_from('<H', data, at + 11)[0]
                self._channels[key] = _text(data, at + 13)[0], schema
                sink_of = sinks().get
            elif kind == 0:
                raise ValueError('blank space, as a power loss leaves')
            at = end

    def _unpack(self, data: bytes, at: int, whole: bool) -> bytes:
        size, checksum = struct.unpack_from('<QI', data, at + 16)
        compression, at = _text(data, at + 28)
        records = data[at + 8 : at + 8 + struct.unpack_from('<Q', data, at)[0]]
        if compression == 'zstd':
            records = zstd.ZstdDecompressor().decompress(records, min(size, MAX_CHUNK_BYTES))
        elif compression == 'lz4':
            from lz4.frame import LZ4FrameDecompressor

            records = LZ4FrameDecompressor().decompress(records, min(size, MAX_CHUNK_BYTES))
        if whole and (len(records) != size or (checksum and checksum != zlib.crc32(records))):
            raise ValueError('a damaged chunk')
        return records
