"""The log of a repository's runs, which steps write and the console and the sweep read."""

from collections.abc import Callable
from dataclasses import dataclass

from sakura.errors import SakuraError
from sakura.records import now
from sakura.records.review import Receipt, Usage
from sakura.records.runs import Job, Run, RunStatus
from sakura.storage.store import DAY, Store
from sakura.storage.timeline import Timeline

KEEP_SECONDS = 90 * DAY


@dataclass(frozen=True)
class Runs:
    store: Store

    @property
    def timeline(self) -> Timeline:
        return Timeline(self.store, KEEP_SECONDS)

    async def begin(self, job: Job) -> bool:
        """Log the job as running. False if it was logged before, which makes this a second try."""
        run = Run(job=job)
        first = await self.store.create(f"run/{job.id}", run, keep_seconds=KEEP_SECONDS)
        await self.timeline.add(run if first else await self.need(job.id))
        return first

    async def get(self, run: str) -> Run | None:
        return await self.store.get(f"run/{run}", Run)

    async def need(self, run: str) -> Run:
        return self._logged(run, await self.get(run))

    async def is_running(self, run: str) -> bool:
        logged = await self.get(run)
        return logged is not None and logged.status == "running"

    async def all(self) -> list[Run]:
        """Every run, newest first."""
        runs = await self.store.scan("run/", Run)
        return sorted(runs.values(), key=lambda run: run.started_at, reverse=True)

    async def note(self, run: str, **fields: object) -> Run:
        if "started_at" in fields:
            await self.timeline.remove(await self.need(run))
        noted = await self._change(run, lambda old: old.model_copy(update=fields))
        if noted.status != "running" or fields.keys() & {"status", "started_at"}:
            await self.timeline.refresh(noted)
        return noted

    async def spend(self, run: str, usage: Usage) -> Run:
        spent = await self._change(run, lambda old: old.model_copy(update={"usage": old.usage + usage}))
        if spent.status != "running":
            await self.timeline.refresh(spent)
        return spent

    async def finish(self, run: str, status: RunStatus, reason: str = "") -> Run:
        return await self.note(run, status=status, reason=reason, finished_at=now())

    async def receipt(self, run: str) -> Receipt | None:
        return await self.store.load(f"runs/{run}/receipt.json", Receipt)

    async def keep_receipt(self, run: str, receipt: Receipt) -> None:
        await self.store.save(f"runs/{run}/receipt.json", receipt)

    async def _change(self, run: str, change: Callable[[Run], Run]) -> Run:
        return await self.store.update(
            f"run/{run}", Run, lambda old: change(self._logged(run, old)), keep_seconds=KEEP_SECONDS
        )

    def _logged(self, run: str, logged: Run | None) -> Run:
        if logged is None:
            raise SakuraError(f"run {run} of {self.store.scope} is not in the log; was the App uninstalled?")
        return logged
