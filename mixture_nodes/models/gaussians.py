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
        self.means = checked('means', means, (None, None))
        self.n, self.n_features = n, d = self.means.shape
        self.covariances = checked('covariances', covariances, (n, d, d))
        self.dof = dof
        if dof is not None and not 0 < dof < 1e6:
            raise InputError('the degrees of freedom must lie between 0 and a million')
        try:
            self.factors = np.linalg.cholesky(self.covariances)
        except np.linalg.LinAlgError:
            raise InputError('covariances must be positive definite') from None
        self.whiteners = np.linalg.inv(self.factors)
        skew = self.whiteners @ (self.covariances - self.covariances.swapaxes(1, 2))
        if not np.abs(skew @ self.whiteners.swapaxes(1, 2)).max() < 1e-3:
            raise InputError('covariances must be symmetric')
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
        white = rows @ matrix
        white -= offset
        white *= white
        return white @ sums

    def log_falloff(self, squared_distances: Array) -> Array:
        """How far the log density lies under its peak at those distances."""
        if self.dof is None:
            return -0.5 * squared_distances
        return -0.5 * (self.dof + self.n_features) * np.log1p(squared_distances / self.dof)

    def log_densities(self, rows: Any) -> Array:
        """Log densities, (n_rows, n). Features that are not finite are integrated out."""
        rows = as_rows(rows, self.n_features)
        known = np.abs(rows) < 1e100
        if known.all():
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
    scales = []
    for column in rows[:: max(len(rows) // 2000, 1)].T:
        gaps = np.diff(np.unique(column))
        occupied = np.median(gaps) * len(gaps) if len(gaps) else 0.0
        scales.append(min(occupied, column.std()) or abs(column[0]) or 1.0)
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
