"""Entries as the rules of coding agents. What Sakura exports is marked, so that it is never read back as a guide."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from sakura.memory.entries.collection import safe_name
from sakura.memory.entries.entry import Entry
from sakura.text.markdown import code, open_fence

ExportTarget = Literal["claude", "cursor", "copilot", "agents"]

START, END = "<!-- sakura:export -->", "<!-- sakura:export-end -->"
_NOTE = "<!-- Written by `sakura memory export`. To change it, edit .sakura/entries/ and export again. -->"
_BLOCK = re.compile(rf"^{START}\r?\n(?:(?!{START}).)*?^{END}", re.DOTALL | re.MULTILINE)
_PLAIN_YAML = re.compile(r"[\w./][^\s:#'\"]*")


class RuleFormat(NamedTuple):
    folder: str
    suffix: str
    header: Callable[[Entry, list[str]], list[str]]


def _claude_header(entry: Entry, globs: list[str]) -> list[str]:
    return ["paths:", *(f"  - {_quoted(glob)}" for glob in globs)] if globs else []


def _cursor_header(entry: Entry, globs: list[str]) -> list[str]:
    # Cursor's own editor writes no quotes, so they are used only where YAML needs them.
    listed = ",".join(sorted(globs, key=lambda glob: glob.startswith("*")))
    scope = [f"globs: {listed if _PLAIN_YAML.fullmatch(listed) else _quoted(listed)}"] if globs else []
    return [f"description: {_quoted(entry.summary)}", *scope, f"alwaysApply: {json.dumps(not globs)}"]


def _copilot_header(entry: Entry, globs: list[str]) -> list[str]:
    return [f"applyTo: {_quoted(','.join(globs) or '**')}"]


FORMATS: dict[ExportTarget, RuleFormat] = {
    "claude": RuleFormat(".claude/rules/sakura/", ".md", _claude_header),
    "cursor": RuleFormat(".cursor/rules/sakura/", ".mdc", _cursor_header),
    "copilot": RuleFormat(".github/instructions/sakura/", ".instructions.md", _copilot_header),
}


def rule_texts(entries: Sequence[Entry], form: RuleFormat) -> dict[str, str]:
    """Return one rule file for each entry, by path."""
    files: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: entry.file):
        name = safe_name(entry.name)
        while f"{form.folder}{name}{form.suffix}".lower() in map(str.lower, files):
            name += "-"
        header = form.header(entry, _globs(entry))
        body = _marked(_section(entry, "#", scoped=bool(header)))
        files[form.folder + name + form.suffix] = "\n".join([*(["---", *header, "---"] if header else []), body, ""])
    return files


def with_block(guide: str, entries: Sequence[Entry]) -> str:
    """Return an AGENTS.md with our block brought up to date, added or removed. Every other character stays."""
    newline = "\r\n" if "\r\n" in guide else "\n"
    sections = [_section(entry, "###", scoped=False) for entry in sorted(entries, key=lambda entry: entry.file)]
    block = (
        _marked("\n\n".join(["## Rules learned in code review", *sections])).replace("\n", newline) if entries else ""
    )
    if _BLOCK.search(guide):
        return _BLOCK.sub(lambda _: block, guide, count=1)
    if not block:
        return guide
    gap = newline * max(2 - guide[len(guide.rstrip()) :].count("\n"), 0) if guide else ""
    return guide + gap + block + newline


def is_exported(text: str) -> bool:
    return _BLOCK.search(text) is not None


def without_exports(text: str) -> str:
    return _BLOCK.sub("", text)


def _marked(text: str) -> str:
    return "\n".join([START, _NOTE, "", text.replace("<!-- sakura:", "<!-- sakura :"), END])


def _section(entry: Entry, heading: str, *, scoped: bool) -> str:
    """No format can say where a rule does not hold, so that is said in words."""
    inside = [pattern for pattern in entry.paths if not pattern.startswith("!")]
    outside = [pattern[1:] for pattern in entry.paths if pattern.startswith("!")]
    outside += [pattern for exemption in entry.except_in for pattern in exemption.paths]
    parts = [f"{heading} {entry.name}", "\n".join(filter(None, [entry.content, open_fence(entry.content)]))]
    if inside and not scoped:
        parts.append(f"Applies to: {', '.join(map(code, inside))}")
    if outside:
        parts.append(f"Does not apply to: {', '.join(map(code, outside))}")
    return "\n\n".join(parts)


def _globs(entry: Entry) -> list[str]:
    """Turn patterns of .gitignore into globs, in which `*.py` is only at the root and a folder is not its files."""
    globs = []
    for pattern in (pattern for pattern in entry.paths if not pattern.startswith("!")):
        glob = pattern.strip("/").replace(",", "?")  # two of the formats part globs by commas
        glob = glob if "/" in pattern.rstrip("/") else f"**/{glob}"
        if pattern.endswith("/"):
            globs.append(f"{glob}/**")
        else:
            may_be_folder = not re.search(r"\*\*$|[^/]\.\w+$", glob)
            globs += [glob, f"{glob}/**"] if may_be_folder else [glob]
    return list(dict.fromkeys(globs))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
