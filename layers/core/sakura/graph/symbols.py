"""Looks up definitions and their uses in a snapshot. A text search picks the files, and only those are parsed."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sakura.change.kinds import is_generated, is_minified, is_vendored
from sakura.change.readable import for_choosing_files
from sakura.graph.definitions import Definition, family_of, grammar_with_definitions, structure_of
from sakura.graph.stoppable import Overruns
from sakura.graph.words import has_word, searchable
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import stream
from sakura.text.encoding import decode, is_binary
from sakura.text.lines import lines_of, shorten

MAX_FILE_BYTES = 1_000_000
MOST_COLUMNS = 200
MOST_NESTING = 30
MOST_NAMESAKES = 50

_IMPORTS = ("import ", "from ", "use ", "using ", "export {", "export *", "#include", "require ", "package ")
_LISTED_NAME = re.compile(r"(?:type )?\w+(?: as \w+)?,?|(?:\w+, *)+")


@dataclass(frozen=True)
class CodeFile:
    """A parsed file. Lines are counted from 1."""

    path: str
    lines: list[str]
    code: list[str]
    """The lines without comments or the insides of strings."""
    definitions: list[Definition]

    def enclosing(self, line: int) -> list[Definition]:
        """The definitions that hold a line, the outermost first."""
        return self._enclosing[line] if 0 <= line < len(self._enclosing) else []

    @cached_property
    def _enclosing(self) -> list[list[Definition]]:
        chains: list[list[Definition]] = [[]] * (len(self.code) + 2)
        for inner in self.definitions:
            outer = [each for each in chains[inner.first] if each.last >= inner.last]
            chains[inner.first : inner.last + 1] = [[*outer[-MOST_NESTING:], inner]] * len(inner.lines)
        return chains

    @cached_property
    def classes(self) -> set[Definition]:
        """The types that hold functions, and not only data."""
        functions = (each for each in self.definitions if each.kind == "function")
        return {outer for each in functions for outer in self.enclosing(each.named) if outer.kind == "type"}

    def place_of(self, line: int) -> str:
        """The names of the definitions around a line, as in `Cart.total`."""
        return ".".join(definition.name for definition in self.enclosing(line) if definition.name)

    def defining(self, name: str) -> list[Definition]:
        return [each for each in self.definitions if each.name.rstrip("?!") == name][:MOST_NAMESAKES]

    def uses(self, name: str) -> list[int]:
        """The lines whose code names it, other than to define or import it."""
        named = {definition.named for definition in self.defining(name)}
        found = (number for number, code in enumerate(self.code, 1) if name in code and has_word(code, name))
        return [number for number in found if number not in named and not self.is_import(number)]

    def is_import(self, line: int) -> bool:
        """Say whether the line is an import, or one name in an import of several lines."""
        code = self.code[line - 1].strip()
        return (
            code.startswith(_IMPORTS)
            or "require(" in code
            or (bool(_LISTED_NAME.fullmatch(code)) and not self.enclosing(line))
        )

    def numbered(self, numbers: Iterable[int]) -> Iterator[str]:
        """The lines with their numbers, and `…` for each gap."""
        previous = None
        for number in sorted(set(numbers)):
            if 1 <= number <= len(self.lines):
                if previous and number > previous + 1:
                    yield "…"
                yield f"{number} {shorten(self.lines[number - 1], MOST_COLUMNS)}"
                previous = number


class Symbols:
    """Parses each file at most once. One that overruns the parser's deadline counts as having no definitions."""

    def __init__(self, snapshot: Snapshot, hidden: Callable[[str], bool] = lambda path: False) -> None:
        self.snapshot = snapshot
        self.overruns = Overruns()
        self._hidden = hidden
        self._parsed: dict[str, CodeFile | None] = {}

    @cached_property
    def sources(self) -> list[str]:
        """The files that can be parsed."""
        return sorted(filter(self._is_parsable, self.snapshot.files))

    def _is_parsable(self, path: str) -> bool:
        file = self.snapshot.files.get(path)
        if not file or file.mode not in ("file", "executable") or file.size > MAX_FILE_BYTES:
            return False
        return bool(family_of(path)) and not self._hidden(path)

    async def texts(self, paths: Iterable[str]) -> AsyncIterator[tuple[str, str]]:
        """Yield each file's text, for searching alone: credentials in it are not masked."""
        async for path, data in stream(for_choosing_files(self.snapshot), paths):
            yield path, searchable(data)

    async def files(self, paths: Iterable[str]) -> dict[str, CodeFile]:
        """Those of the paths that could be parsed, in their order."""
        wanted = list(filter(self._is_parsable, dict.fromkeys(paths)))
        if new := [path for path in wanted if path not in self._parsed]:
            texts = {path: decode(data) async for path, data in stream(self.snapshot, new) if not is_binary(data)}
            parsed = await self.parse(texts)
            self._parsed |= {path: parsed.get(path) for path in new}
        return {path: file for path in wanted if (file := self._parsed[path])}

    async def parse(self, texts: dict[str, str]) -> dict[str, CodeFile]:
        """Parse texts that need not be the snapshot's, such as files as they were before a change."""
        jobs = {path: (text, grammar_with_definitions(path)) for path, text in texts.items() if not is_minified(text)}
        structures = await self.overruns.run(structure_of, jobs)
        return {
            path: CodeFile(path, lines_of(texts[path]), structure.code, structure.definitions)
            for path, structure in structures.items()
        }

    async def where(self, paths: Iterable[str], test: Callable[[str], object]) -> list[str]:
        """The paths whose text passes the test, with the project's own code before what is vendored or generated."""
        found = []
        async for path, text in self.texts(paths):
            if test(text):
                found.append(path)
                await asyncio.sleep(0)  # a long search must not hold up other conversations
        return sorted(found, key=is_foreign)


def is_foreign(path: str) -> bool:
    return is_vendored(path) or is_generated(path)
