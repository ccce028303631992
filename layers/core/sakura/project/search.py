"""Search over a project's `.sakura/` documents, and the tools of every agent that reads a repository."""

import asyncio
import uuid
from collections.abc import Awaitable
from dataclasses import dataclass

from sakura.agent.reading import reading_tools
from sakura.agent.session import Session
from sakura.agent.tools import Tool
from sakura.change.readable import readable
from sakura.errors import SearchDown
from sakura.memory.documents import SEARCHED_BYTES, MemoryFiles, is_document, list_memory_files
from sakura.memory.folder import in_folder, reflections
from sakura.memory.tools import MemoryTools
from sakura.ports.files import Snapshot
from sakura.project import Project
from sakura.project.logged_run import logged_run
from sakura.records import Stored
from sakura.records.runs import Job
from sakura.search.embedded import EmbeddedIndex
from sakura.search.finder import Embedder, Finder, Hit
from sakura.settings import Settings
from sakura.storage.store import DAY


class SearchOutage(Stored):
    """A note that search is down for this run, so that its other batches do not each wait to find out."""

    why: str


async def update_index(project: Project, session: Session) -> None:
    """Bring the index up to the default branch, embedding only what changed. Raises SearchDown."""
    if session.settings.sakura_memory.enabled:
        trusted = (await project.trusted()).snapshot
        finder = await _finder(project, session, await list_memory_files(trusted, session.settings))
        await finder.update()


async def agent_tools(
    project: Project,
    session: Session,
    snapshot: Snapshot,
    trusted: Snapshot,
    warnings: list[str],
    base: Snapshot | None = None,
) -> list[Tool]:
    """Build an agent's tools. Code comes from `snapshot`, memory from `trusted`: no change instructs its review.

    `base` is the code before the change, if there is one.
    """
    base = readable(base, session.settings) if base else None
    tools = reading_tools(readable(snapshot, session.settings), hidden=in_folder, base=base)
    if not session.settings.sakura_memory.enabled:
        return tools
    search = DocumentSearch(project, session, trusted, warnings)
    # A tool's declaration is paid for in every request, so none is offered that has nothing to show.
    documents, reflected = any(map(is_document, trusted.files)), bool(reflections(trusted.files))
    useful = {"read_sakura_memory": reflected, "list_sakura_directory": documents or reflected}
    memory_tools = MemoryTools(search.memory_files, search.find).tools
    return [*tools, *(tool for tool in memory_tools if useful.get(tool.name, documents))]


async def search_documents(
    project: Project,
    trusted: Snapshot,
    settings: Settings,
    query: str,
    count: int,
    warnings: list[str],
    seconds: float | None = None,
) -> list[Hit]:
    """Search the documents once, as a run of its own. After `seconds`, by keywords alone."""
    job = Job(id=f"search-{uuid.uuid4().hex}", kind="index", repository=project.name, asked=True)
    async with logged_run(project, job, settings) as session:
        return await DocumentSearch(project, session, trusted, warnings, seconds).find(query, count, related_only=True)


@dataclass
class DocumentSearch:
    """Searches the documents, reading nothing until used. If the index or embeddings are down, it warns and goes on."""

    project: Project
    session: Session
    trusted: Snapshot
    warnings: list[str]
    seconds: float | None = None
    """How long a query may take, if that is less than the index and the model would wait by themselves."""
    _memory_files: MemoryFiles | None = None
    _finder: Finder | None = None

    async def memory_files(self) -> MemoryFiles:
        self._memory_files = self._memory_files or await list_memory_files(self.trusted, self.session.settings)
        return self._memory_files

    async def find(self, query: str, count: int, *, related_only: bool = False) -> list[Hit]:
        self._finder = self._finder or await self._open()
        key, say = f"search-outage/{self.session.run_id}", self.session.settings.say
        if not (outage := await self.project.store.get(key, SearchOutage)):
            try:
                return await self._in_time(self._finder.find(query, count, related_only=related_only))
            except SearchDown as error:
                ours = SearchOutage(why=str(error))
                outage = await self.project.store.update(
                    key, SearchOutage, lambda first: first or ours, keep_seconds=DAY
                )
        self._warn(say("Search is down, so documents were matched by keywords alone: {why}", why=outage.why))
        return self._finder.find_without_index(query, count)

    async def _in_time(self, search: Awaitable[list[Hit]]) -> list[Hit]:
        try:
            return await asyncio.wait_for(search, self.seconds)
        except TimeoutError as error:
            raise SearchDown(f"there was no answer in {self.seconds} seconds") from error

    async def _open(self) -> Finder:
        memory_files, say = await self.memory_files(), self.session.settings.say
        if oversized := memory_files.oversized:
            self._warn(
                say(
                    "Search covers {limit} MB of documents, and left out the largest {count}, such as {path}.",
                    limit=SEARCHED_BYTES // 1_000_000,
                    count=len(oversized),
                    path=oversized[-1],
                )
            )
        return await _finder(self.project, self.session, memory_files)

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


async def _finder(project: Project, session: Session, memory_files: MemoryFiles) -> Finder:
    model = session.settings.embedding_model
    embedder = Embedder(model, session.embed) if model else None
    # Keywords alone are not worth waking a search service for.
    index = project.index if embedder else EmbeddedIndex(project.store.blobs)
    return Finder(index, project.store, await memory_files.passages(), embedder)
