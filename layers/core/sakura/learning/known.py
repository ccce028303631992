"""Shows a model the entries that exist: the nearest in full, so that an update loses nothing, and the rest by name."""

from collections.abc import Sequence
from typing import NamedTuple

from sakura.memory.entries.collection import Entries
from sakura.memory.entries.entry import Entry
from sakura.memory.recall import relevance
from sakura.model.tokens import estimate, head
from sakura.settings import Settings
from sakura.text.prompts import render

MOST_IN_FULL = 20


class Known(NamedTuple):
    text: str
    in_brief: frozenset[str]
    """The names of those that the text does not show in full."""


def known_entries(entries: Entries, settings: Settings, query: str, tokens: int, first: Sequence[str] = ()) -> Known:
    """Describe the rules and the tentative lessons within `tokens`, those named in `first` and near `query` first."""
    shown = [*entries.confident(settings), *(entry for entry in entries.entries if entry.tentative)]
    scores = relevance(shown, query)
    parts, rest, left = list[str](), list[Entry](), tokens * 2 // 3
    for entry in sorted(shown, key=lambda entry: (entry.name in first, scores[entry.file]), reverse=True):
        if len(parts) < MOST_IN_FULL and (cost := estimate(text := in_full(entry))) <= left:
            parts.append(text)
            left -= cost
        else:
            rest.append(entry)
    if rest:
        lines = "\n".join(f"{entry.name}: {entry.summary}" for entry in rest)
        parts.append(render("sakura.learning", "other_entries.jinja", lines=head(lines, tokens // 3 + left)))
    return Known("\n\n".join(parts), frozenset(entry.name for entry in rest))


def in_full(entry: Entry) -> str:
    return render("sakura.learning", "known_entry.jinja", entry=entry)
