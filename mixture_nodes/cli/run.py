"""mixture run"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from ..settings.parameters import NODES
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        'nodes', nargs='+', choices=list(NODES), metavar='NODE', help=', '.join(NODES)
    )
    options.add_settings(parser)
    parser.epilog = 'ROS arguments may follow --ros-args.'


def run(arguments: Namespace) -> None:
    with suppress(KeyboardInterrupt):  # Before the nodes are up, there is nothing to wind down.
        from ..nodes.runner import run_nodes

        run_nodes(list(dict.fromkeys(arguments.nodes)), options.overrides(arguments))
