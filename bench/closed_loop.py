"""Twenty seeded runs of the live simulated cell, for each thing that can go wrong.

Run it as `python -m bench.closed_loop [COUNT]`. It uses the shipped models, and takes half an hour.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mixture_nodes.action import Execute
from mixture_nodes.msg import ContactState, InputStatus
from mixture_nodes.nodes import convert
from mixture_nodes.nodes.inbox import SENSOR
from mixture_nodes.nodes.processes import started
from mixture_nodes.nodes.runner import isolate, ros
from mixture_nodes.nodes.showcase import Cell
from mixture_nodes.signals.rotations import norm
from mixture_nodes.signals.wire import Decoder
from mixture_nodes.sim.arm import BIAS, FAULTS
from mixture_nodes.sim.episodes import Arm, varied_settings
from mixture_nodes.workbench.evaluation import score_states

from .common import command, row, table
from .live import QUIET, SHIPPED_NODES
from .offline import CONFIG, TRAJECTORY

STATES = ['approaching', 'contact', 'sliding', 'unknown']
TOOL_WEIGHT = np.array([0, 0, 0.4 * 9.81])  # In the tool's axes, as it points down.


@dataclass
class Trial:
    result: Execute.Result
    fault_at: int


@contextmanager
def system(cell: Cell, *values: str) -> Iterator[None]:
    with started(*SHIPPED_NODES, *(word for value in values for word in ('-p', value)), *QUIET):
        cell.pause(4)
        yield


def trial(cell: Cell, seed: int, fault: str = '', table_m: float | None = None) -> Trial:
    """One goal. Faults of the table are there from the start; others come halfway."""
    settings, fault_at = varied_settings(1000 + seed), 0
    height = settings.table_offset_m if table_m is None else table_m
    cell.set(
        'sim_arm',
        seed=settings.seed,
        table_offset_m=height,
        friction=settings.friction,
        noise_n=settings.noise_n,
    )
    cell.call('sim_arm/reset')
    cell.pause(0.5)
    cell.call('anomaly_monitor/reset')
    cell.pause(0.3)
    cell.wait_until_ready()
    cell.forget()
    handle = cell.start(Execute.Goal())
    if fault:
        phase = 0 if 'table' in fault else 0.5
        cell.wait(
            lambda: handle.outcome.done() or (cell.feedback and cell.feedback[-1].phase >= phase),
            'the wipe',
        )
        fault_at = round(float(cell.call(f'sim_arm/{fault}').message.split()[-1]) * 1e9)
    return Trial(cell.finish(handle), fault_at)


def guesses_and_truth(cell: Cell, states: list) -> tuple[np.ndarray, np.ndarray]:
    changes = np.searchsorted(
        [convert.stamp_of(m) for m in cell.truths], [convert.stamp_of(m) for m in states], 'right'
    )
    truth = np.array([0] + [STATES.index(m.state) for m in cell.truths])[changes]
    return np.array([STATES.index(m.state) for m in states]), truth


def normal_runs(cell: Cell, folder: Path, count: int) -> None:
    command(
        'simulate',
        '--unlabelled',
        *TRAJECTORY,
        *CONFIG,
        '--count',
        10,
        '--seed',
        10,
        '-o',
        folder / 'bare',
    )
    command(
        'train',
        'contact',
        folder / 'bare',
        *CONFIG,
        '-o',
        folder / 'bare.yaml',
    )
    logs = {
        'trained': cell.states,
        **{n: cell.listen(ContactState, f'{n}/state') for n in ('untrained', 'unlabelled')},
    }
    other = 'run', 'contact_tracker', *CONFIG
    pairs, alarms, finished = {name: [] for name in logs}, 0, 0
    with (
        started(*other, *QUIET, '-r', '__node:=untrained'),
        started(*other, '-p', f'model:={folder}/bare.yaml', *QUIET, '-r', '__node:=unlabelled'),
    ):
        cell.wait(lambda: all(logs.values()), 'the other trackers')
        for seed in range(count):
            finished += trial(cell, seed).result.success
            alarms += any(message.anomalous for message in cell.anomalies)
            for name, log in logs.items():
                pairs[name].append(guesses_and_truth(cell, log))
    table('Tracker', 'Readings wrong', 'Worst run', 'Median delay')
    for name, own in pairs.items():
        scores = score_states(*zip(*own), 50)
        worst = max(np.mean(guess != truth) for guess, truth in own)
        row(
            name,
            f'{scores["error_percent"]:.2f}%',
            f'{worst:.2%}',
            f'{scores["median_delay_ms"]:.0f} ms',
        )
    print(f'\n{finished} of {count} normal runs finished, and {alarms} raised an alarm.')


def faults(cell: Cell, count: int) -> None:
    table('Fault', 'Flagged and held', 'Delay: median, worst', 'Then until the targets stand still')
    for fault in FAULTS:
        delays, stops = [], []
        for seed in range(count):
            run = trial(cell, seed, fault)
            flagged = [m for m in cell.anomalies if m.anomalous or m.status.code != InputStatus.OK]
            still = [m for m in cell.targets if m.holding and not convert.target_of(m).twist.any()]
            if flagged and still and not run.result.success:
                # A silent sensor gives no stamps, so there the first holding target tells the time.
                first = (
                    next(m for m in cell.targets if m.holding)
                    if fault == 'silent_sensor'
                    else flagged[0]
                )
                delays.append((convert.stamp_of(first) - run.fault_at) / 1e6)
                stops.append((convert.stamp_of(still[0]) - convert.stamp_of(first)) / 1e6)
        spans = [
            f'{np.median(own):.0f}, {max(own):.0f} ms' if own else '' for own in (delays, stops)
        ]
        row(
            fault.replace('_', ' '),
            f'{len(delays)} of {count}',
            '' if 'table' in fault else spans[0],
            spans[1],
        )


def high_table(cell: Cell, count: int) -> None:
    wrenches, joints = (
        cell.listen(convert.STREAM_TYPES[s], t, SENSOR, True)
        for s, t in (('wrench', 'wrench'), ('joints', 'joint_states'))
    )
    arm = Arm(varied_settings(0)).kinematics
    stiff = 'min_stiffness:=[3000, 120]', 'max_spring_load:=[1000, 1000]'
    table('Table 10 mm high', 'Finished', 'Peak force: mean, worst', 'Off the line of descent')
    for name, values in ('As shipped', ()), ('Constant maximum stiffness', stiff):
        peaks, errors, finished = [], [], 0
        with system(cell, 'monitor:=ignore', *values):
            for seed in range(count):
                finished += trial(cell, seed, table_m=0.01).result.success
                peaks.append(
                    norm(
                        Decoder('wrench')(wrenches)[0].values[:, :3] - BIAS[:3] - TOOL_WEIGHT
                    ).max()
                )
                (samples,) = Decoder('joints')(joints)
                # The demonstrations all came down one line, from 35 mm above the usual table.
                descent = [
                    m for m in cell.targets if m.phase < 0.5 and 0.015 < m.pose.position.z < 0.035
                ]
                rows = samples.values[
                    samples.stamps.searchsorted([convert.stamp_of(m) for m in descent])
                ]
                wanted = [convert.array(m.pose.position)[:2] for m in descent]
                errors.append(
                    norm(arm.forward(rows[:, :6], rows[:, 6:12])[0][:, :2] - wanted).mean()
                )
        row(
            name,
            f'{finished} of {count}',
            f'{np.mean(peaks):.1f}, {max(peaks):.1f} N',
            f'{1000 * np.mean(errors):.2f} mm',
        )


if __name__ == '__main__':
    count = int(sys.argv[1]) if sys.argv[1:] else 20
    isolate()
    with tempfile.TemporaryDirectory() as scratch, started('run', 'sim_arm', *QUIET), ros():
        cell = Cell()
        with system(cell):
            normal_runs(cell, Path(scratch), count)
            faults(cell, count)
        high_table(cell, count)
