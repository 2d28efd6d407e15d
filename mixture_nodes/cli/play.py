"""mixture play"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument('recording', type=Path)
    parser.add_argument(
        '--speed', '--rate', type=options.positive, default=1.0, help='1 is as recorded'
    )
    parser.add_argument(
        '--clock', type=options.positive, default=100.0, metavar='HZ', help='the rate of /clock'
    )
    parser.add_argument('--loop', action='store_true', help='play until stopped')
    options.add_settings(parser)
    parser.epilog = (
        'It refuses topics that already have a publisher. ROS arguments may follow --ros-args.'
    )


def run(arguments: Namespace) -> None:
    from ..nodes.player import Player
    from ..nodes.runner import ros
    from ..recordings import open_recording

    recording = open_recording(arguments.recording, options.settings_for(arguments, 'contact'))
    with ros(options.overrides(arguments).ros_arguments):
        player = Player(recording)
        player.wait_for_listeners()
        while True:
            with options.progress('Playing') as progress:
                player.play(arguments.speed, arguments.clock, progress)
            if not arguments.loop:
                return
