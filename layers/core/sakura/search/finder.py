"""Keeps an index in step with a repository's passages, and answers queries from it."""

import asyncio
import math
import uuid
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import batched
from statistics import fmean
from typing import NamedTuple

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from sakura.errors import Later, ModelFailed, SearchDown
from sakura.ports.search import Index, Indexed, Matches
from sakura.records import Record, Stored
from sakura.search.passages import Passage
from sakura.search.ranking import best, fuse, keyword_scores, unit
from sakura.search.terms import terms_of
from sakura.storage.store import Store

CANDIDATES = 50
QUERY_CHARS = 400
"""Two terms a character, as in Chinese, still stay under OpenSearch's 1,024 clauses."""
QUERY_SECONDS = 20
GROUP_SECONDS = 90
"""A model's retries may take many minutes. A review does better to go on with keywords."""
WAIT_SECONDS = 30
_LEASE_SECONDS = 180
_GROUP = 32
_IN_USE = "search/in-use"
_GIBBERISH = ("qzxv wkjh", "fhqwd gads plorb", "sdlkfj oiwer mnzxc")


class Embedder(NamedTuple):
    model: str
    embed: Callable[[list[str]], Awaitable[list[list[float]]]]


class Hit(Record):
    path: str
    heading: str
    text: str
    score: float


class InUse(Stored):
    """A note that the index may hold passages of this repository."""


class Finder:
    def __init__(self, index: Index, store: Store, passages: Iterable[Passage], embedder: Embedder | None) -> None:
        self._index = index
        self._store = store
        self._embedder = embedder
        self._passages = {passage.id(embedder.model if embedder else None): passage for passage in passages}
        self._current = False

    async def find(self, query: str, count: int, *, related_only: bool = False) -> list[Hit]:
        """Return the best passages first. The first query brings the index up to date. Raises SearchDown.

        With `related_only`, a query that shares no word with any passage costs one more request, and may find nothing.
        """
        if not self._passages:
            return []
        query = query[:QUERY_CHARS]
        [vector] = await self._vectors([query], QUERY_SECONDS)
        if not self._current:
            await self.update(dimensions=len(vector))
        matches = await self._index.search(self._store.scope, terms_of(query), vector, CANDIDATES)
        known = ({key: score for key, score in kind.items() if key in self._passages} for kind in matches)
        matches = Matches(*known)
        in_doubt = related_only and matches.by_vector and not matches.by_keywords
        return [] if in_doubt and not await self._is_about(vector, matches) else self._hits(matches, count)

    def find_without_index(self, query: str, count: int) -> list[Hit]:
        """Search by keywords alone, which needs nothing that can be down."""
        terms = {key: passage.terms for key, passage in self._passages.items()}
        return self._hits(Matches(keyword_scores(terms, terms_of(query[:QUERY_CHARS])), {}), count)

    async def update(self, dimensions: int | None = None) -> None:
        """Add what is new and remove what is gone. Raises SearchDown.

        `dimensions` is what the model gives now: an endpoint may have put another model under the same name.
        """
        if not self._passages and not await self._store.get(_IN_USE, InUse):
            return  # nothing to add or remove, and asking would wake a search service
        if any(await self._changes(dimensions)):
            holder = uuid.uuid4().hex
            await self._wait_for_lease(holder)
            try:
                await self._apply(*await self._changes(dimensions), holder)
            finally:
                await self._store.release("index", holder)
        if self._passages:
            await self._store.create(_IN_USE, InUse())
        else:
            await self._store.delete(_IN_USE)
        self._current = True

    async def _changes(self, dimensions: int | None) -> tuple[list[str], set[str]]:
        held = await self._index.held(self._store.scope)
        good = {key for key, size in held.items() if key in self._passages and dimensions in (None, size)}
        return [key for key in self._passages if key not in good], held.keys() - good

    async def _wait_for_lease(self, holder: str) -> None:
        """Wait for the index's lease. Batches search at the same moment, and only one should pay for the vectors."""
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Later),
            wait=wait_fixed(0.2),
            stop=stop_after_delay(WAIT_SECONDS),
            reraise=True,
        )
        try:
            await retrying(self._store.acquire, "index", holder, _LEASE_SECONDS)
        except Later as error:
            raise SearchDown("another run is still building the index") from error

    async def _apply(self, missing: list[str], outdated: set[str], holder: str) -> None:
        ready: list[Indexed] = []
        try:
            for keys in batched(missing, _GROUP):
                vectors = await self._vectors([self._passages[key].in_context for key in keys], GROUP_SECONDS)
                ready += [Indexed(key, self._passages[key].terms, v) for key, v in zip(keys, vectors, strict=True)]
                if self._embedder:
                    await self._store.acquire("index", holder, _LEASE_SECONDS)
        finally:
            # Also after a failure: what was paid for is kept, and the next update goes on from there.
            if ready or (outdated and not missing):
                await self._index.update(self._store.scope, ready, outdated)

    async def _vectors(self, texts: list[str], seconds: float) -> list[Sequence[float]]:
        if self._embedder is None:
            return [() for _ in texts]
        try:
            async with asyncio.timeout(seconds):
                return [unit(vector) for vector in await self._embedder.embed(texts)]
        except TimeoutError as error:
            raise SearchDown(f"{self._embedder.model} gave no vectors in {seconds} seconds") from error
        except ModelFailed as error:
            raise SearchDown(f"{self._embedder.model} gave no vectors: {error}") from error

    async def _is_about(self, query: Sequence[float], matches: Matches) -> bool:
        """Say whether a query is nearer to its nearest passage than to gibberish.

        Some passage is always the nearest, and which cosine means "related" differs from model to model.
        """
        [nearest] = best(matches.by_vector, 1)
        passage, *gibberish = await self._vectors([self._passages[nearest].in_context, *_GIBBERISH], QUERY_SECONDS)
        return math.sumprod(query, passage) > fmean(math.sumprod(query, each) for each in gibberish)

    def _hits(self, matches: Matches, count: int) -> list[Hit]:
        found = ((self._passages[key], score) for key, score in best(fuse(matches), count).items())
        return [Hit(path=p.path, heading=p.heading, text=p.text, score=round(score, 4)) for p, score in found]
