import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from rig import MODELS, Driver, new_namespace, running
from synthetic import ROOT, readings_of

from mixture_nodes.action import Execute
from mixture_nodes.anomaly.monitor import AnomalyMonitor
from mixture_nodes.nodes.processes import started
from mixture_nodes.nodes.showcase import Cell, node_words
from mixture_nodes.settings.config import Overrides
from mixture_nodes.settings.parameters import AnomalySettings, SimSettings, TrajectorySettings
from mixture_nodes.signals.kinematics import Kinematics
from mixture_nodes.sim.arm import FAULTS
from mixture_nodes.sim.episodes import Arm, Episode, rehearsal, varied_settings
from mixture_nodes.trajectory.model import TrajectoryModel

CONFIG = ROOT / 'config' / 'sim.yaml'
SHIPPED = Overrides(['--params-file', str(CONFIG)])
PATH = TrajectoryModel.load(MODELS / 'trajectory.yaml')


def in_a_process(*words):
    """For `simulate`, which forks, and so must not share a process with DDS."""
    with started(*words) as process:
        assert process.wait(120) == 0


def wipe(arm, settings=None, fault=''):
    """One closed-loop run, with no ROS. Returns it, and the table's greatest force."""
    forces = []

    def script(episode):
        for target in rehearsal(PATH, settings or SHIPPED.settings(TrajectorySettings))(episode):
            if (
                fault
                and not hasattr(episode, 'fault_at')
                and ('table' in fault or target.phase > 0.5)
            ):
                episode.fault_at = arm.stamp
                arm.inject(fault)
            forces.append(arm.contact_force)
            yield target

    return Episode(arm).play(script), max(forces)


def test_the_arm_has_a_ur5es_dimensions(data):
    ours, theirs = (
        Kinematics(Arm(SimSettings()).urdf, '', 'flange'),
        Kinematics((data / 'urdf/ur5e.urdf').read_text(), '', 'tool0'),
    )
    joints = np.random.default_rng(0).uniform(-3, 3, (2, 5, 6))
    np.testing.assert_allclose(
        ours.forward(*joints)[0][:, :3], theirs.forward(*joints)[0][:, :3], atol=1e-6
    )


def flagged_stamps(episode, folder):
    episode.write(folder / 'run')
    monitor = AnomalyMonitor(
        replace(SHIPPED.settings(AnomalySettings), model=str(MODELS / 'anomaly.yaml'))
    )
    readings = readings_of(folder / 'run', monitor.settings, monitor.needs)
    return readings.stamps[np.array(monitor.step(readings).anomalous) | ~readings.ok]


@pytest.mark.parametrize('fault', FAULTS)
def test_each_fault_is_flagged(fault, tmp_path):
    episode, _ = wipe(Arm(varied_settings(77)), fault=fault)
    first = flagged_stamps(episode, tmp_path)[0]
    assert 0 < first - episode.fault_at <= (1e8 if fault == 'bump' else 6e9)


@pytest.mark.parametrize('friction', [0.3, 0.5])
@pytest.mark.parametrize('height', [-0.002, 0.002])
def test_the_extremes_of_normal_raise_no_alarm(height, friction, tmp_path):
    episode, _ = wipe(Arm(SimSettings(table_offset_m=height, friction=friction)))
    assert not len(flagged_stamps(episode, tmp_path))


def test_a_high_table_is_wiped_with_half_the_force_of_a_stiff_arm():
    shipped = SHIPPED.settings(TrajectorySettings)
    stiff = replace(shipped, min_stiffness=shipped.max_stiffness, max_spring_load=(1e3, 1e3))
    (episode, gentle), (_, hard) = (
        wipe(Arm(SimSettings(table_offset_m=0.01)), s) for s in (shipped, stiff)
    )
    assert gentle < hard / 2
    np.testing.assert_allclose(episode.arm.pose[:3], PATH.path.poses[-1, :3], atol=2e-3)


def test_the_payload_is_found_and_check_misses_it_no_more(mixture, tmp_path):
    in_a_process('simulate', '--tilt', '--count', 1, '-o', tmp_path / 'tilt')
    bag, config = tmp_path / 'tilt/000', tmp_path / 'payload.yaml'
    assert 'a payload of 0.40 kg' in mixture('check', bag, status=3)
    mixture('payload', bag, '-o', config)
    found, true = (
        yaml.safe_load(path.read_text())['/**']['ros__parameters'] for path in (config, CONFIG)
    )
    for name, tolerance in (
        ('payload_mass_kg', 0.01),
        ('payload_com_m', 0.003),
        ('wrench_bias', 0.2),
    ):
        np.testing.assert_allclose(found[name], true[name], atol=tolerance)
    mixture('check', bag, '--config', config)


