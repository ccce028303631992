"""Work on a schedule: webhooks that never arrived, runs that never ended, and memory that may need a tidy."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Protocol

from sakura.errors import NotFound, Refused
from sakura.records import Stored, now
from sakura.records.runs import Job
from sakura.storage.deployment import Deployment
from sakura.storage.runs import Runs
from sakura.storage.store import Store

SWEEP = "sweep"
"""The scope of the sweep's own notes, so that it needs no right to write beside the settings."""
LOOK_BACK = timedelta(days=3)
"""GitHub redelivers nothing older."""
LISTING_DELAY = timedelta(minutes=10)
"""GitHub may list an attempt some time after it was made."""
MAX_REDELIVERIES = 50
"""In one sweep. The next goes on where it stopped."""
MAX_ATTEMPTS = 10
TIDY_AFTER_ACTIVITY = timedelta(days=2)
STOPPED = "the run was cut off before it had finished"


class DeliveryAttempt(Protocol):
    """One attempt to deliver a webhook. All attempts at the same webhook share a `guid`."""

    @property
    def id(self) -> int: ...

    @property
    def guid(self) -> str: ...

    @property
    def delivered_at(self) -> datetime: ...

    @property
    def arrived(self) -> bool: ...


class Webhooks(Protocol):
    async def deliveries(self, since: datetime) -> Sequence[DeliveryAttempt]: ...

    async def redeliver(self, delivery: int) -> None: ...


class Swept(Stored):
    until: datetime


class Redelivered(Stored):
    times: int = 1


async def redeliver(store: Store, webhooks: Webhooks) -> list[str]:
    """GitHub does not try a failed webhook again. Ask it to, oldest first, and return the GUIDs asked for."""
    started = now()
    swept = await store.get("swept", Swept)
    attempts = await webhooks.deliveries(max(swept.until, started - LOOK_BACK) if swept else started - LOOK_BACK)
    settled = {attempt.guid for attempt in attempts if attempt.arrived}
    until, asked = started - LISTING_DELAY, list[str]()
    for attempt in sorted(attempts, key=lambda attempt: attempt.delivered_at):
        if attempt.guid in settled:
            continue
        if len(asked) == MAX_REDELIVERIES:
            until = min(until, attempt.delivered_at)
            break
        settled.add(attempt.guid)
        if await _count(store, attempt.guid) <= MAX_ATTEMPTS:
            with suppress(Refused, NotFound):  # this one cannot be sent again, but the others can
                await webhooks.redeliver(attempt.id)
                asked.append(attempt.guid)
    await store.put("swept", Swept(until=until))
    return asked


async def is_stuck(deployment: Deployment, job: Job) -> bool:
    """Whether a job whose execution broke off has left its run, and so its check run, open."""
    run = await Runs(deployment.store(job.repository)).get(job.id)
    return run is None or run.status == "running"


async def tidy_jobs(deployment: Deployment) -> list[Job]:
    """One for each repository that was active of late. Whether a tidy is due is for its gates to say."""
    moment = now()
    return [
        Job(
            id=f"tidy-{moment:%Y%m%d%H}-{sha256(repository.name.encode()).hexdigest()[:16]}",
            kind="tidy",
            repository=repository.name,
            installation=repository.installation,
        )
        for repository in await deployment.repositories()
        if repository.allowed and moment - repository.seen_at < TIDY_AFTER_ACTIVITY
    ]


async def _count(store: Store, guid: str) -> int:
    counted = await store.update(
        f"redelivered/{guid}",
        Redelivered,
        lambda old: Redelivered(times=old.times + 1 if old else 1),
        keep_seconds=LOOK_BACK.total_seconds(),
    )
    return counted.times
