"""The console in this process: the real API and page, over held storage and the fake GitHub."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from unittest.mock import patch

import boto3
import httpx
import pytest
from botocore.config import Config
from pydantic import SecretStr

from sakura.admin.api import serve_api
from sakura.admin.page import SignIn, serve_page
from sakura.aws.users import UserPool
from sakura.hosts.cloud import Cloud
from sakura.jobs.runner import run_job
from sakura.records.review import Finding
from sakura.records.runs import Job
from sakura.settings import Account
from sakura.storage.deployment import Installed
from sakura.storage.runs import Runs
from tests.fakes.cognito import CLIENT, POOL, FakeCognito
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.fakes.server import FakeServer, Response
from tests.scenarios.deployment import held_deployment

ADMIN, VIEWER = "admin@example.com", "viewer@example.com"
KEY = "key-of-the-fake-model"
FOR_EVERYONE = {
    ("GET", "/api/openapi.json"),
    ("GET", "/api/statistics"),
    ("GET", "/api/runs"),
    ("POST", "/api/sign-out"),
    ("GET", "/api/repositories/{owner}/{repo}/runs/{run}"),
}


def fetch(method, url, **options):
    """It is plain HTTP on loopback, and loading the certificates would take longer than the request."""
    return httpx.request(method, url, timeout=120, verify=False, **options)


def finding(name, **fields):
    return Finding(id=name, path="a.py", line=1, end_line=1, severity="major", title=name, body="", **fields)


def routes(openapi):
    return {(method.upper(), path) for path, methods in openapi["paths"].items() for method in methods}


def wait_for(coroutine):
    """In a thread, since Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()


@dataclass(frozen=True)
class HeldCloud(Cloud):
    started: list = field(default_factory=list)

    @cached_property
    def deployment(self):
        return held_deployment()

    @cached_property
    def users(self):
        once = Config(retries={"total_max_attempts": 1})
        return UserPool(POOL, boto3.client("cognito-idp", endpoint_url=self.environment["COGNITO"], config=once))

    async def _start(self, job):
        self.started.append(job)


class Console(FakeServer):
    """Stands in for API Gateway. The hosted page signs the admin in at once, and `call` has a session for each user."""

    def __init__(self, github, model, cognito):
        super().__init__()
        self.github, self.model, self.cognito = github, model, cognito
        self.url = cognito.callback = f"{self.root}/live/admin"
        cognito.at_the_keyboard = cognito.add_user(ADMIN, "staff", "super-admin").email
        cognito.add_user(VIEWER)
        self.sessions = {user: cognito.sign_in(user)["refresh_token"] for user in (ADMIN, VIEWER)}
        self.cloud = HeldCloud({"GITHUB_API_URL": github.url, "COGNITO": cognito.root})
        self.deployment = self.cloud.deployment
        self._one_process = threading.Lock()
        wait_for(self.deployment.save_app(github.app_id, github.private_key))
        wait_for(self.deployment.save_accounts({"default": Account(base_url=model.url, api_key=SecretStr(KEY))}))

    def install(self, files, name="acme/shop"):
        repo = self.github.repo(name, {"README.md": "# Shop\n"} | files)
        wait_for(self.deployment.register(Installed(name=name, installation=self.github.installation(repo.owner))))
        return repo

    def log(self, run, repository="acme/shop", *, job=(), receipt=None, **fields):
        """Logs a run, which is a complete review unless told otherwise."""
        runs = Runs(self.deployment.store(repository))

        async def log():
            await runs.begin(Job(**{"id": run, "kind": "review", "repository": repository, "number": 1, **dict(job)}))
            await runs.note(run, **{"status": "complete"} | fields)
            if receipt:
                await runs.keep_receipt(run, receipt)

        wait_for(log())

    def run_stage(self, kind):
        """Starts a stage as its button does, runs it to its end, and returns the run as the API shows it."""
        started = self.call("POST", "repositories/acme/shop/memory/jobs", {"kind": kind}).json()

        async def run():
            async with self.cloud.open_project("acme/shop") as project:
                await run_job(project, self.cloud.started[-1])

        wait_for(run())
        return self.get(f"repositories/acme/shop/runs/{started['id']}")["run"]

    @contextmanager
    def failing_commits(self):
        """GitHub answers each commit with a 502, and makes none."""
        serve = self.github.serve
        failure = Response(502, {"message": "Server Error"})
        self.github.serve = lambda request: failure if b"createCommitOnBranch" in request.body else serve(request)
        with patch("sakura.github.memory.ATTEMPTS", 1):
            yield
        del self.github.serve

    def call(self, method, route, body=None, *, user=ADMIN, token=None, headers=(), **query):
        token = token or self.cognito.id_token(self.sessions[user])
        headers = {"Authorization": token, "Content-Type": "application/json", **dict(headers)}
        content = body if isinstance(body, str | None) else json.dumps(body)
        url = f"{self.url}/api/{route}"
        return fetch(method, url, content=content, params=query, headers=headers)

    def get(self, route, **query):
        response = self.call("GET", route, **query)
        assert response.status_code == 200, response.text
        return response.json()

    def answer(self, request):
        path = request.path.removeprefix("/live")
        if not path.startswith("/admin/api/"):
            answer = serve_page(path, self._sign_in)
        else:
            event = _event(request, path, self.cognito.authorize(request.headers["Authorization"]))
            with self._one_process:
                answer = serve_api(event, None, self.cloud, self._sign_in)
        headers = {name: value for name, [value] in answer.get("multiValueHeaders", {}).items()} | answer["headers"]
        return Response(answer["statusCode"], answer["body"].encode(), headers)

    def _sign_in(self):
        return SignIn(CLIENT, self.cognito.root, self.url)


def _event(request, path, claims):
    return {
        "httpMethod": request.method,
        "path": path,
        "headers": dict(request.headers),
        "queryStringParameters": request.query or None,
        "multiValueQueryStringParameters": {name: [value] for name, value in request.query.items()} or None,
        "requestContext": {"requestId": "request", "authorizer": {"claims": claims}},
        "body": request.body.decode() or None,
        "isBase64Encoded": False,
    }


@pytest.fixture
def console():
    with (
        FakeGitHub() as github,
        FakeModel(key=KEY) as model,
        FakeCognito() as cognito,
        Console(github, model, cognito) as served,
    ):
        yield served
