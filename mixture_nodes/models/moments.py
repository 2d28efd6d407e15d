"""Both halves of an EM step as matrix products.

A squared distance is linear in the products of (1, x - centre) with itself, and the weighted sums
of those same products are the moments that the next estimate needs. Expanding about a distant
centre cancels digits, so a component that lies far from the others gets a centre of its own.
"""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import Array, as_rows
from .gaussians import Gaussians, floored

FARTHEST = 200.0  # In deviations. Costs five of float64's sixteen digits.
UNVISITED = 1e-8
BLOCK_VALUES = 300_000


@cache
def _pairs(n_features: int) -> tuple[Array, Array, Array]:
    """Index the upper triangle: its places, each pair's multiplicity, and the way back."""
    first, second = np.triu_indices(n_features + 1)
    place = np.zeros((n_features + 1, n_features + 1), dtype=int)
    place[first, second] = place[second, first] = np.arange(len(first))
    return first * (n_features + 1) + second, np.where(first == second, 1.0, 2.0), place


def blocks(n_rows: int, n_features: int) -> list[slice]:
    """Split rows so that a block's products stay in the processor's cache."""
    size = max(BLOCK_VALUES // (len(_pairs(n_features)[0]) + 8), 256)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


class Moments:
    """Scores blocks of rows under `gaussians`, and gathers what re-estimates them.

    Blocks are (n_features, n_rows), and results (n_gaussians, n_rows): long rows are what NumPy
    works through fastest.
    """

    def __init__(self, gaussians: Gaussians, log_weights: Array) -> None:
        self.gaussians = gaussians
        means, whiteners = gaussians.means, gaussians.whiteners
        shared = np.add.reduce(means) / len(means)
        offsets = (shared - means)[:, :, None]
        reach = np.abs(whiteners) @ np.abs(offsets)
        self.centres = shared
        self.groups: list[tuple[Array, Array | slice]] = [(shared, slice(None))]
        if reach.max() > FARTHEST:
            far = reach.max(axis=(1, 2)) > FARTHEST
            self.centres = np.where(far[:, None], means, shared)
            offsets[far] = 0
            self.groups = [(shared, np.flatnonzero(~far))]
            self.groups += [(means[k], slice(k, k + 1)) for k in np.flatnonzero(far)]

        upper, multiplicity, _ = _pairs(gaussians.n_features)
        affine = np.concatenate([whiteners @ offsets, whiteners], axis=2)
        self.coefficients = (
            (affine.swapaxes(1, 2) @ affine).reshape(len(means), -1).take(upper, axis=1)
        )
        self.coefficients *= multiplicity
        self.log_peaks = gaussians.log_peaks + log_weights
        if gaussians.dof is None:
            self.coefficients *= -0.5
            self.coefficients[:, 0] += self.log_peaks
        self.sums = np.zeros(self.coefficients.shape)
        self.counts = self.sums[:, 0] if gaussians.dof is None else np.zeros(len(means))

    def products(self, block: Array) -> list[Array]:
        """The block's products about each centre."""
        size = len(block) + 1
        result = []
        for centre, _ in self.groups:
            products = np.empty((len(self.sums[0]), block.shape[1]))
            products[0] = 1
            np.subtract(block, centre[:, None], out=products[1:size])
            row = size
            for i in range(1, size):
                np.multiply(products[i], products[i:size], out=products[row : row + size - i])
                row += size - i
            result.append(products)
        return result

    def _expand(self, products: list[Array]) -> Array:
        if len(products) == 1:
            return self.coefficients @ products[0]
        result = np.empty((self.gaussians.n, products[0].shape[1]))
        for (_, members), about_centre in zip(self.groups, products):
            result[members] = self.coefficients[members] @ about_centre
        return result

    def log_densities(self, products: list[Array]) -> Array:
        """Log weight plus log density."""
        if self.gaussians.dof is None:
            return self._expand(products)
        return self.gaussians.log_falloff(self._expand(products)) + self.log_peaks[:, None]

    def add(self, products: list[Array], responsibilities: Array) -> None:
        """Count a block. Under heavy tails, distant rows count less (Peel and McLachlan, 2000)."""
        dof = self.gaussians.dof
        if dof is not None:
            self.counts += responsibilities.sum(axis=1)
            trust = (dof + self.gaussians.n_features) / (dof + self._expand(products))
            responsibilities = responsibilities * trust
        for (_, members), about_centre in zip(self.groups, products):
            self.sums[members] += responsibilities[members] @ about_centre.T

    @property
    def unvisited(self) -> Array:
        """Mark the Gaussians that no row belongs to."""
        return self.counts < UNVISITED

    def estimate(self, floor: Array, diagonal: bool) -> Gaussians:
        """The likeliest Gaussians for what was added. Unvisited ones stay as they were."""
        old = self.gaussians
        sums = self.sums.take(_pairs(old.n_features)[2], axis=1)
        weight = sums[:, :1, :1] + 1e-300
        shift = sums[:, 1:, :1] / weight
        covariances = sums[:, 1:, 1:] / weight - shift * shift.swapaxes(1, 2)
        means = self.centres + shift[:, :, 0]
        if old.dof is not None:
            covariances *= weight / (self.counts[:, None, None] + 1e-300)
        if self.counts.min() < UNVISITED:
            unvisited = self.unvisited
            means[unvisited] = old.means[unvisited]
            covariances[unvisited] = old.covariances[unvisited]
        with suppress(InputError):
            # The floor is seldom reached, and the factors that are needed anyway show it.
            if not diagonal:
                fitted = Gaussians.trusted(means, covariances, old.dof)
                if np.square(fitted.whiteners).dot(floor).sum() < 1:
                    return fitted
        return Gaussians.trusted(means, floored(covariances, floor, diagonal), old.dof)


def bulk_log_densities(gaussians: Gaussians, rows: Any) -> Array:
    """`Gaussians.log_densities`, by the way that is faster for a whole recording."""
    rows = as_rows(rows, gaussians.n_features)
    if len(rows) < 1000 or not (rows.min() > -1e100 and rows.max() < 1e100):
        return gaussians.log_densities(rows)
    moments, result = Moments(gaussians, np.zeros(gaussians.n)), np.empty((len(rows), gaussians.n))
    for block in blocks(*rows.shape):
        result[block] = moments.log_densities(moments.products(rows[block].T)).T
    return result


def has_converged(history: list[float], tolerance: float, n_rows: int) -> bool:
    """Whether the last step's gain is small beside all the gain so far, or beside the rows.

    The log-likelihood itself shifts with the units, so it cannot be the yardstick.
    """
    if len(history) < 2:
        return False
    yardstick = min(max(history[-1] - history[0], 1.0), n_rows)
    return abs(history[-1] - history[-2]) < tolerance * yardstick
