"""The tools that read code by the names in it: a whole definition, and the uses of a name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from sakura.agent.files import VisibleFiles
from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.change.kinds import is_test
from sakura.graph.definitions import Definition
from sakura.graph.symbols import CodeFile, Symbols, is_foreign
from sakura.graph.words import has_word, may_define, module_name, plain
from sakura.text.lines import shorten

MOST_LINES = 300
MOST_SHOWN = 3
MOST_LISTED = 20
MOST_COMMENT_LINES = 15
MOST_USES = 40
USES_PER_FILE = 6
MOST_PARSED = 60

_COMMENT = ("#", "//", "/*", "*", "--")


class ReadSymbol(Arguments):
    name: str = Field(min_length=1)
    path: str = ""


class FindReferences(Arguments):
    name: str = Field(min_length=1)


@dataclass(frozen=True)
class SymbolTools:
    files: VisibleFiles
    symbols: Symbols

    @property
    def tools(self) -> list[Tool]:
        read = f"Read the whole definition of a function, class or constant (total, Cart.total), to {MOST_LINES} lines."
        find = (
            f"List up to {MOST_USES} uses of a name in code, each with its enclosing definition. Matches by name only."
        )
        return [
            Tool("read_symbol", read, ReadSymbol, self._read),
            Tool("find_references", find, FindReferences, self._references),
        ]

    async def _read(self, asked: ReadSymbol) -> str:
        *owners, name = _parts(asked.name)
        notes: list[str] = []
        found = await self._definitions(name, [self.files.find(asked.path)]) if asked.path.strip() else []
        if not found:
            paths, notes = self.files.affordable(self.symbols.sources, owners or [name])
            likely = await self.symbols.where(paths, lambda text: name in text and may_define(text, name))
            likely.sort(key=lambda path: (is_foreign(path), plain(module_name(path)) not in map(plain, owners)))
            found = await self._definitions(name, likely[:MOST_PARSED])
            if len(likely) > MOST_PARSED:
                notes.append(f"[{len(likely) - MOST_PARSED} more files may define it. Give a path.]")
            if found and asked.path.strip():
                notes.append(f"[{asked.path} does not define it.]")
        if not found:
            advice = "It may come from a library, or be made at run time: search_in_files finds any text."
            return "\n".join([f"No definition of {name} was found. {advice}", *notes, *self._unparsed()])
        found = [each for each in found if _belongs(*each, owners)] or found
        found.sort(key=lambda each: (is_foreign(each[0].path), is_test(each[0].path)))
        return "\n".join([*_shown(found), *notes])

    async def _definitions(self, name: str, paths: list[str]) -> list[tuple[CodeFile, Definition]]:
        files = (await self.symbols.files(paths)).values()
        found = [(file, definition) for file in files for definition in file.defining(name)]
        # A constructor has its class's name, and is shown with it.
        return [(file, one) for file, one in found if not any(_holds(other, one) for other in file.defining(name))]

    async def _references(self, asked: FindReferences) -> str:
        *owners, name = _parts(asked.name)
        paths, notes = self.files.affordable(self.symbols.sources, [*owners, name])
        naming = await self.symbols.where(paths, lambda text: name in text and has_word(text, name))
        with_owner = set(await self.symbols.where(naming, lambda text: owners[-1] in text) if owners else ())
        naming.sort(key=lambda path: (is_foreign(path), is_test(path), path not in with_owner))
        rows: list[str] = []
        count = read = 0
        while count < MOST_USES and read < min(len(naming), MOST_PARSED):
            for file in (await self.symbols.files([naming[read]])).values():
                uses = file.uses(name)
                most = min(max(USES_PER_FILE, MOST_USES // len(naming)), MOST_USES - count)
                rows += _uses(file, name, uses, most)
                count += len(uses[:most])
            read += 1
        if rest := naming[read:]:
            notes.append(f"[{len(rest)} more files name it, such as {', '.join(rest[:3])}. Use search_in_files.]")
        if not count:
            rows.append(f"No code uses {name}. Strings, comments and templates were not searched: use search_in_files.")
        return "\n".join([*rows, *notes, *self._unparsed()])

    def _unparsed(self) -> list[str]:
        paths = sorted(self.symbols.overruns.left_out)
        return [f"[Left out, as parsing took too long: {', '.join(paths[:5])}.]"] if paths else []


def _parts(typed: str) -> list[str]:
    """The words of `Cart.total`, `Cart#total`, `Cart::total` or `total()`."""
    if parts := re.findall(r"[\w$]+", re.sub(r"(?<=[\w?!])\(.*", "", typed.strip()[:300])):
        return parts
    raise ToolError("Give a name, such as total or Cart.total.")


def _holds(outer: Definition, inner: Definition) -> bool:
    return outer != inner and outer.first <= inner.first and inner.last <= outer.last and outer.kind == "type"


def _belongs(file: CodeFile, definition: Definition, owners: list[str]) -> bool:
    """Whether it is in that class or module, or names it in its signature as a method of Go or C++ does."""
    if not owners:
        return True
    around = f"{file.place_of(definition.named)} {file.lines[definition.named - 1]}"
    return has_word(around, owners[-1]) or plain(module_name(file.path)) == plain(owners[-1])


def _shown(found: list[tuple[CodeFile, Definition]]) -> Iterator[str]:
    """The first few in full, as far as lines remain, and the others by their place."""
    room, listed = MOST_LINES, []
    for index, (file, definition) in enumerate(found):
        if index and (index >= MOST_SHOWN or len(definition.lines) > room):
            listed.append(f"{file.path}:{definition.named} {file.place_of(definition.named)}")
            continue
        yield f"{file.path}, lines {definition.first}-{definition.last}: {file.place_of(definition.named)}"
        yield from _whole(file, definition)
        room -= len(definition.lines)
    if listed:
        more = f"\n[and {len(listed) - MOST_LISTED} more]" if len(listed) > MOST_LISTED else ""
        yield "Also defined at:\n" + "\n".join(listed[:MOST_LISTED]) + more


def _whole(file: CodeFile, definition: Definition) -> Iterator[str]:
    """With the comment above it. Of a class that is too long, the signatures of its members."""
    first = definition.first
    while first > max(definition.first - MOST_COMMENT_LINES, 1) and file.lines[first - 2].lstrip().startswith(_COMMENT):
        first -= 1
    if len(definition.lines) <= MOST_LINES:
        yield from file.numbered(range(first, definition.last + 1))
    elif definition.kind == "type" and (members := [each for each in file.definitions if _holds(definition, each)]):
        named = [each.named for each in members if each.name][:MOST_LINES]
        yield from (row for row in file.numbered([definition.named, *named]) if row != "…")
        yield "[Too long to show whole. Ask for a member by its name.]"
    else:
        yield from file.numbered(range(first, definition.first + MOST_LINES))
        yield f"[Go on with read_file, start_line={definition.first + MOST_LINES}.]"


def _uses(file: CodeFile, name: str, lines: list[int], most: int) -> Iterator[str]:
    for definition in file.defining(name)[:USES_PER_FILE]:
        yield f"{file.path}:{definition.named} defines it: {shorten(file.lines[definition.named - 1].strip(), 160)}"
    for line in lines[:most]:
        place = f" in {place}" if (place := file.place_of(line)) else ""
        yield f"{file.path}:{line}{place}: {shorten(file.lines[line - 1].strip(), 160)}"
    if len(lines) > most:
        yield f"{file.path}: [{len(lines) - most} more, from line {lines[most]}]"
