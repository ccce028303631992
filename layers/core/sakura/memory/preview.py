"""All that memory gives a review of some paths, in one text, for a person or a coding agent to read."""

from collections.abc import Iterable, Iterator

from sakura.memory.guides import guide_warnings, nearest_guides, project_knowledge
from sakura.memory.recall import recall
from sakura.ports.files import Snapshot
from sakura.records import Record
from sakura.settings import Settings
from sakura.text.paths import clean_path


class PromptPreview(Record):
    prompt: str
    warnings: tuple[str, ...]


async def preview(trusted: Snapshot, settings: Settings, paths: Iterable[str] = (), query: str = "") -> PromptPreview:
    """Render what memory would tell a review of the paths. With no paths, any entry may apply."""
    files = list(_files(trusted, paths))
    memory = await recall(trusted, settings)
    sections = (
        await project_knowledge(trusted, settings),
        await nearest_guides(trusted, settings, files),
        memory.prompt(files or None, query),
    )
    warnings = (*memory.warnings, *await guide_warnings(trusted, settings, [files]))
    return PromptPreview(prompt="\n\n".join(filter(None, sections)), warnings=warnings)


def _files(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[str]:
    """Expand typed paths to files: a folder stands for its files, and a file yet to be written for itself."""
    for typed in paths:
        path = clean_path(typed)
        yield from [file for file in snapshot.files if not path or file.startswith(f"{path}/")] or [path]
