"""Requests to GitHub's REST and GraphQL APIs, with sign-in, paging, retries and rate limits."""

import asyncio
import copy
import functools
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, Self

import httpx

from sakura.errors import Denied, InputError, Later, NotFound, Refused, Unavailable
from sakura.github.answers import Reply, SignedOut, graphql_failure, read_answer, rest_failure, unreachable
from sakura.github.waiting import together
from sakura.ports import Json

PUBLIC_API = "https://api.github.com"
PAGE = 100
ATTEMPTS = 5
CONCURRENCY = 16
REQUEST_SECONDS = 30
DOWNLOAD_SECONDS = 180
LONGEST_SLEEP = 10
"""A rate limit that lasts longer is raised as Later, so that no Lambda is paid to wait."""
WRITE_BURST = 20
"""This many writes go out at once, then one a second: never more than GitHub's 80 a minute."""

_HEADERS = {
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
    "User-Agent": "sakura-reviewer",
}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
# Loading the certificates takes longer than most requests, and a warm process makes many clients.
_certificates = functools.cache(httpx.create_ssl_context)


class Credentials(Protocol):
    async def token(self, client: "Client") -> str: ...

    def discard(self, client: "Client", token: str) -> bool:
        """Forget a token that GitHub refused, and say whether another can be had."""


