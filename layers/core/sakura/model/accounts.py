"""The accounts that serve models, and which of them a model's requests go to."""

import asyncio
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self, get_args
from urllib.parse import urlsplit

from pydantic import SecretStr, ValidationError

from sakura.errors import InputError, ModelFailed
from sakura.model.catalogue import chosen, named, profile
from sakura.model.dialect import Dialect
from sakura.model.messages import Api
from sakura.settings import Account, ProviderName, Settings

BEDROCK = "bedrock/"
"""Starts the name of a model on Amazon Bedrock."""
_HEADER_NAME = re.compile(r"[A-Za-z0-9._-]{1,100}")

_CONCURRENT_REQUESTS = 16
_OLLAMA = re.compile(r"(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]):11434")
_VARIABLE = re.compile(r"(SAKURA_ACCOUNT_(\w+))_(BASE_URL|API_KEY|PROVIDER|CUSTOM_HEADERS)")


@dataclass(frozen=True)
class Route:
    """Where one model's requests go."""

    name: str
    """The account's."""
    account: Account
    model: str
    """As the account knows it."""
    api: Api

    def concurrency(self, settings: Settings) -> int:
        local_ollama = _OLLAMA.fullmatch(urlsplit(self.account.base_url or "").netloc)
        return settings.max_concurrent_requests or (1 if local_ollama else _CONCURRENT_REQUESTS)


@dataclass
class Traffic:
    """This process's requests to one account."""

    slots: dict[int, asyncio.Semaphore] = field(default_factory=dict)
    """By the limit, which is a setting and may change."""
    heard_at: float = 0
    """When the account last sent a part of an answer, by `time.monotonic()`."""


@dataclass(frozen=True)
class Endpoints:
    """The accounts by name, and what is learnt of them for as long as this object lasts."""

    accounts: Mapping[str, Account]
    dialects: dict[tuple[str, Dialect], Dialect] = field(default_factory=dict, compare=False, repr=False)
    """By account and first guess, what turned out to work."""
    traffic: dict[str, Traffic] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        """Read the accounts: `default` from OPENAI_*, `anthropic` from ANTHROPIC_*, others from SAKURA_ACCOUNT_*."""
        prefixes = {"default": "OPENAI"}
        if os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_BASE_URL"):
            prefixes["anthropic"] = "ANTHROPIC"
        prefixes |= {found[2].lower(): found[1] for variable in os.environ if (found := _VARIABLE.fullmatch(variable))}
        return cls({name: _account_in_environment(prefix) for name, prefix in prefixes.items()})

    def route(self, settings: Settings, model: str) -> Route:
        accounts = {"default": Account(), "bedrock": Account(provider="bedrock"), **self.accounts}
        own = chosen(settings, model)
        name = self._usual_account(model, own.api) if own.account == "default" else own.account
        name = name if name in accounts else name.lower().replace("-", "_")
        if name not in accounts:
            raise ModelFailed(f"there is no model account named {own.account}; there are: {', '.join(accounts)}")
        account = accounts[name]
        native = account.provider == "anthropic" or (account.provider == "bedrock" and named(model, "claude"))
        api = own.api or ("anthropic" if native else profile(settings, model).api or "chat")
        return Route(name, account, model.removeprefix(BEDROCK) if account.provider == "bedrock" else model, api)

    def _usual_account(self, model: str, api: Api | None) -> str:
        """Choose the account for a model that names none."""
        if model.startswith(BEDROCK):
            return "bedrock"
        default, anthropic = self.accounts.get("default", Account()), self.accounts.get("anthropic")
        if anthropic is None or anthropic.provider != "anthropic" or api in ("chat", "responses"):
            return "default"
        # A key that happens to be in the shell must not take code past the gateway that someone chose.
        past_gateway = default.base_url and not anthropic.base_url
        claude = named(model, "claude") and not past_gateway
        alone = not default.base_url and not default.api_key and anthropic.base_url
        return "anthropic" if api == "anthropic" or claude or alone else "default"


def read_headers(text: str) -> dict[str, SecretStr]:
    """Read lines of `Name: value`. The error quotes none of it, since a header may be a key."""
    lines = [line.partition(":") for line in text.splitlines() if line.strip()]
    return checked_headers({name if colon else "": SecretStr(value) for name, colon, value in lines})


def checked_headers(headers: Mapping[str, SecretStr]) -> dict[str, SecretStr]:
    trimmed = {name.strip(): value.get_secret_value().strip() for name, value in headers.items()}
    if not all(
        _HEADER_NAME.fullmatch(name) and text.isascii() and text.isprintable() for name, text in trimmed.items()
    ):
        raise InputError("an account's headers are written `Name: value`, one on each line, in ASCII")
    return {name: SecretStr(text) for name, text in trimmed.items()}


def _account_in_environment(prefix: str) -> Account:
    def variable(suffix: str) -> str | None:
        return os.environ.get(f"{prefix}_{suffix}", "").strip() or None

    usual = {"ANTHROPIC": "anthropic", "SAKURA_ACCOUNT_BEDROCK": "bedrock"}.get(prefix, "openai")
    provider = variable("PROVIDER") if prefix.startswith("SAKURA") else None
    try:
        return Account.model_validate(
            {
                "base_url": variable("BASE_URL"),
                "api_key": variable("API_KEY"),
                "provider": (provider or usual).lower(),
                "headers": read_headers(variable("CUSTOM_HEADERS") or ""),
            }
        )
    except InputError as error:
        raise InputError(f"{prefix}_CUSTOM_HEADERS: {error}") from None
    except ValidationError:
        raise InputError(f"{prefix}_PROVIDER is one of {', '.join(get_args(ProviderName))}") from None
