"""A repository's runs in the order of time, so that a page or a period is read without the rest.

A run is stored under its id. The timeline holds a copy under its starting time, which is written when the run begins
and whenever it changes once it has ended. For a run that is still going, the original is read.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import batched

from sakura.records import Stored, now
from sakura.records.runs import Run
from sakura.storage.store import LAST, Store

RUNS = "run/"
_COPIES = "timeline/"
_FILLED = "timeline-filled"
_BATCH = 200


class TimelineFilled(Stored):
    """How far the runs from before there was a timeline have been copied into it."""

    below: str = RUNS + LAST
    """The runs under this key are still to be copied."""


def place_of(run: Run) -> str:
    """Return a text that sorts as runs do in time, and differs for two that started together."""
    return f"{_moment(run.started_at)}-{run.job.id}"


@dataclass(frozen=True)
class Timeline:
    store: Store
    keep_seconds: float

    async def add(self, run: Run) -> None:
        """Copy a run, unless it has been copied."""
        if _is_listed(run):
            await self.store.create(_COPIES + place_of(run), run, keep_seconds=self._time_left(run))

    async def refresh(self, run: Run) -> None:
        """Copy a run again. The copy is read first, so that of two writers the one with the older run starts over."""
        state, scope, key = self.store.state, self.store.scope, _COPIES + place_of(run)
        while _is_listed(run):
            copy = await state.get(scope, key)
            original = await state.get(scope, RUNS + run.job.id)
            over, keep = copy.revision if copy else None, self._time_left(run)
            if original is None or await state.put(scope, key, original.value, over=over, keep_seconds=keep):
                return

    async def remove(self, run: Run) -> None:
        await self.store.delete(_COPIES + place_of(run))

    async def newest(self, page: int, *, before: str = LAST, since: datetime | None = None) -> AsyncIterator[Run]:
        """Yield the runs whose place is under `before`, newest first. They are read `page` at a time."""
        await self._fill()
        low = _COPIES + (_moment(since) if since else "")
        async for copy in self.store.descending(low, _COPIES + before, Run, page):
            if run := await self.store.get(RUNS + copy.job.id, Run) if copy.status == "running" else copy:
                yield run

    async def _fill(self) -> None:
        """Copy the runs that an earlier release logged. If a request ends first, the next goes on from there."""
        filled = await self.store.get(_FILLED, TimelineFilled) or TimelineFilled()
        if filled.below == RUNS:
            return
        runs = [run async for run in self.store.descending(RUNS, filled.below, Run, 5 * _BATCH)]
        for batch in batched(runs, _BATCH):
            await asyncio.gather(*map(self.add, batch))
            await self.store.put(_FILLED, TimelineFilled(below=RUNS + batch[-1].job.id))
        await self.store.put(_FILLED, TimelineFilled(below=RUNS))

    def _time_left(self, run: Run) -> float:
        return self.keep_seconds - (now() - (run.finished_at or run.started_at)).total_seconds()


def _is_listed(run: Run) -> bool:
    """Whether a run is work that people look for. A search is logged only so that its tokens are metered."""
    return not run.job.id.startswith("search-")


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y%m%dT%H%M%S.%f}"
