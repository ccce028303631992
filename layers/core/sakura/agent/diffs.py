"""The tools with which a model pulls a change's diffs, page by page, and the account of what it has seen."""

import json
from collections.abc import Iterable

from sakura.agent.files import likely_paths, tidy_path
from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.change.diff import FileDiff
from sakura.change.render import render_diff, split_diff
from sakura.model.tokens import estimate, head
from sakura.text.lines import shorten
from sakura.text.packing import pack

_FOOTER_TOKENS = 30


class ListChangedFiles(Arguments):
    page: int = 1


class GetFileDiff(Arguments):
    file_path: str
    page: int = 1


class DiffReader:
    """Serves diffs to one conversation. Pages of up to a fifth of `room(...)` always reach the model whole."""

    def __init__(self, diffs: Iterable[FileDiff], page_tokens: int) -> None:
        self._diffs = {diff.path: diff for diff in diffs}
        self._page_tokens = max(page_tokens - _FOOTER_TOKENS, 1)
        self._pages: dict[str, list[str]] = {}
        self._shown: set[str] = set()
        self.tools = [
            Tool("list_changed_files", "List the files that the change touches.", ListChangedFiles, self._list),
            Tool("get_file_diff", "Read a changed file's diff, in pages.", GetFileDiff, self._get, self._shown.add),
        ]

    def read_in_full(self) -> set[str]:
        """The files whose every page the model had before it, whole. To have asked for a page is not enough."""
        return {path for path, pages in self._pages.items() if self._shown.issuperset(pages)}

    async def _list(self, arguments: ListChangedFiles) -> str:
        pages = pack(map(_row, self._diffs.values()), lambda row: estimate(row) + 1, self._page_tokens)
        return _pick(_numbered(["\n".join(rows) for rows in pages] or ["No file is changed."]), arguments.page)

    async def _get(self, arguments: GetFileDiff) -> str:
        diff = self._find(arguments.file_path)
        if reason := diff.skipped or diff.unread:
            return f"The diff of {diff.path} is not shown: {reason}"
        if diff.path not in self._pages:
            self._pages[diff.path] = _numbered([render_diff(part) for part in split_diff(diff, self._page_tokens)])
        return _pick(self._pages[diff.path], arguments.page)

    def _find(self, path: str) -> FileDiff:
        if path in self._diffs:
            return self._diffs[path]
        tidy = tidy_path(path)
        renamed = (diff for diff in self._diffs.values() if diff.old_path == tidy)
        if diff := self._diffs.get(tidy) or next(renamed, None):
            return diff
        if len(alike := likely_paths(tidy, list(self._diffs))) == 1:
            return self._diffs[alike[0]]
        raise ToolError(f"{shorten(path, 200)} is not part of this change. list_changed_files names what is.")


def _row(diff: FileDiff) -> str:
    path = diff.path if diff.path.isprintable() else json.dumps(diff.path, ensure_ascii=False)
    reason = diff.skipped or diff.unread
    detail = f"not shown: {head(reason, 30)}" if reason else f"+{diff.added} -{diff.removed}"
    return f"{path} ({diff.status}, {detail})"


def _numbered(pages: list[str]) -> list[str]:
    if len(pages) == 1:
        return pages
    *earlier, last = (f"{page}\n[Page {number} of {len(pages)}." for number, page in enumerate(pages, 1))
    return [*(f"{page} Go on with page={number}.]" for number, page in enumerate(earlier, 2)), f"{last}]"]


def _pick(pages: list[str], page: int) -> str:
    if not 1 <= page <= len(pages):
        raise ToolError(f"There is no page {page}. The pages are 1 to {len(pages)}.")
    return pages[page - 1]
