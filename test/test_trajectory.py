import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from synthetic import HOME_JOINTS, ROOT, URDF, saved

from mixture_nodes.errors import InputError
from mixture_nodes.settings.parameters import TrajectorySettings
from mixture_nodes.signals.kinematics import Kinematics
from mixture_nodes.signals.rotations import moved, norm, pose_offset, sizes
from mixture_nodes.trajectory.impedance import stiffness_for
from mixture_nodes.trajectory.joint_path import check_joint_path
from mixture_nodes.trajectory.model import TrajectoryModel
from mixture_nodes.trajectory.motion import Motion
from mixture_nodes.trajectory.plan import make_plan, path_for_goal

DT = 0.02
SETTINGS = TrajectorySettings()


def demonstration(seed, idle_s=0.0, flip=False):
    """40 cm with a turn of 300 degrees. It wanders sideways early on, and ends exactly."""
    rng = np.random.default_rng(seed)
    moving = np.linspace(0, 1, rng.integers(250, 500)) ** rng.uniform(0.8, 1.4)
    way = np.r_[np.zeros(round(idle_s * 50)), moving, np.ones(round(idle_s * 50))]
    wander = rng.normal(0, 0.02) * np.clip(1 - way / 0.6, 0, 1)
    turn = Rotation.from_rotvec(np.outer(way, [0, 0, np.radians(300)])).as_quat()
    turn *= np.random.default_rng(0).choice([-1, 1], (len(way), 1)) if flip else 1
    columns = np.column_stack(
        [np.arange(len(way)) / 50, 0.2 + 0.4 * way, wander, 0.3 + 0 * way, turn]
    )
    return pd.DataFrame(columns, columns=['time', 'x', 'y', 'z', 'qx', 'qy', 'qz', 'qw'])


@pytest.fixture
def train(mixture, tmp_path):
    def run(tables):
        paths = [saved(table, tmp_path / f'{i}.csv') for i, table in enumerate(tables)]
        mixture('train', 'trajectory', *paths, '-o', tmp_path / 'm.yaml')
        return TrajectoryModel.load(tmp_path / 'm.yaml')

    return run


@pytest.fixture
def model(train):
    return train([demonstration(seed) for seed in range(5)])


def follow(model, settings=SETTINGS, arm=lambda target, motion: target.pose, start=None, **goal):
    """The targets of one goal, for an arm that is a function of the last target."""
    measured = (
        moved(model.path.poses[0], np.array([0.05, 0.02, 0, 0.1, 0, 0])) if start is None else start
    )
    path = path_for_goal(model, settings, measured, goal.pop('end', None))
    motion, targets, force = Motion(make_plan(path, settings, measured, **goal), settings), [], 0.0
    targets.append(motion.target)
    while not motion.done:
        targets.append(motion.step(DT, measured, force))
        measured = arm(targets[-1], motion)
        force = 10.0 * (measured[2] < 0.001)
        assert len(targets) < 20_000
    poses, stiffness = (
        np.array([getattr(t, name) for t in targets]) for name in ('pose', 'stiffness')
    )
    velocities = pose_offset(poses[:-1], poses[1:]) / DT
    assert (sizes(velocities) <= np.multiply(settings.max_speed, 1.001)).all()
    assert (
        sizes(np.diff(velocities, axis=0, prepend=0)) / DT
        <= np.multiply(settings.max_acceleration, 1.001)
    ).all()
    assert (
        np.abs(np.diff(stiffness, axis=0)) / DT <= np.repeat(settings.max_stiffness_rate, 3) * 1.001
    ).all()
    assert (stiffness >= np.repeat(settings.min_stiffness, 3)).all()
    assert (stiffness <= np.repeat(settings.max_stiffness, 3) + 1e-9).all()
    return motion, targets


def test_the_path_turns_past_half_a_circle_and_is_stiff_where_they_agreed(model):
    path = model.path
    turns = pose_offset(path.poses[:-1], path.poses[1:])[:, 5]
    assert turns.min() > 0 and np.degrees(turns.sum()) == pytest.approx(300, abs=1)
    np.testing.assert_allclose(path.poses[-1, :3], [0.6, 0, 0.3], atol=2e-4)
    stiffness = stiffness_for(path.deviations, SETTINGS)
    assert stiffness[0, 1] < 400 and 890 < stiffness[-1, 1] <= 900


def test_quaternion_signs_and_idle_ends_change_nothing(model, train):
    flipped = train([demonstration(seed, flip=True) for seed in range(5)]).path
    np.testing.assert_allclose(flipped.poses, model.path.poses, atol=1e-8)
    idle = train([demonstration(seed, idle_s=seed) for seed in range(5)]).path
    np.testing.assert_allclose(idle.poses, model.path.poses, atol=6e-3)
    assert idle.times[-1] == pytest.approx(model.path.times[-1], abs=0.25)


