"""What a provider's error means: try again, send less, send it differently, or give up."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sakura.errors import ModelFailed
from sakura.model.messages import Request
from sakura.model.tokens import estimate
from sakura.text.lines import shorten

_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance)|credit[_ ]balance|spend_limit_exceeded|billing_error|Arrearage", re.IGNORECASE
)
_THROTTLE = "#token-limit"
"""DashScope calls its limit for one minute `insufficient_quota`, and links to this."""
_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|exceeds? (the )?(available )?context|prompt is too long"
    r"|exceeds the maximum number of tokens|input is too long|ContextWindowExceeded|request too large"
    r"|input tokens exceed the configured limit|longer than the model's context length|range of input length",
    re.IGNORECASE,
)
_TOOLS_OFF = re.compile(r"enable-auto-tool-choice|--jinja|does not support tools")
_NO_STREAM = re.compile(r"with stream\b|\bstream(ing)?\b.{0,30}\bnot (supported|implemented)", re.IGNORECASE)
_IMPLIED_STATUS = {
    "invalid_api_key": 401,
    "authentication_error": 401,
    "rate_limit": 429,
    "invalid_request": 400,
    "invalid_prompt": 400,
    "overloaded": 529,
    "server_error": 500,
    "api_error": 500,
}
"""For an error that came with HTTP 200: from a gateway, or in the middle of a stream."""
_ADVICE = {
    403: "denied access; check that the API key may use this model",
    404: "was not found; check the model's name and the base URL, which usually ends in /v1",
}


class Transient(ModelFailed):
    """A failure that may pass, so the request is worth sending up to `attempts` times."""

    def __init__(self, message: str, *, attempts: float = math.inf, retry_after: float = 0) -> None:
        super().__init__(message)
        self.attempts = attempts
        self.retry_after = retry_after


class RateLimited(Transient):
    """The account has sent too much, for now."""


class Interrupted(Transient):
    """An answer began, and so may be billed, but did not end."""

    def __init__(self, message: str) -> None:
        super().__init__(message, attempts=3)


class TimedOut(Transient):
    """No whole answer came in time. The same request would take as long again, so it is not retried."""

    def __init__(self, message: str) -> None:
        super().__init__(message, attempts=1)


class TooLarge(ModelFailed):
    """The request does not fit the model's window. Send less."""


class Rejected(ModelFailed):
    """A refusal of the request in this form. The provider may accept it in another."""

    def __init__(self, message: str, status: int, reason: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


@dataclass(frozen=True)
class Complaint:
    """An error body, in whichever of its many shapes it came."""

    status: int
    message: str
    labels: str
    """Its `type`, `code` and `param`."""

    @classmethod
    def read(cls, status: int, body: object, mask: Callable[[str], str]) -> "Complaint":
        while True:
            match body:
                case [first, *_]:
                    body = first
                case {"error": dict() as inner}:
                    body = inner
                case _:
                    break
        error = body if isinstance(body, dict) else {"message": body}
        message = error.get("message") or error.get("error") or error.get("detail") or ""
        labels = " ".join(str(error[key]) for key in ("type", "code", "param") if error.get(key))
        if status == 200:
            stated = re.search(r"\b[45]\d\d\b", labels)
            implied = (code for label, code in _IMPLIED_STATUS.items() if label in labels)
            status = int(stated[0]) if stated else next(implied, 200)
        return cls(status, mask(message if isinstance(message, str) else json.dumps(message)), mask(labels))

    def failure(self, who: str, retry_after: float, advice: Mapping[int, str]) -> ModelFailed:
        """`advice` says by status what this provider means, where that is not the usual."""
        text = f"{self.labels} {self.message}"
        said = shorten(" ".join(self.message.split()), 300)
        detail = f"(HTTP {self.status}{f' {self.labels}' if self.labels else ''}{f': {said}' if said else ''})"
        if self.status == 402 or (_NO_CREDIT.search(text) and _THROTTLE not in text):
            return ModelFailed(f"{who} has no quota or credit left; check the account's balance and billing {detail}")
        if self.status == 413 or _OVERFLOW.search(text):
            return TooLarge(f"the request is too large for {who}; set context_window_tokens to its window {detail}")
        if _TOOLS_OFF.search(text):
            return ModelFailed(f"{who} cannot call tools; switch them on in its server, or use another model {detail}")
        if re.search("content_filter|data_inspection_failed", text):
            return ModelFailed(f"the content filter of {who} blocked the request {detail}")
        if _NO_STREAM.search(text):
            return Rejected(f"{who} refused the request {detail}", 400, f"stream {text}")
        if self.status == 429:
            return RateLimited(f"{who} is rate limited {detail}", retry_after=retry_after)
        if self.status in (200, 408, 409, 501):  # these are no sign of an outage that will end
            return Transient(f"{who} is failing {detail}", attempts=5, retry_after=retry_after)
        if self.status >= 500:
            return Transient(f"{who} is failing {detail}", retry_after=retry_after)
        meaning = {**_ADVICE, **advice}.get(self.status, "refused the request")
        return Rejected(f"{who} {meaning} {detail}", self.status, text)


def truncated(request: Request, counted: int, *, ollama: bool) -> bool:
    """Whether the server dropped part of the prompt without a word, as Ollama does past its context length.

    A low count alone proves nothing, since some servers make theirs up. It must also come from
    Ollama by name, or stop at a power of two.
    """
    texts = (request.system, request.whole_prompt, *(result for turn in request.turns for result in turn.results))
    text = "".join(texts)
    if ollama and 0 < counted < estimate(text) / 3:
        return True
    return counted < len(text) / 4.1 and any(abs(counted - 2**power) <= 4 for power in range(11, 19))
