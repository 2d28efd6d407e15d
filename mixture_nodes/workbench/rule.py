"""The alternative to a model: a few thresholds and a debounce, tuned to labelled readings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.arrays import Array

DEBOUNCES = (1, 2, 3, 5, 10, 20, 40)
QUANTILES = np.linspace(0.01, 0.99, 99)


@dataclass(frozen=True)
class Rule:
    """Each branch in words, the readings that a change must last, and the resulting states."""

    branches: list[str]
    debounce: int
    states: list[Array]


def tune_rule(
    runs: list[Array], truths: list[Array], features: Sequence[str], states: Sequence[str]
) -> Rule:
    """Grow a decision tree with one leaf more than there are states. Truth is -1 where unknown."""
    rows, truth = np.nan_to_num(np.concatenate(runs)), np.concatenate(truths)
    leaves: list[tuple[Array, list[str]]] = [(np.ones(len(rows), dtype=bool), [])]
    for _ in states:
        splits = [
            _best_split(rows[mask & (truth >= 0)], truth[mask & (truth >= 0)]) for mask, _ in leaves
        ]
        leaf = max(range(len(leaves)), key=lambda index: splits[index][0])
        gain, column, threshold = splits[leaf]
        if gain < 1e-9:
            break
        (mask, tests), below = leaves[leaf], rows[:, column] <= threshold
        leaves[leaf : leaf + 1] = [
            (mask & side, [*tests, f'{features[column]} {sign} {threshold:.3g}'])
            for side, sign in ((below, '<='), (~below, '>'))
        ]
    raw, branches = np.zeros(len(rows), dtype=int), []
    for mask, tests in leaves:
        raw[mask] = state = int(np.bincount(truth[mask & (truth >= 0)]).argmax())
        branches.append(f'{states[state]} if {" and ".join(tests) or "anything"}')
    pieces = np.split(raw, np.cumsum([len(run) for run in runs])[:-1])

    def cost(guesses: list[Array]) -> int:
        switches = sum(np.count_nonzero(np.diff(own)) for own in guesses)
        return int(((np.concatenate(guesses) != truth) & (truth >= 0)).sum() + switches)

    options = [Rule(branches, n, [_debounced(own, n) for own in pieces]) for n in DEBOUNCES]
    return min(options, key=lambda rule: cost(rule.states))


def _best_split(rows: Array, truth: Array) -> tuple[float, int, float]:
    """The greatest fall in Gini impurity, and the column and threshold that give it."""

    def purity(counts: Array) -> Array:
        return (counts**2).sum(axis=-1) / np.maximum(counts.sum(axis=-1), 1)

    best, totals = (0.0, 0, 0.0), np.bincount(truth)
    for column, values in enumerate(rows.T):
        thresholds = np.quantile(values, QUANTILES)
        sorted_by_state = (np.sort(values[truth == state]) for state in range(len(totals)))
        below = np.column_stack([own.searchsorted(thresholds, 'right') for own in sorted_by_state])
        gains = purity(below) + purity(totals - below) - purity(totals)
        best = max(best, (float(gains.max()), column, float(thresholds[gains.argmax()])))
    return best


def _debounced(states: Array, count: int) -> Array:
    rows = np.arange(len(states))
    since = np.maximum.accumulate(rows * np.r_[True, states[1:] != states[:-1]])
    return states[np.maximum.accumulate(rows * (rows - since + 1 >= count))]
