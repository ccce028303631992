"""The tools that read a repository. They see one snapshot and nothing else, and run none of its code."""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from pydantic import Field

from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.model.tokens import head
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_text, stream
from sakura.text.encoding import decode, is_binary
from sakura.text.globs import matcher
from sakura.text.lines import lines_of, shorten
from sakura.text.paths import clean_path

PAGE_LINES = 500
PAGE_TOKENS = 8000
LINE_CHARS = 1000
READ_BYTES = 10_000_000
LISTED_NAMES = 300
SEARCH_BYTES = 1_000_000
SEARCH_MATCHES = 60
MATCHES_PER_FILE = 25
COSTLY_SEARCH_FILES = 100


class ReadFile(Arguments):
    path: str
    start_line: int | None = None
    end_line: int | None = None


class ListDirectory(Arguments):
    path: str = ""


class SearchInFiles(Arguments):
    query: str = Field(min_length=1)
    glob: str = Field("", description="Such as *.py or src/**")


def reading_tools(snapshot: Snapshot, *, hidden: Callable[[str], bool] = lambda path: False) -> list[Tool]:
    files = _Files(snapshot, hidden)
    return [
        Tool("read_file", "Read a file, or a range of its lines.", ReadFile, files.read),
        Tool("list_directory", "List a folder; by default, the root.", ListDirectory, files.browse),
        Tool("search_in_files", "Find lines that hold a literal text (no regex).", SearchInFiles, files.search),
    ]


def tidy_path(path: str) -> str:
    """Turn a path as a model wrote it into the path as git spells it. The root is the empty string."""
    tidy = clean_path(path)
    if tidy.partition("/")[0] == "..":
        raise ToolError(f"{path} is outside the repository. Give a path from its root.")
    return tidy


@dataclass(frozen=True)
class _Files:
    snapshot: Snapshot
    hidden: Callable[[str], bool]

    def _has(self, path: str) -> bool:
        return path in self.snapshot.files and not self.hidden(path)

    def _under(self, folder: str) -> list[str]:
        prefix = f"{folder}/" if folder else ""
        return sorted(path for path in self.snapshot.files if path.startswith(prefix) and not self.hidden(path))

    async def read(self, arguments: ReadFile) -> str:
        path = arguments.path if self._has(arguments.path) else tidy_path(arguments.path)
        if not self._has(path):
            raise ToolError(self._missing(path))
        file = self.snapshot.files[path]
        if file.mode == "submodule":
            return f"{path} is a submodule at commit {file.blob}. Its files are not here."
        if file.mode == "symlink":
            return f"{path} is a symbolic link to {await read_text(self.snapshot, path)}"
        if file.size > READ_BYTES:
            raise ToolError(f"{path} has {file.size:,} bytes, and files over {READ_BYTES:,} are not read.")
        data = (await self.snapshot.read([path])).get(path)
        if data is None:
            raise ToolError(f"{path} could not be read.")
        if is_binary(data):
            return f"{path} is a binary file of {len(data):,} bytes."
        return _page(path, lines_of(decode(data)), arguments.start_line, arguments.end_line)

    def _missing(self, path: str) -> str:
        if self._under(path):
            return f"{path or '.'} is a folder. Use list_directory."
        everything, name = self._under(""), posixpath.basename(path).lower()
        alike = [each for each in everything if posixpath.basename(each).lower() == name][:3]
        alike = alike or get_close_matches(path[:200], self._under(posixpath.dirname(path))[:2000], cutoff=0.8)
        advice = f"Did you mean {' or '.join(alike)}?" if alike else "Use list_directory or search_in_files."
        return f"File not found: {shorten(path, 200)}. {advice}"

    async def browse(self, arguments: ListDirectory) -> str:
        folder = tidy_path(arguments.path)
        if self._has(folder):
            raise ToolError(f"{folder} is a file. Use read_file.")
        inside = [path.removeprefix(f"{folder}/").partition("/") for path in self._under(folder)]
        if folder and not inside:
            raise ToolError(f"Folder not found: {shorten(folder, 200)}. List its parent to see what there is.")
        folders = Counter(name for name, slash, _ in inside if slash)
        names = [f"{name}/ ({count} {'file' if count == 1 else 'files'})" for name, count in folders.items()]
        names += [name for name, slash, _ in inside if not slash]
        if len(names) > LISTED_NAMES:
            names[LISTED_NAMES:] = [f"[{len(names) - LISTED_NAMES} more. Use search_in_files with a glob.]"]
        return "\n".join(names) or "The repository has no files."

    async def search(self, arguments: SearchInFiles) -> str:
        paths, notes = self._searchable(arguments.glob.strip())
        found: list[str] = []
        async for path, data in stream(self.snapshot, paths):
            if not is_binary(data):
                found += _matches(path, decode(data), arguments.query.replace("\r\n", "\n"))
            if len(found) > SEARCH_MATCHES:
                notes.append("[There are more matches. Narrow the query or the glob.]")
                break
            await asyncio.sleep(0)  # a long search must not hold up other conversations' deadlines
        return "\n".join([*(found[:SEARCH_MATCHES] or ["No matches. The query is literal text."]), *notes])

    def _searchable(self, glob: str) -> tuple[list[str], list[str]]:
        """The paths to search, and a note for each kind that is left out."""
        files, notes = self.snapshot.files, []
        paths = [path for path in self._under("") if files[path].mode in ("file", "executable")]
        if pattern := tidy_path(glob):
            paths = list(filter(matcher(_alternatives(pattern)), paths))
            if not paths:
                raise ToolError(f"No file matches the glob {glob}. Try one like *.py or src/**, or none.")
        small = [path for path in paths if files[path].size <= SEARCH_BYTES]
        if len(small) < len(paths):
            notes.append(f"[Not searched, for being over {SEARCH_BYTES:,} bytes: {len(paths) - len(small)} files.]")
        if not self.snapshot.whole and len(small) > COSTLY_SEARCH_FILES:
            notes.append(
                f"[Only {COSTLY_SEARCH_FILES} of {len(small):,} files were searched, since the repository is too "
                "large to fetch whole. Narrow the glob to search others.]"
            )
            del small[COSTLY_SEARCH_FILES:]
        return small, notes


