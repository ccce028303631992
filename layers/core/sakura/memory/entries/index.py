"""MEMORY.md: the list of entries that people and their coding agents skim. It is derived, never read back."""

from collections.abc import Sequence
from urllib.parse import quote

from sakura.memory.entries.entry import Entry
from sakura.memory.entries.fields import CATEGORIES
from sakura.memory.folder import ENTRIES
from sakura.text.markdown import plain

MAX_LINES = 200
_HEAD = ("# Memory index", "", "Rebuilt from the entries in this folder: edit those, not this file.", "")


def format_index(entries: Sequence[Entry]) -> str:
    room = MAX_LINES - len(_HEAD)
    shown, tail = list(entries), []
    if len(entries) > room:
        shown = sorted(entries, key=lambda entry: (entry.pinned, entry.touched), reverse=True)[: room - 2]
        tail = ["", f"Cut at {MAX_LINES} lines: {len(entries) - len(shown)} older entries are in the folder only."]
    shown.sort(key=lambda entry: (CATEGORIES.index(entry.category), entry.name.casefold()))
    return "\n".join([*_HEAD, *map(_line, shown), *tail]).rstrip() + "\n"


def _line(entry: Entry) -> str:
    file = entry.file.removeprefix(ENTRIES)
    link = "".join(letter if letter.isalnum() else quote(letter) for letter in file)
    return f"- [{plain(entry.name)}]({link}) ({entry.category}): {plain(entry.summary)}"
