"""mixture simulate"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        '-o',
        dest='output',
        type=Path,
        required=True,
        metavar='FOLDER',
        help='a new folder for the bags',
    )
    parser.add_argument('--count', type=int, default=5, help='how many (default 5)')
    parser.add_argument('--seed', type=int, default=0, help='of the first; each next adds one')
    parser.add_argument('--unlabelled', action='store_true', help='leave out the true state')
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        '--trajectory',
        type=Path,
        metavar='MODEL',
        help='follow this path twice in each bag, on tables within 2 mm',
    )
    what.add_argument(
        '--tilt', action='store_true', help='tilt the tool in free space, for mixture payload'
    )
    options.add_settings(parser)
    parser.epilog = 'By default each bag is one demonstration of a wipe.'


def run(arguments: Namespace) -> None:
    from ..sim import teacher
    from ..sim.episodes import Arm, Episode, TrajectoryModel, rehearsal, varied_settings

    if not (0 < arguments.count <= 1000 and 0 <= arguments.seed <= 10**6):
        raise InputError('--count must be from 1 to 1000, and --seed from 0 to a million')
    lesson = teacher.tilt if arguments.tilt else teacher.wipe
    scripts, table_m = [lambda episode: lesson(episode.arm)], 0.0003
    if arguments.trajectory:
        settings = options.settings_for(arguments, 'trajectory')
        scripts, table_m = [rehearsal(TrajectoryModel.load(settings.model), settings)] * 2, 0.002
    with options.output(arguments) as folder, options.progress('Simulating') as progress:
        folder.mkdir()
        for index in range(arguments.count):
            episode = Episode(Arm(varied_settings(arguments.seed + index, table_m)))
            for script in scripts:
                episode.play(script)
            episode.write(folder / f'{arguments.seed + index:03d}', not arguments.unlabelled)
            progress((index + 1) / arguments.count)
    print(f'Wrote {arguments.count} bags in {arguments.output}.')
