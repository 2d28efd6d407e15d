"""Every parameter of every node."""

from dataclasses import dataclass

from ..errors import InputError
from .robots import ROBOTS
from .schema import Settings, parameter

TOPIC_PARAMETERS = {'wrench': 'wrench_topic', 'joints': 'joint_states_topic', 'pose': 'pose_topic'}
CONTROLLERS = ('none', 'crisp', 'fzi', 'mayr', 'admittance', 'joint_trajectory')


@dataclass(frozen=True)
class Inputs(Settings):
    """Where samples come from and how they become readings. All three nodes have these."""

    robot: str = parameter(
        'none', "A driver's preset, which sets other defaults.", choices=tuple(ROBOTS)
    )
    rate_hz: float = parameter(50.0, 'Readings a second, in stamp time.', within=(1, 1000))
    wrench_topic: str = parameter('wrench', 'The `WrenchStamped` topic.')
    joint_states_topic: str = parameter('joint_states', 'The `JointState` topic.')
    pose_topic: str = parameter('', "A `PoseStamped` topic to take the tool's motion from instead.")
    robot_description_topic: str = parameter('robot_description', 'The latched URDF topic.')
    urdf: str = parameter('', 'A URDF file to use instead of that topic.', path=True)
    base_frame: str = parameter('', "The frame of poses. Empty: the model's, or the URDF's root.")
    tool_frame: str = parameter('', "The tool's link. Empty: the model's, or the wrench's frame.")
    stamps: str = parameter(
        'header',
        'Live only. `arrival` restamps samples, for drivers whose stamps are zero or disagree.',
        choices=('header', 'arrival'),
    )
    timeout_s: float = parameter(
        0.1, 'Silence is reported within this time, or three input periods.', within=(0.02, 5)
    )
    wrench_sign: int = parameter(
        1, '-1 if the driver reports the force that the robot applies.', choices=(1, -1)
    )
    exact_zeros: str = parameter(
        'reading', 'What a wrench of six exact zeros is.', choices=('reading', 'missing')
    )
    force_limit_n: float = parameter(
        500.0, "The sensor's range. An axis that reaches it is saturated.", within=(1, 1e6)
    )
    torque_limit_nm: float = parameter(100.0, 'The same, for torque.', within=(0.01, 1e6))
    frozen_after_s: float = parameter(
        0.25, 'A noisy wrench that repeats this long is frozen. 0: never.', within=(0, 60)
    )
    payload_mass_kg: float = parameter(
        0.0, 'Mass past the sensor that the driver has not subtracted.', within=(-200, 200)
    )
    payload_com_m: tuple[float, ...] = parameter(
        (0.0,) * 3, "That mass's centre, in the wrench's frame.", within=(-5, 5)
    )
    wrench_bias: tuple[float, ...] = parameter(
        (0.0,) * 6, 'Subtracted from the wrench until a tare replaces it.', within=(-1e4, 1e4)
    )
    tare_on_start: bool = parameter(
        False, 'Tare on the first half second. Only if the tool always starts untouched.'
    )
    label_topic: str = parameter('', "Bags only. A `String` topic of each moment's true state.")
    columns: tuple[str, ...] = parameter(
        (), "Tables only. Renamed or scaled columns, such as `'x = tcp_x * 0.001'`."
    )

    @property
    def topics(self) -> dict[str, str]:
        """The topic of each stream."""
        return {stream: getattr(self, name) for stream, name in TOPIC_PARAMETERS.items()}


@dataclass(frozen=True)
class Touch(Inputs):
    """What counts as touching, where no model says."""

    force_noise_n: float = parameter(
        0.6, 'Standard deviation of the force in free space, drift included.', within=(1e-3, 100)
    )
    contact_force_n: float = parameter(
        4.0, 'The force of a light touch. Contact begins near half of it.', within=(1e-2, 1e3)
    )


@dataclass(frozen=True)
class ContactSettings(Touch):
    """`contact_tracker`."""

    model: str = parameter('', 'A contact model. Empty: the physical figures alone.', path=True)
    sliding_speed_m_s: float = parameter(
        0.016, 'The speed of a slow slide. Sliding begins near half of it.', within=(1e-4, 5)
    )
    speed_noise_m_s: float = parameter(
        0.003, "Standard deviation of a resting tool's speed.", within=(1e-6, 1)
    )
    min_probability: float = parameter(
        0.4, 'The state is `unknown` unless its probability is above this.', within=(0, 1)
    )
    features: tuple[str, ...] = parameter((), 'Training only. Empty: chosen by cross-validation.')


