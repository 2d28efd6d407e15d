"""Four small problems for the library. Run this file to see their figures."""

import numpy as np

from mixture_nodes.models import (
    Gaussians,
    Hmm,
    Mixture,
    Regression,
    fit_mixture,
    select_mixture,
)


def box_weights(rng: np.random.Generator) -> np.ndarray:
    """70 light boxes and 50 heavy ones, in grams."""
    return np.r_[rng.normal(410, 28, 70), rng.normal(505, 28, 50)]


def boxes(seed: int) -> dict[str, float]:
    """Two kinds of box, told apart by weight."""
    rng = np.random.default_rng(seed)
    mixture = fit_mixture(box_weights(rng), 2, rng).mixture
    light, heavy = np.sort(mixture.components.means[:, 0])
    between = np.linspace(light, heavy, 1000)
    even = between[np.abs(mixture.responsibilities(between)[:, 0] - 0.5).argmin()]
    return {'light_g': light, 'heavy_g': heavy, 'even_chance_g': even}


def tray_points(rng: np.random.Generator) -> np.ndarray:
    """200 places where a part was found, in centimetres."""
    heaps = Gaussians([[10, 12], [17, 24], [22, 10]], [2.0**2 * np.eye(2)] * 3)
    return Mixture([0.4, 0.3, 0.3], heaps).sample(200, rng)[0]


def tray(seed: int) -> dict[str, float]:
    """How many heaps are on the tray?"""
    rng = np.random.default_rng(seed)
    mixture = select_mixture(tray_points(rng), range(1, 7), rng)[0].mixture
    return {'heaps': mixture.components.n, 'largest_share': mixture.weights.max()}


def cup(seed: int) -> dict[str, float]:
    """One smooth lift from five shaky ones."""
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, 60)
    shape = 26 * (3 * time**2 - 2 * time**3)
    lifts = [
        shape * rng.normal(1, 0.03) + rng.normal(0, 0.6) + rng.normal(0, 0.7, 60) for _ in range(5)
    ]
    rows = np.column_stack([np.tile(time, 5), np.concatenate(lifts)])
    mean, covariance = Regression(fit_mixture(rows, 5, rng).mixture, [0], [1]).predict(time)
    return {
        'lift_cm': mean[-1, 0] - mean[0, 0],
        'spread_cm': np.sqrt(covariance).mean(),
        'roughness_cm': np.diff(mean[:, 0], 2).std(),
    }


WIPING = Hmm(
    start=[1, 0, 0],
    transitions=[[0.984, 0.016, 0], [0, 0.980, 0.020], [0.012, 0, 0.988]],
    # Force in N and sideways speed in mm/s, when approaching, in contact and sliding.
    emissions=Gaussians([[0, 0], [5, 0], [4.5, 16]], [np.diag([1.8, 7.0]) ** 2] * 3),
)


def wiping(seed: int) -> dict[str, float]:
    """A minute at 50 Hz: each reading judged alone, and by the forward algorithm."""
    readings, truth = WIPING.sample(3000, np.random.default_rng(seed))
    alone = WIPING.emissions.log_densities(readings).argmax(axis=1)
    forward = WIPING.filter(readings).state_probs.argmax(axis=1)
    return {
        'alone_wrong_%': 100 * np.mean(alone != truth),
        'forward_wrong_%': 100 * np.mean(forward != truth),
        'true_switches': np.count_nonzero(np.diff(truth)),
        'alone_switches': np.count_nonzero(np.diff(alone)),
        'forward_switches': np.count_nonzero(np.diff(forward)),
    }


if __name__ == '__main__':
    for example in boxes, tray, cup, wiping:
        results = [example(seed) for seed in range(200)]
        for name in results[0]:
            low, median, high = np.percentile([result[name] for result in results], [5, 50, 95])
            print(f'{example.__name__} {name}: {median:.3g} ({low:.3g} to {high:.3g})')
