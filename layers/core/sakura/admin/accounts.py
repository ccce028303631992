"""The endpoints that serve models. A key or a header can be written, and is never read back."""

import re
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from pydantic import Field, HttpUrl, JsonValue, SecretStr, ValidationError

from sakura.admin.request import CurrentRequest, Form, new_router
from sakura.admin.settings import changed_values, chosen_values
from sakura.admin.wording import reworded
from sakura.errors import Conflict, InputError, NotFound
from sakura.model.accounts import BEDROCK, Endpoints, checked_headers
from sakura.model.addresses import fit_to_show
from sakura.model.probe import Probe, ProbedRole, probe
from sakura.records import Record
from sakura.settings import Account, ProviderName, Settings
from sakura.settings.keys import build_settings
from sakura.storage.audit import account_differences, shown_url
from sakura.storage.deployment import Deployment
from sakura.text.translation import Speaker

MAX_ACCOUNTS = 12
"""With the longest keys and endpoints, they still fit the 64 KB of one secret."""
MAX_SECRET_CHARS = 4096
"""Of an account's key and headers together."""

router = new_router()


class AccountLine(Record):
    name: str
    base_url: str
    """Empty: the provider's own."""
    has_key: bool
    provider: ProviderName = "openai"
    header_names: tuple[str, ...] = ()


class AccountList(Record):
    accounts: list[AccountLine]


class AccountForm(Form):
    base_url: str = Field("", max_length=500, description="Empty: the provider's own.")
    api_key: SecretStr | None = Field(
        None,
        max_length=MAX_SECRET_CHARS,
        description="Left out, or spaces: the stored key is kept. Empty: it is removed.",
    )
    provider: ProviderName | None = Field(None, description="Left out: as stored, else openai.")
    headers: dict[str, SecretStr] | None = Field(
        None, max_length=10, description="Sent with each request. Left out: the stored ones are kept. Empty: none."
    )
    new: bool | None = Field(None, description="true: refuse a name that is taken. false: refuse one that is not.")


class ProbeForm(Form):
    role: ProbedRole = "main"
    changes: dict[str, JsonValue] = Field(
        default_factory=dict, max_length=500, description="Settings to try without saving them."
    )


@router.get("/accounts", summary="The accounts, without their keys")
async def list_accounts(request: CurrentRequest) -> AccountList:
    return _listed(await request.deployment.accounts())


@router.put("/accounts/<name>", summary="Add or change an account")
async def save_account(request: CurrentRequest, name: str, form: AccountForm) -> AccountList:
    say = request.say
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
        raise InputError(
            say("An account's name is at most 40 lower-case letters, digits and hyphens, as in my-gateway.")
        )
    async with _taking_turns(request.deployment) as accounts:
        exists = name in accounts or name == "default"
        if form.new and exists:
            raise Conflict(say("There is an account named {name} already. Choose another name.", name=name))
        if form.new is False and not exists:
            raise Conflict(say("Someone has deleted the account {name} meanwhile.", name=name))
        if name not in accounts and len(accounts) >= MAX_ACCOUNTS:
            raise InputError(say("There may be {limit} accounts. Delete one first.", limit=MAX_ACCOUNTS))
        before = accounts.get(name, Account())
        after = accounts[name] = _edited(before, form, say)
        async with request.audit.recording("account.save", name, account_differences(before, after)):
            await request.deployment.save_accounts(accounts)
    return _listed(accounts)


@router.delete("/accounts/<name>", summary="Delete an account that no model uses")
async def delete_account(request: CurrentRequest, name: str) -> AccountList:
    say = request.say
    if name == "default":
        raise InputError(say("The default account cannot be deleted. Its key can be removed."))
    settings = build_settings(chosen_values(await request.deployment.settings()))
    if users := _served(Endpoints(await request.deployment.accounts()), settings, name):
        raise InputError(say("This account serves {models}. Choose another for them first.", models=", ".join(users)))
    async with _taking_turns(request.deployment) as accounts:
        if (before := accounts.pop(name, None)) is None:
            raise NotFound(say("There is no account named {name}.", name=name[:80]))
        async with request.audit.recording("account.delete", name, account_differences(before, Account())):
            await request.deployment.save_accounts(accounts)
    return _listed(accounts)


