"""The index of a repository's `.sakura/` documents. It is derived from git, and can be rebuilt at any time.

It knows a passage by id alone. The text of a result is read from the repository, so an index that lags can miss
a passage, but cannot show one that is gone.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol


class Indexed(NamedTuple):
    id: str
    terms: Sequence[str]
    vector: Sequence[float] = ()
    """Of length one. Empty when there is no embedding model."""


class Matches(NamedTuple):
    """Scores by id. Higher is better, and only scores of the same kind compare."""

    by_keywords: dict[str, float]
    by_vector: dict[str, float]


class Index(Protocol):
    """A search index of passages. Each method raises SearchDown when the index cannot do its work."""

    async def held(self, repository: str) -> dict[str, int]:
        """The id of each passage, with the number of dimensions of its vector."""

    async def update(self, repository: str, add: Sequence[Indexed], remove: Collection[str]) -> None:
        """Remove, then add. One writer at a time for each repository."""

    async def search(self, repository: str, terms: Sequence[str], vector: Sequence[float], count: int) -> Matches:
        """The `count` best of each kind. A vector is compared only with those of as many dimensions."""

    async def drop(self, repository: str) -> None: ...
