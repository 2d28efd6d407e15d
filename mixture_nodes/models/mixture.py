"""Gaussian mixtures, fitted by expectation maximisation (Dempster, Laird and Rubin, 1977)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..errors import InputError
from .arrays import Array, as_rows, log, probabilities, softmax, usable_rows
from .gaussians import Gaussians, fit_groups, floored, variance_floor
from .moments import Moments, blocks, has_converged


class Mixture:
    """Weights, (n_components,), and the `Gaussians` that they weigh."""

    def __init__(self, weights: Any, components: Gaussians) -> None:
        self.weights = probabilities('weights', weights, (components.n,))
        self.components = components

    def log_density(self, rows: Any) -> Array:
        """The log density at each row, (n_rows,)."""
        return softmax(self.components.log_densities(rows) + log(self.weights))

    def responsibilities(self, rows: Any) -> Array:
        """The chance that each row came from each component, (n_rows, n_components)."""
        joint = self.components.log_densities(rows) + log(self.weights)
        softmax(joint)
        return joint

    def sample(self, n_rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw rows, and the component that each came from."""
        parts = self.components
        labels = rng.choice(parts.n, size=n_rows, p=self.weights / self.weights.sum())
        noise = rng.standard_normal((n_rows, parts.n_features))
        if parts.dof is not None:
            noise /= np.sqrt(rng.chisquare(parts.dof, (n_rows, 1)) / parts.dof)
        return parts.means[labels] + np.einsum('nij,nj->ni', parts.factors[labels], noise), labels


