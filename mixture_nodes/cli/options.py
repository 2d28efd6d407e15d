"""Options and small services that several verbs share."""

import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files import replacing
from ..settings.config import Overrides
from ..settings.parameters import MODEL_KINDS, NODES

if TYPE_CHECKING:
    from ..workbench.replay import Replay

KINDS = {kind: NODES[node] for node, kind in MODEL_KINDS.items()}


def positive(text: str) -> float:
    """An argument type."""
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError('must be above zero')
    return float(text)


def add_settings(parser: ArgumentParser) -> None:
    """The ways to set the nodes' parameters."""
    parser.add_argument('--config', type=Path, metavar='YAML', help="the nodes' parameter file")
    parser.add_argument(
        '--urdf', type=Path, help='the robot description, if there is none to be had'
    )
    parser.add_argument(
        '-p',
        dest='values',
        action='append',
        default=[],
        metavar='NAME:=VALUE',
        help='set one parameter',
    )


def add_models(parser: ArgumentParser, *kinds: str) -> None:
    """An option for each kind of model, over the one that the configuration names."""
    for kind in kinds:
        parser.add_argument(f'--{kind}', type=Path, metavar='MODEL', help=f'the {kind} model')
    add_settings(parser)


def overrides(arguments: Namespace) -> Overrides:
    """Everything that the command line sets."""
    words = ['--params-file', str(arguments.config)] if arguments.config else []
    values = [f'urdf:={arguments.urdf}'] * bool(arguments.urdf) + arguments.values
    return Overrides(
        words + [word for value in values for word in ('-p', value)] + arguments.ros_args
    )


def settings_for(arguments: Namespace, kind: str) -> Any:
    """One node's settings."""
    settings: Any = overrides(arguments).settings(KINDS[kind])
    model = getattr(arguments, kind, None)
    return replace(settings, model=str(model)) if model else settings


def make_replay(arguments: Namespace, always_track: bool = False) -> 'Replay':
    """The jobs that have a model or, if none has, the untrained tracker."""
    from ..anomaly.monitor import AnomalyMonitor
    from ..contact.tracker import ContactTracker
    from ..workbench.replay import Replay

    contact, anomaly = settings_for(arguments, 'contact'), settings_for(arguments, 'anomaly')
    tracks = always_track or contact.model or not anomaly.model
    return Replay(
        ContactTracker(contact) if tracks else None,
        AnomalyMonitor(anomaly) if anomaly.model else None,
    )


def output(arguments: Namespace, *inputs: Path | str) -> Any:
    """A context that guards the inputs, and gives a path to write to, or None for stdout."""
    if arguments.output is None:
        return nullcontext()
    named = [getattr(arguments, name, None) for name in ('config', 'urdf', *KINDS)]
    labels = [
        Path(path).parent / f'{name}.labels.csv'
        for path in inputs
        for name in (Path(path).stem, Path(path).name)
    ]
    return replacing(arguments.output, [*inputs, *named, *filter(Path.exists, labels)])


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, for work that lasts. Call what it yields with the share done."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # No thread of its own.
    pace = 0.1 if sys.stderr.isatty() else 2.0
    form = '{desc} {percentage:3.0f}%|{bar:30}| {elapsed}'
    with tqdm(
        total=1.0,
        desc=title,
        bar_format=form,
        delay=0.5,
        mininterval=pace,
        miniters=0,
        leave=not sys.stderr.isatty(),
    ) as bar:
        yield lambda share: bar.update(min(share, 1.0) - bar.n) and None
