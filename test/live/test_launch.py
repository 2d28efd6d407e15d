"""The launch files, started by the real `ros2 launch`."""

import shutil
import signal
import subprocess
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from nav_msgs.msg import Path
from rig import MODELS, URDF, Driver, new_namespace, settled
from synthetic import ROOT

from mixture_nodes.action import Execute
from mixture_nodes.msg import Anomaly, ContactState, InputStatus
from mixture_nodes.nodes.inbox import LATCHED
from mixture_nodes.nodes.showcase import Cell

pytestmark = pytest.mark.skipif(not shutil.which('ros2'), reason='ros2 launch is not installed')


@pytest.fixture
def cell(ros):
    cell = Cell(new_namespace())
    yield cell
    cell.destroy_node()


@contextmanager
def launched(cell, name, **arguments):
    words = [
        f'{key}:={value}' for key, value in {'namespace': cell.get_namespace(), **arguments}.items()
    ]
    file = ['mixture_nodes', f'{name}.launch.py'] if isinstance(name, str) else [name]
    command = ['ros2', 'launch', '--noninteractive', *file, *words]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.log = process.communicate(timeout=30)[0]
            print(process.log)
    assert 'Traceback' not in process.log


@pytest.mark.parametrize(
    ('node', 'kind', 'topic'),
    [
        ('contact_tracker', ContactState, 'state'),
        ('anomaly_monitor', Anomaly, 'anomaly'),
        ('gmr_trajectory', InputStatus, 'status'),
    ],
)
def test_each_node_alone(node, kind, topic, cell):
    model = next(
        MODELS.glob({'gmr_trajectory': 'trajectory'}.get(node, node.split('_')[0]) + '.yaml')
    )
    log = cell.listen(kind, f'{node}/{topic}')
    with (
        Driver(cell.get_namespace()),
        launched(
            cell, node, model=model, urdf=URDF, config=ROOT / 'config/default.yaml'
        ) as process,
    ):
        settled(cell, log)
    assert 'process has finished cleanly' in process.log


def test_a_users_own_launch_file_sets_parameters(cell, tmp_path):
    parameters = {'urdf': str(URDF), 'wrench_bias': [9.0, 0.0, 0.0, 0.0, 0.0, 0.0], 'rate_hz': 50}
    (tmp_path / 'own.launch.py').write_text(
        'from launch import LaunchDescription\nfrom launch_ros.actions import Node\n'
        'def generate_launch_description():\n'
        "    return LaunchDescription([Node(package='mixture_nodes', executable='contact_tracker', "
        f'namespace={cell.get_namespace()!r}, parameters=[{parameters}])])'
    )
    with Driver(cell.get_namespace()), launched(cell, tmp_path / 'own.launch.py'):
        settled(cell, cell.states)
        assert cell.states[-1].state == 'contact'


def test_a_preset_and_a_bad_configuration(cell, tmp_path):
    with launched(cell, 'all', robot='ur', use_sim_time='true'):
        cell.wait(lambda: cell.states, 'the tracker', 30)
        assert 'force_torque_sensor_broadcaster/wrench' in cell.states[-1].status.reason
    (tmp_path / 'c.yaml').write_text('contact_tracker: {ros__parameters: {rate_hertz: 50}}')
    with launched(cell, 'all', config=tmp_path / 'c.yaml') as process:
        process.wait(30)
    assert 'did you mean rate_hz' in process.log


@pytest.mark.extras
def test_the_simulated_cell_wipes_on_request(cell):
    with launched(cell, 'sim'):
        cell.wait_until_ready()
        assert not cell.targets and cell.finish(cell.start(Execute.Goal())).success
    assert {m.state for m in cell.states} >= {'approaching', 'contact', 'sliding'}


def test_real_recordings_drive_all_three_nodes(cell, data, mixture, tmp_path):
    models, recording = {}, data / 'wiping/rim3.csv'
    for kind in 'contact', 'anomaly', 'trajectory':
        models[f'{kind}_model'] = tmp_path / f'{kind}.yaml'
        mixture(
            'train',
            kind,
            *(data / f'wiping/rim{i}.csv' for i in (1, 2, 6)),
            '-o',
            models[f'{kind}_model'],
        )
    mixture('replay', recording, '--contact', models['contact_model'], '-o', tmp_path / 'out.csv')
    paths = cell.listen(Path, 'gmr_trajectory/path', LATCHED)
    with launched(
        cell, 'replay', recording=recording, speed=3, pose_topic='pose', **models
    ) as process:
        cell.wait(lambda: process.poll() is not None, 'the recording to end', 60)
    live = [m.probabilities for m in cell.states if m.status.code == InputStatus.OK]
    np.testing.assert_allclose(live, pd.read_csv(tmp_path / 'out.csv').filter(like='p_'), atol=1e-8)
    assert sum(m.status.code == InputStatus.OK and not m.anomalous for m in cell.anomalies) == len(
        live
    )
    assert paths and not cell.targets
