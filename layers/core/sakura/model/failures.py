"""What a provider's error means: try again, send less, send it differently, or give up."""

import json
import re
from dataclasses import dataclass

from sakura.errors import ModelFailed
from sakura.model.messages import Request
from sakura.model.tokens import estimate
from sakura.text.lines import shorten

_NO_CREDIT = re.compile(r"insufficient[_ ](quota|balance)|credit[_ ]balance|spend_limit_exceeded", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|exceeds? the (available )?context|prompt is too long"
    r"|exceeds the maximum number of tokens|input is too long|ContextWindowExceeded|request too large",
    re.IGNORECASE,
)
_TOOLS_OFF = re.compile(r"enable-auto-tool-choice|--jinja|does not support tools")
_IMPLIED_STATUS = {"invalid_api_key": 401, "rate_limit": 429, "invalid_request": 400}
"""For an error that came with HTTP 200, as gateways send them."""
_ADVICE = {
    401: "refused the API key; check OPENAI_API_KEY, or the key of the model's account",
    403: "denied access; check that the API key may use this model",
    404: "was not found; check the model's name and the base URL, which usually ends in /v1",
}


class Transient(ModelFailed):
    """A failure that may pass, so the request is worth sending up to `attempts` times."""

    def __init__(self, message: str, *, attempts: int = 5, retry_after: float = 0) -> None:
        super().__init__(message)
        self.attempts = attempts
        self.retry_after = retry_after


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
    def read(cls, status: int, body: object) -> "Complaint":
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
        return cls(status, message if isinstance(message, str) else json.dumps(message), labels)

    def failure(self, who: str, retry_after: float = 0) -> ModelFailed:
        text = f"{self.labels} {self.message}"
        said = shorten(" ".join(self.message.split()), 300)
        detail = f"(HTTP {self.status}{f' {self.labels}' if self.labels else ''}{f': {said}' if said else ''})"
        if self.status == 402 or _NO_CREDIT.search(text):
            return ModelFailed(f"{who} has no quota or credit left; check the account's balance and billing {detail}")
        if self.status == 413 or _OVERFLOW.search(text):
            return TooLarge(f"the request is too large for {who}; set context_window_tokens to its window {detail}")
        if _TOOLS_OFF.search(text):
            return ModelFailed(f"{who} cannot call tools; switch them on in its server, or use another model {detail}")
        if "content_filter" in text:
            return ModelFailed(f"the content filter of {who} blocked the request {detail}")
        if self.status == 429:
            return Transient(f"{who} is rate limited {detail}", attempts=7, retry_after=retry_after)
        if self.status in (200, 408, 409) or self.status >= 500:
            return Transient(f"{who} is failing {detail}", retry_after=retry_after)
        return Rejected(f"{who} {_ADVICE.get(self.status, 'refused the request')} {detail}", self.status, text)


def truncated(request: Request, counted: int, *, ollama: bool) -> bool:
    """Whether the server dropped part of the prompt without a word, as Ollama does past its context length.

    A low count alone proves nothing, since some servers make theirs up. It must also come from
    Ollama by name, or stop at a power of two.
    """
    texts = (request.system, request.prompt, *(result for turn in request.turns for result in turn.results))
    text = "".join(texts)
    if ollama and 0 < counted < estimate(text) / 3:
        return True
    return counted < len(text) / 4.1 and any(abs(counted - 2**power) <= 4 for power in range(11, 19))
