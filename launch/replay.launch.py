"""The nodes on a recording. The launch ends when the recording does."""

from launch.actions import Shutdown
from launch_ros.actions import Node

from launch import LaunchDescription
from mixture_nodes.launching import COMMON, MODELS, Arguments, all_nodes, describe, setting_words

ARGUMENTS = {
    **COMMON,
    **MODELS,
    'recording': (None, 'A bag or a table.'),
    'speed': ('1', '1 is as recorded.'),
    'use_sim_time': ('true', "Follow the recording's /clock."),
}


def actions(given: Arguments) -> list:
    player = Node(
        package='mixture_nodes',
        executable='mixture',
        namespace=given['namespace'] or None,
        arguments=['play', given['recording'], '--speed', given['speed'], *setting_words(given)],
        output='screen',
        on_exit=[Shutdown(reason='the recording ended')],
    )
    return [*all_nodes(given), player]


def generate_launch_description() -> LaunchDescription:
    return describe(ARGUMENTS, actions)
