"""mixture report"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument('recording', type=Path)
    parser.add_argument(
        '-o',
        dest='output',
        type=Path,
        required=True,
        metavar='OUT',
        help='an .html page, or a .png picture',
    )
    options.add_models(parser, *options.KINDS)


def run(arguments: Namespace) -> None:
    from ..contact.physical import physical_model
    from ..contact.tracker import ContactTracker
    from ..recordings import open_recording
    from ..signals.pipeline import Needs
    from ..trajectory.model import TrajectoryModel
    from ..workbench import panels
    from ..workbench.replay import Replay

    contact, motion = (
        options.settings_for(arguments, 'contact'),
        options.settings_for(arguments, 'trajectory'),
    )
    recording = open_recording(arguments.recording, contact)
    start, plots = recording.start(), []
    with (
        options.output(arguments, arguments.recording) as draft,
        options.progress('Plotting') as progress,
    ):
        if 'wrench' in recording.streams or contact.model or arguments.anomaly or not motion.model:
            replay = options.make_replay(arguments, always_track=True)
            if not contact.model and not recording.motion_stream:
                replay = Replay(
                    ContactTracker(contact, physical_model(contact, False)), replay.monitor
                )
            replay.needs = replace(
                replay.needs, motion=replay.needs.motion or bool(recording.motion_stream)
            )
            plots += panels.run_panels(replay, replay.step(recording.whole(replay.needs)), start)
            progress(0.5)
        if motion.model:
            model = TrajectoryModel.load(motion.model)
            poses = recording.whole(Needs(motion=True, frames=model.frames))
            plots += panels.following_panels(model.path, motion, poses, recording.targets(), start)
        progress(0.8)
        if arguments.output.suffix.lower() == '.png':
            from ..workbench.pictures import draw_panels as write
        else:
            from ..workbench.page import write_page as write
        write(draft, arguments.recording.resolve().name, plots)
