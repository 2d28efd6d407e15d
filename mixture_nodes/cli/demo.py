"""mixture demo"""

import os
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files import shared_file
from . import options
from .main import call

TRAINING = (
    'simulate -o demonstrations',
    'train trajectory demonstrations --config sim.yaml -o trajectory.yaml',
    'simulate --trajectory trajectory.yaml --config sim.yaml --count 10 --seed 10 -o practice',
    'train contact practice --config sim.yaml -o contact.yaml',
    'train anomaly practice --config sim.yaml -o anomaly.yaml',
)
MODELS = (
    '--config sim.yaml --contact contact.yaml --anomaly anomaly.yaml --trajectory trajectory.yaml'
)
PICTURES = (f'report run {MODELS} -o run.png', f'report run {MODELS} -o run.html')


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        '-o',
        dest='output',
        type=Path,
        metavar='FOLDER',
        help='a new folder to keep the results in; default: a temporary one',
    )


def run(arguments: Namespace) -> None:
    from ..nodes.showcase import showcase

    arguments.output = arguments.output or Path(tempfile.mkdtemp(prefix='mixture-demo-'))
    home = Path.cwd()
    with options.output(arguments) as folder:
        folder.mkdir()
        shutil.copy(shared_file('config', 'sim.yaml'), folder)
        os.chdir(folder)
        try:
            _commands(TRAINING)
            showcase(folder)
            _commands(PICTURES)
        finally:
            os.chdir(home)
    print(f'\nThe models, the bag run/, run.png and run.html are in {arguments.output}.')


def _commands(commands: tuple[str, ...]) -> None:
    for command in commands:
        print(f'\n$ mixture {command}', flush=True)
        call(command.split())
