"""Makes the official SDK's client for a route. Each takes a second or more to import, so only the needed one is."""

import os
import re
from functools import cache
from importlib import import_module
from ssl import SSLContext
from typing import Any, NamedTuple

import httpx2

from sakura.errors import ModelFailed
from sakura.model.accounts import Route
from sakura.model.addresses import Address

_CONNECT_SECONDS = 4


class Sdk(NamedTuple):
    """The two SDKs have the same `post`, `close` and kinds of error, but no type in common."""

    client: Any
    status_error: Any
    own_errors: tuple[type[Exception], ...]


def open_sdk(route: Route, address: Address, key: str) -> Sdk:
    package = "anthropic" if route.api == "anthropic" else "openai"
    sdk = import_module(package)
    headers = {name: value.get_secret_value() for name, value in route.account.headers.items()}
    if key and not address.region and (address.azure or package == "anthropic"):
        # The SDKs send a key as a bearer token, which Azure's older paths and some copies of Messages do not read.
        headers.setdefault("X-Api-Key" if package == "anthropic" else "api-key", key)
    # The SDK would add these to the requests of every account.
    ambient = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get(f"{package.upper()}_CUSTOM_HEADERS", ""), re.MULTILINE)
    options = {
        "default_headers": dict.fromkeys(ambient, sdk.omit) | headers,
        "default_query": address.query,
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        # A redirect to another host drops Authorization, but no other header.
        "http_client": _http_client(sdk, redirects=package == "openai" and not headers),
    }
    own_error = sdk.AnthropicError if package == "anthropic" else sdk.OpenAIError
    if not address.region:
        # Given no key, the SDK would send the environment's, which may belong to another account.
        kind = sdk.AsyncAnthropic if package == "anthropic" else sdk.AsyncOpenAI
        return Sdk(kind(base_url=address.base_url, api_key=key or "none", **options), sdk.APIStatusError, (own_error,))

    from botocore.exceptions import BotoCoreError, ClientError

    bedrock = {"base_url": address.base_url, **({"api_key": key} if key else {})}
    try:
        if package == "anthropic":
            client = sdk.AsyncAnthropicBedrockMantle(aws_region=address.region, **bedrock, **options)
        else:
            provider = import_module("openai.providers").bedrock(region=address.region, **bedrock)
            client = sdk.AsyncOpenAI(provider=provider, **options)
    except own_error as error:
        raise ModelFailed(f"Bedrock cannot be called: {error}") from None
    # Anthropic's raises RuntimeError when it finds no credentials.
    return Sdk(client, sdk.APIStatusError, (own_error, BotoCoreError, ClientError, RuntimeError))


def _http_client(sdk: Any, *, redirects: bool) -> Any:
    try:
        return sdk.DefaultAsyncHttpxClient(verify=_certificates(), follow_redirects=redirects)
    except (ValueError, httpx2.InvalidURL):
        raise ModelFailed(
            "ALL_PROXY or HTTPS_PROXY is not a proxy like http://host:8080 or socks5://host:1080"
        ) from None


@cache
def _certificates() -> SSLContext:
    """Loading them can take 20 ms, and each batch has a connection."""
    return httpx2.create_ssl_context()
