"""make soak: eight hours of stamp time through the live nodes, accelerated, with random faults.

Run it as `python -m bench.soak [HOURS]`. The exit status says whether it passed.
"""

import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from rclpy.node import Node

from mixture_nodes.files import shared_file
from mixture_nodes.msg import InputStatus
from mixture_nodes.nodes import convert
from mixture_nodes.nodes.inbox import SENSOR, Inbox
from mixture_nodes.nodes.processes import started
from mixture_nodes.nodes.runner import isolate, ros
from mixture_nodes.signals.samples import Samples
from mixture_nodes.signals.wire import encode

from .common import memory_mb
from .live import OUTPUTS, QUIET, SHIPPED_NODES
from .offline import one_wipe

STEP_NS, PERIOD_NS, CHUNK = 2_000_000, 20_000_000, 250  # Half a second at a time.
CHUNKS_AHEAD = 4  # Publishing waits for the answers, so that the queues never overflow.
FAULTS = (
    'NaN',
    'saturated',
    'silence',
    'frame',
    'duplicates',
    'disorder',
    'wild stamp',
    'zero stamps',
)
HARMLESS = ('duplicates', 'disorder', 'wild stamp')
FAULT_CHANCE = 0.01
MOST_GROWTH_MB = 5


def spoiled(samples: Samples, fault: str, rng: np.random.Generator) -> Samples:
    rows, values, stamps = np.arange(CHUNK), samples.values.copy(), samples.stamps.copy()
    if fault in ('NaN', 'saturated'):
        values[:, 2] = np.nan if fault == 'NaN' else 1e4
    elif fault == 'wild stamp':
        stamps[rng.integers(10, CHUNK - 10)] += rng.choice([-1, 1]) * 10**14
    elif fault == 'zero stamps':
        stamps[:] = 0
    orders = {
        'silence': rows[:0],
        'duplicates': rows.repeat(2),
        'disorder': rows.reshape(-1, 2)[:, ::-1].ravel(),
    }
    frame = 'elsewhere' if fault == 'frame' else samples.frame
    return replace(samples, stamps=stamps, values=values, frame=frame)[orders.get(fault, rows)]


def soak(hours: float, pid: int, node: Node) -> bool:
    episode, rng, start = one_wipe(), np.random.default_rng(0), 10**18
    streams = {stream: episode.samples(stream) for stream in ('wrench', 'joints')}
    publishers = {
        s: node.create_publisher(convert.STREAM_TYPES[s], t, 2000)
        for s, t in zip(streams, ('wrench', 'joint_states'))
    }
    inboxes = [
        Inbox(node, *OUTPUTS[name], SENSOR) for name in ('contact_tracker', 'anomaly_monitor')
    ]
    n_chunks, per_chunk = round(hours * 7200), CHUNK * STEP_NS // PERIOD_NS
    answered, excused = np.zeros((2, 2, (n_chunks + 1) * per_chunk), dtype=bool)
    newest, faults, begun, baseline, largest, last_fault = (
        [0, 0],
        Counter(),
        time.monotonic(),
        0.0,
        0.0,
        0,
    )

    def collect() -> None:
        for which, inbox in enumerate(inboxes):
            for message in inbox.take():
                assert np.isfinite(message.shares if which else message.probabilities).all()
                if message.status.code == InputStatus.OK:
                    newest[which] = (convert.stamp_of(message) - start) // PERIOD_NS
                    answered[which, newest[which]] = True

    time.sleep(5)
    for chunk in range(n_chunks):
        rows = chunk * CHUNK + np.arange(CHUNK)
        parts = {
            s: replace(own[rows % len(own.stamps)], stamps=start + STEP_NS * rows)
            for s, own in streams.items()
        }
        if chunk > last_fault + 2 and chunk < n_chunks - 3 and rng.random() < FAULT_CHANCE:
            fault, last_fault = str(rng.choice(FAULTS)), chunk
            stream = 'wrench' if fault in ('saturated', 'frame') else str(rng.choice(list(streams)))
            parts[stream] = spoiled(parts[stream], fault, rng)
            faults[fault] += 1
            excused[:, chunk * per_chunk : (chunk + 1) * per_chunk + 1] = fault not in HARMLESS
        feeds = [encode(stream, part) for stream, part in parts.items()]
        for first in range(0, 2 * CHUNK, 25):
            for publisher, raws in zip(publishers.values(), feeds):
                for raw in raws[first : first + 25]:
                    publisher.publish(raw)
            time.sleep(0.0002)
        deadline = time.monotonic() + 5
        while (
            collect() or min(newest) < (chunk - CHUNKS_AHEAD) * per_chunk
        ) and time.monotonic() < deadline:
            time.sleep(0.001)
        if chunk % 100 == 0 and time.monotonic() - begun > 60:
            baseline, largest = baseline or memory_mb(pid), max(largest, memory_mb(pid))
    time.sleep(1)
    collect()
    lost = (~answered & ~excused)[:, : n_chunks * per_chunk].sum(axis=1)
    print(
        f'{hours:g} h of stamps in {(time.monotonic() - begun) / 60:.1f} min, '
        f'with {faults.total()} faults: {dict(faults)}'
    )
    print(
        f'Of {n_chunks * per_chunk} readings, the tracker lost {lost[0]} '
        f'and the monitor {lost[1]} outside a fault.'
    )
    print(
        f'After the first minute, memory went from {baseline:.1f} MB to at most {largest:.1f} MB.'
    )
    return not lost.any() and largest - baseline < MOST_GROWTH_MB


if __name__ == '__main__':
    isolate()
    words = *SHIPPED_NODES, '--urdf', shared_file('resource', 'arm.urdf'), '-p', 'timeout_s:=0.3'
    with started(*words, *QUIET) as process, ros():
        sys.exit(not soak(float(sys.argv[1]) if sys.argv[1:] else 8, process.pid, Node('soak')))
