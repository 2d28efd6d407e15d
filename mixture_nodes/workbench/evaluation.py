"""Scores models on held-out recordings. Results are plain dictionaries, ready for JSON."""

from typing import Any

import numpy as np

from ..anomaly.monitor import AnomalyMonitor
from ..contact.model import UNKNOWN
from ..contact.recipes import stretches
from ..contact.selection import log_loss
from ..contact.tracker import ContactTracker, evidence_of, segment
from ..errors import InputError
from ..models.arrays import Array
from ..recordings.runs import Runs
from ..signals.features import Features
from ..signals.rotations import norm, pose_offset
from ..signals.samples import TWIST, WRENCH
from ..trajectory.adaptation import bent
from ..trajectory.alignment import align
from ..trajectory.model import TrajectoryModel
from .rule import tune_rule

FAULT_LABELS = ('fault', 'anomaly')
RULE_AS_GOOD = 0.002  # Within this error, and with no more switches.


def score_states(guesses: list[Array], truths: list[Array], rate_hz: float) -> dict[str, Any]:
    """Error, switches and the delay of changes. A negative truth is unlabelled."""
    wrong, switches, delays, missed = 0, 0, [], 0
    for guess, truth in zip(guesses, truths):
        known = truth >= 0
        wrong += int((guess != truth)[known].sum())
        switches += int(np.count_nonzero(np.diff(guess[known])))
        for first, size in list(zip(*stretches(truth)))[1:]:
            if truth[first] >= 0 and truth[first - 1] >= 0:
                right = guess[first : first + size] == truth[first]
                delays += [right.argmax() / rate_hz] * bool(right.any())
                missed += not right.any()
    return {
        'error_percent': 100 * wrong / sum(int((truth >= 0).sum()) for truth in truths),
        'switches': switches,
        'median_delay_ms': 1000 * float(np.median(delays)) if delays else None,
        'missed_changes': missed,
    }


def evaluate_contact(tracker: ContactTracker, runs: Runs) -> dict[str, Any]:
    """The forward algorithm and Viterbi, beside each reading alone and a threshold rule."""
    model, rate_hz = tracker.model, tracker.settings.rate_hz
    states = (*model.states, UNKNOWN)
    index = {'': -1, **{name: state for state, name in enumerate(states)}}
    named = {name for own in runs.labels for name in own} - {''}
    if not named or named - set(index):
        raise InputError(
            f'the recordings are labelled {", ".join(sorted(named)) or "nowhere"}, '
            f'and the model has {", ".join(model.states)}; '
            'label them with those, starting from mixture segment'
        )

    def indices(names: Any) -> Array:
        return np.array([index[name] for name in names])

    truths = [indices(own) for own in runs.labels]
    live = [tracker.step(run) for run in runs.readings]
    features = [*WRENCH, 'force'] * runs.needs.wrench + [
        *TWIST[:3],
        'speed',
        'side_speed',
    ] * runs.needs.motion
    features += runs.needs.extra
    rule = tune_rule(
        [Features(features, rate_hz)(run) for run in runs.readings], truths, features, model.states
    )
    guesses = {
        'forward': [indices(own.states) for own in live],
        'viterbi': [indices(segment(model, run)) for run in runs.readings],
        'each_reading_alone': [evidence_of(model, run).argmax(axis=1) for run in runs.readings],
        'threshold_rule': rule.states,
    }
    methods = {name: score_states(own, truths, rate_hz) for name, own in guesses.items()}
    known = np.concatenate(truths) >= 0
    truth, chances = (
        np.concatenate(truths)[known],
        np.concatenate([own.state_probs for own in live])[known],
    )
    for name in 'forward', 'viterbi':
        confusion = np.zeros((len(model.states), len(states)), dtype=int)
        np.add.at(confusion, (truth, np.concatenate(guesses[name])[known]), 1)
        methods[name]['confusion'] = {
            t: dict(zip(states, row)) for t, row in zip(states, confusion.tolist())
        }
    sureness, right = chances.max(axis=1), chances.argmax(axis=1) == truth
    gaps = np.bincount(np.minimum(sureness * 10, 9).astype(int), sureness - right)
    ours, theirs = methods['forward'], methods['threshold_rule']
    return {
        'methods': methods,
        'true_switches': score_states(truths, truths, rate_hz)['switches'],
        'log_loss': log_loss(chances, truth),
        'calibration_error_percent': 100 * float(np.abs(gaps).sum()) / len(truth),
        'rule': {'branches': rule.branches, 'debounce_s': rule.debounce / rate_hz},
        'rule_is_as_good': theirs['error_percent'] <= ours['error_percent'] + 100 * RULE_AS_GOOD
        and theirs['switches'] <= ours['switches'],
    }


def evaluate_anomaly(monitor: AnomalyMonitor, runs: Runs) -> dict[str, Any]:
    """Alarms that start outside intervals labelled as faults, and the delay of those inside."""
    rate_hz, normal, delays, n_faults, false_alarms = monitor.settings.rate_hz, 0, [], 0, []
    for name, run, labels in zip(runs.names, runs.readings, runs.labels):
        monitor.reset()
        answers, faulty = monitor.step(run), np.isin(labels, FAULT_LABELS)
        alarm = np.array(answers.anomalous)
        normal += int((~faulty & run.ok).sum())
        false_alarms += [
            {'recording': name, 'at_s': int(row) / rate_hz, 'reason': answers.reasons[row]}
            for row in stretches(alarm)[0]
            if alarm[row] and not faulty[row]
        ]
        for first, size in zip(*stretches(faulty)):
            flagged = (alarm | ~run.ok)[first : first + size]
            n_faults += bool(faulty[first])
            delays += [flagged.argmax() / rate_hz] * bool(faulty[first] and flagged.any())
    return {
        'normal_s': normal / rate_hz,
        'false_alarms': false_alarms,
        'false_alarms_per_hour': len(false_alarms) * 3600 * rate_hz / max(normal, 1),
        'faults': n_faults,
        'missed_faults': n_faults - len(delays),
        'median_delay_ms': 1000 * float(np.median(delays)) if delays else None,
    }


def evaluate_trajectory(model: TrajectoryModel, runs: Runs) -> dict[str, Any]:
    """Compare the path with new demonstrations at equal shares of the way."""
    path, errors, bent_errors, inside, turns = model.path, [], [], [], []
    oriented = model.orientations is not None and runs.has_orientation
    for name, run in zip(runs.names, runs.readings):
        poses = align(run, name).poses
        offsets = pose_offset(path.poses, poses)
        errors.append(_rms(offsets[:, :3]))
        turns.append(_rms(offsets[:, 3:]))
        bent_errors.append(_rms((poses - bent(path, poses[0], poses[-1]))[:, :3]))
        inside.append(np.abs(offsets[:, :3]) <= 2 * path.deviations[:, :3])
    return {
        'error_mm': 1000 * float(np.mean(errors)),
        'error_given_both_ends_mm': 1000 * float(np.mean(bent_errors)),
        'turn_error_rad': float(np.mean(turns)) if oriented else None,
        'inside_2sd_percent': 100 * float(np.mean(inside)),
    }


def _rms(vectors: Array) -> float:
    return float(np.sqrt(np.mean(norm(vectors) ** 2)))
