import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import worked
from rosbags.highlevel import AnyReader
from synthetic import saved, wiping_table

from mixture_nodes.errors import InputError
from mixture_nodes.signals.samples import WRENCH


@pytest.fixture
def models(trained):
    return '--contact', trained / 'contact.yaml', '--anomaly', trained / 'anomaly.yaml'


def test_replay_writes_the_same_answers_to_a_table_and_a_bag(mixture, trained, models, tmp_path):
    for name in 'out.csv', 'bag', 'out.mcap':
        mixture('replay', trained / 'held_out.csv', *models, '-o', tmp_path / name)
    table = pd.read_csv(tmp_path / 'out.csv')
    assert (
        ' '.join(table)
        == 'time status state p_approaching p_contact p_sliding anomaly score threshold reason'
    )
    for bag in 'bag', 'out.mcap':
        with AnyReader([tmp_path / bag]) as reader:  # With no types but the bag's own.
            messages = [reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages()]
        np.testing.assert_allclose(
            [m.probabilities for m in messages[::2]], table.filter(like='p_'), atol=1e-8
        )
        np.testing.assert_allclose([m.score for m in messages[1::2]], table.score, atol=1e-5)


def test_no_command_overwrites_its_input_or_leaves_part_of_an_output(mixture, trained, tmp_path):
    run = shutil.copy(trained / 'held_out.csv', tmp_path / 'run.csv')
    (tmp_path / 'link.csv').symlink_to(run)
    for verb in ['replay'], ['segment'], ['report'], ['train', 'contact'], ['train', 'mixture']:
        with pytest.raises(InputError, match='is an input'):
            mixture(*verb, run, '-o', tmp_path / 'link.csv')
    with pytest.raises(InputError, match='no x y z'):
        mixture(
            'replay',
            saved(wiping_table(0)[['time', *WRENCH]], tmp_path / 'bad.csv'),
            '-o',
            tmp_path / 'out.csv',
        )
    assert sorted(path.name for path in tmp_path.iterdir()) == ['bad.csv', 'link.csv', 'run.csv']
    assert run.read_text() == (trained / 'held_out.csv').read_text()


