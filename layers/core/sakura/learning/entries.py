"""Adds, forgets and clears entries, for the command line and the Python clients."""

from collections.abc import Collection

from sakura.learning.commit import commit
from sakura.memory.entries.collection import Entries, SavedEntry
from sakura.memory.entries.entry import Entry
from sakura.project import Project
from sakura.settings import Settings


async def add_entry(project: Project, settings: Settings, draft: Entry) -> SavedEntry:
    subject = "chore(sakura): save a memory entry"
    return await commit(project, settings, subject, lambda entries: entries.save(draft, settings))


async def forget_entry(project: Project, settings: Settings, name: str) -> Entry:
    return await commit(project, settings, "chore(sakura): forget a memory entry", lambda entries: entries.forget(name))


async def clear_entries(project: Project, settings: Settings, only: Collection[str] | None = None) -> list[Entry]:
    """Remove every entry, or `only` those files. Broken files stay, and so does the rest of `.sakura/`."""

    def clear(entries: Entries) -> list[Entry]:
        return [entries.forget(entry.file) for entry in entries.entries if only is None or entry.file in only]

    return await commit(project, settings, "chore(sakura): clear the memory entries", clear)
