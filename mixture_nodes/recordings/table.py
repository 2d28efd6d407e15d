"""A recording in a table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..settings.parameters import Inputs
from ..signals.rotations import norm
from ..signals.samples import COLUMNS, JOINT_FIELDS, ORIENTATION, POSITION, WRENCH, Samples
from .cells import as_numbers, as_text, plain_rows, read_cells
from .columns import name_columns
from .labels import Labels
from .output import write_rows
from .recording import Block, Recording

BLOCK_ROWS = 8192
SLOWEST_STEP_S = 0.45
FARTHEST_M = 10.0
FASTEST_M_S = 10.0
WIDEST_RAD = 20.0


class Table(Recording):
    """Reads a table whole, and refuses values that cannot be SI."""

    def __init__(self, path: Path, settings: Inputs) -> None:
        super().__init__(path, settings)
        self._cells = read_cells(path)
        self.named = name_columns(
            self._cells.attrs['spelt'], settings.columns, settings.topics, path
        )
        if 'time' not in self.named:
            raise InputError(self.lacks('time'))
        self._stamps = self._read_stamps()
        numeric = [n for n, (c, _) in self.named.items() if self._cells[c].dtype.kind in 'fiu']
        joints = [name for name in self.named if name.rpartition('/')[2] in JOINT_FIELDS]
        self._groups = {
            'wrench': self._vectors(WRENCH[:3], WRENCH[3:]),
            'pose': self._vectors(POSITION, ORIENTATION),
            'joints': joints,
            'other': [name for name in numeric if name not in {*COLUMNS, *joints, 'time'}],
        }
        self.streams = [stream for stream, names in self._groups.items() if names]
        self.has_orientation = len(self._groups['pose']) != 3
        self._values = {
            stream: np.column_stack([self._numbers(name) for name in self._groups[stream]])
            for stream in self.streams
        }
        self._check_units()
        # Where topics take turns, as PlotJuggler writes them, an empty cell is simply no sample.
        # In a full table it is a missing value.
        filled = [~np.isnan(values).all(axis=1) for values in self._values.values()]
        self._takes_turns = any((f[1:] & ~f[:-1]).sum() > 0.1 * f.sum() > 0 for f in filled[:3])

    def lacks(self, stream: str) -> str:
        wanted = {
            'wrench': 'fx fy fz columns',
            'joints': 'x y z or JOINT/position columns',
            'other': 'column for one of the features',
        }
        names = ', '.join(list(self._cells.attrs['spelt'].values())[:20])
        return (
            f'{self.path} has no {wanted.get(stream, stream + " column")} among {names}; '
            'rename them, or map them with the columns parameter'
        )

    def blocks(self, streams: Sequence[str]) -> Iterator[Block]:
        for start in range(0, len(self._stamps), BLOCK_ROWS):
            rows, block = slice(start, start + BLOCK_ROWS), []
            for stream in streams:
                values = self._values[stream][rows]
                present = ~np.isnan(values) if self._takes_turns else None
                samples = Samples(
                    self._stamps[rows], tuple(self._groups[stream]), values, '', present
                )
                block.append((stream, samples if present is None else samples[present.any(axis=1)]))
            self.progress = min(rows.stop / len(self._stamps), 1.0)
            yield block

    def write_part(self, path: Path, first: int, last: int) -> None:
        """Write the rows between two stamps as a table, with the same columns."""
        rows = self._cells[(self._stamps >= first) & (self._stamps <= last)]
        write_rows(Path(f'{path}.csv'), *plain_rows(rows))

    def own_labels(self) -> Labels | None:
        if 'state' not in self.named:
            return None
        names = as_text(self._cells[self.named['state'][0]])
        rows = names != '' if self._takes_turns else slice(None)
        return Labels(self._stamps[rows], names[rows])

    def _vectors(self, needed: Sequence[str], optional: Sequence[str]) -> list[str]:
        names = [*needed, *optional] if set(optional) & set(self.named) else list(needed)
        missing = [name for name in names if name not in self.named]
        if missing and len(missing) < len(names):
            raise InputError(self.lacks(missing[0]))
        return [] if missing else names

    def _numbers(self, name: str) -> Array:
        column, scale = self.named[name]
        # Infinity keeps a spelt NaN apart from an empty cell, and is just as invalid.
        return as_numbers(self._cells, column, self.path, spelt_nan=np.inf) * scale

    def _read_stamps(self) -> Array:
        times = self._numbers('time')
        if not np.isfinite(times).all():
            line = self._cells.index[np.isfinite(times).argmin()]
            raise InputError(f'{self.path} line {line} has no time; fill it in or delete the line')
        steps = np.diff(times)
        if (steps < 0).sum() > 0.9 * (steps != 0).sum() > 0:  # Newest first.
            self._cells, times, steps = self._cells[::-1], times[::-1], -steps
        if (steps < 0).sum() > 0.2 * len(steps):
            raise InputError(f'{self.path} is not in order of time; sort it')
        step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
        if step > SLOWEST_STEP_S or np.median(np.abs(times)) > 4e9:
            raise self._not_si(
                'time', f'steps by {step:g}', 'seconds', '1e-9' if step > 1e5 else '0.001'
            )
        # A float holds today's date to a microsecond at best.
        digits = 6 if np.median(np.abs(times)) > 1e6 else 9
        whole = np.floor(np.clip(times, -4e9, 4e9))
        part = np.round(np.clip(times - whole, 0, 1) * 10**digits).astype(np.int64)
        return whole.astype(np.int64) * 10**9 + part * 10 ** (9 - digits)

    def _check_units(self) -> None:
        def typical(values: Array) -> float:
            finite = np.abs(values[np.isfinite(values)])
            return float(np.quantile(finite, 0.9)) if len(finite) else 0.0

        if 'pose' in self.streams:
            known = np.isfinite(self._values['pose'][:, :3]).all(axis=1)
            positions, stamps = self._values['pose'][known, :3], self._stamps[known]
            hop = max(len(stamps) // 200, 1)
            elapsed = np.maximum(np.diff(stamps[::hop]) / 1e9, 0.01)
            reach, speed = (
                typical(norm(positions)),
                typical(norm(np.diff(positions[::hop], axis=0)) / elapsed),
            )
            if reach > FARTHEST_M or speed > FASTEST_M_S:
                raise self._not_si('x', f'with y and z reaches {reach:.4g}', 'metres', '0.001')
        for index, name in enumerate(self._groups['joints']):
            if (
                name.endswith('/position')
                and typical(self._values['joints'][:, index]) > WIDEST_RAD
            ):
                raise self._not_si(name, f'passes {WIDEST_RAD:g}', 'radians', '0.01745329')

    def _not_si(self, name: str, finding: str, unit: str, scale: str) -> InputError:
        return InputError(
            f'{self.path}: {name} {finding}, which cannot be {unit}; scale such columns, '
            f"as in columns: ['{name} = {self.named[name][0]} * {scale}']"
        )
