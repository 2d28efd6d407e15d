"""Serialised wrenches, poses and joint states, decoded and encoded in bulk.

Messages with the same strings and array lengths have their numbers at the same offsets, so a whole
batch is one gather of its bytes. The live intake and the bag reader both use this.
"""

import struct
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, pairwise

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from .samples import JOINT_FIELDS, ORIENTATION, POSITION, WRENCH, Samples

TYPES = {
    'wrench': 'geometry_msgs/msg/WrenchStamped',
    'pose': 'geometry_msgs/msg/PoseStamped',
    'joints': 'sensor_msgs/msg/JointState',
}
_FLOAT, _INT, _NANOSECONDS = np.dtype('<f8'), np.dtype('<i4'), np.array([10**9, 1])
_FIXED_COLUMNS = {'wrench': WRENCH, 'pose': POSITION + ORIENTATION}


class _Cursor:
    """Walks one CDR or ROS 1 message, marking the bytes that decide its layout."""

    def __init__(self, raw: bytes, ros1: bool) -> None:
        self.raw, self.ros1 = raw, ros1
        self.order = '<' if ros1 or raw[1] & 1 else '>'
        self.mask = np.zeros(len(raw), dtype=np.uint8)
        self.mask[1] = 0 if ros1 else 255
        self.at = 12  # Past the stamp, and CDR's prefix or ROS 1's sequence number.

    def take(self, size: int, alignment: int, marked: bool) -> int:
        start = self.at + (0 if self.ros1 or not size else -(self.at - 4) % alignment)
        self.at = start + size
        if self.at > len(self.raw):
            raise IndexError
        self.mask[start : self.at] = 255 * marked
        return start

    def count(self) -> int:
        return struct.unpack_from(self.order + 'I', self.raw, self.take(4, 4, True))[0]

    def text(self) -> str:
        start = self.take(self.count(), 1, True)
        return self.raw[start : self.at].rstrip(b'\0').decode(errors='replace')


@dataclass(frozen=True)
class _Layout:
    frame: str
    columns: tuple[str, ...]
    places: Array  # The bytes of the stamp and then of each column, least significant first.
    absent: list[int]  # Columns that the message names but has no values for.
    marked: Array
    expected: Array

    def fits(self, data: Array) -> Array:
        return (data.take(self.marked, axis=1) == self.expected).all(axis=1)

    def decode(self, data: Array) -> tuple[Array, Array]:
        numbers = data.take(self.places, axis=1)
        values = numbers.view(_FLOAT)[:, 1:]
        if self.absent:
            values[:, self.absent] = np.nan
        return numbers.view(_INT)[:, :2].dot(_NANOSECONDS), values


def _parse(raw: bytes, kind: str, ros1: bool) -> _Layout:
    cursor = _Cursor(raw, ros1)
    frame = cursor.text().lstrip('/')
    offsets: list[int] = []
    if kind == 'joints':
        frame, names = '', [cursor.text() for _ in range(cursor.count())]
        columns = tuple(f'{name}/{field}' for field in JOINT_FIELDS for name in names)
        for _ in JOINT_FIELDS:
            count = cursor.count()
            first = cursor.take(8 * count, 8, False)
            # In an array of another length, nothing says which value is whose.
            offsets += range(first, cursor.at, 8) if count == len(names) else [0] * len(names)
    else:
        columns = _FIXED_COLUMNS[kind]
        offsets += range(cursor.take(8 * len(columns), 8, False), cursor.at, 8)
    step = 1 if cursor.order == '<' else -1
    stamp = np.array([[4], [8]]) + np.arange(4)[::step]
    places = np.r_[
        stamp.ravel(), (np.array(offsets, dtype=np.int64)[:, None] + np.arange(8)[::step]).ravel()
    ]
    absent, marked = (
        [i for i, offset in enumerate(offsets) if not offset],
        np.flatnonzero(cursor.mask),
    )
    return _Layout(frame, columns, places, absent, marked, np.frombuffer(raw, np.uint8)[marked])


