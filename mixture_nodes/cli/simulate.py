"""mixture simulate"""

import os
import signal
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from functools import partial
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
    from ..sim.episodes import TrajectoryModel

    if not (0 < arguments.count <= 1000 and 0 <= arguments.seed <= 10**6):
        raise InputError('--count must be from 1 to 1000, and --seed from 0 to a million')
    learned = None
    if arguments.trajectory:
        settings = options.settings_for(arguments, 'trajectory')
        learned = TrajectoryModel.load(settings.model), settings
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    with options.output(arguments) as folder, options.progress('Simulating') as progress:
        folder.mkdir()
        pool = ProcessPoolExecutor(min(len(seeds), os.cpu_count() or 1, 8), initializer=_be_quiet)
        try:
            work = partial(_write_bag, folder, learned, arguments.tilt, not arguments.unlabelled)
            for done, _ in enumerate(pool.map(work, seeds), 1):
                progress(done / len(seeds))
        finally:
            pool.shutdown(cancel_futures=True)
    print(f'Wrote {arguments.count} bags in {arguments.output}.')


def _be_quiet() -> None:
    """Leave it to the parent to answer a signal."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _write_bag(folder: Path, learned: tuple | None, tilt: bool, labelled: bool, seed: int) -> None:
    from ..sim import teacher
    from ..sim.episodes import Arm, Episode, rehearsal, varied_settings

    episode = Episode(Arm(varied_settings(seed, 0.002 if learned else 0.0003)))
    if learned:
        episode.play(rehearsal(*learned)).play(rehearsal(*learned))
    else:
        episode.play(lambda _: (teacher.tilt if tilt else teacher.wipe)(episode.arm))
    episode.write(folder / f'{seed:03d}', labelled)
