"""Cuts several timelines into windows that close at each whole multiple of the period."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..models.arrays import Array
from .timeline import LONGEST_GAP, SECOND, Stretch, Timeline


@dataclass(frozen=True)
class Window:
    """One topic's part in each of some readings. A window with no sample holds the last one."""

    mean: Array
    last: Array
    last_stamps: Array
    stale: Array


@dataclass(frozen=True)
class Closed:
    """Consecutive windows of all topics."""

    stamps: Array
    windows: dict[str, Window]
    restarted: bool


class Windows:
    """A window closes once every topic has settled its samples up to that time."""

    def __init__(self, names: list[str], rate_hz: float, timeout_s: float) -> None:
        self.period = round(SECOND / rate_hz)
        self._timeout = round(timeout_s * SECOND)
        self.timelines: dict[str, Timeline] = {}
        self.next_close: int | None = None
        self.clear(*names)

    def clear(self, *names: str) -> None:
        """Forget those topics' samples, and start afresh."""
        self.timelines.update({name: Timeline(self.period, self._timeout) for name in names})
        self.next_close, self._restarted = None, True

    def take(self, final: bool = False) -> Iterator[Closed]:
        """Close what can be closed. `final` says that no more samples will come."""
        lines = list(self.timelines.values())
        while all(line.stretches for line in lines):
            heads = [line.stretches[0] for line in lines]
            ends = [int(head.times[-1, 0]) for head in heads]
            jumped = [len(line.stretches) > 1 for line in lines]
            limit = min(max(ends), *(head.settled for head in heads))
            first = ends.index(min(ends))
            if jumped[first] and lines[first].stretches[1].times[0, 0] > ends[first]:
                limit = ends[first] + lines[first].patience + self.period  # Show the gap.
            elif final and not any(jumped) and max(ends) > heads[first].times[-1, 2]:
                limit = min(max(ends), ends[first] + LONGEST_GAP)  # One topic ended early.
            if self.next_close is None:
                start = (
                    -(-max(int(head.times[0, 1]) for head in heads) // self.period) * self.period
                )
                self.next_close = start if start <= min(limit, min(ends) + SECOND) else None
            if self.next_close is not None and self.next_close <= limit:
                stamps = np.arange(self.next_close, limit + 1, self.period)
                cut = {name: self._cut(head, stamps) for name, head in zip(self.timelines, heads)}
                self.next_close = int(stamps[-1]) + self.period
                restarted, self._restarted = self._restarted, False
                yield Closed(stamps, cut, restarted)
            if not any(jumped):
                return
            earliest = min(end for end, over in zip(ends, jumped) if over)
            for line, end, over in zip(lines, ends, jumped):
                if over and end <= earliest + SECOND:
                    line.stretches.popleft()
            self.next_close, self._restarted = None, True

    def newest(self) -> tuple[int, int]:
        """The newest stamp of the topic that is furthest behind, and of that furthest ahead."""
        stamps = [line.last for line in self.timelines.values() if line.last is not None]
        return min(stamps, default=0), max(stamps, default=0)

    def drop_backlog(self, longest: int) -> None:
        """Give up on samples that have waited that long, in stamp time, for another topic."""
        for name, line in self.timelines.items():
            times = [stretch.times[:, 0] for stretch in line.stretches]
            if len(times) > 2 or any(stamps[-1] - stamps[0] > longest for stamps in times):
                self.clear(name)

    def _cut(self, stretch: Stretch, stamps: Array) -> Window:
        times, values = stretch.times, stretch.values
        edges = times[:, 1].searchsorted(
            np.concatenate([stamps[:1] - self.period, stamps]), 'right'
        )
        bounds = edges.tolist()
        last = edges[1:] - 1
        newest, ends = values.take(last, axis=0), times.take(last, axis=0)
        mean = newest.copy()
        for row, (start, stop) in enumerate(pairwise(bounds)):
            if stop - start > 1:
                mean[row] = np.add.reduce(values[start:stop]) / (stop - start)
        stretch.times, stretch.values = times[bounds[-1] - 1 :], values[bounds[-1] - 1 :]
        return Window(mean, newest, ends[:, 0], stamps > ends[:, 2])
