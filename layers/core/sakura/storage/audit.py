"""The audit log: who changed or started what, in the console or with `sakura setup`. It holds no secret."""

import uuid
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from sakura.errors import SakuraError, Unavailable
from sakura.records import Record, Stored, now
from sakura.settings import Account
from sakura.settings.keys import find_key
from sakura.storage.store import Store
from sakura.text.lines import shorten

SETUP = "sakura setup"
"""Who made a change from a terminal. CloudTrail knows the person."""
KEEP = timedelta(days=400)
EXCERPT_CHARS = 6000
"""Of a file's text, before and after. The commit has all of it."""

Action = Literal[
    "file.create",
    "file.edit",
    "file.delete",
    "job.start",
    "run.retry",
    "settings.change",
    "account.save",
    "account.delete",
    "connection.test",
    "app.connect",
    "admin.invite",
]


class Difference(Record):
    name: str
    before: JsonValue = None
    after: JsonValue = None


class Audited(Stored):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:8])
    at: datetime = Field(default_factory=now)
    who: str
    action: Action
    subject: str = ""
    repository: str = ""
    changes: tuple[Difference, ...] = ()
    run: str = ""
    """The run that was started."""
    url: str = ""
    """The commit that was made."""

    @property
    def key(self) -> str:
        return f"audit/{self.at.isoformat()}/{self.id}"


@dataclass(frozen=True)
class AuditLog:
    store: Store
    """The deployment's."""
    who: str

    async def add(self, action: Action, subject: str = "", changes: Sequence[Difference] = (), **where: str) -> Audited:
        record = Audited(who=self.who, action=action, subject=subject, changes=tuple(changes), **where)
        await self.keep(record)
        return record

    @asynccontextmanager
    async def recording(
        self, action: Action, subject: str = "", changes: Sequence[Difference] = (), **where: str
    ) -> AsyncIterator[Audited]:
        """Record a change before it is made, so that no crash hides it. A refused change's record is withdrawn."""
        record = await self.add(action, subject, changes, **where)
        try:
            yield record
        except SakuraError as error:
            if not isinstance(error, Unavailable):
                await self.withdraw(record)
            raise

    async def keep(self, record: Audited) -> None:
        """Store a record. What changed in a repository goes with that repository's data, which an uninstall erases."""
        if record.repository and record.changes:
            await replace(self.store, scope=record.repository).put(
                record.key, record, keep_seconds=KEEP.total_seconds()
            )
            record = record.model_copy(update={"changes": ()})
        await self.store.put(record.key, record, keep_seconds=KEEP.total_seconds())

    async def withdraw(self, record: Audited) -> None:
        await self.store.delete(record.key)

    async def latest(self, count: int, before: datetime | None = None) -> list[Audited]:
        """The last `count` records, newest first."""
        found: list[Audited] = []
        for month in _months():
            if len(found) < count and (before is None or month < before):
                records = await self.store.scan(f"audit/{month:%Y-%m}", Audited)
                found += [record for record in reversed(records.values()) if before is None or record.at < before]
        return [await self._whole(record) for record in found[:count]]

    async def _whole(self, record: Audited) -> Audited:
        whole = record.repository and await replace(self.store, scope=record.repository).get(record.key, Audited)
        return whole or record


def text_difference(name: str, before: str | None, after: str | None) -> Difference:
    """A change to a text. Long texts are kept from shortly before the place where they part."""
    old, new = before or "", after or ""
    shared = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(shared - EXCERPT_CHARS // 4, 0) if max(len(old), len(new)) > EXCERPT_CHARS else 0
    before, after = (text and ("…" if start else "") + shorten(text[start:], EXCERPT_CHARS) for text in (before, after))
    return Difference(name=name, before=before, after=after)


def setting_differences(before: Mapping[str, object], after: Mapping[str, object]) -> list[Difference]:
    """The settings that differ, by dotted key. One that a side lacks is shown with its default."""

    def shown(values: Mapping[str, object], key: str) -> JsonValue:
        value: JsonValue = to_jsonable_python(values.get(key, find_key(key).field.default))
        return value

    changed = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
    return [Difference(name=key, before=shown(before, key), after=shown(after, key)) for key in changed]


def account_differences(before: Account, after: Account) -> list[Difference]:
    changes = []
    if before.base_url != after.base_url:
        changes.append(Difference(name="base_url", before=shown_url(before) or None, after=shown_url(after) or None))
    if before.api_key != after.api_key:
        said = {"before": "(a key)" if before.api_key else None, "after": "(a new key)" if after.api_key else None}
        changes.append(Difference(name="api_key", **said))
    if before.provider != after.provider:
        changes.append(Difference(name="provider", before=before.provider, after=after.provider))
    if before.headers != after.headers:  # by their names alone
        changes.append(Difference(name="headers", before=list(before.headers), after=list(after.headers)))
    return changes


def shown_url(account: Account) -> str:
    """The endpoint without credentials, or any query but Azure's. One from the environment may hold a password."""
    url = urlsplit(account.base_url or "")
    version = "&".join(pair for pair in url.query.split("&") if pair.startswith("api-version="))
    return url._replace(netloc=url.netloc.rpartition("@")[2], query=version, fragment="").geturl()


def _months() -> Iterator[datetime]:
    """When each month of the log began, the latest first."""
    moment = now()
    oldest = moment - KEEP
    while moment > oldest:
        yield (moment := moment.replace(day=1, hour=0, minute=0, second=0, microsecond=0))
        moment -= timedelta(seconds=1)
