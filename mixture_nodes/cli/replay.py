"""mixture replay"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument('recording', type=Path)
    parser.add_argument(
        '-o',
        dest='output',
        type=Path,
        metavar='OUT',
        help='a .csv file, a .mcap file, or a new folder for a bag',
    )
    options.add_models(parser, 'contact', 'anomaly')


def run(arguments: Namespace) -> None:
    from ..recordings import open_recording

    replay = options.make_replay(arguments)
    recording = open_recording(arguments.recording, replay.settings)
    recording.pipeline(replay.needs)  # Refuse what cannot work before writing a header.
    models = [
        job.settings.model for job in (replay.tracker, replay.monitor) if job and job.settings.model
    ]
    suffix = arguments.output.suffix.lower() if arguments.output else '.csv'
    with (
        options.output(arguments, arguments.recording, *models) as draft,
        options.progress('Replaying') as progress,
    ):

        def answers() -> Iterator:
            for readings in recording.readings(replay.needs):
                progress(recording.progress)
                yield replay.step(readings)

        if suffix == '.csv':
            replay.write_table(draft, answers())
        elif suffix == '.mcap':
            replay.write_bag(draft.parent / 'bag', answers())
            next((draft.parent / 'bag').glob('*.mcap')).rename(draft)
        elif suffix in ('.bag', '.db3', '.txt', '.tsv', '.json', '.yaml', '.html', '.png'):
            raise InputError(
                f"replay cannot write {suffix}; name a .csv or .mcap file, or a bag's folder"
            )
        else:
            replay.write_bag(draft, answers())
