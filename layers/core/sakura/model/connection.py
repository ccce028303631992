"""One HTTP request to one account, and its answer: whole, or as a stream of events."""

import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

import httpx2

from sakura.errors import ModelFailed
from sakura.model.accounts import Route
from sakura.model.addresses import address_of, variable
from sakura.model.catalogue import named
from sakura.model.failures import Complaint, Interrupted, Rejected, Transient
from sakura.model.messages import read_json
from sakura.model.sdks import open_sdk
from sakura.model.waits import named_wait
from sakura.model.watch import Watch
from sakura.ports import Json

type Assemble = Callable[[AsyncIterator[Json]], Awaitable[Json | None]]
"""Puts a stream's events together as the reply that would have come whole. None if the stream broke off."""

_MAX_EVENT_BYTES = 32_000_000
_BEDROCK_ADVICE = {
    401: "refused the AWS credentials; sign in to AWS again",
    403: "denied access; the caller needs bedrock-mantle:CreateInference, which a stack gets from Bedrock=enabled",
    404: "was not found; check the region, and that the name is like bedrock/anthropic.claude-opus-5-5, with no `us.`",
}
_AZURE_ADVICE = {404: "was not found; the model is the deployment's name, and the base URL ends in /openai/v1"}


class Connection:
    def __init__(self, route: Route) -> None:
        account, key_variable = route.account, variable(route, "API_KEY")
        key = account.api_key.get_secret_value().strip() if account.api_key else ""
        if not (account.base_url or key or account.provider == "bedrock"):
            wanted = "ANTHROPIC_API_KEY" if named(route.model, "claude") and route.name == "default" else key_variable
            raise ModelFailed(f"the model has no endpoint: set {wanted}, or OPENAI_BASE_URL for a local server")
        if not (key.isascii() and key.isprintable()):
            raise ModelFailed(f"the model's API key ({key_variable}) holds characters that no key has; paste it again")
        address = address_of(route)
        self.who = f"the model {route.model} at {address.host}"
        self._sdk = open_sdk(route, address, key)
        self._bedrock = bool(address.region)
        secrets = [key, *(value.get_secret_value().removeprefix("Bearer ") for value in account.headers.values())]
        self._secrets = [secret for secret in secrets if secret]
        self._advice = {401: f"refused the API key; check {key_variable}, or the key of the model's account"}
        self._advice |= _BEDROCK_ADVICE if address.region else _AZURE_ADVICE if address.azure else {}

    async def close(self) -> None:
        await self._sdk.client.close()

    async def post(self, path: str, body: Json, task: str, watch: Watch, assemble: Assemble | None = None) -> Json:
        response = await self._send(path, body, task)
        try:
            if not response.is_success:
                raise self._failure(response.status_code, response.text, response.headers)
            chunks = watch.listen(response.aiter_bytes())
            if assemble and "text/event-stream" in response.headers.get("content-type", ""):
                return await self._streamed(response, chunks, assemble)
            return self._whole(b"".join([chunk async for chunk in chunks]).decode(errors="replace"))
        except httpx2.RequestError as error:
            raise Interrupted(f"{self.who} broke off its answer ({self._masked(str(error))})") from None
        finally:
            await response.aclose()

    async def _send(self, path: str, body: Json, task: str) -> httpx2.Response:
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        options = {"headers": {"X-Sakura-Task": task}}
        try:
            response: httpx2.Response = await self._sdk.client.post(
                path, cast_to=httpx2.Response, content=content, options=options, stream=True
            )
        except self._sdk.status_error as error:
            response = error.response
        except self._sdk.own_errors as error:
            raise self._unsent(error.__cause__ or error) from None
        return response

    def _unsent(self, cause: BaseException) -> ModelFailed:
        said = self._masked(str(cause) or type(cause).__name__)
        if self._bedrock and not isinstance(cause, httpx2.RequestError):
            return ModelFailed(f"the request to {self.who} could not be signed; sign in to AWS ({said})")
        if isinstance(cause, httpx2.ReadError | httpx2.WriteError | httpx2.RemoteProtocolError):
            return Transient(f"{self.who} hung up without an answer ({said})", attempts=5)
        attempts = 2 if isinstance(cause, httpx2.ConnectTimeout) else 4
        return Transient(f"{self.who} could not be reached; check its base URL ({said})", attempts=attempts)

    def _whole(self, text: str) -> Json:
        reply = _parsed(text)
        if isinstance(reply, dict) and not reply.get("error"):
            return reply
        if re.match(r"\s*(data|event):", text):
            raise Rejected(f"{self.who} sent a stream, and did not say so", 400, "stream")
        raise self._failure(200, text, {})

    async def _streamed(self, response: httpx2.Response, chunks: AsyncIterator[bytes], assemble: Assemble) -> Json:
        headers = {"content-type": "text/event-stream"}
        heard = httpx2.Response(200, headers=headers, content=chunks, request=response.request)
        try:
            reply = await assemble(self._events(httpx2.EventSource(heard, _MAX_EVENT_BYTES)))
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise Rejected(f"{self.who} sent a stream that cannot be read", 400, "stream") from error
        if reply is None:
            raise Interrupted(f"{self.who} broke off its answer")
        return self._whole(json.dumps(reply))

    async def _events(self, source: httpx2.EventSource) -> AsyncIterator[Json]:
        async for event in source:
            if event.data.strip() == "[DONE]":
                yield {"done": True}
            elif event.data.strip():
                data = json.loads(event.data, strict=False)
                if event.event == "error" or data.get("error") or data.get("type") == "error":
                    raise self._failure(200, event.data, {})
                yield data

    def _failure(self, status: int, body: str, headers: Mapping[str, str]) -> ModelFailed:
        complaint = Complaint.read(status, _parsed(body), self._masked)
        return complaint.failure(self.who, named_wait(headers, body), self._advice)

    def _masked(self, text: str) -> str:
        """Mask the account's secrets. Providers quote a key that they refuse, and our messages end up in public."""
        for secret in self._secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[key]", text)
        return re.sub(r"\bsk-[\w*.-]+|(?<=x-amz-security-token:)\S+", "[key]", text)


def _parsed(text: str) -> object:
    try:
        return read_json(text)
    except ValueError:
        return text
