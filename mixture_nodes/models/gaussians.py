"""A set of Gaussian or Student-t densities, and the floor under their variances."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import Array, as_rows, checked

BLOCK_ROWS = 1024  # Work on this many rows stays in the processor's cache.


class Gaussians:
    """Densities over the same features, factorised once.

    Parameters
    ----------
    means : (n, n_features)
    covariances : (n, n_features, n_features)
        Symmetric and positive definite. With `dof` they are the Student-t's scale matrices.
    dof
        Degrees of freedom for heavy tails, or None for Gaussians.
    """

    def __init__(self, means: Any, covariances: Any, dof: float | None = None) -> None:
        means = checked('means', means, (None, None))
        covariances = checked('covariances', covariances, (*means.shape, means.shape[1]))
        if dof is not None and not 0 < dof < 1e6:
            raise InputError('the degrees of freedom must lie between 0 and a million')
        self._factorise(means, covariances, dof)
        skew = self.whiteners @ (covariances - covariances.swapaxes(1, 2))
        if not np.abs(skew @ self.whiteners.swapaxes(1, 2)).max() < 1e-3:
            raise InputError('covariances must be symmetric')

    @classmethod
    def trusted(cls, means: Array, covariances: Array, dof: float | None) -> 'Gaussians':
        """Skip the checks, which would be a third of a small EM step."""
        gaussians = cls.__new__(cls)
        gaussians._factorise(means, covariances, dof)
        return gaussians

    def _factorise(self, means: Array, covariances: Array, dof: float | None) -> None:
        self.means, self.covariances, self.dof = means, covariances, dof
        self.n, self.n_features = _, d = means.shape
        try:
            self.factors = np.linalg.cholesky(covariances)
        except np.linalg.LinAlgError:
            raise InputError('covariances must be positive definite') from None
        self.whiteners = np.linalg.inv(self.factors)
        if dof is None:
            peak = -d / 2 * math.log(2 * math.pi)
        else:
            peak = math.lgamma((dof + d) / 2) - math.lgamma(dof / 2)
            peak -= d / 2 * math.log(dof * math.pi)
        self.log_peaks = peak - np.log(self.factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        self._marginals: dict[bytes, Gaussians] = {}

    @cached_property
    def stacked(self) -> tuple[Array, Array, Array]:
        """(matrix, offset, sums), with squared distances `(x @ matrix - offset)**2 @ sums`."""
        matrix = np.ascontiguousarray(self.whiteners.reshape(-1, self.n_features).T)
        offset = (self.whiteners @ self.means[:, :, None]).ravel()
        return matrix, offset, np.repeat(np.eye(self.n), self.n_features, axis=0)

    def marginal(self, features: Any) -> 'Gaussians':
        """The densities of those features alone, given as indices."""
        key = np.asarray(features, dtype=int).tobytes()
        if key not in self._marginals:
            covariances = self.covariances[:, features][:, :, features]
            self._marginals[key] = Gaussians(self.means[:, features], covariances, self.dof)
        return self._marginals[key]

    def squared_distances(self, rows: Array) -> Array:
        """Squared Mahalanobis distances, (n_rows, n)."""
        if len(rows) > BLOCK_ROWS:
            blocks = range(0, len(rows), BLOCK_ROWS)
            return np.concatenate(
                [self.squared_distances(rows[i : i + BLOCK_ROWS]) for i in blocks]
            )
        matrix, offset, sums = self.stacked
        white = rows.dot(matrix)
        white -= offset
        white *= white
        return white.dot(sums)

    def log_falloff(self, squared_distances: Array) -> Array:
        """How far the log density lies under its peak at those distances."""
        if self.dof is None:
            return -0.5 * squared_distances
        return -0.5 * (self.dof + self.n_features) * np.log1p(squared_distances / self.dof)

    def log_densities(self, rows: Any) -> Array:
        """Log densities, (n_rows, n). Features that are not finite are integrated out."""
        rows = as_rows(rows, self.n_features)
        known = np.abs(rows) < 1e100
        if np.count_nonzero(known) == known.size:
            return self.log_falloff(self.squared_distances(rows)) + self.log_peaks
        result = np.zeros((len(rows), self.n))
        whole = known.all(axis=1)
        result[whole] = self.log_densities(rows[whole])
        for pattern in np.unique(known[~whole & known.any(axis=1)], axis=0):
            alike = (known == pattern).all(axis=1)
            marginal = self.marginal(np.flatnonzero(pattern))
            result[alike] = marginal.log_densities(rows[alike][:, pattern])
        return result


def variance_floor(rows: Array, share: float = 1e-6) -> Array:
    """A least variance for each feature, as a share of the feature's own.

    It follows the units. Empty space between clusters does not count as spread, so clusters that
    lie far apart keep their true widths.
    """
    sample = np.sort(rows[:: max(len(rows) // 1000, 1)].T, axis=1)
    scales = []
    for column, spread in zip(sample, sample.std(axis=1)):
        gaps = column[1:] - column[:-1]
        gaps = np.sort(gaps[gaps > 0])
        occupied = gaps[len(gaps) // 2] * len(gaps) if len(gaps) else 0.0
        scales.append(min(occupied, spread) or abs(column[0]) or 1.0)
    return share * np.square(scales)


def floored(covariances: Array, floor: Array, diagonal: bool = False) -> Array:
    """The likeliest covariances that are nowhere narrower than `floor`, so EM still climbs."""
    if diagonal:
        variances = np.maximum(covariances.diagonal(axis1=1, axis2=2), floor)
        return variances[:, :, None] * np.eye(len(floor))
    try:
        np.linalg.cholesky(covariances - np.diag(floor))
    except np.linalg.LinAlgError:
        units = np.sqrt(np.outer(floor, floor))
        values, axes = np.linalg.eigh(covariances / units)
        values = np.maximum(values, np.maximum(1, 1e-14 * values[:, -1:]))
        raised = (axes * values[:, None]) @ axes.swapaxes(1, 2)
        return (raised + raised.swapaxes(1, 2)) / 2 * units
    return covariances


def fit_groups(groups: list[Array], floor: Array, diagonal: bool = False) -> Gaussians:
    """One Gaussian for each group of rows."""
    means = np.array([group.mean(axis=0) for group in groups])
    offsets = [group - mean for group, mean in zip(groups, means)]
    covariances = np.array([offset.T @ offset / len(offset) for offset in offsets])
    return Gaussians(means, floored(covariances, floor, diagonal))
