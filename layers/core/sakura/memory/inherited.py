"""Lays another repository's entries and rules under a repository's own (`extends`)."""

from collections.abc import Iterable
from typing import Self
from urllib.parse import quote

from sakura.memory.entries.collection import find_entry, load_entries
from sakura.memory.entries.entry import format_entry
from sakura.memory.folder import FOLDER
from sakura.memory.recall import recall
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import HeldSnapshot, read_texts
from sakura.settings import Settings

MAX_RULE_BYTES = 500_000


class WithInherited:
    """A snapshot that also shows inherited files. Memory is committed from another view, so they are read-only."""

    def __init__(self, own: Snapshot, inherited: HeldSnapshot) -> None:
        self._own, self._inherited = own, inherited
        self.files, self.whole = {**inherited.files, **own.files}, own.whole

    @classmethod
    async def of(cls, own: Snapshot, home: Snapshot, url: str, settings: Settings) -> tuple[Self, tuple[str, ...]]:
        """Take the entries that are in use at `home`, whose files are shown under `url`. Also returns its warnings.

        An entry of the same name replaces an inherited one, even if it is too doubted to be used.
        """
        memory, ours = await recall(home, settings), (await load_entries(own)).entries
        files = {}
        for entry in memory.entries:
            if not find_entry(ours, entry.name):
                # Its evidence was checked at home, and is not to be looked for here.
                update = {"evidence": (), "sources": (f"{url}/{quote(entry.file)}",)}
                files[entry.file] = format_entry(entry.model_copy(update=update))
        rules = [
            path
            for path, file in home.files.items()
            if path.startswith(f"{FOLDER}rules/") and path.lower().endswith(".md")
            if file.mode != "symlink" and file.size <= MAX_RULE_BYTES
        ]
        files |= await read_texts(home, rules)
        return cls(own, HeldSnapshot(files)), memory.warnings

    async def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        paths = list(paths)
        return await self._inherited.read(paths) | await self._own.read(p for p in paths if p in self._own.files)
