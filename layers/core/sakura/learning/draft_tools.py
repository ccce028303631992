"""The tools of an agent that edits `.sakura/`. Their paths are relative to that folder."""

import posixpath
from dataclasses import replace

from pydantic import BaseModel, Field

from sakura.agent.reading import reading_tools
from sakura.agent.tools import Arguments, Tool
from sakura.learning.draft import MemoryDraft
from sakura.memory.folder import FOLDER, in_entries


class WriteFile(Arguments):
    path: str = Field(description="Relative to .sakura/.")
    content: str = Field(description="The whole text of the file.")


class ReplaceInFile(Arguments):
    path: str = Field(description="Relative to .sakura/.")
    old: str = Field(description="Text that is in the file exactly once.")
    new: str = Field(description="What takes its place. To add a line, repeat `old` with the line after it.")


def editing_tools(draft: MemoryDraft) -> list[Tool]:
    async def write_file(arguments: WriteFile) -> str:
        return draft.write(arguments.path, arguments.content)

    async def replace_in_file(arguments: ReplaceInFile) -> str:
        return draft.replace(arguments.path, arguments.old, arguments.new)

    # Entries come in the prompt instead, where those of low confidence are held back.
    reading = reading_tools(draft, hidden=in_entries)
    return [
        *(_from_folder(tool, draft) if "path" in tool.arguments.model_fields else tool for tool in reading),
        Tool("write_file", "Create a file, or replace all of its text.", WriteFile, write_file),
        Tool("replace_in_file", "Replace one piece of a file's text.", ReplaceInFile, replace_in_file),
    ]


def _from_folder(tool: Tool, draft: MemoryDraft) -> Tool:
    """Reads a path as relative to `.sakura/` or, if nothing is there, to the root, as search results give it."""

    async def run(arguments: BaseModel) -> str:
        typed = arguments.model_dump()["path"] or ""
        inside = posixpath.normpath(FOLDER + typed)
        is_there = inside in (".", *draft.files) or any(path.startswith(f"{inside}/") for path in draft.files)
        return await tool.run(arguments.model_copy(update={"path": inside if is_there else typed}))

    return replace(tool, run=run)
