"""The models beside hmmlearn, scikit-learn and gmr, from equal starts."""

import logging
import warnings

import numpy as np
from gmr import GMM
from hmmlearn.hmm import GaussianHMM
from sklearn.mixture import GaussianMixture

from mixture_nodes.models import (
    ForwardFilter,
    Gaussians,
    Hmm,
    Mixture,
    Regression,
    baum_welch,
    refine_mixture,
)

from .common import compare, fastest

ITERATIONS = 20


def agree(ours: np.ndarray, theirs: np.ndarray, tolerance: float = 1e-7) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def random_gaussians(rng: np.random.Generator, k: int, d: int) -> Gaussians:
    roots = rng.normal(size=(k, d, d)) / d**0.5
    return Gaussians(rng.normal(0, 1.5, (k, d)), roots @ roots.swapaxes(1, 2) + 0.5 * np.eye(d))


def random_hmm(rng: np.random.Generator, k: int, d: int) -> Hmm:
    return Hmm(np.full(k, 1 / k), 0.95 * np.eye(k) + 0.05 / k, random_gaussians(rng, k, d))


def peer_hmm(model: Hmm) -> GaussianHMM:
    options = {'init_params': '', 'n_iter': ITERATIONS, 'tol': -np.inf, 'covars_prior': 0}
    peer = GaussianHMM(model.emissions.n, 'full', implementation='scaling', **options)
    peer.startprob_, peer.transmat_ = model.start.copy(), model.transitions.copy()
    peer.means_, peer.covars_ = model.emissions.means.copy(), model.emissions.covariances
    return peer


def forward_step(rng: np.random.Generator) -> None:
    model, reading = random_hmm(rng, 5, 8), rng.normal(size=8)
    tracker, peer = ForwardFilter(model), peer_hmm(model)
    agree(tracker.step(reading).state_probs, peer.predict_proba(reading[None])[0])
    theirs = fastest(lambda: peer.predict_proba(reading[None]), number=200)
    compare(
        'One forward step (8, 5)',
        fastest(lambda: tracker.step(reading), number=5000),
        'hmmlearn',
        theirs,
        50,
    )


def regression_query(rng: np.random.Generator, k: int) -> None:
    parts, query = random_gaussians(rng, k, 7), np.array([0.3])
    regression = Regression(Mixture(np.full(k, 1 / k), parts), [0], range(1, 7))
    gmm = GMM(k, np.full(k, 1 / k), parts.means, parts.covariances)
    agree(regression.predict(query).covariance, gmm.condition([0], query).to_mvn().covariance)
    theirs = fastest(lambda: gmm.condition([0], query).to_mvn(), number=50)
    compare(
        f'Regression, one query (7, {k})',
        fastest(lambda: regression.predict(query), number=5000),
        'gmr',
        theirs,
        100,
    )


def em(rng: np.random.Generator, n: int, d: int, k: int, goal: float) -> None:
    truth = Mixture(np.full(k, 1 / k), random_gaussians(rng, k, d))
    rows, eyes = truth.sample(n, rng)[0], np.array([np.eye(d)] * k)
    start = Mixture(
        truth.weights, Gaussians(truth.components.means + rng.normal(0, 0.3, (k, d)), eyes)
    )
    means = start.components.means

    def ours() -> np.ndarray:
        return refine_mixture(
            rows, start, tolerance=0, max_iterations=ITERATIONS
        ).mixture.components.means

    def sklearn() -> np.ndarray:
        inits = {'weights_init': start.weights, 'means_init': means, 'precisions_init': eyes}
        return (
            GaussianMixture(
                k, reg_covar=0, tol=0, max_iter=ITERATIONS, init_params='random_from_data', **inits
            )
            .fit(rows)
            .means_
        )

    def gmr() -> np.ndarray:
        return (
            GMM(k, start.weights.copy(), means.copy(), eyes.copy())
            .from_samples(rows, R_diff=0, n_iter=ITERATIONS)
            .means
        )

    agree(ours(), sklearn())
    repeats = 1 if n > 10**5 else 7
    theirs, name = min(
        (fastest(peer, repeats), name) for peer, name in ((sklearn, 'scikit-learn'), (gmr, 'gmr'))
    )
    compare(
        f'EM iteration {n, d, k}',
        fastest(ours, repeats + 2) / ITERATIONS,
        name,
        theirs / ITERATIONS,
        goal,
    )


def recursions(
    rng: np.random.Generator, n: int, d: int, k: int, pieces: int, goals: tuple[float, float]
) -> None:
    model = random_hmm(rng, k, d)
    rows, lengths, repeats = model.sample(n, rng)[0], [n // pieces] * pieces, 2 if n > 10**5 else 30
    recordings, peer, size = np.split(rows, pieces), peer_hmm(model), f'{n, d, k} in {pieces}'
    works = {
        'Baum-Welch iteration': (
            lambda: (
                baum_welch(
                    recordings, model, tolerance=0, max_iterations=ITERATIONS
                ).model.transitions
            ),
            lambda: peer_hmm(model).fit(rows, lengths).transmat_,
        ),
        'Smoothing': (
            lambda: np.vstack([model.smooth(own).smoothed_probs for own in recordings]),
            lambda: peer.predict_proba(rows, lengths),
        ),
        'Viterbi': (
            lambda: np.hstack([model.viterbi(own) for own in recordings]),
            lambda: peer.predict(rows, lengths),
        ),
    }
    for name, (ours, theirs) in works.items():
        agree(ours(), theirs())
        count, goal = (ITERATIONS, goals[0]) if name.startswith('Baum') else (1, goals[1])
        compare(
            f'{name} {size}',
            fastest(ours, repeats) / count,
            'hmmlearn',
            fastest(theirs, repeats) / count,
            goal,
        )


def measure() -> None:
    warnings.simplefilter('ignore')
    logging.getLogger('hmmlearn').setLevel(logging.ERROR)
    rng = np.random.default_rng(0)
    forward_step(rng)
    regression_query(rng, 8)
    regression_query(rng, 40)
    for size in (300, 2, 5, 4), (5000, 8, 12, 6), (200_000, 8, 16, 8):
        em(rng, *size)
    recursions(rng, 180_000, 8, 5, 60, (5, 2.5))
    recursions(rng, 180_000, 8, 16, 1, (5, 2.5))
    recursions(rng, 510, 2, 3, 1, (1, 1))