def _page(path: str, lines: list[str], start_line: int | None, end_line: int | None) -> str:
    if not lines:
        return f"{path} is empty."
    start = max(start_line or 1, 1)
    end = min(end_line, len(lines)) if end_line and end_line > 0 else len(lines)
    if start > end:
        raise ToolError(f"{path} has lines 1 to {len(lines)}. Give a range within them, start_line first.")
    # A line that is asked for alone may fill the page.
    width = PAGE_TOKENS // 2 if start == end else LINE_CHARS
    numbers = range(start, min(end, start + PAGE_LINES - 1) + 1)
    text = head("\n".join(f"{number} {shorten(lines[number - 1], width)}" for number in numbers), PAGE_TOKENS)
    last = start + text.count("\n")
    more = f"\n[Go on with start_line={last + 1}.]" if last < end else ""
    return f"{path}, lines {start}-{last} of {len(lines)}\n{text}{more}"


def _matches(path: str, text: str, query: str) -> Iterator[str]:
    """Yield the file's lines that hold the query. A query in lower case matches any case."""
    haystack = text.lower() if query.islower() else text
    if (at := haystack.find(query)) < 0:
        return
    lines = text.split("\n")
    for _ in range(MATCHES_PER_FILE):
        index, column = haystack.count("\n", 0, at), at - haystack.rfind("\n", 0, at) - 1
        yield f"{path}:{index + 1}: {shorten(lines[index][max(column - 100, 0) :].strip(), 240)}"
        line_end = haystack.find("\n", at)
        if line_end < 0 or (at := haystack.find(query, line_end + 1)) < 0:
            return
    yield f"{path}: [more matches from line {haystack.count('\n', 0, at) + 1}]"


def _alternatives(glob: str) -> list[str]:
    """Expand `*.{ts,tsx}` to two patterns: models write braces, which gitignore's syntax lacks."""
    before, _, rest = glob.partition("{")
    choices, closed, after = rest.partition("}")
    return [before + choice.strip() + after for choice in choices.split(",")] if closed else [glob]
