"""True states over time, and the small file of intervals that holds them beside a recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from .cells import as_numbers, as_text, read_cells
from .output import inert, write_rows

UNKNOWN = 'unknown'


@dataclass(frozen=True)
class Labels:
    """Each name holds from its stamp until the next. An empty name is unlabelled."""

    stamps: Array
    names: Array

    def at(self, stamps: Array) -> Array:
        """The name at each stamp, in lower case."""
        distinct, index = np.unique(self.names.astype(str), return_inverse=True)
        names = np.array([name.strip().lower() for name in distinct] + [''], dtype=object)
        names[names == UNKNOWN] = ''
        order = np.argsort(self.stamps, kind='stable')
        latest = np.searchsorted(self.stamps[order], stamps, side='right') - 1
        return names[np.append(index[order], -1)[latest]]


def labels_path(recording: Path) -> Path:
    """`run.csv`, `run.bag` and the folder `run` are all labelled by `run.labels.csv`."""
    recording = recording.absolute()
    return recording.with_name(
        (recording.name if recording.is_dir() else recording.stem) + '.labels.csv'
    )


def read_intervals(path: Path, origin: int) -> Labels:
    """Read rows of start, end and state, in seconds after the stamp `origin`."""
    cells = read_cells(path)
    if not {'start', 'end', 'state'} <= set(cells.columns):
        raise InputError(f'{path} needs the columns start, end and state')
    starts, ends = (as_numbers(cells, column, path) for column in ('start', 'end'))
    order = np.argsort(starts)
    edges = np.column_stack([starts, ends])[order].ravel()
    backwards = ~(np.diff(edges) > -1e-6) | ~(np.abs(edges[1:]) < 1e8)
    if backwards.any():
        raise InputError(
            f'{path}: the interval that starts at {starts[order][backwards.argmax() // 2]:g} must '
            "end after that and before the next starts, in seconds from the recording's start"
        )
    names = np.column_stack([as_text(cells['state'])[order], np.full(len(order), '')]).ravel()
    return Labels(origin + np.maximum.accumulate(np.round(edges * 1e9).astype(np.int64)), names)


def write_intervals(path: Path | None, intervals: Iterable[tuple[float, float, str]]) -> None:
    """Write what `read_intervals` reads. Times are rounded down, so no reading changes sides."""
    rows = [
        (*(f'{np.floor(t * 1e3 + 1e-6) / 1e3:.3f}' for t in times), inert(name))
        for *times, name in intervals
    ]
    write_rows(path, ['start', 'end', 'state'], rows)
