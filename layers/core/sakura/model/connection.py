"""One HTTP request to one account, cut off by the wall clock. Only this module loads `openai`, which is slow."""

import asyncio
import json
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

import httpx2
import openai
from pydantic import HttpUrl, ValidationError

from sakura.errors import ModelFailed
from sakura.model.failures import Complaint, Transient
from sakura.model.messages import read_json
from sakura.ports import Json
from sakura.settings import Account

_OPENAI = "https://api.openai.com/v1"
# Loading the certificates can take 20 ms, and each batch has a connection.
_CERTIFICATES = httpx2.create_ssl_context()


class Connection:
    def __init__(self, account: Account) -> None:
        url = (account.base_url or _OPENAI).strip()
        self._key = account.api_key.get_secret_value().strip() if account.api_key else ""
        if not account.base_url and not self._key:
            raise ModelFailed("the model has no endpoint: set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server")
        try:
            address = HttpUrl(url)
        except ValidationError:
            raise ModelFailed("the model's base URL (OPENAI_BASE_URL) is not a URL like http://host:11434/v1") from None
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelFailed("the model's API key (OPENAI_API_KEY) holds characters that no key has; paste it again")
        self._host = f"{address.host}:{address.port}".removesuffix(":443")
        # Given no key, the SDK would send the environment's, which may belong to another account.
        self._client = openai.AsyncOpenAI(
            base_url=str(address),
            api_key=self._key or "none",
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(verify=_CERTIFICATES),
        )

    async def close(self) -> None:
        await self._client.close()

    def who(self, model: str) -> str:
        return f"the model {model} at {self._host}"

    async def post(self, path: str, body: Json, task: str, seconds: float) -> Json:
        who = self.who(body["model"])
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        try:
            # The SDK's timeout is for each read, which a server that trickles never reaches.
            async with asyncio.timeout(seconds):
                data = await self._client.post(
                    path, cast_to=bytes, content=content, options={"headers": {"X-Sakura-Task": task}}
                )
        except TimeoutError:
            message = (
                f"{who} timed out after {seconds:.3g} seconds; ai_api_timeout_seconds and its total give it longer"
            )
            raise Transient(message, attempts=3) from None
        except openai.APIStatusError as error:
            raise self._failure(who, error.status_code, error.response.text, error.response.headers) from None
        except openai.APIConnectionError as error:
            cause = self._without_keys(str(error.__cause__ or error))
            raise Transient(f"{who} could not be reached; check its base URL ({cause})") from None
        reply = _parsed(data.decode(errors="replace"))
        if not isinstance(reply, dict) or reply.get("error"):
            raise self._failure(who, 200, data.decode(errors="replace"), {})
        return reply

    def _failure(self, who: str, status: int, body: str, headers: Mapping[str, str]) -> ModelFailed:
        return Complaint.read(status, _parsed(self._without_keys(body))).failure(who, retry_after(headers))

    def _without_keys(self, text: str) -> str:
        """Mask API keys. Providers quote the key that they refuse, and our messages end up in public check runs."""
        text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", text) if self._key else text
        return re.sub(r"\bsk-[\w*.-]+", "[key]", text)


def _parsed(text: str) -> object:
    try:
        return read_json(text)
    except ValueError:
        return text


def retry_after(headers: Mapping[str, str]) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) / per_second
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(mktime_tz(date) - time.time(), 0) if date else 0
