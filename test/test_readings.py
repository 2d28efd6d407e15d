from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from synthetic import BOTH, HOME_JOINTS, JOINTS, URDF, readings_of, through_pipeline

from mixture_nodes.errors import InputError
from mixture_nodes.settings.config import make_settings
from mixture_nodes.settings.parameters import Inputs
from mixture_nodes.signals import rotations
from mixture_nodes.signals.features import Features
from mixture_nodes.signals.kinematics import Kinematics
from mixture_nodes.signals.pipeline import Needs, Pipeline
from mixture_nodes.signals.samples import POSITION, WRENCH, Frames, Samples, Status
from mixture_nodes.signals.watchdog import Watchdog

POSED, WRENCH_ONLY, MS = Inputs(pose_topic='pose'), Needs(wrench=True), 10**6


def stream(columns, rate, seconds=2.0, seed=0, jitter=0.0):
    rng, n = np.random.default_rng(seed), round(rate * seconds)
    stamps = 10**12 + ((np.arange(n) + rng.uniform(0, jitter, n)) * 1e9 / rate).astype(np.int64)
    return Samples(stamps, columns, rng.normal(size=(n, len(columns))))


def in_random_batches(rng, **streams):
    pieces = {}
    for name, samples in streams.items():
        cuts = np.sort(rng.integers(len(samples.stamps), size=rng.integers(1, 60)))
        pieces[name] = [samples[a:b] for a, b in zip([0, *cuts], [*cuts, None])]
    order = rng.permutation([name for name in pieces for _ in pieces[name]])
    return [(name, pieces[name].pop(0)) for name in order]


@pytest.mark.parametrize('seed', range(30))
def test_batching_never_changes_the_readings(seed):
    rng, streams = np.random.default_rng(seed), {}
    for name, columns in ('wrench', WRENCH), ('pose', POSITION):
        samples = stream(
            columns, rng.choice([10, 30, 50, 125, 1000]), 4, seed, rng.choice([0, 0.6])
        )
        n = len(samples.stamps)
        samples.stamps[rng.integers(5, n, 3)] += rng.choice(
            [-(10**10), -30 * MS, 400 * MS, 10**15], 3
        )
        samples.values[rng.integers(n)] = np.nan
        rows = np.arange(n).repeat(rng.choice([1, 1, 1, 2], n))
        streams[name] = samples[rows[(rows < 0.5 * n) | (rows > 0.6 * n)]]
    whole = through_pipeline(POSED, streams.items())
    batched = through_pipeline(POSED, in_random_batches(rng, **streams))
    assert whole.reasons == batched.reasons
    np.testing.assert_array_equal(whole.stamps, batched.stamps)
    np.testing.assert_allclose(whole.values, batched.values, rtol=0, atol=1e-9)
    assert set(np.diff(whole.stamps)) == {20 * MS}
    assert 185 < len(whole) < 205
    assert {Status.OK, Status.STALE} <= set(whole.codes)


def test_a_reading_is_the_mean_of_its_own_window():
    samples = stream(WRENCH, 330, jitter=0.5)
    readings = through_pipeline(Inputs(), [('wrench', samples)], WRENCH_ONLY)
    for stamp, wrench in zip(readings.stamps, readings.select(WRENCH)):
        inside = (samples.stamps > stamp - 20 * MS) & (samples.stamps <= stamp)
        assert stamp % (20 * MS) == 0
        np.testing.assert_allclose(wrench, samples.values[inside].mean(axis=0))


def test_slow_input_is_held_and_does_not_hold_up_a_fast_topic():
    wrench, pose = stream(WRENCH, 10), stream(POSITION, 1000)
    readings = through_pipeline(POSED, [('wrench', wrench[:10]), ('pose', pose[:990])])
    assert readings.ok.all()
    np.testing.assert_array_equal(readings.select(['fx'])[:, 0], wrench.values[:10, 0].repeat(5))


@pytest.mark.parametrize('jump_s', [-100, 3600])
def test_a_jump_of_all_stamps_restarts_without_a_flood(jump_s):
    pipeline = Pipeline(POSED, BOTH)
    for name, columns in ('wrench', WRENCH), ('pose', POSITION):
        samples = stream(columns, 200)
        samples.stamps[200:] += jump_s * 10**9
        pipeline.add(name, samples)
    before, after = pipeline.take()
    assert after.restarted and after.ok.all() and len(after) == 50
    assert before.ok[:50].all() and len(before) < 60


