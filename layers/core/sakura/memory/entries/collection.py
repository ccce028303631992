"""A repository's entries: loaded from a snapshot, changed in memory, and handed back as files to commit."""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from sakura.errors import InputError
from sakura.memory.entries.entry import INDEX, MAX_BYTES, Entry, format_entry, is_entry_file, parse_entry
from sakura.memory.entries.index import format_index
from sakura.memory.folder import ENTRIES
from sakura.ports.files import Snapshot, TreeFile
from sakura.ports.snapshots import blob_id, read_texts
from sakura.records import Record, now
from sakura.settings import Settings

_NAME_LETTERS = 48
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class Broken(NamedTuple):
    path: str
    error: str


class Change(Record):
    action: Literal["added", "updated", "merged", "retired", "evicted"]
    name: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.action.capitalize()} {self.name}" + (f" ({self.reason})" if self.reason else "")


@dataclass(frozen=True)
class SavedEntry:
    entry: Entry
    created: bool
    evicted: Entry | None = None

    @property
    def changes(self) -> list[Change]:
        reason = "tentative, until it is asked for again" if self.entry.tentative else ""
        changes = [Change(action="added" if self.created else "updated", name=self.entry.name, reason=reason)]
        if self.evicted:
            reason = f"{self.entry.category} is full, and it was the least recently updated"
            changes.append(Change(action="evicted", name=self.evicted.name, reason=reason))
        return changes

    def as_json(self) -> dict[str, Any]:
        evicted = self.evicted.as_json() if self.evicted else None
        return self.entry.as_json() | {"created": self.created, "evicted": evicted}


class Entries:
    def __init__(self, entries: Iterable[Entry], broken: Iterable[Broken] = (), index: TreeFile | None = None) -> None:
        self._loaded = {entry.file: entry for entry in entries}
        self._current = dict(self._loaded)
        self._index = index
        self.broken = list(broken)

    @property
    def entries(self) -> list[Entry]:
        return list(self._current.values())

    def confident(self, settings: Settings) -> list[Entry]:
        """The entries with enough confidence for a model to be shown them."""
        least = settings.sakura_memory.entries.min_confidence
        return [entry for entry in self.entries if entry.confidence >= least and not entry.tentative]

    def get(self, name: str) -> Entry | None:
        return find_entry(self.entries, name)

    def saying(self, text: str) -> Entry | None:
        return next((entry for entry in self.entries if wording(entry.content) == wording(text)), None)

    def save(self, draft: Entry, settings: Settings) -> SavedEntry:
        """Add the draft, or lay the fields that it sets over the entry with its name or text.

        Raises InputError, with nothing changed, if it is too large or its category has no room to make.
        """
        limits = settings.sakura_memory.entries
        named = (entry for entry in self.entries if entry.name.casefold() == draft.name.casefold())
        old = next(named, None) or self.saying(draft.content)
        entry = _updated(old, draft, limits.min_confidence) if old else self._placed(draft)
        if len(format_entry(entry).encode()) > MAX_BYTES:
            raise InputError(f"an entry holds at most {MAX_BYTES:,} bytes; put a long text in .sakura/docs/")
        evicted = None if old and _rivals(old, entry) else self._evict(entry, limits.max_per_category)
        self.put(entry)
        return SavedEntry(entry, created=old is None, evicted=evicted)

    def put(self, entry: Entry) -> None:
        """Store an entry in its file just as it is: nothing is merged, dated or evicted."""
        self._current[entry.file] = entry

    def forget(self, name: str) -> Entry:
        if entry := self.get(name):
            return self._current.pop(entry.file)
        for path, error in self.broken:
            if PurePosixPath(path).stem.casefold() == name.casefold().removesuffix(".md"):
                raise InputError(f"{path} is broken ({error}), so Sakura leaves it alone: mend or delete it by hand")
        hint = f"; did you mean {near!r}?" if (near := self.nearest_name(name)) else "; see `sakura memory list`"
        raise InputError(f"there is no entry named {name!r}{hint}")

    def nearest_name(self, name: str) -> str | None:
        return next(iter(difflib.get_close_matches(name, [entry.name for entry in self.entries], n=1)), None)

    def files(self) -> dict[str, str | None]:
        """What to commit (None: delete), with the index if it is out of date. A broken file is never among them."""
        files: dict[str, str | None] = {path: None for path in self._loaded if path not in self._current}
        files |= {path: format_entry(entry) for path, entry in self._current.items() if entry != self._loaded.get(path)}
        index = format_index([entry for entry in self.entries if not entry.tentative])
        outdated = self._index.blob != blob_id(index.encode()) if self._index else bool(self._current)
        if outdated and not any(path.casefold() == INDEX.casefold() for path, _ in self.broken):
            files[INDEX] = index
        return files

    def _placed(self, draft: Entry) -> Entry:
        """Give a new entry a file that no other has, even on a disk that is blind to case."""
        files = [INDEX, *self._loaded, *self._current, *(path for path, _ in self.broken)]
        names = [*(PurePosixPath(path).stem for path in files), *(entry.name for entry in self.entries)]
        taken = {_folded(name) for name in names}
        stem = safe_name(draft.name or " ".join((draft.description or draft.content).split()[:7]))
        candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        free = next(candidate for candidate in candidates if _folded(candidate) not in taken)
        moment = now()
        place = {"name": draft.name or free, "file": f"{ENTRIES}{free}.md", "created_at": moment, "updated_at": moment}
        return draft.model_copy(update=place)

    def _evict(self, newcomer: Entry, limit: int) -> Entry | None:
        """Remove one entry if the newcomer's category is full. One that people overfilled is not cut in one go."""
        others = [entry for entry in self.entries if _rivals(entry, newcomer)]
        if len(others) < limit:
            return None
        movable = [entry for entry in others if _may_evict(newcomer, entry)]
        if not movable:
            raise InputError(
                f"{newcomer.category} already holds {len(others)} entries, and none may be evicted: "
                "forget one, or raise sakura_memory.entries.max_per_category"
            )
        return self._current.pop(min(movable, key=lambda entry: entry.touched).file)


