"""What each repository's `.sakura/` holds, and a search of it."""

import asyncio
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import StringConstraints

from sakura.admin.entries import EntryState, standings
from sakura.admin.jobs import last_started
from sakura.admin.request import AdminRequest, CurrentRequest, Form, new_router
from sakura.admin.runs import RunLine
from sakura.admin.wording import reworded
from sakura.errors import SakuraError
from sakura.learning.commit import read_memory
from sakura.learning.initialise import is_started
from sakura.memory.entries.entry import is_entry_file
from sakura.memory.folder import FOLDER, is_reflection, reflections, short_path
from sakura.memory.ledger import Ledger
from sakura.ports.files import Snapshot
from sakura.project.search import search_documents
from sakura.records import Record
from sakura.search.finder import QUERY_CHARS, Hit
from sakura.storage.deployment import Installed

PAGE = 12
"""Each repository on a page costs two requests to GitHub."""
SHOWN_FILES = 1000
SHOWN_REFLECTIONS = 100
RESULTS = 10
SEARCH_SECONDS = 10
"""Then it goes by keywords, well before the gateway gives up."""

router = new_router()


class RepositoryLine(Record):
    name: str
    allowed: bool
    initialised: bool = False
    files: int = 0
    entries: int = 0
    reflections: int = 0
    problem: str = ""
    """Why it could not be read."""


class RepositoryPage(Record):
    repositories: list[RepositoryLine]
    later: int | None
    """The `offset` that gives the next page."""


class FileLine(Record):
    path: str
    """Relative to `.sakura/`."""
    standing: EntryState | None
    """For an entry. Only those in use reach a prompt."""


class Folder(Record):
    repository_url: str
    enabled: bool
    initialised: bool
    files: list[FileLine]
    left_out: int
    """The oldest reflections, and whatever else did not fit. `containing` finds them."""
    proposed: bool
    """Commits go to a pull request."""
    proposal_url: str
    frozen: bool
    until_consolidation: int | None
    """How many more reflections it waits for. None: it is switched off."""
    until_extraction: int | None
    jobs: list[RunLine]
    """The last run of each stage that was started in the console."""


class SearchForm(Form):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=QUERY_CHARS)]


class Found(Record):
    results: list[Hit]
    warnings: list[str]


@router.get("/repositories", summary="The installed repositories, and whether each has memory")
async def list_repositories(
    request: CurrentRequest, containing: Annotated[str, Query()] = "", offset: Annotated[int, Query(ge=0)] = 0
) -> RepositoryPage:
    found = [installed for installed in await request.repositories() if containing.strip().lower() in installed.name]
    end = offset + PAGE
    lines = await asyncio.gather(*(_look_into(request, installed) for installed in found[offset:end]))
    return RepositoryPage(repositories=lines, later=end if found[end:] else None)


@router.get("/repositories/<owner>/<repo>/memory", summary="The files in .sakura/, and where the cycle stands")
async def show_folder(
    request: CurrentRequest, owner: str, repo: str, containing: Annotated[str, Query()] = ""
) -> Folder:
    async with request.cloud.open_project((await request.repository(owner, repo)).name) as project:
        settings = (await project.trusted()).settings
        view = await read_memory(project.memory, settings)
        standing, about = await asyncio.gather(standings(view.snapshot, settings), project.repository.about())
    paths, memory = _in_folder(view.snapshot), settings.sakura_memory
    wanted = [path for path in paths if containing.strip().casefold() in short_path(path).casefold()]
    shown = [path for path in wanted if not is_reflection(path)][:SHOWN_FILES]
    shown += reflections(wanted)[::-1][:SHOWN_REFLECTIONS]
    tally = await Ledger(project.store).tally(paths, memory)
    folding, extraction = memory.consolidation, memory.knowledge_extraction
    return Folder(
        repository_url=about.url,
        enabled=memory.enabled,
        initialised=is_started(paths),
        files=[FileLine(path=short_path(path), standing=standing.get(path)) for path in shown],
        left_out=len(wanted) - len(shown),
        proposed=view.proposed,
        proposal_url=view.proposal_url,
        frozen=view.frozen,
        until_consolidation=max(folding.interval - tally.since_consolidation, 0) if folding.enabled else None,
        until_extraction=max(extraction.min_reflections - tally.since_extraction, 0) if extraction.enabled else None,
        jobs=await last_started(project.store, request.say),
    )


@router.post("/repositories/<owner>/<repo>/memory/search", summary="Search the documents, as a review would")
async def search(request: CurrentRequest, owner: str, repo: str, form: SearchForm) -> Found:
    warnings: list[str] = []
    async with request.cloud.open_project((await request.repository(owner, repo)).name) as project:
        trusted, resolved = await project.trusted()
        hits = await search_documents(
            project, trusted, resolved.settings, form.query, RESULTS, warnings, SEARCH_SECONDS
        )
    results = [hit.model_copy(update={"path": short_path(hit.path)}) for hit in hits]
    return Found(results=results, warnings=[reworded(warning, request.say) for warning in warnings])


async def _look_into(request: AdminRequest, installed: Installed) -> RepositoryLine:
    """Describe one repository's memory, or why it cannot be read, so that one failure does not hide the others."""
    try:
        async with request.cloud.open_project(installed.name) as project:
            paths = _in_folder((await project.memory.read()).snapshot)
    except SakuraError as error:
        return RepositoryLine(name=installed.name, allowed=installed.allowed, problem=reworded(str(error), request.say))
    return RepositoryLine(
        name=installed.name,
        allowed=installed.allowed,
        initialised=is_started(paths),
        files=len(paths),
        entries=sum(map(is_entry_file, paths)),
        reflections=sum(map(is_reflection, paths)),
    )


def _in_folder(snapshot: Snapshot) -> list[str]:
    return sorted(path for path in snapshot.files if path.startswith(FOLDER))
