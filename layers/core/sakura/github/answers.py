"""What GitHub's answers mean: success, a wait, or one of our errors."""

import re
import time
from typing import Any, NamedTuple

import httpx

from sakura.errors import Conflict, Denied, ForgeError, Later, NotFound, Refused, SakuraError, Unavailable
from sakura.text.lines import shorten

UNTOLD_WAIT = 60
_LIMITED = re.compile(r"rate limit|abuse detection|submitted too quickly", re.IGNORECASE)
_PASSING = re.compile(r"something went wrong|timeout|timed out|try again", re.IGNORECASE)
_TOKEN = re.compile(r"\b(?:gh[oprsu]_|github_pat_|eyJ)[\w.-]+")


class Reply(NamedTuple):
    response: httpx.Response
    body: Any


class SignedOut(Denied):
    """GitHub does not know the token, or no longer does."""


def rest_failure(response: httpx.Response, what: str) -> SakuraError | None:
    """The error that a REST response means, or None. `what` names the request, for the message."""
    if response.is_success:
        return None
    status, reason = response.status_code, _reason(response)
    said = f"GitHub answered {status} to {what}: {reason}"
    if status == 429 or (status in (403, 422) and _is_limit(response, reason)):
        return _wait(response, what)
    if status == 401:
        return SignedOut(f"{said}. Check the token, or the App's id and private key")
    if status == 403:
        needed = response.headers.get("x-accepted-github-permissions", "the permission for it")
        return Denied(f"{said}. The token or the App's installation needs {needed}")
    if status in (404, 410):
        return NotFound(f"{said}. Check the name, and that the token or the App may see the repository")
    return Unavailable(said) if status >= 500 or status == 408 else Refused(said)


def graphql_failure(answer: Reply, what: str) -> SakuraError | None:
    """The error that a GraphQL answer means, or None. GraphQL reports limits and denials with status 200."""
    response, body = answer
    errors = body.get("errors") or []
    if not errors:
        return None if body.get("data") else Unavailable(f"GitHub gave no data for {what}")
    kinds = {error.get("type") for error in errors}
    reason = _readable("; ".join(error.get("message", "") for error in errors))
    said = f"GitHub refused {what}: {reason}"
    if kinds & {"RATE_LIMITED", "RATE_LIMIT"} or _LIMITED.search(reason):
        return _wait(response, what)
    if "STALE_DATA" in kinds:
        return Conflict(said)
    if kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"}:
        return Denied(f"{said}. Check the permissions of the token or the App's installation")
    if "NOT_FOUND" in kinds:
        return NotFound(f"{said} Check the name, and that the token or the App may see the repository")
    return (
        Unavailable(said) if kinds & {"INTERNAL", "SERVICE_UNAVAILABLE"} or _PASSING.search(reason) else Refused(said)
    )


def read_answer(response: httpx.Response, what: str) -> Reply:
    try:
        return Reply(response, response.json() if response.content else {})
    except ValueError:
        raise Unavailable(f"the answer to {what} is not JSON. Is {response.url.host} GitHub's API?") from None


def unreachable(error: Exception, host: str, what: str) -> ForgeError:
    return Unavailable(f"no answer from {host} to {what}: {_readable(str(error)) or type(error).__name__}")


def _is_limit(response: httpx.Response, reason: str) -> bool:
    if "not accessible by" in reason:
        return False
    spent = response.status_code == 403 and response.headers.get("x-ratelimit-remaining") == "0"
    return spent or "retry-after" in response.headers or bool(_LIMITED.search(reason))


def _wait(response: httpx.Response, what: str) -> Later:
    headers = response.headers
    seconds: float = UNTOLD_WAIT
    if headers.get("retry-after", "").isdecimal():
        seconds = int(headers["retry-after"])
    elif headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        seconds = max(int(headers["x-ratelimit-reset"]) - time.time(), 1)
    return Later(f"GitHub's rate limit holds back {what} for {seconds:.0f} s", seconds)


def _reason(response: httpx.Response) -> str:
    try:
        body = response.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        return response.reason_phrase
    details = [
        error.get("message") or f"{error.get('field')} is {error.get('code')}" if isinstance(error, dict) else error
        for error in body.get("errors") or []
    ]
    return _readable("; ".join(map(str, [body.get("message", response.reason_phrase), *details]))).rstrip(".")


def _readable(text: str) -> str:
    return shorten(" ".join(_TOKEN.sub("[token]", text).split()), 400)
