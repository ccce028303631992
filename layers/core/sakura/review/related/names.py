"""The names that matter in one file's diff: the definitions that it changes, and those that its new lines call."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sakura.change.diff import FileDiff
from sakura.graph.definitions import Definition
from sakura.graph.symbols import CodeFile
from sakura.review.quotes import squeeze

MOST_NAMES = 40

_CONSTRUCTORS = ("__init__", "initialize", "constructor", "__construct", "init")
_SELF = ("self", "this", "cls", "super")
_NAME = re.compile(
    r"(?:(?P<receiver>\w*+)[)\]?!&]*+(?P<dot>\.|::|->))?(?<![\w@])(?P<name>[^\W\d]\w*+)(?P<after>[?!]?.?)"
)
_WITHOUT_PARENTHESES = (".rb", ".rake", ".ex", ".exs", ".hs", ".sh")

type Alteration = Literal["removed", "signature changed", "changed"]


class Altered(NamedTuple):
    """A definition that was there before the change, and that the change edits or removes."""

    name: str
    owner: str
    """The class that holds it, if any."""
    how: Alteration


class Callee(NamedTuple):
    name: str
    receiver: str | None
    """What stands before the dot: empty for an expression, and None if there is no dot or it is `self`."""
    called: bool
    """False for a constant or a type that is only named."""


def is_distinctive(name: str) -> bool:
    """Whether two uses of the name probably mean one thing, as with `price_with_tax` but not `get`."""
    return len(name) >= 7 and bool(re.search(r"[a-z\d][A-Z]|[^_]_[^_]", name))


def text_before(diff: FileDiff, lines: list[str]) -> str:
    """The file as it was, worked out from its diff and its lines as they are."""
    before: list[str] = []
    done = 0
    for hunk in diff.hunks:
        first_old = next((line.old for line in hunk.lines if line.old), len(before) + 1)
        unchanged = max(first_old - 1 - len(before), 0)
        before += lines[done : done + unchanged] + [line.text for line in hunk.lines if line.sign != "+"]
        done += unchanged + sum(line.sign != "-" for line in hunk.lines)
    return "\n".join(before + lines[done:])


def altered(diff: FileDiff, before: CodeFile, after: CodeFile | None) -> list[Altered]:
    """The gravest first. Edits to comments do not count."""
    was, now = _signatures(before), _signatures(after) if after else {}
    found: dict[tuple[str, str], Alteration] = {}
    for line in diff.lines:
        file, number = (after, line.new) if line.sign == "+" else (before, line.old)
        if line.sign == " " or not file or not number or not "".join(file.code[number - 1 : number]).strip():
            continue
        if (definition := _callable_around(file, number)) and (key := _key(file, definition)) in was:
            found[key] = "removed" if key not in now else "changed" if was[key] <= now[key] else "signature changed"
    changes = [
        Altered(owner, "", "changed" if how == "removed" else how)
        if name in _CONSTRUCTORS and owner
        else Altered(name, owner, how)
        for (owner, name), how in found.items()
    ]
    return sorted(changes, key=lambda change: (change.how != "removed", change.how == "changed"))[:MOST_NAMES]


def _callable_around(file: CodeFile, line: int) -> Definition | None:
    """What other code would name to reach the line. A class counts by its signature, or if it is only data."""
    named = [definition for definition in file.enclosing(line) if definition.name]
    if found := next((definition for definition in named if definition.kind != "type"), None):
        return found
    if named and (line <= named[-1].opened or named[-1] not in file.classes):
        return named[-1]
    return None


def _key(file: CodeFile, definition: Definition) -> tuple[str, str]:
    owners = [each.name for each in file.enclosing(definition.named) if each.kind == "type" and each != definition]
    return owners[-1] if owners else "", definition.name.rstrip("?!")


def _signatures(file: CodeFile) -> dict[tuple[str, str], set[str]]:
    """Several for a name that is overloaded."""
    signatures: dict[tuple[str, str], set[str]] = {}
    for definition in file.definitions:
        if definition.name:
            header = file.lines[definition.named - 1 : definition.opened] if definition.kind != "value" else []
            signatures.setdefault(_key(file, definition), set()).add(squeeze("".join(header)))
    return signatures


def callees(diff: FileDiff, file: CodeFile) -> list[Callee]:
    """What the added lines call or name, with the calls that are new to the hunks first."""
    defined_here = {(definition.named, definition.name.rstrip("?!")) for definition in file.definitions}
    found = {
        callee: None
        for number in sorted(diff.added_lines)
        if number <= len(file.code) and not file.is_import(number)
        for callee in _named(file.code[number - 1][:1000], file.path.endswith(_WITHOUT_PARENTHESES))
        if (number, callee.name) not in defined_here
    }
    removed = "\n".join(line.text for line in diff.lines if line.sign == "-")
    return sorted(found, key=lambda callee: (not callee.called, callee.name in removed))[: 2 * MOST_NAMES]


def _named(code: str, bare_calls: bool) -> Iterator[Callee]:
    position = 0
    while match := _NAME.search(code, position):
        name, after = match["name"], match["after"][-1:]
        position = match.start("name") if match["dot"] and after in (".", ":", "-") else match.end("name")
        position = max(position, match.start() + 1)
        receiver = match["receiver"] if match["dot"] and match["receiver"] not in _SELF else None
        called = after == "(" or (bare_calls and after != ":" and name[0].islower() and (match["dot"] or "_" in name))
        if len(name) > 2 and (called or name[0].isupper()):
            yield Callee(name, receiver, bool(called))
        if receiver and receiver[0].isupper():
            yield Callee(receiver, None, called=False)
