"""What the launch files share. Only they import this, since it needs `launch` and `launch_ros`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription

from .settings.config import read_config
from .settings.parameters import MODEL_KINDS

COMMON = {
    'config': ('', 'The parameter file.'),
    'namespace': ('', "The arm's namespace."),
    'use_sim_time': ('', 'true to follow /clock.'),
    'robot': ('', "A driver's preset: ur, franka, kuka, ros2_control or gazebo."),
    'urdf': ('', 'A URDF file, in place of the robot_description topic.'),
    'tool_frame': ('', "The tool's link."),
    'pose_topic': ('', 'A PoseStamped topic, in place of joint states.'),
}
CONTROLLER = {'controller': ('', 'crisp, fzi, mayr, admittance or joint_trajectory.')}
MODELS = {f'{kind}_model': ('', f'The model of {node}.') for node, kind in MODEL_KINDS.items()}

Arguments = dict[str, str]


def describe(
    declared: dict[str, tuple[str, str]], actions: Callable[[Arguments], list]
) -> LaunchDescription:
    """A launch file with those arguments, each (default, description). Empty ones set nothing."""

    def expand(context: Any) -> list:
        return actions({name: LaunchConfiguration(name).perform(context) for name in declared})

    arguments = [
        DeclareLaunchArgument(n, default_value=d, description=text)
        for n, (d, text) in declared.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=expand)])


def setting_words(given: Arguments, **values: str) -> list[str]:
    """The `mixture` options for the launch arguments that were given, and for `values`."""
    names = 'use_sim_time', 'robot', 'urdf', 'tool_frame', 'pose_topic', 'controller'
    values = {**{name: given.get(name, '') for name in names}, **values}
    words = ['--config', given['config']] if given['config'] else []
    return words + [
        word for name, value in values.items() if value for word in ('-p', f'{name}:={value}')
    ]


def node(name: str, given: Arguments, **values: str) -> Node:
    """One of our nodes. When it ends, so does the launch."""
    return Node(
        package='mixture_nodes',
        executable=name,
        namespace=given['namespace'] or None,
        arguments=setting_words(given, **values),
        output='screen',
        on_exit=[Shutdown(reason=f'{name} ended')],
    )


def single(name: str) -> LaunchDescription:
    """The launch file of one node."""
    declared = {
        **COMMON,
        'model': ('', 'The model file.'),
        **(CONTROLLER if name == 'gmr_trajectory' else {}),
    }
    return describe(declared, lambda given: [node(name, given, model=given['model'])])


def all_nodes(given: Arguments) -> list:
    """The tracker, and each other node that has a model. A monitor started here is obeyed."""
    full = '/' + given['namespace'].strip('/')

    def configured(name: str) -> dict[str, Any]:
        return (
            read_config(Path(given['config']), name, f'{full.rstrip("/")}/{name}')
            if given['config']
            else {}
        )

    models = {name: given.get(f'{kind}_model', '') for name, kind in MODEL_KINDS.items()}
    names = [
        name
        for name in models
        if name == 'contact_tracker' or models[name] or configured(name).get('model')
    ]
    obey = (
        'anomaly_monitor' in names and configured('gmr_trajectory').get('monitor', 'auto') == 'auto'
    )
    return [node(name, given, model=models[name], monitor='obey' * obey) for name in names]
