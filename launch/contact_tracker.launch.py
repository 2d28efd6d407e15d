"""contact_tracker alone."""

from launch import LaunchDescription
from mixture_nodes.launching import single


def generate_launch_description() -> LaunchDescription:
    return single('contact_tracker')
