"""make bench: each kind of work beside its peer, in one run, on one thread.

Name some of library, offline, live and commands to run only those.
"""

import sys
import tempfile
from pathlib import Path

from . import library, live, offline
from .common import table

parts = sys.argv[1:] or ['library', 'offline', 'live', 'commands']
with tempfile.TemporaryDirectory() as scratch:
    table('Work', 'Ours', 'Peer', 'Times faster', 'Goal')
    if 'library' in parts:
        library.measure()
    if 'offline' in parts:
        offline.measure(Path(scratch))
    if 'live' in parts:
        live.measure()
    if 'commands' in parts:
        offline.commands(Path(scratch))
