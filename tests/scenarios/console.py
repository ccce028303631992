"""The console in this process: the real API and page, over held storage and the fake GitHub."""

import asyncio
import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl, urlencode

import httpx
import pytest
from pydantic import SecretStr

from sakura.admin.api import serve_api
from sakura.admin.page import SignIn, serve_page
from sakura.hosts.cloud import Cloud
from sakura.records.runs import Job
from sakura.settings import Account
from sakura.storage.deployment import Installed
from sakura.storage.runs import Runs
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.fakes.server import FakeServer, Response
from tests.scenarios.deployment import held_deployment

ADMIN = {"token_use": "id", "email": "admin@example.com", "cognito:groups": ["super-admin"]}
VIEWER = {"token_use": "id", "email": "viewer@example.com"}
KEY = "key-of-the-fake-model"
FOR_EVERYONE = {
    ("GET", "/api/openapi.json"),
    ("GET", "/api/statistics"),
    ("GET", "/api/runs"),
    ("GET", "/api/repositories/{owner}/{repo}/runs/{run}"),
}


def fetch(method, url, **options):
    """It is plain HTTP on loopback, and loading the certificates would take longer than the request."""
    return httpx.request(method, url, timeout=120, verify=False, **options)


def routes(openapi):
    return {(method.upper(), path) for path, methods in openapi["paths"].items() for method in methods}


def wait_for(coroutine):
    """In a thread, since Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()


def token(claims):
    payload = json.dumps({"exp": time.time() + 3600} | claims).encode()
    return f"header.{base64.urlsafe_b64encode(payload).decode()}.signature"


@dataclass(frozen=True)
class HeldCloud(Cloud):
    started: list = field(default_factory=list)

    @cached_property
    def deployment(self):
        return held_deployment()

    async def _start(self, job):
        self.started.append(job)


class Console(FakeServer):
    """Stands in for API Gateway and for a Cognito that signs `user` in at once. The local stack has the real checks."""

    def __init__(self, github, model):
        super().__init__()
        self.github, self.model, self.user = github, model, ADMIN
        self.expired = self.unrenewable = False
        self.url = f"{self.root}/live/admin"
        self.cloud = HeldCloud({"GITHUB_API_URL": github.url})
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

    def call(self, method, route, body=None, *, user=ADMIN, headers=(), **query):
        headers = {"Authorization": token(user), "Content-Type": "application/json", **dict(headers)}
        content = body if isinstance(body, str | None) else json.dumps(body)
        url = f"{self.url}/api/{route}"
        return fetch(method, url, content=content, params=query, headers=headers)

    def get(self, route, **query):
        response = self.call("GET", route, **query)
        assert response.status_code == 200, response.text
        return response.json()

    def answer(self, request):
        if not request.path.startswith("/live/admin"):
            return self._cognito(request)
        path = request.path.removeprefix("/live")
        if not path.startswith("/admin/api/"):
            answer = serve_page(path, self._sign_in)
        elif self.expired:
            return Response(401, {"message": "The incoming token has expired"})
        else:
            with self._one_process:
                answer = serve_api(_event(request, path), None, self.cloud, self._sign_in)
        headers = {name: value for name, [value] in answer.get("multiValueHeaders", {}).items()} | answer["headers"]
        return Response(answer["statusCode"], answer["body"].encode(), headers)

    def _sign_in(self):
        return SignIn("client", self.root, self.url)

    def _cognito(self, request):
        if request.path == "/oauth2/authorize":
            back = urlencode({"code": "code", "state": request.query["state"]})
            return Response(302, headers={"Location": f"{self.url}?{back}"})
        if request.path == "/oauth2/token":
            if self.unrenewable and dict(parse_qsl(request.body.decode()))["grant_type"] == "refresh_token":
                return Response(400, {"error": "invalid_grant"})
            self.expired = False
            return Response(200, {"id_token": token(self.user), "refresh_token": "refresh"})
        return Response(302, headers={"Location": self.url}) if request.path == "/logout" else Response(200, {})


def _event(request, path):
    """API Gateway turns every claim into a string."""
    claims = json.loads(base64.urlsafe_b64decode(request.headers["Authorization"].split(".")[1]))
    claims = {name: ",".join(value) if isinstance(value, list) else str(value) for name, value in claims.items()}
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
    with FakeGitHub() as github, FakeModel(key=KEY) as model, Console(github, model) as served:
        yield served
