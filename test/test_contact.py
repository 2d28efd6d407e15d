import json

import numpy as np
import pandas as pd
import pytest
from synthetic import readings_of, saved, wiping_table

from mixture_nodes.contact.model import ContactModel
from mixture_nodes.contact.tracker import ContactTracker
from mixture_nodes.errors import InputError
from mixture_nodes.settings.parameters import ContactSettings


@pytest.fixture
def error_of(mixture, trained):
    def error(*model):
        scores = json.loads(mixture('evaluate', trained / 'held_out.csv', *model, '--json'))
        return scores['contact']['methods']['forward']['error_percent']

    return error


def test_trained_and_untrained_trackers_follow_a_wipe(error_of, trained):
    assert error_of('--contact', trained / 'contact.yaml') < 2.5
    assert error_of() < 3


@pytest.mark.parametrize('labels', ['none', 'a few', 'one recording'])
def test_training_needs_few_labels_or_none(labels, mixture, error_of, tmp_path):
    for seed in range(1 if labels == 'one recording' else 4):
        table = wiping_table(seed)
        if labels != 'one recording':
            shown = (seed == 0) & (labels == 'a few') & (table.time % 0.7 < 0.15)
            table['state'] = table.state.where(shown)
        saved(table, tmp_path / f'{seed}.csv')
    printed = mixture('train', 'contact', tmp_path, '-o', tmp_path / 'm.yaml')
    assert ('Baum-Welch' if labels != 'one recording' else 'blocks of time') in printed
    assert error_of('--contact', tmp_path / 'm.yaml') < 4


def test_the_same_input_gives_the_same_model(mixture, trained, tmp_path):
    for kind in 'contact', 'anomaly', 'trajectory':
        mixture('train', kind, trained / 'runs', '-o', tmp_path / 'm.yaml')
        assert (tmp_path / 'm.yaml').read_text() == (trained / f'{kind}.yaml').read_text()


def test_steps_are_causal_and_idle_time_changes_nothing(trained, tmp_path):
    settings, table = ContactSettings(model=str(trained / 'contact.yaml')), wiping_table(9)
    readings = readings_of(saved(table, tmp_path / 'a.csv'))
    whole, tracker = ContactTracker(settings).step(readings), ContactTracker(settings)
    object.__setattr__(readings, 'restarted', False)
    singly = [tracker.step(readings[i : i + 1]).state_probs for i in range(len(readings))]
    np.testing.assert_allclose(np.vstack(singly), whole.state_probs, atol=1e-12)
    idle = table.iloc[np.arange(4000) % 100].assign(
        time=np.arange(-4000, 0) / 200, y=table.y[0], z=table.z[0]
    )
    late = ContactTracker(settings).step(
        readings_of(saved(pd.concat([idle, table]), tmp_path / 'b.csv'))
    )
    assert late.states[1000:] == whole.states


def test_bad_input_is_unknown_and_the_tracker_recovers(tmp_path):
    table = wiping_table(1)
    table.loc[table.time.between(2.5, 2.7), 'fz'] = np.nan
    table.loc[table.time == 3, 'fx'] = 400
    contacts = ContactTracker(ContactSettings()).step(readings_of(saved(table, tmp_path / 'a.csv')))
    assert set(contacts.states[125:136]) == {'unknown'}
    np.testing.assert_allclose(contacts.state_probs[125:136], 1 / 3)
    assert set(contacts.states[139:148] + contacts.states[153:170]) == {'sliding'}
    assert contacts.times_in_state[135] == pytest.approx(0.2)


def test_durations_are_learned_where_they_help(mixture, tmp_path):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        states = np.arange(24).repeat(rng.integers(45, 56, 24)) % 2
        columns = {
            'time': np.arange(len(states)) / 50,
            'level': states + rng.normal(0, 1.5, len(states)),
        }
        saved(
            pd.DataFrame(columns).assign(state=np.array(['a', 'b'])[states]),
            tmp_path / f'{seed}.csv',
        )
    assert 'explicit durations' in mixture(
        'train', 'contact', tmp_path, '-p', 'features:=[level]', '-o', tmp_path / 'm.yaml'
    )
    np.testing.assert_allclose(
        ContactModel.load(tmp_path / 'm.yaml').sequencing.durations_s, 1, atol=0.05
    )


def test_mismatches_and_poor_labels_are_errors(mixture, trained, tmp_path):
    with pytest.raises(InputError, match='trained at 50 Hz'):
        ContactTracker(ContactSettings(model=str(trained / 'contact.yaml'), rate_hz=100))
    table = wiping_table(0)
    table.loc[400:404, 'state'] = 'slidng'
    with pytest.raises(InputError, match='slidng has 2 readings'):
        mixture('train', 'contact', saved(table, tmp_path / 'a.csv'), '-o', tmp_path / 'm.yaml')
    assert not (tmp_path / 'm.yaml').exists()
