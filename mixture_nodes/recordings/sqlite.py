"""rosbag2's SQLite files."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing

from ..errors import InputError
from .storage import BLOCK_MESSAGES, Messages, Storage


class Sqlite(Storage):
    """Reads rows in the order they were written, which needs no index and survives a cut."""

    def _open(self) -> 'closing[sqlite3.Connection]':
        # Only a private copy may be written to, as taking in a write-ahead log does.
        mode = 'immutable=1' if self.path == self.name else 'mode=rw'
        database = sqlite3.connect(f'{self.path.resolve().as_uri()}?{mode}', uri=True)
        database.execute('PRAGMA writable_schema = ON')  # Open it even if pages are missing.
        return closing(database)

    def _topics(self) -> list[tuple[int, str, str]]:
        try:
            with self._open() as database:
                return database.execute('SELECT id, name, type FROM topics').fetchall()
        except sqlite3.Error as error:
            raise InputError(f'{self.name} cannot be read as a bag: {error}') from None

    def types(self) -> dict[str, str]:
        return {name: kind for _, name, kind in self._topics()}

    def messages(self, topics: Collection[str], bodies: bool = True) -> Iterator[Messages]:
        names = {key: name for key, name, _ in self._topics() if name in topics}
        query = (
            f'SELECT topic_id, timestamp, {"data" if bodies else "1"} FROM messages '
            f'WHERE topic_id IN ({",".join("?" * len(names))}) ORDER BY id'
        )
        with self._open() as database:
            cursor, done, full = None, 0, True
            while full:
                found: Messages = {topic: ([], []) for topic in topics}
                sinks = {key: (found[n][0].append, found[n][1].append) for key, n in names.items()}
                full = False
                try:
                    cursor = cursor or database.execute(query, list(names))
                    for count, (key, time, data) in enumerate(cursor, 1):
                        add_time, add_data = sinks[key]
                        add_time(time)
                        add_data(data or b'')
                        if full := count == BLOCK_MESSAGES:
                            break
                except sqlite3.DatabaseError:
                    self.note_cut()
                done += sum(sum(map(len, raws)) for _, raws in found.values()) if bodies else 0
                self.progress = done / self.path.stat().st_size if full else 1.0
                yield found
