"""mixture segment"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError
from ..files import replacing
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        'recordings', type=Path, nargs='+', metavar='RECORDING', help='or a folder of them'
    )
    parser.add_argument(
        '-o',
        dest='output',
        type=Path,
        metavar='CSV',
        help='default: NAME.labels.csv beside each recording',
    )
    parser.add_argument(
        '--cut',
        type=Path,
        metavar='FOLDER',
        help='also write each step as a recording, by the labels file',
    )
    parser.add_argument(
        '--shortest',
        type=float,
        default=0.1,
        metavar='S',
        help='merge briefer steps into the one before (default 0.1)',
    )
    options.add_models(parser, 'contact')
    parser.epilog = 'A labels file beside a recording is never replaced. Delete it to start again.'


def run(arguments: Namespace) -> None:
    from ..contact.tracker import ContactTracker, segment
    from ..recordings import find_recordings, open_recording
    from ..recordings.labels import labels_path, write_intervals
    from ..workbench.steps import cut_steps, steps_of

    paths, tracker = (
        find_recordings(arguments.recordings),
        ContactTracker(options.settings_for(arguments, 'contact')),
    )
    if arguments.output and len(paths) > 1:
        raise InputError('-o takes one recording; leave it out to write a file beside each')
    lines = []
    with ExitStack() as outputs, options.progress('Segmenting') as progress:
        folder = outputs.enter_context(replacing(arguments.cut, paths)) if arguments.cut else None
        for path in paths:
            recording = open_recording(path, tracker.settings)
            readings, target = recording.whole(tracker.needs), arguments.output or labels_path(path)
            if not arguments.output and target.exists():
                steps = steps_of(readings.stamps, recording.labels(readings.stamps), 0)
                lines.append(f'Kept {target}')
            else:
                steps = steps_of(
                    readings.stamps, segment(tracker.model, readings), arguments.shortest
                )
                guarded = options.output(arguments, path) if arguments.output else replacing(target)
                start = recording.start()
                write_intervals(
                    outputs.enter_context(guarded),
                    [((a - start) / 1e9, (b - start) / 1e9, n) for a, b, n in steps],
                )
                lines.append(f'Wrote {target}')
            lines[-1] += (
                ': ' + ', '.join(name for _, _, name in steps[:12]) + ', ...' * (len(steps) > 12)
            )
            if folder:
                cut_steps(recording, steps, folder)
            progress(len(lines) / len(paths))
    print(*lines, sep='\n')
