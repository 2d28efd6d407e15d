"""The numbers that a model sees, each computed from the present reading and earlier ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from .pipeline import Needs
from .rotations import norm
from .samples import BASE_FORCE, COLUMNS, ORIENTATION, POSITION, TWIST, WRENCH, Frames, Readings

LOOK_BACK_S = 0.2
BLOCK_READINGS = 4096
SUFFIXES = ('_trend', '_mean')


def _slip_speed(columns: Array) -> Array:
    """Speed across the line of the force: a tool that only presses harder does not slip."""
    velocity, force = columns[:, :3], columns[:, 3:]
    along = (velocity * force).sum(axis=1) / (norm(force) + 1e-9)
    return np.sqrt(np.maximum((velocity * velocity).sum(axis=1) - along * along, 0))


# Name: unit, the columns that it is made from, and how.
DERIVED: dict[str, tuple[str, tuple[str, ...], Callable[[Array], Array]]] = {
    'force': ('N', WRENCH[:3], norm),
    'torque': ('Nm', WRENCH[3:], norm),
    'speed': ('m/s', TWIST[:3], norm),
    'side_speed': ('m/s', TWIST[:2], norm),
    'slip_speed': ('m/s', TWIST[:3] + BASE_FORCE, _slip_speed),
    'turn_speed': ('rad/s', TWIST[3:], norm),
}
UNITS = {
    **dict.fromkeys(WRENCH[:3] + BASE_FORCE, 'N'),
    **dict.fromkeys(WRENCH[3:], 'Nm'),
    **dict.fromkeys(POSITION, 'm'),
    **dict.fromkeys(TWIST[:3], 'm/s'),
    **dict.fromkeys(TWIST[3:], 'rad/s'),
    **{name: unit for name, (unit, _, _) in DERIVED.items()},
}


def _split(name: str) -> tuple[str, str]:
    suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), '')
    return name.removesuffix(suffix), suffix


def unit_of(name: str) -> str:
    """A feature's unit, or nothing for a joint value or a table's own column."""
    base, suffix = _split(name)
    unit = UNITS.get(base, '')
    return unit + '/s' if unit and suffix == '_trend' else unit


def columns_for(names: Sequence[str]) -> list[str]:
    """The columns of readings that those features are made from."""
    bases = [_split(name)[0] for name in names]
    columns = [c for base in bases for c in (DERIVED[base][1] if base in DERIVED else [base])]
    return list(dict.fromkeys(columns))


def needs_of(names: Sequence[str], frames: Frames) -> Needs:
    """What a pipeline must supply for those features."""
    columns = columns_for(names)
    if {'time', 'state', 'repeated', *ORIENTATION} & set(columns):
        raise InputError('time, state and quaternions cannot be features; choose other columns')
    wrench = bool(set(columns) & {*WRENCH, *BASE_FORCE})
    motion = bool(set(columns) & {*POSITION, *TWIST, *BASE_FORCE})
    return Needs(wrench, motion, tuple(c for c in columns if c not in COLUMNS), frames)


class Features:
    """Computes named features for one running recording.

    A name may end in `_trend` or `_mean`, for its slope or its mean over the last 0.2 s. Before
    the first reading, and before a gap, a feature is taken to have been steady.
    """

    def __init__(self, names: Sequence[str], rate_hz: float) -> None:
        self.names = tuple(names)
        parts = [_split(name) for name in names]
        self._bases = [base for base, _ in parts]
        self._trends, self._means = (
            [i for i, part in enumerate(parts) if part[1] == suffix] for suffix in SUFFIXES
        )
        self._lag = max(round(LOOK_BACK_S * rate_hz), 1)
        self._rate_hz = rate_hz
        self._columns: tuple[str, ...] = ()
        self.reset()

    def reset(self) -> None:
        """Forget earlier readings."""
        self._history = np.full((self._lag, len(self.names)), np.nan)

    def _locate(self, columns: tuple[str, ...]) -> None:
        self._columns = columns
        self._plain = np.array([0 if b in DERIVED else columns.index(b) for b in self._bases])
        self._derived = [
            (place, np.array([columns.index(c) for c in DERIVED[base][1]]), DERIVED[base][2])
            for place, base in enumerate(self._bases)
            if base in DERIVED
        ]

    def __call__(self, readings: Readings) -> Array:
        """The features, (n_readings, n_names). They are NaN where unknown."""
        if readings.columns is not self._columns:
            self._locate(readings.columns)
        if readings.restarted:
            self.reset()
        if len(readings) > BLOCK_READINGS:  # Looking back takes a copy for each step back.
            firsts, rest = (
                range(0, len(readings), BLOCK_READINGS),
                replace(readings, restarted=False),
            )
            return np.concatenate([self(rest[first : first + BLOCK_READINGS]) for first in firsts])
        result = readings.values.take(self._plain, axis=1)
        for place, sources, derive in self._derived:
            result[:, place] = derive(readings.values.take(sources, axis=1))
        if self._trends or self._means:
            series = np.concatenate([self._history, result])
            self._history = series[-self._lag :]
            past = steady_past(series, self._lag)
            if self._trends:
                slopes = (past[0] - past[-1]) * (self._rate_hz / self._lag)
                result[:, self._trends] = slopes[:, self._trends]
            if self._means:
                result[:, self._means] = np.add.reduce(past[:-1])[:, self._means] / self._lag
        return result


def steady_past(series: Array, lag: int) -> Array:
    """For each row after the first `lag`, itself and those before it: (lag + 1, n, n_features).

    Looking back stops at a NaN, and repeats the value after it.
    """
    rows = np.arange(lag, len(series)) - np.arange(lag + 1)[:, None]
    past = series[rows]
    if np.count_nonzero(np.isnan(series)):
        cut = np.logical_or.accumulate(np.isnan(past))
        for back in range(1, lag + 1):
            np.copyto(past[back], past[back - 1], where=cut[back])
    return past
