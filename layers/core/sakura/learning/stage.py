"""What consolidation and extraction share: when a stage is due, and how its edits are committed once."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from sakura.agent.session import Session
from sakura.agent.tools import Tool
from sakura.errors import InputError
from sakura.learning.commit import commit_files, read_memory, redo_on_conflict
from sakura.learning.draft import EditLimits, MemoryDraft
from sakura.learning.draft_tools import editing_tools
from sakura.learning.initialise import is_started
from sakura.learning.reflection import placed
from sakura.learning.reports import FROZEN, NO_MODEL, announce, has_model
from sakura.memory.documents import list_memory_files
from sakura.memory.folder import short_path
from sakura.memory.ledger import Ledger, Tally
from sakura.memory.tools import MemoryTools
from sakura.ports.files import MemoryView, Snapshot
from sakura.ports.snapshots import blob_id
from sakura.project import Project
from sakura.project.search import DocumentSearch
from sakura.project.session import open_session
from sakura.records import Stored
from sakura.records.runs import Job, JobKind
from sakura.settings import Settings


class PendingCommit(Stored):
    """A stage's commit, noted just before it is made. After a crash, its blobs show whether it went through."""

    job: str
    seen: Tally
    blobs: dict[str, str]
    """Git's id for the new text of each edited file."""
    failures: dict[str, str]
    """Why, for each file that should have been brought up to date and was not."""
    settled: bool = False

    def landed(self, view: MemoryView) -> bool:
        files = view.snapshot.files
        return any(path in files and files[path].blob == blob for path, blob in self.blobs.items())

    @property
    def edits(self) -> str:
        return f"updated {', '.join(map(short_path, self.blobs))}" if self.blobs else "nothing needed a change"


@dataclass(frozen=True)
class MemoryStage(ABC):
    """Work in which a model rewrites documents in `.sakura/`, after every few reflections."""

    project: Project
    job: Job
    settings: Settings

    kind: ClassVar[JobKind]
    doing: ClassVar[str]
    subject: ClassVar[str]

    @abstractmethod
    def is_due(self, tally: Tally) -> bool: ...

    @abstractmethod
    def edit_limits(self) -> EditLimits: ...

    @abstractmethod
    async def edit(self, session: Session, draft: MemoryDraft, tally: Tally) -> dict[str, str]:
        """Edit the draft. Return the failures that do not hold back the commit, by file, and raise one that does."""

    @abstractmethod
    async def count(self, pending: PendingCommit) -> None: ...

    @abstractmethod
    def describe(self, pending: PendingCommit) -> str: ...

    async def has_material(self, paths: Iterable[str]) -> bool:
        """Whether the repository's `paths` hold anything worth a model call."""
        return True

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.project.store)

    def tools(self, session: Session, draft: MemoryDraft, trusted: Snapshot) -> list[Tool]:
        """Return the tools that read and edit the draft. Search alone follows the default branch."""
        search = DocumentSearch(self.project, session, trusted, warnings=[])
        return [
            *MemoryTools(partial(list_memory_files, draft, self.settings), search.find).tools,
            *editing_tools(draft),
        ]

    @classmethod
    async def if_due(cls, project: Project, job: Job, settings: Settings) -> str:
        """Run the stage if it is due. A job of its own kind runs it whatever the count and the switch say."""
        return await cls(project, job, settings)._run()

    async def _run(self) -> str:
        asked, memory = self.job.kind == self.kind, self.settings.sakura_memory
        if (last := await self._recover()) and last.job == self.job.id:
            return self.describe(last)
        if not asked and not (has_model(self.settings) and self.is_due(await self.ledger.tally((), memory))):
            return ""
        view, waiting = await read_memory(self.project.memory, self.settings), await self.ledger.waiting()
        if not has_model(self.settings):
            raise InputError(f"cannot {self.kind}: {NO_MODEL}")
        if not waiting and not is_started(view.snapshot.files):
            if not asked:  # a person has deleted the folder
                return ""
            raise InputError(f"nothing to {self.kind}: run `sakura review --learn` or `sakura memory init` first")
        if not await self.has_material([*waiting, *view.snapshot.files]):
            return f"There are no reflections to {self.kind} yet: `sakura review --learn` writes one." if asked else ""
        if view.frozen:
            return FROZEN
        tally = await self.ledger.tally(view.snapshot.files, memory)
        await announce(self.project, self.job, self.doing)
        untouched = await MemoryDraft.of(view.snapshot, {}, self.edit_limits(), None)
        pending = await self._edit_and_commit(tally, waiting, untouched)
        await self.ledger.mark_committed(waiting)
        await self._settle(pending)
        return self.describe(pending)

    @redo_on_conflict
    async def _edit_and_commit(self, tally: Tally, waiting: dict[str, str], untouched: MemoryDraft) -> PendingCommit:
        """Let the model edit the latest files, and commit them. What people changed since `untouched` stays."""
        view = await read_memory(self.project.memory, self.settings)
        reflections = placed(waiting, view.snapshot)
        draft = await MemoryDraft.of(view.snapshot, reflections, self.edit_limits(), untouched)
        async with open_session(self.project, self.job.id, self.settings) as session:
            failures = await self.edit(session, draft, tally)
        blobs = {path: blob_id(text.encode()) for path, text in draft.changes.items()}
        pending = PendingCommit(job=self.job.id, seen=tally, blobs=blobs, failures=failures)
        await self.project.store.put(self._key, pending)
        subject = self.subject.format(count=tally.count)
        await commit_files(self.project, self.settings, view, subject, reflections | draft.changes)
        return pending

    async def _recover(self) -> PendingCommit | None:
        """Return the last commit, if it went through. One that a crash left uncounted is counted now."""
        pending = await self.project.store.get(self._key, PendingCommit)
        if pending and not pending.settled:
            if not pending.landed(await read_memory(self.project.memory, self.settings)):
                return None
            await self._settle(pending)
        return pending

    async def _settle(self, pending: PendingCommit) -> None:
        await self.count(pending)
        await self.project.store.put(self._key, pending.model_copy(update={"settled": True}))

    @property
    def _key(self) -> str:
        return f"memory/attempt/{self.kind}"
