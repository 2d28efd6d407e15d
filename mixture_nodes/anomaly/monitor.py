"""The anomaly monitor's step, the same live and offline."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from ..settings.parameters import AnomalySettings
from ..signals.features import Features, unit_of
from ..signals.samples import AT_REPEATED, Readings
from .model import AnomalyModel
from .prediction import TESTS, Comparison

CLEAR_BELOW = 0.8  # Of the threshold.


class Anomalies(NamedTuple):
    """For each reading. The score and threshold are those of the test that is nearest to firing.

    `shares` is by reading and feature.
    """

    anomalous: list[bool]
    scores: Array
    thresholds: Array
    reasons: list[str]
    shares: Array


class AnomalyMonitor:
    """Owns the alarm."""

    def __init__(self, settings: AnomalySettings, model: AnomalyModel | None = None) -> None:
        if model is None and not settings.model:
            raise InputError('anomaly_monitor needs a model; make one with mixture train anomaly')
        self.model = model = model or AnomalyModel.load(settings.model)
        self.settings = settings
        self.needs = replace(model.signature.needs(settings.rate_hz), frozen_is_invalid=False)
        self.features = model.signature.features
        self._features = Features(model.signature.features, settings.rate_hz)
        self._comparison = Comparison(model.predictor, settings.rate_hz)
        self._limits = model.limits(settings.false_alarms_per_hour)
        self._frozen_after = np.maximum(model.repeats_s, settings.frozen_after_s or np.inf)
        self._tests = np.arange(self._limits.shape[1])
        self._forces = np.isin(np.arange(len(self.features)), model.predictor.forces)
        self._calm = 0
        self.reason = ''  # Not empty while the alarm is on.

    def forget(self) -> None:
        """Forget the past readings, as after a tare. The alarm stays."""
        self._features.reset()
        self._comparison.reset()

    def reset(self) -> None:
        """End the alarm too."""
        self.forget()
        self.reason = ''

    def step(self, readings: Readings) -> Anomalies:
        """Take the next readings. One that is not OK scores zero and leaves the alarm as it is."""
        if readings.restarted:
            self.forget()
        n, d = len(readings), len(self.features)
        misses, regimes, before = self._comparison.step(self._features(readings))
        if any(readings.reasons):
            misses[~readings.ok] = 0
        limits = self._limits[regimes, self._tests]
        ratios = np.abs(misses) / limits
        rows, tests = np.arange(n), ratios.argmax(axis=1)
        worst = ratios[rows, tests]
        thresholds = limits[rows, tests] / self.model.deviations[regimes[rows, tests], tests]
        shares = np.maximum(
            ratios[:, :-1].reshape(n, -1, d).max(axis=1), ratios[:, -1:] * self._forces
        )
        shares = shares * shares + 1e-12
        stuck = readings.values[:, AT_REPEATED] / self._frozen_after[regimes[:, d]]
        worst = np.where(stuck > 1, np.maximum(worst, stuck), worst)

        reasons = []
        for row, (ratio, frozen) in enumerate(zip(worst.tolist(), (stuck > 1).tolist())):
            if frozen and (not self.reason or not self.settings.latch):
                self.reason = 'the wrench is frozen'
            elif ratio > 1 and not self.reason:
                self.reason = self._explain(ratios[row], misses[row], before[row])
            self._calm = self._calm + 1 if ratio < CLEAR_BELOW and not readings.reasons[row] else 0
            if (
                self._calm > self.settings.clear_after_s * self.settings.rate_hz
                and not self.settings.latch
            ):
                self.reason = ''
            reasons.append(self.reason)
        shares /= shares.sum(axis=1, keepdims=True)
        return Anomalies(list(map(bool, reasons)), worst * thresholds, thresholds, reasons, shares)

    def _explain(self, ratios: Array, misses: Array, regime: int) -> str:
        during = f'while {self.model.regime_names[regime]}'
        if ratios[-1] > 1:
            return f'the force fell by {1 - np.exp(misses[-1]):.0%} {during}'
        test, feature = divmod(int(ratios.argmax()), len(self.features))
        name, miss = self.features[feature], misses[ratios.argmax()]
        size = f'{float(f"{abs(miss):.2g}"):g} {unit_of(name)}'.strip()
        drifted = 'drifted ' * (TESTS[test] == 'slow')
        return f'{name} {drifted}{size} {"above" if miss > 0 else "below"} expected {during}'
