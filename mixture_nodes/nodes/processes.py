"""Nodes in child processes, which never outlive their parent."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

PR_SET_PDEATHSIG = 1


@contextmanager
def started(*words: object, **options: Any) -> Iterator[subprocess.Popen]:
    """Run `mixture WORDS` for the length of the block. `options` go to `Popen`."""
    prctl = ctypes.CDLL(None).prctl
    command = [sys.executable, '-m', 'mixture_nodes.cli', *map(str, words)]
    process = subprocess.Popen(
        command, preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM), **options
    )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(6)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
