"""An entry: one fact in one file, as Markdown under a YAML header."""

import hashlib
import re
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from sakura.errors import InputError
from sakura.memory.entries import fields as typed
from sakura.memory.entries.header import as_written, blocks_of, comments_in, format_field
from sakura.memory.entries.track_record import TrackRecord
from sakura.memory.folder import ENTRIES
from sakura.records import Record, now
from sakura.text.globs import matcher
from sakura.text.lines import shorten
from sakura.text.secrets import mask
from sakura.text.yaml import load_yaml

INDEX = f"{ENTRIES}MEMORY.md"
SAKURA = "sakura"
"""The `author` of what Sakura wrote on its own. Any other author, or none, is a person."""
MAX_BYTES = 100_000
TENTATIVE_CONFIDENCE = 0.2
"""The most that a tentative lesson has. A person who sets more has made it a rule."""

_HEADER = re.compile(r"\A\s*-{3,}[ \t]*\n(?P<fields>.*?)^(?:-{3,}|\.{3})[ \t]*$", re.DOTALL | re.MULTILINE)
_OPEN_HEADER = re.compile(r"\A\s*-{3,}[ \t]*\n")
_CONFLICT = re.compile(r"^<{7} .*^>{7} ", re.DOTALL | re.MULTILINE)
_GUIDE = re.compile(r"[^:]+\.md", re.IGNORECASE)
_SEAL = "sakura_wrote"
"""The key under which Sakura notes a hash of its own words. Once they differ, the entry is a person's."""
_SPELLINGS = {"tag": "tags", "path": "paths", "source": "sources"}


class Evidence(Record):
    """Code that the entry rests on. Without a quote, the file itself is the evidence."""

    path: typed.FilePath
    quote: str = Field("", coerce_numbers_to_str=True)


class Exemption(Record):
    """A place where maintainers have said that the entry does not hold."""

    paths: typed.Paths
    reason: typed.OneLine = ""
    source: typed.OneLine = ""


class Entry(Record):
    model_config = ConfigDict(extra="forbid")

    name: typed.OneLine = ""
    """Empty only in a draft, which is named as it is saved."""
    description: typed.OneLine = ""
    type: typed.Type = "project"
    category: typed.Category = "conventions"
    confidence: typed.Confidence = 1.0
    tags: typed.Tags = ()
    paths: typed.Paths = ()
    """Where it applies, in the patterns of .gitignore. None: everywhere."""
    except_in: tuple[Exemption, ...] = ()
    sources: typed.Sources = ()
    evidence: tuple[Evidence, ...] = ()
    check: Any = None
    """As it was written: a check that is invalid is reported when checks run, and costs the entry nothing."""
    withhold: typed.OneLine | None = None
    """The kind of finding that a maintainer dismissed."""
    pinned: typed.Switch = False
    author: typed.OneLine = ""
    source_task_id: int | typed.OneLine | None = None
    source_task_title: typed.OneLine | None = None
    """With the id, the work that a script or an agent was doing when it saved the entry."""
    created_at: typed.Moment | None = None
    updated_at: typed.Moment | None = None
    tentative_until: typed.Moment | None = None
    """For a request that was made once: when it is forgotten, unless it is made again."""
    track_record: TrackRecord | None = None

    content: str
    file: str = ""
    """From the repository's root."""
    extra: dict[str, str] = Field(default_factory=dict)
    """The keys of the header that Sakura does not know, each with its lines of YAML."""
    comments: dict[str, str] = Field(default_factory=dict)
    """People's comments in the header, by the known key that they follow. Under "", those before the first key."""

    @classmethod
    def of(cls, **fields: object) -> Self:
        """Build an entry from the fields that are not None. Raises InputError, naming what each wrong one takes."""
        try:
            return cls.model_validate({key: value for key, value in fields.items() if value is not None})
        except ValidationError as error:
            raise InputError(describe_errors(error)) from None

    @field_validator("content")
    @classmethod
    def _has_text(cls, content: str) -> str:
        if not content.strip():
            raise ValueError("an entry needs some text")
        return re.sub(r"\r\n?", "\n", mask(typed.readable(content))).strip()

    @field_validator("evidence", "except_in", mode="before")
    @classmethod
    def _as_list(cls, written: object, info: ValidationInfo) -> list[object]:
        items = written if isinstance(written, list | tuple) else [written]
        key = "path" if info.field_name == "evidence" else "paths"
        items = [{key: item} if isinstance(item, str) else item for item in items if item]
        return [typed.lower_keys(item) if isinstance(item, dict) else item for item in items]

    @property
    def learned(self) -> bool:
        return self.author.casefold() == SAKURA

    @property
    def protected(self) -> bool:
        """Whether Sakura must not evict, retire or reword it on its own."""
        return self.pinned or not self.learned

    @property
    def stated(self) -> bool:
        """Whether a person wrote it or a guide states it. Such a rule never goes quiet without a word."""
        return self.protected or any(map(_GUIDE.fullmatch, self.sources))

    @property
    def tentative(self) -> bool:
        """Whether it is a lesson that may be a one-off, and so reaches no review."""
        return bool(self.tentative_until) and not self.protected and self.confidence <= TENTATIVE_CONFIDENCE

    @property
    def expired(self) -> bool:
        return self.tentative and self.tentative_until is not None and self.tentative_until < now()

    def excepts(self, path: str) -> bool:
        """Whether maintainers have said that it does not hold for this file."""
        return any(matcher(exemption.paths)(path) for exemption in self.except_in)

    @property
    def summary(self) -> str:
        return shorten(self.description or " ".join(self.content.split()), 120)

    @property
    def touched(self) -> datetime:
        return self.updated_at or self.created_at or datetime.min.replace(tzinfo=UTC)

    def as_json(self) -> dict[str, Any]:
        """The entry as scripts see it: the SDK, MCP and `--json`."""
        return {"id": self.name, **self.model_dump(mode="json", exclude={"extra", "comments"})}


