"""The model for an arm that nobody has trained on, from a few physical figures."""

import numpy as np

from ..model_file import Signature
from ..models import Gaussians, Mixture
from ..settings.parameters import ContactSettings
from ..signals.samples import Frames
from .model import Calibration, ContactModel, Expert, Sequencing

STATES = ('approaching', 'contact', 'sliding')
FEATURES = ('force', 'slip_speed')


def physical_model(settings: ContactSettings, with_motion: bool = True) -> ContactModel:
    """Free, touching, or touching and slipping. Without motion there is no sliding.

    Force and speed are capped at a light touch and a slow slide, so that harder and faster are
    simply more of the same. In free space any speed is as likely as another.
    """
    force, speed = settings.contact_force_n, settings.sliding_speed_m_s
    force_sd = max(settings.force_noise_n, force / 6)
    speed_sd = max(settings.speed_noise_m_s, speed / 6)
    rest = min(1.25 * settings.speed_noise_m_s, speed / 4)  # The length of pure noise is not zero.
    free = min(1.6 * settings.force_noise_n, force / 4)
    means = [[[free, rest], [free, speed]], [[force, rest]], [[force, speed]]]
    n, d = (3, 2) if with_motion else (2, 1)
    covariance = np.diag([force_sd**2, speed_sd**2][:d])
    mixtures = [
        Mixture(np.full(len(m), 1 / len(m)), Gaussians(np.array(m)[:, :d], [covariance] * len(m)))
        for m in means[:n]
    ]
    sequencing = Sequencing(np.full(n, 1 / n), (1 - np.eye(n)) / (n - 1), np.ones(n), np.zeros(n))
    return ContactModel(
        Signature(FEATURES[:d], settings.rate_hz, Frames()),
        STATES[:n],
        [Expert(FEATURES[:d], mixtures)],
        sequencing,
        calibration=Calibration(doubt=0.01),
        ceilings=np.array([force, speed][:d]),
    )
