"""The endpoints that serve models. A key can be written, and is never read back."""

import re
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from pydantic import Field, HttpUrl, JsonValue, SecretStr, ValidationError

from sakura.admin.request import CurrentRequest, Form, new_router
from sakura.admin.settings import changed_values, chosen_values
from sakura.errors import InputError, NotFound
from sakura.model.client import Endpoints
from sakura.model.probe import Probe, ProbedRole, probe
from sakura.records import Record
from sakura.settings import Account
from sakura.settings.keys import build_settings
from sakura.storage.audit import account_differences, shown_url
from sakura.storage.deployment import Deployment
from sakura.text.translation import Speaker

MAX_ACCOUNTS = 12
"""With the longest keys and endpoints, they still fit the 64 KB of one secret."""

router = new_router()


class AccountLine(Record):
    name: str
    base_url: str
    """Empty: OpenAI."""
    has_key: bool


class AccountList(Record):
    accounts: list[AccountLine]


class AccountForm(Form):
    base_url: str = Field("", max_length=500, description="Empty: OpenAI.")
    api_key: SecretStr | None = Field(
        None, max_length=4096, description="Left out: the stored key is kept. Empty: it is removed."
    )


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
    async with _changing(request.deployment) as accounts:
        if name not in accounts and len(accounts) >= MAX_ACCOUNTS:
            raise InputError(say("There may be {limit} accounts. Delete one first.", limit=MAX_ACCOUNTS))
        before = accounts.get(name, Account())
        after = accounts[name] = _edited(before, form, say)
        await request.audit.add("account.save", name, account_differences(before, after))
    return _listed(accounts)


@router.delete("/accounts/<name>", summary="Delete an account that no model uses")
async def delete_account(request: CurrentRequest, name: str) -> AccountList:
    say = request.say
    if name == "default":
        raise InputError(say("The default account cannot be deleted. Its key can be removed."))
    models = build_settings(chosen_values(await request.deployment.settings())).models
    if users := [model for model, settings in models.items() if settings.account == name]:
        raise InputError(say("This account serves {models}. Choose another for them first.", models=", ".join(users)))
    async with _changing(request.deployment) as accounts:
        if (before := accounts.pop(name, None)) is None:
            raise NotFound(say("There is no account named {name}.", name=name[:80]))
        await request.audit.add("account.delete", name, account_differences(before, Account()))
    return _listed(accounts)


@router.post("/connection-test", summary="Send a role's model one small request, through its saved account")
async def try_connection(request: CurrentRequest, form: ProbeForm) -> Probe:
    values = changed_values(await request.deployment.settings(), form.changes, request.say)
    settings = build_settings(values | {"output_language": request.say.language})
    result = await probe(Endpoints(await request.deployment.accounts()), settings, form.role)
    if result.model:
        await request.audit.add("connection.test", result.model)
    return result


@asynccontextmanager
async def _changing(deployment: Deployment) -> AsyncIterator[dict[str, Account]]:
    """Yield the accounts under a lease, and save them after. They are one secret, with no conditional write."""
    async with deployment.store().lease("accounts", uuid.uuid4().hex, seconds=30):
        accounts = await deployment.accounts()
        yield accounts
        await deployment.save_accounts(accounts)


def _edited(stored: Account, form: AccountForm, say: Speaker) -> Account:
    base_url = _endpoint(form.base_url.strip(), say)
    if form.api_key is not None:
        key = form.api_key.get_secret_value().strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(say("The key holds characters that no key has. Paste it again."))
        return Account(base_url=base_url or None, api_key=SecretStr(key) if key else None)
    # Otherwise whoever may edit an account could read its key, by pointing it at a server of their own.
    if stored.api_key and base_url.rstrip("/") != (stored.base_url or "").rstrip("/"):
        raise InputError(say("A stored key is never sent to a new endpoint. Type the key again, or remove it."))
    return Account(base_url=base_url or None, api_key=stored.api_key)


def _endpoint(typed: str, say: Speaker) -> str:
    """Check an endpoint's address. The messages leave out what was typed, in case a key was pasted here."""
    if not typed:
        return ""
    try:
        url = HttpUrl(typed)
    except ValidationError:
        raise InputError(say("The endpoint must be a URL, as in https://api.example.com/v1.")) from None
    if url.username or url.password or url.query or url.fragment:
        raise InputError(say("An endpoint is shown to people, so it may hold no password or query. Use the key."))
    return typed


def _listed(accounts: Mapping[str, Account]) -> AccountList:
    lines = [
        AccountLine(name=name, base_url=shown_url(account), has_key=bool(account.api_key))
        for name, account in {"default": Account(), **accounts}.items()
    ]
    return AccountList(accounts=lines)