def _rivals(one: Entry, other: Entry) -> bool:
    """Whether the two take the same room. Tentative lessons have their own, so that they never evict a rule."""
    return (one.category, one.tentative) == (other.category, other.tentative)


def _may_evict(newcomer: Entry, entry: Entry) -> bool:
    if not newcomer.learned:
        return not entry.pinned
    return not (entry.protected if newcomer.stated else entry.stated)


async def load_entries(snapshot: Snapshot) -> Entries:
    files = {path: file for path, file in sorted(snapshot.files.items()) if is_entry_file(path)}
    refused = {path: reason for path, file in files.items() if (reason := _refusal(path, file))}
    texts = await read_texts(snapshot, [path for path in files if path not in refused])
    entries = []
    for path, text in sorted(texts.items()):
        try:
            entries.append(parse_entry(path, text))
        except InputError as error:
            refused[path] = str(error)
    return Entries(_named_apart(entries), map(Broken._make, sorted(refused.items())), snapshot.files.get(INDEX))


def find_entry(entries: Iterable[Entry], name: str) -> Entry | None:
    """Find an entry by its name, or else by its file's, in any letter case."""
    wanted = _folded(name.strip())
    by_file = None
    for entry in entries:
        file = PurePosixPath(_folded(entry.file))
        if _folded(entry.name) == wanted:
            return entry
        if wanted in (file.stem, file.name, str(file)):
            by_file = by_file or entry
    return by_file


def safe_name(name: str) -> str:
    """Make a file name that every disk takes: letters and digits of any script, joined by hyphens."""
    letters = (letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in _folded(name))
    stem = "-".join("".join(letters).split())[:_NAME_LETTERS].rstrip("-") or "entry"
    return f"{stem}-entry" if _WINDOWS_DEVICES.fullmatch(stem) else stem


def wording(text: str) -> str:
    """Normalise a text for comparing, so that letter case, spacing and a final full stop do not count."""
    return " ".join(_folded(text).split()).rstrip(".。")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _refusal(path: str, file: TreeFile) -> str | None:
    if path.casefold() == INDEX.casefold():
        return "its name is the index's on a disk that ignores case; rename it"
    if file.mode in ("symlink", "submodule"):
        return f"it is a {file.mode}, not a file"
    return f"it is larger than {MAX_BYTES:,} bytes" if file.size > MAX_BYTES else None


def _named_apart(entries: list[Entry]) -> list[Entry]:
    """Give entries that share a `name`, as copied files do, their paths for names, so that each can be cited."""
    owners: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: PurePosixPath(entry.file).stem != safe_name(entry.name)):
        owners.setdefault(_folded(entry.name), entry)
    return [
        entry
        if owners[_folded(entry.name)] is entry
        else entry.model_copy(update={"name": entry.file[len(ENTRIES) : -len(".md")]})
        for entry in entries
    ]


def _updated(old: Entry, draft: Entry, min_confidence: float) -> Entry:
    fields = {key: getattr(draft, key) for key in draft.model_fields_set - {"name", "file", "created_at"}}
    if wording(draft.content) != wording(old.content):
        fields.setdefault("description", "")  # it described the old text
    if not draft.learned and (old.tentative or old.confidence < min_confidence):
        fields["tentative_until"] = None
        fields.setdefault("confidence", draft.confidence)  # a person who says it again wants it heard
    sources = tuple(dict.fromkeys(old.sources + draft.sources))
    author = draft.author if draft.author or old.learned else old.author
    return old.model_copy(update=fields | {"sources": sources, "author": author, "updated_at": now()})
