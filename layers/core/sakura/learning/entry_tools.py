"""The tools with which a model saves and forgets entries. What it may not do is refused here, not in a prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import Field

from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.errors import InputError
from sakura.learning.merging import absorb, with_sources
from sakura.memory.entries import fields as typed
from sakura.memory.entries.collection import Change, Entries, wording
from sakura.memory.entries.entry import SAKURA, TENTATIVE_CONFIDENCE, Entry, Evidence
from sakura.memory.recall import missing_evidence
from sakura.ports.files import Snapshot
from sakura.records import now
from sakura.search.terms import similarity
from sakura.settings import Settings

FIRST_CONFIDENCE = 0.7
MOST_CONFIDENCE = 0.9
"""Only people, and what they do with findings, take an entry higher."""
TENTATIVE_FOR = timedelta(days=180)
TWIN_LIKENESS = 0.7
MAX_CONTENT_CHARS = 2000


class SaveMemory(Arguments):
    name: str = Field(description="A few words joined by hyphens. An existing entry's name updates that entry.")
    description: str = Field("", description="The fact in one line.")
    type: typed.Type = "project"
    category: typed.Category = "conventions"
    content: str = Field(description="One lasting fact: what to do, and why.", max_length=MAX_CONTENT_CHARS)
    confidence: typed.Confidence | None = Field(None, description="From 0 to 1.")
    tags: typed.Tags | None = None
    paths: typed.Paths | None = Field(None, description="Where it applies, as in billing/**. None: everywhere.")
    sources: typed.Sources = Field((), description="Where it was said, from the sources that you were given.")
    evidence: list[Evidence] = Field(
        default_factory=list, description="Exact quotes from files. Once they are all gone, the entry is stale."
    )


class ForgetMemory(Arguments):
    name: str
    reason: str
    merged_into: str | None = Field(None, description="For a duplicate: the entry that says the same, and stays.")


@dataclass
class EntryEditor:
    """Sakura's own edits to `entries`. When the model is done, `finish()` gives the files to commit."""

    entries: Entries
    snapshot: Snapshot
    """Where evidence must be found."""
    settings: Settings
    sources: Sequence[str] = ()
    """What the model may name as a source. The first is taken when it names none."""
    paths: Sequence[str] = ()
    """Where an entry applies if the model does not say. One that exists goes on applying where it did."""
    evidence: Sequence[Evidence] = ()
    """What a new entry rests on if the model does not say."""
    changes: list[Change] = field(default_factory=list)
    saves: int = 0
    """How many of the model's saves were accepted."""
    _saved: set[str] = field(default_factory=set)
    """The entries that took one of the model's saves, even if that changed nothing."""
    _unclaimed: list[tuple[Entry, str]] = field(default_factory=list)

    @property
    def tools(self) -> list[Tool]:
        return [
            Tool("save_memory", "Add an entry, or update the one with this name.", SaveMemory, self.save),
            Tool("forget_memory", "Retire an entry that Sakura wrote.", ForgetMemory, self._forget),
        ]

    @property
    def least_confidence(self) -> float:
        return self.settings.sakura_memory.entries.min_confidence

    def finish(self) -> dict[str, str | None]:
        # A model may merge by a save and a forget, in either order, without saying so. No source is lost that way.
        for retired, reason in self._unclaimed:
            if heir := self._heir(retired, reason):
                self._inherit(with_sources(heir, retired.sources), retired)
        self._unclaimed.clear()
        return self.entries.files()

    async def save(self, arguments: SaveMemory, *, tentative: bool = False) -> str:
        """Add or update an entry, and return what to tell the model. Only a new one can be `tentative`."""
        try:
            draft = await self._draft(arguments)
            old = self._twin(draft)
            if old:
                self._saved.add(old.name)
            if old and old.protected:
                self._put(with_sources(old, draft.sources), old)
                answer = f"{old.name} is a person's entry and keeps their words; only sources were added to it."
            else:
                answer = self._update(old, draft) if old else self._add(draft, tentative=tentative)
        except InputError as error:
            raise ToolError(f"Not saved: {error}") from error
        self.saves += 1
        return answer

    async def _draft(self, arguments: SaveMemory) -> Entry:
        known = {*self.sources, *(source for entry in self.entries.entries for source in entry.sources)}
        sources = [source for source in arguments.sources if source in known] or self.sources[:1]
        given = arguments.model_dump(exclude_unset=True, exclude={"sources"})
        draft = Entry.of(**given, sources=tuple(sources), author=SAKURA)
        if gone := await missing_evidence(draft.evidence, self.snapshot):
            paths = ", ".join(sorted(item.path for item in gone))
            raise ToolError(f"Not saved: the evidence is not in {paths}. Quote the file exactly, or give no evidence.")
        return draft

    def _twin(self, draft: Entry) -> Entry | None:
        if same := self.entries.get(draft.name) or self.entries.saying(draft.content):
            return same
        # "Do not report X" and "X is wrong" share their words and mean the opposite.
        peers = [entry for entry in self.entries.entries if bool(entry.withhold) == bool(draft.withhold)]
        nearest = max(peers, key=lambda entry: similarity(entry.content, draft.content), default=None)
        return nearest if nearest and similarity(nearest.content, draft.content) >= TWIN_LIKENESS else None

    def _add(self, draft: Entry, *, tentative: bool) -> str:
        confidence = draft.confidence if "confidence" in draft.model_fields_set else FIRST_CONFIDENCE
        fields = {"paths": draft.paths or tuple(self.paths), "evidence": draft.evidence or tuple(self.evidence)}
        draft = draft.model_copy(update={"confidence": min(confidence, MOST_CONFIDENCE), **fields})
        if tentative:
            confidence = min(TENTATIVE_CONFIDENCE, round(self.least_confidence * 2 / 3, 2))
            draft = draft.model_copy(update={"confidence": confidence, "tentative_until": now() + TENTATIVE_FOR})
        saved = self.entries.save(draft, self.settings)
        self._saved.add(saved.entry.name)
        self.changes += saved.changes
        return f"Saved as {saved.entry.name}{', tentatively' if tentative else ''}."

    def _update(self, old: Entry, draft: Entry) -> str:
        if old.paths and self.paths and not draft.paths:
            draft = draft.model_copy(update={"paths": tuple(dict.fromkeys([*old.paths, *self.paths]))})
        confidence = old.confidence if old.stated else min(old.confidence, draft.confidence)
        fields: dict[str, object] = {"name": old.name, "confidence": confidence}
        if promoted := old.tentative and not _occasions(draft) <= _occasions(old):
            fields |= {"confidence": max(FIRST_CONFIDENCE, self.least_confidence), "tentative_until": None}
        if self.entries.get(draft.name) is not old:
            # The model did not know of the twin, so it did not mean to narrow it.
            merged = absorb(draft, old)
            fields |= {key: getattr(merged, key) for key in ("paths", "tags", "evidence", "check", "withhold")}
        draft = draft.model_copy(update=fields)
        news = draft.model_fields_set - {"content", "description", "sources"}
        if wording(draft.content) == wording(old.content) and all(getattr(draft, k) == getattr(old, k) for k in news):
            self._put(with_sources(old, draft.sources), old)
            return f"{old.name} says this already."
        change, *evictions = self.entries.save(draft, self.settings).changes
        if promoted:
            self.changes += [change.model_copy(update={"reason": "asked for again, so now a rule"}), *evictions]
            return f"{old.name} has been asked for again, and is now a rule."
        self.changes += [change, *evictions]
        return f"Updated {old.name}, which holds this fact from now on."

    def _put(self, entry: Entry, old: Entry) -> None:
        if entry != old:
            self.entries.put(entry)
            self.changes.append(Change(action="updated", name=entry.name, reason="a new source"))

    async def _forget(self, arguments: ForgetMemory) -> str:
        entry = self._existing(arguments.name)
        if entry.protected:
            raise ToolError(f"{entry.name} is a person's or is pinned, so it stays. Mention it in your last message.")
        if entry.stated and not arguments.merged_into:
            raise ToolError(f"A guide states {entry.name}, so it stays while the guide does, unless it is merged.")
        if entry.name in self._saved:
            raise ToolError(f"{entry.name} holds what you have just saved, so it stays.")
        heir = self._existing(arguments.merged_into) if arguments.merged_into else None
        if heir and (heir is entry or heir.tentative > entry.tentative):
            raise ToolError("merged_into must name another rule: the one that stays.")
        if heir and bool(heir.withhold) != bool(entry.withhold):
            raise ToolError(f"Only one of {entry.name} and {heir.name} withholds findings, so they cannot be merged.")
        self.entries.forget(entry.name)
        if heir:
            self._inherit(absorb(heir, entry), entry)
            self.changes.append(Change(action="merged", name=entry.name, reason=f"into {heir.name}"))
        else:
            self._unclaimed.append((entry, arguments.reason))
            self.changes.append(Change(action="retired", name=entry.name, reason=arguments.reason))
        return f"Forgot {entry.name}."

    def _existing(self, name: str) -> Entry:
        if entry := self.entries.get(name):
            return entry
        raise ToolError(f"There is no entry named {name!r}. Use a name exactly as it was given to you.")

    def _heir(self, retired: Entry, reason: str) -> Entry | None:
        def claim(entry: Entry) -> float:
            named = re.search(rf"(?<![\w-]){re.escape(entry.name)}(?![\w-])", reason)
            return bool(named) + similarity(entry.content, retired.content) + 0.3 * (entry.name in self._saved)

        best = max(self.entries.entries, key=claim, default=None)
        return best if best and claim(best) >= 0.45 else None

    def _inherit(self, heir: Entry, retired: Entry) -> None:
        # A new name for an old fact is no reason to trust it more.
        if Change(action="added", name=heir.name) in self.changes:
            heir = heir.model_copy(update={"confidence": min(heir.confidence, retired.confidence)})
        self.entries.put(heir)


def _occasions(entry: Entry) -> set[str]:
    """Return the pull requests and guides in which the entry was asked for."""
    return {source.partition("#")[0] for source in entry.sources}


def drop_expired(entries: Entries) -> list[Change]:
    """Forget the tentative lessons that nobody has asked for again in time."""
    expired = [entries.forget(entry.file) for entry in entries.entries if entry.expired]
    return [Change(action="retired", name=entry.name, reason="it was not asked for again") for entry in expired]