class Client:
    """Sends requests to GitHub. With no credentials it is anonymous, which is enough to finish creating an App."""

    def __init__(
        self,
        api_url: str | None,
        credentials: Credentials | None,
        *,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self.api_url = _checked(api_url or PUBLIC_API)
        self.credentials = credentials
        self.sleep = sleep
        self._graphql_url = self.api_url.removesuffix("/v3") + "/graphql"
        # On a redirect to another host, httpx drops the Authorization header.
        self._http = httpx.AsyncClient(
            headers=_HEADERS, timeout=REQUEST_SECONDS, follow_redirects=True, verify=_certificates()
        )
        self._slots = asyncio.Semaphore(CONCURRENCY)
        self._writes_paid_until = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    def using(self, credentials: Credentials) -> Self:
        """The same connections, signed in as someone else."""
        client = copy.copy(self)
        client.credentials = credentials
        return client

    async def get(self, path: str, **query: str | int) -> Any:
        return (await self._get(path, query)).body

    async def pages(self, path: str, *, key: str | None = None, **query: str | int) -> AsyncIterator[list[Json]]:
        """Yield a list page by page, for callers that may stop early. `key` names the list inside an object."""
        following: Mapping[str, str | int] | None = query | {"per_page": PAGE}
        while following is not None:
            response, body = await self._get(path, following)
            yield body[key] if key else body
            following = _linked(response, "next")

    async def get_all(self, path: str) -> list[Json]:
        """Fetch a whole list. Where the first page says how many there are, the others are fetched together."""
        response, first = await self._get(path, {"per_page": PAGE})
        items: list[Json] = first
        if (last := _linked(response, "last")) and "page" in last:
            numbers = range(2, int(last["page"]) + 1)
            for page in await together(self.get(path, per_page=PAGE, page=number) for number in numbers):
                items += page
            return items
        while following := _linked(response, "next"):
            response, page = await self._get(path, following)
            items += page
        return items

    async def write(self, method: str, path: str, body: Json | None = None) -> Any:
        """Send a write that does no harm when it is repeated."""
        return await self._write(method, path, body, repeatable=True)

    async def create(self, path: str, body: Json | None = None) -> Any:
        """Send a write that must not happen twice. Raises Unavailable if it may or may not have happened."""
        return await self._write("POST", path, body, repeatable=False)

    async def query(self, what: str, document: str, /, **variables: object) -> Json:
        """Run a GraphQL query. `what` says what is being read, for error messages."""
        return await self._graphql(what, document, variables, repeatable=True)

    async def query_partly(self, what: str, document: str, /, **variables: object) -> tuple[Json, set[str]]:
        """Run a query of which the token may be denied parts. Returns the data, and the fields on the way to those."""

        async def send(headers: dict[str, str]) -> tuple[Json, set[str]]:
            body = {"query": document, "variables": variables}
            answer = await self._send(what, "POST", self._graphql_url, None, body, headers)
            failure, data = graphql_failure(answer, what), answer.body.get("data")
            if failure and not (data and isinstance(failure, Denied | NotFound)):
                raise failure
            return data, {str(step) for error in answer.body.get("errors") or () for step in error.get("path") or ()}

        return await self._persist(what, send)

    async def mutate(self, what: str, document: str, /, *, repeatable: bool, **variables: object) -> Json:
        await self._pace()
        return await self._graphql(what, document, variables, repeatable=repeatable)

    async def download(self, path: str, file: Path, limit: int) -> None:
        """Stream to a file. Raises Refused past `limit` bytes."""
        what = f"GET {path}"

        async def save(headers: dict[str, str]) -> None:
            async with self._http.stream("GET", self.api_url + path, headers=headers) as response:
                if not response.is_success:
                    await response.aread()
                if failure := rest_failure(response, what):
                    raise failure
                with file.open("wb") as saved:
                    async for chunk in response.aiter_bytes():
                        saved.write(chunk)
                        if saved.tell() > limit:
                            raise Refused(f"the answer to {what} is larger than {limit:,} bytes")

        await self._persist(what, save, attempts=2, seconds=DOWNLOAD_SECONDS)

    async def _get(self, path: str, query: Mapping[str, str | int]) -> Reply:
        what = f"GET {path}"
        return await self._persist(what, functools.partial(self._send, what, "GET", self.api_url + path, query, None))

    async def _write(self, method: str, path: str, body: Json | None, *, repeatable: bool) -> Any:
        await self._pace()
        what = f"{method} {path}"
        send = functools.partial(self._send, what, method, self.api_url + path, None, body)
        return (await self._persist(what, send, repeatable=repeatable)).body

    async def _graphql(self, what: str, document: str, variables: Json, *, repeatable: bool) -> Json:
        async def send(headers: dict[str, str]) -> Json:
            body = {"query": document, "variables": variables}
            answer = await self._send(what, "POST", self._graphql_url, None, body, headers)
            if failure := graphql_failure(answer, what):
                raise failure
            data: Json = answer.body["data"]
            return data

        return await self._persist(what, send, repeatable=repeatable)

    async def _send(
        self,
        what: str,
        method: str,
        url: str,
        query: Mapping[str, str | int] | None,
        body: Json | None,
        headers: dict[str, str],
    ) -> Reply:
        response = await self._http.request(method, url, params=query, json=body, headers=headers)
        if failure := rest_failure(response, what):
            raise failure
        return read_answer(response, what)

    async def _persist[T](
        self,
        what: str,
        send: Callable[[dict[str, str]], Awaitable[T]],
        *,
        repeatable: bool = True,
        attempts: int = ATTEMPTS,
        seconds: float = REQUEST_SECONDS,
    ) -> T:
        """Send until it works. What GitHub turned away, or never got, is safe to send again even if it creates."""
        attempt, renewed = 0, False
        while True:
            attempt += 1
            spent = attempt >= attempts
            pause = 0.2 * 2 ** (attempt - 1) * random.uniform(1, 1.5)
            token = await self.credentials.token(self) if self.credentials else ""
            try:
                async with self._slots, asyncio.timeout(seconds):
                    return await send({"Authorization": f"Bearer {token}"} if token else {})
            except SignedOut:
                if renewed or not (self.credentials and self.credentials.discard(self, token)):
                    raise
                renewed, pause = True, 0
            except Later as limit:
                if spent or limit.seconds > LONGEST_SLEEP:
                    raise
                pause = limit.seconds
            except Unavailable:
                if spent or not repeatable:
                    raise
            except (httpx.RequestError, TimeoutError) as error:
                if spent or not (repeatable or isinstance(error, _NEVER_SENT)):
                    raise unreachable(error, httpx.URL(self.api_url).host, what) from None
            await self.sleep(pause)

    async def _pace(self) -> None:
        now = time.monotonic()
        self._writes_paid_until = max(self._writes_paid_until, now) + 1
        if (wait := self._writes_paid_until - now - WRITE_BURST) > 0:
            await self.sleep(wait)


def _checked(api_url: str) -> str:
    try:
        url = httpx.URL(api_url.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise InputError(
            f"GITHUB_API_URL must be an address such as {PUBLIC_API}, or https://HOST/api/v3 for Enterprise Server"
        )
    return str(url).rstrip("/")


def _linked(response: httpx.Response, relation: str) -> dict[str, str] | None:
    """The query of a paging link. The rest is not used, so that the token goes to no other host."""
    link = response.links.get(relation)
    return dict(httpx.URL(link["url"]).params) if link else None
