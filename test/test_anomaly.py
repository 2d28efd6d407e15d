import re

import numpy as np
import pytest
from synthetic import readings_of, saved, wiping_table

from mixture_nodes.anomaly.monitor import AnomalyMonitor
from mixture_nodes.settings.parameters import AnomalySettings
from mixture_nodes.signals.samples import WRENCH

ONSET_S, ONSET = 2.4, 120


def faulty(fault):
    table = wiping_table(9)
    since = (table.time - ONSET_S).clip(lower=0).to_numpy()
    if fault == 'bump':
        table['fy'] += 9 * np.sin(np.pi * np.minimum(since / 0.2, 1))
    elif fault == 'drift':
        table['fy'] -= 2 * since
    elif fault == 'lost':
        table.loc[since > 0, ['fx', 'fz']] *= 0.02
    elif fault == 'frozen':
        table.loc[since > 0, list(WRENCH)] = table.loc[480, list(WRENCH)].to_numpy(float)
    return table


@pytest.fixture
def watch(trained, tmp_path):
    def run(table, model=trained / 'anomaly.yaml', **values):
        monitor = AnomalyMonitor(AnomalySettings(model=str(model), **values))
        return monitor.step(readings_of(saved(table, tmp_path / 'run.csv'), needs=monitor.needs))

    return run


def test_normal_runs_raise_no_alarm(watch):
    assert not any(any(watch(wiping_table(seed)).anomalous) for seed in range(10, 20))


@pytest.mark.parametrize(
    ('fault', 'within_s', 'reason'),
    [
        ('bump', 0.06, r'fy [\d.]+ N above expected while sliding'),
        ('drift', 1.0, r'fy .* below expected'),
        ('lost', 0.06, 'while sliding'),
        ('frozen', 0.3, 'frozen'),
    ],
)
def test_faults_are_caught_and_named(fault, within_s, reason, watch):
    result = watch(faulty(fault))
    first = result.anomalous.index(True)
    assert 0 < first - ONSET <= within_s * 50
    assert re.search(reason, result.reasons[first])
    assert result.scores[first] > result.thresholds[first]
    np.testing.assert_allclose(result.shares.sum(axis=1), 1)
    assert not reason.startswith('fy') or result.shares[first].argmax() == 1


def test_an_alarm_clears_once_unless_latched(watch):
    assert np.count_nonzero(np.diff(watch(faulty('bump')).anomalous)) == 2
    assert all(watch(faulty('bump'), latch=True).anomalous[ONSET + 4 :])


def test_a_larger_budget_lowers_the_thresholds(watch):
    strict, loose = (watch(wiping_table(9), false_alarms_per_hour=rate) for rate in (0.01, 100))
    assert (loose.thresholds < strict.thresholds).all()


@pytest.mark.parametrize('sensor', ['dead band', 'quiet', 'slow'])
def test_a_healthy_sensor_that_repeats_is_not_frozen(sensor, mixture, watch, tmp_path):
    def sensed(seed):
        table = wiping_table(seed)
        wrench = table[list(WRENCH)]
        table[list(WRENCH)] = {
            'dead band': wrench - wrench.clip(-2, 2),
            'quiet': (wrench.ewm(span=30).mean() + 1).round(0),
            'slow': wrench.where(wrench.index.to_series() % 20 == 0, axis=0).ffill(),
        }[sensor]
        return table

    paths = [saved(sensed(seed), tmp_path / f'{seed}.csv') for seed in range(6)]
    mixture('train', 'anomaly', *paths, '-o', tmp_path / 'm.yaml')
    assert not any('frozen' in reason for reason in watch(sensed(9), tmp_path / 'm.yaml').reasons)
