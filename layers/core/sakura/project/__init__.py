"""Everything that a step may touch. Entry points choose the adapters and hand them in here."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from sakura.errors import InputError
from sakura.memory.rule_files import rule_files
from sakura.model.client import Endpoints
from sakura.ports.files import MemoryCommits, Repository, Snapshot
from sakura.ports.forge import Conversation, Forge, PullRequest
from sakura.ports.progress import Progress, silent
from sakura.ports.search import Index
from sakura.project.extends import Neighbours, Trusted, extended
from sakura.records import Stored
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.settings.layers import Layers
from sakura.storage.runs import Runs
from sakura.storage.store import Store

__all__ = ["Project", "Trusted"]

_IN_PROMPTS = re.compile(r"\.sakura/(entries/)?[^/]+")


@dataclass(frozen=True)
class Project:
    store: Store
    repository: Repository
    memory: MemoryCommits
    index: Index
    layers: Layers
    endpoints: Endpoints
    forge: Forge | None = None
    """None for a working tree."""
    neighbours: Neighbours | None = None
    quotas: bool = False
    """Whether the daily quotas apply, as they do in the App."""
    follow_up: Callable[[Job], Awaitable[None]] | None = None
    """Takes the memory work that a run gives rise to. None: there is to be none."""
    pause_at: float | None = None
    """The `time.monotonic()` by which a step must have returned or raised Later."""
    progress: Progress = silent
    loaded: dict[str, Stored] = field(default_factory=dict, repr=False)
    """Large records that never change, by key, so that steps which share a process share one copy."""
    _extended: dict[str, Trusted] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        """`owner/repo` in lower case, or `local/…` for a working tree."""
        return self.store.scope

    @property
    def runs(self) -> Runs:
        return Runs(self.store)

    @property
    def github(self) -> Forge:
        if self.forge is None:
            raise InputError("this needs a repository on GitHub, not a working tree")
        return self.forge

    def pull_request(self, job: Job) -> PullRequest:
        if job.number is None:
            raise InputError(f"job {job.id} names no pull request")
        return self.github.pull_request(job.number)

    def conversation(self, job: Job) -> Conversation:
        if job.number is None:
            raise InputError(f"job {job.id} names no issue or pull request")
        return self.github.conversation(job.number)

    async def trusted(self, default_head: str | None = None) -> Trusted:
        """Read the files and settings to go by: those of the default branch, or of a working tree as it is."""
        revision = default_head or (await self.repository.about()).default_head
        snapshot = await self.repository.snapshot(revision)
        if self.forge:  # one request for what would otherwise be read in several
            paths = [
                *filter(_IN_PROMPTS.fullmatch, snapshot.files),
                *(r.path for r in rule_files(snapshot.files) if not r.folder),
            ]
            await snapshot.read(path for path in paths if snapshot.files[path].size < 100_000)
        own = Trusted(snapshot, await self.layers.resolve(snapshot))
        if own.settings.extends and revision not in self._extended:
            self._extended[revision] = await extended(own, self.layers, self.neighbours, may_be_offline=not self.forge)
        return self._extended.get(revision, own)

    async def trusted_files(self, revision: str, settings: Settings) -> Snapshot:
        """Return the snapshot of `trusted`, for a step that knows the settings already."""
        return (await self.trusted(revision)).snapshot if settings.extends else await self.repository.snapshot(revision)
