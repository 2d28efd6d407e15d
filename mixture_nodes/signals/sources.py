"""Checks each topic's samples before they are windowed.

A checked row ends in one column for each fault, which is 1 where the sample has it. A window's mean
then shows whether any of its samples did.
"""

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..settings.parameters import Inputs
from .rotations import IDENTITY, norm
from .samples import Samples

LARGEST = 1e30


class Source:
    """A topic that must stay in one frame, and hold finite numbers."""

    def __init__(self, label: str, frame: str = '') -> None:
        self.label, self.frame, self._required = label, frame, frame
        self.faults = [f'{label} holds NaN, infinite or missing values', '']
        self.hint = ''  # Why messages that arrive may still give no samples.
        self._has_fitted = False

    def reset(self) -> None:
        """Accept whichever frame comes next, unless the model or a parameter names one."""
        self.frame = self._required

    def check(self, samples: Samples) -> tuple[Array, Array]:
        """Return stamps, and rows of values and faults."""
        return samples.stamps, self._flagged(samples.values, samples.frame)

    def _flagged(self, values: Array, frame: str, limits: Array | float = LARGEST) -> Array:
        width = values.shape[1]
        rows = np.zeros((len(values), width + len(self.faults)))
        rows[:, :width] = values
        self.frame = self.frame or frame
        if frame and frame != self.frame:
            remedy = (
                'train in this frame, or restore that one' if self._required else 'call ~/reset'
            )
            self.faults[1] = f'{self.label} is in frame {frame}, not {self.frame}; {remedy}'
            if not self._has_fitted:
                raise InputError(self.faults[1])
            rows[:, width + 1] = 1
        self._has_fitted = True
        if np.count_nonzero(np.abs(values) < limits) < values.size:
            broken = ~(np.abs(values) < LARGEST).all(axis=1)
            rows[broken, :width], rows[broken, width] = 0, 1
            rows[:, -1] += ~broken & (np.abs(values) >= limits).any(axis=1)
        return rows


class WrenchSource(Source):
    """Also finds saturation, and the zeros that some drivers send when they have no estimate."""

    def __init__(self, settings: Inputs, frame: str) -> None:
        super().__init__('the wrench', frame)
        self.faults += [
            'the wrench is exactly zero, which on this robot means no estimate',
            'the wrench is saturated: it reached force_limit_n or torque_limit_nm',
        ]
        self._limits = np.repeat([settings.force_limit_n, settings.torque_limit_nm], 3)
        self._zeros_are_missing = settings.exact_zeros == 'missing'

    def check(self, samples: Samples) -> tuple[Array, Array]:
        values = samples.values
        if values.shape[1] == 3:  # A table of forces alone.
            values = np.hstack([values, np.zeros_like(values)])
        rows = self._flagged(values, samples.frame, self._limits)
        if self._zeros_are_missing:
            rows[:, 8] = ~values.any(axis=1)
        return samples.stamps, rows


class PoseSource(Source):
    """Also finds quaternions that are no rotation."""

    def __init__(self, frame: str) -> None:
        super().__init__('the pose', frame)
        self.faults.append("the pose's quaternion is not of unit length")

    def check(self, samples: Samples) -> tuple[Array, Array]:
        values = samples.values
        if values.shape[1] == 3:
            values = np.hstack([values, np.tile(IDENTITY, (len(values), 1))])
        rows = self._flagged(values, samples.frame)
        lengths = norm(rows[:, 3:7])
        rows[:, -1] = np.abs(lengths - 1) > 0.05
        rows[:, 3:7] /= np.maximum(lengths, 0.5)[:, None]
        return samples.stamps, rows


class NamedSource(Source):
    """Picks columns by name. Messages that each carry some of them are merged.

    `optional` columns, the joint velocities, follow the required ones and are NaN where absent.
    They count as absent until one is not zero, since some drivers never fill them in.
    """

    def __init__(self, label: str, required: list[str], optional: list[str]) -> None:
        super().__init__(label)
        self.required, self.wanted = required, required + optional
        self._known: tuple[tuple[str, ...], Array] = (), np.full(len(self.wanted), -1)
        self._partial = np.full(len(self.wanted), np.nan)
        self._has = np.zeros(len(required), dtype=bool)
        self._has_moved = False

    def check(self, samples: Samples) -> tuple[Array, Array]:
        if samples.columns != self._known[0]:
            place = {name: index for index, name in enumerate(samples.columns)}
            self._known = samples.columns, np.array([place.get(name, -1) for name in self.wanted])
        index, stamps, split = self._known[1], samples.stamps, len(self.required)
        if samples.present is None and index.min() >= 0:
            values, self.hint = samples.values.take(index, axis=1), ''
        else:
            stamps, values = self._merged(samples, index)
        if not self._has_moved:
            moved = np.logical_or.accumulate((np.abs(values[:, split:]) > 0).any(axis=1))
            values[~moved, split:], self._has_moved = np.nan, bool(moved.any())
        if np.count_nonzero(np.abs(values[:, split:]) < LARGEST) == values[:, split:].size:
            return stamps, self._flagged(values, '')
        rows = self._flagged(values[:, :split], '')
        optional = np.where(np.abs(values[:, split:]) < LARGEST, values[:, split:], np.nan)
        return stamps, np.concatenate([rows[:, :split], optional, rows[:, split:]], axis=1)

    def _merged(self, samples: Samples, index: Array) -> tuple[Array, Array]:
        n, split = len(samples.stamps), len(self.required)
        present = (
            np.ones(samples.values.shape, bool) if samples.present is None else samples.present
        )
        values = np.column_stack([samples.values, np.full(n, np.nan)])[:, index]
        present = np.column_stack([present, np.zeros(n, dtype=bool)])[:, index]
        complete = np.asarray(present[:, :split].all(axis=1))
        for row in np.flatnonzero(~complete & present.any(axis=1)):
            np.copyto(self._partial, values[row], where=present[row])
            self._has |= present[row, :split]
            if self._has.all():
                values[row], complete[row], self._has[:] = self._partial, True, False
        self.hint = ''
        if not complete.any():
            lacking = _names([name for name, has in zip(self.required, self._has) if not has])
            found = _names(list(samples.columns))
            self.hint = f'{self.label} lacks {lacking}; it has {found or "no names at all"}'
        return samples.stamps[complete], values[complete]


def _names(columns: list[str]) -> str:
    return ', '.join(list(dict.fromkeys(name.rsplit('/', 1)[0] for name in columns))[:12])
