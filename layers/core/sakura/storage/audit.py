"""The audit log: who changed or started what, in the console or with `sakura setup`. It holds no secret."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue
from pydantic_core import to_jsonable_python

from sakura.errors import ForgeError, SakuraError
from sakura.records import Record, Stored, now
from sakura.settings import Account
from sakura.settings.keys import find_key
from sakura.storage.store import LAST, Store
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


class AwaitedCommit(Record):
    """How to know a commit that was sent to GitHub, should it land after the answer was given up on."""

    after: str
    """The commit that the change was made on top of."""
    subject: str
    blob: str | None
    """Git's id for the file's new content. None: it is deleted."""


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
    status: Literal["done", "unconfirmed", "failed"] = "done"
    error: str = ""
    """Why it failed."""
    awaited: AwaitedCommit | None = None
    texts_apart: bool = False
    """`changes` are in the repository's audit scope. An earlier release kept them in the repository's own."""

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
    ) -> AsyncIterator["Recording"]:
        """Record a change before it is made, so that no crash hides it, and then how it went.

        A change that Sakura itself refuses leaves no record. One that is cut off stays unconfirmed.
        """
        record = Audited(who=self.who, action=action, subject=subject, changes=tuple(changes), **where)
        recording = Recording(self, record)
        await recording.note(status="unconfirmed")
        try:
            yield recording
        except TimeoutError:
            raise
        except Exception as error:
            ours = isinstance(error, SakuraError)
            if ours and not isinstance(error, ForgeError):
                await recording.withdraw()
            else:
                await recording.note(status="failed", error=shorten(str(error), 500) if ours else type(error).__name__)
            raise
        if not recording.withdrawn:
            await recording.note(status="done", awaited=None)

    async def keep(self, record: Audited) -> None:
        """Store a record. A repository's texts are kept apart, where an uninstall erases them."""
        if record.repository and record.changes:
            record = record.model_copy(update={"texts_apart": True})
            await audit_texts(self.store, record.repository).put(record.key, record, keep_seconds=KEEP.total_seconds())
            record = record.model_copy(update={"changes": ()})
        await self.store.put(record.key, record, keep_seconds=KEEP.total_seconds())

    async def withdraw(self, record: Audited) -> None:
        await self.store.delete(record.key)
        if record.repository:
            await audit_texts(self.store, record.repository).delete(record.key)

    async def latest(self, count: int, before: datetime | None = None) -> list[Audited]:
        """The last `count` records, newest first."""
        found: list[Audited] = []
        async for record in self.store.descending(
            "audit/", _key_at(before) if before else f"audit/{LAST}", Audited, count
        ):
            found.append(record)
            if len(found) == count:
                break
        return await asyncio.gather(*map(self._whole, found))

    async def commits_since(self, moment: datetime) -> set[str]:
        """The addresses of the commits that the records since then are known to have made."""
        return {record.url async for record in self.store.descending(_key_at(moment), f"audit/{LAST}", Audited, 500)}

    async def _whole(self, record: Audited) -> Audited:
        if not record.action.startswith("file."):
            return record
        name = record.repository
        texts = audit_texts(self.store, name) if record.texts_apart else replace(self.store, scope=name)
        whole = await texts.get(record.key, Audited)
        return record.model_copy(update={"changes": whole.changes}) if whole else record


@dataclass
class Recording:
    """The record of a change that is under way."""

    log: AuditLog
    record: Audited
    withdrawn: bool = False

    async def note(self, **fields: object) -> None:
        self.record = self.record.model_copy(update=fields)
        await self.log.keep(self.record)

    async def withdraw(self) -> None:
        self.withdrawn = True
        await self.log.withdraw(self.record)


def audit_texts(store: Store, repository: str) -> Store:
    """Where the texts of a repository's edited files are kept. The name has no slash, so it is no repository's."""
    return replace(store, scope=f"audit:{repository.replace('/', ':')}")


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


def _key_at(moment: datetime) -> str:
    return f"audit/{moment.astimezone(UTC).isoformat()}"
