"""The four tools with which an agent reads `.sakura/`. A path is only ever looked up among the listed ones."""

import difflib
import math
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass

from pydantic import Field

from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.memory.documents import MemoryFiles
from sakura.memory.folder import FOLDER, REFLECTIONS, as_spelled, reflections, short_path
from sakura.ports.snapshots import read_texts
from sakura.search.finder import Hit
from sakura.search.passages import without_front_matter
from sakura.text.lines import shorten
from sakura.text.paths import clean_path

RESULTS = 5
PAGE_CHARS = 8000
PAGE_DOCUMENTS = 30
PAGE_NAMES = 100
_PREVIEW_CHARS = 160
_PREVIEWED_BYTES = 1_000_000


class Query(Arguments):
    query: str = Field(min_length=1, description="A question or a few words, in any language.")


class Paged(Arguments):
    page: int = Field(1, ge=1)


class Document(Paged):
    doc_path: str = Field("", description="As in rules/naming.md.")


class Directory(Paged):
    subdirectory: str = ""


class Reflections(Paged):
    file_name: str = ""
    count: int = Field(5, ge=1, description="How many of the latest to read, when no file is named.")


@dataclass(frozen=True)
class MemoryTools:
    memory_files: Callable[[], Awaitable[MemoryFiles]]
    find: Callable[[str, int], Awaitable[list[Hit]]]

    @property
    def tools(self) -> list[Tool]:
        return [
            Tool("search_project_docs", "Search the project's rules, decisions and lessons.", Query, self._search),
            Tool("read_sakura_docs", "Read a document in .sakura/. With no path, list them.", Document, self._document),
            Tool("list_sakura_directory", "List .sakura/ or a folder in it.", Directory, self._directory),
            Tool("read_sakura_memory", "Read reflections on earlier reviews.", Reflections, self._reflections),
        ]

    async def _search(self, asked: Query) -> str:
        hits = await self.find(asked.query, RESULTS)
        found = [f"[{' > '.join(filter(None, [short_path(hit.path), hit.heading]))}]\n{hit.text}" for hit in hits]
        return "\n\n".join(found) or "No document matches. read_sakura_docs with no path lists what there is."

    async def _document(self, asked: Document) -> str:
        memory_files = await self.memory_files()
        name = _within(asked.doc_path)
        if folder := [path for path in memory_files.documents if path.startswith(_folder(name))]:
            return await _previews(memory_files, folder, asked.page)
        if not name:
            return "The project has no documents in .sakura/ yet."
        path = _choose([path for path in memory_files.sizes if path.lower().endswith(".md")], FOLDER, name)
        return _page_of((await read_texts(memory_files.snapshot, [path])).get(path) or "The file is empty.", asked.page)

    async def _directory(self, asked: Directory) -> str:
        sizes = (await self.memory_files()).sizes
        folder = _folder(_within(asked.subdirectory))
        inside = {path[len(folder) :]: size for path, size in sizes.items() if path.lower().startswith(folder.lower())}
        if not inside and folder != FOLDER:
            raise ToolError(f"{folder} is not a folder with files in it. Call again with no subdirectory.")
        folders = Counter(name.split("/")[0] for name in inside if "/" in name)
        rows = [f"{name}/ ({count} files)" for name, count in folders.items()]
        rows += [f"{name} ({size} bytes)" for name, size in inside.items() if "/" not in name]
        shown, footer = _page(rows, asked.page, PAGE_NAMES)
        return "\n".join(shown) + footer or "The project has no .sakura/ folder yet."

    async def _reflections(self, asked: Reflections) -> str:
        memory_files = await self.memory_files()
        paths = reflections(memory_files.sizes)[::-1]
        if name := _within(asked.file_name):
            paths = [_choose(paths, REFLECTIONS, name.removeprefix(short_path(REFLECTIONS)))]
        if not (paths := paths[: min(asked.count, PAGE_NAMES)]):
            return "There are no reflections yet."
        texts = await read_texts(memory_files.snapshot, paths)
        return _page_of("\n\n".join(f"[{short_path(path)}]\n{texts.get(path, '')}" for path in paths), asked.page)


def _within(typed: str) -> str:
    """A typed path relative to `.sakura/`, whether or not that was typed before it."""
    path = clean_path(typed) + "/"
    if path.startswith("../"):
        raise ToolError("This tool reads only inside .sakura/. Give a path like rules/naming.md.")
    return path.removeprefix(FOLDER).rstrip("/")


def _folder(name: str) -> str:
    return f"{FOLDER}{name}/" if name else FOLDER


def _choose(paths: Collection[str], folder: str, name: str) -> str:
    for spelling in (name, f"{name}.md"):
        if (path := as_spelled(paths, folder + spelling)) in paths:
            return path
    near = difflib.get_close_matches(name[:200], [path[len(folder) :] for path in paths], n=3)
    hint = f"Did you mean {' or '.join(near)}?" if near else "list_sakura_directory shows what there is."
    raise ToolError(f"{folder} has no Markdown file {shorten(name, 200)!r}. {hint}")


async def _previews(memory_files: MemoryFiles, paths: Sequence[str], page: int) -> str:
    shown, footer = _page(paths, page, PAGE_DOCUMENTS)
    texts = await read_texts(
        memory_files.snapshot, [path for path in shown if memory_files.sizes[path] <= _PREVIEWED_BYTES]
    )
    openings = {path: " ".join(without_front_matter(text).split()) for path, text in texts.items()}
    rows = (
        f"{short_path(path)} ({memory_files.sizes[path]} bytes): {shorten(openings.get(path, '…'), _PREVIEW_CHARS)}"
        for path in shown
    )
    return "\n".join(rows) + footer


def _page[T](items: Sequence[T], page: int, size: int) -> tuple[Sequence[T], str]:
    """That page's items, and a last line that says how to get the next."""
    pages = max(math.ceil(len(items) / size), 1)
    if page > pages:
        raise ToolError(f"There is no page {page}: the last is {pages}.")
    footer = f"\n[Page {page} of {pages}. Call again with page={page + 1} for more.]" if page < pages else ""
    return items[(page - 1) * size : page * size], footer


def _page_of(text: str, page: int) -> str:
    shown, footer = _page(text, page, PAGE_CHARS)
    return "".join(shown) + footer