class Decoder:
    """Decodes one topic. `kind` is a key of `TYPES`."""

    def __init__(self, kind: str, ros1: bool = False) -> None:
        self.kind, self.ros1 = kind, ros1
        self._layouts: dict[int, _Layout] = {}

    def __call__(self, raws: list[bytes]) -> list[Samples]:
        """The messages in order, as one `Samples` for each stretch in one frame."""
        sizes = list(map(len, raws))
        if sizes and sizes.count(sizes[0]) == len(sizes) and sizes[0] in self._layouts:
            layout, data = self._layouts[sizes[0]], _matrix(raws)
            if data.take(layout.marked, axis=1).tobytes() == layout.expected.tobytes() * len(raws):
                stamps, values = layout.decode(data)
                return [Samples(stamps, layout.columns, values, layout.frame)]
        return self._mixed(raws, np.array(sizes)) if raws else []

    def _mixed(self, raws: list[bytes], sizes: Array) -> list[Samples]:
        parts = []
        if len(self._layouts) > 100:
            self._layouts.clear()
        for size in np.unique(sizes).tolist():
            rows = np.flatnonzero(sizes == size)
            data = _matrix([raws[row] for row in rows.tolist()])
            while len(rows):
                try:
                    layout = self._layouts[size] = _parse(raws[rows[0]], self.kind, self.ros1)
                except IndexError:
                    raise InputError(f'a {TYPES[self.kind]} message is damaged') from None
                fits = layout.fits(data)
                parts.append((layout, rows[fits], *layout.decode(data[fits])))
                rows, data = rows[~fits], data[~fits]

        columns = tuple(dict.fromkeys(name for part in parts for name in part[0].columns))
        frames = list(dict.fromkeys(part[0].frame for part in parts))
        stamps, frame_of = np.zeros((2, len(raws)), dtype=np.int64)
        values = np.full((len(raws), len(columns)), np.nan)
        present = np.zeros(values.shape, dtype=bool)
        for layout, rows, part_stamps, part_values in parts:
            cells = np.ix_(rows, np.array([columns.index(c) for c in layout.columns], dtype=int))
            stamps[rows], frame_of[rows] = part_stamps, frames.index(layout.frame)
            values[cells], present[cells] = part_values, True
        edges = [0, *(np.flatnonzero(np.diff(frame_of)) + 1), len(raws)]
        mask = None if present.all() else present
        return [
            Samples(stamps, columns, values, frames[frame_of[start]], mask)[start:stop]
            for start, stop in pairwise(edges)
        ]


@lru_cache(maxsize=64)
def _template(kind: str, columns: tuple[str, ...], frame: str) -> tuple[Array, Array]:
    """A CDR message with no values yet, and where the bytes of the stamp and each column go."""
    template = bytearray(b'\0\1\0\0' + bytes(8))

    def pad(alignment: int) -> None:
        template.extend(bytes(-(len(template) - 4) % alignment))

    def count(number: int, then: bytes = b'') -> None:
        pad(4)
        template.extend(struct.pack('<I', number) + then)

    def text(string: str) -> None:
        count(len(string.encode()) + 1, string.encode() + b'\0')

    text(frame)
    if kind == 'joints':
        names = list(dict.fromkeys(column.rpartition('/')[0] for column in columns))
        count(len(names))
        for name in names:
            text(name)
        for field in JOINT_FIELDS:
            given = any(column.endswith('/' + field) for column in columns)
            count(len(names) * given)
            pad(8 if given else 1)
            template.extend(np.full(len(names) * given, np.nan).tobytes())
    else:
        pad(8)
        template.extend(np.array([name == 'qw' for name in _FIXED_COLUMNS[kind]], float).tobytes())
    layout = _parse(bytes(template), kind, False)
    places = layout.places.reshape(-1, 8)[
        [0, *(1 + layout.columns.index(name) for name in columns)]
    ]
    return np.frombuffer(template, np.uint8), places.ravel()


def encode(kind: str, samples: Samples) -> list[bytes]:
    """CDR messages, each with the values that it had. A pose with no quaternion gets no turn."""
    if samples.present is not None:
        raws = np.empty(len(samples.stamps), dtype=object)
        for pattern in np.unique(samples.present, axis=0):
            rows = (samples.present == pattern).all(axis=1)
            columns = tuple(compress(samples.columns, pattern))
            part = Samples(
                samples.stamps[rows], columns, samples.values[rows][:, pattern], samples.frame
            )
            raws[rows] = np.array(encode(kind, part), dtype=object)
        return raws.tolist()
    template, places = _template(kind, samples.columns, samples.frame)
    numbers = np.empty((len(samples.stamps), len(places) // 8), dtype='<f8')
    numbers.view('<i4')[:, :2] = np.transpose(divmod(samples.stamps, 10**9))
    numbers[:, 1:] = samples.values
    data = template[None].repeat(len(numbers), axis=0)
    data[:, places] = numbers.view(np.uint8)
    return [row.tobytes() for row in data]


def decode_text(raw: bytes, ros1: bool) -> str:
    """The data of a `std_msgs/String`."""
    try:
        cursor = _Cursor(raw, ros1)
        cursor.at = 0 if ros1 else 4
        return cursor.text()
    except IndexError:
        raise InputError('a std_msgs/msg/String message is damaged') from None


def _matrix(raws: list[bytes]) -> Array:
    return np.frombuffer(b''.join(raws), np.uint8).reshape(len(raws), len(raws[0]))