@router.post("/connection-test", summary="Send a role's model one small request, through its saved account")
async def try_connection(request: CurrentRequest, form: ProbeForm) -> Probe:
    accounts = await request.deployment.accounts()
    values = changed_values(await request.deployment.settings(), form.changes, {"default", *accounts}, request.say)
    settings = build_settings(values | {"output_language": request.say.language})
    result = await probe(Endpoints(accounts), settings, form.role)
    if result.model:
        await request.audit.add("connection.test", result.model)
    return result.model_copy(update={"message": reworded(result.message, request.say)})


@asynccontextmanager
async def _taking_turns(deployment: Deployment) -> AsyncIterator[dict[str, Account]]:
    """Yield the accounts under a lease. They are one secret, which has no conditional write."""
    async with deployment.store().lease("accounts", uuid.uuid4().hex, seconds=30):
        yield await deployment.accounts()


def _served(endpoints: Endpoints, settings: Settings, name: str) -> list[str]:
    """The models that name this account, and those in use that find it by their own name."""
    bound = {model: own.account for model, own in settings.models.items() if own.account != "default"}
    for model in (settings.model, settings.summary_model, settings.embedding_model):
        if model and model not in bound and not model.startswith(BEDROCK):  # Bedrock needs no stored account
            bound[model] = endpoints.route(settings, model).name
    return [model for model, account in bound.items() if account == name]


def _edited(stored: Account, form: AccountForm, say: Speaker) -> Account:
    base_url, provider = _endpoint(form.base_url.strip(), say), form.provider or stored.provider
    keeps_key = form.api_key is None or form.api_key.get_secret_value().isspace()
    key = (stored.api_key if keeps_key else form.api_key) or SecretStr("")
    key = SecretStr(text := key.get_secret_value().strip())
    if not (text.isascii() and text.isprintable()):
        raise InputError(say("The key holds characters that no key has. Paste it again."))
    try:
        headers = stored.headers if form.headers is None else checked_headers(form.headers)
    except InputError:
        raise InputError(say("A header is written Name: value, in ASCII.")) from None
    if len(key) + sum(len(name) + len(value) for name, value in headers.items()) > MAX_SECRET_CHARS:
        raise InputError(say("The key and the headers may hold {limit:,} characters in all.", limit=MAX_SECRET_CHARS))
    # Otherwise whoever may edit an account could read its secrets, by pointing it at a server of their own.
    if (provider, base_url.rstrip("/")) != (stored.provider, (stored.base_url or "").rstrip("/")):
        if stored.api_key and keeps_key:
            raise InputError(say("A stored key is never sent to a new endpoint. Type the key again, or remove it."))
        if stored.headers and form.headers is None:
            raise InputError(say("Stored headers are never sent to a new endpoint. Type them again, or remove them."))
    return Account(base_url=base_url or None, api_key=key or None, provider=provider, headers=headers)


def _endpoint(typed: str, say: Speaker) -> str:
    """Check an endpoint's address. The messages leave out what was typed, in case a key was pasted here."""
    if not typed:
        return ""
    try:
        url = HttpUrl(typed)
    except ValidationError:
        raise InputError(say("The endpoint must be a URL, as in https://api.example.com/v1.")) from None
    if not fit_to_show(url):
        raise InputError(say("An endpoint is shown to people, so it may hold no password or query. Use the key."))
    return typed


def _listed(accounts: Mapping[str, Account]) -> AccountList:
    lines = [
        AccountLine(
            name=name,
            base_url=shown_url(account),
            has_key=bool(account.api_key),
            provider=account.provider,
            header_names=tuple(account.headers),
        )
        for name, account in {"default": Account(), **accounts}.items()
    ]
    return AccountList(accounts=lines)
