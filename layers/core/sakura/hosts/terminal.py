"""Chooses the adapters for work on this machine: the command line, the Python client and the MCP server."""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sakura.errors import InputError
from sakura.local.disk import scan_settings
from sakura.local.git import Git
from sakura.local.memory import WorkingMemory
from sakura.local.storage import open_store
from sakura.local.worktree import WorkingTree
from sakura.model.client import Endpoints
from sakura.ports.files import Repository
from sakura.ports.progress import Progress, silent
from sakura.project import Project
from sakura.project.extends import Neighbours
from sakura.records.runs import Job, Run
from sakura.search.embedded import EmbeddedIndex
from sakura.settings.layers import Layers
from sakura.storage.store import Store
from sakura.text.translation import Speaker

if TYPE_CHECKING:
    from sakura.github.client import Client
    from sakura.github.repository import GitHubRepository

OnLearned = Callable[[Run], None]


@asynccontextmanager
async def open_project(
    workdir: Path | str,
    sets: Sequence[str] = (),
    *,
    progress: Progress = silent,
    learn: bool = False,
    learned: OnLearned | None = None,
) -> AsyncIterator[Project]:
    """The working tree around `workdir`. Open one for each piece of work, since it lists the files once.

    With `learn`, the memory work that arises is done on leaving, and `learned` is told of each run.
    """
    layers = Layers.from_environment(sets)
    tree = await WorkingTree.around(Path(workdir))
    with open_store(tree.name) as store:
        project = Project(
            store=store,
            repository=tree,
            memory=WorkingMemory(tree.root),
            index=EmbeddedIndex(store.blobs),
            layers=layers,
            endpoints=Endpoints.from_environment(),
            neighbours=Neighbours(Git(tree.root).origin, partial(_open_neighbour, store)),
            progress=progress,
        )
        async with _learning(project, learn, learned) as project:
            yield project


@asynccontextmanager
async def open_github_project(
    name: str,
    sets: Sequence[str] = (),
    *,
    progress: Progress = silent,
    learn: bool = False,
    learned: OnLearned | None = None,
) -> AsyncIterator[Project]:
    """`owner/repo` on GitHub, with no checkout. Otherwise as `open_project`."""
    from sakura.github.repository import GitHubRepository

    async with github_client(name) as client:
        with open_store(name.lower()) as store:
            project = github_project(GitHubRepository(client, name, store.blobs), store, sets, progress)
            async with _learning(project, learn, learned) as project:
                yield project


def github_client(name: str, token: str | None = None) -> "Client":
    """Make a client that signs in with the environment's token, to read the repository `name`."""
    # Imported here, so that work on a working tree does not wait for an HTTP client to load.
    from sakura.github.auth import Token
    from sakura.github.client import Client

    token = token or os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    if not token:
        raise InputError(f"GITHUB_TOKEN is not set, and reading {name} needs it: export GITHUB_TOKEN=$(gh auth token)")
    return Client(os.environ.get("GITHUB_API_URL"), Token(token))


@asynccontextmanager
async def _open_neighbour(store: Store, name: str) -> AsyncIterator[Repository]:
    """A workflow's own token opens no other private repository, so there may be one for this alone."""
    from sakura.github.repository import GitHubRepository

    async with github_client(name, os.environ.get("SAKURA_EXTENDS_TOKEN")) as client:
        yield GitHubRepository(client, name, store.blobs)


def github_project(repository: "GitHubRepository", store: Store, sets: Sequence[str], progress: Progress) -> Project:
    async def own_name() -> str:
        return store.scope

    return Project(
        store=store,
        repository=repository,
        memory=repository.memory,
        index=EmbeddedIndex(store.blobs),
        layers=Layers.from_environment(sets),
        endpoints=Endpoints.from_environment(),
        forge=repository,
        neighbours=Neighbours(own_name, partial(_open_neighbour, store)),
        progress=progress,
    )


async def speaker_at(workdir: Path, sets: Sequence[str]) -> Speaker:
    """Find the language of a command before it starts, so that it is known even if the repository cannot be opened."""
    folder = workdir.resolve()
    root = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), folder)
    try:
        layers = Layers.from_environment([each for each in sets if "language" in each.partition("=")[0].lower()])
    except InputError:
        layers = Layers()
    return (await layers.resolve(scan_settings(root))).settings.say


def working_tree(project: Project) -> WorkingTree:
    """The checkout of a project that `open_project` gave."""
    assert isinstance(project.repository, WorkingTree)
    return project.repository


@asynccontextmanager
async def _learning(project: Project, learn: bool, learned: OnLearned | None) -> AsyncIterator[Project]:
    """Memory work waits until the result has been shown, as in the cloud it waits in a queue."""
    if not learn:
        yield project
        return
    from sakura.jobs.runner import run_job

    jobs: list[Job] = []

    async def keep(job: Job) -> None:
        jobs.append(job)

    project = replace(project, follow_up=keep)
    yield project
    while jobs:
        run = await run_job(project, jobs.pop(0))
        if learned:
            learned(run)
