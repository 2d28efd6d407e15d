"""One topic's stamps, made to rise: repeats, stragglers and lone wild stamps are dropped.

Every decision depends on this topic's own earlier stamps alone, so batching changes nothing.
"""

from collections import deque
from dataclasses import dataclass
from operator import sub

import numpy as np

from ..models.arrays import Array

SECOND = 10**9
LONGEST_GAP = 10 * SECOND  # A longer one starts a new stretch instead of many stale readings.
MOST_SKEW = SECOND // 2  # Topics whose stamps are further apart are on different clocks.
SLOWEST_PERIOD = SECOND // 5
UNKNOWN_PERIOD = SECOND // 10


@dataclass
class Stretch:
    """Samples whose stamps rise with no jump.

    `times` is (n, 3), in ns: the stamp, the time from which readings may use the sample, and the
    time at which it is too old. No later sample will count for a reading up to `settled`.
    """

    times: Array
    values: Array
    settled: int


class Timeline:
    """Sorts one topic's samples into stretches."""

    def __init__(self, period: int, timeout: int) -> None:
        self.period, self.timeout = period, timeout
        self.stretches: deque[Stretch] = deque()
        self.accepted = self.dropped = 0
        self.last: int | None = None
        self._gaps: deque[int] = deque(maxlen=3)
        self._settled = 0
        self._suspect: tuple[int, Array] | None = None
        self._fast = min(period, timeout // 3)
        self._lifetime = np.array([0, 0, timeout * 4 // 5])

    @property
    def sample_period(self) -> int:
        """The usual time between samples of late."""
        gaps = sorted(self._gaps)
        return min(gaps[len(gaps) // 2], SLOWEST_PERIOD) if gaps else UNKNOWN_PERIOD

    @property
    def patience(self) -> int:
        """The time within which silence must be reported."""
        return max(self.timeout, 3 * self.sample_period)

    def add(self, stamps: Array, values: Array) -> None:
        """Take samples in order of arrival."""
        if not len(stamps):
            return
        if not self._is_steady():
            self._add_each(stamps[:8], values[:8])
            stamps, values = stamps[8:], values[8:]
            if not len(stamps):
                return
        if self._is_steady():
            listed = stamps.tolist()  # Lists beat arrays on the few samples of a live wake.
            gaps = list(map(sub, listed, [self.last, *listed]))
            if min(gaps) > 0 and max(gaps) <= self._fast:
                self.last = self._settled = listed[-1]
                self._gaps.extend(gaps[-3:])
                self._store(stamps[:, None] + self._lifetime, values, False)
                return
        self._add_each(stamps, values)

    def _is_steady(self) -> bool:
        settled = self._suspect is None and self._settled == self.last
        return settled and len(self._gaps) == 3 and max(self._gaps) <= self._fast

    def _add_each(self, stamps: Array, values: Array) -> None:
        times: list[tuple[int, int, int]] = []
        rows: list[Array] = []
        fresh = self.last is None
        for stamp, row in zip(stamps.tolist(), values):
            suspect, self._suspect = self._suspect, None
            if suspect and self.last is not None:
                # A jump is believed once the next sample follows on from it.
                went_back = suspect[0] < self.last < stamp
                if 0 < stamp - suspect[0] <= 5 * SLOWEST_PERIOD and not went_back:
                    if not 0 < suspect[0] - self.last <= LONGEST_GAP:
                        self._store(np.array(times), np.array(rows), fresh)
                        times, rows, fresh, self.last = [], [], True, None
                    times.append(self._accept(suspect[0]))
                    rows.append(suspect[1])
                else:
                    self.dropped += 1
            gap = 1 if self.last is None else stamp - self.last
            if abs(gap) > self.timeout * 4 // 5 and abs(gap) > self.patience * 4 // 5:
                self._suspect = stamp, row.copy()
            elif gap <= 0:
                self.dropped += 1
            else:
                times.append(self._accept(stamp))
                rows.append(row)
        self._store(np.array(times), np.array(rows), fresh)

    def _accept(self, stamp: int) -> tuple[int, int, int]:
        if self.last is None:
            self._gaps.clear()
            usable = stamp
        else:
            self._gaps.append(stamp - self.last)
            usable = max(stamp, self._settled + 1)
        # A slow topic will say nothing for a while, so readings need not wait for it. A sample
        # that comes early after all counts from the next reading on.
        usual = min(*self._gaps, SLOWEST_PERIOD) if len(self._gaps) == 3 else 0
        quiet = usual * 9 // 10 if usual > self.period else 0
        self.last, self._settled = stamp, max(stamp + quiet, usable)
        return stamp, usable, stamp + self.patience * 4 // 5

    def _store(self, times: Array, values: Array, fresh: bool) -> None:
        self.accepted += len(times)
        if fresh and len(times):
            self.stretches.append(Stretch(times, values, self._settled))
        elif len(times):
            stretch = self.stretches[-1]
            stretch.times = np.concatenate([stretch.times, times])
            stretch.values = np.concatenate([stretch.values, values])
            stretch.settled = self._settled
