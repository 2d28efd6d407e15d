"""An anomaly model, and its file."""

from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..model_file import ModelFile, Section, Signature
from ..models import Hmm
from ..models.arrays import Array
from .prediction import Predictor

# The worst miss is taken to grow with this power of the time watched. Gaussian noise gives about
# 0.05, and contact has heavier tails.
TAIL_EXPONENT = 0.075


@dataclass(frozen=True)
class AnomalyModel(ModelFile):
    """A predictor, and how far it missed on `held_out_s` of normal runs that it had not seen.

    `deviations` and `worst` are by regime and test. `repeats_s` is how long a healthy sensor may
    repeat itself in each regime, as a quiet one does, or one with a dead band.
    """

    kind = 'anomaly'

    signature: Signature
    predictor: Predictor
    regime_names: tuple[str, ...]
    deviations: Array
    worst: Array
    repeats_s: Array
    held_out_s: float
    notes: tuple[str, ...] = ()

    def limits(self, false_alarms_per_hour: float) -> Array:
        """The misses to expect only that often, by regime and test."""
        return self.worst * (3600 / false_alarms_per_hour / self.held_out_s) ** TAIL_EXPONENT

    def entries(self) -> dict[str, Any]:
        predictor, regimes = self.predictor, self.predictor.regimes
        return {
            'notes': self.notes,
            **self.signature.entries(),
            'bounds': predictor.bounds,
            'ranges': predictor.ranges,
            'held_out_s': self.held_out_s,
            'regimes': self.regime_names,
            'repeats_s': self.repeats_s,
            'start': regimes.start,
            'transitions': regimes.transitions,
            'dof': regimes.emissions.dof,
            'means': regimes.emissions.means,
            'covariances': regimes.emissions.covariances,
            'dynamics': predictor.dynamics,
            'deviations': self.deviations,
            'worst': self.worst,
        }

    @classmethod
    def read(cls, file: Section) -> 'AnomalyModel':
        signature = Signature.read(file)
        d = len(signature.features)
        emissions = file.gaussians(d, file.number('dof', 0.1, 1e5, optional=True))
        n = emissions.n
        names, bounds = file.texts('regimes', n, distinct=False), file.array('bounds', 2, d)
        dynamics = file.array('dynamics', n, d, 2 * d + 1)
        if len(names) != n:
            raise InputError(f'regimes must be {n} names')
        if (bounds[0] > bounds[1]).any():
            raise InputError('bounds must be the lowest values, then the highest')
        regimes = Hmm(file.take('start'), file.take('transitions'), emissions)
        return cls(
            signature,
            Predictor(
                signature.features, bounds, file.array('ranges', d, low=1e-30), regimes, dynamics
            ),
            names,
            file.array('deviations', n, 3 * d + 1, low=1e-30),
            file.array('worst', n, 3 * d + 1, low=1e-30),
            file.array('repeats_s', n, low=0),
            file.number('held_out_s', 0.1, 1e9),
            file.texts('notes', 100, distinct=False),
        )
