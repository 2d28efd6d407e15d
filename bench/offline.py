"""Reading and replaying long bags, and every offline command at two sizes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from rosbags.convert import convert
from rosbags.highlevel import AnyReader

from mixture_nodes.files import shared_file
from mixture_nodes.recordings import open_recording
from mixture_nodes.recordings.bag_writer import write_bag
from mixture_nodes.sim.episodes import Arm, Episode, varied_settings
from mixture_nodes.sim.teacher import wipe

from .common import command, compare, fastest, row, spelt, table

CONFIG = '--config', shared_file('config', 'sim.yaml')
CONTACT, ANOMALY, TRAJECTORY = (
    (f'--{kind}', shared_file('resource', 'models', f'{kind}.yaml'))
    for kind in ('contact', 'anomaly', 'trajectory')
)


def one_wipe() -> Episode:
    return Episode(Arm(varied_settings(500))).play(lambda episode: wipe(episode.arm))


def long_bag(path: Path, minutes: int) -> Path:
    """One simulated wipe, over and over, at 500 Hz on each of two topics."""
    episode, left, shift = one_wipe(), minutes * 30_000, 0
    streams = [
        ('/wrench', 'wrench', episode.samples('wrench')),
        ('/joint_states', 'joints', episode.samples('joints')),
    ]
    stamps = streams[0][2].stamps
    changes = [
        i for i, state in enumerate(episode.states) if not i or state != episode.states[i - 1]
    ]
    with write_bag(path) as bag:
        bag.text('/robot_description', 0, episode.arm.urdf)
        while left > 0:
            bag.samples(
                [(t, s, replace(own, stamps=stamps + shift)[:left]) for t, s, own in streams]
            )
            for i in changes:
                bag.text('/true_state', int(stamps[i]) + shift, episode.states[i])
            left, shift = left - len(stamps), shift + 2_000_000 * len(stamps)
    return path


def reading(path: Path, name: str) -> None:
    def ours() -> float:
        blocks = open_recording(path).blocks(['wrench', 'joints'])
        return sum(samples.values[:, 0].sum() for block in blocks for _, samples in block)

    def theirs() -> float:
        with AnyReader([path]) as reader:
            wanted = [c for c in reader.connections if c.topic in ('/wrench', '/joint_states')]
            messages = (reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages(wanted))
            return sum(
                m.position[0] if hasattr(m, 'position') else m.wrench.force.x for m in messages
            )

    np.testing.assert_allclose(ours(), theirs())
    compare(f'Reading 600,000 messages, {name}', fastest(ours, 3), 'rosbags', fastest(theirs, 2), 4)


def measure(folder: Path) -> None:
    bag = long_bag(folder / '10', 10)
    reading(bag, 'MCAP')
    convert([bag], folder / 'sqlite', 'sqlite3', 8, None, 'file', None, None, [], [], [], [])
    reading(folder / 'sqlite', 'SQLite')
    seconds = min(
        command('replay', bag, *CONFIG, *CONTACT, *ANOMALY, '-o', folder / 'out.csv')[0]
        for _ in range(2)
    )
    compare('`mixture replay` of it, both models', seconds, 'real time', 600, 100)
    row('`mixture --help`', spelt(min(command('--help')[0] for _ in range(5))), '', '', '0.2 s')


def commands(folder: Path) -> None:
    """Each command on a usual input, and on ten times that."""
    table('Command', 'Usual input', 'Time, memory', 'At ten times that')
    sizes = []
    for scale in 1, 10:
        bag = (
            folder / '10'
            if scale == 1 and (folder / '10').exists()
            else long_bag(folder / f'{10 * scale}', 10 * scale)
        )
        runs, bare, points, out = (
            folder / f'{name}{scale}' for name in ('runs', 'bare', 'points', 'out')
        )
        rng = np.random.default_rng(scale)
        np.savetxt(
            points,
            rng.normal(size=(10_000 * scale, 2)) + 5 * rng.integers(3, size=(10_000 * scale, 1)),
            delimiter=',',
            header='x,y',
        )
        command('simulate', '--count', 10 * scale, '--unlabelled', '-o', bare)
        bags, long = '10 bags of 8 s', 'a 10-minute bag'
        jobs = [
            ('simulate', bags, '--count', 10 * scale, '-o', runs),
            *(
                (f'train {kind}', bags, runs, *CONFIG, '-o', out / kind)
                for kind in ('contact', 'anomaly', 'trajectory')
            ),
            ('train contact', 'the same, unlabelled', bare, *CONFIG, '-o', out / 'bare'),
            ('evaluate', bags, runs, *CONFIG, *CONTACT, *ANOMALY, *TRAJECTORY),
            ('replay', long, bag, *CONFIG, *CONTACT, *ANOMALY, '-o', out / 'a.csv'),
            ('replay', 'the same, to a bag', bag, *CONFIG, *CONTACT, *ANOMALY, '-o', out / 'bag'),
            ('segment', long, bag, *CONFIG, *CONTACT, '-o', out / 'b.csv'),
            ('check', long, bag, *CONFIG, *CONTACT, *ANOMALY),
            ('report', long, bag, *CONFIG, *CONTACT, *ANOMALY, *TRAJECTORY, '-o', out / 'a.html'),
            ('train mixture', '10,000 rows', points, '-o', out / 'mixture'),
            ('classify', '10,000 rows', out / 'mixture', points, '-o', out / 'c.csv'),
        ]
        sizes.append([command(*verb.split(), *words) for verb, _, *words in jobs])
    for (verb, what, *_), *results in zip(jobs, *sizes):
        row(
            f'`{verb}`',
            what,
            *(f'{spelt(seconds)}, {megabytes:.0f} MB' for seconds, megabytes in results),
        )
