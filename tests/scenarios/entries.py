"""Entry files for tests."""

import yaml

from sakura.memory.entries.collection import load_entries
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings


def entry_file(name, text, /, **header):
    """`{path: content}`, to be joined with others by `|`."""
    fields = yaml.safe_dump(header, allow_unicode=True) if header else ""
    return {f".sakura/entries/{name}.md": f"---\n{fields}---\n{text}\n"}


def learned_file(name, text, **header):
    return entry_file(name, text, author="sakura", **header)


def with_limits(**entries):
    return Settings.model_validate({"sakura_memory": {"entries": entries}})


async def entries_of(files):
    return await load_entries(HeldSnapshot(files))
