"""Gaussian mixtures, mixture regression and hidden Markov models.

Arrays are float64 with time first. A row that holds NaN is a missing reading.
"""

from .gaussians import Gaussians, variance_floor
from .hmm import ForwardFilter, Hmm
from .hmm_training import HmmFit, baum_welch, count_hmm
from .mixture import Mixture, MixtureFit, fit_mixture, refine_mixture, select_mixture
from .regression import Regression
from .semi_markov import SemiMarkov, SemiMarkovFilter

__all__ = [
    'ForwardFilter',
    'Gaussians',
    'Hmm',
    'HmmFit',
    'Mixture',
    'MixtureFit',
    'Regression',
    'SemiMarkov',
    'SemiMarkovFilter',
    'baum_welch',
    'count_hmm',
    'fit_mixture',
    'refine_mixture',
    'select_mixture',
    'variance_floor',
]
