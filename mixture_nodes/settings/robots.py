"""What each driver publishes, as defaults under the user's own parameters."""

from typing import Any

_BROADCASTER = 'force_torque_sensor_broadcaster/wrench'
_FRANKA = 'franka_robot_state_broadcaster/'

ROBOTS: dict[str, dict[str, Any]] = {
    'none': {},
    # The wrench is labelled tool0_controller, which is no link of the URDF.
    'ur': {'wrench_topic': _BROADCASTER, 'tool_frame': 'tool0', 'contact_force_n': 6.0},
    # With no hand, the wrench's label names the wrong link. The pose topic needs no label.
    'franka': {
        'wrench_topic': _FRANKA + 'external_wrench_in_stiffness_frame',
        'pose_topic': _FRANKA + 'current_pose',
        'joint_states_topic': 'franka/joint_states',
        'wrench_sign': -1,
        'exact_zeros': 'missing',
        'force_noise_n': 1.5,
        'contact_force_n': 8.0,
    },
    # The driver subtracts a dead band of 2 N, so free space reads zero and contact reads low.
    'kuka': {
        'wrench_topic': '/lbr/force_torque_broadcaster/wrench',
        'joint_states_topic': '/lbr/joint_states',
        'robot_description_topic': '/lbr/robot_description',
        'base_frame': 'lbr_link_0',
        'tool_frame': 'lbr_link_ee',
        'force_noise_n': 0.3,
        'contact_force_n': 2.0,
    },
    'ros2_control': {'wrench_topic': _BROADCASTER},
    # A simulated sensor may repeat itself exactly.
    'gazebo': {'frozen_after_s': 0.0},
}