@dataclass(frozen=True)
class MixtureFit:
    """A fitted mixture. `history` runs from the start's log-likelihood to this mixture's."""

    mixture: Mixture
    history: list[float]
    converged: bool
    n_rows: int
    diagonal: bool
    ignored_rows: int = 0  # Missing or wild.

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        k, d = self.mixture.components.means.shape
        n_parameters = k * (1 + d + (d if self.diagonal else d * (d + 1) // 2)) - 1
        return n_parameters * float(np.log(self.n_rows)) - 2 * self.history[-1]


def refine_mixture(
    rows: Any,
    start: Mixture,
    *,
    diagonal: bool = False,
    floor: Array | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 300,
) -> MixtureFit:
    """Run EM from `start` until the relative gain falls under `tolerance`.

    `floor` is each feature's least variance; the default is `variance_floor(rows)`.
    """
    rows, ignored = _enough_rows(rows, start.components.n, start.components.n_features, diagonal)
    floor = variance_floor(rows) if floor is None else floor
    fit = _climb(rows, start, diagonal, floor, tolerance, max_iterations)
    return replace(fit, ignored_rows=ignored)


def fit_mixture(
    rows: Any,
    n_components: int,
    rng: np.random.Generator,
    *,
    n_starts: int = 4,
    diagonal: bool = False,
    dof: float | None = None,
    floor: Array | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 300,
) -> MixtureFit:
    """Run EM from several k-means++ starts, and keep the likeliest. `dof` gives heavy tails."""
    rows, ignored = _enough_rows(rows, n_components, None, diagonal)
    floor = variance_floor(rows) if floor is None else floor
    fits = []
    for _ in range(n_starts if n_components > 1 else 1):
        labels = _k_means(rows, n_components, rng)
        groups = [rows[labels == k] for k in range(n_components)]
        shares = np.array([len(group) or 1e-3 for group in groups])
        parts = fit_groups([group if len(group) else rows for group in groups], floor, diagonal)
        start = Mixture(shares / shares.sum(), Gaussians(parts.means, parts.covariances, dof))
        fits.append(_climb(rows, start, diagonal, floor, tolerance, max_iterations))
    return replace(max(fits, key=lambda fit: fit.history[-1]), ignored_rows=ignored)


def select_mixture(
    rows: Any,
    candidates: Iterable[int],
    rng: np.random.Generator,
    *,
    criterion: Literal['bic', 'held_out'] = 'bic',
    **options: Any,
) -> tuple[MixtureFit, dict[int, float]]:
    """Choose the number of components, by BIC or by five-fold held-out likelihood.

    Returns the chosen fit and each candidate's cost. `options` go to `fit_mixture`.
    """
    rows = as_rows(rows)
    if criterion == 'bic':
        fits = {k: fit_mixture(rows, k, rng, **options) for k in candidates}
        return min(fits.values(), key=lambda fit: fit.bic), {k: f.bic for k, f in fits.items()}
    if criterion != 'held_out':
        raise InputError(f'the criterion must be bic or held_out, not {criterion}')
    usable = rows[usable_rows(rows)]
    folds = rng.permutation(len(usable)) % 5
    costs = dict.fromkeys(candidates, 0.0)
    for k in costs:
        for fold in range(5):
            mixture = fit_mixture(usable[folds != fold], k, rng, **options).mixture
            costs[k] -= float(mixture.log_density(usable[folds == fold]).sum())
    return fit_mixture(rows, min(costs, key=costs.__getitem__), rng, **options), costs


def rows_needed(n_components: int, n_features: int, diagonal: bool = False) -> int:
    """The fewest rows that give every component a covariance, with one to spare."""
    return n_components * (3 if diagonal else n_features + 2)


def _enough_rows(rows: Any, k: int, n_features: int | None, diagonal: bool) -> tuple[Array, int]:
    rows = as_rows(rows, n_features)
    usable = usable_rows(rows)
    count, needed = int(usable.sum()), rows_needed(k, rows.shape[1], diagonal)
    if k < 1:
        raise InputError('a mixture needs at least one component')
    if count < needed:
        raise InputError(
            f'{k} components of {rows.shape[1]} features need at least {needed} rows, and there '
            f'are {count}; give more rows or ask for fewer components'
        )
    return rows if count == len(rows) else rows[usable], len(rows) - count


def _climb(
    rows: Array, start: Mixture, diagonal: bool, floor: Array, tolerance: float, limit: int
) -> MixtureFit:
    columns = np.ascontiguousarray(rows.T)
    weights, parts = start.weights, start.components
    parts = Gaussians.trusted(parts.means, floored(parts.covariances, floor, diagonal), parts.dof)
    history: list[float] = []
    while True:
        moments, total = Moments(parts, np.log(weights + 1e-300)), 0.0
        for block in blocks(*rows.shape):
            products = moments.products(columns[:, block])
            joint = moments.log_densities(products)
            total += float(softmax(joint, axis=0).sum())
            moments.add(products, joint)
        history.append(total)
        converged = has_converged(history, tolerance, len(rows))
        if converged or len(history) > limit:
            return MixtureFit(Mixture(weights, parts), history, converged, len(rows), diagonal)
        weights, parts = moments.counts / len(rows), moments.estimate(floor, diagonal)


def _k_means(rows: Array, k: int, rng: np.random.Generator) -> Array:
    """Label rows by k-means from greedy k-means++ seeds (Arthur and Vassilvitskii, 2007)."""
    spread = rows.std(axis=0)
    varies = spread > 1e-12 * np.abs(rows[0])
    points = (rows - rows.mean(axis=0)) / np.where(varies, spread, np.inf)
    centres = points[rng.integers(len(points), size=1)]
    nearest = np.square(points - centres).sum(axis=1)
    for _ in range(k - 1):
        tried = points[np.searchsorted(np.cumsum(nearest), rng.random(3) * nearest.sum() * 0.999)]
        options = [np.minimum(nearest, np.square(points - seed).sum(axis=1)) for seed in tried]
        best = int(np.argmin([option.sum() for option in options]))
        centres, nearest = np.vstack([centres, tried[best]]), options[best]
    for _ in range(5):
        labels = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        sums = np.column_stack([np.bincount(labels, column, k) for column in points.T])
        counts = np.bincount(labels, minlength=k)[:, None]
        centres = np.where(counts > 0, sums / np.maximum(counts, 1), centres)
    return labels
