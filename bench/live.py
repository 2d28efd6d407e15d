"""Processor time, latency, memory and start-up of the nodes, with both inputs at 1 kHz."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from rclpy.node import Node

from mixture_nodes.files import shared_file
from mixture_nodes.msg import Anomaly, ContactState, InputStatus
from mixture_nodes.nodes import convert
from mixture_nodes.nodes.inbox import SENSOR, Inbox
from mixture_nodes.nodes.processes import started
from mixture_nodes.nodes.runner import isolate, ros
from mixture_nodes.nodes.showcase import node_words
from mixture_nodes.signals.wire import encode

from .common import cpu_seconds, memory_mb, row, spelt, table
from .offline import ANOMALY, CONFIG, CONTACT, TRAJECTORY, one_wipe

WARM_S, TIMED_S = 5, 20
QUIET = '--ros-args', '--log-level', 'error'
SHIPPED_NODES = node_words(shared_file('resource', 'models'), CONFIG[1])
OUTPUTS = {
    'contact_tracker': (ContactState, 'contact_tracker/state'),
    'anomaly_monitor': (Anomaly, 'anomaly_monitor/anomaly'),
    'gmr_trajectory': (InputStatus, 'gmr_trajectory/status'),
}


@contextmanager
def peer(kind: str) -> Iterator[subprocess.Popen]:
    process = subprocess.Popen(
        [sys.executable, '-m', 'bench.peer_node', kind], stderr=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait()


def drive(node: Node, process: subprocess.Popen, inbox: Inbox) -> tuple[float, np.ndarray]:
    """Publish at 1 kHz. Returns the share of a core used, and each OK answer's latency."""
    episode, n = one_wipe(), (WARM_S + TIMED_S) * 1000
    stamps, feeds = 10**12 + 10**6 * np.arange(n), []
    for stream, topic in ('wrench', 'wrench'), ('joints', 'joint_states'):
        samples = episode.samples(stream)
        raws = encode(stream, replace(samples[np.arange(n) % len(samples.stamps)], stamps=stamps))
        feeds.append((node.create_publisher(convert.STREAM_TYPES[stream], topic, 10), raws))
    sent, start, used = {}, time.monotonic(), 0.0
    for index, stamp in enumerate(stamps.tolist()):
        time.sleep(max(start + index / 1000 - time.monotonic(), 0))
        if index == WARM_S * 1000:
            used, sent = cpu_seconds(process.pid), {}
        sent[stamp] = time.time_ns()
        for publisher, raws in feeds:
            publisher.publish(raws[index])
    share = (cpu_seconds(process.pid) - used) / TIMED_S
    for publisher, _ in feeds:
        node.destroy_publisher(publisher)
    answers = [
        (m, info)
        for m, info in inbox.take_with_info()
        if hasattr(m, 'status') and m.status.code == InputStatus.OK
    ]
    return share, np.array(
        [
            info['source_timestamp'] - sent[at]
            for m, info in answers
            if (at := convert.stamp_of(m)) in sent
        ]
    ) / 1e9


def measure() -> None:
    isolate()
    table(
        'Node',
        'Share of a core',
        'Of the empty peer',
        'Latency: median, p99',
        'Readings lost',
        'Memory',
        'Threads',
        'First message',
    )
    ours = [
        ('contact_tracker', 'untrained', ''),
        *zip(OUTPUTS, ('trained', '', 'idle'), (CONTACT[1], ANOMALY[1], TRAJECTORY[1])),
    ]
    with ros():
        node, empty = Node('bench'), 0.0
        for name, remark, model in [('rclpy', 'empty', None), ('rclpy', 'computing', None), *ours]:
            inbox = Inbox(node, *OUTPUTS.get(name, OUTPUTS['contact_tracker']), SENSOR)
            words = (
                'run',
                name,
                *CONFIG,
                '--urdf',
                shared_file('resource', 'arm.urdf'),
                '-p',
                f'model:={model}',
                *QUIET,
            )
            begun, first = time.monotonic(), ''
            with peer(remark) if model is None else started(*words) as process:
                while model is not None and not first:
                    time.sleep(0.005)
                    first = spelt(time.monotonic() - begun) if inbox.take() else ''
                share, latencies = drive(node, process, inbox)
                size, threads = memory_mb(process.pid), len(os.listdir(f'/proc/{process.pid}/task'))
            node.destroy_subscription(inbox.subscription)
            empty = empty or share
            timing = (
                [
                    ', '.join(map(spelt, np.percentile(latencies, [50, 99]))),
                    50 * TIMED_S - len(latencies),
                ]
                if len(latencies)
                else ['', '']
            )
            row(
                f'`{name}` {remark}'.strip(),
                f'{share:.1%}',
                f'{share / empty:.2f}',
                *timing,
                f'{size:.0f} MB',
                threads,
                first,
            )
