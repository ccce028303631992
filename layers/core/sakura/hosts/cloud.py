"""The deployed stack's entry point: chooses the AWS and GitHub adapters by the variables that the template sets."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

from sakura.aws.blobs import S3Blobs
from sakura.aws.clients import client as aws_client
from sakura.aws.executions import StateMachine
from sakura.aws.opensearch import OpenSearchIndex
from sakura.aws.queues import enqueue
from sakura.aws.secrets import AwsSecret
from sakura.aws.state import DynamoState
from sakura.aws.users import UserPool
from sakura.errors import NotFound
from sakura.github.app import App
from sakura.github.auth import AppAuth, Permissions
from sakura.github.client import Client
from sakura.github.repository import GitHubRepository
from sakura.hosts.tokens import CONSOLE, READ_CODE
from sakura.jobs.dispatch import AppOwner, Dispatch
from sakura.jobs.table import JOBS
from sakura.model.client import Endpoints
from sakura.ports.search import Index
from sakura.project import Project
from sakura.project.extends import Neighbours
from sakura.records.runs import Job
from sakura.search.embedded import EmbeddedIndex
from sakura.settings import Account
from sakura.settings.layers import Layers
from sakura.storage.deployment import AppCredentials, Deployment


class Uninstalled(NotFound):
    """The App is not, or no longer, installed on the repository."""


@dataclass(frozen=True)
class Cloud:
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, str]) -> Self:
        """For a terminal. The stack's outputs are named as the variables are: `AppSecret` for APP_SECRET."""
        named = {re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper(): value for name, value in outputs.items()}
        return cls(named | {"GITHUB_API_URL": outputs["GitHubApiUrl"]})

    @cached_property
    def deployment(self) -> Deployment:
        models = self.environment.get("MODELS_SECRET")
        return Deployment(
            state=DynamoState(self.environment["TABLE"]),
            blobs=S3Blobs(self.environment["BUCKET"]),
            app_secret=AwsSecret(self.environment["APP_SECRET"]),
            models_secret=AwsSecret(models) if models else None,
        )

    @cached_property
    def index(self) -> Index:
        endpoint, seconds = self.environment.get("SEARCH_ENDPOINT"), self.environment.get("SEARCH_WAIT_SECONDS")
        return (
            OpenSearchIndex(endpoint, wait_seconds=float(seconds) if seconds else None)
            if endpoint
            else EmbeddedIndex(self.deployment.blobs)
        )

    @cached_property
    def users(self) -> UserPool:
        return UserPool(self.environment["USER_POOL_ID"], aws_client("cognito-idp"))

    @property
    def dispatch(self) -> Dispatch:
        return Dispatch(self.deployment, self.index, self._app_owner, self._start)

    async def submit(self, job: Job) -> bool:
        """Start a job, unless one with its id was started before. False if its account is not served."""
        return await self.dispatch.submit(job)

    async def queue_memory(self, job: Job) -> None:
        await asyncio.to_thread(enqueue, self.environment["MEMORY_QUEUE"], job.model_dump_json(), tenant=job.repository)

    def machine(self, name: str) -> StateMachine:
        return StateMachine(self.environment[f"{name.upper()}_MACHINE"])

    @asynccontextmanager
    async def open_app(self) -> AsyncIterator[App]:
        async with Client(self.environment["GITHUB_API_URL"], _sign_in(await self.deployment.app())) as client:
            yield App(client)

    @asynccontextmanager
    async def open_project(
        self, name: str, permissions: Permissions = CONSOLE, *, pause_at: float | None = None
    ) -> AsyncIterator[Project]:
        """`name` is `owner/repo` in lower case. Raises Uninstalled unless the App is installed there."""
        deployment = self.deployment
        installed, app, settings, accounts = await asyncio.gather(
            deployment.repository(name), deployment.app(), deployment.settings(), deployment.accounts()
        )
        if installed is None or installed.erasing:
            raise Uninstalled(f"the App is not installed on {name}")

        async def own_name() -> str:
            return name

        @asynccontextmanager
        async def open_neighbour(other: str) -> AsyncIterator[GitHubRepository]:
            async with Client(
                self.environment["GITHUB_API_URL"], _sign_in(app).installation(installed.installation, other, READ_CODE)
            ) as client:
                yield GitHubRepository(client, other, deployment.blobs)

        credentials = _sign_in(app).installation(installed.installation, name, permissions)
        async with Client(self.environment["GITHUB_API_URL"], credentials) as client:
            repository = GitHubRepository(client, name, deployment.blobs)
            yield Project(
                store=deployment.store(name),
                repository=repository,
                memory=repository.memory,
                index=self.index,
                layers=Layers(settings.values),
                endpoints=_endpoints(tuple(accounts.items())),
                forge=repository,
                neighbours=Neighbours(own_name, open_neighbour),
                quotas=True,
                follow_up=self.queue_memory,
                pause_at=pause_at,
            )

    async def _app_owner(self) -> AppOwner:
        async with self.open_app() as app:
            info = await app.info()
        return AppOwner(login=info.owner, slug=info.slug)

    async def _start(self, job: Job) -> None:
        machine = JOBS[job.kind].machine
        if machine == "memory":
            await self.queue_memory(job)
        else:
            await self.machine(machine).start(job)


@lru_cache(maxsize=1)
def _endpoints(accounts: tuple[tuple[str, Account], ...]) -> Endpoints:
    """Kept while the accounts stay the same, since it remembers what each model has refused."""
    return Endpoints(dict(accounts))


def _sign_in(app: AppCredentials) -> AppAuth:
    return AppAuth(app.app_id, app.private_key.get_secret_value())
