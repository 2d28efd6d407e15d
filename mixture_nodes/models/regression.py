"""Gaussian mixture regression (Ghahramani and Jordan, 1994)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .arrays import Array, as_rows, checked, log, log_sums
from .gaussians import Gaussians
from .mixture import Mixture


class Prediction(NamedTuple):
    """Mean, (..., n_outputs), and covariance, (..., n_outputs, n_outputs)."""

    mean: Array
    covariance: Array


class Conditional:
    """Each Gaussian's distribution of the `outputs`, given the `inputs`.

    The means are `intercepts + slopes @ x`. The `covariances` do not depend on x.
    """

    def __init__(self, joint: Gaussians, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        given, asked = list(inputs), list(outputs)
        features = set(given + asked)
        in_range = features <= set(range(joint.n_features))
        if not (given and asked and in_range and len(features) == len(given + asked)):
            raise InputError(f'inputs and outputs must be distinct and under {joint.n_features}')
        self.inputs = joint.marginal(given)
        # In the Cholesky factor with inputs first, the outputs' block is their conditional factor.
        factors, split = joint.marginal(given + asked).factors, len(given)
        self.slopes = factors[:, split:, :split] @ self.inputs.whiteners
        explained = (self.slopes @ self.inputs.means[:, :, None])[:, :, 0]
        self.intercepts = joint.means[:, asked] - explained
        self.covariances = factors[:, split:, split:] @ factors[:, split:, split:].swapaxes(1, 2)


class Regression:
    """Predicts some of a mixture's features from others, given as indices.

    A query is clamped to `bounds`, (lowest, highest) of each input, since far from the data the
    mean would be wild and its spread tiny. The default is three deviations past the components.
    """

    def __init__(
        self, mixture: Mixture, inputs: Sequence[int], outputs: Sequence[int], bounds: Any = None
    ) -> None:
        if mixture.components.dof is not None:
            raise InputError('regression needs Gaussian components, not heavy tails')
        parts = Conditional(mixture.components, inputs, outputs)
        given = parts.inputs
        if bounds is None:
            reach = 3 * np.sqrt(given.covariances.diagonal(axis1=1, axis2=2))
            bounds = (given.means - reach).min(axis=0), (given.means + reach).max(axis=0)
        self.low, self.high = checked('bounds', bounds, (2, given.n_features))
        self._shape = n, d = parts.intercepts.shape
        matrix, offset, sums = given.stacked
        self._split = len(offset)
        self._matrix = np.hstack([matrix, parts.slopes.reshape(-1, given.n_features).T])
        self._offset = np.concatenate([-offset, parts.intercepts.ravel()])
        self._sums = -0.5 * sums
        self._log_peaks = given.log_peaks + log(mixture.weights)
        self._covariances = parts.covariances.reshape(n, d * d)
        self._ranges = list(zip(self.low.tolist(), self.high.tolist()))

    def predict(self, inputs: Any) -> Prediction:
        """Predict at one query, (n_inputs,), or at many, (n_queries, n_inputs)."""
        query = np.asarray(inputs, dtype=float)
        single = query.shape == self.low.shape
        query = query if single else as_rows(query, len(self.low))
        # For one query, each NumPy call costs more than its arithmetic.
        if not (single and all([a <= x <= b for x, (a, b) in zip(query.tolist(), self._ranges)])):  # noqa: C419
            query = np.minimum(np.maximum(query, self.low), self.high)
        linear = query.dot(self._matrix)
        linear += self._offset
        weights = np.square(linear[..., : self._split]).dot(self._sums)
        weights += self._log_peaks
        weights = np.exp(weights - log_sums(weights, -1, None, None, not single))
        means = linear[..., self._split :].reshape(query.shape[:-1] + self._shape)
        product, row = (np.ndarray.dot, weights) if single else (np.matmul, weights[:, None])
        mean = product(row, means)
        means -= mean
        covariance = product(means.swapaxes(-1, -2) * row, means)
        covariance += weights.dot(self._covariances).reshape(covariance.shape)
        return Prediction(mean if single else mean[:, 0], covariance)
