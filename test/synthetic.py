"""Seeded recordings, and short ways to run them through the product."""

from pathlib import Path

import numpy as np
import pandas as pd

from mixture_nodes.recordings import open_recording
from mixture_nodes.signals.pipeline import Needs, Pipeline
from mixture_nodes.signals.samples import POSITION, WRENCH, Samples, joined

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / 'shared' / 'data'
URDF = ROOT / 'resource' / 'arm.urdf'
JOINTS = [
    f'{name}_joint'
    for name in ['shoulder_pan', 'shoulder_lift', 'elbow', 'wrist_1', 'wrist_2', 'wrist_3']
]
HOME_JOINTS = [-0.54, -1.27, 2.09, -2.39, -1.57, -2.11]
BOTH = Needs(wrench=True, motion=True)


def wiping_table(seed, rate=200):
    """About 5 s: come down, press, slide, press, lift."""
    rng = np.random.default_rng(seed)
    edges = np.r_[0, np.cumsum(np.array([1.2, 0.6, 2, 0.5, 0.8]) * rng.uniform(0.85, 1.15, 5))]
    time = np.arange(0, edges[-1], 1 / rate).round(6)
    step = edges.searchsorted(time, 'right') - 1
    press = np.interp(time, edges[[1, 1, 4, 4]] + [0, 0.06, -0.06, 0], [0, 1, 1, 0]) * rng.uniform(
        11, 13
    )
    wrench = rng.normal(0, [0.2] * 3 + [0.01] * 3, (len(time), 6))
    wrench[:, 2] += press
    wrench[:, 0] -= (
        0.3 * press * np.interp(time, edges[[2, 2, 3, 3]] + [0, 0.06, -0.06, 0], [0, 1, 1, 0])
    )
    table = pd.DataFrame(wrench, columns=WRENCH)
    table.insert(0, 'time', time)
    table['x'] = np.interp(time, edges, [0.4, 0.4, 0.4, 0.55, 0.55, 0.55])
    table['y'] = np.interp(time, edges, [rng.normal(0, 0.02), 0, 0, 0, 0, 0])
    table['z'] = np.interp(time, edges, [0.06, 0, 0, 0, 0, 0.05])
    table['state'] = np.array(['approaching', 'contact', 'sliding', 'contact', 'approaching'])[step]
    return table


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def readings_of(path, settings=None, needs=BOTH):
    return open_recording(path, settings).whole(needs)


def samples_of(table, start=10**9):
    stamps = start + np.round(table.time.to_numpy() * 1e6).astype(np.int64) * 1000
    return {
        'wrench': Samples(stamps, WRENCH, table[list(WRENCH)].to_numpy()),
        'pose': Samples(stamps, POSITION, table[list(POSITION)].to_numpy()),
    }


def through_pipeline(settings, streams, needs=BOTH, urdf=''):
    """`streams` is (name, samples) in order of arrival."""
    pipeline, batches = Pipeline(settings, needs), []
    pipeline.describe(urdf)
    for name, samples in streams:
        pipeline.add(name, samples)
        batches += pipeline.take()
    return joined(batches)
