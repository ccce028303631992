"""An MCP server, through which a coding agent knows what the reviewer knows before it writes the code."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from sakura.errors import SakuraError
from sakura.hosts.checkout import Checkout
from sakura.hosts.terminal import open_project
from sakura.learning.entries import add_entry
from sakura.memory.entries.entry import Entry
from sakura.memory.entries.fields import CategoryName
from sakura.memory.preview import preview
from sakura.project import Project
from sakura.project.search import search_documents

_INSTRUCTIONS = (
    "Sakura is this repository's code reviewer. Call recall with the files that you are about to change, and follow "
    "what it gives. Call review before you hand your work over, mend what it finds (fix applies its suggestions), "
    "and review again: only what you edited is read. Call remember only for a lasting fact that the "
    "developer has stated."
)
_RESULTS = 8


class _Tools:
    """The MCP tools. A method's docstring is what the agent is told of that tool."""

    def __init__(self, root: Path, sets: Sequence[str]) -> None:
        self._root, self._sets = root, sets

    async def recall(self, paths: list[str] | None = None, query: str = "") -> str:
        """What the reviewer knows about these files or folders: the project's rules, pitfalls and decisions.

        Paths count from the repository's root; a file need not exist yet. `query` says what you are about to do.
        """
        async with self._open() as project:
            snapshot, resolved = await project.trusted()
            given = await preview(snapshot, resolved.settings, map(self._relative, paths or ()), query)
        return "\n\n".join([given.prompt or "Nothing is remembered that applies.", *given.warnings])

    async def search(self, query: str) -> dict[str, Any]:
        """Search the project's rules, documents, plans and entries. The best results come first."""
        warnings: list[str] = []
        async with self._open() as project:
            snapshot, resolved = await project.trusted()
            if not resolved.settings.sakura_memory.enabled:
                raise ToolError("memory is switched off in this repository (sakura_memory.enabled)")
            hits = await search_documents(project, snapshot, resolved.settings, query, _RESULTS, warnings)
        return {"results": hits, "warnings": warnings}

    async def remember(
        self,
        content: str,
        category: CategoryName | None = None,
        name: str | None = None,
        paths: list[str] | None = None,
        tags: list[str] | None = None,
        confidence: float | None = None,
    ) -> dict[str, Any]:
        """Save one lasting fact, with its reason, as a file in .sakura/entries/. Later reviews are given it.

        The same name or content again updates that entry. `paths` are globs, as in billing/**; none: everywhere.
        """
        async with self._open() as project:
            draft = Entry.of(
                content=content, category=category, name=name, paths=paths, tags=tags, confidence=confidence
            )
            return (await add_entry(project, (await project.trusted()).settings, draft)).as_json()

    async def review(
        self,
        base: str | None = None,
        paths: list[str] | None = None,
        staged: bool = False,
        commit: str | None = None,
        full: bool = False,
    ) -> dict[str, Any]:
        """Review the working tree against `base` (default: the default branch). It changes no file.

        Or review what is `staged`, one `commit`, or a range with `base` as A..B. `paths` keep it to those files and
        folders. Files that were reviewed before and have not changed are not read again, unless `full` is set.
        Only the status `complete` means that a model read everything; with `checks_only`, no model is set.
        """
        async with self._open() as project:
            checkout = Checkout(project, self._root)
            receipt = await checkout.review(paths or (), base=base, staged=staged, commit=commit, full=full)
        return receipt.model_dump(mode="json")

    async def findings(self) -> dict[str, Any]:
        """The last review of this checkout again, with no model call. It does not see edits that were made since."""
        async with self._open() as project:
            return (await Checkout(project, self._root).findings()).model_dump(mode="json")

    async def fix(self, ids: list[str] | None = None, dry_run: bool = False) -> dict[str, Any]:
        """Apply the suggestions of the last review's findings (default: all) to the working files, and give the diff.

        What is `skipped` is left for you to mend by hand. Nothing is staged or committed.
        """
        async with self._open() as project:
            return (await Checkout(project, self._root).fix(ids or (), dry_run=dry_run)).model_dump(mode="json")

    async def dismiss(self, id: str, reason: str = "", remember: bool = False) -> dict[str, Any]:  # noqa: A002
        """Close a finding for this checkout, when it is wrong or the developer does not want it mended. Say why.

        `remember` also saves the reason in .sakura/entries/, for everyone: only if the developer has asked for that.
        """
        async with self._open() as project:
            return (await Checkout(project, self._root).dismiss(id, reason, remember=remember)).model_dump(mode="json")

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[Project]:
        """Open the project anew for each call, since the agent edits files between them."""
        try:
            async with open_project(self._root, self._sets) as project:
                yield project
        except SakuraError as error:
            raise ToolError(str(error)) from error

    def _relative(self, path: str) -> str:
        """A path from the repository's root. Agents often give absolute ones."""
        return Path(path).relative_to(self._root).as_posix() if Path(path).is_relative_to(self._root) else path


def build_server(root: Path, sets: Sequence[str] = ()) -> MCPServer:
    server = MCPServer("sakura", instructions=_INSTRUCTIONS, version=version("sakura-reviewer"), log_level="WARNING")
    tools = _Tools(root, sets)
    for reading in (tools.recall, tools.search, tools.review, tools.findings):
        server.add_tool(reading, annotations=ToolAnnotations(read_only_hint=True))
    for writing in (tools.remember, tools.fix, tools.dismiss):
        server.add_tool(writing, annotations=ToolAnnotations(read_only_hint=False, idempotent_hint=True))
    return server
