"""The files of one bag, as one run of messages."""

import logging
import os
import re
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from ..errors import InputError
from ..files import read_yaml
from .storage import Messages, Storage, zstd

log = logging.getLogger(__name__)

SQLITE_PAGE = 4096
ZSTD_MAGIC = b'\x28\xb5\x2f\xfd'


class BagFiles:
    """Trusts the files over `metadata.yaml`, which may be missing or wrong."""

    def __init__(self, path: Path) -> None:
        self._scratch: Path | None = None
        try:
            self._files = [self._open(file) for file in _parts(path)]
            self.types = {t: kind for file in self._files for t, kind in file.types().items()}
        except OSError as error:
            raise InputError(f'cannot read {path}: {error.strerror}') from None
        self.ros1 = self._files[0].ros1
        self.progress = 0.0

    def messages(self, topics: Collection[str]) -> Iterator[Messages]:
        """Those topics' messages, a block at a time. No other message is kept in memory."""
        for index, file in enumerate(self._files):
            for block in file.messages(topics):
                self.progress = (index + file.progress) / len(self._files)
                if block := {topic: both for topic, both in block.items() if both[0]}:
                    yield block if self.ros1 else {t: (a, _plain(b)) for t, (a, b) in block.items()}

    def counts(self) -> dict[str, int]:
        """How many messages each topic really has."""
        counts = Counter(dict.fromkeys(self.types, 0))
        for file in self._files:
            for block in file.messages(self.types, bodies=False):
                counts.update({topic: len(times) for topic, (times, _) in block.items()})
        return dict(counts)

    def _open(self, name: Path) -> Storage:
        path, journal = name, Path(f'{name}-wal')
        if name.suffix == '.zstd':
            path = self._private(name.stem)
            with zstd.open(name) as packed, open(path, 'wb') as plain:
                try:
                    shutil.copyfileobj(packed, plain)
                except (EOFError, zstd.ZstdError):
                    log.warning(f'{name} is cut off or damaged; it was unpacked up to there.')
        elif journal.exists() and journal.stat().st_size:  # The newest messages, after a crash.
            path = shutil.copyfile(name, self._private(name.name))
            shutil.copyfile(journal, self._private(journal.name))
        if path.suffix.lower() == '.db3' and (torn := path.stat().st_size % SQLITE_PAGE):
            # SQLite would fill the rest of a torn page with zeros, and return them as messages.
            path = shutil.copyfile(name, self._private(name.name)) if path == name else path
            os.truncate(path, path.stat().st_size - torn)
        if path.suffix.lower() == '.mcap':
            from .mcap import Mcap

            return Mcap(path, name)
        if path.suffix.lower() == '.db3':
            from .sqlite import Sqlite

            return Sqlite(path, name)
        from .ros1 import Ros1

        return Ros1(path, name)

    def _private(self, name: str) -> Path:
        if self._scratch is None:
            self._scratch = Path(tempfile.mkdtemp(prefix='mixture-'))
            weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)
        return self._scratch / name


def _parts(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        f for f in path.iterdir() if f.suffix in ('.mcap', '.db3', '.zstd') and f.stat().st_size
    ]
    files = [file for file in files if file.with_suffix('') not in files]
    files.sort(key=lambda file: re.sub(r'\d+', lambda digits: digits[0].zfill(12), file.name))
    try:
        metadata = read_yaml(path / 'metadata.yaml')['rosbag2_bagfile_information']
        listed = [path / Path(name).name for name in metadata['relative_file_paths']]
    except (InputError, KeyError, TypeError):
        listed = []
    if set(listed) & set(files):
        for absent in set(listed) - set(files):
            log.warning(f'{absent} is listed in the metadata, but missing or empty.')
        files = [file for file in listed if file in files]
    if not files:
        raise InputError(f'{path} holds no .mcap or .db3 file; give a bag or a table')
    return files


def _plain(raws: list[bytes]) -> list[bytes]:
    """Undo compression of single messages. CDR never starts as zstd does."""
    try:
        return list(map(zstd.decompress, raws)) if raws[0].startswith(ZSTD_MAGIC) else raws
    except zstd.ZstdError:
        raise InputError('a compressed message is damaged') from None
