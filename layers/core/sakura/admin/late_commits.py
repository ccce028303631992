"""Settles the audit record of a commit that GitHub did not confirm, and that may have landed all the same."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from sakura.admin.request import AdminRequest
from sakura.errors import NotFound, SakuraError
from sakura.learning.commit import read_memory
from sakura.memory.folder import FOLDER
from sakura.records import now
from sakura.storage.audit import Audited, AwaitedCommit

PATIENCE = timedelta(minutes=15)
"""A commit that has not landed by then never will."""
SECONDS = 10
"""For all the records of one page. The log must open while GitHub is down."""


async def settle(request: AdminRequest, records: list[Audited]) -> list[Audited]:
    """Return the records, with what GitHub now says of the commits that they wait for.

    They come newest first, so that of several tries at one change it is the last that gets the commit.
    """
    settled = {record.key: record for record in records}
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS):
            for record in records:
                if record.awaited:
                    with suppress(SakuraError):  # it is asked again when the page is next read
                        settled[record.key] = await _settled(request, record, record.awaited)
    return list(settled.values())


async def _settled(request: AdminRequest, record: Audited, awaited: AwaitedCommit) -> Audited:
    try:
        url = await _find(request, record, awaited)
    except NotFound:  # the repository is gone, or its history was rewritten
        news: dict[str, str] = {}
    else:
        if not url and now() - record.at < PATIENCE:
            return record
        news = {"status": "done", "error": "", "url": url} if url else {"status": "failed"}
    record = record.model_copy(update={**news, "awaited": None})
    await request.audit.keep(record)
    return record


async def _find(request: AdminRequest, record: Audited, awaited: AwaitedCommit) -> str:
    """Return the address of the commit, or nothing. One that a later try has made is that try's."""
    async with request.cloud.open_project(record.repository) as project:
        view = await read_memory(project.memory, (await project.trusted()).settings)
        home, taken = (await project.repository.about()).url, await request.audit.commits_since(record.at)
        for revision, subject in (await project.github.subjects(awaited.after, view.revision)).items():
            if subject == awaited.subject and (url := f"{home}/commit/{revision}") not in taken:
                file = (await project.repository.snapshot(revision)).files.get(FOLDER + record.subject)
                if (file.blob if file else None) == awaited.blob:
                    return url
    return ""
