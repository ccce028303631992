"""Asks where a deployment's models are served, and with which key."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from pydantic import HttpUrl, SecretStr, ValidationError

from sakura.errors import InputError
from sakura.model.accounts import Endpoints
from sakura.model.addresses import USUAL_URLS, fit_to_show
from sakura.settings import Account, ProviderName, Settings
from sakura.setup.dialogue import Dialogue

ACCOUNT_NAMES: dict[ProviderName, str] = {"openai": "default", "anthropic": "anthropic", "bedrock": "bedrock"}
_BY_NAME = ("anthropic", "bedrock")
"""What may be typed in place of a URL."""


@dataclass(frozen=True)
class AccountWishes:
    provider: ProviderName | None = None
    base_url: str | None = None
    replace_key: bool = False


def likely_provider(stored: Mapping[str, Account], model: str) -> ProviderName:
    """The provider that a model's name and the accounts point to. A stored gateway outranks the environment."""
    known = {name: account for name, account in stored.items() if account != Account()}
    if not known.get("default", Account()).base_url:
        known = {"anthropic": Account(provider="anthropic"), **Endpoints.from_environment().accounts, **known}
    name = Endpoints(known).route(Settings(), model).name
    return next(provider for provider, usual in ACCOUNT_NAMES.items() if usual == name)


def stored_or_exported(stored: Mapping[str, Account], provider: ProviderName) -> Account:
    account = stored.get(ACCOUNT_NAMES[provider], Account())
    return _exported(provider) if account == Account() else account


def ask_account(
    stored: Mapping[str, Account], likely: ProviderName, wishes: AccountWishes, dialogue: Dialogue
) -> Account:
    provider, url = _ask_endpoint(stored, likely, wishes, dialogue)
    present, exported = stored_or_exported(stored, provider), _exported(provider)
    base_url = None if url == USUAL_URLS.get(provider, "") else url
    if provider == "bedrock":  # each function signs with its own role
        return Account(provider=provider, base_url=base_url)
    # Unless the person hands it in for this one, a secret goes only to the endpoint that it came with.
    prefix, same = provider.upper(), url == endpoint(present)
    meant = url == endpoint(exported) or (wishes.replace_key and not exported.base_url)
    key = (present.api_key if same and not wishes.replace_key else None) or (exported.api_key if meant else None)
    headers = (present.headers if same else {}) | (exported.headers if meant and wishes.replace_key else {})
    headers = headers or (exported.headers if meant else {})
    fallback = "none" if not key else f"the one in {prefix}_API_KEY" if key == exported.api_key else "the present one"
    if typed := dialogue.ask_secret(f"API key (hidden; empty for {fallback})"):
        key = SecretStr(typed)
    if not key and exported.api_key and not dialogue.attended:
        dialogue.tell(
            f"{prefix}_API_KEY is not sent to {url}, unless {prefix}_BASE_URL names it or you pass --replace-key."
        )
    if wishes.replace_key and not key and not dialogue.attended:
        raise InputError(f"--replace-key takes the new key from {prefix}_API_KEY, which holds none for {url}")
    return Account(provider=provider, base_url=base_url, api_key=key, headers=headers)


def read_base_url(text: str) -> str:
    try:
        url = HttpUrl(text.strip())
    except ValidationError:
        raise InputError(f"the model's endpoint is a URL such as {USUAL_URLS['openai']}") from None
    if not fit_to_show(url):
        raise InputError("the model's endpoint is shown to people, so it may hold no key, and no query but api-version")
    return text.strip().rstrip("/")


def endpoint(account: Account) -> str:
    """Empty for Bedrock in the caller's region."""
    return (account.base_url or USUAL_URLS.get(account.provider, "")).rstrip("/")


def _ask_endpoint(
    stored: Mapping[str, Account], likely: ProviderName, wishes: AccountWishes, dialogue: Dialogue
) -> tuple[ProviderName, str]:
    if wishes.base_url:
        return wishes.provider or "openai", wishes.base_url
    provider = wishes.provider or likely
    if wishes.provider not in _BY_NAME:
        usual = provider if provider in _BY_NAME else endpoint(stored_or_exported(stored, "openai"))
        answer = dialogue.ask("OpenAI-compatible endpoint, or anthropic, or bedrock", usual, _read_endpoint)
        if answer not in _BY_NAME:
            return "openai", answer
        provider = cast(ProviderName, answer)
    return provider, endpoint(stored_or_exported(stored, provider))


def _read_endpoint(text: str) -> str:
    return text.strip().lower() if text.strip().lower() in _BY_NAME else read_base_url(text)


def _exported(provider: ProviderName) -> Account:
    return Endpoints.from_environment().accounts.get(ACCOUNT_NAMES[provider], Account(provider=provider))
