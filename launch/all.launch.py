"""contact_tracker, and each of the other two nodes that has a model."""

from launch import LaunchDescription
from mixture_nodes.launching import COMMON, CONTROLLER, MODELS, all_nodes, describe


def generate_launch_description() -> LaunchDescription:
    return describe({**COMMON, **MODELS, **CONTROLLER}, all_nodes)
