"""mixture check"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        'recording', type=Path, nargs='?', help='default: listen to the live system'
    )
    parser.add_argument('--seconds', type=options.positive, default=2.0, help='how long to listen')
    options.add_models(parser, *options.KINDS)
    parser.epilog = (
        'Start with the tool at rest, touching nothing. The exit status is 3 if anything is wrong.'
    )


def run(arguments: Namespace) -> int:
    settings = options.settings_for(arguments, 'contact')
    with ExitStack() as stack:
        if arguments.recording:
            from ..recordings import open_recording

            recording: Any = open_recording(arguments.recording, settings)
            if hasattr(recording, 'counts'):
                print(
                    f'{sum(recording.counts.values())} messages on {len(recording.counts)} topics.'
                )
            findings = []
        else:
            from ..nodes.capture import Capture
            from ..nodes.runner import ros

            stack.enter_context(ros(options.overrides(arguments).ros_arguments))
            recording = Capture(settings, arguments.seconds)
            findings = list(recording.findings())
        progress = stack.enter_context(options.progress('Checking'))
        for finding in _findings(recording, arguments):
            findings.append(finding)
            progress(len(findings) / 8)
    for ok, text in dict.fromkeys(findings):
        print(f'{"ok   " if ok else "WRONG"} {text}')
    return 0 if all(ok for ok, _ in findings) else 3


def _findings(recording: Any, arguments: Namespace) -> Iterator:
    from ..trajectory.model import TrajectoryModel
    from ..workbench import preflight

    settings = {kind: options.settings_for(arguments, kind) for kind in options.KINDS}
    yield from preflight.check_input(recording, settings['contact'])
    if settings['contact'].model or settings['anomaly'].model:
        yield from preflight.check_models(recording, options.make_replay(arguments))
    if settings['trajectory'].model:
        model = TrajectoryModel.load(settings['trajectory'].model)
        yield preflight.check_trajectory(recording, model, settings['trajectory'])
