"""Stores keys and values in the SQLite file of `duework dev --data`.

The emulator writes all its state here before it answers each call. It is a stored format: see
docs/internals/stored-format.md.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FORMAT = 1
FILE = "duework.sqlite3"

# A change is a kind, a key and a value. A value of None deletes the key.
Change = tuple[str, str, Any]


class UnusableFolder(ValueError):
    pass


class Disk:
    """The SQLite file in a folder. It is not thread-safe, so call it with the emulator's lock held."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unwritten: dict[tuple[str, str], Any] = {}
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The file holds messages and the key to the secrets. Name it alone, since the folder may be a project's.
            if not (ignore := folder / ".gitignore").exists():
                ignore.write_text(f"{FILE}*\n")
            self._db = sqlite3.connect(folder / FILE, timeout=0, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise UnusableFolder(f"{folder} cannot be used: {error}.") from None
        try:
            self._lock_and_prepare(folder)
        except UnusableFolder:
            self.close()
            raise

    def _lock_and_prepare(self, folder: Path) -> None:
        try:
            # The lock lasts as long as this process, however it ends.
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            if self._db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise UnusableFolder(f"{folder} was written by a later release of duework. Use that one.")
            self._db.executescript(f"""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                PRAGMA user_version = {FORMAT};
                CREATE TABLE IF NOT EXISTS kept (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key))
            """)
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UnusableFolder(
                    f"Another duework dev is using {folder}. Stop it, or name another folder."
                ) from None
            raise UnusableFolder(f"{folder / FILE} cannot be used: {error}.") from None

    def write(self, changes: Iterable[Change]) -> None:
        """Apply the changes in one transaction, or raise UnusableFolder.

        Changes that could not be written are retried with the next write, so no later call succeeds without them.
        """
        for kind, key, value in changes:
            self._unwritten.pop((kind, key), None)  # so that the order stays that of the latest changes
            self._unwritten[kind, key] = value
        with self._transaction():
            for (kind, key), value in self._unwritten.items():
                if value is None:
                    self._db.execute("DELETE FROM kept WHERE kind = ? AND key = ?", (kind, key))
                else:
                    self._db.execute("REPLACE INTO kept VALUES (?, ?, ?)", (kind, key, json.dumps(value)))
        self._unwritten = {}

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.Error as error:
            raise UnusableFolder(f"{self._folder} cannot be written: {error}.") from None

    def read(self, kind: str) -> Iterator[tuple[str, Any]]:
        """Return the keys and values of one kind, in the order in which they were written."""
        rows = self._db.execute("SELECT key, value FROM kept WHERE kind = ? ORDER BY rowid", (kind,)).fetchall()
        return ((key, json.loads(value)) for key, value in rows)

    def page(self, kind: str, *, after: str, limit: int) -> list[tuple[str, Any]]:
        """Return up to `limit` keys and values of one kind, in the order of the keys."""
        query = "SELECT key, value FROM kept WHERE kind = ? AND key > ? ORDER BY key LIMIT ?"
        return [(key, json.loads(value)) for key, value in self._db.execute(query, (kind, after, limit))]

    def get(self, kind: str, key: str) -> Any:
        found = self._db.execute("SELECT value FROM kept WHERE kind = ? AND key = ?", (kind, key)).fetchone()
        return json.loads(found[0]) if found else None

    def clear(self) -> None:
        with self._transaction():
            self._db.execute("DELETE FROM kept")
        self._unwritten = {}

    def close(self) -> None:
        self._db.close()
