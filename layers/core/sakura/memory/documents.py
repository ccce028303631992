"""Which files under `.sakura/` an agent may see, and which of them are searched."""

from dataclasses import dataclass
from itertools import accumulate

from sakura.memory.entries.entry import INDEX
from sakura.memory.folder import FOLDER, LESSONS, OVERVIEW, REFLECTIONS, in_entries
from sakura.memory.recall import recall
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.search.passages import Passage, passages_of
from sakura.settings import Settings

SEARCHED_BYTES = 8_000_000
"""Of all documents together. Past it, the largest are left out of search, and can still be read."""


def is_document(path: str) -> bool:
    """Whether a file is searched: Markdown in `.sakura/`, except what every prompt has already, and reflections."""
    folded = path.lower()
    apart = folded in (OVERVIEW.lower(), LESSONS, INDEX.lower()) or folded.startswith(REFLECTIONS)
    return path.startswith(FOLDER) and folded.endswith(".md") and not apart


@dataclass(frozen=True)
class MemoryFiles:
    """`.sakura/` as a model may see it."""

    snapshot: Snapshot
    sizes: dict[str, int]
    """Bytes by path, in the order of paths."""

    @property
    def documents(self) -> list[str]:
        return [path for path in self.sizes if is_document(path)]

    @property
    def oversized(self) -> list[str]:
        smallest_first = sorted(self.documents, key=self.sizes.__getitem__)
        totals = accumulate(self.sizes[path] for path in smallest_first)
        return [path for path, total in zip(smallest_first, totals, strict=True) if total > SEARCHED_BYTES]

    async def passages(self) -> list[Passage]:
        paths = sorted(set(self.documents).difference(self.oversized))
        texts = await read_texts(self.snapshot, paths) if paths else {}
        return [passage for path in paths for passage in passages_of(path, texts.get(path, ""))]


async def list_memory_files(trusted: Snapshot, settings: Settings) -> MemoryFiles:
    """List what a model may read: not the entries kept from prompts, their index, or links, which lead anywhere."""
    usable = {entry.file for entry in (await recall(trusted, settings)).entries}
    sizes = {
        path: file.size
        for path, file in trusted.files.items()
        if path.startswith(FOLDER) and file.mode in ("file", "executable") and (path in usable or not in_entries(path))
    }
    return MemoryFiles(trusted, dict(sorted(sizes.items())))
