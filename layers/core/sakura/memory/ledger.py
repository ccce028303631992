"""What the state store knows of the memory cycle: the count, and the reflections that wait for a commit.

The store has no transactions, so writes are ordered such that repeating them after a crash changes nothing.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from sakura.memory.folder import LESSONS, OVERVIEW, is_reflection
from sakura.records import Stored
from sakura.settings import MemorySettings
from sakura.storage.store import DAY, Store

LATEST = 200
"""How many names the tally keeps, which is also how far back a consolidation can catch up."""

_TALLY = "memory/tally"
_WAITING = "memory/waiting/"
_REFLECTED = "memory/reflected/"
_PROPOSAL = "memory/proposal"
_PROPOSING = "memory/proposing"


class Tally(Stored):
    count: int
    consolidated: dict[str, int]
    """For SAKURA.md and for memory.md, the count when it last took reflections in."""
    extracted: int
    latest: tuple[str, ...] = ()
    """The paths of the last reflections, in the order in which they were counted."""

    @classmethod
    def of_files(cls, paths: Iterable[str], settings: MemorySettings) -> "Tally":
        """The tally of a folder that was filled elsewhere, where the cycle is taken to have run on time."""
        count = sum(map(is_reflection, paths))
        return cls(
            count=count,
            consolidated=dict.fromkeys((OVERVIEW, LESSONS), count - count % settings.consolidation.interval),
            extracted=count - count % settings.knowledge_extraction.min_reflections,
        )

    @property
    def since_consolidation(self) -> int:
        return self.count - max(self.consolidated.values())

    @property
    def since_extraction(self) -> int:
        return self.count - self.extracted


class Reflection(Stored):
    path: str
    text: str = ""
    counted: bool = False
    has_news: bool = True
    """One that has none is not worth a commit of its own."""


class ProposalLink(Stored):
    url: str


@dataclass(frozen=True)
class Ledger:
    store: Store

    async def tally(self, paths: Iterable[str], settings: MemorySettings) -> Tally:
        """The stored tally, or else the one that the repository's `paths` imply."""
        return await self.store.get(_TALLY, Tally) or Tally.of_files(paths, settings)

    async def reflection(self, source: str) -> Reflection | None:
        """The reflection on a run, if one was written."""
        return await self.store.get(_REFLECTED + source, Reflection)

    async def count(self, source: str, reflection: Reflection, start: Tally) -> Reflection:
        """Count the first reflection offered for `source`, once, and keep it until it is committed."""
        key, keep = _REFLECTED + source, 90 * DAY
        first = await self.store.update(key, Reflection, lambda old: old or reflection, keep_seconds=keep)
        if first.counted:
            return first

        def add(tally: Tally) -> dict[str, object]:
            if first.path in tally.latest:
                return {}
            return {"count": tally.count + 1, "latest": (*tally.latest, first.path)[-LATEST:]}

        await self.store.put(_WAITING + first.path, first)
        await self._change(start, add)
        await self.store.put(key, Reflection(path=first.path, counted=True), keep_seconds=keep)
        return first

    async def waiting(self, *, has_news: bool | None = None) -> dict[str, str]:
        """Return the text of the reflections that wait, by path: all, or those with or without news."""
        waiting = (await self.store.scan(_WAITING, Reflection)).values()
        return {kept.path: kept.text for kept in waiting if has_news in (None, kept.has_news)}

    async def mark_committed(self, paths: Iterable[str]) -> None:
        for path in paths:
            await self.store.delete(_WAITING + path)

    async def mark_consolidated(self, seen: Tally, files: Collection[str]) -> None:
        await self._change(seen, lambda old: {"consolidated": old.consolidated | dict.fromkeys(files, seen.count)})
        await self.store.delete(_PROPOSING)

    async def mark_extracted(self, seen: Tally) -> None:
        await self._change(seen, lambda _: {"extracted": seen.count})

    async def clear(self) -> None:
        """Drop the count, and the reflections that wait."""
        await self.mark_committed(await self.waiting())
        await self.store.delete(_TALLY)

    async def proposal_url(self) -> str:
        """The open pull request from `sakura/memory`, as the last memory job saw it. Empty if there was none."""
        proposal = await self.store.get(_PROPOSAL, ProposalLink)
        return proposal.url if proposal else ""

    async def keep_proposal_url(self, url: str) -> None:
        if url != await self.proposal_url():
            await self.store.put(_PROPOSAL, ProposalLink(url=url))
        if url:
            await self.store.create(_PROPOSING, Stored())

    async def is_proposing(self) -> bool:
        """Whether a pull request has been open since the last consolidation.

        Only a refused commit shows that a branch is protected, so this stands in once that pull request is merged.
        """
        return await self.store.get(_PROPOSING, Stored) is not None

    async def _change(self, start: Tally, fields: Callable[[Tally], dict[str, object]]) -> None:
        await self.store.update(_TALLY, Tally, lambda old: (old or start).model_copy(update=fields(old or start)))
