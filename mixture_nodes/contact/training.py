"""Training a contact model from whatever labels the recordings have."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..model_file import MAX_STATES
from ..models.hmm_training import UNLABELLED
from ..recordings.runs import Progress, Runs
from ..settings.parameters import ContactSettings
from .model import ContactModel
from .selection import Selection
from .unlabelled import fill_labels, learn_physical_states

LEAST_READINGS = 5
LEAST_SECONDS = 1.0


def train_contact(
    runs: Runs, settings: ContactSettings, progress: Progress = lambda _: None
) -> ContactModel:
    """The same recordings always give the same model."""
    if sum(int(run.ok.sum()) for run in runs.readings) < LEAST_SECONDS * settings.rate_hz:
        raise InputError(f'training needs at least {LEAST_SECONDS:g} s of usable readings')
    named = [np.where(run.ok, own, '') for run, own in zip(runs.readings, runs.labels)]
    counts = Counter(name for own in named for name in own if name)
    if not counts:
        if settings.features:
            raise InputError('features can be chosen only with labels; add some, or drop features')
        return learn_physical_states(runs, settings)
    states = tuple(counts)
    if not 2 <= len(states) <= MAX_STATES:
        raise InputError(
            f'the labels name {len(states)} states ({", ".join(states[:5]):.100}); '
            f'label from 2 to {MAX_STATES}, or none at all'
        )
    for name, count in counts.items():
        if count < LEAST_READINGS:
            raise InputError(
                f'the state {name} has {count} readings and needs {LEAST_READINGS}; '
                'check its spelling, or label more of it'
            )
    index = {'': UNLABELLED, **{name: state for state, name in enumerate(states)}}
    truth = [np.array([index[name] for name in own]) for own in named]
    labels = truth
    notes: tuple[str, ...] = ()
    thorough = [own for own in truth if (own != UNLABELLED).mean() > 0.5]
    if len({state for own in thorough for state in own.tolist()} - {UNLABELLED}) < len(states):
        labels = fill_labels(runs, truth, len(states), settings)
        notes = ('Baum-Welch labelled the rest; the error above counts only your labels.',)
    selection = Selection(runs, labels, truth, states, settings.rate_hz, settings.features)
    model = selection.best(progress)
    return replace(model, notes=model.notes + notes)
