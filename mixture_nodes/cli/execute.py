"""mixture execute"""

from argparse import ArgumentParser, Namespace

from ..errors import InputError
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        '--speed', type=options.positive, default=1.0, help='1 is the demonstrated pace'
    )
    parser.add_argument(
        '--end',
        type=float,
        nargs=7,
        metavar=('X', 'Y', 'Z', 'QX', 'QY', 'QZ', 'QW'),
        help='a new end pose',
    )
    parser.add_argument('--namespace', default='', help="the arm's namespace")
    parser.epilog = 'This moves the arm. Ctrl-C cancels the goal and waits for the hold.'


def run(arguments: Namespace) -> None:
    import signal

    import numpy as np

    from ..nodes import convert
    from ..nodes.client import Client, Execute
    from ..nodes.runner import ros

    goal = Execute.Goal(speed_factor=arguments.speed, use_end_pose=bool(arguments.end))
    if arguments.end:
        goal.end_pose.pose = convert.pose(np.array(arguments.end))
    with ros(arguments.ros_args), options.progress('Moving') as progress:
        client, signalled = Client(arguments.namespace), []
        client.wait_for_server()
        # From here a signal must cancel the goal, not abandon it.
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: signalled.append(True))
        client.on_poll = lambda: progress(client.feedback[-1].phase if client.feedback else 0)
        handle = client.start(goal)
        client.wait(
            lambda: signalled or handle.outcome.done() or not client.has_server(), 'the motion', 1e6
        )
        if signalled:
            handle.cancel_goal_async()
        result = client.finish(handle, 5)
    if not result.success:
        raise InputError(f'the arm is holding at {result.phase:.0%} of the way: {result.message}')
    print('Reached the end.')
