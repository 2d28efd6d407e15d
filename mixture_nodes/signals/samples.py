"""What flows along the path: samples as they were sent, and readings at a steady rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..models.arrays import Array

WRENCH = ('fx', 'fy', 'fz', 'tx', 'ty', 'tz')
POSITION = ('x', 'y', 'z')
ORIENTATION = ('qx', 'qy', 'qz', 'qw')
TWIST = ('vx', 'vy', 'vz', 'wx', 'wy', 'wz')
BASE_FORCE = ('base_fx', 'base_fy', 'base_fz')
JOINT_FIELDS = ('position', 'velocity', 'effort')
SENSOR_ORIENTATION = tuple(f'sensor_{name}' for name in ORIENTATION)

# The first columns of all readings. `repeated` is how long the wrench has been exactly the same.
COLUMNS = (*WRENCH, *POSITION, *ORIENTATION, *TWIST, *BASE_FORCE, *SENSOR_ORIENTATION, 'repeated')
AT_WRENCH, AT_POSE, AT_TWIST, AT_BASE_FORCE = slice(6), slice(6, 13), slice(13, 19), slice(19, 22)
AT_SENSOR, AT_REPEATED = slice(22, 26), 26


class Status(IntEnum):
    """The codes of `InputStatus`."""

    WAITING = 0
    OK = 1
    STALE = 2
    INVALID = 3


@dataclass(frozen=True)
class Frames:
    """The frames that data is in. An empty name is unknown, and agrees with any."""

    wrench: str = ''
    base: str = ''
    tool: str = ''


@dataclass(frozen=True)
class Samples:
    """Messages of one topic in order of arrival: stamps in ns, (n,), and values, (n, columns).

    `present` marks the values that each message carried, where not all carried all.
    """

    stamps: Array
    columns: tuple[str, ...]
    values: Array
    frame: str = ''
    present: Array | None = None

    def __getitem__(self, rows: slice | Array) -> 'Samples':
        present = None if self.present is None else self.present[rows]
        return Samples(self.stamps[rows], self.columns, self.values[rows], self.frame, present)


@dataclass(frozen=True)
class Readings:
    """Consecutive readings. The values of one whose code is not OK are NaN.

    `restarted` says that the first does not follow on from earlier readings.
    """

    stamps: Array
    codes: Array
    reasons: list[str]
    columns: tuple[str, ...]
    values: Array
    restarted: bool = False

    def __len__(self) -> int:
        return len(self.stamps)

    def __getitem__(self, rows: slice) -> 'Readings':
        parts = self.stamps[rows], self.codes[rows], self.reasons[rows]
        return Readings(*parts, self.columns, self.values[rows], self.restarted)

    @property
    def ok(self) -> Array:
        """Mark the readings that can be trusted."""
        return self.codes == 1

    def select(self, names: Sequence[str]) -> Array:
        """Those columns, (n, len(names))."""
        return self.values[:, [self.columns.index(name) for name in names]]


def joined(batches: Sequence[Readings]) -> Readings:
    """Consecutive batches as one."""
    return replace(
        batches[0],
        stamps=np.concatenate([batch.stamps for batch in batches]),
        codes=np.concatenate([batch.codes for batch in batches]),
        reasons=[reason for batch in batches for reason in batch.reasons],
        values=np.concatenate([batch.values for batch in batches]),
    )