@pytest.mark.parametrize(
    ('values', 'row', 'reason'),
    [
        ({}, [np.nan] * 6, 'NaN'),
        ({}, [0, np.inf, 0, 0, 0, 0], 'infinite'),
        ({'force_limit_n': 100}, [0, 0, -100, 0, 0, 0], 'saturated'),
        ({'robot': 'franka'}, [0] * 6, 'exactly zero'),
    ],
)
def test_one_bad_sample_spoils_just_its_reading(values, row, reason):
    samples = stream(WRENCH, 500)
    samples.values[105] = row
    readings = through_pipeline(make_settings(Inputs, values), [('wrench', samples)], WRENCH_ONLY)
    assert np.flatnonzero(readings.codes == Status.INVALID).tolist() == [11]
    assert reason in readings.reasons[11] and np.isnan(readings.select(WRENCH)[11]).all()


def test_a_changed_frame_is_invalid_and_a_wrong_one_is_an_error():
    samples = stream(WRENCH, 100)
    parts = [
        ('wrench', replace(samples[50 * i : 50 * i + 50], frame=f)) for i, f in enumerate('aba')
    ]
    readings = through_pipeline(Inputs(), parts, WRENCH_ONLY)
    assert readings.ok[:25].all() and readings.ok[51:].all()
    assert 'in frame b, not a' in readings.reasons[30]
    with pytest.raises(InputError, match='in frame a, not sensor'):
        through_pipeline(Inputs(), parts, Needs(wrench=True, frames=Frames(wrench='sensor')))


def test_only_a_noisy_sensor_that_stops_is_frozen():
    noisy, settling, dead_band = (stream(WRENCH, 200) for _ in range(3))
    noisy.values[200:], dead_band.values[200:] = noisy.values[200], 0
    settling.values[:] = (5 + np.exp(-np.arange(400) / 20)).round(3)[:, None]
    results = [
        through_pipeline(Inputs(), [('wrench', s)], WRENCH_ONLY)
        for s in (noisy, settling, dead_band)
    ]
    assert set(results[0].reasons[65:]) == {'the wrench is frozen'}
    assert results[1].ok.all() and results[2].ok.all()


def test_it_tares_only_when_configured_to():
    samples = stream(WRENCH, 500)
    samples.values[:] += 9
    plain, tared = (
        through_pipeline(Inputs(tare_on_start=t), [('wrench', samples)], WRENCH_ONLY)
        for t in (False, True)
    )
    assert plain.select(WRENCH)[-25:].mean() == pytest.approx(9, abs=0.2)
    assert tared.select(WRENCH)[-25:].mean() == pytest.approx(0, abs=0.2)
    assert set(tared.codes[:25]) == {Status.WAITING}


def joint_samples(order, fields=('position', 'velocity')):
    time = np.arange(200)[:, None] / 200
    speeds = np.linspace(0.05, 0.3, 6)
    values = {'position': HOME_JOINTS + speeds * time, 'velocity': speeds + 0 * time}
    columns = tuple(f'{JOINTS[j]}/{field}' for field in fields for j in order)
    return Samples(
        stream(WRENCH, 200, 1).stamps, columns, np.hstack([values[f][:, order] for f in fields])
    )


def test_joints_are_merged_by_name_and_velocity_comes_from_positions_where_absent():
    def twists(parts):
        readings = through_pipeline(
            Inputs(), [('joints', p) for p in parts], Needs(motion=True), URDF.read_text()
        )
        assert readings.ok.all()
        return readings.values[1:, 6:19]

    expected = twists([joint_samples([0, 1, 2, 3, 4, 5])])
    halves = joint_samples([4, 0, 2]), joint_samples([5, 3, 1])
    gripper = replace(halves[0], columns=('finger/position',), values=np.zeros((200, 1)))
    turns = [part[i : i + 1] for i in range(200) for part in (halves[0], gripper, halves[1])]
    np.testing.assert_allclose(twists(turns), expected, atol=1e-12)
    positions, zeroed = (
        joint_samples([2, 1, 0, 3, 4, 5], ['position']),
        joint_samples([2, 1, 0, 3, 4, 5]),
    )
    zeroed.values[:, 6:] = 0
    for samples in positions, zeroed:
        np.testing.assert_allclose(twists([samples]), expected, atol=2e-3)


