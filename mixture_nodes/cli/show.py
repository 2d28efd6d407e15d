"""mixture show"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument('model', type=Path)
    parser.add_argument(
        '-o', dest='output', type=Path, metavar='OUT', help='a .png, .csv or .txt file'
    )
    options.add_settings(parser)


def run(arguments: Namespace) -> None:
    from ..recordings.output import write_rows
    from ..workbench import summaries

    model, settings = (
        summaries.load_any(arguments.model),
        options.settings_for(arguments, 'trajectory'),
    )
    suffix = arguments.output.suffix.lower() if arguments.output else None
    with options.output(arguments, arguments.model) as draft:
        if suffix is None:
            print(summaries.as_text(model, settings))
        elif suffix == '.txt':
            draft.write_text(summaries.as_text(model, settings) + '\n', encoding='utf-8')
        elif suffix == '.csv':
            write_rows(draft, *summaries.as_table(model, settings))
        elif suffix == '.png':
            summaries.draw(draft, arguments.model.name, model, settings)
        else:
            raise InputError(
                f'show cannot write {arguments.output}; name a .png, .csv or .txt file'
            )
