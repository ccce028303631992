"""Chooses the entries that a prompt gets: those that apply and still hold, the most relevant and trusted first."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sakura.memory.entries.collection import find_entry, load_entries
from sakura.memory.entries.entry import Entry, Evidence
from sakura.model.tokens import estimate
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.search.terms import terms_of
from sakura.settings import Settings
from sakura.text.globs import matcher
from sakura.text.lines import shorten
from sakura.text.prompts import render

_matcher = lru_cache(maxsize=512)(matcher)


@dataclass(frozen=True)
class Recall:
    entries: tuple[Entry, ...] = ()
    """Those that are confident enough, and not stale."""
    warnings: tuple[str, ...] = ()
    max_chars: int = 0

    def get(self, name: str) -> Entry | None:
        return find_entry(self.entries, name)

    def applying(self, paths: Collection[str] | None) -> list[Entry]:
        """The entries that apply to the paths. With None the paths are not known, so any entry may apply."""
        return [entry for entry in self.entries if paths is None or applies(entry, paths)]

    def ranked(self, paths: Collection[str] | None, query: str = "") -> list[Entry]:
        """The entries that apply: pinned ones first, then by relevance times trust, then the newest."""
        entries = self.applying(paths)
        scores = relevance(entries, " ".join([query, *(paths or ())]))

        def rank(entry: Entry) -> tuple[bool, float, float]:
            trust = entry.confidence * (0.8 if entry.learned else 1)
            aimed = 1 if entry.paths and paths else 0
            return entry.pinned, (1 + aimed + 2 * scores[entry.file]) * trust, entry.touched.timestamp()

        return sorted(entries, key=rank, reverse=True)

    def prompt(self, paths: Collection[str] | None, query: str = "", *, max_tokens: float = math.inf) -> str:
        """Render the best entries within `max_chars`, or nothing. `query` is the question or the diff at hand."""
        parts = self._fitting(paths, query, max_tokens)
        return "".join([render("sakura.memory", "recall.jinja"), *parts.values()]) if parts else ""

    def left_out(self, paths: Collection[str] | None, query: str = "") -> list[str]:
        """Name the entries that apply, and that `prompt` has no room for."""
        shown = self._fitting(paths, query, math.inf)
        return [entry.name for entry in self.applying(paths) if entry.file not in shown]

    def _fitting(self, paths: Collection[str] | None, query: str, max_tokens: float) -> dict[str, str]:
        heading, parts = render("sakura.memory", "recall.jinja"), {}
        chars, tokens = self.max_chars - len(heading), max_tokens - estimate(heading)
        for entry in self.ranked(paths, query):
            # No single long entry may crowd out all the others.
            text = shorten(entry.content, max(self.max_chars // 2, 200))
            part = "\n\n" + render("sakura.memory", "entry.jinja", entry=entry, text=text)
            if len(part) <= chars and (cost := estimate(part)) <= tokens:
                parts[entry.file] = part
                chars, tokens = chars - len(part), tokens - cost
        return parts


async def recall(trusted: Snapshot, settings: Settings, *, before: Snapshot | None = None) -> Recall:
    """Load the entries that prompts may use.

    `before` is for a working tree that holds the change as well, which must not silence an entry by breaking it.
    """
    if not settings.sakura_memory.enabled:
        return Recall()
    say, limits = settings.say, settings.sakura_memory.entries
    loaded = await load_entries(trusted)
    confident = loaded.confident(settings)
    stale = await stale_entries(confident, trusted)
    stale = await stale_entries(stale, before) if before else stale
    warnings = [say("The entry {path} is broken: {error}", path=path, error=error) for path, error in loaded.broken]
    warnings += [
        say("The entry {name} is held back as stale: its evidence is gone.", name=entry.name) for entry in stale
    ]
    return Recall(tuple(entry for entry in confident if entry not in stale), tuple(warnings), limits.max_prompt_chars)


def applies(entry: Entry, paths: Iterable[str]) -> bool:
    """Whether the entry holds for any of the files."""
    if not (entry.paths or entry.except_in):
        return True
    return any((not entry.paths or _matcher(entry.paths)(path)) and not entry.excepts(path) for path in paths)


async def stale_entries(entries: Sequence[Entry], snapshot: Snapshot) -> list[Entry]:
    """The entries that gave evidence, none of which is left."""
    gone = await missing_evidence([evidence for entry in entries for evidence in entry.evidence], snapshot)
    return [entry for entry in entries if entry.evidence and gone.issuperset(entry.evidence)]


async def missing_evidence(evidence: Collection[Evidence], snapshot: Snapshot) -> set[Evidence]:
    """The evidence that is no longer in the snapshot. White space does not count, so reformatting loses none."""
    quoted = sorted({item.path for item in evidence if item.quote and item.path in snapshot.files})
    texts = await read_texts(snapshot, quoted) if quoted else {}
    squeezed = {path: "".join(text.split()) for path, text in texts.items()}

    def holds(item: Evidence) -> bool:
        if item.quote:
            return item.path in squeezed and "".join(item.quote.split()) in squeezed[item.path]
        folder = item.path.rstrip("/") + "/"
        return item.path in snapshot.files or any(path.startswith(folder) for path in snapshot.files)

    return {item for item in evidence if not holds(item)}


def relevance(entries: Sequence[Entry], query: str) -> dict[str, float]:
    """Score each entry's file from 0 to 1 by the words it shares with the query. Rare words count most."""
    wanted = set(terms_of(query)) if entries else set()
    shared = {
        entry.file: wanted.intersection(terms_of(" ".join([entry.name, entry.description, entry.content, *entry.tags])))
        for entry in entries
    }
    holders = Counter(word for found in shared.values() for word in found)
    scores = {file: sum(math.log(1 + len(entries) / holders[word]) for word in found) for file, found in shared.items()}
    best = max(scores.values(), default=0) or 1
    return {file: score / best for file, score in scores.items()}