def test_kinematics_name_the_missing_link_and_invert():
    with pytest.raises(InputError, match='no link tool0_controller; set tool_frame'):
        Kinematics(URDF.read_text(), '', '', 'tool0_controller')
    arm = Kinematics(URDF.read_text(), '', 'tool', 'tool0_controller')
    pose = arm.forward(np.array([HOME_JOINTS]), np.zeros((1, 6)))[0][0]
    np.testing.assert_allclose(arm.inverse(pose, np.add(HOME_JOINTS, 0.1)), HOME_JOINTS, atol=1e-5)
    assert arm.inverse(pose + np.eye(7)[0], np.array(HOME_JOINTS)) is None


def test_a_real_ur5e_is_within_a_millimetre(data):
    path, settings = (
        data / 'ur5e_buttons.csv',
        Inputs(urdf=str(data / 'urdf/ur5e.urdf'), base_frame='base'),
    )
    offsets = readings_of(path, settings).select(POSITION) - readings_of(path).select(POSITION)
    assert rotations.norm(offsets).max() < 1e-3


def test_rotations_match_scipy():
    first, second = (Rotation.random(50, random_state=seed) for seed in (0, 1))
    a, b = first.as_quat(), second.as_quat()
    np.testing.assert_allclose(rotations.matrices(a), first.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(
        rotations.between(a, -b), (second * first.inv()).as_rotvec(), atol=1e-9
    )
    np.testing.assert_allclose(
        np.abs((rotations.turned(a, rotations.between(a, b)) * b).sum(axis=1)), 1
    )
    assert abs(rotations.from_matrix(first[0].as_matrix()) @ a[0]) == pytest.approx(1)


def test_features_are_causal_and_ignore_batching():
    samples = stream(WRENCH, 50)
    samples.values[:, 0], samples.values[40] = np.arange(100) / 50, np.nan
    readings = through_pipeline(Inputs(), [('wrench', samples)], WRENCH_ONLY)
    features = Features(['fx_trend', 'fx_mean', 'force'], 50)
    whole = features(readings)
    singly = [features(replace(readings[i : i + 1], restarted=i == 0)) for i in range(100)]
    np.testing.assert_allclose(np.vstack(singly), whole)
    np.testing.assert_allclose(whole[[0, 30, 41, 99], 0], [0, 1, 0, 1])
    assert whole[30, 1] == pytest.approx(0.51)


@pytest.mark.parametrize(('rate', 'allowed_s'), [(1000, 0.1), (50, 0.1), (10, 0.3)])
def test_silence_is_noticed_in_time_and_not_before(rate, allowed_s):
    pipeline, samples = Pipeline(Inputs(), WRENCH_ONLY), stream(WRENCH, rate)
    watchdog, arrivals = Watchdog(pipeline, {'wrench': '/wrench'}), np.arange(2 * rate) / rate
    assert watchdog.verdict(-0.01) == (Status.WAITING, 'waiting for /wrench')
    before, now, verdict = -1, 0.0, None
    while not verdict:
        pipeline.add('wrench', samples[(arrivals > before) & (arrivals <= now)])
        closed = bool(pipeline.take())
        verdict = watchdog.verdict(now, closed)
        before, now = now, now + watchdog.until_next_reading(now, closed)
    assert verdict == (Status.STALE, '/wrench has gone silent')
    assert 0 < before - arrivals[-1] < allowed_s


@pytest.mark.parametrize(('offset_s', 'refused'), [(0, False), (3, True)])
def test_fast_playback_is_not_taken_for_two_clocks(offset_s, refused):
    pipeline = Pipeline(Inputs(pose_topic='pose'), Needs(wrench=True, motion=True))
    watchdog, verdicts = Watchdog(pipeline, {'wrench': '/wrench', 'pose': '/pose'}), []
    wrenches, poses = stream(WRENCH, 100, 10), stream(POSITION, 100, 10)
    poses = replace(poses, stamps=poses.stamps + offset_s * 10**9)
    # Each round takes 60 ms, and the poses are taken 0.8 s of stamps after the wrenches.
    for turn in range(8):
        pipeline.add('wrench', wrenches[100 * turn : 100 * turn + 100])
        pipeline.add('pose', poses[100 * turn + 80 * bool(turn) : 100 * turn + 180])
        verdicts.append(watchdog.verdict(0.06 * turn, bool(pipeline.take())))
    reasons = [verdict[1] for verdict in verdicts if verdict]
    assert bool(reasons) == refused and all('apart' in reason for reason in reasons)
