"""mixture train"""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

from . import options

SUMMARIES = {
    'contact': 'contact states, from recordings with labels, a few labels or none',
    'anomaly': 'what is normal, from unlabelled runs',
    'trajectory': 'a path, from three or more demonstrations',
    'mixture': "a plain mixture over a table's columns",
}


def configure(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest='kind', required=True)
    for kind, summary in SUMMARIES.items():
        own = kinds.add_parser(kind, help=summary, description=f'Learn {summary}.')
        own.add_argument(
            'recordings', type=Path, nargs='+', metavar='RECORDING', help='or a folder of them'
        )
        own.add_argument('-o', dest='output', type=Path, required=True, metavar='MODEL')
        if kind == 'mixture':
            own.add_argument('--columns', nargs='+', default=[], help='default: all measurements')
            own.add_argument('--components', type=int, help='default: chosen by BIC')
        else:
            options.add_settings(own)


def run(arguments: Namespace) -> None:
    from ..recordings import find_recordings

    paths = find_recordings(arguments.recordings)
    with options.output(arguments, *paths) as draft, options.progress('Training') as progress:
        if arguments.kind == 'mixture':
            from ..workbench.table_mixture import train_table_mixture

            model = train_table_mixture(paths, arguments.columns, arguments.components, progress)
        else:
            model = _train(
                arguments.kind, paths, options.settings_for(arguments, arguments.kind), progress
            )
        model.save(draft)
    print(*model.notes, f'Wrote {arguments.output}.', sep='\n')


def _train(kind: str, paths: list[Path], settings: Any, progress: Any) -> Any:
    from dataclasses import replace

    from ..recordings import open_recording
    from ..recordings.runs import default_needs, load_runs
    from ..signals.pipeline import Needs

    recordings = [open_recording(path, settings) for path in paths]
    if kind == 'trajectory':
        needs = Needs(wrench=all('wrench' in each.streams for each in recordings), motion=True)
    else:
        needs = default_needs(recordings, settings.features)
    needs = replace(needs, frozen_is_invalid=kind == 'contact')
    runs = load_runs(recordings, needs, lambda share: progress(0.3 * share))
    train = getattr(import_module(f'..{kind}.training', __package__), f'train_{kind}')
    return train(runs, settings, lambda share: progress(0.3 + 0.7 * share))
