"""Keeps what each commit of a memory run changed, so that the console can show it."""

from collections.abc import Mapping
from dataclasses import dataclass

from sakura.ports.files import Commit, MemoryCommits, MemoryView
from sakura.ports.snapshots import read_texts
from sakura.records import Record, Stored
from sakura.storage.store import Store
from sakura.text.lines import diff_lines, shorten

MAX_FILES = 30
MAX_LINES = 200
MAX_LINE_CHARS = 1000


class CommittedFile(Record):
    path: str
    diff: tuple[str, ...]
    lines_left_out: int = 0


class MadeCommit(Record):
    subject: str
    url: str
    files: tuple[CommittedFile, ...]
    files_left_out: int = 0


class RunCommits(Stored):
    commits: tuple[MadeCommit, ...] = ()


async def commits_of(store: Store, run: str) -> RunCommits:
    return await store.load(_key(run), RunCommits) or RunCommits()


@dataclass(frozen=True)
class NotedCommits:
    """Commits through `home`, and notes each commit for one run. The memory lease keeps this to one writer."""

    home: MemoryCommits
    store: Store
    run: str

    async def read(self, *, propose: bool = False) -> MemoryView:
        return await self.home.read(propose=propose)

    async def commit(self, base: MemoryView, subject: str, files: Mapping[str, str | None]) -> Commit:
        # What is edited comes before what is new, or a batch of reflections would crowd it out.
        shown = sorted(files, key=lambda path: path not in base.snapshot.files)[:MAX_FILES]
        before = await read_texts(base.snapshot, shown)
        commit = await self.home.commit(base, subject, files)
        edited = tuple(_edited(path, before.get(path, ""), files[path] or "") for path in shown)
        made = MadeCommit(subject=subject, url=commit.page, files=edited, files_left_out=len(files) - len(shown))
        earlier = await commits_of(self.store, self.run)
        await self.store.save(_key(self.run), RunCommits(commits=(*earlier.commits, made)))
        return commit


def _edited(path: str, before: str, after: str) -> CommittedFile:
    lines = diff_lines(before, after)
    shown = tuple(shorten(line, MAX_LINE_CHARS) for line in lines[:MAX_LINES])
    return CommittedFile(path=path, diff=shown, lines_left_out=len(lines) - len(shown))


def _key(run: str) -> str:
    return f"runs/{run}/commits.json"
