"""Tells whether the process that took a lease is still alive, by a lock that the system frees when it dies."""

import uuid
from pathlib import Path

from filelock import FileLock, Timeout


class Holders:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = uuid.uuid4().hex
        self._lock = FileLock(folder / self._name, thread_local=False)

    def enlist(self) -> str:
        """Return this process's name, by which it is known to be alive until `leave`."""
        if not self._lock.is_locked:
            self._lock.acquire()
        return self._name

    def leave(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            self.forget(self._name)

    def has_died(self, name: str) -> bool:
        """Say whether a holder ended without leaving, as after `kill -9`."""
        if name == self._name or not (self._folder / name).exists():
            return False
        try:
            with FileLock(self._folder / name, blocking=False):
                return True
        except Timeout:
            return False

    def forget(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)
