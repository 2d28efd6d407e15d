"""Whatever the driver does, the three nodes tell the truth, hold the arm, and recover."""

import copy
import math
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rig import JOINTS, MODELS, URDF, Driver, creep, new_namespace, running, settled
from sensor_msgs.msg import JointState

from mixture_nodes.action import Execute
from mixture_nodes.errors import InputError
from mixture_nodes.msg import Anomaly, ContactState, ImpedanceTarget, InputStatus
from mixture_nodes.nodes import convert
from mixture_nodes.nodes.client import Client
from mixture_nodes.nodes.inbox import SENSOR

# Room for a loaded test machine. test_readings.py holds the default timeout to its 100 ms.
TIMEOUT_S = 0.4


@pytest.fixture(scope='module')
def system(ros):
    namespace = new_namespace()
    models = {
        'anomaly_monitor__model': MODELS / 'anomaly.yaml',
        'gmr_trajectory__model': MODELS / 'trajectory.yaml',
    }
    nodes = 'contact_tracker', 'anomaly_monitor', 'gmr_trajectory'
    values = {'urdf': URDF, 'feed_forward': True, 'monitor': 'ignore', 'timeout_s': TIMEOUT_S}
    with running(namespace, *nodes, **models, **values) as process, Driver(namespace) as driver:
        client = Client(namespace)
        states = client.listen(ContactState, 'contact_tracker/state')
        anomalies = client.listen(Anomaly, 'anomaly_monitor/anomaly')
        logs = states, anomalies, client.listen(InputStatus, 'gmr_trajectory/status')
        targets = client.listen(ImpedanceTarget, 'gmr_trajectory/target')
        yield SimpleNamespace(**locals())
        client.destroy_node()


@pytest.fixture
def rig(system):
    settled(system.client, *system.logs)
    for log in *system.logs, system.targets:
        log.clear()
    yield system
    system.driver.fault = None
    numbers = [value for m in system.states for value in m.probabilities]
    numbers += [value for m in system.anomalies for value in (m.score, m.threshold, *m.shares)]
    numbers += [value for m in system.targets for value in np.concatenate(convert.target_of(m)[:5])]
    assert np.isfinite(numbers).all()
    assert all(m.state == 'unknown' for m in system.states if m.status.code != InputStatus.OK)


def on(topic, change):
    """A fault that changes each message of one topic, or of all, in place."""

    def fault(own, message):
        if topic in (own, 'all'):
            change(message)
        return [message]

    return fault


def shift(seconds):
    def change(message):
        message.header.stamp = convert.time(convert.stamp_of(message) + round(seconds * 1e9))

    return change


