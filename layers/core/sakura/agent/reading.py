"""The tools that read a repository. They see one snapshot and nothing else, and run none of its code."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import Field

from sakura.agent.files import VisibleFiles, tidy_path
from sakura.agent.searching import TextSearch
from sakura.agent.symbols import SymbolTools
from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.change.readable import readable
from sakura.graph.symbols import Symbols
from sakura.model.tokens import head
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_text
from sakura.text.encoding import decode, is_binary
from sakura.text.lines import lines_of, shorten
from sakura.text.secret_files import is_secret_file

PAGE_LINES = 500
PAGE_TOKENS = 8000
LINE_CHARS = 1000
READ_BYTES = 10_000_000
LISTED_NAMES = 300


class ReadFile(Arguments):
    path: str
    start_line: int | None = None
    end_line: int | None = None


class ReadEitherFile(ReadFile):
    base: bool = Field(False, description="As it was before the change")


class ListDirectory(Arguments):
    path: str = ""


def reading_tools(
    snapshot: Snapshot, *, hidden: Callable[[str], bool] = lambda path: False, base: Snapshot | None = None
) -> list[Tool]:
    """Make the tools that read `snapshot`, but for its `hidden` paths. `base` is how it was before a change."""

    def closed(path: str) -> bool:
        return hidden(path) or is_secret_file(path)

    snapshot = readable(snapshot)
    files = VisibleFiles(snapshot, closed)
    reader = _Reader(files, VisibleFiles(readable(base), closed) if base else None)
    read = f"Read a file or a range of its lines, {PAGE_LINES} at a time."
    return [
        Tool("read_file", read, ReadEitherFile if base else ReadFile, reader.read),
        *SymbolTools(files, Symbols(snapshot, closed)).tools,
        TextSearch(files).tool,
        Tool(
            "list_directory",
            f"List a folder, by default the root, to {LISTED_NAMES} names.",
            ListDirectory,
            reader.browse,
        ),
    ]


@dataclass(frozen=True)
class _Reader:
    files: VisibleFiles
    base: VisibleFiles | None

    async def read(self, arguments: ReadFile) -> str:
        before = self.base if isinstance(arguments, ReadEitherFile) and arguments.base else None
        files, other = (before, self.files) if before else (self.files, self.base)
        # A file that the change adds or deletes must not be answered with its namesake.
        if other and other.has(typed := tidy_path(arguments.path)) and not files.has(typed):
            why = "was not there before the change" if before else "is gone. With base=true you can read what it held"
            raise ToolError(f"{typed} {why}.")
        path, snapshot = files.find(arguments.path), files.snapshot
        file = snapshot.files[path]
        if file.mode == "submodule":
            return f"{path} is a submodule at commit {file.blob}. Its files are not here."
        if file.mode == "symlink":
            return f"{path} is a symbolic link to {await read_text(snapshot, path)}"
        if file.size > READ_BYTES:
            raise ToolError(f"{path} has {file.size:,} bytes, and files over {READ_BYTES:,} are not read.")
        data = (await snapshot.read([path])).get(path)
        if data is None:
            raise ToolError(f"{path} could not be read.")
        if is_binary(data):
            return f"{path} is a binary file of {len(data):,} bytes."
        title = f"{path} before the change" if before else path
        return _page(title, lines_of(decode(data)), arguments.start_line, arguments.end_line)

    async def browse(self, arguments: ListDirectory) -> str:
        folder = tidy_path(arguments.path)
        if self.files.has(folder):
            raise ToolError(f"{folder} is a file. Use read_file.")
        inside = [path.removeprefix(f"{folder}/").partition("/") for path in self.files.under(folder)]
        if folder and not inside:
            raise ToolError(f"Folder not found: {shorten(folder, 200)}. List its parent to see what there is.")
        folders = Counter(name for name, slash, _ in inside if slash)
        names = [f"{name}/ ({count} {'file' if count == 1 else 'files'})" for name, count in folders.items()]
        names += [name for name, slash, _ in inside if not slash]
        if len(names) > LISTED_NAMES:
            names[LISTED_NAMES:] = [f"[{len(names) - LISTED_NAMES} more. Use search_in_files with a glob.]"]
        return "\n".join(names) or "The repository has no files."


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