def test_a_failure_is_one_sentence_and_a_status():
    result = subprocess.run(
        [sys.executable, '-m', 'mixture_nodes.cli', 'replay', 'nowhere'],
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (
        1,
        'mixture: nowhere does not exist; check the path.\n',
    )


def test_segment_writes_labels_keeps_corrections_and_cuts_steps(mixture, tmp_path):
    paths = [
        saved(wiping_table(seed).drop(columns='state'), tmp_path / f'{seed}.csv')
        for seed in range(3)
    ]
    mixture('segment', tmp_path)
    labels = tmp_path / '0.labels.csv'
    assert list(pd.read_csv(labels).state) == [
        'approaching',
        'contact',
        'sliding',
        'contact',
        'approaching',
    ]
    labels.write_text(corrected := labels.read_text().replace('contact', '../press'))
    mixture('segment', *paths, '--cut', tmp_path / 'steps')
    assert labels.read_text() == corrected and (tmp_path / 'steps/_press_2/0.csv').exists()
    assert '0.15 m long' in mixture(
        'train', 'trajectory', tmp_path / 'steps/sliding_1', '-o', tmp_path / 'm.yaml'
    )


def test_evaluate_compares_methods_and_enforces_limits(mixture, trained, models, tmp_path):
    words = (
        'evaluate',
        trained / 'held_out.csv',
        *models,
        '--trajectory',
        trained / 'trajectory.yaml',
    )
    scores = json.loads(
        mixture(*words, '--json', '--max-error-percent', 5, '--max-false-alarms-per-hour', 0)
    )
    forward = scores['contact']['methods']['forward']
    assert forward['switches'] == scores['contact']['true_switches'] == 4
    wrong = sum(
        n for true, row in forward['confusion'].items() for said, n in row.items() if said != true
    )
    assert 100 * wrong / (scores['anomaly']['normal_s'] * 50) == pytest.approx(
        forward['error_percent']
    )
    assert scores['trajectory']['error_given_both_ends_mm'] < scores['trajectory']['error_mm'] < 15
    assert 'is as good as the model' in mixture(*words, '--max-switches', 3, status=3)

    table = wiping_table(9)
    table.loc[table.time > 2.5, ['fy', 'state']] = 9, 'fault'
    scores = json.loads(
        mixture('evaluate', saved(table, tmp_path / 'a.csv'), *models[2:], '--json')
    )['anomaly']
    assert (
        scores['faults'],
        scores['missed_faults'],
        scores['false_alarms'],
        scores['median_delay_ms'],
    ) == (1, 0, [], 0)


def test_boxes_are_sorted_and_heaps_mapped(mixture, tmp_path):
    rng = np.random.default_rng(0)
    boxes = saved(
        pd.DataFrame({'id': range(120), 'Weight': worked.box_weights(rng).round()}),
        tmp_path / 'boxes.csv',
    )
    mixture('train', 'mixture', boxes, '-o', tmp_path / 'm.yaml')
    (tmp_path / 'new.csv').write_text('name,weight\n=1+1,400\n007,520\nanvil,9000\nlost,\n')
    rows = [
        line.split(',')
        for line in mixture('classify', tmp_path / 'm.yaml', tmp_path / 'new.csv').split()
    ]
    assert [row[:3:2] for row in rows[1:]] == [
        ["'=1+1", '1'],
        ['007', '2'],
        ['anvil', 'unknown'],
        ['lost', 'unknown'],
    ]
    tray = saved(pd.DataFrame(worked.tray_points(rng), columns=['x', 'y']), tmp_path / 'tray.csv')
    mixture('train', 'mixture', tray, '-o', tmp_path / 'm.yaml')
    mixture('show', tmp_path / 'm.yaml', '-o', tmp_path / 'heaps.csv')
    heaps = pd.read_csv(tmp_path / 'heaps.csv')
    assert len(heaps) == 3 and heaps.share.is_monotonic_decreasing
    np.testing.assert_allclose(
        heaps.sort_values('x')[['x', 'y']], [[10, 12], [17, 24], [22, 10]], atol=0.8
    )


@pytest.mark.parametrize('kind', ['contact', 'anomaly', 'trajectory'])
def test_show_describes_and_draws(kind, mixture, trained, tmp_path):
    assert mixture('show', trained / f'{kind}.yaml').startswith(f'Kind: {kind}')
    mixture('show', trained / f'{kind}.yaml', '-o', tmp_path / 'm.png')
    assert (tmp_path / 'm.png').read_bytes().startswith(b'\x89PNG')


def test_state_names_stay_text_in_tables(mixture, tmp_path):
    run = saved(
        wiping_table(0).replace({'sliding': '=sum(a1)', 'contact': '$\\frac$, "x"'}),
        tmp_path / 'run.csv',
    )
    mixture('train', 'contact', run, '-o', tmp_path / 'm.yaml')
    mixture('show', tmp_path / 'm.yaml', '-o', tmp_path / 'm.png')
    for verb in 'replay', 'segment':
        mixture(verb, run, '--contact', tmp_path / 'm.yaml', '-o', tmp_path / 'out.csv')
        assert set(pd.read_csv(tmp_path / 'out.csv').state) == {
            'approaching',
            "'=sum(a1)",
            '$\\frac$, "x"',
        }


@pytest.mark.parametrize(
    ('change', 'finding'),
    [
        (lambda t: t.assign(fz=t.fz + 4), 'the force at the start is 4.0 N'),
        (lambda t: t.assign(fz=t.fz + t.time), 'the sensor drifts'),
        (lambda t: t[::40], 'publish at 10 Hz or more'),
        (lambda t: t.drop(range(300, 400)), 'pauses for 0.5'),
        (lambda t: t.assign(**dict.fromkeys(WRENCH, 0.1)), 'may be frozen'),
        (lambda t: t.assign(fz=-5 * t.fz), 'unlike any state'),
        (lambda t: t.drop(columns=list(WRENCH)), 'no fx fy fz'),
    ],
)
def test_check_names_what_is_wrong(change, finding, mixture, trained, models, tmp_path):
    mixture('check', trained / 'held_out.csv', *models, '--trajectory', trained / 'trajectory.yaml')
    printed = mixture(
        'check', saved(change(wiping_table(9)), tmp_path / 'a.csv'), *models, status=3
    )
    assert any(line.startswith('WRONG') and finding in line for line in printed.splitlines()), (
        printed
    )


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_command_and_leaves_nothing(number, trained, tmp_path):
    words = 'train', 'contact', *[trained / 'runs'] * 40, '-o', tmp_path / 'm.yaml'
    with subprocess.Popen(
        [sys.executable, '-m', 'mixture_nodes.cli', *words], stderr=subprocess.PIPE
    ) as process:
        assert process.stderr.read(9) == b'\rTraining'
        process.send_signal(number)
        assert b'Traceback' not in process.communicate(timeout=20)[1]
    assert process.returncode == 128 + number and not list(tmp_path.iterdir())
