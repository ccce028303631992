"""How long work tells a person where it is."""

from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable


class Progress(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int = 0) -> None: ...


@runtime_checkable
class Stopwatch(Protocol):
    """What a Progress has besides, if a person watches it live."""

    def during(self, activity: str) -> AbstractContextManager[object]:
        """Show the activity, and how long it has lasted, until the block ends."""


def silent(stage: str, done: int = 0, total: int = 0) -> None:
    """Progress that nobody watches."""