def crawl(message):
    message.header.stamp = convert.time(convert.stamp_of(message) // 10**6)


def assert_told_and_held(rig, handle, code, reason):
    def told():
        statuses = [(getattr(m, 'status', m) for m in log) for log in rig.logs]
        return all(any(s.code == code and reason in s.reason for s in own) for own in statuses)

    rig.client.wait(told, f'every node to say {reason}')
    assert not rig.client.finish(handle).success
    rig.client.wait(lambda: list(rig.targets[-1].stiffness[:3]) == [150] * 3, 'a soft hold')
    assert rig.targets[-1].holding


GRIPPER = JointState(name=['finger'], position=[0.0])
STALE, INVALID = InputStatus.STALE, InputStatus.INVALID
FAULTS = {
    'silent wrench': (lambda t, m: [m] * (t != 'wrench'), STALE, 'wrench has gone silent'),
    'only the gripper': (lambda t, m: [m if t == 'wrench' else GRIPPER], STALE, 'it has finger'),
    'paused': (lambda t, m: [], STALE, 'silent'),
    'NaN': (on('wrench', lambda m: setattr(m.wrench.force, 'x', math.nan)), INVALID, 'NaN'),
    'infinite': (
        on('joint_states', lambda m: setattr(m, 'position', [math.inf] * 6)),
        INVALID,
        'infinite',
    ),
    'saturated': (
        on('wrench', lambda m: setattr(m.wrench.force, 'z', 500.0)),
        INVALID,
        'saturated',
    ),
    'short array': (on('joint_states', lambda m: m.position.pop()), INVALID, 'missing values'),
    'empty array': (
        on('joint_states', lambda m: setattr(m, 'position', [])),
        INVALID,
        'missing values',
    ),
    'no names': (on('joint_states', lambda m: setattr(m, 'name', [])), STALE, 'no names'),
    'other frame': (
        on('wrench', lambda m: setattr(m.header, 'frame_id', 'hand')),
        INVALID,
        'in frame hand',
    ),
    'zero stamps': (
        on('wrench', lambda m: setattr(m.header, 'stamp', convert.time(0))),
        INVALID,
        'do not advance',
    ),
    'crawling stamps': (on('all', crawl), STALE, 'hardly advance'),
    'an hour ahead': (on('wrench', shift(3600)), INVALID, 'apart'),
    'another clock': (on('joint_states', shift(-1.7e9)), INVALID, 'apart'),
    'a second behind': (on('joint_states', shift(-1)), INVALID, 'apart'),
}


@pytest.mark.parametrize('name', FAULTS)
def test_a_fault_is_told_holds_the_arm_and_passes(name, rig):
    handle = creep(rig.client)
    rig.driver.fault, code, reason = FAULTS[name]
    assert_told_and_held(rig, handle, code, reason)
    with pytest.raises(InputError, match='unknown'):
        rig.client.start(Execute.Goal())
    rig.driver.fault, streamed = None, len(rig.targets)
    settled(rig.client, *rig.logs)
    assert len(rig.targets) == streamed  # Only a new goal resumes.


def test_a_publisher_dies_and_returns_with_another_qos_and_joint_order(rig):
    handle = creep(rig.client)
    rig.driver.connect(None)
    assert_told_and_held(rig, handle, STALE, 'silent')
    rig.driver.connect(SENSOR, JOINTS[::-1])
    settled(rig.client, *rig.logs)
    creep(rig.client).cancel_goal_async()  # Refused if joints were taken by position.
    rig.client.wait(lambda: rig.client.feedback[-1].holding, 'the hold')
    rig.client.pause(0.5)


def test_a_suspended_node_drops_what_queued_up(rig):
    handle = creep(rig.client)
    rig.process.send_signal(signal.SIGSTOP)
    rig.client.pause(2)
    rig.states.clear()
    resumed = rig.client.get_clock().now().nanoseconds
    rig.process.send_signal(signal.SIGCONT)
    assert_told_and_held(rig, handle, STALE, 'held up')
    settled(rig.client, *rig.logs)
    # An answer that was being worked on when the signal came still goes out.
    answered = [convert.stamp_of(m) for m in rig.states if m.status.code == InputStatus.OK]
    assert answered and not any(resumed - 1.8e9 < stamp < resumed - 2e8 for stamp in answered)


@pytest.mark.parametrize('seconds', [-20, 20])
def test_a_loop_or_seek_holds_the_arm_and_goes_on(seconds, rig):
    handle = creep(rig.client)
    rig.driver.fault = on('all', shift(seconds))
    assert 'bad input' in rig.client.finish(handle).message
    settled(rig.client, *rig.logs)
    assert len(rig.states) < 500


def in_batches(size, arrange):
    held = {'wrench': [], 'joint_states': []}

    def fault(topic, message):
        held[topic].append(message)
        return (
            arrange([held[topic].pop(0) for _ in range(size)]) if len(held[topic]) == size else []
        )

    return fault


def wild(message, seconds):
    message = copy.deepcopy(message)
    shift(seconds)(message)
    return message


NUISANCES = {
    'duplicates': lambda t, m: [m, m],
    'out of order': in_batches(3, lambda batch: [batch[0], batch[2], batch[1]]),
    'bursts': in_batches(10, list),
    'a gripper in between': lambda t, m: [m] + [GRIPPER] * (t != 'wrench'),
    'wild stamps': in_batches(4, lambda b: [b[0], wild(b[1], 1e6), b[2], wild(b[2], -1e6), b[3]]),
    'busy cores': None,
}


@pytest.mark.parametrize('name', NUISANCES)
def test_a_nuisance_costs_no_reading(name, rig):
    handle, rig.driver.fault = creep(rig.client), NUISANCES[name]
    hogs = [
        subprocess.Popen([sys.executable, '-c', 'for _ in range(10**9): pass'])
        for _ in range(2 * (name == 'busy cores'))
    ]
    try:
        rig.client.wait(lambda: len(rig.states) > 50, 'readings')
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    handle.cancel_goal_async()
    assert rig.client.finish(handle).message == 'cancelled'
    assert {m.status.code for m in rig.states} == {InputStatus.OK}
    assert set(np.diff([convert.stamp_of(m) for m in rig.states])) == {20_000_000}


def test_models_change_only_when_good_and_at_rest(rig, tmp_path):
    client, good = rig.client, str(MODELS / 'contact.yaml')
    (tmp_path / 'cut.yaml').write_text((MODELS / 'contact.yaml').read_text()[:3000])
    assert not client.set('contact_tracker', model=str(tmp_path / 'cut.yaml')).successful
    assert 'is a contact model' in client.set('gmr_trajectory', model=good).reason
    assert not client.set('contact_tracker', rate_hz=10.0).successful
    handle = creep(client)
    for node, kind in ('contact_tracker', 'contact'), ('gmr_trajectory', 'trajectory'):
        assert 'during a motion' in client.set(node, model=str(MODELS / f'{kind}.yaml')).reason
    assert 'during a motion' in client.call('contact_tracker/tare').message
    with pytest.raises(InputError, match='a motion is running'):
        client.start(Execute.Goal())
    handle.cancel_goal_async()
    client.finish(handle)
    settled(client, rig.states)
    untrained = max(rig.states[-1].probabilities)
    assert client.set('contact_tracker', model=good).successful
    settled(client, rig.states)
    assert (
        rig.states[-1].state == 'approaching'
        and abs(max(rig.states[-1].probabilities) - untrained) > 1e-5
    )
    assert client.set('contact_tracker', model='').successful


def test_diagnostics_give_rates_age_drops_and_step_time(rig):
    reports = rig.client.listen(DiagnosticArray, '/diagnostics')
    name = f'{rig.namespace}/contact_tracker'
    rig.client.wait(lambda: sum(m.status[0].name == name for m in reports) > 1, 'diagnostics')
    values = {
        v.key: float(v.value)
        for m in reports
        if m.status[0].name == name
        for v in m.status[0].values
    }
    assert 25 < values['readings rate (Hz)'] < 75 and values['wrench rate (Hz)'] > 50
    assert (
        values['wrench dropped'] >= 0
        and values['joints age (s)'] < 1
        and values['longest step time (ms)'] > 0
    )
