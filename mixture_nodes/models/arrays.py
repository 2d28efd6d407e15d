"""Checks and small operations that every model shares."""

from typing import Any

import numpy as np

from ..errors import InputError

Array = np.ndarray
log_sums: Any = np.logaddexp.reduce


def checked(name: str, values: Any, shape: tuple[int | None, ...]) -> Array:
    """Return a finite, read-only float64 copy of that shape, in which None is any length."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f'{name} must be numbers, in rows of equal length') from None
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape))
    if not fits or not array.size:
        expected = ', '.join('any' if n is None else str(n) for n in shape)
        raise InputError(f'{name} must have shape ({expected}), not {array.shape}')
    if not (np.abs(array) < 1e150).all():
        raise InputError(f'{name} must be finite')
    array.flags.writeable = False
    return array


def probabilities(name: str, values: Any, shape: tuple[int | None, ...]) -> Array:
    """Like `checked`, for chances that sum to one along the last axis."""
    array = checked(name, values, shape)
    if array.min() < 0 or np.abs(array.sum(axis=-1) - 1).max() > 1e-6:
        raise InputError(f'{name} must be chances that sum to one')
    return array


def as_rows(values: Any, n_features: int | None = None) -> Array:
    """Return `values` as (n_rows, n_features). A flat array is a column, or else one row."""
    rows = np.asarray(values, dtype=float)
    if rows.ndim == 1:
        rows = rows[:, None] if n_features in (None, 1) else rows[None]
    if rows.ndim != 2 or n_features not in (None, rows.shape[1]):
        raise InputError(f'expected rows of {n_features or "n"} features, got shape {rows.shape}')
    return rows


def log(values: Array) -> Array:
    """The logarithm, with -inf for zero and no warning."""
    with np.errstate(divide='ignore'):
        return np.log(values)


def softmax(log_values: Array, axis: int = -1) -> Array:
    """Turn `log_values` into chances in place, and return the logarithm of their former sums."""
    peak = np.maximum.reduce(log_values, axis, keepdims=True)
    log_values -= peak
    # exp is many times slower where it underflows, and so are products of its results.
    np.maximum(log_values, -300.0, out=log_values)
    np.exp(log_values, out=log_values)
    total = np.add.reduce(log_values, axis, keepdims=True)
    log_values *= 1 / total
    return (np.log(total) + peak).squeeze(axis)


def usable_rows(rows: Array) -> Array:
    """Mark the rows that are finite and not wild.

    A wild value lies further outside the rest of its column than that rest is wide, with too few
    companions to make a component. One would otherwise take over a Gaussian for itself.
    """
    usable = np.isfinite(rows).all(axis=1)
    columns = np.ascontiguousarray((rows if usable.all() else rows[usable]).T)
    few = min(rows.shape[1] + 1, columns.shape[1] // 20)
    if few:
        ordered = np.sort(columns, axis=1)
        low, high = ordered[:, few, None], ordered[:, -1 - few, None]
        width = np.where(high > low, high - low, np.inf)
        usable[usable] = ((columns >= low - width) & (columns <= high + width)).all(axis=0)
    return usable