def test_unlabelled_bags_train_nearly_as_well_and_steps_cut_from_them(mixture, tmp_path):
    in_a_process('simulate', '-o', tmp_path / 'labelled')
    in_a_process('simulate', '--unlabelled', '-o', tmp_path / 'bare')
    in_a_process('simulate', '--seed', 50, '--count', 3, '-o', tmp_path / 'new')
    errors = []
    for name in 'labelled', 'bare':
        mixture('train', 'contact', tmp_path / name, '--config', CONFIG, '-o', tmp_path / 'm.yaml')
        scores = json.loads(
            mixture(
                'evaluate',
                tmp_path / 'new',
                '--config',
                CONFIG,
                '--contact',
                tmp_path / 'm.yaml',
                '--json',
            )
        )
        errors.append(scores['contact']['methods']['forward']['error_percent'])
    assert errors[0] < 2 and errors[1] < errors[0] + 2
    mixture('segment', tmp_path / 'bare', '--config', CONFIG, '--cut', tmp_path / 'steps')
    assert '0.20 m long' in mixture(
        'train', 'trajectory', tmp_path / 'steps/sliding_1', '-o', tmp_path / 'm.yaml'
    )


def test_the_simulator_will_not_talk_over_a_driver(ros):
    with (
        Driver(space := new_namespace()),
        started(
            'run', 'sim_arm', '--ros-args', '-r', f'__ns:={space}', stderr=subprocess.PIPE
        ) as arm,
    ):
        assert b'already has a publisher' in arm.communicate(timeout=30)[1] and arm.returncode == 1


def test_two_arms_run_side_by_side(ros):
    spaces, words = (new_namespace(), new_namespace()), node_words(MODELS, CONFIG)[1:]
    # Two cells can overload a machine, and an arm that jerks for that is rightly an anomaly.
    patient = {'timeout_s': 0.45, 'use_sim_time': False, 'false_alarms_per_hour': 0.0001}
    with (
        running(spaces[0], 'sim_arm'),
        running(spaces[1], 'sim_arm'),
        running(spaces[0], *words, **patient),
        running(spaces[1], *words, **patient),
    ):
        left, right = map(Cell, spaces)
        left.on_poll = right.poll
        left.wait_until_ready()
        right.wait_until_ready()
        bumped = left.start(Execute.Goal())
        assert right.call('contact_tracker/tare').success and not right.targets
        spared = right.start(Execute.Goal())
        left.wait(lambda: left.states[-1].state == 'sliding', 'the wipe', 30)
        left.call('sim_arm/bump')
        assert left.finish(bumped).message.startswith('anomaly')
        assert right.finish(spared).success and not any(m.anomalous for m in right.anomalies)


def test_the_demo_leaves_a_run_that_replays_with_no_options(mixture, tmp_path):
    command = [sys.executable, '-m', 'mixture_nodes.cli', 'demo', '-o', tmp_path / 'demo']
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and 'The arm is holding' in result.stdout, result.stderr
    assert {'contact.yaml', 'anomaly.yaml', 'trajectory.yaml', 'run.png'} <= {
        p.name for p in (tmp_path / 'demo').iterdir()
    }
    mixture('replay', tmp_path / 'demo/run', '-o', tmp_path / 'out.csv')
    assert set(pd.read_csv(tmp_path / 'out.csv').state) >= {'approaching', 'contact', 'sliding'}


def test_the_tutorial(ros, mixture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / 'docs/tutorial.md').read_text()
    blocks = re.findall(r'```sh\n(.*?)```', text, re.DOTALL)
    setup, *steps, arm = [
        [shlex.split(line)[1:] for line in block.splitlines()] for block in blocks
    ]
    *offline, launch, check = (words for block in steps for words in block)
    assert len(offline) + 2 <= 8
    (tmp_path / 'robot.yaml').write_text(re.findall(r'```yaml\n(.*?)```', text, re.DOTALL)[0])
    in_a_process(*setup[0])
    for words in offline:
        mixture(*words)
    space = '--ros-args', '-r', f'__ns:={new_namespace()}'
    with started(*arm[0], *space), started(*launch, *space):
        Cell(space[-1].removeprefix('__ns:=')).wait_until_ready()
        with started(
            *check, '-p', 'timeout_s:=0.5', *space, stdout=subprocess.PIPE, text=True
        ) as checker:
            assert checker.wait(30) == 0, checker.stdout.read()
