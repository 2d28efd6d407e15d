"""Log loss and path adaptation on real recordings, beside the textbook recipe.

Run it as `python -m bench.real_data FOLDER`. The folder's cases.json lists, for each kind of model
and each case, folds of `train` and `test` recordings.
"""

import json
import sys
from pathlib import Path

import numpy as np

from mixture_nodes.contact.selection import log_loss
from mixture_nodes.contact.tracker import ContactTracker
from mixture_nodes.contact.training import train_contact
from mixture_nodes.models import count_hmm
from mixture_nodes.recordings import open_recording
from mixture_nodes.recordings.runs import Runs, load_runs
from mixture_nodes.settings.parameters import ContactSettings, TrajectorySettings
from mixture_nodes.signals.pipeline import Needs
from mixture_nodes.signals.samples import TWIST, WRENCH
from mixture_nodes.trajectory.training import train_trajectory
from mixture_nodes.workbench.evaluation import evaluate_trajectory

from .common import row, table

folder = Path(sys.argv[1])
cases = json.loads((folder / 'cases.json').read_text())


def loaded(fold: dict, needs: Needs) -> list[Runs]:
    return [
        load_runs([open_recording(folder / name) for name in fold[part]], needs)
        for part in ('train', 'test')
    ]


table('Case', 'Log loss', 'Textbook')
for case, folds in cases['contact'].items():
    losses, counts = [], []
    for train, test in (loaded(fold, Needs(wrench=True, motion=True)) for fold in folds):
        model = train_contact(train, ContactSettings())
        index = {'': -1, **{name: state for state, name in enumerate(model.states)}}
        labels, truths = (
            [np.array([index[name] for name in own]) for own in runs.labels]
            for runs in (train, test)
        )
        textbook = count_hmm(
            [run.select(WRENCH + TWIST[:3]) for run in train.readings],
            labels,
            len(model.states),
            pseudocount=1e-3,
        )
        for run, truth in zip(test.readings, truths):
            answers = (
                ContactTracker(ContactSettings(), model).step(run),
                textbook.filter(run.select(WRENCH + TWIST[:3])),
            )
            losses.append(
                [log_loss(own.state_probs[truth >= 0], truth[truth >= 0]) for own in answers]
            )
            counts.append((truth >= 0).sum())
    row(case, *(f'{loss:.3f}' for loss in np.average(losses, axis=0, weights=counts)))

table('Case', 'Fall in error, given both ends')
for case, folds in cases['trajectory'].items():
    pairs = (loaded(fold, Needs(motion=True)) for fold in folds)
    scores = [
        evaluate_trajectory(train_trajectory(train, TrajectorySettings()), test)
        for train, test in pairs
    ]
    plain, bent = (
        np.mean([own[key] for own in scores]) for key in ('error_mm', 'error_given_both_ends_mm')
    )
    row(case, f'{1 - bent / plain:.0%}')