_HEADER_KEYS = [key for key in Entry.model_fields if key not in ("content", "file", "extra", "comments")]
_BY_LETTERS = {key.replace("_", ""): key for key in _HEADER_KEYS} | _SPELLINGS


def describe_errors(error: ValidationError) -> str:
    problems = ((".".join(map(str, problem["loc"])), problem["msg"]) for problem in error.errors())
    return "; ".join(f"{field}: {message.removeprefix('Value error, ')}" for field, message in problems)


def is_entry_file(path: str) -> bool:
    return path.startswith(ENTRIES) and path.lower().endswith(".md") and path != INDEX


def parse_entry(path: str, text: str) -> Entry:
    """Read an entry from its file's text. Raises InputError, which names the cause but not the file."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if _CONFLICT.search(text):
        raise InputError("it holds the markers of an unresolved merge conflict")
    header = _HEADER.match(text)
    if not header and _OPEN_HEADER.match(text):
        raise InputError("its header starts with --- but no second --- ends it")
    # Leading newlines keep the line numbers in a YAML error true to the file.
    written = "\n" * text.count("\n", 0, header.start("fields")) + header["fields"] if header else ""
    fields = load_yaml(written, is_section=lambda key: _known_key(key) in ("evidence", "check", "track_record"))
    if not isinstance(fields, dict | None):
        raise InputError("its header must be lines of `key: value`, with a space after each colon")
    known, unknown = _sort_keys(fields or {})
    seal, blocks = unknown.pop(_SEAL, None), blocks_of(header["fields"] if header else "")
    comments = ((spelled and _known_key(spelled), comments_in(block)) for spelled, block in blocks.items())
    entry = Entry.of(
        **{"name": PurePosixPath(path).stem, **known},
        content=text[header.end() :] if header else text,
        file=path,
        extra=as_written(unknown, blocks),
        comments={key: comment for key, comment in comments if key is not None and comment},
    )
    reworded = entry.learned and seal not in (None, _seal(entry))
    return entry.model_copy(update={"author": ""}) if reworded else entry


def _seal(entry: Entry) -> str:
    """A hash of the entry's words alone, so that a formatter is not taken for a person who has reworded it."""
    letters = "".join(filter(str.isalnum, entry.description + entry.content))
    return f"words-{hashlib.sha256(letters.encode()).hexdigest()[:8]}"


def _known_key(typed_key: object) -> str | None:
    return _BY_LETTERS.get(re.sub(r"[-_\s]", "", str(typed_key).casefold()))


def _sort_keys(fields: dict[object, object]) -> tuple[dict[str, object], dict[object, object]]:
    known: dict[str, object] = {}
    extra: dict[object, object] = {}
    for typed_key, value in fields.items():
        key = _known_key(typed_key)
        if key is None:
            extra[typed_key] = value
        elif value is not None and str(value).strip():
            if key in known and known[key] != value:
                raise InputError(f"its header gives {key} twice, with different values")
            known[key] = value
    return known, extra


def format_entry(entry: Entry) -> str:
    values = entry.model_dump(mode="json", include=set(_HEADER_KEYS) - {"check"}) | {"check": entry.check}
    fields = {key: format_field(key, values[key]) for key in _HEADER_KEYS if values[key] or key == "confidence"}
    lines = (fields.get(key, "").removesuffix("\n") + entry.comments.get(key, "") for key in ("", *_HEADER_KEYS))
    known = [f"{line.lstrip()}\n" for line in lines if line]
    seal = [format_field(_SEAL, _seal(entry))] if entry.learned else []
    return "".join(["---\n", *known, *seal, *entry.extra.values(), "---\n", entry.content, "\n"])
