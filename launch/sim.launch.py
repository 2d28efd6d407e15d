"""The simulated arm and all three nodes, with the shipped models. Nothing moves until asked."""

from launch.actions import GroupAction
from launch_ros.actions import Node, SetRemap
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from mixture_nodes.files import shared_file
from mixture_nodes.launching import COMMON, MODELS, Arguments, all_nodes, describe, node

ARGUMENTS = {
    'config': (str(shared_file('config', 'sim.yaml')), 'The parameter file.'),
    'namespace': COMMON['namespace'],
    'use_sim_time': ('true', "Follow the simulated arm's clock."),
    **{
        name: (str(shared_file('resource', 'models', name.replace('_model', '.yaml'))), text)
        for name, (_, text) in MODELS.items()
    },
    'rviz': ('false', 'true to see the arm, the path and its covariance.'),
}


def actions(given: Arguments) -> list:
    # The clock stays in the namespace, so that several arms can run side by side.
    started = [SetRemap('/clock', 'clock'), node('sim_arm', given), *all_nodes(given)]
    if given['rviz'].lower() == 'true':
        common = {'namespace': given['namespace'] or None}
        clock = {'use_sim_time': given['use_sim_time'].lower() == 'true'}
        text = shared_file('resource', 'arm.urdf').read_text()
        urdf = {'robot_description': ParameterValue(text, value_type=str)}
        view = ['-d', str(shared_file('resource', 'sim.rviz'))]
        publisher = 'robot_state_publisher'
        started += [
            Node(package=publisher, executable=publisher, parameters=[clock, urdf], **common),
            Node(package='rviz2', executable='rviz2', arguments=view, parameters=[clock], **common),
        ]
    return [GroupAction(started)]


def generate_launch_description() -> LaunchDescription:
    return describe(ARGUMENTS, actions)
