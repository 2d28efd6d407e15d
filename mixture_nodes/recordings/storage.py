"""What each kind of bag file offers."""

import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ['Messages', 'Storage', 'zstd']

log = logging.getLogger(__name__)

# For each topic, the times of recording in ns and the serialised messages.
Messages = dict[str, tuple[list[int], list[bytes]]]
BLOCK_MESSAGES = 8192


class Storage(ABC):
    """One file. `name` is what the user knows it by, which for an unpacked copy is not `path`."""

    ros1 = False

    def __init__(self, path: Path, name: Path) -> None:
        self.path, self.name = path, name
        self.progress = 0.0
        self._said_cut = False

    @abstractmethod
    def types(self) -> dict[str, str]:
        """Each topic's message type."""

    @abstractmethod
    def messages(self, topics: Collection[str], bodies: bool = True) -> Iterator[Messages]:
        """Those topics' messages, a block at a time. Without `bodies` they may be left empty."""

    def note_cut(self) -> None:
        """Tell the user, once, that the file ends early."""
        if not self._said_cut:
            log.warning(f'{self.name} is cut off or damaged; it was read up to there.')
        self._said_cut = True