def test_a_stray_demonstration_is_named_and_too_few_are_refused(model, train):
    tables = [demonstration(seed) for seed in range(5)]
    tables[3]['z'] += 0.2
    assert '3.csv lies' in train(tables).notes[-1] and len(model.notes) == 2
    with pytest.raises(InputError, match='at least 3'):
        train(tables[:2])
    with pytest.raises(InputError, match='does not move'):
        train([table.assign(x=0, y=0, qz=0, qw=1) for table in tables])


@pytest.mark.parametrize('speed_factor', [0.5, 1, 10])
def test_a_motion_blends_in_keeps_its_limits_and_arrives(model, speed_factor):
    motion, targets = follow(model, speed_factor=speed_factor)
    assert not motion.stop_reason and targets[-1].phase == pytest.approx(1)
    np.testing.assert_allclose(pose_offset(targets[-1].pose, model.path.poses[-1]), 0, atol=1e-4)
    assert len(targets) * DT > model.path.times[-1] / speed_factor
    np.testing.assert_allclose(targets[50].damping[:3], 2 * np.sqrt(2 * targets[50].stiffness[:3]))


def test_a_stop_brakes_and_goes_soft_before_it_is_done(model):
    def arm(target, motion):
        if target.phase > 0.8:
            motion.stop('cancelled')
        return target.pose

    _, targets = follow(model, arm=arm, speed_factor=3)
    assert targets[-1].holding and targets[-1].phase < 0.82 and not targets[-1].twist.any()
    np.testing.assert_array_equal(targets[-1].stiffness, np.repeat(SETTINGS.min_stiffness, 3))


def test_a_blocked_arm_slows_the_phase_and_feels_a_bounded_spring(model):
    def arm(target, motion):
        return np.r_[min(target.pose[0], 0.48), target.pose[1:]]

    motion, targets = follow(model, arm=arm)
    assert motion.stop_reason.startswith('blocked')
    assert 15 < max(t.stiffness[0] * (t.pose[0] - 0.48) for t in targets) < 20.5
    rates = np.diff([t.phase for t in targets if not t.holding])
    assert rates[-1] < 0.25 * rates.max()


def test_a_new_end_bends_the_path_and_pins_its_covariance(model):
    start, end = (
        moved(model.path.poses[i], np.array([0, 0.05, dz, 0, 0, 0.1]))
        for i, dz in ((0, 0), (-1, 0.08))
    )
    path = path_for_goal(model, SETTINGS, start, end)
    np.testing.assert_allclose(
        pose_offset(path.poses[[0, -1]], np.array([start, end])), 0, atol=1e-9
    )
    assert path.deviations[0, 1] < 0.05 * model.path.deviations[0, 1]
    assert np.linalg.eigvalsh(path.covariances).min() > 0
    np.testing.assert_allclose(
        follow(model, start=start, end=end)[1][-1].pose[:3], end[:3], atol=1e-4
    )


def test_far_or_senseless_goals_are_refused(model):
    first, last, far = *model.path.poses[[0, -1]], np.eye(7)[2]
    for goal, message in [
        ({'start': first + far}, 'max_start_offset'),
        ({'end': last + far}, 'max_end_offset'),
        ({'end': last * np.nan}, 'finite'),
        ({'speed_factor': 0}, 'speed_factor'),
        ({'speed_factor': np.nan}, 'speed_factor'),
    ]:
        with pytest.raises(InputError, match=message):
            follow(model, **goal)


def test_feed_forward_is_opt_in_capped_and_only_in_contact(trained):
    model = TrajectoryModel.load(trained / 'trajectory.yaml')
    enabled = TrajectorySettings(feed_forward=True, max_feed_forward_n=8)

    def pressing(settings, **options):
        return np.array([target.feed_forward for target in follow(model, settings, **options)[1]])

    forces = pressing(enabled)
    assert (
        norm(forces).max() == pytest.approx(8) and forces[:, 2].min() < -7 and not forces[-1].any()
    )
    assert not pressing(SETTINGS).any()
    assert not pressing(enabled, arm=lambda target, _: target.pose + 0.002 * np.eye(7)[2]).any()


@pytest.mark.parametrize(
    ('old', 'new', 'message'),
    [
        ('upper="6.28" effort="150"', 'upper="2.15" effort="150"', 'limit of elbow_joint'),
        ('velocity="3.14"', 'velocity="0.01"', 'jump'),
        ('xyz="-0.425 0 0"', 'xyz="-0.14 0 0"', 'reach|jump'),
    ],
)
def test_a_path_that_the_joints_cannot_follow_is_refused(old, new, message):
    path = TrajectoryModel.load(ROOT / 'resource/models/trajectory.yaml').path
    plan, arm = make_plan(path, SETTINGS, path.poses[0]), Kinematics(URDF.read_text(), '', 'tool')
    start = arm.inverse(path.poses[0], np.array(HOME_JOINTS))
    check_joint_path(arm, plan, start)
    with pytest.raises(InputError, match=message):
        check_joint_path(Kinematics(URDF.read_text().replace(old, new), '', 'tool'), plan, start)
