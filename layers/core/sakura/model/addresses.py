"""An account's base URL, from whatever its provider's pages gave people to paste."""

import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from pydantic import HttpUrl, ValidationError

from sakura.errors import ModelFailed
from sakura.model.accounts import Route
from sakura.model.catalogue import named

USUAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}

_VARIABLES = {"default": "OPENAI", "anthropic": "ANTHROPIC"}
_OPERATION = re.compile(r"/(chat/completions|responses|messages|embeddings)$")
_AZURE = re.compile(r"\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$")


class Address(NamedTuple):
    base_url: str
    query: dict[str, str]
    host: str
    """For messages."""
    azure: bool
    region: str | None
    """On Bedrock."""


def variable(route: Route, suffix: str) -> str:
    """The environment variable that holds this part of the route's account."""
    return f"{_VARIABLES.get(route.name, f'SAKURA_ACCOUNT_{route.name.upper()}')}_{suffix}"


def fit_to_show(url: HttpUrl) -> bool:
    """Whether a URL is sure to hold no secret. Azure's `api-version` is the one query that is known to be none."""
    plain_query = re.fullmatch(r"(api-version=[\w.-]+)?", url.query or "")
    return bool(plain_query) and not (url.username or url.password or url.fragment)


def address_of(route: Route) -> Address:
    account = route.account
    region = _region(account.base_url or "") if account.provider == "bedrock" else None
    typed = account.base_url or (_bedrock_url(region) if region else USUAL_URLS[account.provider])
    try:
        url = urlsplit(str(HttpUrl(typed.strip())))
    except ValidationError:
        where = variable(route, "BASE_URL")
        raise ModelFailed(f"the model's base URL ({where}) is not a URL like http://host:11434/v1") from None
    path, query = _OPERATION.sub("", url.path.rstrip("/")), dict(parse_qsl(url.query))
    azure = "api-version" in query or bool(_AZURE.search(url.hostname or ""))
    if region:
        path = re.sub(r"(/anthropic|/openai)?(/v1)?$", "", path) + _bedrock_path(route)
    elif route.api == "anthropic":
        path = path.removesuffix("/v1")
    elif azure and path in ("", "/openai", "/openai/v1"):
        path = "/openai/v1"
        query.pop("api-version", None)  # this path takes no dated version
    base_url = url._replace(path=path, query="", fragment="").geturl()
    return Address(base_url, query, url.netloc.rpartition("@")[2], azure, region)


def _bedrock_url(region: str) -> str:
    overrides = (os.environ.get(name) for name in ("AWS_BEDROCK_BASE_URL", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"))
    return next(filter(None, overrides), f"https://bedrock-mantle.{region}.api.aws")


def _bedrock_path(route: Route) -> str:
    if route.api == "anthropic":
        return "/anthropic"
    return "/openai/v1" if named(route.model, r"gpt-(?!oss)\w+") else "/v1"


def _region(url: str) -> str:
    """The region that Bedrock's requests are signed for: the URL's, else the caller's."""
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session

    if found := re.search(r"bedrock-mantle\.([a-z]+(-[a-z]+)+-\d+)\.", url):
        return found[1]
    try:
        region = os.environ.get("AWS_REGION") or Session().get_config_variable("region")
    except BotoCoreError as error:
        raise ModelFailed(f"Bedrock cannot be called: {error}") from None
    if not region:
        raise ModelFailed("Bedrock needs a region: set AWS_REGION")
    return str(region)
