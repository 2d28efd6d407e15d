"""Which readings each round of cross-validation holds out."""

from dataclasses import dataclass

import numpy as np

from ..models.arrays import Array
from ..models.hmm_training import UNLABELLED
from .recipes import stretches

N_FOLDS = 4
PIECE_READINGS = 2500
READINGS_PER_FOLD = 4000


@dataclass(frozen=True)
class Piece:
    """Consecutive readings of one recording. `truth` is -1 wherever they are not scored."""

    run: int
    rows: slice
    truth: Array


def hold_out(labels: list[Array], truth: list[Array], n: int) -> tuple[list[list[Array]], str]:
    """For each fold, a mask for each recording; and what the folds are made of."""
    present = np.array([np.isin(np.arange(n), own) for own in labels])
    fold_of = np.arange(len(labels)) % N_FOLDS
    judged = sorted({fold for fold, own in zip(fold_of, truth) if (own != UNLABELLED).any()})
    if len(judged) > 2 and all(present[fold_of != fold].any(axis=0).all() for fold in judged):
        masks = [
            [np.full(len(own), f == fold) for f, own in zip(fold_of, labels)] for fold in judged
        ]
        return masks, 'recordings'
    # A quarter of every stretch, so that each fold still trains on each state.
    quarters = []
    for own in truth:
        firsts, sizes = stretches(own)
        quarters.append(
            (np.arange(len(own)) - firsts.repeat(sizes)) * N_FOLDS // sizes.repeat(sizes)
        )
    return [[own == fold for own in quarters] for fold in range(N_FOLDS)], 'blocks of time'


def pieces(scored: list[Array]) -> list[Piece]:
    """Enough of the held-out readings to judge by, those with the most states first."""
    found = [
        Piece(run, slice(start, start + PIECE_READINGS), truth[start : start + PIECE_READINGS])
        for run, truth in enumerate(scored)
        for start in range(0, len(truth), PIECE_READINGS)
    ]
    found = [piece for piece in found if (piece.truth != UNLABELLED).any()]
    found.sort(key=lambda piece: -len(set(piece.truth.tolist())))
    before = np.cumsum([0] + [len(piece.truth) for piece in found])
    return [piece for piece, total in zip(found, before) if total < READINGS_PER_FOLD]
