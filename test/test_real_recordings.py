"""Holds the figures of docs/figures.md on public recordings, where those are at hand."""

import json

import pytest


@pytest.fixture
def score(mixture, data, tmp_path):
    def run(kind, case):
        for fold in json.loads((data / 'cases.json').read_text())[kind][case]:
            mixture(
                'train', kind, *(data / name for name in fold['train']), '-o', tmp_path / 'm.yaml'
            )
            tests = (data / name for name in fold['test'])
            yield json.loads(
                mixture('evaluate', *tests, f'--{kind}', tmp_path / 'm.yaml', '--json')
            )[kind]

    return run


@pytest.mark.parametrize(
    ('case', 'error', 'switches'), [('snap A to B', 6.4, 37), ('snap B', 0.55, 14)]
)
def test_contact(case, error, switches, score):
    forward = next(score('contact', case))['methods']['forward']
    assert forward['error_percent'] <= error and forward['switches'] <= switches


def test_no_false_alarms(score):
    assert next(score('anomaly', 'snap B'))['false_alarms'] == []


def test_a_sensor_that_really_was_stuck(mixture, data, tmp_path):
    mixture(
        'train',
        'anomaly',
        *(data / f'wiping/rim{i}.csv' for i in (1, 2, 6)),
        '-o',
        tmp_path / 'm.yaml',
    )
    lines = mixture(
        'replay', data / 'wiping/rim5.csv', '--anomaly', tmp_path / 'm.yaml'
    ).splitlines()
    assert sum('frozen' in line for line in lines) > 0.8 * len(lines)
    assert mixture('replay', data / 'wiping/rim5.csv').count('invalid,unknown') > 0.4 * len(lines)


def test_stroke(score):
    folds = list(score('trajectory', 'stroke'))
    assert sum(fold['error_mm'] for fold in folds) / 6 < 7
    assert 93 < sum(fold['inside_2sd_percent'] for fold in folds) / 6 < 98
