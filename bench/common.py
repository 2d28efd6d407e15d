"""Timing, and printing rows of a Markdown table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable


def fastest(work: Callable[[], object], repeats: int = 5, number: int = 1) -> float:
    """Seconds for one call: the best of several rounds."""
    rounds = []
    for _ in range(repeats):
        start = time.perf_counter()
        for _ in range(number):
            work()
        rounds.append((time.perf_counter() - start) / number)
    return min(rounds)


def spelt(seconds: float) -> str:
    """A time in a handy unit."""
    for unit, size in ('s', 1.0), ('ms', 1e-3):
        if seconds >= size:
            return f'{seconds / size:.3g} {unit}'
    return f'{seconds * 1e6:.3g} µs'


def row(*cells: object) -> None:
    """Print one row."""
    print('| ' + ' | '.join(map(str, cells)) + ' |', flush=True)


def table(*names: str) -> None:
    """Start a table."""
    print()
    row(*names)
    print('|---' * len(names) + '|')


def compare(work: str, ours: float, peer: str, theirs: float, goal: float | str) -> None:
    """Print our time beside a peer's."""
    row(work, spelt(ours), f'{peer}, {spelt(theirs)}', f'{theirs / ours:.3g}', goal)


def command(*words: object) -> tuple[float, float]:
    """Run `mixture WORDS`. Returns its seconds and its peak memory in MB."""
    # A child's peak starts at its parent's size, so a small shell-like parent goes between.
    meter = (
        'import resource, subprocess, sys, time; start = time.perf_counter(); '
        'status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode; '
        'print(time.perf_counter() - start, '
        'resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); '
        'sys.exit(status not in (0, 3))'
    )
    program = [sys.executable, '-m', 'mixture_nodes.cli', *map(str, words)]
    # The ROS wheels restart Python once unless this is set, and users' shells do not set it.
    fresh = {
        name: value for name, value in os.environ.items() if not name.startswith('_ROS_WHEELS')
    }
    result = subprocess.run(
        [sys.executable, '-S', '-c', meter, *program], capture_output=True, text=True, env=fresh
    )
    if result.returncode:
        sys.exit(result.stderr)
    seconds, kilobytes = map(float, result.stdout.split())
    return seconds, kilobytes / 1024


def memory_mb(pid: int) -> float:
    """A process's resident memory."""
    with open(f'/proc/{pid}/statm') as file:
        return int(file.read().split()[1]) * os.sysconf('SC_PAGE_SIZE') / 2**20


def cpu_seconds(pid: int) -> float:
    """The processor time of all of a process's threads."""
    return time.clock_gettime((~pid << 3) | 2)  # What clock_getcpuclockid returns on Linux.