@dataclass(frozen=True)
class AnomalySettings(Touch):
    """`anomaly_monitor`."""

    model: str = parameter('', 'An anomaly model. Required.', path=True)
    false_alarms_per_hour: float = parameter(
        0.1, 'The budget that sets the thresholds.', within=(1e-4, 1000)
    )
    clear_after_s: float = parameter(
        0.5, 'An alarm ends once the score has been low for this long.', within=(0, 600)
    )
    latch: bool = parameter(False, 'Keep an alarm until `~/reset` is called.')
    features: tuple[str, ...] = parameter((), 'Training only. Empty: the wrench and tool velocity.')


@dataclass(frozen=True)
class TrajectorySettings(Touch):
    """`gmr_trajectory`. Pairs are for translation, then rotation."""

    model: str = parameter('', 'A trajectory model. Required.', path=True)
    min_stiffness: tuple[float, ...] = parameter(
        (150.0, 10.0),
        'N/m and Nm/rad where demonstrations varied, and in a hold.',
        within=(1e-2, 1e5),
    )
    max_stiffness: tuple[float, ...] = parameter(
        (900.0, 50.0), 'N/m and Nm/rad where they agreed.', within=(1e-2, 1e5)
    )
    half_stiff_spread: tuple[float, ...] = parameter(
        (0.01, 0.05), 'The deviation, in m and rad, at which stiffness is midway.', within=(1e-5, 9)
    )
    inertia: tuple[float, ...] = parameter(
        (2.0, 0.02), 'The kg and kg m² that damping is matched to.', within=(1e-5, 1e3)
    )
    damping_ratio: float = parameter(1.0, '1 is critical damping.', within=(0.05, 10))
    max_speed: tuple[float, ...] = parameter((0.25, 1.0), 'm/s and rad/s.', within=(1e-3, 10))
    max_acceleration: tuple[float, ...] = parameter(
        (2.0, 8.0), 'm/s² and rad/s². A stop brakes at this rate.', within=(1e-2, 100)
    )
    max_stiffness_rate: tuple[float, ...] = parameter(
        (2000.0, 120.0), 'N/m and Nm/rad a second.', within=(1, 1e6)
    )
    max_spring_load: tuple[float, ...] = parameter(
        (20.0, 4.0), 'N and Nm. The target waits for an arm that lags.', within=(1e-2, 1e3)
    )
    max_start_offset: tuple[float, ...] = parameter(
        (0.15, 0.8), 'm and rad. A goal is refused further from the start.', within=(0, 4)
    )
    max_end_offset: tuple[float, ...] = parameter(
        (0.15, 0.8),
        'm and rad. An end pose is refused further from the learned one.',
        within=(0, 4),
    )
    max_tracking_error: tuple[float, ...] = parameter(
        (0.08, 0.8), 'm and rad. An arm held further off the path is blocked.', within=(1e-3, 4)
    )
    feed_forward: bool = parameter(False, 'Publish the demonstrated pressing force, in contact.')
    max_feed_forward_n: float = parameter(15.0, 'Its cap.', within=(0, 500))
    monitor: str = parameter(
        'auto',
        'Whether alarms and silence stop a motion. `auto` obeys a monitor once it is heard.',
        choices=('auto', 'obey', 'ignore'),
    )
    anomaly_topic: str = parameter('anomaly_monitor/anomaly', "The monitor's topic.")
    controller: str = parameter('none', 'The controller to command.', choices=CONTROLLERS)
    controller_name: str = parameter('', "That controller's node name. Empty: its usual one.")
    controller_axes: str = parameter(
        'default',
        'The axes that it takes stiffness and force in, if configured otherwise than usual.',
        choices=('default', 'base', 'tool'),
    )
    controller_joints: tuple[str, ...] = parameter(
        (), "The admittance controller's `joints`. Empty: from base to tool."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(low > high for low, high in zip(self.min_stiffness, self.max_stiffness)):
            raise InputError('parameter min_stiffness must not exceed max_stiffness')


@dataclass(frozen=True)
class SimSettings(Settings):
    """`sim_arm`."""

    seed: int = parameter(0, 'Seeds the noise and the starting place.', within=(0, 1e9))
    table_offset_m: float = parameter(0.0, 'Raises the table.', within=(-0.05, 0.03))
    friction: float = parameter(0.4, 'Between the pad and the table.', within=(0.01, 1.5))
    noise_n: float = parameter(0.2, "Standard deviation of the sensor's force.", within=(0, 10))
    target_topic: str = parameter('gmr_trajectory/target', 'The targets to follow.')
    viewer: bool = parameter(False, "Open MuJoCo's window.")


NODES: dict[str, type[Settings]] = {
    'contact_tracker': ContactSettings,
    'anomaly_monitor': AnomalySettings,
    'gmr_trajectory': TrajectorySettings,
    'sim_arm': SimSettings,
}
MODEL_KINDS = {
    'contact_tracker': 'contact',
    'anomaly_monitor': 'anomaly',
    'gmr_trajectory': 'trajectory',
}
