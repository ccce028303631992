"""The tool that searches a repository's text."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from sakura.agent.files import VisibleFiles, tidy_path
from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.change.kinds import is_generated, is_locale, is_lock_file, is_minified
from sakura.graph.matching import Place, regex_places, text_places
from sakura.graph.stoppable import Overrun, stoppable
from sakura.graph.words import searchable
from sakura.ports.snapshots import stream
from sakura.text.encoding import decode, is_binary
from sakura.text.globs import expand_braces, matcher
from sakura.text.lines import lines_of, shorten

SEARCH_BYTES = 1_000_000
PAGE_MATCHES = 60
PAGE_LINES = 200
MATCHES_PER_FILE = 25
MOST_CONTEXT = 10
MOST_COLUMNS = 240


class SearchInFiles(Arguments):
    query: str = Field(min_length=1)
    glob: str = Field("", description="Such as *.py or src/**")
    exclude: str = Field("", description="A glob")
    regex: bool = False
    context: int = Field(0, description=f"Lines around each match, to {MOST_CONTEXT}")
    page: int = 1


@dataclass(frozen=True)
class TextSearch:
    files: VisibleFiles

    @property
    def tool(self) -> Tool:
        description = (
            f"Find lines that hold a literal text or a regex; lower case matches any case. {PAGE_MATCHES} a page. "
            "Skips files over 1 MB, and minified, generated and locale files unless the glob names them."
        )
        return Tool("search_in_files", description, SearchInFiles, self._search)

    async def _search(self, asked: SearchInFiles) -> str:
        paths, notes = self._searchable(asked)
        around, page = min(max(asked.context, 0), MOST_CONTEXT), max(asked.page, 1)
        size = min(PAGE_MATCHES, PAGE_LINES // (2 * around + 1))
        named = bool(asked.glob.strip()) and (len(paths) == 1 or all(map(_is_noise, paths)) or _names_noise(asked.glob))
        # One file's matches must not crowd out the others', unless it is the only one.
        per_file = page * size + 1 if len(paths) == 1 else MATCHES_PER_FILE
        found: list[_Match] = []
        skipped: list[str] = []
        async for path, data in stream(self.files.snapshot, paths):
            if is_binary(data) or not (data.isascii() or asked.regex or _may_hold(data, asked.query)):
                continue
            text = searchable(data) if data.isascii() else decode(data)
            if not (places := await _places(path, text, asked, per_file + 1)):
                continue
            if not named and (_is_noise(path) or is_minified(text)):
                skipped.append(path)
                continue
            lines = lines_of(text)
            found += [_Match(path, lines, place, index == per_file) for index, place in enumerate(places)]
            if len(found) > page * size:
                notes.insert(0, f"[There are more matches. Go on with page={page + 1}, or narrow the search.]")
                break
            await asyncio.sleep(0)  # a long search must not hold up other conversations' deadlines
        if skipped:
            notes.append(f"[Skipped, as minified, generated or locale files: {_some(skipped)}. A glob can name them.]")
        if found and len(found) <= (page - 1) * size:
            raise ToolError(f"There is no page {page}. The last is {(len(found) - 1) // size + 1}.")
        nothing = "No matches." if asked.regex else "No matches. The query is literal text, unless regex is true."
        return "\n".join([*(list(_rows(found[(page - 1) * size : page * size], around)) or [nothing]), *notes])

    def _searchable(self, asked: SearchInFiles) -> tuple[list[str], list[str]]:
        """The paths to search, and a note for each kind that is left out."""
        files = self.files.snapshot.files
        paths = [path for path in self.files.under("") if files[path].mode in ("file", "executable")]
        if pattern := tidy_path(asked.glob):
            paths = list(filter(matcher(_alternatives(pattern)), paths))
            if not paths:
                raise ToolError(f"No file matches the glob {asked.glob}. Try one like *.py or src/**, or none.")
        if pattern := tidy_path(asked.exclude):
            excluded = matcher(_alternatives(pattern))
            paths = [path for path in paths if not excluded(path)]
        large = [path for path in paths if files[path].size > SEARCH_BYTES]
        small, notes = self.files.affordable([path for path in paths if files[path].size <= SEARCH_BYTES])
        if large:
            notes.append(f"[Not searched, for being over {SEARCH_BYTES:,} bytes: {_some(large)}.]")
        return small, notes


@dataclass(frozen=True)
class _Match:
    path: str
    lines: list[str]
    place: Place
    past_limit: bool
    """It stands for the rest of its file's matches."""


def _may_hold(data: bytes, query: str) -> bool:
    """Rule out most files without finding their encoding, which is slow."""
    return not query.isascii() or query.replace("\r\n", "\n").lower() in searchable(data).lower()


async def _places(path: str, text: str, asked: SearchInFiles, most: int) -> list[Place]:
    query = asked.query.replace("\r\n", "\n")
    if not asked.regex or not text:
        return text_places(text, query, most)
    try:
        return await asyncio.to_thread(stoppable, regex_places, text, query, most)
    except (re.error, OverflowError, RecursionError) as error:
        raise ToolError(f"That is no regular expression of Python's: {error}.") from None
    except Overrun:
        raise ToolError(f"The regex takes too long on {path}. Make it simpler, or exclude that file.") from None


def _rows(matches: list[_Match], around: int) -> Iterator[str]:
    """As grep prints them: `path:12: match`, and `13- context` without the path, and `--` between excerpts."""
    matched = {(match.path, match.place.line) for match in matches}
    printed: set[tuple[str, int]] = set()
    for match in matches:
        path, (line, column) = match.path, match.place
        if match.past_limit:
            yield f"{path}: [more matches from line {line}. Give this path as the glob.]"
            continue
        for number in range(max(line - around, 1), min(line + around, len(match.lines)) + 1):
            text = match.lines[number - 1]
            if around and printed and not printed & {(path, number), (path, number - 1)}:
                yield "--"
            if number == line:
                shown = text[max(column - 100, 0) :]
                yield f"{path}:{line}: {shorten(shown if around else shown.strip(), MOST_COLUMNS)}"
            elif number > line and (path, number) in matched:
                break
            elif (path, number) not in printed:
                yield f"{number}- {shorten(text, MOST_COLUMNS)}"
            printed.add((path, number))


def _is_noise(path: str) -> bool:
    return is_generated(path) or is_lock_file(path) or is_locale(path)


def _names_noise(glob: str) -> bool:
    return any(_is_noise(pattern.replace("*", "x")) for pattern in _alternatives(tidy_path(glob)))


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def _alternatives(glob: str) -> list[str]:
    try:
        return expand_braces(glob)
    except ValueError as error:
        raise ToolError(f"{error}. Use a simpler glob.") from None
