"""The kinds of contact model that training tries, and how each is fitted to labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models import Gaussians, Mixture, fit_mixture, variance_floor
from ..models.arrays import Array
from ..models.hmm_training import UNLABELLED
from ..models.mixture import rows_needed
from ..signals.samples import TWIST, WRENCH, Readings
from .model import Expert, Sequencing

ROWS_PER_STATE = 1200
LEAST_DURATION_SPREAD = 0.5


@dataclass(frozen=True)
class Recipe:
    """Features, components for each state, tails, and a least width as a share of the data's."""

    features: tuple[str, ...]
    n_components: int
    dof: float | None
    least_width: float

    @property
    def uses_torque(self) -> bool:
        """Whether a torque is among the features."""
        return bool(set(self.features) & set(WRENCH[3:]))

    def __str__(self) -> str:
        kind = 'Gaussian' if self.dof is None else 'heavy-tailed'
        kind = 'wide, ' * (self.least_width > 0.1) + kind
        parts = f'{self.n_components} {kind} component{"s" * (self.n_components > 1)}'
        return f'{parts} a state on {" ".join(self.features)}'


@dataclass(frozen=True)
class Order:
    """Whether durations are explicit, and the chance of a change that no recording showed."""

    durations: bool
    unseen: float


ORDERS = [Order(durations, unseen) for unseen in (1e-3, 1e-7) for durations in (False, True)]


def recipes(readings: Sequence[Readings], motion: bool, features: Sequence[str]) -> list[Recipe]:
    """The candidates: each set of features in each shape."""
    if features:
        feature_sets = [tuple(features)]
    else:
        forces = np.concatenate([run.select(WRENCH[:3]) for run in readings])
        main = WRENCH[int(np.nanstd(forces, axis=0).argmax())]
        feature_sets = [
            (main, 'vz'),
            (main, f'{main}_trend', 'vz'),
            (main, 'vz', 'side_speed'),
            (main, f'{main}_trend', 'vz', 'side_speed'),
            ('force', 'force_trend', 'slip_speed'),
            WRENCH[:3] + TWIST[:3],
            WRENCH + TWIST[:3],
            WRENCH + TWIST[:3] + tuple(f'{name}_mean' for name in TWIST[:3]),
        ]
        if not motion:
            feature_sets = [(main, f'{main}_trend'), WRENCH[:3], WRENCH, (*WRENCH, 'force_trend')]
    shapes = [(1, 4.0, 0.25), (3, 4.0, 0.25), (1, None, 0.02), (3, 4.0, 0.02)]
    return [Recipe(names, *shape) for names in feature_sets for shape in shapes]


def width_floor(rows: Array, share: float) -> Array:
    """Least variances: a share of the width of each feature's bulk, which outliers do not move."""
    rows = rows[:: max(len(rows) // 5000, 1)]
    low, high = np.quantile(rows, [0.05, 0.95], axis=0)
    return np.maximum((share * (high - low) / 3.3) ** 2, variance_floor(rows, 1e-8))


def fit_expert(recipe: Recipe, groups: list[Array], rows: Array) -> Expert:
    """Fit a mixture to each state's group of rows. `rows` are a sample of all of them."""
    floor, mixtures = width_floor(rows, recipe.least_width), []
    for state, own in enumerate(groups):
        own = own[:: -(-len(own) // ROWS_PER_STATE)] if len(own) else rows
        k = min(recipe.n_components, len(own) // (2 * rows_needed(1, rows.shape[1])))
        if k:
            rng = np.random.default_rng(state)
            fit = fit_mixture(
                own, k, rng, n_starts=1, dof=recipe.dof, floor=floor, max_iterations=8
            )
            mixtures.append(fit.mixture)
        else:  # Too brief for a covariance of its own.
            spread = np.diag(own.var(axis=0) + width_floor(rows, 0.25))
            mixtures.append(Mixture([1], Gaussians([own.mean(axis=0)], [spread], recipe.dof)))
    return Expert(recipe.features, mixtures)


def stretches(states: Array) -> tuple[Array, Array]:
    """The first index of each run of equal values, and its length."""
    starts = np.flatnonzero(np.r_[True, states[1:] != states[:-1]])
    return starts, np.diff(np.r_[starts, len(states)])


def fit_sequencing(labels: Sequence[Array], n: int, rate_hz: float, order: Order) -> Sequencing:
    """Count changes of state, and time the stretches whose both ends were seen.

    So neither a recording's first state nor idle time teaches a duration.
    """
    counts, start = np.zeros((n, n)), np.zeros(n)
    lengths: list[list[float]] = [[] for _ in range(n)]
    for states in labels:
        firsts, sizes = stretches(states)
        visits = states[firsts]
        seen = visits[visits != UNLABELLED]
        start[seen[:1]] += 1
        np.add.at(counts, (seen[:-1], seen[1:]), 1)
        for i in range(1, len(visits) - 1):
            if UNLABELLED not in visits[i - 1 : i + 2]:
                lengths[visits[i]].append(sizes[i] / rate_hz)
    np.fill_diagonal(counts, 0)
    start /= start.sum()
    left = counts.sum(axis=1, keepdims=True)
    # A state that was never left is rarely left, and then for one that recordings start in.
    successors = (np.where(left > 0, counts / np.maximum(left, 1), start) + order.unseen) * (
        1 - np.eye(n)
    )
    usual = float(np.mean([length for each in lengths for length in each] or [2.0]))
    seconds, spreads = np.where(left[:, 0] > 0, usual, 10 * usual), np.zeros(n)
    for state, each in enumerate(lengths):
        if order.durations and len(each) > 1:
            seconds[state] = np.exp(np.mean(np.log(each)))
            spreads[state] = max(float(np.std(np.log(each), ddof=1)), LEAST_DURATION_SPREAD)
        elif each:
            seconds[state] = np.mean(each)
    start = (start + 1e-4) / (1 + n * 1e-4)
    return Sequencing(start, successors / successors.sum(axis=1, keepdims=True), seconds, spreads)
