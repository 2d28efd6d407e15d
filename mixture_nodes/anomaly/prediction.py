"""Predicts each reading from the past, and measures how far it misses.

A hidden Markov model follows which regime of the task the arm is in. Within a regime, four tests
look for different faults:

- sudden: a feature against its prediction from the last two readings;
- level: a feature against its prediction from the other features;
- slow: the same, averaged over half a second, so that ringing cancels and drift remains;
- drop: the logarithm of the force against that of 0.2 s ago. Free space is normal elsewhere in
  the task, so only this sees that contact was lost here.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..models import ForwardFilter, Hmm
from ..models.arrays import Array
from ..signals.features import LOOK_BACK_S
from ..signals.rotations import norm

TESTS = ('sudden', 'level', 'slow')
FORCES = ('fx', 'fy', 'fz', 'force')
SLOW_S = 0.5
QUIET_SHARE = 0.03  # Forces under this share of their range all count as none.


@dataclass(frozen=True)
class Predictor:
    """Regimes, and how features move within each.

    Features are clipped to `bounds`, (2, n_features). `dynamics`, (n_regimes, n_features,
    2 * n_features + 1), predicts from the last two readings and a one.
    """

    features: tuple[str, ...]
    bounds: Array
    ranges: Array
    regimes: Hmm
    dynamics: Array

    @cached_property
    def forces(self) -> Array:
        """The indices of the features that make up the force."""
        return np.flatnonzero([name in FORCES for name in self.features])

    @cached_property
    def from_others(self) -> Array:
        """Turns offsets from a regime's mean into each feature's miss, given the others."""
        whiteners = self.regimes.emissions.whiteners
        precisions = whiteners.swapaxes(1, 2) @ whiteners
        return precisions / precisions.diagonal(axis1=1, axis2=2)[:, :, None]


class Misses(NamedTuple):
    """Signed misses, by reading and test: each of `TESTS` for each feature, then the drop.

    `regimes` has the regime by which each test judges. `before` is that of 0.2 s earlier.
    """

    misses: Array
    regimes: Array
    before: Array


class Comparison:
    """Follows one running recording."""

    def __init__(self, predictor: Predictor, rate_hz: float) -> None:
        self.predictor = predictor
        self._filter = ForwardFilter(predictor.regimes)
        self._lag = max(round(LOOK_BACK_S * rate_hz), 2)
        self._keep = float(np.exp(-1 / (SLOW_S * rate_hz)))
        self._quiet = QUIET_SHARE * predictor.ranges[predictor.forces].max(initial=1e-9)
        self._judged_at = np.r_[np.repeat([1, 0, 0], len(predictor.features)), self._lag]
        self.reset()

    def reset(self) -> None:
        """Forget every reading."""
        self._filter.reset()
        self._rows = np.full((self._lag, len(self.predictor.features)), np.nan)
        self._regimes: Array | None = None
        self._slow = np.zeros(len(self.predictor.features))

    def step(self, features: Array) -> Misses:
        """Take the next readings' features. What cannot be predicted has a miss of zero."""
        model, lag, n, d = self.predictor, self._lag, len(features), len(self.predictor.features)
        rows = np.minimum(np.maximum(features, model.bounds[0]), model.bounds[1])
        emissions = model.regimes.emissions
        now = self._filter.run(emissions.log_densities(rows)).state_probs.argmax(axis=1)
        regimes = np.concatenate(
            [now[:1].repeat(lag) if self._regimes is None else self._regimes, now]
        )
        series = np.concatenate([self._rows, rows])
        self._rows, self._regimes = series[-lag:], regimes[-lag:]

        misses = np.empty((n, 3 * d + 1))
        past = np.concatenate([series[lag - 2 : -2], series[lag - 1 : -1], np.ones((n, 1))], axis=1)
        misses[:, :d] = (
            series[lag:] - (model.dynamics[regimes[lag - 1 : -1]] @ past[:, :, None])[:, :, 0]
        )
        offsets = rows - emissions.means[now]
        offsets[np.isnan(offsets)] = 0
        level = misses[:, d : 2 * d] = (model.from_others[now] @ offsets[:, :, None])[:, :, 0]
        for row, miss in enumerate((1 - self._keep) * level):
            self._slow = misses[row, 2 * d : -1] = self._keep * self._slow + miss
        force = np.log(norm(series[:, model.forces]) + self._quiet)
        misses[:, -1] = np.minimum(force[lag:] - force[:-lag], 0)
        misses[np.isnan(misses)] = 0
        return Misses(
            misses, regimes[np.arange(lag, lag + n)[:, None] - self._judged_at], regimes[:-lag]
        )
