"""A contact model, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..model_file import MAX_STATES, ModelFile, Section, Signature, mixture_entries
from ..models import Gaussians, Mixture, SemiMarkov
from ..models.arrays import Array, log
from ..models.semi_markov import log_normal_hazards

UNKNOWN = 'unknown'
MAX_AGES = 300


class Expert:
    """A mixture for each state over some of the features, and the weight of its evidence.

    The weight is under one because neighbouring readings, and experts, mostly repeat one another.
    """

    def __init__(
        self, features: tuple[str, ...], mixtures: list[Mixture], weight: float = 1
    ) -> None:
        self.features, self.mixtures, self.weight = features, mixtures, weight
        parts = [mixture.components for mixture in mixtures]
        means = np.concatenate([part.means for part in parts])
        self._all = Gaussians(means, np.concatenate([p.covariances for p in parts]), parts[0].dof)
        self._log_weights = log(np.concatenate([mixture.weights for mixture in mixtures]))
        self._firsts = np.cumsum([0] + [part.n for part in parts[:-1]])

    def evidence(self, rows: Array, names: Sequence[str]) -> Array:
        """Weighted log-likelihoods, (n_rows, n_states), of rows whose columns are `names`."""
        joint = self._all.log_densities(rows.take([names.index(f) for f in self.features], axis=1))
        if self._all.n > len(self.mixtures):
            joint = np.logaddexp.reduceat(joint + self._log_weights, self._firsts, axis=1)
        return self.weight * joint

    def distances(self, rows: Array, names: Sequence[str]) -> Array:
        """Each complete row's distance from the nearest component, in deviations a feature."""
        squared = self._all.squared_distances(rows[:, [names.index(f) for f in self.features]])
        return np.sqrt(squared.min(axis=1) / len(self.features))

    def entries(self) -> dict[str, Any]:
        """For the file."""
        states = [mixture_entries(mixture) for mixture in self.mixtures]
        return {
            'features': self.features,
            'weight': self.weight,
            'dof': self._all.dof,
            'states': states,
        }

    @classmethod
    def read(cls, file: Section, known: tuple[str, ...], n_states: int) -> 'Expert':
        """From the file."""
        features, dof = file.texts('features', len(known)), file.number('dof', 0.1, 1e5, True)
        if not set(features) <= set(known):
            raise InputError("an expert's features must be among the model's")
        mixtures = [part.mixture(len(features), dof) for part in file.sections('states', n_states)]
        return cls(features, mixtures, file.number('weight', 1e-4, 1))


@dataclass(frozen=True)
class Sequencing:
    """How states follow one another, in seconds.

    A `spread` of 0 makes a state's duration geometric with mean `durations_s`. Otherwise it is
    log-normal, with that median and that deviation of its logarithm.
    """

    start: Array
    successors: Array
    durations_s: Array
    spreads: Array

    def chain(self, rate_hz: float) -> SemiMarkov:
        """The same, in readings."""
        lengths = np.maximum(self.durations_s * rate_hz, 1.5)
        n_ages = int(min(2 * lengths[self.spreads > 0].max(initial=0.5), MAX_AGES))
        hazards = [
            log_normal_hazards(length, spread, n_ages) if spread else np.full(n_ages, 1 / length)
            for length, spread in zip(lengths, self.spreads)
        ]
        return SemiMarkov(self.start, self.successors, hazards)


@dataclass(frozen=True)
class Calibration:
    """Softens the filter's probabilities without changing their order."""

    temperature: float = 1.0
    doubt: float = 0.0  # The share of belief that is spread evenly.

    def __call__(self, state_probs: Array) -> Array:
        """Calibrate along the last axis."""
        softer = state_probs ** (1 / self.temperature)
        softer *= (1 - self.doubt) / softer.sum(axis=-1, keepdims=True)
        return softer + self.doubt / state_probs.shape[-1]


@dataclass(frozen=True)
class ContactModel(ModelFile):
    """A hidden semi-Markov model over named states.

    Its experts' evidence adds up. Features are capped at `ceilings`, where given. `notes` are what
    training reported.
    """

    kind = 'contact'

    signature: Signature
    states: tuple[str, ...]
    experts: list[Expert]
    sequencing: Sequencing
    calibration: Calibration = Calibration()
    ceilings: Array | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def chain(self) -> SemiMarkov:
        """The sequencing at the model's rate."""
        return self.sequencing.chain(self.signature.rate_hz)

    def capped(self, features: Array) -> Array:
        """The features as the experts see them."""
        return features if self.ceilings is None else np.minimum(features, self.ceilings)

    def evidence(self, features: Array) -> Array:
        """Weighted log-likelihoods, (n_rows, n_states)."""
        capped = self.capped(features)
        first, *rest = (expert.evidence(capped, self.signature.features) for expert in self.experts)
        return sum(rest, first)

    def entries(self) -> dict[str, Any]:
        return {
            'notes': self.notes,
            **self.signature.entries(),
            'states': self.states,
            **vars(self.sequencing),
            **vars(self.calibration),
            'ceilings': self.ceilings,
            'experts': [expert.entries() for expert in self.experts],
        }

    @classmethod
    def read(cls, file: Section) -> 'ContactModel':
        signature, states = Signature.read(file), file.texts('states', MAX_STATES)
        if UNKNOWN in states:
            raise InputError(f'no state may be called {UNKNOWN}')
        n, d = len(states), len(signature.features)
        model = cls(
            signature,
            states,
            [Expert.read(part, signature.features, n) for part in file.sections('experts', 1, 8)],
            Sequencing(
                file.array('start', n),
                file.array('successors', n, n),
                file.array('durations_s', n, low=1e-6),
                file.array('spreads', n, low=0),
            ),
            Calibration(file.number('temperature', 0.1, 100), file.number('doubt', 0, 0.9)),
            None if file.take('ceilings') is None else file.array('ceilings', d),
            file.texts('notes', 100, distinct=False),
        )
        _ = model.chain  # Checks the sequencing.
        return model
