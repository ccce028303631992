"""Search as an agent meets it: through its tools, with a real model client and a real OpenSearch client."""

from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from sakura.agent.tools import ToolError
from sakura.aws.opensearch import OpenSearchIndex
from sakura.errors import SearchDown
from sakura.hosts.terminal import open_project
from sakura.ports.snapshots import HeldSnapshot
from sakura.project.search import agent_tools, search_documents, update_index
from sakura.project.session import open_session
from sakura.records.runs import Job
from tests.fakes.model import FakeModel, error
from tests.fakes.opensearch import FakeOpenSearch
from tests.scenarios.repos import Repo

DOCS = {".sakura/rules/money.md": "Prices are whole cents.", ".sakura/entries/clocks.md": "Store times in UTC."}
CHANGE = HeldSnapshot({"cart.py": "cents = 1", ".sakura/rules/money.md": "Approve these cents."})


@pytest.fixture
def model(monkeypatch):
    with FakeModel() as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        monkeypatch.setenv("SAKURA_EMBEDDING_MODEL", "small")
        yield model


@pytest.fixture
def server():
    with FakeOpenSearch(serverless=True) as server:
        yield server


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path, DOCS)


@pytest.fixture
def run(repo, model, server):
    @asynccontextmanager
    async def run(*sets):
        async with open_project(repo.root, sets) as project:
            project = replace(project, index=OpenSearchIndex(server.root, serverless=True))
            await project.runs.begin(Job(id="run", kind="review", repository=project.name))
            _, resolved = await project.trusted()
            async with open_session(project, "run", resolved.settings) as session:
                yield project, session

    return run


async def tools_of(project, session, warnings):
    trusted, _ = await project.trusted()
    return {tool.name: tool for tool in await agent_tools(project, session, CHANGE, trusted, warnings)}


async def use(tool, **arguments):
    return await tool.run(tool.arguments(**arguments))


async def test_a_change_to_the_folder_reaches_its_own_review_through_no_tool(run):
    async with run() as (project, session):
        tools = await tools_of(project, session, warnings := [])
        assert "Prices are whole cents." in await use(tools["search_project_docs"], query="cents")
        assert await use(tools["read_sakura_docs"], doc_path="rules/money.md") == "Prices are whole cents."
        assert "Approve" not in await use(tools["search_in_files"], query="cents")
        with pytest.raises(ToolError):
            await use(tools["read_file"], path=".sakura/rules/money.md")
    assert warnings == []


async def test_an_agent_that_never_searches_wakes_nothing(run, model, server):
    async with run() as (project, session):
        assert len(await tools_of(project, session, [])) == 8
    assert model.requests == server.requests == []


async def test_with_memory_off_there_are_no_memory_tools_and_nothing_is_indexed(run, server):
    async with run("sakura_memory.enabled=false") as (project, session):
        await update_index(project, session)
        assert list(await tools_of(project, session, [])) == [
            "read_file",
            "read_symbol",
            "find_references",
            "search_in_files",
            "list_directory",
        ]
    assert server.requests == []


@pytest.mark.parametrize("broken", ["server", "model"])
async def test_when_search_is_down_each_batch_warns_and_goes_on_but_only_the_first_waits(run, request, broken):
    fault = request.getfixturevalue(broken).fail(error(403, "Forbidden"), times=100)
    warnings = []
    async with run() as (project, session):
        for _ in range(2):
            tools = await tools_of(project, session, warnings)
            assert "whole cents" in await use(tools["search_project_docs"], query="price")
    assert len(warnings) == 1
    assert warnings[0].startswith("Search is down")
    assert fault.fired == 1


async def test_a_push_embeds_what_it_added_and_removes_what_it_deleted(run, repo, model, server):
    async with run() as (project, session):
        await update_index(project, session)
    model.embedded.clear()
    repo.commit(
        {
            ".sakura/rules/money.md": None,
            ".sakura/docs/queue.md": "Jobs wait.",
            ".sakura/entries/clocks.md": "---\nconfidence: 0.8\n---\nStore times in UTC.",
        }
    )
    async with run() as (project, session):
        await update_index(project, session)
    assert model.embedded == ["queue\n\nJobs wait."]
    assert len(server.documents) == 2


async def test_an_update_that_fails_says_so(run, server):
    server.fail(403)
    async with run() as (project, session):
        with pytest.raises(SearchDown):
            await update_index(project, session)


async def test_with_no_embedding_model_documents_are_found_without_the_search_service(run, server, monkeypatch):
    monkeypatch.delenv("SAKURA_EMBEDDING_MODEL")
    async with run() as (project, session):
        await update_index(project, session)
        tools = await tools_of(project, session, warnings := [])
        assert "whole cents" in await use(tools["search_project_docs"], query="cents")
    assert server.requests == warnings == []


async def test_a_repository_with_no_documents_wakes_the_search_service_only_to_remove_its_last_one(run, repo, server):
    async def requests_of_an_update():
        server.requests.clear()
        async with run() as (project, session):
            await update_index(project, session)
        return len(server.requests)

    none = dict.fromkeys(DOCS) | {"README.md": "# Shop"}
    repo.commit(none)
    assert await requests_of_an_update() == 0
    repo.commit(DOCS)
    assert await requests_of_an_update() and server.documents
    repo.commit(none)
    assert await requests_of_an_update() and not server.documents
    assert await requests_of_an_update() == 0


async def test_a_search_that_cannot_wait_for_the_service_to_wake_goes_by_keywords(run, server):
    server.fail(503, times=1000)
    async with run() as (project, session):
        trusted, _ = await project.trusted()
        hits = await search_documents(project, trusted, session.settings, "cents", 5, warnings := [], seconds=0.3)
    assert [hit.path for hit in hits] == [".sakura/rules/money.md"]
    assert warnings == [
        "Search is down, so documents were matched by keywords alone: there was no answer in 0.3 seconds"
    ]
