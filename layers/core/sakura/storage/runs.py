"""The log of a repository's runs, which steps write and the console and the sweep read."""

from collections.abc import Callable
from dataclasses import dataclass

from sakura.errors import SakuraError
from sakura.records import now
from sakura.records.review import Receipt, Usage
from sakura.records.runs import Job, Run, RunStatus
from sakura.storage.store import DAY, Store

KEEP_SECONDS = 90 * DAY


@dataclass(frozen=True)
class Runs:
    store: Store

    async def begin(self, job: Job) -> bool:
        """Log the job as running. False if it was logged before, which makes this a second try."""
        return await self.store.create(f"run/{job.id}", Run(job=job), keep_seconds=KEEP_SECONDS)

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
        return await self._change(run, lambda old: old.model_copy(update=fields))

    async def spend(self, run: str, usage: Usage) -> Run:
        return await self._change(run, lambda old: old.model_copy(update={"usage": old.usage + usage}))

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
