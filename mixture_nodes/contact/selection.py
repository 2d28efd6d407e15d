"""Chooses a contact model by cross-validation, and calibrates it on the held-out readings.

Which single recipe wins is largely luck, so the best few pool their evidence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..model_file import Signature
from ..models import SemiMarkovFilter, count_hmm
from ..models.arrays import Array
from ..models.hmm_training import UNLABELLED
from ..recordings.runs import Progress, Runs
from ..signals.features import Features
from ..signals.samples import TWIST, WRENCH
from .folds import Piece, hold_out, pieces
from .model import Calibration, ContactModel, Expert
from .recipes import ORDERS, Order, fit_expert, fit_sequencing, recipes
from .variation import JUDGING_COPIES, TRAINING_COPIES, varied_features

N_EXPERTS = 4
EVIDENCE_WEIGHTS = np.array([0.2, 0.5, 1.0])
# The recording as it is counts as much as all its varied copies.
COPY_SHARES = np.r_[0.5, np.full(len(JUDGING_COPIES) - 1, 0.5 / (len(JUDGING_COPIES) - 1))]
SWITCH_COST = 5  # A needless switch is as bad as this many wrong readings.
# The error that torques must save. They change with where a part is touched, which blocks of one
# recording cannot show.
TORQUE_HANDICAP = {'recordings': 0.005, 'blocks of time': 0.03}
NEAR_TIE = 0.15  # The share by which a less plain order of states must be better.

Judged = tuple[Array, Array]  # True states, and probabilities by (reading, pool, copy, state).


@dataclass(frozen=True)
class Fold:
    """The labels left to train on, those that teach the order, and the held-out pieces.

    Each piece's `evidence` is by (reading, recipe, copy, state).
    """

    labels: list[Array]
    in_order: list[Array]
    pieces: list[Piece]
    evidence: list[Array]


def log_loss(state_probs: Array, truth: Array) -> float:
    """The mean surprise at the true states in nats, with no chance counted as under 1e-6."""
    return abs(float(np.log(np.maximum(state_probs[np.arange(len(truth)), truth], 1e-6)).mean()))


class Selection:
    """Tries every recipe. `labels` train; `truth`, the labels that the user gave, judge."""

    def __init__(
        self,
        runs: Runs,
        labels: list[Array],
        truth: list[Array],
        states: tuple[str, ...],
        rate_hz: float,
        features: Sequence[str],
    ) -> None:
        self.runs, self.labels, self.truth, self.states = runs, labels, truth, states
        self.rate_hz = rate_hz
        self.recipes = recipes(runs.readings, runs.needs.motion, features)
        self.textbook = tuple(features) or WRENCH + TWIST[:3] * runs.needs.motion
        self.names = _union([self.textbook, *(recipe.features for recipe in self.recipes)])
        rng, computed = np.random.default_rng(0), Features(self.names, rate_hz)
        self.copies = [varied_features(run, computed, rng) for run in runs.readings]

    def best(self, progress: Progress) -> ContactModel:
        """The chosen model, fitted to everything."""
        masks, across = hold_out(self.labels, self.truth, len(self.states))
        folds = []
        for hidden in masks:
            folds.append(self._fold(hidden, across == 'recordings'))
            progress(0.6 * len(folds) / len(masks))

        # A pool gives each recipe's evidence a weight. First, each recipe alone at each weight.
        alone = np.kron(np.eye(len(self.recipes)), EVIDENCE_WEIGHTS[:, None])
        costs = _costs(self._judged(folds, alone, ORDERS[0])).reshape(len(self.recipes), -1)
        ranks = costs.min(axis=1) + [TORQUE_HANDICAP[across] * r.uses_torque for r in self.recipes]
        chosen = np.argsort(ranks, kind='stable')[: N_EXPERTS if len(ranks) > N_EXPERTS else 2]
        pool = np.zeros(len(self.recipes))
        pool[chosen] = EVIDENCE_WEIGHTS[costs[chosen].argmin(axis=1)] / len(chosen)
        trials: list[list[Judged]] = []
        for order in ORDERS:
            progress(0.7 + 0.3 * len(trials) / len(ORDERS))
            trials.append(list(self._judged(folds, pool[None], order)))
        costs = np.array([_costs(iter(trial))[0] for trial in trials])
        simplest = int(np.argmax(costs <= costs.min() * (1 + NEAR_TIE) + 1e-4))
        order = ORDERS[simplest]

        truth = np.concatenate([own for own, _ in trials[simplest]])
        state_probs = np.concatenate([probs[:, 0] for _, probs in trials[simplest]])
        calibration = _calibrate(state_probs, truth)
        ours = calibration(state_probs[:, 0])
        theirs = np.concatenate([each for fold in folds for each in self._textbook(fold)])
        experts = [
            Expert(expert.features, expert.mixtures, float(weight))
            for expert, weight in zip(self._fit(chosen, self.labels), pool[chosen])
        ]
        notes = (
            f'Cross-validation across {across} chose '
            f'{"explicit" if order.durations else "geometric"} durations, and pooled:',
            *(f'- {self.recipes[i]}, weight {e.weight:.2g}' for i, e in zip(chosen, experts)),
            f'Expect about {_error(ours, truth):.1%} wrong, with a log loss of '
            f'{log_loss(ours, truth):.3f}. One Gaussian a state, the textbook recipe, gives '
            f'{_error(theirs, truth):.1%} and {log_loss(theirs, truth):.3f}.',
        )
        names = _union([expert.features for expert in experts])
        signature = Signature(names, self.rate_hz, self.runs.needs.frames)
        sequencing = fit_sequencing(self.labels, len(self.states), self.rate_hz, order)
        return ContactModel(signature, self.states, experts, sequencing, calibration, notes=notes)

    def _columns(self, features: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in features]

    def _fit(self, chosen: Sequence[int] | Array, labels: list[Array]) -> list[Expert]:
        rows = np.concatenate([copies[copy] for copies in self.copies for copy in TRAINING_COPIES])
        states = np.concatenate([own for own in labels for _ in TRAINING_COPIES])
        complete = np.isfinite(rows).all(axis=1)
        groups = [rows[complete & (states == state)] for state in range(len(self.states))]
        everything = rows[complete][:: max(complete.sum() // 5000, 1)]
        experts = []
        for recipe in (self.recipes[index] for index in chosen):
            columns = self._columns(recipe.features)
            experts.append(
                fit_expert(recipe, [g[:, columns] for g in groups], everything[:, columns])
            )
        return experts

    def _fold(self, hidden: list[Array], whole_recordings: bool) -> Fold:
        labels = [np.where(mask, UNLABELLED, own) for own, mask in zip(self.labels, hidden)]
        scored = [np.where(mask, own, UNLABELLED) for own, mask in zip(self.truth, hidden)]
        experts, held_out, evidence = (
            self._fit(range(len(self.recipes)), labels),
            pieces(scored),
            [],
        )
        for piece in held_out:
            rows = self.copies[piece.run][JUDGING_COPIES, piece.rows].swapaxes(0, 1)
            each = [e.evidence(rows.reshape(-1, len(self.names)), self.names) for e in experts]
            evidence.append(np.stack([e.reshape(*rows.shape[:2], -1) for e in each], axis=1))
            known = self.labels[piece.run][piece.rows.start]
            if piece.rows.start and known != UNLABELLED:  # The run so far would have told it.
                evidence[-1][0] = -500.0 * (np.arange(len(self.states)) != known)
        return Fold(labels, labels if whole_recordings else self.labels, held_out, evidence)

    def _judged(self, folds: list[Fold], pools: Array, order: Order) -> Iterator[Judged]:
        for fold in folds:
            sequencing = fit_sequencing(fold.in_order, len(self.states), self.rate_hz, order)
            chain = sequencing.chain(self.rate_hz)
            for piece, evidence in zip(fold.pieces, fold.evidence):
                pooled = pools @ evidence.reshape(*evidence.shape[:2], -1)
                pooled = pooled.reshape(*pooled.shape[:2], *evidence.shape[2:])
                state_probs = SemiMarkovFilter(chain, pooled.shape[1:-1]).run(pooled)
                scored = piece.truth != UNLABELLED
                yield piece.truth[scored], state_probs[scored]

    def _textbook(self, fold: Fold) -> Iterator[Array]:
        rows = [copies[0][:, self._columns(self.textbook)] for copies in self.copies]
        model = count_hmm(rows, fold.labels, len(self.states), pseudocount=1e-3)
        for piece in fold.pieces:
            yield model.filter(rows[piece.run][piece.rows]).state_probs[piece.truth != UNLABELLED]


def _union(feature_sets: list[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in feature_sets for name in names))


def _costs(judged: Iterator[Judged]) -> Array:
    """Each pool's wrong readings and needless switches, for each reading."""
    total, count = 0, 0
    for truth, state_probs in judged:
        guesses = state_probs.argmax(axis=-1)
        needless = (guesses[1:] != guesses[:-1]).sum(axis=0) - (truth[1:] != truth[:-1]).sum()
        total += (guesses != truth[:, None, None]).sum(axis=0) + SWITCH_COST * np.maximum(
            needless, 0
        )
        count += len(truth)
    return total @ COPY_SHARES / count


def _error(state_probs: Array, truth: Array) -> float:
    return float((state_probs.argmax(axis=-1) != truth).mean())


def _calibrate(state_probs: Array, truth: Array) -> Calibration:
    """The least log loss over held-out probabilities, by (reading, copy, state)."""

    def loss(option: Calibration) -> float:
        losses = [log_loss(copy, truth) for copy in option(state_probs).swapaxes(0, 1)]
        return float(losses @ COPY_SHARES)

    doubts = 0.003, 0.01, 0.03, 0.1
    return min((Calibration(t, doubt) for t in (1, 1.5, 2, 3, 5, 8) for doubt in doubts), key=loss)
