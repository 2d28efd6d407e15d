"""Picks the verb, and turns every failure into one sentence and an exit status."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError

VERBS = {
    'demo': 'run everything live on the simulated arm',
    'run': 'start nodes where there is no ros2 launch',
    'execute': 'send gmr_trajectory a goal',
    'train': 'learn a model from recordings',
    'replay': "the nodes' answers for a recording, offline",
    'play': 'publish a recording, with /clock',
    'show': 'what a model holds',
    'segment': 'split recordings into steps',
    'evaluate': 'score models on held-out recordings',
    'report': 'plot a run on one page',
    'classify': "apply a plain mixture to a table's rows",
    'check': 'find what is wrong with a live system or a recording',
    'payload': "fit the tool's weight from free motion",
    'simulate': 'write bags of the simulated arm',
}
MISSING_ROS = (
    'this needs ROS 2 and the compiled messages; source a workspace built by colcon, or install '
    'a C++ compiler and then: pip install --no-cache-dir --force-reinstall ".[ros]"'
)


def call(words: Sequence[str]) -> int:
    """Run one command. Only its own verb is imported."""
    parser = argparse.ArgumentParser(
        prog='mixture', description='Contact, anomalies and learned motion for robot arms.'
    )
    verbs = parser.add_subparsers(dest='verb', required=True, metavar='VERB')
    split = words.index('--ros-args') if '--ros-args' in words else len(words)
    for verb, summary in VERBS.items():
        own = verbs.add_parser(
            verb, help=summary, description=summary[0].upper() + summary[1:] + '.'
        )
        if verb in words[:1]:
            module = import_module(f'{__package__}.{verb}')
            module.configure(own)
    arguments = parser.parse_args(words[:split])
    arguments.ros_args = list(words[split:])
    return module.run(arguments) or 0


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)


def main(words: Sequence[str] | None = None) -> int:
    """The entry point."""
    # Our matrices are small, and a pool of threads would compete with the robot's controller.
    for name in 'OPENBLAS_NUM_THREADS', 'OMP_NUM_THREADS', 'MKL_NUM_THREADS':
        os.environ[name] = '1'
    logging.basicConfig(format='%(message)s')
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, _interrupt)
    try:
        status = call(sys.argv[1:] if words is None else words)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt as interruption:
        return 128 + (interruption.args or [signal.SIGINT])[0]
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except ModuleNotFoundError as error:
        name = error.name or ''
        of_ros = name.startswith(('rcl', 'mixture_nodes.')) or name.split('.')[0].endswith(
            ('_msgs', '_interfaces')
        )
        problem = MISSING_ROS if of_ros else f'this needs the Python package {name}; install it'
    except (InputError, OSError) as error:
        problem = str(error)
    except MemoryError:
        problem = 'there is not enough memory; use fewer or shorter recordings'
    print(f'mixture: {problem}.', file=sys.stderr)
    return 1
