"""Finds the rule files that a team wrote for its coding agents, and which paths each holds for."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from sakura.memory.entries.fields import Paths, Switch
from sakura.memory.exported import without_exports
from sakura.memory.folder import in_entries
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.text.globs import matcher
from sakura.text.markdown import markdown_parser
from sakura.text.secret_files import is_secret_file
from sakura.text.yaml import load_yaml

MAX_BYTES = 2_000_000
MAX_HOPS = 4
"""How deep `@path` imports are followed, as Claude Code does."""
MAX_IMPORTS = 100

# In this order they stand in a prompt, so an override comes after the file that it overrides.
_WHOLE_FOLDER = (
    "agents.md",
    "agents.override.md",
    ".claude/claude.md",
    "claude.md",
    "gemini.md",
    ".github/copilot-instructions.md",
    "review.md",
    ".cursor/bugbot.md",
)
_WITH_HEADER = (r"\.claude/rules/.+\.md", r"\.cursor/rules/.+\.mdc", r"\.github/instructions/.+\.instructions\.md")
_CLAUDE, _CURSOR, _COPILOT = range(len(_WHOLE_FOLDER), len(_WHOLE_FOLDER) + len(_WITH_HEADER))
_NAMES = [*map(re.escape, _WHOLE_FOLDER), *_WITH_HEADER]
_RULE_FILE = re.compile(rf"(?!\.sakura/)((?:[^/]+/)*?)(?:{'|'.join(f'({name})' for name in _NAMES)})", re.IGNORECASE)
_HEADER = re.compile(r"\A\s*-{3,}[ \t]*\n(.*?)^-{3,}[ \t]*$", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@([^\s，。；）]+)")


@dataclass(frozen=True)
class Rule:
    path: str
    text: str = ""
    folder: str = ""
    """It holds only below this folder, which is empty or ends in a slash."""
    globs: tuple[str, ...] = ()
    """And there only for these, if there are any."""
    kind: int = -1
    """Its place among the names of rule files."""

    @property
    def general(self) -> bool:
        return not (self.folder or self.globs)

    @property
    def scope(self) -> str:
        return " under ".join(filter(None, [", ".join(self.globs), self.folder]))

    def covered(self, paths: Iterable[str]) -> list[str]:
        matches = matcher(self.globs or ["*"])
        return [path for path in paths if path.startswith(self.folder) and matches(path.removeprefix(self.folder))]


def rule_files(paths: Iterable[str]) -> list[Rule]:
    """Pick out the rule files by their names, as yet unread, the outermost first."""
    found = (_RULE_FILE.fullmatch(path) for path in paths if path.lower().endswith((".md", ".mdc")))
    rules = [Rule(match[0], folder=match[1], kind=(match.lastindex or 0) - 2) for match in found if match]
    return sorted(rules, key=lambda rule: (rule.folder.count("/"), rule.kind, rule.path))


async def read_rules(snapshot: Snapshot, unread: list[Rule]) -> tuple[list[Rule], dict[str, str]]:
    """Read rule files and what they import. Also returns why any could not be read, by path."""
    problems = {
        rule.path: f"it is over {MAX_BYTES // 1_000_000} MB"
        for rule in unread
        if _size(snapshot, rule.path) > MAX_BYTES
    }
    texts, rules = await _read(snapshot, [rule.path for rule in unread]), list[Rule]()
    for rule in unread:
        try:
            if scoped := _scoped(replace(rule, text=texts.get(rule.path, ""))):
                rules += [scoped, *await _imported(snapshot, scoped)]
        except ValueError as error:
            problems[rule.path] = str(error)
    return [rule for rule in rules if rule.text], problems


def _scoped(rule: Rule) -> Rule | None:
    """Apply the rule's header, where its format has one. None if it is not for a review."""
    if rule.kind < _CLAUDE:
        return rule
    header = _HEADER.match(rule.text)
    fields = load_yaml(header[1], first_line=2) or {} if header else {}
    if not isinstance(fields, dict):
        raise ValueError("its header is not written as `key: value`")
    fields = {key.lower(): value for key, value in fields.items() if value is not None}
    key = {_CLAUDE: "paths", _CURSOR: "globs", _COPILOT: "applyto"}[rule.kind]
    always = rule.kind == _CURSOR and _read_field(Switch, fields, "alwaysapply", False)
    globs = () if always else _read_field(Paths, fields, key, ())
    rule = replace(rule, text=rule.text[header.end() if header else 0 :].strip(), globs=globs)
    if rule.kind == _COPILOT and "code-review" in str(fields.get("excludeagent", "")):
        return None
    if globs or always or rule.kind == _CLAUDE:
        return replace(rule, globs=()) if {"**", "**/*", "*"} & set(globs) else rule
    # Such a rule is for an agent to pick by its description, or for a person to attach.
    description = rule.kind == _CURSOR and rule.text and " ".join(str(fields.get("description", "")).split())
    return replace(rule, text=f"Read this file if the change is about: {description}") if description else None


def _read_field[T](kind: object, fields: Mapping[str, object], key: str, default: T) -> T:
    try:
        return TypeAdapter[T](kind).validate_python(fields[key]) if key in fields else default
    except ValueError:
        raise ValueError(f"`{key}` in its header cannot be read") from None


async def _imported(snapshot: Snapshot, rule: Rule) -> list[Rule]:
    """Follow the `@path` imports of a CLAUDE.md or GEMINI.md. Each holds where its importer does."""
    if posixpath.basename(rule.path).lower() not in ("claude.md", "gemini.md"):
        return []
    found = latest = {rule.path: rule.text}
    for _ in range(MAX_HOPS):
        named = [path for importer, text in latest.items() for path in _imports_in(importer, text, snapshot)]
        latest = await _read(snapshot, [path for path in dict.fromkeys(named) if path not in found][:MAX_IMPORTS])
        found = found | latest
    return [replace(rule, path=path, text=text) for path, text in found.items() if path != rule.path]


def _imports_in(importer: str, text: str, snapshot: Snapshot) -> list[str]:
    blocks = markdown_parser().parse(text) if "@" in text else []
    # The raw text, in which `__init__.md` is still a name, less its code spans.
    prose = (re.sub(r"(`+).+?\1", "", block.content, flags=re.DOTALL) for block in blocks if block.type == "inline")
    names = (name.rstrip(".,;:!?)") for part in prose for name in _IMPORT.findall(part))
    return [path for name in names if (path := _beside(importer, name)) in snapshot.files]


async def _read(snapshot: Snapshot, paths: list[str]) -> dict[str, str]:
    """Read files, less what Sakura exported. A symlink stands for the file that it names in the repository."""
    texts = await _read_allowed(snapshot, paths)
    links = {path: _beside(path, to) for path, to in texts.items() if snapshot.files[path].mode == "symlink"}
    texts = {path: text for path, text in texts.items() if path not in links}
    targets = {to for to in links.values() if to in snapshot.files and snapshot.files[to].mode != "symlink"}
    texts |= await _read_allowed(snapshot, sorted(targets - texts.keys()))
    return {path: without_exports(texts.get(links.get(path, path), "")).strip() for path in paths}


async def _read_allowed(snapshot: Snapshot, paths: list[str]) -> dict[str, str]:
    """Entries come by way of `recall` alone, which holds back those of low confidence."""
    paths = [p for p in paths if not in_entries(p) and not is_secret_file(p) and _size(snapshot, p) <= MAX_BYTES]
    return await read_texts(snapshot, paths) if paths else {}


def _beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def _size(snapshot: Snapshot, path: str) -> int:
    return snapshot.files[path].size
