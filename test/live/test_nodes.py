import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from nav_msgs.msg import Path
from rig import MODELS, START, URDF, Driver, creep, new_namespace, running, settled
from std_msgs.msg import Bool, String
from synthetic import ROOT

from mixture_nodes.action import Execute
from mixture_nodes.errors import InputError
from mixture_nodes.msg import Anomaly, ContactState, ImpedancePath, ImpedanceTarget, InputStatus
from mixture_nodes.nodes import convert
from mixture_nodes.nodes.client import Client
from mixture_nodes.nodes.inbox import LATCHED
from mixture_nodes.nodes.processes import started

TRAJECTORY = {'model': MODELS / 'trajectory.yaml', 'urdf': URDF, 'timeout_s': 0.4}


@pytest.fixture
def client(ros):
    client = Client(new_namespace())
    client.space = client.get_namespace()
    yield client
    client.destroy_node()


def command(client, *words):
    words = [
        sys.executable,
        '-m',
        'mixture_nodes.cli',
        *map(str, words),
        '--ros-args',
        '-r',
        f'__ns:={client.space}',
    ]
    return subprocess.run(words, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(('speed', 'clock_hz'), [(1, 100), (5, 100), (1, 40)])
def test_live_answers_equal_the_replay(speed, clock_hz, client, trained, mixture, tmp_path):
    (config := tmp_path / 'config.yaml').write_text(
        f'/**: {{ros__parameters: {{pose_topic: pose, use_sim_time: {clock_hz == 40}}}}}\n'
        f'contact_tracker: {{ros__parameters: {{model: {trained}/contact.yaml}}}}\n'
        f'anomaly_monitor: {{ros__parameters: {{model: {trained}/anomaly.yaml}}}}\n'
    )
    mixture('replay', trained / 'held_out.csv', '--config', config, '-o', tmp_path / 'out.csv')
    expected = pd.read_csv(tmp_path / 'out.csv')
    states = client.listen(ContactState, 'contact_tracker/state')
    anomalies = client.listen(Anomaly, 'anomaly_monitor/anomaly')
    with running(client.space, 'contact_tracker', 'anomaly_monitor', '--config', config):
        client.wait(lambda: states and anomalies, 'the nodes')
        assert (states[0].status.code, states[0].state) == (InputStatus.WAITING, 'unknown')
        played = command(
            client,
            'play',
            trained / 'held_out.csv',
            '--config',
            config,
            '--speed',
            speed,
            '--clock',
            clock_hz,
        )
        assert played.returncode == 0, played.stderr
        client.wait(
            lambda: states[-1].status.code == anomalies[-1].status.code == InputStatus.STALE,
            'the end',
        )
    states, anomalies = (
        [m for m in log if m.status.code == InputStatus.OK] for log in (states, anomalies)
    )
    np.testing.assert_allclose([convert.stamp_of(m) / 1e9 for m in states], expected.time)
    np.testing.assert_allclose(
        [m.probabilities for m in states], expected.filter(like='p_'), atol=1e-8
    )
    np.testing.assert_allclose([m.score for m in anomalies], expected.score, atol=1e-5)


def test_play_refuses_a_live_robot_and_check_describes_it(client, trained):
    with Driver(client.space):
        refused = command(client, 'play', trained / 'held_out.csv')
        wrong, right = (
            command(client, 'check', '--seconds', 0.7, *w)
            for w in (['-p', 'robot:=ur'], ['--urdf', URDF, '-p', 'timeout_s:=0.5'])
        )
    assert refused.returncode == 1 and 'wrench already has a publisher' in refused.stderr
    assert wrong.returncode == 3 and f'set wrench_topic to {client.space}/wrench' in wrong.stdout
    assert right.returncode == 0, right.stdout


def test_a_tare_happens_only_on_request_and_reaches_the_monitor(client):
    states, names = (
        client.listen(ContactState, 'contact_tracker/state'),
        client.listen(String, 'contact_tracker/state_name'),
    )
    fine, modes = client.listen(Bool, 'anomaly_monitor/ok'), client.listen(String, 'mode')
    example = subprocess.Popen(
        [
            sys.executable,
            ROOT / 'examples/mode_switch.py',
            '--ros-args',
            '-r',
            f'__ns:={client.space}',
        ]
    )
    values = {
        'urdf': URDF,
        'anomaly_monitor__model': MODELS / 'anomaly.yaml',
        'latch': True,
        'timeout_s': 0.4,
    }
    try:
        with (
            running(client.space, 'contact_tracker', 'anomaly_monitor', **values),
            Driver(client.space) as driver,
        ):
            driver.force[0] = 9
            settled(client, states, count=40)
            client.wait(lambda: modes and modes[-1].data == 'press', 'the example to press')
            assert states[-1].state == names[-1].data == 'contact' and not fine[-1].data
            assert client.call('contact_tracker/tare').success
            client.wait(lambda: states[-1].state == 'approaching', 'free space')
            client.pause(1)
            assert not fine[-1].data  # Latched.
            assert (
                client.call('anomaly_monitor/reset').success
                and client.call('contact_tracker/reset').success
            )
            client.pause(0.3)
            assert fine[-1].data and states[-1].state == 'approaching'
        client.wait(lambda: modes[-1].data == 'stop', 'the example to stop')
    finally:
        example.send_signal(signal.SIGINT)
        example.wait()


def test_arrival_stamps_mend_a_driver_that_sends_none(client):
    states = client.listen(ContactState, 'contact_tracker/state')
    with (
        running(client.space, 'contact_tracker', urdf=URDF, stamps='arrival'),
        Driver(client.space) as driver,
    ):
        driver.fault = lambda _, message: [
            setattr(message.header, 'stamp', convert.time(0)) or message
        ]
        settled(client, states)
        assert states[-1].state == 'approaching'


@pytest.mark.parametrize(
    ('words', 'message'),
    [
        (['gmr_trajectory'], 'needs a model'),
        (['contact_tracker', '-p', 'model:=nowhere.yaml'], 'cannot read nowhere.yaml'),
        (['contact_tracker', '-p', 'rate_hz:=.nan'], 'rate_hz must be a number'),
        (['contact_tracker', '-p', 'rate:=50'], 'did you mean rate_hz'),
        (['contact_tracker', '-p', 'wrench_topic:=no spaces'], 'no spaces'),
        (['contact_tracker', '--urdf', URDF, '-p', 'tool_frame:=tol'], 'such as tool'),
    ],
)
def test_a_bad_start_is_one_sentence(words, message, client):
    result = command(client, 'run', *words)
    assert result.returncode == 1 and message in result.stderr and result.stderr.count('\n') == 1


def test_the_path_is_latched_and_goals_are_refused_with_reasons(client):
    targets, statuses = (
        client.listen(ImpedanceTarget, 'gmr_trajectory/target'),
        client.listen(InputStatus, 'gmr_trajectory/status'),
    )

    def refused(reason, **fields):
        with pytest.raises(InputError, match=reason):
            client.start(Execute.Goal(**fields))

    with running(client.space, 'gmr_trajectory', **TRAJECTORY):
        refused('waiting for')
        paths, rich = (
            client.listen(Path, 'gmr_trajectory/path', LATCHED),
            client.listen(ImpedancePath, 'gmr_trajectory/impedance_path', LATCHED),
        )
        client.wait(lambda: paths and rich, 'the latched paths')
        assert paths[0].header.frame_id == 'base_link' and len(paths[0].poses) == len(
            rich[0].points
        )
        assert rich[0].points[0].stiffness[2] < 0.5 * rich[0].points[110].stiffness[2]
        with Driver(client.space) as driver:
            driver.joints[0] += 1
            settled(client, statuses)
            refused('max_start_offset')
            end = convert.STREAM_TYPES['pose'](
                header=convert.header(0, 'camera'), pose=convert.pose(START)
            )
            refused('end_pose is in camera', use_end_pose=True, end_pose=end)
            refused('use_end_pose is false', end_pose=end)
    assert not targets


def test_a_goal_is_refused_with_no_clock_and_held_when_the_monitor_falls_silent(client):
    statuses = client.listen(InputStatus, 'gmr_trajectory/status')
    with Driver(client.space):
        with running(client.space, 'gmr_trajectory', **TRAJECTORY, use_sim_time=True):
            settled(client, statuses)
            with pytest.raises(InputError, match='/clock stands still'):
                client.start(Execute.Goal())
        monitor = client.create_publisher(Anomaly, 'anomaly_monitor/anomaly', 10)
        with running(client.space, 'gmr_trajectory', **TRAJECTORY, monitor='obey'):
            settled(client, statuses)
            with pytest.raises(InputError, match='is silent'):
                client.start(Execute.Goal())
            client.on_poll = lambda: monitor.publish(
                Anomaly(status=InputStatus(code=InputStatus.OK))
            )
            client.pause(0.3)
            handle = creep(client)
            client.on_poll = lambda: None
            assert 'is silent' in client.finish(handle).message


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_moving_arm_holding(number, client):
    targets, statuses = (
        client.listen(ImpedanceTarget, 'gmr_trajectory/target'),
        client.listen(InputStatus, 'gmr_trajectory/status'),
    )
    with Driver(client.space), running(client.space, 'gmr_trajectory', **TRAJECTORY) as node:
        settled(client, statuses)
        with started(
            'execute', '--speed', 0.01, '--namespace', client.space, stderr=subprocess.PIPE
        ) as sender:
            client.wait(lambda: len(targets) > 10, 'the motion')
            sender.send_signal(number)
            assert b'cancelled' in sender.communicate(timeout=10)[1]
        handle = creep(client)
        assert targets[-1].stiffness[0] > 150
        node.send_signal(number)
        assert 'shutting down' in client.finish(handle).message
        assert node.wait(10) == 0
        client.poll()
    assert targets[-1].holding and targets[-1].stiffness[0] == 150
