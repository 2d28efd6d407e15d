"""The contact tracker's step, the same live and offline."""

from typing import NamedTuple

import numpy as np

from ..models import SemiMarkovFilter
from ..models.arrays import Array
from ..settings.parameters import ContactSettings
from ..signals.features import Features
from ..signals.samples import Readings
from .model import UNKNOWN, ContactModel
from .physical import physical_model


class Contacts(NamedTuple):
    """For each reading: causal probabilities, the state's name, and the seconds spent in it."""

    state_probs: Array
    states: list[str]
    times_in_state: list[float]


class ContactTracker:
    """Owns the belief. With no model in `settings` or given, it uses the physical figures."""

    def __init__(self, settings: ContactSettings, model: ContactModel | None = None) -> None:
        if model is None:
            model = (
                ContactModel.load(settings.model) if settings.model else physical_model(settings)
            )
        self.model, self.needs = model, model.signature.needs(settings.rate_hz)
        self.settings = settings
        self._features = Features(model.signature.features, settings.rate_hz)
        self._filter = SemiMarkovFilter(model.chain)
        self.reset()

    def reset(self) -> None:
        """Forget every reading."""
        self._features.reset()
        self._filter.reset()
        self._state, self._since = '', 0

    def step(self, readings: Readings) -> Contacts:
        """Take the next readings. One that is not OK lets time pass, and its state is unknown."""
        if readings.restarted:
            self.reset()
        model = self.model
        state_probs = model.calibration(self._filter.run(model.evidence(self._features(readings))))
        states, times = [], []
        for row, (stamp, chances) in enumerate(zip(readings.stamps.tolist(), state_probs.tolist())):
            best = max(chances)
            state = (
                model.states[chances.index(best)]
                if best > self.settings.min_probability
                else UNKNOWN
            )
            if readings.reasons[row]:
                state, state_probs[row] = UNKNOWN, 1 / len(chances)
            if state != self._state:
                self._state, self._since = state, stamp
            states.append(state)
            times.append((stamp - self._since) / 1e9)
        return Contacts(state_probs, states, times)


def evidence_of(model: ContactModel, readings: Readings) -> Array:
    """The weighted log-likelihoods of one whole recording."""
    return model.evidence(Features(model.signature.features, model.signature.rate_hz)(readings))


def segment(model: ContactModel, readings: Readings) -> Array:
    """The likeliest names for a whole recording, by Viterbi, which is not causal."""
    names = np.array(model.states, dtype=object)[model.chain.viterbi(evidence_of(model, readings))]
    return np.where(readings.ok, names, UNKNOWN)
