"""The Python client: a working tree's memory, questions and reviews, for scripts and coding agents."""

import asyncio
import json
import os
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, Self

from sakura.hosts.checkout import Checkout, Dismissal, TypedPaths
from sakura.hosts.terminal import open_project
from sakura.learning.entries import add_entry, clear_entries, forget_entry
from sakura.local.fixes import Fixes
from sakura.memory.entries.collection import load_entries
from sakura.memory.entries.entry import Entry
from sakura.memory.entries.fields import CATEGORIES
from sakura.ports import Json
from sakura.project import Project
from sakura.project.ask import Answer
from sakura.records.review import Receipt


class AsyncSakuraClient:
    """Each call sees the files as they are then. Wrong input raises ValueError; any other failure, SakuraError.

    `settings` override the repository's as `--set` does, for example `{"output_language": "zh-CN"}`.
    """

    def __init__(self, workdir: str | os.PathLike[str] = ".", *, settings: Mapping[str, object] | None = None) -> None:
        self.workdir = Path(workdir).expanduser().absolute()
        self._sets = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (settings or {}).items()]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """Nothing stays open between calls."""

    async def add_memory(
        self,
        category: str,
        content: str,
        confidence: float | None = None,
        tags: Sequence[str] | None = None,
        source_task_id: str | int | None = None,
        source_task_title: str | None = None,
        **fields: object,
    ) -> Json:
        """Add an entry, or update the one with this name or text. It is returned, with what it `evicted`.

        `fields` are the other keys of an entry's header: name, description, type, paths, sources, check, pinned…
        """
        task = {"source_task_id": source_task_id, "source_task_title": source_task_title}
        draft = Entry.of(category=category, content=content, confidence=confidence, tags=tags, **task, **fields)
        async with self._open() as project:
            return (await add_entry(project, (await project.trusted()).settings, draft)).as_json()

    async def get_memory(self) -> dict[str, list[Json]]:
        """Every entry under its category, the oldest first, however low its confidence."""
        async with self._open() as project:
            loaded = await load_entries((await project.trusted()).snapshot)
        entries = sorted(loaded.entries, key=lambda entry: entry.created_at or entry.touched)
        return {name: [entry.as_json() for entry in entries if entry.category == name] for name in CATEGORIES}

    async def forget_memory(self, name: str) -> Json:
        """Remove one entry, and return it."""
        async with self._open() as project:
            return (await forget_entry(project, (await project.trusted()).settings, name)).as_json()

    async def clear_memory(self) -> int:
        """Remove every entry, and nothing else under `.sakura/`. Returns how many there were."""
        async with self._open() as project:
            return len(await clear_entries(project, (await project.trusted()).settings))

    async def run(self, question: str, *, finding: str | None = None) -> Answer:
        """Ask an agent that knows the project's memory, the change and its last review, and can only read."""
        async with self._open() as project:
            return await Checkout(project, self.workdir).ask(question, finding)

    async def review(
        self,
        base: str | None = None,
        *,
        paths: TypedPaths = (),
        staged: bool = False,
        commit: str | None = None,
        full: bool = False,
    ) -> Receipt:
        """Review as `sakura review` does. Look at `status`: a failed review raises nothing."""
        async with self._open() as project:
            checkout = Checkout(project, self.workdir)
            return await checkout.review(paths, base=base, staged=staged, commit=commit, full=full)

    async def findings(self) -> Receipt:
        """The last review of this checkout, with no model call."""
        async with self._open() as project:
            return await Checkout(project, self.workdir).findings()

    async def fix(self, ids: Sequence[str] = (), *, dry_run: bool = False) -> Fixes:
        """Apply the last review's suggestions to the working files: all, or those of the findings with these ids."""
        async with self._open() as project:
            return await Checkout(project, self.workdir).fix(ids, dry_run=dry_run)

    async def dismiss(self, finding: str, reason: str = "", *, remember: bool = False) -> Dismissal:
        """Close a finding for this checkout. `remember` also saves the reason as an entry."""
        async with self._open() as project:
            return await Checkout(project, self.workdir).dismiss(finding, reason, remember=remember)

    def _open(self) -> AbstractAsyncContextManager[Project]:
        return open_project(self.workdir, self._sets)


class SakuraClient:
    """AsyncSakuraClient without `await`."""

    def __init__(self, workdir: str | os.PathLike[str] = ".", *, settings: Mapping[str, object] | None = None) -> None:
        self._client = AsyncSakuraClient(workdir, settings=settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing stays open between calls."""

    def add_memory(
        self,
        category: str,
        content: str,
        confidence: float | None = None,
        tags: Sequence[str] | None = None,
        source_task_id: str | int | None = None,
        source_task_title: str | None = None,
        **fields: object,
    ) -> Json:
        return _wait(
            self._client.add_memory(category, content, confidence, tags, source_task_id, source_task_title, **fields)
        )

    def get_memory(self) -> dict[str, list[Json]]:
        return _wait(self._client.get_memory())

    def forget_memory(self, name: str) -> Json:
        return _wait(self._client.forget_memory(name))

    def clear_memory(self) -> int:
        return _wait(self._client.clear_memory())

    def run(self, question: str, *, finding: str | None = None) -> Answer:
        return _wait(self._client.run(question, finding=finding))

    def review(
        self,
        base: str | None = None,
        *,
        paths: TypedPaths = (),
        staged: bool = False,
        commit: str | None = None,
        full: bool = False,
    ) -> Receipt:
        return _wait(self._client.review(base, paths=paths, staged=staged, commit=commit, full=full))

    def findings(self) -> Receipt:
        return _wait(self._client.findings())

    def fix(self, ids: Sequence[str] = (), *, dry_run: bool = False) -> Fixes:
        return _wait(self._client.fix(ids, dry_run=dry_run))

    def dismiss(self, finding: str, reason: str = "", *, remember: bool = False) -> Dismissal:
        return _wait(self._client.dismiss(finding, reason, remember=remember))


def _wait[T](work: Coroutine[Any, Any, T]) -> T:
    if not _in_event_loop():
        return asyncio.run(work)
    # In a notebook or an async program this thread has a loop already, and cannot run a second.
    with ThreadPoolExecutor(max_workers=1) as thread:
        return thread.submit(asyncio.run, work).result()


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
